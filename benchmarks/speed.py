"""Times and memory, each as a ratio to a baseline measured in the same run. Linux only."""

import argparse
import compileall
import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

import harness
import replay
from bench import Bench, Corpus, timed
from harness import print_table
from hook_speed import HOOK_ROWS, backlog, hooks, steadiness, whole_turn, with_guards

ROUNDS = 41
BACKFILLS = 3
PARTS = ("hooks", "guards", "memory", "turn", "start", "recall", "commands", "million")


def start(bench):
    env = bench.env | {"HOTCOLD_SEMANTIC": "on"}
    runs = {"bare SDK server": [], "hotcold": []}
    for _ in range(9):
        for name, arguments in zip(
            runs, (harness.BARE_SERVER, [harness.HOTCOLD, "serve"]), strict=True
        ):
            with harness.Server(arguments, env) as server:
                if name == "hotcold":
                    server.call("get_context")
                runs[name].append((server.start_seconds, server.megabytes()))
    medians = {
        name: [median(column) for column in zip(*rows, strict=True)] for name, rows in runs.items()
    }
    base = medians["bare SDK server"][0]
    print_table(
        ("Server", "Start s", "Ratio", "Idle MB"),
        ((name, f"{s:.2f}", f"{s / base:.2f}", f"{mb:.0f}") for name, (s, mb) in medians.items()),
    )


def recall(benches, embeddings):
    """A row of the table. With two benches, the first's times as shares of the second's too."""

    def seconds(server, tool, **arguments):
        started = time.perf_counter()
        server.call(tool, **arguments)
        return time.perf_counter() - started

    settings = {"HOTCOLD_SEMANTIC": "on" if embeddings else "off"}
    with ExitStack() as stack:
        bare, servers = stack.enter_context(harness.Server(harness.BARE_SERVER, os.environ)), []
        for bench in benches:
            if embeddings:
                bench.grow("embed", bench.size)
            serve = [bench.programs / "hotcold", "serve"]
            servers.append(stack.enter_context(harness.Server(serve, bench.env | settings)))
        runs = [
            (seconds(bare, "nothing"), *(seconds(each, "recall", query=q) for each in servers))
            for q in benches[0].corpus.queries
        ]
        peaks = " / ".join(f"{server.megabytes('VmHWM'):.0f}" for server in servers)
    empty, *times = zip(*runs, strict=True)
    cells = [f"{benches[0].size:,}", "yes" if embeddings else "no", f"{1000 * median(empty):.1f}"]
    for measure in (median, lambda values: quantiles(values, n=20)[-1]):
        ours, *earlier = map(measure, times)
        cells += [f"{1000 * ours:.1f}", f"{ours / median(empty):.1f}"]
        cells += [f"{ours / theirs:.2f}" for theirs in earlier]
    return *cells, peaks


def commands(benches, data, scratch, rounds):
    """A search of the large store, and a backfill of the largest project into an empty one."""
    checkout, transcripts = replay.lay_out(data / "sessions" / "entire-cli", scratch)

    def search(bench, number):
        query = bench.corpus.queries[number]
        arguments = [bench.programs / "hotcold", "recall", query.lstrip("-")]
        return timed(arguments, bench.env, cwd=bench.project)

    def backfill(bench, _):
        with tempfile.TemporaryDirectory() as home:
            # The recordings are older than the last release kept turns.
            env = harness.environment(home) | {"HOTCOLD_TURN_RETENTION_DAYS": "9999"}
            return timed([bench.programs / "hotcold", "backfill", transcripts], env, cwd=checkout)

    rows = []
    for name, run, times in (("recall", search, rounds), ("backfill", backfill, BACKFILLS)):
        runs = [[run(bench, number) for bench in benches] for number in range(times)]
        rows.append([f"hotcold {name}"])
        for field in ("seconds", "cpu_seconds"):
            columns = zip(*runs, strict=True)
            ours, *earlier = (median(getattr(r, field) for r in column) for column in columns)
            rows[-1] += [f"{1000 * ours:,.0f}", *(f"{ours / theirs:.2f}" for theirs in earlier)]
    share = ["Share"] * (len(benches) - 1)
    print_table(("Command", "Median ms", *share, "CPU ms", *share), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds retrieval/ and sessions/")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--row", choices=HOOK_ROWS, action="append", help="time only these hooks")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="how often each hook is run")
    parser.add_argument(
        "--beside", type=Path, metavar="VENV", help="also run the release in VENV, interleaved"
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--postgres", action="store_true", help="put the stores in PostgreSQL")
    where.add_argument("--stores", type=Path, help="keep the stores here, to build them only once")
    options = parser.parse_args()
    parts = options.only or (("hooks",) if options.row else PARTS[:-1])
    corpus, hook_rows = Corpus(options.data), options.row or HOOK_ROWS
    harness.prepare()
    for package in options.beside.glob("lib/*/site-packages/hotcold") if options.beside else ():
        compileall.compile_dir(package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch, harness.postgres(options.postgres) as server:
        folder, rows = options.stores or Path(scratch), []
        releases = [None, options.beside.absolute()] if options.beside else [None]

        def stores(size):
            return [Bench(folder, corpus, size, server, venv) for venv in releases]

        if "hooks" in parts:
            hooks(stores(100_000), hook_rows, options.rounds)
            if not options.row:
                backlog(stores(100_000)[0])
        if "guards" in parts:
            with_guards(stores(100_000)[0], options.rounds)
        if "memory" in parts:
            steadiness(stores(100_000)[0])
        for bench in stores(100_000) if "turn" in parts else ():
            whole_turn(bench, Path(scratch), min(options.rounds, 7))
        if "start" in parts:
            start(stores(100_000)[0])
        if "recall" in parts:
            # An index of random vectors is nothing like a real one, so pgvector's is not timed.
            # An earlier release cannot be given stored vectors in the same way.
            models = (False,) if server or options.beside else (False, True)
            rows += [recall(stores(n), model) for n in (1000, 100_000) for model in models]
        if "commands" in parts:
            commands(stores(100_000), options.data, folder, options.rounds)
        if "million" in parts:
            rows.append(recall(stores(1_000_000), False))
        if rows:
            ratios = ("Ratio", "Share") if options.beside else ("Ratio",)
            times = ("Empty call ms", "Median ms", *ratios, "p95 ms", *ratios)
            print_table(("Memories", "Model", *times, "Peak MB"), rows)
        if "million" in parts:
            hooks(stores(1_000_000)[:1], hook_rows, options.rounds)


if __name__ == "__main__":
    main()
