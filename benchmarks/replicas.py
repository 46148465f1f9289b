"""Two replicas and many clients on one PostgreSQL: calmly, then with a kill and a restart."""

import argparse
import http.client
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import harness
from harness import print_table

from hotcold.core.filters import Filters
from hotcold.server import tokens
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home
from tests.serving import Holder, RefusedError, Replica

_PATIENCE_SECONDS = 120


class Outcome(NamedTuple):
    """`seconds` has each call's time, with its retries, by tool."""

    elapsed: float
    seconds: dict[str, list[float]]
    retries: int
    problems: list[str]


class Crowd:
    """In each round a client saves a note, then finds a shared one and cites it twice."""

    def __init__(self, servers, secrets):
        self.servers, self.secrets = servers, secrets
        self.seconds = {"ping": [], "remember": [], "recall": [], "mark_used": []}
        self.acknowledged, self.failures, self.finished = {}, [], threading.Semaphore(0)
        self.steady = threading.Event()

    def work(self, client, rounds):
        turns = cycle((client % 2, 1 - client % 2))
        for number in range(rounds):
            if number == rounds - 1:
                self.steady.wait()  # So that every client also works after the last fault.

            def call(tool, session=f"round-{number}", **arguments):
                started = time.perf_counter()
                while True:
                    holder = Holder(
                        self.servers[next(turns)], self.secrets[client], session=session
                    )
                    try:
                        reply = holder(tool, **arguments)
                        self.seconds[tool].append(time.perf_counter() - started)
                        return reply
                    except (RefusedError, OSError, http.client.HTTPException) as error:
                        self.failures.append(error)
                        if time.perf_counter() - started > _PATIENCE_SECONDS:
                            raise
                        time.sleep(0.05)

            note = f"Client {client} took ticket k{client}x{number} in round {number}."
            self.acknowledged[note] = int(
                call("remember", content=note).split("[m")[1].split("]")[0]
            )
            # A showing is not recorded if the store is busy, and then a citation is turned down.
            while "Recorded m1" not in call("recall", query="staging port") + call(
                "mark_used", ids=[1]
            ):
                pass
            call("mark_used", ids=[1])
            self.finished.release()


def run(postgres, folder, clients, rounds, faults=True):
    home = harness.furnish(folder / "home", postgres)
    env, secrets = harness.environment(home), []
    harness.command(env, "remember", "The staging port is 6543", "--project=shop")
    for client in range(clients):
        with closing(Home(str(home), user=f"user{client}")) as theirs:
            secrets.append(tokens.create(Workspace(theirs, source="user"), ["shop"])[0])

    with ExitStack() as stack, ThreadPoolExecutor(clients) as pool:

        def replica(port=0):
            return stack.enter_context(closing(Replica(env, "--rate-limit=1000000", port=port)))

        crowd = Crowd(list(pool.map(replica, (0, 0))), secrets)
        for _ in range(41):
            started = time.perf_counter()
            Holder(crowd.servers[0], secrets[0]).request("ping")
            crowd.seconds["ping"].append(time.perf_counter() - started)
        started = time.perf_counter()
        working = [pool.submit(crowd.work, client, rounds) for client in range(clients)]

        def after_a_quarter():
            for _ in range(clients * rounds // 4):
                if not crowd.finished.acquire(timeout=_PATIENCE_SECONDS):
                    raise TimeoutError(f"No client got on: {crowd.failures[-1:]}")

        try:
            if faults:
                after_a_quarter()
                crowd.servers[0].close()
                after_a_quarter()
                postgres.stop()
                postgres.start()
                crowd.servers[0] = replica(crowd.servers[0].port)
        finally:
            crowd.steady.set()
        for client in working:
            client.result()
        elapsed = time.perf_counter() - started
    return Outcome(
        elapsed, crowd.seconds, len(crowd.failures), _problems(home, crowd, clients * rounds)
    )


def _problems(path, crowd, sessions):
    with closing(Home(str(path))) as home:
        ws = Workspace(home, source="user", project="shop")
        stored = {m.id: m.content for m in ws.store.memories.each(Filters(ws.scope_ids()))}
        problems = [
            f"lost {note}" for note, n in crowd.acknowledged.items() if stored.get(n) != note
        ]
        if len(stored) != sessions + 1:
            problems.append(f"{len(stored) - 1} notes are stored, not {sessions}")
        if (uses := ws.store.ledger.usage(1).uses) != sessions:
            problems.append(f"{uses:g} uses were counted in {sessions} sessions")
        return problems + ["the index is out of step"] * (not ws.store.index.is_sound())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    harness.prepare()
    rows = []
    with harness.postgres() as postgres:
        for clients, faults in ((2, False), (options.clients, False), (options.clients, True)):
            with tempfile.TemporaryDirectory() as scratch:
                outcome = run(postgres, Path(scratch), clients, options.rounds, faults)
            ping = median(outcome.seconds.pop("ping"))
            times = [seconds for each in outcome.seconds.values() for seconds in each]
            middle, tail = median(times), quantiles(times, n=20)[-1]
            cells = (
                len(times),
                len(times) / outcome.elapsed,
                1000 * middle,
                1000 * tail,
                tail / ping,
            )
            rows.append(
                (
                    clients,
                    "yes" if faults else "no",
                    *(f"{c:,.0f}" for c in cells),
                    outcome.retries,
                    "; ".join(outcome.problems[:3]) or 0,
                )
            )
    columns = (
        "Clients",
        "Faults",
        "Calls",
        "Calls a second",
        "Median ms",
        "p95 ms",
        "p95 ÷ idle ping",
    )
    print_table((*columns, "Retries", "Problems"), rows)


if __name__ == "__main__":
    main()
