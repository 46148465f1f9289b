"""What each session ran and edited, in order. Guards are tried on these."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from hotcold.core.model import Act, Run
from hotcold.store.database import Database, Row
from hotcold.store.rows import insert


class Past(NamedTuple):
    session: str
    branch: str | None
    at: float
    act: Act


def _past(row: Row) -> Past:
    session, branch, at, path, runs, passed = row
    act = Act(path, tuple(map(Run._make, json.loads(runs))), bool(passed))
    return Past(session, branch, at, act)


class Calls:
    """Only the viewer's own."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, session_id: int, first: int, acts: Iterable[tuple[float, Act]]) -> None:
        """Those of one time are ordered by their position, which counts from `first`."""
        rows = (
            {"session_id": session_id, "at": at, "position": position}
            | {"path": act.path, "runs": act.runs, "passed": act.passed}
            for position, (at, act) in enumerate(acts, first)
        )
        insert(self._db, "calls", rows, "ON CONFLICT DO NOTHING")

    def of_session(self, key: str) -> list[Past]:
        return self._where("key = ? ORDER BY at, position", key)

    def latest(self, scope_id: int, limit: int) -> list[Past]:
        """Oldest first."""
        order = "ORDER BY at DESC, position DESC LIMIT ?"
        return self._where(f"scope_id = ? {order}", scope_id, limit)[::-1]

    def has_edits(self, key: str) -> bool:
        sql = (
            "SELECT 1 FROM calls JOIN sessions s ON s.id = session_id WHERE key = ? AND path != ''"
        )
        return bool(self._db.value(f"{sql} LIMIT 1", key))

    def drop(self, key: str, since: float, until: float) -> None:
        self._db.run(
            "DELETE FROM calls WHERE at >= ? AND at <= ? AND session_id IN"
            " (SELECT id FROM sessions WHERE key = ? AND owner = viewer())",
            *(since, until, key),
        )

    def _where(self, clause: str, *values: Any) -> list[Past]:
        rows = self._db.rows(
            "SELECT key, branch, at, path, runs, passed FROM calls"
            f" JOIN sessions s ON s.id = session_id WHERE owner = viewer() AND {clause}",
            *values,
        )
        return list(map(_past, rows))
