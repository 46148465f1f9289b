"""Reads the search index: finds candidates, and supplies what the ranker needs to order them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from hotcold.core.filters import Filters
from hotcold.store.database import NO_LIMIT, Database
from hotcold.store.filters import condition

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
    author: str | None
    created_at: float
    importance: int
    trust: float
    repeats: int
    uses: float
    source: str
    session: str | None


class Sitting(NamedTuple):
    """A session, as far as its memories tell of it."""

    key: str
    started_at: float
    first_id: int
    ended_at: float = 0.0


class Statistics(NamedTuple):
    """`frequencies` counts the documents that hold each of the terms asked about."""

    documents: int
    mean_length: float
    frequencies: dict[str, int]

    def idf(self, term: str) -> float:
        """A term that no memory has counts like one that a single memory has."""
        frequency = max(1, self.frequencies.get(term, 0))
        return math.log(1 + (max(self.documents, frequency) - frequency + 0.5) / (frequency + 0.5))

    def weight(self, terms: Iterable[str]) -> float:
        return sum(self.idf(term) ** 2 for term in terms)

    def cosine(self, ours: set[str], theirs: set[str]) -> float:
        shared = self.weight(ours & theirs)
        return shared / math.sqrt(self.weight(ours) * self.weight(theirs)) if shared else 0.0


class FullText(Protocol):
    """A database's own index of terms."""

    def match(self, wanted: Expression, filters: Filters, limit: int, among: int) -> list[int]: ...
    def add(self, texts: Sequence[tuple[int, str]]) -> None: ...
    def remove(self, ids: list[int]) -> None: ...
    def scrub(self, terms: set[str]) -> None: ...
    def count(self) -> int | None:
        """How many memories it holds, or None if it is damaged."""

    def clear(self) -> None: ...


def any_of(terms: Iterable[str]) -> Expression:
    return Expression("or", tuple(Expression("phrase", terms=(term,)) for term in terms))


class Search:
    def __init__(self, db: Database, full_text: FullText) -> None:
        self._db, self._full_text = db, full_text

    def match(
        self, wanted: Expression, filters: Filters, limit: int, among: int = NO_LIMIT
    ) -> list[int]:
        """Ids by BM25, best first. `among` scores only that many of the newest matches."""
        return self._full_text.match(wanted, filters, limit, among)

    def oldest(self, filters: Filters, limit: int) -> list[int]:
        where, values = condition(self._db, filters)
        sql = f"SELECT m.id FROM memories m WHERE {where} ORDER BY m.created_at, m.id LIMIT ?"
        return self._db.column(sql, *values, limit)

    def sessions(self, filters: Filters, limit: int = NO_LIMIT) -> list[Sitting]:
        """The latest that have such memories, oldest first."""
        where, values = condition(self._db, filters)
        rows = self._db.rows(
            f"SELECT m.session, min(m.created_at), min(m.id) FROM memories m WHERE {where}"
            " AND m.session != '' GROUP BY m.session ORDER BY 2 DESC, 3 DESC LIMIT ?",
            *(*values, limit),
        )
        return [Sitting(*row) for row in reversed(rows)]

    def sittings(self, filters: Filters, utc_offset: int) -> list[Sitting]:
        """The same for each day of each session."""
        where, values = condition(self._db, filters)
        rows = self._db.rows(
            "SELECT m.session, min(m.created_at), min(m.id), max(m.created_at) FROM memories m"
            f" WHERE {where} AND m.session != '' GROUP BY m.session,"
            f" CAST(m.created_at + {int(utc_offset)} AS BIGINT) / 86400 ORDER BY 2, 3",
            *values,
        )
        return [Sitting(*row) for row in rows]

    def branches(self, scope_ids: Sequence[int], names: Sequence[str]) -> list[str]:
        """Those of these that there has been work on."""
        some = "SELECT branch FROM {} WHERE scope_id IN ? AND branch IN ?"
        sql = " UNION ".join(map(some.format, ("episodes", "sessions")))
        return self._db.column(sql, *[list(scope_ids), list(names)] * 2)

    def containing(self, parts: Sequence[str], filters: Filters, limit: int) -> list[int]:
        """The newest whose text has all of these, as they are. It reads every memory."""
        where, values = condition(self._db, filters)
        where += " AND instr(m.content, ?) > 0" * len(parts)
        sql = f"SELECT m.id FROM memories m WHERE {where} ORDER BY m.created_at DESC, m.id DESC"
        return self._db.column(f"{sql} LIMIT ?", *values, *parts, limit) if parts else []

    def ids(self, filters: Filters) -> list[int]:
        where, values = condition(self._db, filters)
        return self._db.column(f"SELECT m.id FROM memories m WHERE {where}", *values)

    def documents(
        self, ids: Iterable[int], filters: Filters, with_turns: Iterable[int] = ()
    ) -> list[Document]:
        """Those of these that pass the filters, and the two turns each side of `with_turns`."""
        ids, with_turns = list(ids), list(with_turns)
        if not (ids or with_turns):
            return []
        where, values = condition(self._db, filters, by_index=False)
        rows = self._db.rows(
            "WITH pool AS (SELECT value AS id FROM json_each(?) wanted"
            " UNION SELECT near.memory_id FROM json_each(?) seeds"
            " CROSS JOIN documents seed ON seed.memory_id = seeds.value"
            " CROSS JOIN documents near ON near.thread = seed.thread"
            " AND near.position BETWEEN seed.position - 2 AND seed.position + 2)"
            " SELECT m.id, d.thread, d.position, d.title, d.cues, d.terms, m.memory_type,"
            " m.author, m.created_at, m.importance, m.trust, m.repeats, coalesce(u.uses, 0),"
            " m.source, m.session"
            " FROM pool CROSS JOIN memories m ON m.id = pool.id"
            " CROSS JOIN documents d ON d.memory_id = m.id LEFT JOIN usage u ON u.memory_id = m.id"
            f" WHERE {where}",
            *(ids, with_turns, *values),
        )
        return list(map(Document._make, rows))

    def terms_of(self, ids: Iterable[int]) -> dict[int, str]:
        sql = "SELECT memory_id, terms FROM documents WHERE memory_id IN ?"
        return dict(self._db.rows_for(sql, ids))

    def statistics(self, scope_ids: Iterable[int], terms: Iterable[str]) -> Statistics:
        scope_ids, terms = list(scope_ids), sorted(terms)
        rows = self._db.rows(
            "SELECT NULL, coalesce(sum(documents), 0), coalesce(sum(length), 0) FROM scopes"
            " WHERE id IN ? UNION ALL SELECT text, sum(documents), 0 FROM terms"
            " WHERE scope_id IN ? AND text IN ? GROUP BY text",
            *(scope_ids, scope_ids, terms),
        )
        ((documents, length),) = (row[1:] for row in rows if row[0] is None)
        frequencies = {term: int(count) for term, count, _ in rows if term is not None}
        return Statistics(int(documents), length / documents if length else 1.0, frequencies)

    def known_terms(self, scope_ids: Iterable[int], terms: Iterable[str]) -> dict[str, int]:
        return self._counts("terms", scope_ids, terms)

    def known_words(self, scope_ids: Iterable[int], words: Iterable[str]) -> dict[str, int]:
        return self._counts("words", scope_ids, words)

    def words_from(
        self, scope_ids: Iterable[int], start: str, limit: int = NO_LIMIT
    ) -> dict[str, int]:
        """The commonest words that begin with `start`."""
        rows = self._db.rows(
            "SELECT text, CAST(sum(documents) AS INTEGER) FROM words WHERE scope_id IN ?"
            " AND text >= ? AND text < ? GROUP BY text ORDER BY 2 DESC, text LIMIT ?",
            list(scope_ids),
            start,
            start + _AFTER_ALL_TEXT,
            limit,
        )
        return dict(rows)

    def _counts(self, table: str, scope_ids: Iterable[int], texts: Iterable[str]) -> dict[str, int]:
        if not (texts := list(texts)):
            return {}
        rows = self._db.rows(
            f"SELECT text, CAST(sum(documents) AS INTEGER) FROM {table}"
            " WHERE scope_id IN ? AND text IN ? GROUP BY text",
            list(scope_ids),
            texts,
        )
        return dict(rows)
