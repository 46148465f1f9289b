"""Folds notes that say the same thing into the fullest of them. The others stay, superseded."""

from typing import NamedTuple

from hotcold.cold import clusters
from hotcold.core.filters import Filters
from hotcold.core.model import MAX_FILES, MAX_TAGS, NOTE_TYPES, Memory
from hotcold.core.text import likeness
from hotcold.notes import editing, linking, previews
from hotcold.workspace import Workspace

MOST_NOTES = 20_000


class Group(NamedTuple):
    kept: Memory
    folded: list[Memory]


def plan(ws: Workspace) -> list[Group]:
    """Notes are only folded within one scope, and only into one that has all their words."""
    groups = []
    for scope_id in ws.scope_ids():
        notes = ws.store.memories.newest(Filters([scope_id], NOTE_TYPES), MOST_NOTES)
        notes = [
            note
            for note in notes
            if not (note.discredited or note.shared_as or note.binds_another(ws.user))
        ]
        claims = [likeness.claim(note.content) for note in notes]
        near = clusters.similar([claim.order for claim in claims], 0.6)
        taken: set[int] = set()
        for lead in sorted(near, key=lambda n: (-len(claims[n].terms), -notes[n].id)):
            members = [
                other
                for other in near[lead]
                if taken.isdisjoint((lead, other))
                and not notes[other].guard
                and claims[other].terms <= claims[lead].terms
                and likeness.restates(claims[lead], claims[other])
                and (notes[other].memory_type == "preference")
                == (notes[lead].memory_type == "preference")
            ]
            if members:
                taken.update((lead, *members))
                groups.append(Group(notes[lead], [notes[other] for other in members]))
    return groups


def order(ws: Workspace, *, confirmed: bool) -> list[Group]:
    """Once `confirmed`, it folds what was previewed, and no note that has come since."""
    groups = plan(ws)
    if not confirmed:
        pairs = [[kept.id, memory.id] for kept, folded in groups for memory in folded]
        previews.keep(ws, "consolidate", pairs)
        return groups
    with ws.store.write():
        if (shown := previews.take(ws, "consolidate")) is not None:
            pairs_shown = set(map(tuple, shown))
            groups = [Group(k, [m for m in ms if (k.id, m.id) in pairs_shown]) for k, ms in groups]
    apply(ws, groups := [group for group in groups if group.folded])
    return groups


def apply(ws: Workspace, groups: list[Group]) -> None:
    for kept, folded in groups:
        with ws.store.write():
            group = [ws.require(memory.id) for memory in (kept, *folded)]
            editing.update(
                ws,
                kept.id,
                tags=list(dict.fromkeys(tag for m in group for tag in m.tags))[:MAX_TAGS],
                files=list(dict.fromkeys(path for m in group for path in m.files))[:MAX_FILES],
                importance=max(memory.importance for memory in group),
            )
            for memory in folded:
                linking.link(ws, kept.id, memory.id, "supersedes")
