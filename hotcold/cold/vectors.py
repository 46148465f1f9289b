"""Holds one model's vectors in memory, and catches up with the store before each search."""

import threading
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotcold.core.filters import Filters
from hotcold.store.store import Store

Vectors = NDArray[np.float32]
_Ids = NDArray[np.int64]

_ROWS_READ = 4096
COMPARED_IN_FULL = 1000


def packed(vectors: Iterable[Vectors]) -> list[bytes]:
    """As they are stored: signed bytes."""
    return [np.round(127 * v / np.abs(v).max()).astype(np.int8).tobytes() for v in vectors]


class _Passages(NamedTuple):
    """A row of each array for each passage. `signs` are a vector's, 64 to a number."""

    ids: _Ids
    scope_ids: _Ids
    vectors: NDArray[np.int8]
    signs: NDArray[np.uint64]

    def first(self, count: int) -> "_Passages":
        return _Passages._make(array[:count] for array in self)

    def with_room(self, count: int) -> "_Passages":
        # Rows that have not been written take no memory.
        larger = _Passages._make(np.empty((count, *a.shape[1:]), a.dtype) for a in self)
        # Signs are read a column at a time.
        larger = larger._replace(signs=np.empty_like(larger.signs, order="F"))
        larger.put(0, self)
        return larger

    def put(self, start: int, rows: "_Passages") -> None:
        for number in range(len(self)):
            self[number][start : start + len(rows.ids)] = rows[number]


def _signs(vectors: NDArray[np.int8] | Vectors) -> NDArray[np.uint64]:
    bits = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(bits, axis=1).view(np.uint64)


class VectorIndex:
    def __init__(self, model: str, dimensions: int) -> None:
        self._model, self._dimensions = model, dimensions
        self._last_row = self._count = 0
        self._lock = threading.Lock()
        self._held = self._unpacked((), (), ())

    def compare(self, store: Store, query: Vectors) -> "Comparison":
        with self._lock:
            self._catch_up(store)
            return Comparison(store, self._held.first(self._count), query)

    def _catch_up(self, store: Store) -> None:
        while rows := store.embeddings.since(self._model, self._last_row, _ROWS_READ):
            self._last_row = rows[-1][0]
            _, ids, scope_ids, blobs = zip(*rows, strict=True)
            held, added = self._held.first(self._count), self._unpacked(ids, scope_ids, blobs)
            # An edited memory's earlier rows stay, but belong to nobody.
            outdated = np.isin(held.ids, ids)
            held.ids[outdated] = held.scope_ids[outdated] = 0
            if (count := self._count + len(added.ids)) > len(self._held.ids):
                self._held = held.with_room(2 * count)
            self._held.put(self._count, added)
            self._count = count

    def _unpacked(
        self, ids: Sequence[int], scope_ids: Sequence[int], blobs: Sequence[bytes]
    ) -> _Passages:
        # An endpoint can swap the model behind a name.
        blobs = [b"" if len(blob) % self._dimensions else blob for blob in blobs]
        counts = np.array([len(blob) // self._dimensions for blob in blobs], np.int64)
        vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, self._dimensions)
        each, scopes = (np.array(column, np.int64).repeat(counts) for column in (ids, scope_ids))
        return _Passages(each, scopes, vectors, _signs(vectors))


class Comparison:
    """One query beside every passage. A cosine is worked out only when it is asked for."""

    def __init__(self, store: Store, passages: _Passages, query: Vectors) -> None:
        self._store, self._passages, self._query = store, passages, query

    def nearest(self, filters: Filters, limit: int) -> list[int]:
        ids, scope_ids, _, signs = self._passages
        if filters == Filters(filters.scope_ids):
            rows = np.flatnonzero(np.isin(scope_ids, filters.scope_ids, kind="sort"))
        else:
            rows = np.flatnonzero(np.isin(ids, self._store.search.ids(filters)))
        if len(rows) > COMPARED_IN_FULL:
            # Vectors that are close differ in few signs, and those are quick to count.
            differing = np.zeros(len(ids), np.uint16)
            for held, asked in zip(signs.T, _signs(self._query[None])[0], strict=True):
                differing += np.bitwise_count(held ^ asked)
            differing = differing[rows]
            most = np.partition(differing, COMPARED_IN_FULL)[COMPARED_IN_FULL]
            rows = rows[differing <= most]
        return list(ids[rows[np.argsort(-self._cosines(rows))[:limit]]].tolist())

    def cosines(self, ids: Iterable[int]) -> dict[int, float]:
        rows = np.flatnonzero(np.isin(self._passages.ids, list(ids)))
        found = zip(self._passages.ids[rows].tolist(), self._cosines(rows).tolist(), strict=True)
        # In rising order, so that each memory ends up with its best passage.
        return dict(sorted(found, key=itemgetter(1)))

    def _cosines(self, rows: _Ids) -> Vectors:
        vectors = self._passages.vectors[rows].astype(np.float32)
        # Not BLAS: its threads spin against the encoder's, which costs more than they save.
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        return np.asarray(np.einsum("ij,j->i", vectors, self._query) / lengths)
