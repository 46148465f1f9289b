"""Hooks that the running server answers."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hotcold.hooks import offer, runner
from hotcold.hosts import claude_code
from hotcold.hosts.protocol import served_entry
from tests.plugin import PLUGIN
from tests.support import context_of, ids_in

NOTE = "Invoices are numbered per tenant, starting at 1000."
ASKED = "How are invoices numbered per tenant?"


@pytest.fixture
def server(world):
    world.cli("install", "--host", "claude-code")
    with world.client() as call:
        yield call


def installed(scratch_home):
    hooks = json.loads((scratch_home / ".claude/settings.json").read_text())["hooks"]
    return {event: [group["hooks"][0]["type"] for group in hooks[event]] for event in hooks}


def test_only_the_launch_and_the_end_are_commands(server, scratch_home):
    kinds = installed(scratch_home)
    assert kinds.pop("SessionStart") == ["command", "mcp_tool"]
    assert kinds.pop("SessionEnd") == ["command"]
    assert set(map(tuple, kinds.values())) == {("mcp_tool",)}
    assert "hook" not in [tool.name for tool in server.ask("list_tools").tools]


def test_the_plugin_asks_its_own_server_the_same():
    hooks = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    for event, (matcher, fields) in claude_code.SERVED.items():
        group = {"hooks": [served_entry(fields, "plugin:hotcold:memory")]}
        assert group | ({"matcher": matcher} if matcher else {}) in hooks[event]


@pytest.mark.parametrize(("version", "kind"), [("2.1.117", "command"), ("2.1.118", "mcp_tool")])
def test_a_client_that_is_too_old_gets_commands(world, scratch_home, version, kind):
    (program := world.folder / "claude").write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
    program.chmod(0o755)
    world.cli("install", "--host", "claude-code", env={"PATH": world.folder})
    assert installed(scratch_home)["Stop"] == [kind]


def test_a_whole_session_goes_through_the_server(world, server):
    (world.project / "pay.py").touch()
    fix = {"content": "KeyError: 'sku_total' means a stale cache.", "memory_type": "bugfix"}
    decision = {"content": "Amounts are cents.", "memory_type": "decision", "files": ["pay.py"]}
    asked, met, touched = world.load(NOTE, fix, decision)
    session = world.session(server=server)
    session.start()
    assert ids_in(session.submit(ASKED)) == [asked]
    error = {"tool_name": "Bash", "error": "KeyError: 'sku_total'"}
    assert session.fire("PostToolUseFailure", **error, is_interrupt=True) == {}
    assert ids_in(context_of(session.fire("PostToolUseFailure", **error, is_interrupt=False))) == [
        met
    ]
    read = {"tool_name": "Read", "tool_input": {"file_path": str(world.project / "pay.py")}}
    assert ids_in(context_of(session.fire("PostToolUse", **read))) == [touched]
    session.prompt("always use tabs")
    session.reply(f"From 1000 [m{asked}].")
    assert "is now a rule" in session.stop() and world.uses(asked) == 1
    assert "always use tabs" in session.compact()
    assert "systemMessage" not in world.session(server=server).fire(
        "SessionStart", source="startup"
    )


def test_a_note_saved_by_another_process_is_offered_at_once(world, server):
    session = world.session(server=server)
    assert session.submit(ASKED) == ""
    world.spawn("remember", NOTE)
    assert ids_in(session.submit(ASKED)) == [1]


def test_a_slow_hook_holds_up_no_call_and_ends_at_its_deadline(world, server, monkeypatch):
    def slow(call):
        entered.set()
        assert released.wait(60)
        return {"systemMessage": "late"}

    entered, released, session = threading.Event(), threading.Event(), world.session(server=server)
    world.load(NOTE)
    with ThreadPoolExecutor() as pool, monkeypatch.context() as patch:
        patch.setattr(offer, "at_prompt", slow)
        patch.setattr(runner, "OFFER_SECONDS", 60)
        waiting = pool.submit(session.fire, "UserPromptSubmit", prompt=ASKED)
        assert entered.wait(60)
        assert ids_in(server("recall", query="invoices")) == [1] and not waiting.done()
        patch.setattr(runner, "OFFER_SECONDS", 0.05)
        assert session.fire("UserPromptSubmit", prompt=ASKED) == {}
        released.set()
        assert waiting.result() == {"systemMessage": "late"}
    assert ids_in(session.submit(ASKED)) == [1]
    assert "was stopped" in world.session().fire("SessionStart")["systemMessage"]


def test_without_its_server_a_session_is_read_at_the_next_start_and_the_user_is_told(world):
    session = world.session()
    session.start()
    session.prompt("Why does the quokka importer skip blank rows?")
    session.reply("The quokka importer trims each row and drops those left empty.")
    told = [world.session().fire("SessionStart", source="startup") for _ in range(2)]
    assert "server was not running" in told[0]["systemMessage"] and "systemMessage" not in told[1]
    assert len(world.find("quokka")) == 2


@pytest.mark.parametrize(
    "given", [{}, {"hook_event_name": 7}, {"hook_event_name": "Stop", "cwd": []}]
)
def test_whatever_it_is_given_it_answers_with_json(server, given):
    assert json.loads(server("hook", **given)) == {}
