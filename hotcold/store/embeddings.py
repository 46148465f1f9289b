"""Vectors, stored for each model. A memory has one for each of its passages."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from hotcold.core.filters import Filters
from hotcold.store.database import Database

_IN_SCOPES = "documents CROSS JOIN memories m ON m.id = memory_id WHERE +m.scope_id IN ?"


class Compared(Protocol):
    """One query beside every passage. A memory's cosine is that of its best one."""

    def nearest(self, filters: Filters, limit: int) -> list[int]: ...
    def cosines(self, ids: Iterable[int]) -> dict[int, float]: ...


class Embeddings:
    def __init__(self, db: Database) -> None:
        self._db = db

    def pending(self, model: str, scope_ids: list[int], limit: int) -> list[int]:
        """Memories that this model has not seen as they now are, newest first."""
        ids: list[int] = []
        for side in "<>":
            ids += self._db.column(
                f"SELECT memory_id FROM {_IN_SCOPES} AND embedded {side} ?"
                " ORDER BY embedded DESC, memory_id DESC LIMIT ?",
                *(scope_ids, model, limit - len(ids)),
            )
        return ids

    def count_pending(self, model: str, scope_ids: list[int]) -> int:
        sql = f"SELECT count(*) FROM {_IN_SCOPES} AND embedded != ?"
        return int(self._db.value(sql, scope_ids, model))

    def has(self, model: str, memory_id: int) -> bool:
        sql = "SELECT 1 FROM embeddings WHERE memory_id = ? AND model = ?"
        return bool(self._db.value(sql, memory_id, model))

    def save(self, model: str, memory_id: int, vectors: Sequence[bytes] | None) -> None:
        """With no `vectors`, those already stored are still right."""
        if vectors is not None:
            self._keep(model, memory_id, vectors)
        self._db.run("UPDATE documents SET embedded = ? WHERE memory_id = ?", model, memory_id)

    def since(self, model: str, row: int, limit: int) -> list[tuple[int, int, int, bytes]]:
        """Rows added after `row`: their number, the memory, its scope and the vectors."""
        return self._db.rows(
            "SELECT e.id, m.id, m.scope_id, e.vectors FROM embeddings e"
            " CROSS JOIN memories m ON m.id = e.memory_id"
            " WHERE e.id > ? AND e.model = ? ORDER BY e.id LIMIT ?",
            *(row, model, limit),
        )

    def served(self, model: str, query: Sequence[float]) -> Compared | None:
        """The database's own comparison, if it can make one."""
        return None

    def _keep(self, model: str, memory_id: int, vectors: Sequence[bytes]) -> None:
        # A new row, not an update: those who hold the vectors in memory go by its number.
        self._db.run("DELETE FROM embeddings WHERE memory_id = ? AND model = ?", memory_id, model)
        sql = "INSERT INTO embeddings (memory_id, model, vectors) VALUES (?, ?, ?)"
        self._db.run(sql, memory_id, model, b"".join(vectors))
