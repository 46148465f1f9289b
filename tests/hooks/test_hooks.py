import json
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold.forgetting import forget
from hotcold.history import switches, transcript
from hotcold.history.talk import citations
from hotcold.notes import editing, remember
from tests.support import RECORDINGS, context_of, ids_in, on_both


@pytest.fixture
def recorded(world):
    """The memories that the recordings speak of."""
    world.load(
        *({"id": number, "content": f"Recorded note {number}"} for number in (42, 43, 44, 7))
    )
    return lambda: {number: world.uses(number) for number in (7, 42, 43, 44) if world.uses(number)}


def payload(world, name, **changes):
    event = json.loads((RECORDINGS / "payloads" / f"{name}.json").read_text())
    return event | {"cwd": str(world.project)} | {key: str(value) for key, value in changes.items()}


@pytest.mark.parametrize("source", ["startup", "resume", "compact", "clear", "fork"])
def test_every_kind_of_start_injects_the_block(world, source):
    world.save("Prices are in cents.")
    output = world.run_hook(payload(world, f"SessionStart.{source}"))
    assert output == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": world.block()}
    }
    assert ids_in(context_of(output)) == [1]


def test_every_recorded_payload_is_handled_without_a_fault(world):
    world.save("Prices are in cents.")
    spoke = [
        p.stem
        for p in sorted(RECORDINGS.glob("payloads/*.json"))
        if world.run_hook(payload(world, p.stem))
    ]
    assert {name.split(".")[0] for name in spoke} == {"SessionStart", "SubagentStart"}
    assert not (world.path / "fault.json").exists()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("tools-and-citations", {7: 1, 42: 1}), ("resume-and-compact", {42: 1, 43: 1, 44: 1})],
)
def test_recorded_citations_are_found_and_decoys_are_not(world, recorded, name, expected):
    path = RECORDINGS / "transcripts" / f"{name}.jsonl"
    for _ in range(2):
        world.run_hook(payload(world, "Stop", transcript_path=path, last_assistant_message=""))
        assert recorded() == expected


def test_a_subagent_citation_counts_and_a_compaction_summary_does_not(world, recorded):
    path = RECORDINGS / "transcripts" / "subagent.jsonl"
    world.run_hook(payload(world, "SubagentStop", agent_transcript_path=path))
    for number in (43, 44):
        world.cli("pin", number)
    world.run_hook(payload(world, "SessionStart.resume"))
    world.run_hook(payload(world, "SubagentStop.compaction"))
    assert recorded() == {7: 1}


def test_a_fork_does_not_count_its_parents_citations_but_can_make_its_own(world):
    first, second = world.load("First note", "Second note")
    parent, fork = world.session(), world.session()
    parent.start()
    parent.tool("mcp__hotcold__recall", "[m1] First note\n[m2] Second note")
    parent.reply("See [m1].")
    parent.stop()
    shutil.copy(parent.transcript, fork.transcript)
    assert fork.start("fork") == ""
    fork.reply("And [m2].")
    fork.stop()
    assert (world.uses(first), world.uses(second)) == (1, 1)


def test_an_id_counts_only_if_it_was_shown_or_typed(world):
    world.load("Guessed", "Typed", "From a file", "From the command")
    session = world.session()
    session.prompt("What about m2?")
    session.tool("Read", "[m3] From a file", file_path="notes.txt")
    session.tool("Bash", "[m4] From the command", command="hotcold recall command")
    session.reply("Using [m1], [m2], [m3], [m4] and [m999].")
    session.stop()
    assert [world.uses(number) for number in (1, 2, 3, 4)] == [0, 1, 0, 1]


def test_only_the_new_part_of_a_transcript_is_read(world):
    world.load("First", "Second")
    session = world.session()
    session.prompt("m1 m2")
    session.reply("Nothing [xx].")
    session.write(type="progress", padding="." * 5000)
    session.stop()
    session.transcript.write_text(
        session.transcript.read_text().replace("[xx]", "[m1]").replace('"uuid": "', '"uuix": "', 2)
    )
    line = json.dumps({"type": "assistant", "message": {"content": "Now [m2]."}}) + "\n"
    for half in (line[:30], line[30:]):
        with session.transcript.open("a") as file:
            file.write(half)
        session.stop()
    assert (world.uses(1), world.uses(2)) == (0, 1)


def test_a_crashed_session_is_harvested_at_the_next_start(world):
    (number,), crashed = world.load("A cold note"), world.session()
    crashed.start()
    crashed.prompt("m1")
    crashed.reply("Yes [m1].")
    assert ids_in(world.session().start()) == [number]


def test_a_resumed_session_is_given_only_what_is_new(world):
    old, session = world.save("Old note about queues."), world.session()
    session.start()
    assert session.start("resume") == ""
    new = world.save("New note about caches.")
    assert ids_in(session.start("resume")) == [new]
    assert sorted(ids_in(session.compact())) == [old, new]


def test_the_launch_folder_decides_the_project_not_a_later_cd(world, tmp_path):
    world.save("Belongs to the shop.")
    event = {"hook_event_name": "SessionStart", "session_id": "a", "cwd": str(tmp_path)}
    assert world.run_hook(event) == {}
    assert "shop." in context_of(
        world.run_hook(event, env={"CLAUDE_PROJECT_DIR": str(world.project)})
    )


@pytest.mark.sqlite_only
def test_the_last_good_block_is_served_when_the_store_is_unreadable(world):
    world.save("Survives.")
    gone = world.save("Forgotten meanwhile.")
    world.session().start()
    forget.forget(world.ws(), gone)
    block = world.session().start()
    world.home.close()
    (world.path / "hotcold.db").write_bytes(b"garbage" * 1000)
    output = world.session(real=True).fire("SessionStart")
    assert context_of(output) == block and ids_in(block) == [1]
    assert "is damaged" in output["systemMessage"]


@pytest.mark.parametrize("damage", ["deleted", "garbage", "locked"])
def test_the_cache_is_expendable(world, damage):
    world.save("Survives.")
    world.session().start()
    world.save("So does this.")
    world.home.close()
    file = world.path / "cache" / "cache.db"
    holder = sqlite3.connect(file)
    if damage == "locked":
        holder.execute("BEGIN EXCLUSIVE")
    elif damage == "garbage":
        for each in (file, *file.parent.glob("state/*")):
            each.write_bytes(b"garbage" * 1000)
    else:
        shutil.rmtree(file.parent)
    assert sorted(ids_in(world.session(real=True).start())) == [1, 2]
    holder.close()


def test_the_cache_never_unpickles(world, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    cache = world.home.last_good
    cache.keep("key", "value")
    assert cache.get("key") == "value"
    with sqlite3.connect(world.path / "cache" / "cache.db") as db:
        db.execute("UPDATE Cache SET mode = 4, value = ?", [pickle.dumps(Trap())])
        assert db.execute("PRAGMA journal_mode").fetchone() != ("wal",)
    assert cache.get("key") == "" and not (tmp_path / "sprung").exists()


WITHDRAWALS = {
    "forget": lambda ws: forget.forget(ws, 1),
    "edit": lambda ws: editing.update(ws, 1, content="Prices are in euros."),
    "rate": lambda ws: editing.rate(ws, 1, "wrong"),
    "supersede": lambda ws: remember.remember(ws, "Prices are in euros.", supersedes=1),
    "switch": lambda ws: switches.set_mode(ws, "off"),
}


@on_both
@pytest.mark.parametrize("change", WITHDRAWALS)
def test_what_is_taken_back_leaves_the_last_good_block(world, change):
    world.save("Prices are in cents.")
    block, cache = world.block(), world.home.last_good
    cache.keep("here", block)
    world.save("Deploys use port 8443.")
    assert cache.get("here") == block
    WITHDRAWALS[change](world.ws())
    assert cache.get("here") == ""
    cache.keep("here", block)
    assert cache.get("here") == block


def test_state_that_nobody_has_touched_for_a_month_is_swept(world):
    world.home.state.set("old", 1)
    for file in world.path.glob("cache/state/*"):
        os.utime(file, (0, 0))
    for number in range(300):
        world.home.state.set(f"new {number}", number)
    assert (world.home.state.get("old"), world.home.state.get("new 7")) == (None, 7)


@pytest.mark.parametrize("event", ["SessionStart", "Stop", "UserPromptSubmit"])
@pytest.mark.sqlite_only
def test_the_normal_path_imports_nothing_heavy(world, event):
    world.save("Deploys use port 8443.")
    session = world.session()
    session.prompt("Always use tabs.")
    session.reply("Deploys use port 8443.")
    starting = event == "SessionStart"
    event = {"hook_event_name": event, "session_id": "a", "prompt": "deploys prot 8443"}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", "from hotcold.hooks.main import main; main()"],
        input=json.dumps(event | {"transcript_path": str(session.transcript)}),
        capture_output=True,
        text=True,
    )
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "apsw" in imported and ("diskcache" in imported) == starting
    assert "store.migrations" not in done.stderr and "store.formats" not in done.stderr
    assert imported.isdisjoint(
        {"mcp", "pydantic", "numpy", "sklearn", "structlog", "typer", "rich", "onnxruntime"}
        | {"pathspec", "regex"}
        | {"httpx2", "anthropic", "openai", "psycopg"}
    )


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Port 80 [m1], see [m2][m3] and [m4, m5].", [1, 2, 3, 4, 5]),
        ("端口是80[m1]。", [1]),
        ("[m1] says so, as does `[m2]`.", [1, 2]),
        ("Use `table[m1]` or\n```\nx = [m2]\n```\nas in [m3].", [3]),
        ("I have:\n- [m1] one\n- [m2] two\n- **[m3]** three\nOnly [m2] applies.", [2]),
        ("1. [m1] says cents\n2. [m2] means 8443\n3. [m3] so I used pnpm", [1, 2, 3]),
        ("Sources:\n[m1]\n[m2]\n[m3]", [1, 2, 3]),
        ("An m42 screw, [mm1], [m], [42].", []),
    ],
)
def test_what_counts_as_a_citation(reply, expected):
    assert citations.cited(reply) == expected


_KEYS = st.sampled_from(
    ["type", "message", "content", "text", "uuid", "attachment", "input", "name", "id"]
)
_WORDS = st.sampled_from(
    ["user", "assistant", "attachment", "text", "tool_use", "tool_result", "[m1]"]
)
_JSON = st.recursive(
    st.none() | st.integers() | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=5),
)
_REPLY = st.builds(lambda text: {"type": "assistant", "message": {"content": text}}, st.text())


@given(
    st.lists((_JSON | _REPLY).map(lambda v: json.dumps(v).encode()) | st.binary(), max_size=8),
    st.integers(0, 400),
)
def test_a_transcript_reads_the_same_however_it_is_cut(tmp_path, lines, cut):
    path, data = tmp_path / "t.jsonl", b"".join(line + b"\n" for line in lines)
    path.write_bytes(data[:cut])
    early, offset = transcript.read(str(path), 0, 10**6)
    path.write_bytes(data)
    late, end = transcript.read(str(path), offset, 10**6)
    assert (early + late, end) == transcript.read(str(path), 0, 10**6) and end == len(data)


def test_an_enormous_line_is_passed_over(tmp_path):
    reply = {"type": "assistant", "message": {"content": "After [m1]."}}
    (path := tmp_path / "t.jsonl").write_text(
        f'"{"x" * 2 * transcript.MAX_LINE}"\n{json.dumps(reply)}\n'
    )
    assert [event.text for event in transcript.read(str(path), 0, 10**8)[0]] == ["After [m1]."]
