"""Where the real clients differ from one another."""

import json
import re
import sys

import pytest

from hotcold.hosts.instructions import Instructions
from tests.clients import Agents, call
from tests.npm import drive, program

NOTE, NAG = "Gift cards never expire.", "Always update the notes before finishing."


def nagging(folder):
    """Another tool's hook, which sends the assistant back once."""
    (script := folder / "nag.py").write_text(
        "import json, sys\nif not json.load(sys.stdin).get('stop_hook_active'):\n"
        f"    print(json.dumps({{'decision': 'block', 'reason': {NAG!r}}}))"
    )
    return {"type": "command", "command": f"{sys.executable} {script}"}


def test_codexs_default_model_is_told_when_to_save_and_saves_where_its_hooks_look(
    world, scratch_home
):
    agents = Agents(world, scratch_home, "codex")
    world.save("Never use touch.", guard={"command": "touch"}, scope="global")
    scripts = (
        f"text(await tools.mcp__hotcold__remember({{content: {NOTE!r}}}))",
        "text(await tools.exec_command({cmd: 'touch made'}))",
    )
    turns = [*(call("exec", script) for script in scripts), {"text": "Saved."}]
    place = {"HOTCOLD_PROJECT": "billing"}
    first, saved, stopped = agents.run("codex", "Note the cards", turns, env=place, model=None)
    assert "Call `remember` when" in first and "call `recall` before" in first
    assert "in billing" in saved and NOTE in world.cli("list", "--project", "billing")
    assert "Stopped, as this call" in stopped and not (world.project / "made").exists()


def test_gemini_is_given_no_warning_its_key_and_no_rule_from_another_hook(world, scratch_home):
    agents, path = Agents(world, scratch_home, "gemini"), scratch_home / ".gemini/settings.json"
    settings = json.loads(path.read_text())
    assert "tools" not in settings
    settings["hooks"]["AfterAgent"].append({"hooks": [nagging(world.folder)]})
    server = settings["mcpServers"]["hotcold"]
    line = f'echo "$HOTCOLD_LLM_KEY/$HOTCOLD_RERANK_KEY" > {world.folder}/key; exec "$0" serve'
    server |= {"command": "/bin/sh", "args": ["-c", line, server["command"]]}
    path.write_text(json.dumps(settings))
    turns = [call("mcp_hotcold_remember", {"content": NOTE}), {"text": "Saved."}, {"text": "Fine."}]
    first, saved, nagged = agents.run(
        "gemini", "Note the gift cards", turns, env={"HOTCOLD_LLM_KEY": "dummy"}
    )
    assert "Saved as" in saved and "mcp_hotcold_forget" not in first and NAG in nagged
    assert "deprecated" not in agents.last["stderr"].lower()
    assert (world.folder / "key").read_text() == "dummy/\n"
    assert "gift cards" in (kept := world.cli("list") + world.cli("review")) and NAG not in kept


def test_copilot_in_a_moved_home_has_the_server_offers_and_a_block_for_subagents(
    world, scratch_home, monkeypatch
):
    monkeypatch.setenv("COPILOT_HOME", str(home := scratch_home / "moved"))
    agents = Agents(world, scratch_home, "copilot")
    assert not (scratch_home / ".copilot").exists()
    (home / "hooks/nag.json").write_text(json.dumps({"hooks": {"Stop": [nagging(world.folder)]}}))
    world.save(NOTE, pin=True)
    world.load(fact := "The voucher printer listens on port 9100.")
    task = {
        "description": "Look",
        "prompt": "Look around.",
        "agent_type": "general-purpose",
        "name": "a",
    }
    turns = [
        call("task", task),
        {"text": "Seen."},
        call("hotcold-remember", {"content": "Ink is blue."}),
    ]
    turns += [{"text": "Saved."}, {"text": "Fine."}]
    asked = "Which port does the voucher printer listen on?"
    first, helpers, *_, last = agents.run("copilot", asked, turns, env={"COPILOT_HOME": str(home)})
    assert fact in first and helpers.count(NOTE) == 1 and asked not in helpers
    assert "in shop" in last and NAG in last
    assert world.home.store.scopes.clock(world.ws().project_id()).sessions == 1
    world.session().start()
    assert asked in (kept := world.cli("list") + world.cli("review")) and NAG not in kept


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "opencode", "copilot"])
def test_no_note_is_withheld_for_a_file_that_the_client_does_not_load(world, scratch_home, client):
    agents = Agents(world, scratch_home, client)
    for name in ("CLAUDE", "AGENTS", "GEMINI"):
        text = f"MARK{name}\n\n<!-- MARK{name}hidden -->\n\n@./{name}1.md\n"
        (world.project / f"{name}.md").write_text(text)
        for depth in range(1, 7):
            text = f"MARK{name}{depth}\n\n@./{name}{depth + 1}.md\n"
            (world.project / f"{name}{depth}.md").write_text(text)
    if client == "claude":
        sent = json.dumps(drive(world, scratch_home, program(client), "Hi", [{"text": "Hi"}]))
    else:
        (sent,) = agents.run(client, "Say hello to the shop", [{"text": "Hi"}])
    host = {"claude": "claude-code", "copilot": "vscode"}.get(client, client)
    counted = Instructions(host, *[str(world.project)] * 3).with_word("MARK")
    assert counted and {item.strip() for item in counted} <= set(re.findall(r"MARK\w+", sent))
    assert len(counted) == {"claude": 5, "gemini": 6}.get(client, 1)
    if client == "opencode":
        elsewhere = {"HOTCOLD_HOME": str(world.folder / "other")}
        assert world.json("backfill")["read"] == 0 < world.json("backfill", env=elsewhere)["read"]
        assert "Say hello to the shop" in world.cli("timeline", env=elsewhere)
