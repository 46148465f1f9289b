"""Cursor and VS Code, played from their references."""

from tests.hosts.test_other_hosts import Chat

RULE = "Never push to main"


def test_cursor_is_denied_once_and_sent_back_once(world):
    world.save(RULE, guard={"command": "git push"})
    world.save("Lint before you finish", guard={"finish": ["*.py"], "needs_run": "make lint"})
    chat = Chat(world, "cursor")
    chat.prompt("Ship the cart change")
    push = {"tool_name": "Shell", "tool_input": {"command": "cd . && git push"}}
    denied = chat.fire("preToolUse", **push)
    assert denied["permission"] == "deny" and RULE in denied["agent_message"]
    assert "permission" not in chat.fire("preToolUse", **push)
    edits = [{"old_string": "a", "new_string": "b"}]
    chat.fire("afterFileEdit", file_path=str(world.project / "cart.py"), edits=edits)
    assert "Lint before" in chat.fire("stop", status="completed", loop_count=0)["followup_message"]
    assert chat.fire("stop", status="completed", loop_count=1) == {}


def test_cursor_gets_the_block_at_its_first_prompt_only(world):
    world.save(RULE, pin=True)
    chat = Chat(world, "cursor")
    chat.start()
    assert RULE in chat.prompt("Hello")["additional_context"]
    assert chat.prompt("Hello again") == {}


def test_vs_codes_own_agent_is_denied_a_command_and_an_edit(world):
    world.save(RULE, guard={"command": "git push"})
    world.save("Leave the lock file alone", guard={"edit": ["*.lock"]})
    chat = Chat(world, "vscode")
    change = {"filePath": str(world.project / "uv.lock"), "oldString": "a", "newString": "b"}
    for tool, given in (
        ("run_in_terminal", {"command": "git push"}),
        ("replace_string_in_file", change),
    ):
        answer = chat.fire("PreToolUse", tool_name=tool, tool_input=given)["hookSpecificOutput"]
        assert answer["permissionDecision"] == "deny"
    status = {"command": "git status"}
    assert chat.fire("PreToolUse", tool_name="run_in_terminal", tool_input=status) == {}
