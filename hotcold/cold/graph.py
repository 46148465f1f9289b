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
    ws: Workspace,
    ids: Iterable[int],
    depth: int = 1,
    relation: str | None = None,
    *,
    everywhere: bool = False,
) -> list[Related]:
    """Memories within `depth` links of these, in either direction, nearest first.

    A global note is in every project, so it leads into another only if asked for `everywhere`.
    """
    relation = choice("relation", relation, RELATIONS) if relation else None
    frontier, here = ws.visible(ids), set(ws.scope_ids())
    seen, reached = set(frontier), list[Related]()
    for _ in range(whole_number("depth", depth, 1, MAX_DEPTH)):
        steps = [
            (found.to_id if found.from_id in frontier else found.from_id, found)
            for found in ws.store.links.touching(set(frontier))
            if relation in (None, found.relation)
        ]
        memories = ws.visible(number for number, _ in steps if number not in seen)
        found_now = [
            Related(memories[number], by)
            for number, by in steps
            if number in memories
            for start in [frontier[by.to_id if by.from_id == number else by.from_id]]
            if everywhere or start.scope == "project" or memories[number].scope_id in here
        ]
        reached += found_now
        frontier = {each.memory.id: each.memory for each in found_now}
        seen |= frontier.keys()
        if len(reached) >= MAX_RELATED:
            break
    return reached[:MAX_RELATED]
