"""Faults that users of other memory servers report, each as its scenario."""

import json
import os
import subprocess
import sys
from pathlib import Path

import apsw
import pytest

from hotcold import Hotcold, InputError
from hotcold.core import text
from hotcold.hosts.install.launch import Launch
from hotcold.hosts.installed import hook_program
from hotcold.notes import editing
from tests.support import HOTCOLD, context_of, files_holding, ids_in

EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd")
linux_only = pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="reads /proc")


def raw_server(world):
    """A server in a process group of its own, which has saved one memory."""
    pipe = subprocess.PIPE
    server = subprocess.Popen([HOTCOLD, "serve"], stdin=pipe, stdout=pipe, start_new_session=True)
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    save = {"name": "remember", "arguments": {"content": "One note."}}
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": save},
    ):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        server.stdin.flush()
        reply = server.stdout.readline() if "id" in message else None
    assert b"Saved as [m1]" in reply
    return server


@linux_only
def test_no_process_outlives_its_job(world):
    marker = f"HOTCOLD_TEST_MARK={world.folder}"
    os.environ["HOTCOLD_TEST_MARK"] = str(world.folder)
    try:
        with raw_server(world) as server:
            server.stdin.close()
            assert server.wait(30) == 0
        session = world.session(real=True)
        for number in range(50):
            session.fire(EVENTS[number % len(EVENTS)], prompt="one note", agent_type="task")
    finally:
        del os.environ["HOTCOLD_TEST_MARK"]
    search = ["grep", "-lsazF", "-x", marker, *map(str, Path("/proc").glob("[0-9]*/environ"))]
    assert subprocess.run(search, capture_output=True).stdout == b""


@pytest.mark.parametrize("stdin", [b"", b"not json", b"[]", b"\xff\xfe\0", b"[" * 100_000])
def test_a_hook_given_nonsense_records_the_fault_and_blocks_nothing(world, stdin):
    assert world.run_hook(stdin, "--unknown-flag") == {}
    notice = world.session(real=True).fire("SessionStart")["systemMessage"]
    assert "1 hook failed since" in notice and "not a JSON object" in notice
    assert "systemMessage" not in world.session(real=True).fire("SessionStart")


@pytest.mark.parametrize("event", EVENTS)
def test_a_hook_survives_a_missing_transcript_and_a_locked_store(world, event):
    world.save("Deploys use port 8443.")
    session = world.session(real=True)
    fields = {"prompt": "deploys port", "agent_type": "task", "agent_transcript_path": "/no/such"}
    world.session(real=True).fire(event, **fields)
    assert not (world.path / "fault.json").exists()
    session.reply("Done.")
    with world.home.store.write():
        output = session.fire(event, **fields)
    if event in ("Stop", "SubagentStop"):
        assert (
            output == {} and "Another process is holding" in (world.path / "fault.json").read_text()
        )
    elif event != "SessionEnd":
        assert "[m1] Deploys" in context_of(output)


def test_a_hook_whose_input_never_ends_stops_itself(world):
    with subprocess.Popen([HOTCOLD + "-hook"], stdin=subprocess.PIPE) as hook:
        assert hook.wait(60) == 0
    assert "stopped after" in (world.path / "fault.json").read_text()


def test_failed_writes_show_as_one_line_at_the_next_start(world):
    world.save("A note.")
    with world.home.store.write():
        for _ in range(3):
            world.session(real=True).stop()
    notice = world.session(real=True).fire("SessionStart")["systemMessage"]
    assert "\n" not in notice
    assert all(
        part in notice for part in ("3 hooks failed since 20", "is holding", "hotcold doctor")
    )


def test_eight_processes_create_one_store_and_lose_nothing(tmp_path):
    script = (
        "import sys; from hotcold import Hotcold\n"
        "memory = Hotcold(sys.argv[1], project='shop'); print(flush=True); input()\n"
        "for n in range(25): memory.remember(f'Writer {sys.argv[2]} saved note {n}')"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    home = tmp_path / "new"
    writers = [
        subprocess.Popen([sys.executable, "-c", script, home, str(n)], **pipes) for n in range(8)
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    assert [writer.communicate()[1] for writer in writers] == [b""] * 8
    with Hotcold(home, project="shop") as memory:
        assert len({found.content for found in memory.recall(limit=1000)}) == 200
    assert apsw.Connection(str(home / "hotcold.db")).execute("SELECT count(*) FROM scopes").get == 1


def test_a_store_from_the_future_is_refused_untouched(world):
    world.save("A note.")
    world.home.store.db.run("PRAGMA user_version = 99")
    world.home.close()
    before = (world.path / "hotcold.db").read_bytes()
    assert "Upgrade hotcold" in world.cli("list", status=1)
    assert "Upgrade hotcold" in world.session(real=True).fire("SessionStart")["systemMessage"]
    assert (world.path / "hotcold.db").read_bytes() == before


def test_showing_a_memory_twenty_times_earns_it_nothing(world):
    number = world.save("deploys use port 8443", pin=True)
    for _ in range(20):
        session = world.session()
        assert ids_in(session.start()) == [number]
        session.prompt("Rename the helper.")
        session.tool("mcp__hotcold__recall", f"[m{number}] deploys use port 8443")
        session.reply("Renamed it.")
        session.stop()
    assert world.find("8443") == [number]
    assert world.uses(number) == 0
    editing.unpin(world.ws(), number)
    assert world.hot() == []


def test_a_citation_that_reaches_the_transcript_late_counts_once(world):
    number, session = world.save("Deploys use port 8443."), world.session(real=True)
    session.start()
    session.fire("Stop", last_assistant_message=f"It is 8443 [m{number}].")
    assert world.uses(number) == 1
    session.reply(f"It is 8443 [m{number}].")
    session.reply("Anything else?")
    session.stop()
    assert world.uses(number) == 1


def test_a_changed_fact_is_a_conflict_and_superseding_keeps_history(world):
    with world.client() as call:
        call("remember", content="CI runs on Node 18")
        reply = call("remember", content="CI runs on Node 22")
        assert reply.startswith("Saved as [m2]")
        assert (
            "may conflict with:\n[m1] CI runs on Node 18" in reply
            and "relation=supersedes" in reply
        )
        assert sorted(ids_in(call("recall", query="CI Node"))) == [1, 2]
        assert "No near-duplicates" in call("consolidate")
        call("link_memories", from_id="m2", to_id="m1", relation="supersedes")
        assert ids_in(call("recall", query="CI Node 18")) == [2] == ids_in(call("get_context"))
        old = call("get_memories", ids=["m1"])
        assert "CI runs on Node 18" in old and "m2 supersedes m1" in old


@linux_only
def test_a_password_reaches_no_file_and_no_port_is_open(world):
    with world.client(stdio=True) as call:
        assert "removed" in call("remember", content="postgres://app:made-up-pw@db/x")
        call("remember", content="the key is in env var STRIPE_KEY")
        call("remember", failing=True, content="postgres://app:made-up-pw@db/x", importance=9)
        assert "postgres://app:[REDACTED]@db/x" in call("get_memories", ids=[1])
        assert "[m2] the key is in env var STRIPE_KEY\n" in call("get_memories", ids=[2])
        assert files_holding(world.path, "made-up-pw") == []
        assert files_holding(world.path, "STRIPE_KEY") != []


@linux_only
def test_the_server_opens_no_port(world):
    with raw_server(world) as server:
        opened = {os.readlink(fd) for fd in Path(f"/proc/{server.pid}/fd").iterdir()}
        tables = [path for path in Path("/proc/net").iterdir() if path.name[:3] in ("tcp", "udp")]
        ports = {row.split()[9] for table in tables for row in table.read_text().splitlines()[1:]}
        assert opened and opened.isdisjoint(f"socket:[{inode}]" for inode in ports)


@pytest.mark.parametrize(
    ("content", "query"),
    [
        ("部署之前先备份redis数据库", "备份"),
        ("部署之前先备份redis数据库", "redis"),
        ("デプロイの前にバックアップを取る", "バックアップ"),
        ("배포 전에 데이터베이스를 백업한다", "데이터베이스"),
        ("สำรองฐานข้อมูลก่อนติดตั้ง", "ฐานข้อมูล"),
        ("तैनाती से पहले डेटाबेस का बैकअप लें", "डेटाबेस"),
        ("Резервная копия перед выкладкой", "КОПИЯ"),
    ],
)
def test_words_in_other_scripts_are_found(world, content, query):
    number, *_ = world.load(content, "Unrelated note", "今天天气很好", "दूसरा विषय", "เรื่องอื่น")
    assert world.find(query) == [number]


def test_no_query_is_a_syntax_error(world):
    notes = {
        "pre-commit": "Run pre-commit first",
        "src/app.py": "The entry point is src/app.py",
        "C++": "The engine is in C++",
        "don't": "Don't",
        '"open': "Open files lazily",
        "why is the cache slow": "cache warmup is slow",
    }
    numbers = world.load(*notes.values(), "The driver is in C")
    with world.client() as call:
        for query, number in zip(notes, numbers, strict=False):
            assert ids_in(call("recall", query=query))[0] == number
        assert ids_in(call("recall", query="")) == numbers[::-1]
        for query in ("AND", "\0", "(", "*", "NEAR(", "a:b", "^x", "-", "'; DROP TABLE memories"):
            assert isinstance(call("recall", query=query), str)


def test_worktrees_and_subfolders_are_one_project_and_a_namesake_is_another(world, tmp_path):
    main, tree, other = tmp_path / "src/api", tmp_path / "wt/fix", tmp_path / "oss/api"
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for folder in (main, other):
        (folder / "web").mkdir(parents=True)
        for step in (["init", "-q"], [*identity, "commit", "-q", "--allow-empty", "-m", "Start"]):
            subprocess.run(["git", *step], cwd=folder, check=True)
    subprocess.run(["git", "worktree", "add", "-q", tree], cwd=main, check=True)

    def seen(folder, **env):
        return [found["content"] for found in world.json("list", cwd=folder, env=env)]

    world.cli("remember", "Ours", cwd=tree)
    assert seen(main) == seen(main / "web") == seen(tree) == ["Ours"]
    assert seen(other) == seen(tree, HOTCOLD_PROJECT="long-lived") == []
    assert seen(other, HOTCOLD_PROJECT="api") == ["Ours"]
    world.cli("remember", "Theirs", cwd=other)
    with pytest.raises(InputError, match="Several projects are called api"):
        world.ws(project="api").scope_ids()


def test_text_survives_a_cp1252_locale_and_a_home_with_a_space(world, tmp_path):
    note = "Đà Nẵng → ✓"
    env = {"PYTHONIOENCODING": "cp1252", "HOTCOLD_HOME": str(tmp_path / "Zoë Ng" / ".hotcold")}
    with world.client(stdio=True, env=env) as call:
        call("remember", content=note)
        assert f"[m1] {note} (" in call("recall", query="da nang")
    world.cli("remember", "-", stdin=f"{note}!?".encode(), env=env)
    assert [m["content"] for m in world.json("list", env=env)] == [f"{note}!?", note]
    event = {"hook_event_name": "SessionStart", "session_id": "é", "cwd": str(world.project)}
    assert note in context_of(
        world.run_hook(json.dumps(event, ensure_ascii=False).encode(), env=env)
    )


def test_a_windows_path_with_a_space_is_one_word_to_the_shell():
    launch = Launch("", "C:\\Users\\Zoë Ng\\Scripts\\hotcold-hook.exe", {})
    words = subprocess.check_output(["sh", "-c", f"printf '%s|' {launch.hook_command}"]).decode()
    assert words == "C:/Users/Zoë Ng/Scripts/hotcold-hook.exe|"
    assert hook_program(launch.hook_command) == words[:-1]


def test_arguments_that_arrive_as_strings_are_coerced(world):
    world.load(*(f"Note {number}" for number in range(8)))
    with world.client() as call:
        call(
            "remember",
            content="[1,2]",
            tags='["db","ci"]',
            importance="4",
            pin="true",
            supersedes="",
        )
        assert len(ids_in(call("recall", limit="5", expand_relations="false"))) == 5
        assert ids_in(call("get_memories", ids='["m1", 2]', around="0")) == [1, 2]
        call("update_memory", memory_id=1, content='{"a": null}')
    saved, edited = world.ws().require(9), world.ws().require(1)
    assert (saved.content, saved.tags, saved.importance, saved.pinned) == (
        "[1,2]",
        ("db", "ci"),
        4,
        True,
    )
    assert edited.content == '{"a": null}'


def test_three_hundred_candidates_fit_the_budget_and_nothing_repeats(world):
    def note(number):
        return f"Rule {number} about invoice rounding ".ljust(399, "x") + "."

    numbers = world.load(*map(note, range(300)))
    world.work(*numbers, times=3)
    world.work(7, times=2)
    session = world.session()
    block = session.start()
    shown = ids_in(block)
    assert text.width(block) <= 6000 and shown[0] == 7 and len(shown) >= 10
    assert all(f"[m{number}] {note(number - 1)}\n" in block for number in shown)
    assert f"({300 - len(shown)} more left out" in block
    for prompt in (
        "rule 150 invoice rounding",
        "invoice rounding rule 150?",
        "rounding of invoice rule 150",
    ):
        shown += ids_in(session.submit(prompt))
    assert 151 in shown and len(shown) == len(set(shown))
    session.compact()
    assert 151 in ids_in(session.submit("rule 150 invoice rounding"))
