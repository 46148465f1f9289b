"""Memories in full, by id."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

from hotcold.cold import graph
from hotcold.core import fields
from hotcold.core.errors import InputError, NotFoundError, StoreBusyError
from hotcold.core.model import MAX_CONTENT, Memory, whole_number
from hotcold.store.memories import Change
from hotcold.workspace import Workspace, ledger

MAX_AROUND = 100
_DETAIL_CHARS = 150


class Detail(NamedTuple):
    """`timeline` includes the memory itself, in its place."""

    memory: Memory
    related: list[graph.Related]
    timeline: list[Memory]


class Fetched(NamedTuple):
    details: list[Detail]
    missing: list[int]
    notes: list[str]


def fetch(
    ws: Workspace,
    ids: int | fields.Listish,
    around: int = 0,
    *,
    start: int = 0,
    limit: float = math.inf,
) -> Fetched:
    """In a session, reading a memory in full is weak evidence that it is being used."""
    numbers = fields.ids("ids", ids)
    radius = whole_number("around", around, 0, MAX_AROUND)
    if not numbers:
        raise InputError("Give at least one id.")
    with ws.store.read():
        known = ws.visible(numbers)
        found, notes = _within(known, whole_number("offset", start, 0, MAX_CONTENT), limit)
        details = [
            Detail(
                m, graph.related(ws, [m.id]), ws.store.memories.around(m, radius) if radius else []
            )
            for m in found.values()
        ]
    if not found:
        raise NotFoundError(f"There is no memory {', '.join(f'm{n}' for n in numbers[:10])}.")
    if ws.session:
        with ws.waiting(0.5), suppress(StoreBusyError):
            ledger.note_used(ws, "fetched", found)
        ledger.note_shown(ws, "listed", {m.id: 0 for d in details for m in d.timeline})
    return Fetched(details, [number for number in numbers if number not in known], notes)


def _within(
    memories: dict[int, Memory], start: int, limit: float
) -> tuple[dict[int, Memory], list[str]]:
    """As many as fit in `limit` characters. Only the first is read from `start`, or cut."""
    kept, notes = dict[int, Memory](), []
    for number, memory in memories.items():
        content = memory.content if kept else memory.content[start:]
        if not kept and len(content) > limit:
            content = content[: int(limit)]
            notes.append(f"{memory.label} goes on from offset {start + len(content)}.")
        elif kept and len(content) + _DETAIL_CHARS > limit:
            continue
        kept[number] = memory._replace(content=content)
        limit -= len(content) + _DETAIL_CHARS
    if left := [memory.label for number, memory in memories.items() if number not in kept]:
        notes.append(f"Left out for space; ask again for {', '.join(left[:50])}.")
    return kept, notes


def history(ws: Workspace, memory: Memory) -> list[Change]:
    return ws.store.memories.history(memory.id)


def for_people(detail: dict[str, Any]) -> dict[str, Any]:
    """A change's detail, less what only serves to undo it."""
    return {
        name: value for name, value in detail.items() if name not in ("by", "moved", "replaces")
    }
