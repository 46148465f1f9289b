"""PostgreSQL at a distance: the hooks' times, writers in different projects, and catching up."""

import argparse
import logging
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import harness
from harness import print_table

from hotcold.core.filters import Filters
from tests.network import Distance
from tests.support import World

_PROJECTS = 8
_DELAY = 0.02


def throughput(env, projects, seconds):
    """Notes saved a second, by one server for each of these projects, all of one user."""

    def work(number, server):
        started, saved = time.perf_counter(), 0
        while time.perf_counter() - started < seconds:
            server.call("remember", content=f"Ticket {os.urandom(6).hex()} went to desk{number}.")
            saved += 1
        return saved / (time.perf_counter() - started)

    with ExitStack() as stack, ThreadPoolExecutor(len(projects)) as pool:
        servers = [
            stack.enter_context(
                harness.Server([harness.HOTCOLD, "serve"], env | {"HOTCOLD_PROJECT": p})
            )
            for p in projects
        ]
        for server in servers:
            server.call("remember", content="Tickets go to desks.")
        return sum(pool.map(work, range(len(servers)), servers))


def hooks(world, distance, rounds):
    """Each step of a session, through the installed hooks: its seconds and round trips."""
    found = {}

    def measure(name, action, *arguments, **options):
        distance.round_trips, distance.delay, started = 0, _DELAY, time.perf_counter()
        result = action(*arguments, **options)
        found.setdefault(name, []).append((time.perf_counter() - started, distance.round_trips))
        distance.delay = 0
        return result

    world.cli("install", "--host", "claude-code")
    world.save("Use tabs for indentation.", memory_type="preference", scope="global")
    with world.client(stdio=True) as call:
        # Once anything has been forgotten, capture has more to check.
        call("forget", memory_id=world.save("The office closes at six."))
        for n in range(rounds + 1):
            if n == 1:
                found.clear()  # The first round connects the server.
            (path := world.project / f"part{n}.py").touch()
            about_file = {"content": f"Keep part{n} short.", "type": "decision", "files": path.name}
            asked, _ = world.load(f"The drainer{n} listens on port {6000 + n}.", about_file)
            session = world.session(server=call)
            measure("Start", session.start)
            assert measure("Prompt, with an offer", session.submit, f"Which port has drainer{n}?")
            measure(
                "Prompt, with none", session.submit, f"Rename widget{n} to gadget{n} everywhere"
            )
            measure("Prompt, with a rule", session.submit, f"we dont vendor lib{n}, use the mirror")
            measure("`remember`", call, "remember", content=f"Worker{n} empties spool{n}.")
            measure("`recall`", call, "recall", query=f"what empties spool{n}")
            read = {"tool_name": "Read", "tool_input": {"file_path": str(path)}}
            assert measure("File, with an offer", session.fire, "PostToolUse", **read)
            session.edit(path.name)
            session.reply(f"The widget{n} is now called gadget{n} in every module [m{asked}].")
            measure("Stop", session.stop)
            session.fire("SessionEnd")
    return found


def catching_up(world, distance, exchanges):
    """The seconds that each start took, until a crashed session had been read."""
    crashed, seconds = world.session(), []
    crashed.start()
    for n in range(exchanges):
        crashed.prompt(f"Why does the importer{n} reject invoice{n} from warehouse{n}?")
        crashed.reply(f"The importer{n} rounds the totals of invoice{n} before it adds the tax.")
    turns = Filters(world.ws().scope_ids(), ("conversation",), session=crashed.id)
    while len(list(world.home.store.memories.each(turns))) < 2 * exchanges and len(seconds) < 20:
        distance.delay, started = 0.06, time.perf_counter()
        world.session(real=True).start()
        seconds.append(time.perf_counter() - started)
        distance.delay = 0
    return seconds, len(list(world.home.store.memories.each(turns))) // 2


def main():
    logging.disable(logging.WARNING)  # The SDK warns at each call of the unlisted hook tool.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()
    harness.prepare()
    with (
        harness.postgres() as postgres,
        closing(Distance(postgres.port)) as distance,
        tempfile.TemporaryDirectory() as scratch,
    ):
        env = harness.environment(Path(scratch, "home"))
        env["HOTCOLD_DATABASE_URL"] = distance.before(postgres.new_database())
        os.environ.clear()
        os.environ.update(env, HOME=scratch, CLAUDE_PID=str(os.getpid()))
        world = World(Path(scratch), Path(scratch, "home"))
        rows = [
            (name, f"{median(s for s, _ in runs):.2f}", max(trips for _, trips in runs))
            for name, runs in hooks(world, distance, options.rounds).items()
        ]
        print_table(("With 20 ms added", "Median seconds", "Most round trips"), rows)

        seconds, read = catching_up(world, distance, 60)
        print_table(
            ("Exchanges caught up at 60 ms", "Starts", "Longest, seconds"),
            [(f"{read} of 60", len(seconds), f"{max(seconds):.1f}")],
        )
        world.home.close()

        distance.delay = _DELAY
        cases = {
            "1": ["alone"],
            f"{_PROJECTS}, in one project": ["shared"] * _PROJECTS,
            f"{_PROJECTS}, in a project each": [f"project{n}" for n in range(_PROJECTS)],
        }
        rates = {name: throughput(env, names, options.seconds) for name, names in cases.items()}
        print_table(
            ("Clients at 20 ms", "Notes saved a second", "÷ one client"),
            [(name, f"{rate:.1f}", f"{rate / rates['1']:.1f}") for name, rate in rates.items()],
        )


if __name__ == "__main__":
    main()
