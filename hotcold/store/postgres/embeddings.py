"""Embeddings in PostgreSQL: a queue for each model, and pgvector's index where it is installed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hotcold.core.filters import Filters
from hotcold.store.database import Database
from hotcold.store.embeddings import Embeddings
from hotcold.store.filters import condition

# Earlier ones stop scanning an index before a filter has let enough through.
_PGVECTOR = (0, 8)
_MOST_DIMENSIONS = 4000
# Up to this many memories are all compared, which is exact and no slower than the index.
_COMPARED_IN_FULL = 20_000


class _Model(NamedTuple):
    id: int
    dimensions: int | None
    indexed: bool


class PostgresEmbeddings(Embeddings):
    def pending(self, model: str, scope_ids: list[int], limit: int) -> list[int]:
        return self._db.column(
            "SELECT newest.memory_id FROM json_each(?) scope, LATERAL (SELECT memory_id"
            f" FROM {self._waiting} AND u.scope_id = scope.value"
            " ORDER BY memory_id DESC LIMIT ?) newest ORDER BY 1 DESC LIMIT ?",
            *(scope_ids, self._enrolled(model).id, limit, limit),
        )

    def count_pending(self, model: str, scope_ids: list[int]) -> int:
        sql = f"SELECT count(*) FROM {self._waiting} AND u.scope_id IN ?"
        return int(self._db.value(sql, self._enrolled(model).id, scope_ids))

    def save(self, model: str, memory_id: int, vectors: Sequence[bytes] | None) -> None:
        known = self._enrolled(model)
        if vectors is not None:
            self._keep(model, memory_id, vectors)
        if vectors and not known.dimensions:
            self._db.run("UPDATE models SET dimensions = ? WHERE id = ?", len(vectors[0]), known.id)
            known = self._enrolled(model)
        if known.indexed and known.dimensions:
            self._index(known.id, known.dimensions, model, memory_id)
        sql = "DELETE FROM unembedded WHERE memory_id = ? AND model_id = ?"
        self._db.run(sql, memory_id, known.id)

    def served(self, model: str, query: Sequence[float]) -> "Served | None":
        known = self._find(model)
        if not (known and known.indexed and known.dimensions == len(query)):
            return None
        return Served(self._db, f"passages_{known.id}", self._schema() or "public", query)

    @property
    def _waiting(self) -> str:
        """A teammate's talk is theirs to embed."""
        joined = "unembedded u JOIN memories m ON m.id = u.memory_id"
        return f"{joined} WHERE model_id = ? AND {self._db.readable('m')}"

    def _find(self, model: str) -> _Model | None:
        rows = self._db.rows("SELECT id, dimensions, indexed FROM models WHERE name = ?", model)
        return _Model(*rows[0]) if rows else None

    def _schema(self) -> str | None:
        """Where pgvector is, if it is installed and new enough."""
        for schema, version in self._db.rows(
            "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension"
            " WHERE extname = 'vector'"
        ):
            return schema if tuple(map(int, version.split(".")[:2])) >= _PGVECTOR else None
        return None

    def _can_be_indexed(self, known: _Model) -> bool:
        fits = 0 < (known.dimensions or 0) <= _MOST_DIMENSIONS
        return fits and not known.indexed and bool(self._schema())

    def _enrolled(self, model: str) -> _Model:
        """A new model has every memory to embed. A new index has every memory to copy."""
        if (known := self._find(model)) and not self._can_be_indexed(known):
            return known
        with self._db.write(durable=False):
            self._db.run("INSERT INTO models (name) VALUES (?) ON CONFLICT DO NOTHING", model)
            known = self._find(model)
            assert known
            if self._can_be_indexed(known):
                self._create_index(known)
                known = known._replace(indexed=True)
            self._db.run(
                "INSERT INTO unembedded (memory_id, model_id, scope_id)"
                " SELECT m.id, ?, m.scope_id FROM memories m"
                " JOIN search s ON s.memory_id = m.id ON CONFLICT DO NOTHING",
                known.id,
            )
        return known

    def _create_index(self, known: _Model) -> None:
        table, schema = f"passages_{known.id}", self._schema()
        for sql in (
            f"CREATE TABLE {table} (memory_id bigint NOT NULL REFERENCES search ON DELETE CASCADE,"
            f" passage {schema}.halfvec({known.dimensions}) NOT NULL)",
            f"CREATE INDEX ON {table} (memory_id)",
            f"CREATE INDEX ON {table} USING hnsw (passage {schema}.halfvec_cosine_ops)",
            f"UPDATE models SET indexed = TRUE WHERE id = {known.id}",
        ):
            self._db.run(sql)

    def _index(self, model_id: int, dimensions: int, model: str, memory_id: int) -> None:
        sql = "SELECT vectors FROM embeddings WHERE memory_id = ? AND model = ?"
        stored = memoryview(self._db.value(sql, memory_id, model) or b"").cast("b").tolist()
        self._db.run(f"DELETE FROM passages_{model_id} WHERE memory_id = ?", memory_id)
        for start in range(0, 0 if len(stored) % dimensions else len(stored), dimensions):
            passage = str(stored[start : start + dimensions])
            sql = f"INSERT INTO passages_{model_id} (memory_id, passage) VALUES (?, ?)"
            self._db.run(sql, memory_id, passage)


class Served:
    """One query, compared by pgvector. Use it inside a transaction."""

    def __init__(self, db: Database, table: str, schema: str, query: Sequence[float]) -> None:
        self._db, self._table, self._query = db, table, str(list(query))
        self._distance = f"passage OPERATOR({schema}.<=>) ?::{schema}.halfvec"

    def nearest(self, filters: Filters, limit: int) -> list[int]:
        sql = "SELECT coalesce(sum(documents), 0) FROM scopes WHERE id IN ?"
        few = self._db.value(sql, list(filters.scope_ids)) <= _COMPARED_IN_FULL
        self._db.run("SELECT set_config('hnsw.iterative_scan', 'strict_order', TRUE)")
        where, values = condition(self._db, filters)
        return self._db.column(
            f"SELECT m.id FROM {self._table} p JOIN memories m ON m.id = p.memory_id WHERE {where}"
            # Any arithmetic keeps the planner off the index.
            f" ORDER BY ({self._distance}){' + 0' if few else ''} LIMIT ?",
            *(*values, self._query, limit),
        )

    def cosines(self, ids: Iterable[int]) -> dict[int, float]:
        return dict(
            self._db.rows(
                f"SELECT memory_id, 1 - min({self._distance}) FROM {self._table}"
                " WHERE memory_id IN ? GROUP BY memory_id",
                self._query,
                list(ids),
            )
        )
