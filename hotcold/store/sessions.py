"""Sessions, and how far each of their transcripts has been read."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from hotcold.core.text.redact import redact
from hotcold.store.database import Database, Row
from hotcold.store.rows import Verbatim, insert, redacted, update

_HAS_READ = "EXISTS (SELECT 1 FROM transcripts WHERE session_id = sessions.id AND read_to > 0)"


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
    owner: str
    host: str
    files: tuple[str, ...]


class Cursor(NamedTuple):
    path: str
    read_to: int
    state: dict[str, Any]


def _session(row: Row) -> Session:
    return Session._make((*row[:-1], tuple(json.loads(row[-1]))))


class Sessions:
    """Reads return only the viewer's own, but for those that an export and an import need."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, key: str, scope_id: int, now: float, owner: str = "") -> Session:
        viewer = self._db.viewer
        row = {"key": key, "owner": Verbatim(owner or viewer.user), "place": Verbatim(viewer.place)}
        times = {"scope_id": scope_id, "started_at": now, "seen_at": now}
        returning = f"RETURNING {', '.join(Session._fields)}"
        return _session(insert(self._db, "sessions", [row | times], returning)[0])

    def find(self, key: str) -> Session | None:
        return next(iter(self._where("key = ?", redacted(key))), None)

    def find_anyones(self, key: str) -> Session | None:
        return next(iter(self._anyones("key = ?", redacted(key))), None)

    def of_host(self, pid: int, since: float) -> Session | None:
        """The latest session of a host process. `since` keeps out an earlier owner of the pid."""
        return self._latest_here("host_pid = ?", pid, since, "seen_at")

    def of_token(self, prefix: str, since: float) -> Session | None:
        return self._latest_here(
            "host_pid IS NULL AND instr(key, ?) = 1", prefix, since, "started_at"
        )

    def save(self, session: Session) -> Session:
        changing = ("seen_at", "tick", "host_pid", "branch", "host", "files")
        update(
            self._db, "sessions", session.id, {name: getattr(session, name) for name in changing}
        )
        return session

    def worked(self, scope_id: int, limit: int) -> list[Session]:
        """The project's latest sessions that did some work, newest first."""
        clause = "scope_id = ? AND tick IS NOT NULL ORDER BY tick DESC LIMIT ?"
        return self._where(clause, scope_id, limit)

    def latest(self, scope_id: int, limit: int, *, here: bool = False) -> list[Session]:
        """With `here`, only those of this machine."""
        order = "ORDER BY seen_at DESC LIMIT ?"
        if here:
            return self._where(
                f"scope_id = ? AND place = ? {order}", scope_id, self._db.viewer.place, limit
            )
        return self._where(f"scope_id = ? {order}", scope_id, limit)

    def of_scope(self, scope_id: int) -> list[Session]:
        return self._anyones("scope_id = ? ORDER BY started_at, key", scope_id)

    def cursors(self, session_id: int) -> dict[str, Cursor]:
        sql = "SELECT path, read_to, state FROM transcripts WHERE session_id = ?"
        rows = self._db.rows(sql, session_id)
        return {path: Cursor(path, read_to, json.loads(state)) for path, read_to, state in rows}

    def cursor(self, key: str, path: str) -> Cursor | None:
        """By the session's key, so that it can be asked for together with the session."""
        rows = self._db.rows(
            "SELECT read_to, state FROM transcripts WHERE path = ? AND session_id IN"
            f" (SELECT id FROM sessions WHERE {self._own} AND key = ?)",
            *(path, redacted(key)),
        )
        return Cursor(path, rows[0][0], json.loads(rows[0][1])) if rows else None

    def read_lately(self, scope_id: int, limit: int) -> list[tuple[str, str, int]]:
        """This machine's latest sessions' keys, with each transcript and how far it was read."""
        return self._db.rows(
            "SELECT key, path, read_to FROM (SELECT id, key, seen_at FROM sessions"
            f" WHERE {self._own} AND scope_id = ? AND place = ? ORDER BY seen_at DESC LIMIT ?) s"
            " JOIN transcripts t ON t.session_id = s.id ORDER BY seen_at DESC, path",
            *(scope_id, self._db.viewer.place, limit),
        )

    def watch(self, session_id: int, path: str) -> None:
        row = {"session_id": session_id, "path": Verbatim(path), "read_to": 0, "state": {}}
        insert(self._db, "transcripts", [row], "ON CONFLICT DO NOTHING")

    def save_cursor(self, session_id: int, cursor: Cursor) -> None:
        row = cursor._asdict() | {"session_id": session_id, "path": Verbatim(cursor.path)}
        replace = (
            "ON CONFLICT (session_id, path)"
            " DO UPDATE SET read_to = excluded.read_to, state = excluded.state"
        )
        insert(self._db, "transcripts", [row], replace)

    def blank(self, session: Session, size: Callable[[str], int]) -> None:
        """Drop what is known of its work, and count its transcripts as read to their `size`.

        Without a tick or a ledger it is never pruned, so no later backfill brings it back.
        """
        self.save(session._replace(branch=None, files=(), tick=None))
        self._db.run("UPDATE sessions SET private = '[]' WHERE id = ?", session.id)
        for table in ("ledger", "costs", "checks", "injected_lines", "calls", "stops"):
            self._db.run(f"DELETE FROM {table} WHERE session_id = ?", session.id)
        for cursor in self.cursors(session.id).values():
            self.save_cursor(
                session.id, Cursor(cursor.path, max(cursor.read_to, size(cursor.path)), {})
            )

    def private_marks(self, key: str) -> set[str]:
        sql = f"SELECT private FROM sessions WHERE {self._own} AND key = ?"
        return set(json.loads(self._db.value(sql, redacted(key)) or "[]"))

    def add_private_marks(self, session: Session, marks: set[str]) -> None:
        if not marks <= (known := self.private_marks(session.key)):
            sql = "UPDATE sessions SET private = ? WHERE id = ?"
            self._db.run(sql, json.dumps(sorted(known | marks)), session.id)

    def claimed(self, uuids: Iterable[str]) -> dict[str, int]:
        """Those of these transcript lines that have been read, each with the session that did."""
        keys = {redacted(uuid): uuid for uuid in uuids}
        sql = "SELECT uuid, session_id FROM lines_read WHERE uuid IN ?"
        return {keys[key]: by for key, by in self._db.rows(sql, list(keys))}

    def claim(self, session_id: int, lines: Mapping[str, bool]) -> None:
        """Each line comes with whether to keep it for good."""
        rows = ((redact(uuid), session_id, kept) for uuid, kept in lines.items())
        sql = "INSERT INTO lines_read (uuid, session_id, kept) VALUES (?, ?, ?)"
        self._db.run_each(f"{sql} ON CONFLICT DO NOTHING", sorted(rows))

    def unclaim(self, uuids: list[str]) -> None:
        self._db.run("DELETE FROM lines_read WHERE uuid IN ?", list(map(redact, uuids)))

    def drop_lines(self, scope_id: int, tick: int) -> None:
        self._db.run(
            "DELETE FROM lines_read WHERE kept = 0"
            " AND session_id IN (SELECT id FROM sessions WHERE scope_id = ? AND tick = ?)",
            scope_id,
            tick,
        )

    def drop_commands(self, keys: Iterable[str]) -> None:
        """Drop the open calls and failures, which quote commands and have no id to forget."""
        rows = self._db.rows(
            "SELECT session_id, path, read_to, state FROM transcripts"
            " WHERE session_id IN (SELECT id FROM sessions WHERE key IN ? AND owner = viewer())"
            " AND (instr(state, ?) > 0 OR instr(state, ?) > 0)",
            *(list(keys), '"command"', '"change"'),
        )
        for number, path, read_to, state in rows:
            kept = {k: v for k, v in json.loads(state).items() if k not in ("open", "failures")}
            self.save_cursor(number, Cursor(path, read_to, kept))

    def spent(
        self, scope_id: int, up_to_tick: int, idle_before: float, limit: int
    ) -> list[Session]:
        """A few of the oldest sessions, and of those that never did any work."""
        return self._select(
            "seen_at < ? AND ((scope_id = ? AND tick <= ?) OR (scope_id = ? AND tick IS NULL AND"
            f" (EXISTS (SELECT 1 FROM ledger WHERE session_id = sessions.id) OR NOT {_HAS_READ})))"
            " LIMIT ?",
            *(idle_before, scope_id, up_to_tick, scope_id, limit),
        )

    def prune(self, sessions: Iterable[Session]) -> None:
        """One whose transcript was read stays as a blank, or a backfill would read that again."""
        for session in sessions:
            if not self._db.changed(
                f"DELETE FROM sessions WHERE id = ? AND NOT {_HAS_READ}", session.id
            ):
                self.blank(session, lambda _: 0)

    def starts(self, limit: int) -> list[float]:
        """When the viewer's last sessions began, in any project: the last to be entered first."""
        sql = "SELECT started_at FROM sessions WHERE owner = viewer() ORDER BY id DESC LIMIT ?"
        return self._db.column(sql, limit)

    def last_start(self, scope_id: int, but: str) -> float | None:
        """That of the project's latest other session on this machine, or else of the first ever."""
        ours = "FROM sessions WHERE owner = viewer() AND place = ? AND key != ?"
        given = (self._db.viewer.place, but)
        found: float | None = self._db.value(
            f"SELECT started_at {ours} AND scope_id = ? ORDER BY id DESC LIMIT 1", *given, scope_id
        ) or self._db.value(f"SELECT started_at {ours} ORDER BY id LIMIT 1", *given)
        return found

    def bring_back_to(self, now: float) -> None:
        self._db.run(
            "UPDATE sessions SET seen_at = ? WHERE owner = viewer() AND seen_at > ?", now - 1, now
        )

    def _latest_here(self, clause: str, value: object, since: float, order: str) -> Session | None:
        clause += f" AND place = ? AND seen_at >= ? ORDER BY {order} DESC, id DESC LIMIT 1"
        return next(iter(self._where(clause, value, self._db.viewer.place, since)), None)

    @property
    def _own(self) -> str:
        viewer = self._db.viewer
        # One's own sessions are in projects that one can see, unless a token narrows those.
        granted = f" AND {viewer.reaches('scope_id')}" if viewer.by_token else ""
        return f"owner = viewer(){granted}"

    def _where(self, clause: str, *values: Any) -> list[Session]:
        return self._select(f"{self._own} AND {clause}", *values)

    def _anyones(self, clause: str, *values: Any) -> list[Session]:
        return self._select(f"{self._db.viewer.reaches('scope_id')} AND {clause}", *values)

    def _select(self, clause: str, *values: Any) -> list[Session]:
        sql = f"SELECT {', '.join(Session._fields)} FROM sessions WHERE {clause}"
        return list(map(_session, self._db.rows(sql, *values)))
