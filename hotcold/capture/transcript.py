"""Reads the new part of a Claude Code transcript as a few kinds of event.

The format is the host's own and changes between versions, so anything unexpected is passed over.
"""

import json
import os
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

# Longer lines are images or request dumps, never something that a person or the model wrote.
MAX_LINE = 4 * 2**20


class Event(NamedTuple):
    """`kind` is prompt, reply, call, result, context or compacted.

    `key` is the line's uuid, which a fork keeps; for a call and its result it is the call's id.
    """

    kind: str
    key: str = ""
    text: str = ""
    at: str = ""
    tool: str = ""
    arguments: Any = None
    failed: bool = False


def size(path: str) -> int:
    """Zero if there is no such file: the host creates it some time after the session starts."""
    return os.path.getsize(path) if os.path.isfile(path) else 0


def launch_folder(path: str) -> str | None:
    """Where the session began, going by the first line that says."""
    with open(path, "rb") as file:
        for _ in range(200):
            if folder := _string((_parsed(file.readline(MAX_LINE)) or {}).get("cwd")):
                return folder
    return None


def read(path: str, offset: int, budget: int) -> tuple[list[Event], int]:
    """Return the events in about `budget` bytes from `offset`, and the offset to go on from."""
    events: list[Event] = []
    with open(path, "rb") as file:
        file.seek(offset)
        end = offset + budget
        while offset < end and (line := file.readline(MAX_LINE)):
            entry = _parsed(line)
            if entry is None and not line.endswith(b"\n") and not _skip_rest(file, line):
                break  # The host is still writing this line.
            offset = file.tell()
            events.extend(_events(entry or {}))
    return events, offset


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        return _object(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return None


def _skip_rest(file: BinaryIO, part: bytes) -> bool:
    while len(part) == MAX_LINE and not part.endswith(b"\n"):
        part = file.readline(MAX_LINE)
    return part.endswith(b"\n")


def _events(entry: dict[str, Any]) -> Iterator[Event]:
    kind, uuid, at = entry.get("type"), _string(entry.get("uuid")), _string(entry.get("timestamp"))
    content = _object(entry.get("message")).get("content")
    blocks = [_object(block) for block in content] if isinstance(content, list) else []
    if kind == "assistant" and not entry.get("isApiErrorMessage"):
        if text := _text(content):
            yield Event("reply", uuid, text, at)
        for block in blocks:
            if block.get("type") == "tool_use":
                key, name = _string(block.get("id")), _string(block.get("name"))
                yield Event("call", key, at=at, tool=name, arguments=_object(block.get("input")))
    elif kind == "user":
        for block in blocks:
            if block.get("type") == "tool_result":
                key, text = _string(block.get("tool_use_id")), _text(block.get("content"))
                yield Event("result", key, text, at, failed=bool(block.get("is_error")))
        # Summaries, the host's own notes and a subagent's brief all arrive as user lines.
        typed = not any(map(entry.get, ("isMeta", "isCompactSummary", "isSidechain")))
        if typed and (text := _text(content)):
            yield Event("prompt", uuid, text, at)
    elif kind == "attachment":
        attachment = _object(entry.get("attachment"))
        if attachment.get("type") == "hook_additional_context":
            yield Event("context", uuid, _text(attachment.get("content")), at)
    elif kind == "system" and entry.get("subtype") == "compact_boundary":
        yield Event("compacted", uuid, at=at)


def _text(content: object) -> str:
    if not isinstance(content, list):
        return _string(content)
    parts = [
        _string(part.get("text") if _object(part).get("type") == "text" else part)
        for part in content
    ]
    return "\n".join(filter(None, parts))


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""
