"""Sessions, and how far each of their transcripts has been read."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from hotcold.store.database import Database, listed
from hotcold.store.memories import redacted


class Session(NamedTuple):
    """`key` is the host's own id for it. `files` are those it touched, latest first."""

    id: int
    key: str
    scope_id: int
    started_at: float
    seen_at: float
    tick: int | None
    host_pid: int | None
    branch: str | None
    files: tuple[str, ...]


class Cursor(NamedTuple):
    path: str
    read_to: int
    state: dict[str, Any]


class Sessions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, key: str, scope_id: int, now: float) -> Session:
        self._db.run(
            "INSERT INTO sessions (key, scope_id, started_at, seen_at) VALUES (?, ?, ?3, ?3)",
            redacted(key),
            scope_id,
            now,
        )
        return self._where("id = last_insert_rowid()")[0]

    def find(self, key: str) -> Session | None:
        return next(iter(self._where("key = ?", redacted(key))), None)

    def of_host(self, pid: int, since: float) -> Session | None:
        """The latest session of a host process. `since` keeps out an earlier owner of the pid."""
        clause = "seen_at >= ? AND host_pid = ? ORDER BY seen_at DESC LIMIT 1"
        return next(iter(self._where(clause, since, pid)), None)

    def save(self, session: Session) -> Session:
        self._db.run(
            "UPDATE sessions SET (seen_at, tick, host_pid, branch, files) = (?, ?, ?, ?, ?)"
            " WHERE id = ?",
            session.seen_at,
            session.tick,
            session.host_pid,
            redacted(session.branch),
            listed(redacted(session.files)),
            session.id,
        )
        return session

    def worked(self, scope_id: int, limit: int) -> list[Session]:
        """The project's latest sessions that did some work, newest first."""
        clause = "scope_id = ? AND tick IS NOT NULL ORDER BY tick DESC LIMIT ?"
        return self._where(clause, scope_id, limit)

    def latest(self, scope_id: int, limit: int) -> list[Session]:
        return self._where("scope_id = ? ORDER BY seen_at DESC LIMIT ?", scope_id, limit)

    def of_scope(self, scope_id: int) -> list[Session]:
        return self._where("scope_id = ? ORDER BY started_at, key", scope_id)

    def cursors(self, session_id: int) -> dict[str, Cursor]:
        sql = "SELECT path, read_to, state FROM transcripts WHERE session_id = ?"
        rows = self._db.rows(sql, session_id)
        return {path: Cursor(path, read_to, json.loads(state)) for path, read_to, state in rows}

    def save_cursor(self, session_id: int, cursor: Cursor) -> None:
        self._db.run(
            "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?)",
            session_id,
            cursor.path,
            cursor.read_to,
            json.dumps(redacted(cursor.state), ensure_ascii=False),
        )

    def blank(self, session: Session, size: Callable[[str], int]) -> None:
        """Drop what is known of its work, and count its transcripts as read to their `size`.

        Without a tick or a ledger it is never pruned, so no later backfill brings it back.
        """
        self.save(session._replace(branch=None, files=(), tick=None))
        self._db.run("DELETE FROM ledger WHERE session_id = ?", session.id)
        for cursor in self.cursors(session.id).values():
            self.save_cursor(
                session.id, Cursor(cursor.path, max(cursor.read_to, size(cursor.path)), {})
            )

    def claim_lines(self, session_id: int, uuids: Iterable[str]) -> set[str]:
        """Return those of these transcript lines that no session has read before."""
        sql = "INSERT OR IGNORE INTO lines_read SELECT value, ? FROM json_each(?) RETURNING uuid"
        return set(self._db.column(sql, session_id, listed(redacted(tuple(uuids)))))

    def drop_lines(self, scope_id: int, tick: int) -> None:
        self._db.run(
            "DELETE FROM lines_read"
            " WHERE session_id IN (SELECT id FROM sessions WHERE scope_id = ? AND tick = ?)",
            scope_id,
            tick,
        )

    def prune(self, scope_id: int, up_to_tick: int, idle_before: float, limit: int) -> None:
        """Drop a few of the oldest sessions, and of those that never did any work."""
        self._db.run(
            "DELETE FROM sessions WHERE id IN (SELECT id FROM sessions WHERE seen_at < ?3"
            " AND ((scope_id = ?1 AND tick <= ?2) OR (scope_id = ?1 AND tick IS NULL"
            # One that was backfilled or forgotten is kept, or its transcript would be read again.
            " AND (EXISTS (SELECT 1 FROM ledger WHERE session_id = sessions.id) OR NOT EXISTS"
            " (SELECT 1 FROM transcripts WHERE session_id = sessions.id AND read_to > 0))))"
            " LIMIT ?4)",
            scope_id,
            up_to_tick,
            idle_before,
            limit,
        )

    def _where(self, clause: str, *values: Any) -> list[Session]:
        sql = f"SELECT {', '.join(Session._fields)} FROM sessions WHERE {clause}"
        rows = self._db.rows(sql, *values)
        return [Session._make((*row[:-1], tuple(json.loads(row[-1])))) for row in rows]
