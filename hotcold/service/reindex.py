"""Rebuilds the search index from the memories."""

from itertools import islice

from hotcold.model import STATUSES, Filters
from hotcold.store.store import Store


def rebuild(store: Store) -> int:
    """One transaction, so that searches never see half an index. Returns the memories indexed."""
    total = 0
    with store.write():
        store.index.clear()
        memories = store.memories.each(
            Filters([s.id for s in store.scopes.all()], statuses=STATUSES)
        )
        while batch := list(islice(memories, 2000)):
            store.index.add(batch)
            total += len(batch)
    return total
