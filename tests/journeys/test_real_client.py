"""The whole loop in the real Claude Code client, against a scripted model on loopback."""

import json
import os
import uuid

import pytest

from hotcold.hosts.install.changes import hosts
from hotcold.hosts.install.launch import Launch
from tests.npm import drive, program
from tests.plugin import PLUGIN, PLUGIN_TOOLS, install_plugin, link_hotcold
from tests.support import HOOK, HOTCOLD, make_repository

NOTE = "The staging database listens on port 6543."


class Claude:
    """The client runs in print mode, which is a script's unless `as_person`."""

    def __init__(self, world, home):
        self.world, self.home, self.as_person = world, home, True

    def run(self, prompt, turns, *arguments):
        """Return the text of each request that a scripted turn answered."""
        # A busy test machine needs longer than the client would wait for a server by itself.
        settings = (
            "HOTCOLD_SEMANTIC=off",
            f"HOTCOLD_TREAT_SCRIPTS_AS_USER={self.as_person}",
            "MCP_CONNECTION_NONBLOCKING=0",
            "MCP_CONNECT_TIMEOUT_MS=60000",
        )
        client = program("claude")
        run = drive(self.world, self.home, client, prompt, turns, *arguments, settings=settings)
        assert (run["returncode"], run["timed_out"]) == (0, False), str(run)[:2000]
        assert run["unused_turns"] == []
        return [json.dumps(r["body"]) for r in run["requests"] if r["turn"] is not None]


@pytest.fixture
def claude(world, scratch_home):
    world.cli("install", env={"CLAUDE_CONFIG_DIR": str(scratch_home / ".claude")})
    return Claude(world, scratch_home)


def call(tool, prefix="mcp__hotcold__", **arguments):
    return {"tools": [{"name": prefix + tool, "input": arguments}]}


# The tests after this one all go through `hotcold install`, so CI spends its time on the plugin.
NOT_IN_CI = pytest.mark.skipif(bool(os.environ.get("CI")), reason="CI runs it through the plugin")


@pytest.mark.parametrize("route", ["plugin", pytest.param("install", marks=NOT_IN_CI)])
def test_a_note_cited_in_three_sessions_is_in_the_next_first_request(
    route, world, scratch_home, request
):
    if route == "plugin":
        link_hotcold(scratch_home)
        install_plugin(scratch_home)
        claude, prefix = Claude(world, scratch_home), PLUGIN_TOOLS
    else:
        claude, prefix = request.getfixturevalue("claude"), "mcp__hotcold__"

    turns = [
        call("remember", prefix, content=NOTE),
        call("forget", prefix, memory_id="m1"),
        {"text": "Saved as [m1]."},
    ]
    first, second, refused = claude.run("Note the port.", turns)
    assert NOTE not in first and f"{prefix}remember" in first and "Cite a memory" in first
    assert f"permissions to use {prefix}forget" in refused
    assert "Saved as [m1] (project" in second
    assert world.uses(1) == 0

    # Without its trial, only citations can make it hot.
    world.cli("demote", "m1")
    for _ in range(3):
        turns = [call("recall", prefix, query="staging port"), {"text": "It is 6543 [m1]."}]
        before, after = claude.run("Carry on.", turns)
        assert NOTE not in before and f"[m1] {NOTE}" in after
    assert world.uses(1) == 3

    session = str(uuid.uuid4())
    task = {
        "description": "Look",
        "prompt": "Subagent task: look around.",
        "run_in_background": False,
    }
    turns = [
        {"tools": [{"name": "Agent", "input": task}]},
        {"when": "Subagent task", "text": "Port 6543 [m1]."},
        {"text": "Done."},
    ]
    main, subagent, _ = claude.run("Hello.", turns, "--session-id", session)
    assert main.count(f"[m1] {NOTE}") == 1
    assert f"[m1] {NOTE}" in subagent and "Hello." not in subagent
    assert world.uses(1) == 4

    (resumed,) = claude.run("Again.", [{"text": "Yes."}], "--resume", session)
    assert resumed.count(f"[m1] {NOTE}") == 1
    claude.run("/compact", [{"text": "<summary>We spoke of [m1].</summary>"}], "--resume", session)
    (compacted,) = claude.run("And now?", [{"text": "Still here."}], "--resume", session)
    assert "We spoke of" in compacted and "Hello." not in compacted
    assert compacted.count(f"[m1] {NOTE}") == 1
    assert world.uses(1) == 4
    assert not (world.path / "fault.json").exists()


def test_memories_arrive_with_a_prompt_a_file_and_an_error(world, claude):
    (world.project / "app.py").write_text("PORT = 1\n")
    notes = {
        "prompt": {"content": "Invoices are numbered per tenant, starting at 1000."},
        "file": {
            "content": "Keep the port out of code.",
            "memory_type": "decision",
            "files": ["app.py"],
        },
        "error": {
            "content": "ls: cannot access 'migrations': run the generator first.",
            "memory_type": "bugfix",
        },
    }
    world.load(*notes.values())
    turns = [
        {"tools": [{"name": "Read", "input": {"file_path": str(world.project / "app.py")}}]},
        {"tools": [{"name": "Bash", "input": {"command": "ls migrations"}}]},
        {"text": "Generate them [m3]."},
    ]
    requests = claude.run("How are invoices numbered per tenant?", turns, "--allowedTools", "Bash")
    seen = [[name for name, note in notes.items() if note["content"] in r] for r in requests]
    assert seen == [["prompt"], ["prompt", "file"], ["prompt", "file", "error"]]
    assert [world.uses(number) for number in (1, 2, 3)] == [0, 0, 1]


def test_a_rule_said_once_is_in_the_next_first_request(claude):
    claude.run("always use tabs", [{"text": "Will do."}])
    (request,) = claude.run("Hello.", [{"text": "Hello."}])
    assert "[m1] always use tabs" in request


def test_a_failure_its_fix_and_the_same_failure_bring_the_fix_back(world, claude):
    (world.project / "app.py").write_text("import tomlkit_settings\n")
    fix = {"file_path": str(world.project / "tomlkit_settings.py"), "content": "PORT = 1\n"}
    run = {"tools": [{"name": "Bash", "input": {"command": "python3 -B app.py"}}]}
    turns = [run, {"tools": [{"name": "Write", "input": fix}]}, run]
    turns.append({"text": "It failed because the settings module was never written."})
    claude.run("Carry on.", turns, "--allowedTools", "Bash,Write")
    os.remove(fix["file_path"])
    piped = {"tools": [{"name": "Bash", "input": {"command": "python3 -B app.py 2>&1 | tail -5"}}]}
    for again in (run, piped):
        before, after = claude.run("Go.", [again, {"text": "Seen."}], "--allowedTools", "Bash")
        assert "Fixed by" not in before
        assert "was never written. Fixed by changing tomlkit_settings.py" in after


def test_a_script_gets_the_block_and_cites_but_makes_no_rule_or_handoff(world, claude):
    claude.as_person, number = False, world.save(NOTE, pin=True)
    write = {"file_path": str(world.project / "notes.txt"), "content": "Draft\n"}
    turns = [
        {"tools": [{"name": "Write", "input": write}]},
        {"text": f"The index is still missing. The port is 6543 [m{number}]."},
    ]
    prompt = "Always answer in one line of JSON. Draft the quarterly release summary."
    assert NOTE in claude.run(prompt, turns, "--allowedTools", "Write")[0]
    (request,) = claude.run("Where did we leave off?", [{"text": "Nowhere."}])
    assert world.uses(number) == 1 and "line of JSON" not in request and "Last work" not in request


def test_the_next_session_is_told_what_is_left_and_the_log_shows_just_that(world, claude):
    make_repository(world.project)
    write = {"file_path": str(world.project / "test_cart.py"), "content": "assert 1 == 2\n"}
    turns = [
        {"tools": [{"name": "Write", "input": write}]},
        {"tools": [{"name": "Bash", "input": {"command": "python3 -B -m unittest"}}]},
        {"text": "Added a first test of the coupon rounding."},
    ]
    prompt = "Cover the coupon rounding with tests. Tomorrow the refund cases first."
    claude.run(prompt, turns, "--allowedTools", "Bash,Write")
    (request,) = claude.run("Hello.", [{"text": "Hello."}])
    (logged,) = world.json("log", "--limit", 1)[0]["injections"]
    assert json.dumps(logged["text"])[1:-1] in request
    for part in (
        "Tried: Added a first test of the coupon rounding.",
        "Left uncommitted: test_cart.py.",
        "Left failing: `python3 -B -m unittest`",
        'Next, the user said: "Tomorrow the refund cases first."',
    ):
        assert part in logged["text"]


def test_with_the_plugin_and_an_install_nothing_comes_twice(world, claude, scratch_home):
    link_hotcold(scratch_home)
    pinned = world.save("Deploy on Fridays.", pin=True)
    offered, found = world.load("Invoices are numbered per tenant, starting at 1000.", NOTE)
    reply = {"text": f"Fridays [m{pinned}], from 1000 [m{offered}], on 6543 [m{found}]."}
    turns = [call("recall", query="staging port"), reply]
    _, last = claude.run("How are invoices numbered per tenant?", turns, "--plugin-dir", PLUGIN)
    for words in ("Deploy on Fridays.", "starting at 1000", NOTE, "Cite a memory by writing"):
        assert last.count(words) == 1, words
    assert "hotcold:memory" in last and PLUGIN_TOOLS not in last
    assert [world.uses(number) for number in (pinned, offered, found)] == [1, 1, 1]


def test_hooks_without_a_shell_and_a_server_behind_a_launcher_share_a_session(
    world, scratch_home, monkeypatch
):
    """As on Windows, where a script's .exe stays between the client and Python."""
    (folder := scratch_home / "Program Files").mkdir()
    (folder / "hotcold-hook").symlink_to(HOOK)
    (folder / "hotcold").write_text(f'#!/bin/sh\n"{HOTCOLD}" "$@"\nexit $?\n')
    (folder / "hotcold").chmod(0o755)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(scratch_home / ".claude"))
    monkeypatch.setattr(Launch, "windows", True)
    launch = Launch(str(folder / "hotcold"), str(folder / "hotcold-hook"), {})
    for file in hosts()["claude-code"].connected(launch):
        file.save()
    claude, session = Claude(world, scratch_home), str(uuid.uuid4())
    world.save(NOTE, pin=True)
    assert NOTE in claude.run("Hello.", [{"text": "Hello."}], "--session-id", session)[0]
    turns = [call("remember", content="Deploy on Fridays."), {"text": "Saved."}]
    claude.run("Note it.", turns, "--continue")
    (note,) = (memory for memory in world.json("list") if "Fridays" in memory["content"])
    assert note["session"] == session


def test_once_hotcold_is_removed_neither_set_of_hooks_blocks_a_prompt(world, claude, scratch_home):
    world.save(NOTE, pin=True)
    for path in (scratch_home / ".claude").glob("*.json"):
        path.write_text(path.read_text().replace(HOTCOLD, "/gone/hotcold"))
    prompt = "/hotcold:pin the release day"
    (request,) = claude.run(prompt, [{"text": "I cannot."}], "--plugin-dir", PLUGIN)
    assert "Pin this with hotcold's" in request and "the release day" in request
    assert NOTE not in request


def test_a_reminder_reaches_the_model_unless_a_script_is_asking(world, claude):
    prompt = "we dont vendor anything here, use the package mirror instead"
    (request,) = claude.run(prompt, [{"text": "Understood."}])
    assert "hotcold: If this prompt has a rule" in request
    claude.as_person = False
    (request,) = claude.run(prompt, [{"text": "Understood."}])
    assert "hotcold: If this" not in request and "hotcold: The user" not in request
    (request,) = claude.run("/mcp__hotcold__learn", [{"text": "Let me look."}])
    assert "Get to know me" in request
