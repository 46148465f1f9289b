"""Memories in full, by id."""

from contextlib import suppress
from typing import NamedTuple

from hotcold import fields
from hotcold.errors import InputError, NotFoundError, StoreBusyError
from hotcold.model import Memory, whole_number
from hotcold.service import graph, ledger
from hotcold.service.workspace import Workspace

MAX_AROUND = 20


class Detail(NamedTuple):
    """`timeline` includes the memory itself, in its place."""

    memory: Memory
    related: list[graph.Related]
    timeline: list[Memory]


class Fetched(NamedTuple):
    details: list[Detail]
    missing: list[int]


def fetch(ws: Workspace, ids: int | fields.Listish, around: int = 0) -> Fetched:
    """In a session, reading a memory in full is weak evidence that it is being used."""
    numbers = fields.ids("ids", ids)
    radius = whole_number("around", around, 0, MAX_AROUND)
    if not numbers:
        raise InputError("Give at least one id.")
    with ws.store.read():
        found = ws.visible(numbers)
        details = [
            Detail(
                m, graph.related(ws, [m.id]), ws.store.memories.around(m, radius) if radius else []
            )
            for m in found.values()
        ]
    if not found:
        raise NotFoundError(f"There is no memory {', '.join(f'm{n}' for n in numbers[:10])}.")
    if ws.session:
        with ws.store.db.waiting(0.5), suppress(StoreBusyError):
            ledger.note_used(ws, "fetched", found)
        ledger.note_shown(ws, "listed", {m.id: 0 for d in details for m in d.timeline})
    return Fetched(details, [number for number in numbers if number not in found])
