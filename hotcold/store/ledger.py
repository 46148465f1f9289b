"""What each session was shown and used, and each memory's rolled-up usage."""

from collections.abc import Iterable
from typing import NamedTuple

from hotcold.model import EVIDENCE, Usage
from hotcold.store.database import Database, listed

_USAGE = ", ".join(Usage._fields)
_IS_EVIDENCE = f"kind IN {EVIDENCE!r}"


class Entry(NamedTuple):
    """`chars` is the context that a showing took up."""

    session_id: int
    kind: str
    memory_id: int
    at: float
    chars: int = 0


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, entries: Iterable[Entry]) -> None:
        """An entry that is already there takes the later time, and nothing else."""
        self._db.run_each(
            "INSERT INTO ledger VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
            list(entries),
        )

    def of_sessions(self, session_ids: Iterable[int]) -> list[Entry]:
        sql = "SELECT * FROM ledger WHERE session_id IN (SELECT value FROM json_each(?))"
        return [Entry(*row) for row in self._db.rows(sql, listed(session_ids))]

    def kinds(self, session_id: int, memory_id: int) -> set[str]:
        sql = "SELECT kind FROM ledger WHERE session_id = ? AND memory_id = ?"
        return set(self._db.column(sql, session_id, memory_id))

    def of_memory(self, memory_id: int) -> list[tuple[str, Entry]]:
        """Entries with their session's key, newest first."""
        rows = self._db.rows(
            "SELECT s.key, l.* FROM ledger l JOIN sessions s ON s.id = l.session_id"
            " WHERE memory_id = ? ORDER BY at DESC, kind",
            memory_id,
        )
        return [(row[0], Entry(*row[1:])) for row in rows]

    def used(self, session_ids: list[int]) -> list[set[int]]:
        """The memories that each of these sessions used."""
        used: dict[int, set[int]] = {session_id: set() for session_id in session_ids}
        for session_id, memory_id in self._db.rows(
            "SELECT session_id, memory_id FROM ledger"
            f" WHERE session_id IN (SELECT value FROM json_each(?)) AND {_IS_EVIDENCE}",
            listed(session_ids),
        ):
            used[session_id].add(memory_id)
        return list(used.values())

    def drop_showings(self, scope_id: int, tick: int) -> None:
        """Keep only the evidence and the saves of one old session, which is all a replay needs."""
        self._db.run(
            "DELETE FROM ledger WHERE session_id IN (SELECT id FROM sessions"
            f" WHERE scope_id = ? AND tick = ?) AND NOT {_IS_EVIDENCE} AND kind != 'saved'",
            scope_id,
            tick,
        )

    def usages(self, memory_ids: Iterable[int]) -> dict[int, Usage]:
        rows = self._db.rows(
            f"SELECT memory_id, {_USAGE} FROM usage"
            " WHERE memory_id IN (SELECT value FROM json_each(?))",
            listed(memory_ids),
        )
        return {row[0]: Usage._make(row[1:]) for row in rows}

    def usage(self, memory_id: int) -> Usage:
        return self.usages([memory_id]).get(memory_id, Usage())

    def save_usage(self, memory_id: int, scope_id: int, usage: Usage) -> None:
        self._db.run(
            f"INSERT OR REPLACE INTO usage (memory_id, scope_id, {_USAGE})"
            f" VALUES (?, ?{', ?' * len(usage)})",
            memory_id,
            scope_id,
            *usage,
        )

    def recently_used(self, scope_id: int, limit: int) -> list[tuple[int, int]]:
        """The last tick and the id of the latest memories used, latest first."""
        return self._db.rows(
            "SELECT last_tick, memory_id FROM usage WHERE scope_id = ? AND uses > 0"
            " ORDER BY last_tick DESC, memory_id DESC LIMIT ?",
            scope_id,
            limit,
        )

    def in_grace(self, scope_id: int, grace: str, after_tick: int, limit: int) -> list[int]:
        return self._db.column(
            "SELECT memory_id FROM usage WHERE scope_id = ? AND grace = ? AND grace_tick > ?"
            " ORDER BY grace_tick DESC, memory_id DESC LIMIT ?",
            scope_id,
            grace,
            after_tick,
            limit,
        )
