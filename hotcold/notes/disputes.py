"""Finds the notes that a new one, or a prompt, may take back."""

from hotcold.core.filters import Filters
from hotcold.core.model import NOTE_TYPES, Memory
from hotcold.core.text import conflicts
from hotcold.store.links import Link
from hotcold.store.search import any_of
from hotcold.workspace import Workspace

_COMPARED, _LONGEST = 12, 600
# The share of the shorter side's subject that the two must have in common.
_SAME_SUBJECT = 0.25


def on_subject(
    ws: Workspace, text: str, *, loosely: bool = False, scope_ids: list[int] | None = None
) -> list[Memory]:
    """The notes on the same subject, the nearest first. `loosely`, one word may be enough."""
    if len(ours := conflicts.subject(text[:_LONGEST])) < 1:
        return []
    ids = ws.store.search.match(
        any_of(sorted(ours)), Filters(scope_ids or ws.scope_ids(), NOTE_TYPES), _COMPARED, 2000
    )
    near = []
    for note in ws.store.memories.get(ids).values() if ids else ():
        shared = ours & (theirs := conflicts.subject(note.content[:_LONGEST]))
        share = len(shared) / min(len(ours), len(theirs)) if shared else 0
        if (
            can_be_taken_back(ws, note)
            and share >= _SAME_SUBJECT
            and (len(shared) > 1 or share >= (0.3 if loosely else 0.5))
        ):
            near.append((len(shared) / len(ours | theirs), note))
    return [note for _, note in sorted(near, key=lambda pair: -pair[0])]


def can_be_taken_back(ws: Workspace, note: Memory) -> bool:
    return ws.may_inject(note) and not (
        note.is_section or note.binds_another(ws.user) or len(note.content) > _LONGEST
    )


def rivals(ws: Workspace, note: Memory) -> list[Memory]:
    """The notes on its subject, wherever the two would be seen together."""
    ours = ws.beside(note).scope_ids() if note.scope == "project" else ws.scope_ids("all")
    return on_subject(ws, note.content, scope_ids=ours) if can_be_taken_back(ws, note) else []


def check(ws: Workspace, memory_id: int) -> list[Memory]:
    """For a note that has just come into effect, by any way."""
    return record(ws, note := ws.require(memory_id), rivals(ws, note))


def record(ws: Workspace, new: Memory, others: list[Memory]) -> list[Memory]:
    """Link it to those that it plainly conflicts with, and return them."""
    found = [old for old in others if can_be_taken_back(ws, old) and are_at_odds(new, old)]
    if found:
        with ws.store.write(parts=sorted({memory.scope_id for memory in (new, *found)})):
            present = ws.store.memories.existing(memory.id for memory in (new, *found))
            known = {link[:3] for link in ws.store.links.touching([new.id])}
            for old in found:
                is_known = (old.id, "contradicts", new.id) in known
                if new.id in present and old.id in present and not is_known:
                    ws.store.links.add(Link(new.id, "contradicts", old.id, ws.now))
    return found


def are_at_odds(new: Memory, old: Memory) -> bool:
    # Notes for different files may well differ.
    apart = new.files and old.files and set(new.files).isdisjoint(old.files)
    if new.id == old.id or new.is_talk or apart or new.is_for_paths != old.is_for_paths:
        return False
    rules = new.memory_type == old.memory_type == "preference"
    return bool(conflicts.conflict(new.content, old.content, rules=rules))
