"""Reads a host's JSON, where anything may be missing or of any type, into Claude Code's terms."""

import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

Json = dict[str, Any]
Tool = tuple[str, Json]
# How Claude Code begins the result of a command that has not ended.
STILL_RUNNING = "Command running in background"
_MOST_FILES = 30
_SHORT_PROMPT = 20


def text(holder: object, name: str) -> str:
    value = holder.get(name) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else ""


def part(holder: object, name: str) -> Json:
    """The object under a name, which may have been written as a string of JSON."""
    value = holder.get(name) if isinstance(holder, dict) else None
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def items(holder: object, name: str) -> list[Any]:
    value = holder.get(name) if isinstance(holder, dict) else None
    return value if isinstance(value, list) else []


def words(holder: object, name: str) -> str:
    """Text that may come whole or as a list of parts."""
    parts = (text(each, "text") for each in items(holder, name))
    return text(holder, name) or "\n".join(filter(None, parts))


def picked(event: Json, *names: str) -> Json:
    usual = ("hook_event_name", "session_id", "cwd", "stop_hook_active")
    return {name: event.get(name) for name in (*usual, *names)}


def folder(variable: str, usual: str, env: Mapping[str, str] = os.environ) -> str:
    return os.path.abspath(os.path.expanduser(env.get(variable) or usual))


def edit(path: str, old: str = "", new: str = "") -> Tool:
    return "Edit", {"file_path": path, "old_string": old, "new_string": new}


def write(path: str, content: str) -> Tool:
    return "Write", {"file_path": path, "content": content}


def patched(patch: str) -> list[Tool]:
    """The files that a patch in OpenAI's `apply_patch` format changes."""
    parts = re.split(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", patch)
    return [edit(path, *sides(hunks)) for path, hunks in zip(parts[1::2], parts[2::2], strict=True)]


def sides(diff: str) -> tuple[str, str]:
    """The lines that it takes out, and those that it puts in."""
    old, new = ("\n".join(re.findall(rf"(?m)^[{sign}](.*)", diff)) for sign in "-+")
    return old, new


def before(event: Json, tools: list[Tool]) -> Iterator[Json]:
    """The hook's event for one call, which is about to do all of this."""
    for name, _ in tools[:1]:
        yield {**event, "hook_event_name": "PreToolUse", "tool_name": name, "tools": tools}


def denial(output: Json) -> str:
    """Why a call is stopped, if it is."""
    return text(output.get("hookSpecificOutput"), "permissionDecisionReason")


def after(event: Json, tools: list[Tool], output: str = "", failed: bool = False) -> Iterator[Json]:
    """The hook's event for each of these calls, which have ended."""
    name, field = ("PostToolUseFailure", "error") if failed else ("PostToolUse", "tool_response")
    for tool, arguments in tools[:_MOST_FILES]:
        call = {"hook_event_name": name, "tool_name": tool, "tool_input": arguments}
        yield {**event, **call, field: output}


def ended(key: str, tools: list[Tool], output: str = "", failed: bool = False) -> Iterator[Json]:
    """A transcript's events for each of these calls, which the host knows by one `key`."""
    for place, (tool, arguments) in enumerate(tools[:_MOST_FILES]):
        own = f"{key}:{place}" if place else key
        yield {"kind": "call", "key": own, "tool": tool, "arguments": arguments}
        yield {"kind": "result", "key": own, "text": output, "failed": failed}


def as_lines(entries: list[Any]) -> bytes:
    return "".join(json.dumps(entry) + "\n" for entry in entries).encode()


def said(kind: str, words: str, session: str) -> Json:
    """A turn that is known by its words, where the host gives a copy of it no id of the original's.

    A short prompt, such as "go on", is more likely said again than copied.
    """
    data = f"{kind}:{words}".encode(errors="replace")
    is_known = kind != "prompt" or len(words) >= _SHORT_PROMPT
    key = f"{session}:{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}" if is_known else ""
    return {"kind": kind, "key": key, "text": words}
