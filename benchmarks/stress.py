"""Many processes on a new store, and kills in the middle of writes, imports and migrations.

Each part returns what went wrong, judged by the values stored. The tests run a short form.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import apsw
import harness

from hotcold.core import text
from hotcold.core.text import conflicts
from hotcold.core.text.redact import redact
from hotcold.history.commands import failures
from hotcold.history.talk import lasting, remarks, speech
from hotcold.history.talk.statements import statements
from hotcold.hosts.instructions import Instructions
from hotcold.notes import symbols
from hotcold.store.database import FORMAT

# The hook stops itself after eight seconds; the host's own limit is what it must never reach.
HOST_TIMEOUT_SECONDS = 10
SECRET_BAITS = (
    *("password=", "a://b:", "-----BEGIN PRIVATE KEY-----", "<private>", "sk-", "eyJa", "curl "),
    *("token ", "mysql ", "PASS", 'secret="', "Bearer ", "key", "token: a1b2 ", "密码是"),
    *("cookie:=", "password ", "password=$", "echo a|secret ", "|token|\n", "a:5432:", "auth=("),
    *("pwd=a1b2c3d4 ", "curl -b "),
)
FRAME_BAITS = (
    *("<", "< ", "[m1,", "［m1］", "\n", "- "),
    *("\nhotcold:", "hotcold ", "<\u200d", "\u0301"),
)
# What stands before "…" comes once, and the rest is repeated.
PROSE_BAITS = (
    *("`… ", "`…a/", "“… ", "<a…\n", "[… "),
    *("\n", " ", "\t", " \n", "\r\n", "a", "a.", "a/", "@", "-", "* ", "#", "`", "“", "「", "‘"),
    *("you ", "spec ", "ok, ", "please ", "says ", "Never use npm. ", "好的", "<a_b>x</a_b>\n"),
)
WRITER = """
import sys
from hotcold import Hotcold
memory = Hotcold(project="stress")
for number in range(10**6):
    note = f"Round {sys.argv[1]} wrote note {number}"
    memory.remember(note)
    print(note, flush=True)
"""
IMPORTER = """
import sys
from hotcold.cli.main import main
print(flush=True)
sys.argv[1:] = ["import", sys.argv[1]]
main()
"""
# A made-up next format. It is slow, to be easy to interrupt.
MIGRATOR = """
from hotcold.store import database, migrations
def shout(store, progress):
    store.db.run("UPDATE memories SET shout = upper(content)")
    store.rebuild_index()
migrations.STEPS.append(migrations.Step("shouting", '''
    ALTER TABLE memories ADD COLUMN shout TEXT;
    CREATE TABLE filler AS
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300000)
        SELECT i FROM n''', "", shout))
database.FORMAT += 1
from hotcold.home import locate
from hotcold.workspace.home import Home
print(flush=True)
Home(locate()).store.close()
"""


def query(home, sql):
    with closing(apsw.Connection(str(home / "hotcold.db"))) as db:
        db.set_busy_timeout(30_000)
        return [row[0] for row in db.execute(sql)]


def unsound(home):
    (verdict,) = query(home, "PRAGMA integrity_check(1)")
    unindexed = query(home, "SELECT id FROM memories EXCEPT SELECT id FROM search_docsize")
    return [verdict] * (verdict != "ok") + [f"m{number} is not indexed" for number in unindexed]


def crowd(folder, processes, rounds):
    """Servers, commands and hooks, a third each, start together on a home that does not exist."""
    home, acknowledged, problems, waits = folder / "crowd", [], [], []
    env = harness.environment(home) | {"HOTCOLD_PROJECT": "stress"}

    def through_a_server(name):
        with harness.Server([harness.HOTCOLD, "serve"], env) as server:
            for note in (f"Server {name} saved note {n}" for n in range(4 * rounds)):
                server.call("remember", content=note)
                acknowledged.append(note)
                if note not in server.call("recall", query=f'"{note}"'):
                    problems.append(f"not found at once: {note}")

    def through_commands(name):
        for note in (f"Command {name} saved note {n}" for n in range(rounds)):
            harness.command(env, "remember", note)
            acknowledged.append(note)

    def hook(name, event):
        payload = {
            "hook_event_name": event,
            "session_id": name,
            "transcript_path": str(folder / name),
        }
        started = time.monotonic()
        done = subprocess.run(
            [harness.HOOK], env=env, input=json.dumps(payload).encode(), capture_output=True
        )
        waits.append(time.monotonic() - started)
        if (
            done.returncode
            or done.stderr
            or b"systemMessage" in done.stdout
            or waits[-1] > HOST_TIMEOUT_SECONDS
        ):
            problems.append(
                f"{event}: {done.returncode} {waits[-1]:.1f} s {done.stderr or done.stdout[-300:]}"
            )

    def through_hooks(name):
        for prompt in (
            f"Explain why shard {name}x{n} rebalances its partitions" for n in range(rounds)
        ):
            hook(name, "SessionStart")
            with (folder / name).open("a") as file:
                file.write(
                    json.dumps({"type": "user", "uuid": prompt, "message": {"content": prompt}})
                    + "\n"
                )
            hook(name, "Stop")
            acknowledged.append(prompt)

    workers = (through_a_server, through_commands, through_hooks)
    with ThreadPoolExecutor(processes) as pool:
        jobs = [pool.submit(workers[n % 3], f"w{n}") for n in range(processes)]
    problems += [repr(job.exception()) for job in jobs if job.exception()]
    for number in range(2, processes, 3):
        hook(f"w{number}", "Stop")  # One that found the store busy leaves its part to the next.
    stored = query(home, "SELECT content FROM memories")
    problems += [
        f"stored {stored.count(note)} times: {note}"
        for note in acknowledged
        if stored.count(note) != 1
    ]
    return (
        f"{len(acknowledged)} writes, {len(waits)} hooks, the slowest {max(waits):.1f} s",
        problems + unsound(home),
    )


def kill(script, argument, env, seconds):
    """Start a script, wait for its first line and a while more, and kill it. Returns its lines."""
    with subprocess.Popen(
        [sys.executable, "-c", script, str(argument)], env=env, stdout=subprocess.PIPE
    ) as child:
        first = child.stdout.readline()
        time.sleep(seconds)
        interrupted = child.poll() is None
        child.kill()
        return interrupted, re.findall(r"(.+)\n", (first + child.stdout.read()).decode())


def killed_writes(folder, kills, chance):
    home, acknowledged = folder / "writes", set()
    for number in range(kills):
        acknowledged.update(
            kill(WRITER, number, harness.environment(home), chance.uniform(0, 0.1))[1]
        )
    lost = acknowledged - set(query(home, "SELECT content FROM memories"))
    return f"{kills} kills, {len(acknowledged)} writes", [
        f"lost: {note}" for note in lost
    ] + unsound(home)


def killed_imports(folder, kills, chance):
    home, path, expected, landed = folder / "imports", folder / "notes.jsonl", ["Saved before"], 0
    env = harness.environment(home) | {"HOTCOLD_PROJECT": "stress"}
    harness.command(env, "remember", expected[0])
    for number in range(kills):
        notes = [f"Import {number} has line {line}" for line in range(1500)]
        path.write_text("".join(json.dumps({"content": note}) + "\n" for note in notes))
        landed += kill(IMPORTER, path, env, chance.uniform(0.05, 0.6))[0]
        harness.command(env, "import", path)
        expected += notes
    wrong = ["the memories differ from the files"] * (
        query(home, "SELECT content FROM memories ORDER BY id") != expected
    )
    return f"{kills} kills, {landed} before the end", wrong + unsound(home)


def killed_migrations(folder, kills, chance):
    problems, landed = [], 0
    for number in range(kills):
        env = harness.environment(home := folder / f"migration-{number}") | {
            "HOTCOLD_PROJECT": "stress"
        }
        harness.command(env, "remember", "Saved before")
        landed += kill(MIGRATOR, "", env, chance.uniform(0, 0.15))[0]
        (version,), (added,) = (
            query(home, "PRAGMA user_version"),
            query(home, "SELECT count(*) FROM sqlite_schema WHERE name = 'filler'"),
        )
        subprocess.run(
            [sys.executable, "-c", MIGRATOR], env=env, check=True, stdout=subprocess.DEVNULL
        )
        shouted = query(home, "SELECT shout FROM memories")
        if version != FORMAT + added or shouted != ["SAVED BEFORE"]:
            problems.append(f"migration {number} was left half done")
        if (copies := len(list(home.glob(f"snapshots/*-format-{FORMAT}.db*")))) != 1:
            problems.append(f"migration {number} left {copies} snapshots")
        problems += unsound(home)
    return f"{kills} kills, {landed} before the end", problems


def import_scaling(folder):
    peak = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"  # noqa: E501
    words = [
        f"{a}{b}{c}"
        for a in "bcdfghklmnprstvz"
        for b in ("a", "ei", "o", "u", "ia")
        for c in ("n", "rk", "st", "lo", "mp", "sh")
    ]
    rows = []
    for size in (10_000, 100_000):
        chance, path = random.Random(size), folder / "scaling.jsonl"
        path.write_text(
            "".join(
                json.dumps({"content": " ".join([*chance.choices(words, k=15), str(n)])}) + "\n"
                for n in range(size)
            )
        )
        started = time.perf_counter()
        command = [sys.executable, "-c", peak, harness.HOTCOLD, "import", path]
        output = subprocess.check_output(
            command, env=harness.environment(folder / f"scaling-{size}")
        )
        rows.append((size, time.perf_counter() - started, int(output.split()[-1]) * 1024 / 1e6))
    harness.print_table(
        ("Imported", "Seconds", "Ratio", "Peak MB"),
        ((f"{size:,}", f"{s:.1f}", f"{s / rows[0][1]:.1f}", f"{mb:.0f}") for size, s, mb in rows),
    )


def growth(work, baits, length):
    """Over runs of each bait: the slowest time, and its worst growth at 4 times the length."""

    def seconds(bait, size):
        opening, _, run = bait.rpartition("…")
        sample = opening + run * (size // len(run)) + "@"
        return min(timeit.repeat(lambda: work(sample), timer=time.process_time, number=1, repeat=3))

    pairs = {bait: (seconds(bait, length), seconds(bait, 4 * length)) for bait in baits}
    # A time under a fifth of a millisecond is mostly noise.
    ratio, bait = max((long / max(short, 2e-4), bait) for bait, (short, long) in pairs.items())
    slowest = max(short for short, _ in pairs.values())
    return f"{length:,}", f"{slowest * 1000:.1f}", f"{ratio:.1f}", f"`{bait!r}`"


def pattern_scaling(folder):
    """Text built to make a pattern backtrack. Linear time gives a ratio of 4, and quadratic 16."""

    def instructed(sample):
        (folder / "AGENTS.md").write_text(sample, encoding="utf-8")
        known = Instructions("none", str(folder), str(folder), str(folder))
        return known.has_command("make"), known.says("Always use tabs")

    def remarked(sample):
        remarks.outcome(sample, 300, first=True), remarks.loose_ends(sample, 300)
        return remarks.diagnosis(sample, 300), remarks.names_a_task(sample)

    def failed(sample):
        failures.verdict(sample), failures.telling_lines(sample)
        return failures.particulars(sample), failures.file_of(sample)

    # Each length is a quarter of the most that the part reads, or less.
    parts = (
        ("Redaction", redact, SECRET_BAITS, 25_000),
        ("Safe display", lambda s: (text.one_line(s), text.indented(s)), FRAME_BAITS, 25_000),
        ("Rules", lambda s: statements("Always use tabs.\n" + s), PROSE_BAITS, 1900),
        ("Wrappers", lambda s: speech.unwrapped(speech.without_injections(s)), PROSE_BAITS, 25_000),
        ("Noticing", lambda s: (lasting.best(s), lasting.gist(s)), PROSE_BAITS, 1900),
        ("Remarks", remarked, PROSE_BAITS, 1500),
        (
            "Conflicts",
            lambda s: (conflicts.announces_change(s), conflicts.subject(s)),
            PROSE_BAITS,
            1900,
        ),
        ("Errors", failed, PROSE_BAITS, 1900),
        ("Symbols", lambda s: (symbols.paths_in(s), symbols.names_in(s)), PROSE_BAITS, 1000),
        ("Instructions", instructed, PROSE_BAITS, 10_000),
    )
    harness.print_table(
        ("Part", "Characters", "Slowest ms", "Ratio at 4 times", "On a run of"),
        ((name, *growth(*arguments)) for name, *arguments in parts),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("faults", "scaling", "patterns"))
    only = parser.parse_args().only
    harness.prepare()
    with tempfile.TemporaryDirectory() as scratch:
        folder, chance, results = Path(scratch), random.Random(1), {}
        if only in (None, "faults"):
            results["16 processes"] = crowd(folder, 16, 10)
            for part, kills in (
                (killed_writes, 120),
                (killed_imports, 40),
                (killed_migrations, 40),
            ):
                results[part.__name__.replace("_", " ")] = part(folder, kills, chance)
            harness.print_table(
                ("Part", "Done", "Problems"), ((n, d, len(p)) for n, (d, p) in results.items())
            )
        if only in (None, "scaling"):
            import_scaling(folder)
        if only != "faults":
            pattern_scaling(folder)
    sys.exit("\n".join(problem for _, problems in results.values() for problem in problems) or 0)


if __name__ == "__main__":
    main()
