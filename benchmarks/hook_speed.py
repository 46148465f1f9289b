"""The part of speed.py that times the hooks."""

import json
import os
import shutil
import sys
import uuid
from itertools import count
from statistics import median

import harness
from bench import ERROR, timed
from harness import print_table

from hotcold.workspace.home import Home

BASELINE = [sys.executable, "-c", "import json, sqlite3"]
HOOK_ROWS = (
    *("SessionStart", "Stop, capture off", "Stop", "prompt"),
    *("quiet file", "quiet file, new list", "quiet command", "file", "error"),
)


def turn(number, padding):
    """A prompt, an edit, a command with its output, and a reply that cites a memory."""
    call = {
        "type": "tool_use",
        "id": uuid.uuid4().hex,
        "name": "Bash",
        "input": {"command": "make test"},
    }
    edit = {"file_path": f"src/module{number % 9}.py", "old_string": "once", "new_string": "twice"}
    change = {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Edit", "input": edit}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": "ok " * padding}
    reply = f"At step {number} the upload handler retries twice, with backoff. As agreed [m1]."
    contents = (
        ("user", f"Please make the upload handler retry, then run step {number} of the tests."),
        ("assistant", [change]),
        ("user", [{"type": "tool_result", "tool_use_id": change["id"], "content": "Edited."}]),
        ("assistant", [call]),
        ("user", [result]),
        ("assistant", [{"type": "text", "text": reply}]),
    )
    lines = (
        {"type": who, "uuid": uuid.uuid4().hex, "message": {"content": c}} for who, c in contents
    )
    return "".join(json.dumps(line) + "\n" for line in lines)


def write_transcript(path, size, numbers):
    with path.open("w") as file:
        while file.tell() < size:
            file.write(turn(next(numbers), 10_000))


def read_to_the_end(bench, session):
    """Run Stop until it has caught up, and report the longest and the largest run."""
    # A small parent, since a child's peak memory starts from that of the process that forked it.
    peak = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    event = json.dumps({"hook_event_name": "Stop", **session}).encode()
    path, home, runs, read_to = session["transcript_path"], Home(str(bench.home)), [], 0
    while read_to < os.path.getsize(path):
        run = timed([sys.executable, "-c", peak, harness.HOOK], bench.env, event)
        runs.append((run.seconds, int(run.output) * 1024 / 1e6))
        sessions = home.store.sessions
        read_to = sessions.cursors(sessions.find(session["session_id"]).id)[path].read_to
    home.close()
    longest, largest = map(max, zip(*runs, strict=True))
    print(f"A first read of {read_to / 1e6:.0f} MB took {len(runs)} Stop hooks: ", end="")
    print(f"at most {longest:.1f} s and {largest:.0f} MB each.\n")


def backlog(bench):
    path = bench.project.parent / "backlog.jsonl"
    write_transcript(path, 200e6, count(10**6))
    read_to_the_end(bench, {"session_id": uuid.uuid4().hex, "transcript_path": str(path)})
    path.unlink()


def hook_cases(bench, rows):
    transcript, numbers = bench.project.parent / f"{uuid.uuid4().hex}.jsonl", count()
    session = {"session_id": uuid.uuid4().hex, "transcript_path": str(transcript)}
    bench.hook("SessionStart", source="startup", **session)
    if any(row.startswith("Stop") for row in rows):
        write_transcript(transcript, 50e6, numbers)
        # A Stop that has more to read goes on for two seconds.
        while bench.hook("Stop", **session).seconds > 1:
            pass

    def stop(**settings):
        with transcript.open("a") as file:
            file.write(turn(next(numbers), 1000))
        return bench.hook("Stop", settings, last_assistant_message="Done [m1].", **session)

    def tool(name, printed="", **arguments):
        fields = {"tool_input": arguments, "tool_response": {"stdout": printed}}
        return bench.hook("PostToolUse", tool_name=name, **fields)

    def without_list():
        shutil.rmtree(bench.home / "cache" / "watchlists", ignore_errors=True)
        return cases["quiet file"]()

    prompts = iter(bench.corpus.queries)
    cases = {
        "SessionStart": lambda: bench.hook("SessionStart", source="startup"),
        "Stop, capture off": lambda: stop(HOTCOLD_CAPTURE="off"),
        "Stop": stop,
        "prompt": lambda: bench.hook("UserPromptSubmit", prompt=next(prompts)),
        "quiet file": lambda: tool("Read", file_path=str(bench.project / "src/unnoted.py")),
        "quiet file, new list": without_list,
        "quiet command": lambda: tool("Bash", "12 passed", command="make test | tail -1"),
        "file": lambda: tool("Read", file_path=str(bench.project / "src/module7.py")),
        "error": lambda: bench.hook("PostToolUseFailure", tool_name="Bash", error=ERROR),
    }
    return {row: cases[row] for row in rows}


def hooks(benches, rows, rounds):
    bench, *earlier = benches
    by_bench = {each: hook_cases(each, rows) for each in benches}
    cases = {("baseline", bench): lambda: timed(BASELINE, bench.env)}
    cases |= {(row, each): by_bench[each][row] for row in rows for each in benches}
    # Interleaved, so that a busy spell falls on every case alike.
    runs = [{key: case() for key, case in cases.items()} for _ in range(rounds)]
    for each in benches:
        if (each.home / "fault.json").exists() or (each.home / "hotcold.log").exists():
            sys.exit(f"A hook failed; see {each.home}.")

    def middle(field, *key):
        return median(getattr(run[key], field) for run in runs)

    def cells(row):
        injected = (sum(b"[m" in r[row, b].output for r in runs) for b in benches if row in rows)
        yield from (row, " / ".join(map(str, injected)))
        for field in ("seconds", "cpu_seconds"):
            ours = middle(field, row, bench)
            yield from (f"{1000 * ours:.0f}", f"{ours / middle(field, 'baseline', bench):.2f}")
            if earlier:
                yield f"{ours / middle(field, row, *earlier):.2f}" if row in rows else ""

    ratios = ("Ratio", "Share of the earlier release's") if earlier else ("Ratio",)
    title = f"Hook, {bench.size:,} memories"
    print_table(
        (title, "Runs that injected", "Median ms", *ratios, "CPU ms", *ratios),
        map(cells, ("baseline", *rows)),
    )
