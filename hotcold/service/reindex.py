"""Rebuilds the search index from the memories."""

from hotcold.store.store import Store


def rebuild(store: Store) -> int:
    """One transaction, so that searches never see half an index. Returns the memories indexed."""
    total = 0
    with store.write():
        store.index.clear()
        for batch in store.memories.everyones():
            store.index.add(batch)
            total += len(batch)
    store.db.settle()
    return total
