"""GitHub Copilot in VS Code.

Two agents read the one file of hooks: VS Code's own, and Copilot's runtime, which is also its
command line. They write the same transcript, but name their tools differently.
"""

import os
import re
from collections.abc import Iterator, Mapping

from hotcold.hosts import shapes
from hotcold.hosts.protocol import Hooks, Setup, Traits, application_data, user
from hotcold.hosts.shapes import Json, Tool, items, part, text

TRAITS = Traits(("SessionStart", "SubagentStart", "PostToolUse"), is_editor=True)


def setup() -> Setup:

    profile = application_data() / "Code" / "User"
    # Only the runtime has SessionEnd. At Stop, it may not have written the last reply yet.
    events = dict.fromkeys(
        (*TRAITS.listens, "UserPromptSubmit", "PreToolUse", "Stop", "SessionEnd")
    )
    return Setup(
        "VS Code",
        profile.is_dir(),
        profile / "mcp.json",
        Hooks(
            user(".copilot", "hooks", "hotcold.json"), events, grouped=False, added=("PreToolUse",)
        ),
        syntax="jsonc",
        servers="servers",
        fields={"type": "stdio"},
    )


def restate(event: Json, env: Mapping[str, str]) -> Iterator[Json]:
    restated = shapes.picked(event, "prompt", "agent_id")
    restated["transcript_path"] = text(event, "transcript_path") or _transcript(event, env)
    tools = _tools(text(event, "tool_name"), event.get("tool_input"))
    if event.get("hook_event_name") == "PreToolUse":
        yield from shapes.before(restated, tools)
    elif event.get("hook_event_name") == "PostToolUse":
        result = text(part(event, "tool_result"), "text_result_for_llm")
        yield from shapes.after(restated, tools, *_outcome(result or text(event, "tool_response")))
    elif event.get("hook_event_name") == "SessionEnd":
        # The runtime writes its last lines after this, so the episode must stay open for them.
        yield restated | {"hook_event_name": "Stop", "mid_turn": True}
    elif not event.get("tool_name"):
        yield restated


def _transcript(event: Json, env: Mapping[str, str]) -> str:
    """The runtime names it only at Stop."""
    home, session = shapes.folder("COPILOT_HOME", "~/.copilot", env), text(event, "session_id")
    folder = os.path.join(home, "session-state", os.path.basename(session))
    return os.path.join(folder, "events.jsonl") if session and os.path.isdir(folder) else ""


def answer(output: Json) -> Json:
    """VS Code's agent reads `hookSpecificOutput`, and the runtime the fields beside it."""
    if "decision" in output:
        return output | {"hookSpecificOutput": {"hookEventName": "Stop", **output}}
    context = text(output.get("hookSpecificOutput"), "additionalContext")
    return output | {"additionalContext": context} if context else output


def wrote(first: Json) -> bool:
    return "parentId" in first


def opening(first: Json, path: str) -> Json:
    about = part(first, "data")
    place = part(about, "context")
    session, folder, branch = text(about, "sessionId"), text(place, "cwd"), text(place, "branch")
    return {"session": session, "folder": folder, "branch": branch}


def events(line: Json, first: Json) -> Iterator[Json]:
    """A cleared transcript is written again, with new ids, when its chat goes on."""
    data, session = part(line, "data"), text(part(first, "data"), "sessionId")
    key, said = text(data, "toolCallId"), text(data, "content")
    is_subagents = bool(line.get("agentId"))
    match line.get("type"):
        case "user.message" if said and not is_subagents:
            # The runtime writes a skill's text, and its own nudges, in the user's name.
            if data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
                yield shapes.said("prompt", said, session)
        case "assistant.message" if said:
            yield shapes.said("reply", said, session) | {"aside": is_subagents}
        case "tool.execution_start":
            if tools := _tools(text(data, "toolName"), data.get("arguments")):
                yield from shapes.ended(f"{key}:more", tools[1:])
                yield {"kind": "call", "key": key, "tool": tools[0][0], "arguments": tools[0][1]}
        case "tool.execution_complete":
            said = text(part(data, "result"), "content") or text(part(data, "error"), "message")
            output, failed = _outcome(said)
            failed = failed or not data.get("success")
            yield {"kind": "result", "key": key, "text": output, "failed": failed}


def _tools(name: str, arguments: object) -> list[Tool]:
    given = part({"it": arguments}, "it")
    patch = arguments if isinstance(arguments, str) and not given else text(given, "input")
    match name.lower():
        case "run_in_terminal":
            ran = {"no_status": True, "run_in_background": given.get("isBackground")}
            return [("Bash", {"command": text(given, "command"), **ran})]
        case "bash" | "powershell":
            return [("Bash", {"command": text(given, "command")})]
        case "read_file" | "read" | "view":
            return [("Read", {"file_path": text(given, "filePath") or text(given, "path")})]
        case "create_file":
            return [shapes.write(text(given, "filePath"), text(given, "content"))]
        case "insert_edit_into_file" | "replace_string_in_file":
            return [_edit(given)]
        case "multi_replace_string_in_file":
            return list(map(_edit, items(given, "replacements")))
        case "apply_patch" | "edit" if patch:
            return shapes.patched(patch)
        case "write" | "create":
            return [shapes.write(text(given, "path"), text(given, "file_text"))]
        case "edit":
            return [shapes.edit(*(text(given, name) for name in ("path", "old_str", "new_str")))]
    ours = re.fullmatch(r"(?:mcp_hotcold_|hotcold-)(\w+)", name)
    return [(f"mcp__hotcold__{ours[1]}", given)] if ours else []


def _outcome(result: str) -> tuple[str, bool]:
    """The runtime ends a command's output with a line on what became of it."""
    output, _, last = result.rpartition("\n")
    if not re.match(r"<(?:command with )?shellId: ", last):
        return result, False
    status = re.search(r"exit code (-?\d+)>", last)
    return (output, status[1] != "0") if status else (shapes.STILL_RUNNING, False)


def _edit(given: object) -> Tool:
    new = text(given, "newString") or text(given, "code")
    return shapes.edit(text(given, "filePath"), text(given, "oldString"), new)
