"""Cursor, as its reference describes it."""

import os
import re
from collections.abc import Iterator, Mapping

from hotcold.hosts import shapes
from hotcold.hosts.protocol import (
    FOLDER_VARIABLE,
    HOOK_SECONDS,
    Command,
    Hooks,
    Setup,
    Traits,
    user,
)
from hotcold.hosts.shapes import Json, Tool, items, part, text

TRAITS = Traits(
    ("sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure"),
    is_editor=True,
    # Claude Code's would get no replies, so notes would be shown and never be seen to be cited.
    borrows_hooks=False,
    may_miss_the_block=True,
    always={"continue": True},
)
_NAMES = {
    "sessionStart": "SessionStart",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "afterAgentResponse": "Stop",
    "sessionEnd": "SessionEnd",
}
_TOOL_EVENTS = {
    "preToolUse": "^(Shell|Write|Delete)$",
    "stop": None,
    "postToolUse": "^(Shell|Read|Write|MCP:forget)$",
    "postToolUseFailure": "^Shell$",
    "afterFileEdit": None,
}


def setup() -> Setup:

    def entry(command: Command, event: str) -> Json:
        return {"command": command.line, "timeout": HOOK_SECONDS}

    home, events = user(".cursor"), dict.fromkeys(_NAMES) | _TOOL_EVENTS
    hooks = Hooks(home / "hooks.json", events, entry, False, {"version": 1}, tuple(_TOOL_EVENTS))
    # It starts servers in the home folder, and fills this in for each window.
    env = {FOLDER_VARIABLE: "${workspaceFolder}"}
    return Setup("Cursor", home.is_dir(), home / "mcp.json", hooks, env=env)


def restate(event: Json, env: Mapping[str, str]) -> Iterator[Json]:
    root = next((root for root in items(event, "workspace_roots") if isinstance(root, str)), "")
    name, given = text(event, "hook_event_name"), part(event, "tool_input")
    restated = {
        "hook_event_name": _NAMES.get(name),
        "session_id": event.get("conversation_id") or event.get("session_id"),
        # A root can be a URL's path, /c:/shop. The hook's own folder is ~/.cursor, and no project.
        "cwd": re.sub(r"^/(?=[A-Za-z]:)", "", root) or os.path.expanduser("~"),
        "prompt": event.get("prompt"),
        "last_assistant_message": event.get("text"),
        "mid_turn": name != "stop",
    }
    shell: list[Tool] = [("Bash", {"command": text(given, "command")})]
    path = text(given, "file_path") or text(given, "path")
    match name, event.get("tool_name"):
        case "preToolUse", "Shell":
            yield from shapes.before(restated, shell)
        case "preToolUse", "Write" | "Delete":
            # Its reference does not name these keys.
            whole = text(given, "content") or text(given, "contents")
            change = shapes.edit(path, text(given, "old_string"), text(given, "new_string"))
            yield from shapes.before(restated, [shapes.write(path, whole) if whole else change])
        case "stop", _:
            is_over = event.get("status") != "completed" or bool(event.get("loop_count"))
            yield restated | {"hook_event_name": "Stop", "stop_hook_active": is_over}
        case "postToolUse", "Shell":
            result = part(event, "tool_output")
            printed = "\n".join(text(result, stream) for stream in ("output", "stdout", "stderr"))
            output = printed.strip() if result else text(event, "tool_output")
            yield from shapes.after(restated, shell, output, bool(result.get("exitCode")))
        case "postToolUseFailure", "Shell":
            if event.get("failure_type") == "error" and not event.get("is_interrupt"):
                yield from shapes.after(restated, shell, text(event, "error_message"), True)
        case "postToolUse", "Read" | "Write":
            # Only for an offer. What was edited comes by afterFileEdit, which can make none.
            yield from shapes.after(restated, [("Read", {"file_path": path})])
        case "postToolUse", "MCP:forget":
            yield from shapes.after(restated, [("mcp__hotcold__forget", {})])
        case "afterFileEdit", _:
            first = next(iter(items(event, "edits")), None)
            old, new = text(first, "old_string"), text(first, "new_string")
            yield from shapes.after(restated, [shapes.edit(text(event, "file_path"), old, new)])
        case _ if name in _NAMES:
            yield restated


def answer(output: Json) -> Json:
    if reason := shapes.denial(output):
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    if "decision" in output:
        return {"followup_message": output["reason"]}
    context = text(output.get("hookSpecificOutput"), "additionalContext")
    return {"additional_context": context} if context else {}
