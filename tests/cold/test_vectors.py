import numpy as np

from hotcold.cold import vectors
from hotcold.core.filters import Filters


def test_the_nearest_are_found_among_more_than_are_compared_in_full(world, monkeypatch):
    monkeypatch.setattr(vectors, "COMPARED_IN_FULL", 40)
    monkeypatch.setattr(vectors, "_ROWS_READ", 64)
    ids, store = world.load(*(f"Note {number}" for number in range(400))), world.home.store
    chance = np.random.default_rng(1)
    held = chance.normal(size=(len(ids), 100)).astype(np.float32)
    index, everything = vectors.VectorIndex("model", 100), Filters(world.ws().scope_ids())

    def keep(number, *passages):
        with store.write():
            store.embeddings.save("model", number, vectors.packed(passages))

    def compared(vector):
        return index.compare(store, vector / np.linalg.norm(vector))

    for number, vector in zip(ids, held, strict=True):
        keep(number, vector)
    for place in chance.integers(len(ids), size=20):
        asked = held[place] + chance.normal(size=100).astype(np.float32)
        assert compared(asked).nearest(everything, 3)[0] == ids[place]

    # An edit replaces a memory's passages, and the best of them speaks for it.
    keep(ids[0], -held[0], held[1])
    assert compared(held[0]).cosines(ids[:1])[ids[0]] < 0.5
    assert compared(held[1]).cosines(ids[:1])[ids[0]] > 0.99
