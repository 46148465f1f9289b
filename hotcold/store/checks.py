"""The commands that tested, linted or built a project, and how they went."""

from typing import NamedTuple

from hotcold.store.database import Database
from hotcold.store.rows import insert

UNKNOWN = -1


class Check(NamedTuple):
    """One command in one session. `passed` is 1 if any of its runs there did, and else 0.

    It is `UNKNOWN` for a run of a part, or with no known result. Only its runner is then kept.
    """

    session_id: int
    command: str
    purpose: str
    passed: int
    at: float


class Checks:
    """Only the viewer's own: a teammate's machine may be set up otherwise."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, check: Check) -> None:
        merge = (
            "ON CONFLICT (session_id, command) DO UPDATE SET at = excluded.at,"
            " passed = CASE WHEN checks.passed > excluded.passed THEN checks.passed"
            " ELSE excluded.passed END"
        )
        insert(self._db, "checks", [check._asdict()], merge)

    def latest(self, scope_id: int, sessions: int) -> list[Check]:
        """Those of the project's last sessions that ran any, newest first."""
        rows = self._db.rows(
            f"SELECT {', '.join(Check._fields)} FROM checks WHERE session_id IN"
            " (SELECT id FROM sessions WHERE scope_id = ? AND owner = viewer()"
            " AND EXISTS (SELECT 1 FROM checks c WHERE c.session_id = sessions.id)"
            " ORDER BY seen_at DESC LIMIT ?) ORDER BY at DESC, command",
            *(scope_id, sessions),
        )
        return list(map(Check._make, rows))
