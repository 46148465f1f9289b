"""Reads across a whole project, for the dashboard. Nothing here writes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hotcold.model import EVIDENCE, MEMORY_TYPES
from hotcold.store.database import Database
from hotcold.store.ledger import Entry
from hotcold.store.links import Link


class Step(NamedTuple):
    """A session that moved a score. One that has not `worked` holds ratings made by hand."""

    id: int
    scope_id: int
    started_at: float
    worked: bool


def _among(values: Sequence[object]) -> str:
    # An empty list is a syntax error in standard SQL.
    return f"IN ({', '.join('?' * len(values)) or 'NULL'})"


def _candidates(scope_ids: Sequence[int]) -> tuple[str, list[Any]]:
    # Naming every type lets the index reach the status without reading each memory.
    return (
        f"FROM memories WHERE scope_id {_among(scope_ids)}"
        f" AND memory_type {_among(MEMORY_TYPES)} AND status = 'candidate'",
        [*scope_ids, *MEMORY_TYPES],
    )


class Overview:
    def __init__(self, db: Database) -> None:
        self._db = db

    def count_candidates(self, scope_ids: Sequence[int]) -> int:
        source, values = _candidates(scope_ids)
        return int(self._db.value(f"SELECT count(*) {source}", *values))

    def candidates(self, scope_ids: Sequence[int], limit: int, offset: int) -> list[int]:
        """The surest first, and then the newest."""
        source, values = _candidates(scope_ids)
        sql = f"SELECT id {source} ORDER BY trust DESC, id DESC LIMIT ? OFFSET ?"
        return self._db.column(sql, *values, limit, offset)

    def latest_links(self, scope_ids: Sequence[int], limit: int) -> list[Link]:
        """Those with an end in these scopes, newest first."""
        ends = " OR ".join(
            f"(SELECT scope_id FROM memories WHERE id = {end}) {_among(scope_ids)}"
            for end in ("from_id", "to_id")
        )
        rows = self._db.rows(
            f"SELECT {', '.join(Link._fields)} FROM links WHERE {ends}"
            " ORDER BY created_at DESC, from_id DESC, to_id DESC LIMIT ?",
            *scope_ids,
            *scope_ids,
            limit,
        )
        return [Link(*row) for row in rows]

    def steps(self, scope_ids: Sequence[int], limit: int) -> list[Step]:
        """The latest in these scopes, oldest first."""
        rows = self._db.rows(
            "SELECT id, scope_id, started_at, tick FROM sessions"
            f" WHERE scope_id {_among(scope_ids)}"
            " AND (tick IS NOT NULL OR EXISTS (SELECT 1 FROM ledger"
            f" WHERE session_id = sessions.id AND kind {_among(EVIDENCE)}))"
            " ORDER BY started_at DESC, id DESC LIMIT ?",
            *scope_ids,
            *EVIDENCE,
            limit,
        )
        return [Step(n, scope, at, tick is not None) for n, scope, at, tick in reversed(rows)]

    def evidence(self, session_ids: Sequence[int]) -> list[Entry]:
        """These sessions' uses, without their far more numerous showings."""
        rows = self._db.rows(
            f"SELECT {', '.join(Entry._fields)} FROM ledger"
            f" WHERE session_id {_among(session_ids)} AND kind {_among(EVIDENCE)}",
            *session_ids,
            *EVIDENCE,
        )
        return [Entry(*row) for row in rows]
