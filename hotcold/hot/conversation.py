"""Tracks which memories a conversation already holds, so that none is repeated to it."""

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from hotcold.core.model import Line
from hotcold.core.paths import relative_path, stamp
from hotcold.core.text import clip, one_line
from hotcold.workspace import Workspace


class Conversation(NamedTuple):
    """What a hook knows of the conversation that it was called for."""

    pid: int | None = None
    transcript: str = ""
    subagent: str = ""
    is_scripted: bool = False


def begin(ws: Workspace, chat: Conversation, ids: Iterable[int], *, awaits_handoff: bool) -> None:
    """The conversation has just started or compacted, and holds only these."""
    state = {"since": ws.now, "ids": list(ids), "awaits_handoff": awaits_handoff}
    ws.home.state.set(_key(ws, chat), state)


def awaits_handoff(ws: Workspace, chat: Conversation) -> bool:
    """Whether it has yet to begin its work, and has not been told of the last work."""
    state = ws.home.state.get(_key(ws, chat))
    return bool(state.get("awaits_handoff")) if state else True


def stop_awaiting(ws: Workspace, chat: Conversation) -> None:
    ws.home.state.set(_key(ws, chat), {**_state(ws, chat), "awaits_handoff": False})


def in_context(ws: Workspace, chat: Conversation) -> set[int]:
    """What this conversation has been shown since it last compacted."""
    state = ws.home.state.get(_key(ws, chat))
    session = ws.store.sessions.find(ws.session or "")
    entries = ws.store.ledger.of_sessions([session.id]) if session and not chat.subagent else []
    if not state:
        return {entry.memory_id for entry in entries}
    from_tools = (e for e in entries if e.kind in ("listed", "fetched", "saved"))
    return {*state["ids"], *(e.memory_id for e in from_tools if e.at > state["since"])}


def add_to_context(ws: Workspace, chat: Conversation, ids: Iterable[int]) -> None:
    state = _state(ws, chat)
    ws.home.state.set(_key(ws, chat), {**state, "ids": [*state["ids"], *ids]})


def _state(ws: Workspace, chat: Conversation) -> dict[str, Any]:
    return ws.home.state.get(_key(ws, chat)) or {"since": 0, "ids": list(in_context(ws, chat))}


def _key(ws: Workspace, chat: Conversation) -> str:
    return f"shown:{ws.session}:{chat.subagent}"


def notice_reread(ws: Workspace, chat: Conversation, path: str) -> Line | None:
    """Call for a whole read of a large file. It speaks once of each version of it."""
    # Of a subagent and of other hosts, hotcold cannot tell when they compact.
    if not ws.settings.notice_rereads or chat.subagent or ws.host != "claude-code":
        return None
    state, version = _state(ws, chat), f"{zlib.crc32(ascii([path, stamp(path)]).encode()):08x}"
    reads = state.get("reads", {})
    counted = reads | {version: reads.get(version, 0) + 1}
    ws.home.state.set(_key(ws, chat), state | {"reads": counted})
    if reads.get(version) != 1:
        return None
    name = clip(one_line(relative_path(path, ws.project.checkout)), 200)
    said = f"hotcold: This conversation has already read {name!r} whole, and it has not changed."
    return Line(said, None, "A large file was read a second time.")
