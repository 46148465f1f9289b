"""OpenCode. It has plugins in place of hooks, and resources/opencode.js calls the hook from one."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import apsw

from hotcold.core.errors import InputError
from hotcold.hosts import shapes
from hotcold.hosts.protocol import Command, Hooks, Setup, Traits, folder
from hotcold.hosts.shapes import Json, Tool, part, text

TRAITS = Traits(
    ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse"), shows_messages=True
)


def setup() -> Setup:

    def entry(command: Command, event: str) -> Json:
        return {"command": command.words[0], "args": command.words[1:]}

    home = folder("XDG_CONFIG_HOME", "~/.config") / "opencode"
    plugin = home / "plugins" / "hotcold.js"
    hooks = Hooks(plugin, {"all": None}, entry, grouped=False)
    return Setup("OpenCode", home.is_dir(), plugin, hooks, syntax="opencode.js")


def restate(event: Json, env: Mapping[str, str]) -> Iterator[Json]:
    restated = shapes.picked(event, "source", "prompt", "agent_id", "scripted")
    tools = _tools(text(event, "tool_name"), part(event, "tool_input"))
    if event.get("hook_event_name") == "PreToolUse":
        yield from shapes.before(restated, tools)
        return
    if event.get("hook_event_name") != "PostToolUse":
        # All of the turn's replies, so that none of their citations is missed.
        for reply in shapes.items(event, "replies") or [""]:
            yield restated | {"last_assistant_message": reply}
        return
    result = part(event, "tool_response")
    # A command that was stopped has no status.
    is_stopped = event.get("tool_name") == "bash" and result.get("exit") is None
    output = shapes.STILL_RUNNING if is_stopped else text(result, "output")
    yield from shapes.after(restated, tools, output, bool(result.get("exit")))


def answer(output: Json) -> Json:
    return output


def transcripts() -> tuple[str, str]:
    return os.path.join(
        shapes.folder("XDG_DATA_HOME", "~/.local/share"), "opencode"
    ), "opencode*.db"


def sessions(path: Path) -> list[tuple[str, float]]:
    """Each with when it was last written to. Subagents' are left out."""
    return _rows(path, "SELECT id, time_updated / 1000.0 FROM session WHERE parent_id IS NULL")


def as_lines(path: Path, session: str) -> bytes:
    """A first line on the session, and one for each part of a message. What was undone is not."""
    about = _rows(path, "SELECT directory, permission, revert FROM session WHERE id = ?", session)
    folder, permission, revert = about[0] if about else ("", "", "")
    # `opencode run` forbids questions, since nobody is there to answer.
    first = {"opencode": session, "cwd": folder, "scripted": '"question"' in (permission or "")}
    lines, undone = [first], text(part({"it": revert}, "it"), "messageID")
    for message_id, message, key, at, data in _rows(
        path,
        "SELECT m.id, m.data, p.id, p.time_created / 1000.0, p.data FROM message m JOIN part p"
        " ON p.message_id = m.id WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id",
        session,
    ):
        if message_id == undone:
            break
        when = datetime.fromtimestamp(at, UTC).isoformat()
        lines.append({"id": key, "timestamp": when, "message": message, "part": data})
    return shapes.as_lines(lines)


def _rows(path: Path, sql: str, *values: str) -> list[Any]:
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as database:
            database.set_busy_timeout(2000)
            return list(database.execute(sql, values))
    except apsw.Error as error:
        raise InputError(
            f"it is not a database of OpenCode's that hotcold knows ({error})"
        ) from None


def wrote(first: Json) -> bool:
    return "opencode" in first


def opening(first: Json, path: str) -> Json:
    return {"session": first["opencode"], "folder": first["cwd"], "scripted": first["scripted"]}


def events(line: Json, first: Json) -> Iterator[Json]:
    message, piece, key = part(line, "message"), part(line, "part"), text(line, "id")
    state = part(piece, "state")
    if piece.get("type") == "text" and not (
        piece.get("synthetic") or message.get("summary") is True
    ):
        kind = "prompt" if message.get("role") == "user" else "reply"
        yield {"kind": kind, "key": key, "text": text(piece, "text")}
    elif state.get("status") == "completed":
        tools = _tools(text(piece, "tool"), part(state, "input"))
        failed = bool(part(state, "metadata").get("exit"))
        yield from shapes.ended(key, tools, text(state, "output"), failed)


def _tools(name: str, given: Json) -> list[Tool]:
    path = text(given, "filePath")
    match name:
        case "bash":
            return [("Bash", {"command": text(given, "command")})]
        case "read":
            return [("Read", {"file_path": path})]
        case "write":
            return [shapes.write(path, text(given, "content"))]
        case "edit":
            return [shapes.edit(path, text(given, "oldString"), text(given, "newString"))]
        case "apply_patch":
            return shapes.patched(text(given, "patchText"))
        case "hotcold_forget":
            return [("mcp__hotcold__forget", given)]
    return []
