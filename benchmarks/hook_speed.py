"""The part of speed.py that times the hooks."""

import json
import os
import sys
import uuid
from functools import partial
from itertools import count, cycle, islice
from statistics import median
from types import SimpleNamespace

import harness
from bench import ERROR, Run, timed
from harness import print_table

from hotcold.workspace.home import Home
from tests.npm import drive, program

BASELINE = [sys.executable, "-c", "import json, sqlite3"]
HOOK_ROWS = (
    *("start", "prompt", "stop", "quiet file", "quiet command", "file", "error"),
    *("prompt, as a command", "quiet command, as a command", "stop, as a command"),
)
_CALLS, _WARMING = 10_000, 1000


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
    if any(row.startswith("stop") for row in rows):
        write_transcript(transcript, 50e6, numbers)
        # A Stop that has more to read goes on for two seconds.
        while bench.hook("Stop", **session).seconds > 1:
            pass

    def stop(**how):
        with transcript.open("a") as file:
            file.write(turn(next(numbers), 1000))
        return bench.hook("Stop", last_assistant_message="Done [m1].", **session, **how)

    def tool(name, arguments, after="PostToolUse", **fields):
        """All the hooks around one call."""
        call = {"tool_name": name, "tool_input": arguments, **fields}
        before, then = bench.hook("PreToolUse", **call), bench.hook(after, **call)
        return Run(*(ours + theirs for ours, theirs in zip(before, then, strict=True)))

    def read(path):
        return partial(tool, "Read", {"file_path": str(bench.project / path)})

    prompts, piped = cycle(bench.corpus.queries), {"command": "make test | tail -1"}
    edit = {"file_path": str(bench.project / "src/unnoted.py"), "new_string": "x = f(1)\n" * 20}
    cases = {
        "start": partial(bench.hook, "SessionStart", source="startup"),
        "prompt": lambda **how: bench.hook("UserPromptSubmit", prompt=next(prompts), **how),
        "stop": stop,
        "quiet file": read("src/unnoted.py"),
        "quiet command": partial(tool, "Bash", piped, tool_response={"stdout": "12 passed"}),
        "quiet edit": partial(tool, "Edit", edit),
        "file": read("src/module7.py"),
        "error": partial(tool, "Bash", {"command": "make run"}, "PostToolUseFailure", error=ERROR),
    }
    cases |= {f"{row}, as a command": partial(cases[row], as_command=True) for row in cases}
    return {row: cases[row] for row in rows}


def steadiness(bench):
    """The server's memory, once its caches have filled, and after many more hooks."""
    cases = cycle(hook_cases(bench, HOOK_ROWS[1:7]).values())
    sizes = []
    for calls in (_WARMING, _CALLS // 2, _CALLS // 2):
        for case in islice(cases, calls):
            case()
        sizes.append(f"{bench.server.megabytes():.1f}")
    print_table(("Server MB, warmed", f"After {_CALLS // 2:,} hooks", f"After {_CALLS:,}"), [sizes])


def with_guards(bench, rounds):
    """200 guards, a fifth of each kind. The calls break none, as nearly all do not."""
    kinds = (
        {"command": r"tool{n}( |$)", "unless": "--dry-run"},
        {"command": "gh release{n} create", "needs_run": "make check{n}"},
        {"edit": ["generated{n}/**", "*.lock{n}"]},
        {"edit": ["*.py"], "adds": r"banned{n}\("},
        {"finish": ["part{n}/**"], "needs_edit": ["news{n}/*"]},
    )
    guards = [json.dumps(kind).replace("{n}", str(n)) for n in range(40) for kind in kinds]
    said = [bench.server.call("remember", content=f"Rule {g}", guard=g) for g in guards]
    hooks([bench], ("quiet command", "quiet edit"), rounds)
    for reply in said:
        bench.server.call("forget", memory_id=reply.partition("[")[2].partition("]")[0])


def whole_turn(bench, scratch, rounds):
    """From a turn's first request to the model to its last, and the whole of `claude -p`."""
    calls = [{"name": "Bash", "input": {"command": f"echo {n}"}} for n in range(10)]
    turns = [*({"tools": [call]} for call in calls), {"text": "Done."}]
    variables = [f"HOTCOLD_HOME={bench.home}", "HOTCOLD_SEMANTIC=off"]
    world, homes = SimpleNamespace(folder=scratch, project=bench.project), {}
    for name in ("without", "with"):
        (home := scratch / f"{name}-{bench.home.name}").mkdir()
        homes[name] = home
    env = bench.env | {"CLAUDE_CONFIG_DIR": str(homes["with"] / ".claude")}
    timed([bench.programs / "hotcold", "install", "--host", "claude-code"], env)

    def run(home):
        arguments = ("Go.", turns, "--allowedTools", "Bash")
        done = drive(world, home, program("claude"), *arguments, settings=variables)
        times = [request["at_s"] for request in done["requests"] if request["turn"] is not None]
        return times[-1] - times[0], done["wall_s"]

    runs = [[run(home) for home in homes.values()] for _ in range(rounds)]
    rows = []
    for place, name in enumerate(("Ten tool calls", "The whole run")):
        bare, ours = (median(each[side][place] for each in runs) for side in (0, 1))
        rows.append((name, f"{bare:.2f}", f"{ours:.2f}", f"{ours / bare:.2f}"))
    print_table((f"Claude Code, {bench.home.name}", "Without, s", "With, s", "Ratio"), rows)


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

    def middle(*key):
        return median(run[key].seconds for run in runs)

    def cells(row):
        injected = (sum(b"[m" in r[row, b].output for r in runs) for b in benches if row in rows)
        yield from (row, " / ".join(map(str, injected)), f"{1000 * middle(row, bench):.1f}")
        for each in benches:
            yield f"{middle(row, each) / middle('baseline', bench):.2f}" if row in rows else ""

    ratios = ("Ratio", "The earlier release's") if earlier else ("Ratio",)
    title = f"Hook, {bench.size:,} memories"
    print_table(
        (title, "Runs that injected", "Median ms", *ratios), map(cells, ("baseline", *rows))
    )
