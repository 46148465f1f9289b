"""Reads the search index: finds candidates, and supplies what the ranker needs to order them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from hotcold.model import Filters
from hotcold.store.database import Database, listed
from hotcold.store.filters import condition

_AMONG = "IN (SELECT value FROM json_each(?))"
_AFTER_ALL_TEXT = "\U0010ffff"


class Expression(NamedTuple):
    """A full-text condition. `phrase` and `prefix` hold terms; `and`, `or`, `not` and `near` hold
    expressions."""

    operator: str
    # Not a forward reference: a named tuple compiles those, which costs a hook 3 ms.
    parts: tuple[Any, ...] = ()
    terms: tuple[str, ...] = ()
    distance: int = 10


class Document(NamedTuple):
    """`thread` and `position` place a turn in its conversation."""

    id: int
    thread: str | None
    position: int
    title: int
    cues: int
    terms: str
    memory_type: str
    created_at: float
    importance: int
    trust: float
    repeats: int
    uses: float


class Statistics(NamedTuple):
    """`frequencies` counts the documents that hold each of the terms asked about."""

    documents: int
    mean_length: float
    frequencies: dict[str, int]


def any_of(terms: Iterable[str]) -> Expression:
    return Expression("or", tuple(Expression("phrase", terms=(term,)) for term in terms))


def _fts5(expression: Expression) -> str:
    operator, parts, terms, distance = expression
    if terms:
        return '"' + " ".join(terms).replace('"', '""') + ('"*' if operator == "prefix" else '"')
    if operator == "near":
        return f"NEAR({' '.join(map(_fts5, parts))}, {distance})"
    return "(" + f" {operator.upper()} ".join(map(_fts5, parts)) + ")"


class Search:
    def __init__(self, db: Database) -> None:
        self._db = db

    def match(self, wanted: Expression, filters: Filters, limit: int, among: int = -1) -> list[int]:
        """Ids by BM25, best first. `among` scores only that many of the newest matches."""
        where, values = condition(filters, by_index=False)
        return self._db.column(
            "SELECT id FROM (SELECT m.id, bm25(search) AS score FROM search"
            f" CROSS JOIN memories m ON m.id = search.rowid WHERE search MATCH ? AND {where}"
            " ORDER BY search.rowid DESC LIMIT ?) ORDER BY score, id DESC LIMIT ?",
            _fts5(wanted),
            *values,
            among,
            limit,
        )

    def oldest(self, filters: Filters, limit: int) -> list[int]:
        where, values = condition(filters)
        sql = f"SELECT m.id FROM memories m WHERE {where} ORDER BY m.created_at, m.id LIMIT ?"
        return self._db.column(sql, *values, limit)

    def ids(self, filters: Filters) -> list[int]:
        where, values = condition(filters)
        return self._db.column(f"SELECT m.id FROM memories m WHERE {where}", *values)

    def documents(
        self, ids: Iterable[int], filters: Filters, with_turns: Iterable[int] = ()
    ) -> list[Document]:
        """Those of these that pass the filters, and the two turns each side of `with_turns`."""
        where, values = condition(filters, by_index=False)
        rows = self._db.rows(
            "WITH pool AS (SELECT value AS id FROM json_each(?)"
            " UNION SELECT near.memory_id FROM json_each(?) seeds"
            " CROSS JOIN documents seed ON seed.memory_id = seeds.value"
            " CROSS JOIN documents near ON near.thread = seed.thread"
            " AND near.position BETWEEN seed.position - 2 AND seed.position + 2)"
            " SELECT m.id, d.thread, d.position, d.title, d.cues, d.terms, m.memory_type,"
            " m.created_at, m.importance, m.trust, m.repeats, coalesce(u.uses, 0)"
            " FROM pool CROSS JOIN memories m ON m.id = pool.id"
            " CROSS JOIN documents d ON d.memory_id = m.id LEFT JOIN usage u ON u.memory_id = m.id"
            f" WHERE {where}",
            listed(ids),
            listed(with_turns),
            *values,
        )
        return list(map(Document._make, rows))

    def terms_of(self, ids: Iterable[int]) -> dict[int, str]:
        sql = f"SELECT memory_id, terms FROM documents WHERE memory_id {_AMONG}"
        return dict(self._db.rows(sql, listed(ids)))

    def statistics(self, scope_ids: Iterable[int], terms: Iterable[str]) -> Statistics:
        scope_ids = list(scope_ids)
        sql = f"SELECT total(documents), total(length) FROM scopes WHERE id {_AMONG}"
        ((documents, length),) = self._db.rows(sql, listed(scope_ids))
        frequencies = self.known_terms(scope_ids, terms)
        return Statistics(int(documents), length / (documents or 1) or 1.0, frequencies)

    def known_terms(self, scope_ids: Iterable[int], terms: Iterable[str]) -> dict[str, int]:
        return self._counts("terms", scope_ids, terms)

    def known_words(self, scope_ids: Iterable[int], words: Iterable[str]) -> dict[str, int]:
        return self._counts("words", scope_ids, words)

    def words_from(self, scope_ids: Iterable[int], start: str, limit: int) -> dict[str, int]:
        """The commonest words that begin with `start`."""
        rows = self._db.rows(
            f"SELECT text, sum(documents) FROM words WHERE scope_id {_AMONG}"
            " AND text >= ? AND text < ? GROUP BY text ORDER BY 2 DESC, text LIMIT ?",
            listed(scope_ids),
            start,
            start + _AFTER_ALL_TEXT,
            limit,
        )
        return dict(rows)

    def _counts(self, table: str, scope_ids: Iterable[int], texts: Iterable[str]) -> dict[str, int]:
        rows = self._db.rows(
            f"SELECT text, sum(documents) FROM {table} WHERE scope_id {_AMONG} AND text {_AMONG}"
            " GROUP BY text",
            listed(scope_ids),
            listed(texts),
        )
        return dict(rows)
