"""Holds one model's vectors in memory, and catches up with the store before each search."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hotcold.model import Filters
from hotcold.store.store import Store

Vectors = NDArray[np.float32]

_NEAREST = 30
_BLOCK_ROWS = 8192


def packed(vectors: Iterable[Vectors]) -> bytes:
    """As they are stored: signed bytes."""
    return b"".join(np.round(127 * v / np.abs(v).max()).astype(np.int8).tobytes() for v in vectors)


class VectorIndex:
    def __init__(self, model: str, dimensions: int) -> None:
        self._model, self._dimensions = model, dimensions
        self._last_row = 0
        # In blocks, so that growing never copies the whole matrix.
        self._blocks: list[Vectors] = []
        self.ids = np.zeros(0, np.int64)
        self.scope_ids = np.zeros(0, np.int64)

    def compare(self, store: Store, query: Vectors) -> "Comparison":
        self._catch_up(store)
        # Not BLAS: its threads spin against the encoder's, which costs more than they save.
        parts = [np.einsum("ij,j->i", block, query) for block in self._blocks]
        return Comparison(store, self, np.concatenate(parts) if parts else np.zeros(0, np.float32))

    def _catch_up(self, store: Store) -> None:
        while rows := store.embeddings.since(self._model, self._last_row, _BLOCK_ROWS):
            self._last_row = rows[-1][0]
            _, ids, scope_ids, blobs = zip(*rows, strict=True)
            # An endpoint can swap the model behind a name.
            blobs = tuple(b"" if len(blob) % self._dimensions else blob for blob in blobs)
            counts = [len(blob) // self._dimensions for blob in blobs]
            stored = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, self._dimensions)
            block = stored.astype(np.float32)
            block /= np.linalg.norm(block, axis=1, keepdims=True)
            # An edited memory's earlier rows stay, but belong to nobody.
            outdated = np.isin(self.ids, ids)
            self.ids[outdated] = self.scope_ids[outdated] = 0
            self.ids = np.concatenate([self.ids, np.repeat(ids, counts)])
            self.scope_ids = np.concatenate([self.scope_ids, np.repeat(scope_ids, counts)])
            if self._blocks and len(self._blocks[-1]) < _BLOCK_ROWS // 4:
                block = np.concatenate([self._blocks.pop(), block])
            self._blocks.append(block)


class Comparison:
    """One query's cosine with every passage."""

    def __init__(self, store: Store, index: VectorIndex, cosines: Vectors) -> None:
        self._store, self._index, self._cosines = store, index, cosines

    def nearest(self, filters: Filters) -> list[int]:
        index = self._index
        if filters == Filters(filters.scope_ids):
            allowed = np.isin(index.scope_ids, filters.scope_ids)
        else:
            allowed = np.isin(index.ids, self._store.search.ids(filters))
        rows = np.flatnonzero(allowed)
        if len(rows) > _NEAREST:
            rows = rows[np.argpartition(-self._cosines[rows], _NEAREST)[:_NEAREST]]
        return list(index.ids[rows[np.argsort(-self._cosines[rows])]].tolist())

    def cosines(self, ids: Iterable[int]) -> dict[int, float]:
        """Each memory's best passage. One not yet embedded is taken to be like the rest."""
        ids = list(ids)
        rows = np.flatnonzero(np.isin(self._index.ids, ids))
        rows = rows[np.argsort(self._cosines[rows])]
        found = dict(zip(self._index.ids[rows].tolist(), self._cosines[rows].tolist(), strict=True))
        typical = float(self._cosines[rows[len(rows) // 2]]) if found else 0.0
        return dict.fromkeys(ids, typical) | found if found else {}
