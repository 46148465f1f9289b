"""Deletes memories so that their text is gone from the disk, not only from view."""

from typing import NamedTuple

from hotcold.model import IdLike, Memory
from hotcold.service.context import BLOCKS
from hotcold.service.workspace import Workspace


class Forgotten(NamedTuple):
    """`replaced` are older memories that these had superseded. They stay hidden.

    `erased` is false if another process kept the log or the cache from being cleared.
    """

    ids: list[int]
    replaced: list[int]
    erased: bool


def forget(ws: Workspace, memory_id: IdLike) -> Forgotten:
    return erase(ws, [ws.require(memory_id)])


def erase(ws: Workspace, memories: list[Memory]) -> Forgotten:
    with ws.store.write():
        present = ws.visible(memory.id for memory in memories)
        links = ws.store.links.touching(present)
        replaced = [k.to_id for k in links if k.relation == "supersedes" and k.to_id not in present]
        ws.store.memories.delete(list(present.values()))
    erased = [ws.home.cache.evict(BLOCKS), ws.store.db.empty_log()]
    return Forgotten(list(present), replaced, all(erased))
