"""GitHub Copilot in VS Code.

Two agents read the one file of hooks: VS Code's own, and Copilot's runtime, which is also its
command line. They write the same transcript, but name their tools differently.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping

from hotcold.hosts import shapes
from hotcold.hosts.protocol import Hooks, Setup, Traits, application_data, folder, user
from hotcold.hosts.shapes import Json, Tool, items, part, text

TRAITS = Traits(
    ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse"), is_editor=True
)


def setup() -> Setup:
    """For the editor and for the command line, or for whichever of them is here."""
    profile, home = application_data() / "Code" / "User", folder("COPILOT_HOME", "~/.copilot")
    # Only the runtime has SessionEnd. At Stop, it may not have written the last reply yet.
    events = dict.fromkeys((*TRAITS.listens, "PreToolUse", "Stop", "SessionEnd"))
    hooks = Hooks(home / "hooks" / "hotcold.json", events, grouped=False, added=("PreToolUse",))
    has_cli = any(path.name != "hooks" for path in home.glob("*")) or bool(shutil.which("copilot"))
    cli = Setup(
        "VS Code and Copilot CLI",
        has_cli or "COPILOT_HOME" in os.environ,
        home / "mcp-config.json",
        hooks,
        syntax="jsonc",
        fields={"type": "local", "tools": ["*"]},
    )
    usual = user(".copilot", "hooks", "hotcold.json")
    editor = cli._replace(
        present=profile.is_dir(),
        server_file=profile / "mcp.json",
        hooks=hooks._replace(file=usual),
        servers="servers",
        fields={"type": "stdio"},
    )
    if cli.present != editor.present:
        return cli if cli.present else editor
    return editor._replace(more=[cli._replace(hooks=None) if hooks.file == usual else cli])


def restate(event: Json, env: Mapping[str, str]) -> Iterator[Json]:
    restated = shapes.picked(event, "prompt", "agent_id")
    if parent := text(event, "parent_agent_id"):
        # The runtime gives a subagent an id as if it were a session, and leaves its start unnamed.
        restated["session_id"] = event.get("sessionId") or parent
        restated["hook_event_name"] = event.get("hook_event_name") or "SubagentStart"
    own = _transcript(restated, env)
    restated["transcript_path"] = own if parent else text(event, "transcript_path") or own
    # VS Code's own agent takes no context at a prompt. A subagent's comes with its block.
    restated["unheard"] = event.get("hook_event_name") == "UserPromptSubmit" and not own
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
    state = os.path.join(home, "session-state", os.path.basename(session))
    return os.path.join(state, "events.jsonl") if session and os.path.isdir(state) else ""


def answer(output: Json) -> Json:
    """VS Code's agent reads `hookSpecificOutput`, and the runtime the fields beside it."""
    if "decision" in output:
        return output | {"hookSpecificOutput": {"hookEventName": "Stop", **output}}
    context = text(output.get("hookSpecificOutput"), "additionalContext")
    return output | {"additionalContext": context} if context else output


def transcripts() -> tuple[str, str]:
    return shapes.folder("COPILOT_HOME", "~/.copilot"), "session-state/*/events.jsonl"


def wrote(first: Json) -> bool:
    return "parentId" in first


def opening(first: Json, path: str) -> Json:
    about = part(first, "data")
    place = part(about, "context")
    session, cwd, branch = text(about, "sessionId"), text(place, "cwd"), text(place, "branch")
    remote = (
        f"{text(place, 'repositoryHost') or 'github.com'}/{name}"
        if (name := text(place, "repository"))
        else ""
    )
    where = {"folder": cwd, "remote": remote, "commit": text(place, "headCommit")}
    return {"session": session, "branch": branch, **where}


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
        case "hook.end" if part(data, "output").get("decision") == "block":
            yield {"kind": "sent_back", "text": text(part(data, "output"), "reason")}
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
