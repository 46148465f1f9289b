"""Takes a secret's value out of every record, and keeps it out."""

from collections import Counter
from typing import NamedTuple

from hotcold.core.errors import InputError
from hotcold.core.model import Memory
from hotcold.core.text import hiding
from hotcold.store import texts
from hotcold.store.forgotten import Mark
from hotcold.workspace import Workspace


class Purge(NamedTuple):
    """`values` are to be masked, as are whole `notes`. The rest says where else they stand."""

    values: list[str]
    notes: list[str]
    memories: list[Memory]
    others: Counter[str]

    @property
    def marks(self) -> list[str]:
        return sorted(set(filter(None, map(hiding.mark, (*self.values, *self.notes)))))

    @property
    def reaches_others(self) -> bool:
        return bool(self.memories or self.others)


def plan(ws: Workspace, going: list[Memory], values: list[str], *, guess: bool) -> Purge:
    """With no `values` and leave to `guess`, those that look secret in what is `going`."""
    for value in values:
        if not hiding.mark(value):
            raise InputError(
                f"A value to purge has at least 4 letters or digits, and at most "
                f"{hiding.MOST_WORDS} words."
            )
    notes = []
    if guess and not values:
        wordings = [said for memory in going for said in wordings_of(ws, memory)]
        values = list(dict.fromkeys(v for said in wordings for v in hiding.likely_secrets(said)))
        notes = wordings
    purge = Purge(values, notes, [], Counter())
    if not purge.marks:
        return purge
    sparing = frozenset(memory.id for memory in going)
    found = texts.rewrite(ws.store, hiding.masker(purge.marks), dry_run=True, sparing=sparing)
    return purge._replace(memories=found.memories, others=found.others)


def apply(ws: Workspace, purge: Purge) -> Purge:
    """Call inside a write. Returns it with the records that were changed."""
    if not purge.marks:
        return purge
    scope_id = ws.ensure_scope("global")
    ws.store.forgotten.add(Mark(mark, scope_id, ws.now) for mark in purge.marks)
    found = texts.rewrite(ws.store, hiding.masker(purge.marks))
    return purge._replace(memories=found.memories, others=found.others)


def wordings_of(ws: Workspace, memory: Memory) -> list[str]:
    """Its text now, and each that it has had or was taken from."""
    history = [] if memory.is_talk else ws.store.memories.history(memory.id)
    earlier = (
        change.detail.get(name) for change in history for name in ("content", "wording", "quote")
    )
    return list(
        dict.fromkeys([memory.content, *(said for said in earlier if isinstance(said, str))])
    )
