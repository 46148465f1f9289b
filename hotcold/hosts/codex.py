"""Codex CLI."""

import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from hotcold.core.paths import open_transcript
from hotcold.hosts import shapes
from hotcold.hosts.protocol import (
    Command,
    Hooks,
    Served,
    Setup,
    Traits,
    folder,
    served_entry,
    usual_entry,
)
from hotcold.hosts.shapes import Json, Tool, items, part, text, words

TRAITS = Traits(
    ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse"), shows_messages=True
)
# Naming a field that an event lacks fails its hook, so these are only those that it always has.
_SERVED = {
    "SubagentStart": (None, ("agent_id",)),
    "UserPromptSubmit": (None, ("prompt",)),
    "PreToolUse": ("^(Bash|apply_patch)$", ("tool_name", "tool_input")),
    "PostToolUse": (
        "^(Bash|apply_patch)$",
        ("tool_name", "tool_input", "tool_response", "tool_use_id"),
    ),
    "Stop": (None, ("last_assistant_message", "stop_hook_active")),
    "SubagentStop": (
        None,
        ("agent_id", "agent_type", "agent_transcript_path", "last_assistant_message"),
    ),
}
_SESSION_END_LIMIT_SECONDS = 3
_TAIL_BYTES = 2**18
_SENT_AS_THE_USER = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions")
_SHELLS = ("shell", "shell_command", "exec_command")


def setup() -> Setup:

    def entry(command: Command, event: str) -> Json:
        return usual_entry(command, event) | _limits(event)

    home = folder("CODEX_HOME", "~/.codex")
    events = dict.fromkeys(("SessionStart", "SessionEnd"))
    served = {
        event: Served(only, served_entry(fields) | _limits(event))
        for event, (only, fields) in _SERVED.items()
    }
    # The server is given no variable that is not named here. pydantic is slow to import.
    from hotcold.home.settings import Settings

    variables = [f"HOTCOLD_{name.upper()}" for name in ("home", "hooks", *Settings.model_fields)]
    return Setup(
        "Codex CLI",
        home.is_dir(),
        home / "config.toml",
        Hooks(
            home / "hooks.json",
            events,
            entry,
            added=("PreToolUse", "PostToolUse", "SubagentStop"),
            served=served,
        ),
        fields={"env_vars": variables},
        syntax="toml",
        servers="mcp_servers",
        advice="Codex runs the hooks only once you have trusted them, with /hooks.",
    )


def _limits(event: str) -> Json:
    if event == "SessionEnd":
        return {"timeout": _SESSION_END_LIMIT_SECONDS}
    # It would cut the context at 10,000 bytes, which a block in Chinese exceeds.
    return {"additionalContextLimit": 10_000} if event in TRAITS.listens else {}


def restate(event: Json, env: Mapping[str, str]) -> Iterator[Json]:
    restated = shapes.picked(
        event,
        *("source", "prompt", "last_assistant_message", "transcript_path"),
        *("agent_id", "agent_type", "agent_transcript_path"),
    )
    restated["agent_id"] = restated["agent_id"] or _subagent(event)
    command, output = text(part(event, "tool_input"), "command"), text(event, "tool_response")
    match event.get("hook_event_name"), event.get("tool_name"):
        case "PreToolUse", "Bash":
            yield from shapes.before(restated, [("Bash", {"command": command})])
        case "PreToolUse", "apply_patch":
            yield from shapes.before(restated, shapes.patched(command))
        case "PostToolUse", "Bash":
            tool = ("Bash", {"command": command})
            yield from shapes.after(restated, [tool], output, _has_failed(event))
        case "PostToolUse", "apply_patch":
            yield from shapes.after(restated, shapes.patched(command))
        case _, None:
            yield restated


def answer(output: Json) -> Json:
    return output


def _subagent(event: Json) -> str | None:
    """It has the session's id, and a transcript that is named by its own."""
    own = re.search(r"rollout-.*-([0-9a-f-]{36})\.jsonl$", text(event, "transcript_path"))
    return own[1] if own and own[1] != event.get("session_id") else None


def _has_failed(event: Json) -> bool:
    """The event has no exit status. By now the end of the transcript does."""
    try:
        with open(text(event, "transcript_path"), "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            tail = file.read()
    except (OSError, ValueError):
        return False
    call = f'"{text(event, "tool_use_id")}"'.encode(errors="replace")
    ours = (line for line in tail.splitlines() if call in line)
    return any(re.search(rb'"exit_code": ?-?[1-9]', line) for line in ours)


def transcripts() -> tuple[str, str]:
    return shapes.folder("CODEX_HOME", "~/.codex"), "*sessions/**/rollout-*.jsonl*"


def wrote(first: Json) -> bool:
    return "payload" in first or {"id", "timestamp", "instructions"} <= first.keys()


def opening(first: Json, path: str) -> Json:
    about = part(first, "payload") or first
    return {
        "session": text(about, "id"),
        "folder": text(about, "cwd") or _first_folder(path),
        "remote": text(part(about, "git"), "repository_url"),
        "commit": text(part(about, "git"), "commit_hash"),
        "branch": text(part(about, "git"), "branch"),
        "scripted": about.get("source") in ("exec", "mcp"),
        "aside": "subagent" in part(about, "source"),
    }


def _first_folder(path: str) -> str:
    """The earliest rollouts have it only in what the model was told."""
    with open_transcript(path) as file:
        found = re.search(
            rb'(?:<cwd>|working directory: )((?:[^"<\\]|\\[^n])+)', file.read(_TAIL_BYTES)
        )
    return (
        text(part({"it": f'{{"it": "{found[1].decode(errors="replace")}"}}'}, "it"), "it")
        if found
        else ""
    )


def events(line: Json, first: Json) -> Iterator[Json]:
    """What the model was sent has the host's own text as the user's, so prompts are not from it."""
    entry, about = part(line, "payload"), part(first, "payload")
    if "payload" not in first:
        yield from _earliest(line, text(first, "id"))
    elif entry.get("type") == "thread_rolled_back":
        turns = entry.get("num_turns")
        yield {"kind": "rewound", "turns": max(0, turns) if isinstance(turns, int) else 0}
    elif line.get("type") == "compacted":
        yield {"kind": "compacted"}
    elif entry.get("role") == "developer" and "<hotcold " in (said := words(entry, "content")):
        yield {"kind": "context", "text": said}
    elif about.get("history_mode") != "paginated":
        yield from _older(entry, text(about, "forked_from_id") or text(about, "id"))
    elif entry.get("type") == "item_completed":
        yield from _completed(part(entry, "item"))


def _earliest(line: Json, session: str) -> Iterator[Json]:
    said = words(line, "content")
    if line.get("type") != "message":
        yield from _older(line, session)
    elif line.get("role") == "assistant":
        yield shapes.said("reply", said, session)
    elif line.get("role") == "user" and not said.startswith(_SENT_AS_THE_USER):
        yield shapes.said("prompt", said, session)


def _completed(item: Json) -> Iterator[Json]:
    key, failed = text(item, "id"), item.get("status") != "completed"
    match item.get("type"):
        case "UserMessage":
            yield {"kind": "prompt", "key": key, "text": words(item, "content")}
        case "AgentMessage":
            yield {"kind": "reply", "key": key, "text": words(item, "content")}
        case "CommandExecution" if item.get("status") != "declined":
            output, place = text(item, "aggregated_output"), _path(text(item, "cwd"))
            for event in shapes.ended(key, [_shell(item)], output, failed):
                yield event | {"folder": place}
        case "FileChange":
            changes = part(item, "changes").items()
            edits = [_edit(text(change, "move_path") or path, change) for path, change in changes]
            yield from shapes.ended(key, edits, failed=failed)
        case "McpToolCall":
            tool = f"mcp__{text(item, 'server')}__{text(item, 'tool')}", part(item, "arguments")
            yield from shapes.ended(key, [tool], words(part(item, "result"), "content"), failed)


def _older(entry: Json, session: str) -> Iterator[Json]:
    """Older versions have calls only as the model made them, and turns without ids."""
    key, name = text(entry, "call_id"), text(entry, "name")
    match entry.get("type"):
        case "user_message":
            yield shapes.said("prompt", text(entry, "message"), session)
        case "agent_message" if "message" in entry:
            yield shapes.said("reply", text(entry, "message"), session)
        case "function_call":
            arguments, space = part(entry, "arguments"), text(entry, "namespace").rstrip("_")
            named = f"{space}__{name}" if space else name
            tool, given = _shell(arguments) if name in _SHELLS else (named, arguments)
            place = text(arguments, "workdir")
            yield {"kind": "call", "key": key, "tool": tool, "arguments": given, "folder": place}
        case "function_call_output" | "custom_tool_call_output":
            output, failed = _outcome(entry)
            yield {"kind": "result", "key": key, "text": output, "failed": failed}
            if output.startswith("Success. Updated the following files:"):
                edits = map(shapes.edit, re.findall(r"(?m)^[AMD] (.+)", output))
                yield from shapes.ended(f"{key}:files", list(edits))


def _outcome(entry: Json) -> tuple[str, bool]:
    if "metadata" in (wrapped := part(entry, "output")):
        return text(wrapped, "output"), bool(part(wrapped, "metadata").get("exit_code"))
    head, divider, output = words(entry, "output").partition("Output:\n")
    if not divider:
        # A command that was refused has no status, and is not known to have passed.
        return (head if "[m" in head else shapes.STILL_RUNNING), False
    if "Process running with" in head:
        return shapes.STILL_RUNNING, False
    return output, bool(re.search(r"(?m)^(?:Exit code:|Process exited with code) -?[1-9]", head))


def _shell(call: Json) -> Tool:
    given = [str(word) for word in items(call, "command")]
    in_a_shell = len(given) > 2 and given[-2].lower() in ("-c", "-lc", "-command")
    line = given[-1] if in_a_shell else " ".join(given)
    return "Bash", {"command": line or text(call, "command") or text(call, "cmd")}


def _edit(path: str, change: object) -> Tool:
    return shapes.edit(path, *shapes.sides(text(change, "unified_diff")))


def _path(url: str) -> str:
    return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(url[7:])) if url.startswith("file://") else url
