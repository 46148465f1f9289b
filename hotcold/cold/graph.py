"""Walks outward along the links between memories."""

from collections.abc import Iterable
from typing import NamedTuple

from hotcold.core.model import RELATIONS, Memory, choice, whole_number
from hotcold.store.links import Link
from hotcold.workspace import Workspace

MAX_DEPTH = 3
MAX_RELATED = 50


class Related(NamedTuple):
    """A memory, and the link by which it was reached."""

    memory: Memory
    link: Link


def sentence(link: Link) -> str:
    return f"m{link.from_id} {link.relation} m{link.to_id}"


def related(
    ws: Workspace, ids: Iterable[int], depth: int = 1, relation: str | None = None
) -> list[Related]:
    """Memories within `depth` links of these, in either direction, nearest first."""
    relation = choice("relation", relation, RELATIONS) if relation else None
    frontier = set(ids)
    seen, reached = set(frontier), list[Related]()
    for _ in range(whole_number("depth", depth, 1, MAX_DEPTH)):
        steps = [
            (found.to_id if found.from_id in frontier else found.from_id, found)
            for found in ws.store.links.touching(frontier)
            if relation in (None, found.relation)
        ]
        memories = ws.visible(number for number, _ in steps if number not in seen)
        reached += [Related(memories[number], by) for number, by in steps if number in memories]
        frontier = set(memories)
        seen |= frontier
        if len(reached) >= MAX_RELATED:
            break
    return reached[:MAX_RELATED]
