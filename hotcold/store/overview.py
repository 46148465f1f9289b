"""Reads across a whole project, for people to look through. Nothing here writes."""

from collections.abc import Sequence
from typing import NamedTuple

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


# Naming every type lets the index reach the status without reading each memory.
_CANDIDATES = (
    f"FROM memories WHERE scope_id IN ? AND memory_type IN {MEMORY_TYPES!r}"
    " AND status = 'candidate' AND (memory_type != 'preference' OR owner = viewer())"
)


class Overview:
    def __init__(self, db: Database) -> None:
        self._db = db

    def count_candidates(self, scope_ids: Sequence[int]) -> int:
        return int(self._db.value(f"SELECT count(*) {_CANDIDATES}", list(scope_ids)))

    def candidates(self, scope_ids: Sequence[int], limit: int, offset: int) -> list[int]:
        """The surest first, and then the newest. Other users' preferences are theirs to review."""
        sql = f"SELECT id {_CANDIDATES} ORDER BY trust DESC, id DESC LIMIT ? OFFSET ?"
        return self._db.column(sql, list(scope_ids), limit, offset)

    def latest_links(self, scope_ids: Sequence[int], limit: int) -> list[Link]:
        """Those with an end in these scopes, newest first."""
        ends = " OR ".join(
            f"(SELECT scope_id FROM memories WHERE id = {end}) IN ?" for end in ("from_id", "to_id")
        )
        rows = self._db.rows(
            f"SELECT {', '.join(Link._fields)} FROM links WHERE {ends}"
            " ORDER BY created_at DESC, from_id DESC, to_id DESC LIMIT ?",
            *(list(scope_ids), list(scope_ids), limit),
        )
        return [Link(*row) for row in rows]

    def steps(self, scope_ids: Sequence[int], limit: int) -> list[Step]:
        """The latest in these scopes, oldest first."""
        rows = self._db.rows(
            "SELECT id, scope_id, started_at, tick FROM sessions"
            " WHERE scope_id IN ?"
            " AND (tick IS NOT NULL OR EXISTS (SELECT 1 FROM ledger"
            " WHERE session_id = sessions.id AND kind IN ?))"
            " ORDER BY started_at DESC, id DESC LIMIT ?",
            list(scope_ids),
            list(EVIDENCE),
            limit,
        )
        return [Step(n, scope, at, tick is not None) for n, scope, at, tick in reversed(rows)]

    def evidence(self, session_ids: Sequence[int]) -> list[Entry]:
        """These sessions' uses, without their far more numerous showings."""
        rows = self._db.rows(
            f"SELECT {', '.join(Entry._fields)} FROM ledger WHERE session_id IN ? AND kind IN ?",
            list(session_ids),
            list(EVIDENCE),
        )
        return [Entry(*row) for row in rows]
