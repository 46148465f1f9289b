"""SQLite's full-text index, over the terms in `documents`."""

from collections.abc import Sequence

from hotcold.core.errors import StoreDamagedError
from hotcold.core.filters import Filters
from hotcold.store.database import NO_LIMIT, Database
from hotcold.store.filters import condition
from hotcold.store.search import Expression


def _query(expression: Expression) -> str:
    operator, parts, terms, distance = expression
    if terms:
        return '"' + " ".join(terms).replace('"', '""') + ('"*' if operator == "prefix" else '"')
    if operator == "near":
        return f"NEAR({' '.join(map(_query, parts))}, {distance})"
    return "(" + f" {operator.upper()} ".join(map(_query, parts)) + ")"


class Fts5:
    def __init__(self, db: Database) -> None:
        self._db = db

    def match(self, wanted: Expression, filters: Filters, limit: int, among: int) -> list[int]:
        where, values = condition(self._db, filters, by_index=False)
        if among == NO_LIMIT:
            # Scoring a match costs less than reading its memory, so only the best are read.
            return self._db.column(
                "SELECT m.id FROM (SELECT rowid AS id, bm25(search) AS score FROM search"
                " WHERE search MATCH ? ORDER BY score, id DESC LIMIT -1) best"
                f" CROSS JOIN memories m ON m.id = best.id WHERE {where}"
                " ORDER BY best.score, best.id DESC LIMIT ?",
                *(_query(wanted), *values, limit),
            )
        return self._db.column(
            "SELECT id FROM (SELECT m.id, bm25(search) AS score FROM search"
            f" CROSS JOIN memories m ON m.id = search.rowid WHERE search MATCH ? AND {where}"
            " ORDER BY search.rowid DESC LIMIT ?) ORDER BY score, id DESC LIMIT ?",
            *(_query(wanted), *values, among, limit),
        )

    def add(self, texts: Sequence[tuple[int, str]]) -> None:
        self._db.run_each("INSERT INTO search (rowid, terms) VALUES (?, ?)", texts)

    def remove(self, ids: list[int]) -> None:
        self._db.run(
            "INSERT INTO search (search, rowid, terms)"
            " SELECT 'delete', memory_id, terms FROM documents WHERE memory_id IN ?",
            ids,
        )

    def scrub(self, terms: set[str]) -> None:
        """FTS5 can keep a deleted term as the key of a page. Rewriting the index drops it."""
        keys = self._db.column(
            "SELECT CAST(substr(term, 2) AS TEXT) FROM search_idx WHERE length(term) > 4"
            " AND substr(term, 2) IN (SELECT CAST(value AS BLOB) FROM json_each(?))",
            [term[:end] for term in terms for end in range(4, len(term) + 1)],
        )
        sql = "SELECT 1 FROM search WHERE search MATCH ? LIMIT 1"
        if any(not self._db.value(sql, f'"{key}"*') for key in keys):
            self._db.run("INSERT INTO search (search) VALUES ('rebuild')")

    def count(self) -> int | None:
        try:
            self._db.run("INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")
        except StoreDamagedError:
            return None
        return int(self._db.value("SELECT count(*) FROM search_docsize"))

    def clear(self) -> None:
        self._db.run("INSERT INTO search (search) VALUES ('delete-all')")
