"""PostgreSQL's full-text index. It is given hotcold's own terms, so its parser plays no part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from hotcold.core.filters import Filters
from hotcold.store.database import Database
from hotcold.store.filters import condition
from hotcold.store.search import Expression

# What a tsvector can hold. Past the last position, words are found but phrases are not.
_LAST_POSITION, _MOST_POSITIONS = 16_383, 255
_MOST_SCORED_TERMS = 32
_FARTHEST = 50
_K1, _B = 1.2, 0.75
# As in `Statistics`, but worked out by the server, which saves a round trip.
_WEIGHTS = (
    "WITH totals AS (SELECT sum(documents)::float8 AS n,"
    " coalesce(nullif(sum(length), 0)::float8 / nullif(sum(documents), 0), 1) AS mean_length"
    " FROM scopes WHERE id IN ?),"
    " counts AS (SELECT text, greatest(sum(documents), 1)::float8 AS f FROM terms"
    " WHERE scope_id IN ? AND text IN ? GROUP BY text"
    f" ORDER BY 2, 1 LIMIT {_MOST_SCORED_TERMS}),"
    " weights AS MATERIALIZED (SELECT min(mean_length) AS mean_length,"
    ' array_agg(text COLLATE "default") AS rarest,'
    " array_agg(ln(1 + (greatest(n, f) - f + 0.5) / (f + 0.5))) AS idfs FROM totals, counts)"
)


def _quoted(term: str) -> str:
    return "'" + term.replace("\\", "\\\\").replace("'", "''") + "'"


def _vector(terms: list[str]) -> str:
    places = defaultdict(list)
    for place, term in enumerate(terms, 1):
        places[term].append(str(min(place, _LAST_POSITION)))
    return " ".join(f"{_quoted(t)}:{','.join(at[:_MOST_POSITIONS])}" for t, at in places.items())


def _query(expression: Expression) -> str:
    operator, parts, terms, distance = expression
    if terms:
        return f"({' <-> '.join(map(_quoted, terms))}{':*' if operator == 'prefix' else ''})"
    spelt = list(map(_query, parts))
    if operator == "near":
        # There is only "exactly so far after", so each distance is spelt out in both orders.
        gaps = range(1, min(distance, _FARTHEST) + 2)
        spelt = [
            "(" + " | ".join(f"{a} <{gap}> {b} | {b} <{gap}> {a}" for gap in gaps) + ")"
            for a, b in combinations(spelt, 2)
        ] or spelt
    return "(" + {"or": " | ", "not": " & !"}.get(operator, " & ").join(spelt) + ")"


def _terms(expression: Expression) -> Iterator[str]:
    yield from expression.terms
    for part in expression.parts[: 1 if expression.operator == "not" else None]:
        yield from _terms(part)


class PostgresFullText:
    def __init__(self, db: Database) -> None:
        self._db = db

    def match(self, wanted: Expression, filters: Filters, limit: int, among: int) -> list[int]:
        """`ts_rank` knows nothing of rarity, so BM25 is worked out from the store's counts."""
        where, values = condition(self._db, filters)
        scope_ids, terms = list(filters.scope_ids), sorted(set(_terms(wanted)))
        return self._db.column(
            f"{_WEIGHTS} SELECT id FROM (SELECT m.id, s.lexemes, s.length FROM search s"
            f" JOIN memories m ON m.id = s.memory_id WHERE s.lexemes @@ ?::tsquery AND {where}"
            " ORDER BY s.memory_id DESC LIMIT ?) found, weights"
            " ORDER BY (SELECT coalesce(sum(idfs[array_position(rarest, lexeme)]"
            f" * cardinality(positions) / (cardinality(positions) + {_K1}::float8"
            f" * ({1 - _B}::float8 + {_B}::float8 * length / mean_length))), 0)"
            " FROM unnest(ts_filter(setweight(lexemes, 'A', rarest), '{a}')))"
            " DESC, id DESC LIMIT ?",
            *(scope_ids, scope_ids, terms, _query(wanted), *values, among, limit),
        )

    def add(self, texts: Sequence[tuple[int, str]]) -> None:
        ids, terms = [number for number, _ in texts], [text.split() for _, text in texts]
        self._db.run(
            "INSERT INTO search (memory_id, length, lexemes) SELECT id, length, lexemes"
            " FROM unnest(?::bigint[], ?::integer[], ?::tsvector[]) AS added (id, length, lexemes)",
            *(ids, list(map(len, terms)), list(map(_vector, terms))),
        )
        self._db.run(
            "INSERT INTO unembedded (memory_id, model_id, scope_id)"
            " SELECT m.id, models.id, m.scope_id FROM memories m, models WHERE m.id IN ?",
            ids,
        )

    def remove(self, ids: list[int]) -> None:
        self._db.run("DELETE FROM search WHERE memory_id IN ?", ids)

    def scrub(self, terms: set[str]) -> None:
        """Dead rows and index entries are the server's to vacuum."""

    def count(self) -> int | None:
        return int(self._db.value("SELECT count(*) FROM search"))

    def clear(self) -> None:
        self._db.run("DELETE FROM search")
