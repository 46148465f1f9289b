"""Reads across a whole project, for people to look through. Nothing here writes."""

from collections.abc import Sequence
from typing import NamedTuple

from hotcold.core.model import EVIDENCE, MEMORY_TYPES
from hotcold.store import costs
from hotcold.store.database import Database
from hotcold.store.ledger import Entry
from hotcold.store.links import Link


class Step(NamedTuple):
    """A session that moved a score. One that has not `worked` holds ratings made by hand."""

    id: int
    scope_id: int
    started_at: float
    worked: bool


_ENDS = ("from_id", "to_id")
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

    def count_active(self, scope_ids: Sequence[int]) -> dict[int, int]:
        sql = (
            "SELECT scope_id, count(*) FROM memories m WHERE scope_id IN ?"
            f" AND memory_type IN {MEMORY_TYPES!r} AND status = 'active'"
            f" AND {self._db.readable('m')} GROUP BY scope_id"
        )
        return dict(self._db.rows(sql, list(scope_ids)))

    def costs(self, session_ids: Sequence[int]) -> list[costs.Cost]:
        return costs.of_sessions(self._db, session_ids)

    def shown_and_unused(self, scope_ids: Sequence[int], at_least: int) -> dict[int, int]:
        """How many sessions were given each memory that none of them used, the most first."""
        rows = self._db.rows(
            "SELECT memory_id, count(DISTINCT session_id) FROM ledger"
            " WHERE session_id IN (SELECT id FROM sessions WHERE scope_id IN ?) AND kind IN ?"
            " GROUP BY memory_id HAVING count(DISTINCT session_id) >= ?"
            " AND count(CASE WHEN kind IN ? THEN 1 END) = 0 ORDER BY 2 DESC, 1",
            *(list(scope_ids), ["injected", "offered", *EVIDENCE], at_least, list(EVIDENCE)),
        )
        return dict(rows)

    def with_action(self, scope_ids: Sequence[int], action: str) -> set[int]:
        """The memories that have this in their history."""
        sql = "SELECT memory_id FROM history JOIN memories m ON m.id = memory_id"
        return set(
            self._db.column(f"{sql} WHERE action = ? AND m.scope_id IN ?", action, list(scope_ids))
        )

    def latest_links(self, project_id: int, scope_ids: Sequence[int], limit: int) -> list[Link]:
        """Those with an end in the project, or with both in these scopes, newest first."""
        first, second = (f"(SELECT scope_id FROM memories WHERE id = {end})" for end in _ENDS)
        ends = f"{first} = ? OR {second} = ? OR ({first} IN ? AND {second} IN ?)"
        rows = self._db.rows(
            f"SELECT {', '.join(Link._fields)} FROM links WHERE {ends}"
            " ORDER BY created_at DESC, from_id DESC, to_id DESC LIMIT ?",
            *(project_id, project_id, list(scope_ids), list(scope_ids), limit),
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
