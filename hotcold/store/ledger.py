"""What each session was shown and used, and each memory's rolled-up usage."""

from collections.abc import Iterable
from typing import NamedTuple

from hotcold.core.model import EVIDENCE, NOTE_TYPES, SURE_USES, Usage
from hotcold.store import costs
from hotcold.store.database import Database

_PERSONAL = Usage._fields.index("grace")
_SHARED_FIELDS, _PERSONAL_FIELDS = Usage._fields[:_PERSONAL], Usage._fields[_PERSONAL:]
_IS_EVIDENCE = f"kind IN {EVIDENCE!r}"
_IS_CITATION = "kind IN ('cited', 'useful')"


class Entry(NamedTuple):
    """`chars` is the context that a showing took up."""

    session_id: int
    kind: str
    memory_id: int
    at: float
    chars: int = 0


_ENTRY = ", ".join(Entry._fields)
_ENTRY_OF_L = ", ".join(f"l.{field}" for field in Entry._fields)


def _upsert(table: str, key: str, owner: str, fields: tuple[str, ...]) -> str:
    fields = ("scope_id", *fields)
    return (
        f"INSERT INTO {table} ({key}, {', '.join(fields)}) VALUES (?{owner}{', ?' * len(fields)})"
        f" ON CONFLICT ({key}) DO UPDATE SET {', '.join(f'{f} = excluded.{f}' for f in fields)}"
    )


_SAVE_SHARED = _upsert("usage", "memory_id", "", _SHARED_FIELDS)
_SAVE_PERSONAL = _upsert("standing", "memory_id, owner", ", viewer()", _PERSONAL_FIELDS)


class Ledger:
    """Everyone's uses count together. A trial, a promotion or a demotion is the viewer's own."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, entries: Iterable[Entry]) -> None:
        """An entry that is already there takes the later time, and nothing else."""
        self._db.run_each(
            f"INSERT INTO ledger ({_ENTRY}) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (session_id, kind, memory_id)"
            " DO UPDATE SET at = excluded.at WHERE excluded.at > ledger.at",
            list(entries),
        )

    def add_costs(self, shown: Iterable[costs.Cost]) -> None:
        costs.add(self._db, shown)

    def of_sessions(self, session_ids: Iterable[int]) -> list[Entry]:
        sql = f"SELECT {_ENTRY} FROM ledger WHERE session_id IN ? ORDER BY 1, 2, 3"
        return [Entry(*row) for row in self._db.rows(sql, list(session_ids))]

    def kinds(self, session_id: int, memory_id: int) -> set[str]:
        sql = "SELECT kind FROM ledger WHERE session_id = ? AND memory_id = ?"
        return set(self._db.column(sql, session_id, memory_id))

    def of_memory(self, memory_id: int) -> list[tuple[str, Entry]]:
        """Entries with their session's key, newest first."""
        rows = self._db.rows(
            f"SELECT s.key, {_ENTRY_OF_L} FROM ledger l JOIN sessions s ON s.id = l.session_id"
            " WHERE l.memory_id = ? ORDER BY l.at DESC, l.kind",
            memory_id,
        )
        return [(row[0], Entry(*row[1:])) for row in rows]

    def used(self, session_ids: list[int]) -> list[set[int]]:
        """The memories that each of these sessions used."""
        used: dict[int, set[int]] = {session_id: set() for session_id in session_ids}
        for session_id, memory_id in self._db.rows_for(
            f"SELECT session_id, memory_id FROM ledger WHERE session_id IN ? AND {_IS_EVIDENCE}",
            session_ids,
        ):
            used[session_id].add(memory_id)
        return list(used.values())

    def cited(self, memory_ids: Iterable[int]) -> set[int]:
        """Those of these that have been cited, or rated useful."""
        sql = f"SELECT DISTINCT memory_id FROM ledger WHERE memory_id IN ? AND {_IS_CITATION}"
        return set(self._db.column(sql, ids)) if (ids := list(memory_ids)) else set()

    def vouched_for(self, memory_ids: Iterable[int]) -> set[int]:
        """Those of these that the viewer has used, or that two people have."""
        sql = (
            "SELECT memory_id FROM ledger l JOIN sessions s ON s.id = l.session_id"
            f" WHERE memory_id IN ? AND kind IN {SURE_USES!r} GROUP BY memory_id"
            " HAVING count(DISTINCT s.owner) > 1 OR min(s.owner) = viewer()"
        )
        return set(self._db.column(sql, ids)) if (ids := list(memory_ids)) else set()

    def drop_showings(self, scope_id: int, tick: int) -> None:
        """Keep only the evidence and the saves of one old session, which is all a replay needs."""
        old = "session_id IN (SELECT id FROM sessions WHERE scope_id = ? AND tick = ?)"
        self._db.run(
            f"DELETE FROM ledger WHERE {old} AND NOT {_IS_EVIDENCE} AND kind != 'saved'",
            *(scope_id, tick),
        )
        self._db.run(f"DELETE FROM costs WHERE {old}", scope_id, tick)

    def usages(self, memory_ids: Iterable[int]) -> dict[int, Usage]:
        rows = self._db.rows_for(
            f"SELECT u.memory_id, {', '.join(_SHARED_FIELDS)},"
            " grace, coalesce(grace_tick, 0), coalesce(hold, 0.0) FROM usage u"
            " LEFT JOIN standing t ON t.memory_id = u.memory_id AND t.owner = viewer()"
            " WHERE u.memory_id IN ?",
            memory_ids,
        )
        return {row[0]: Usage._make(row[1:]) for row in rows}

    def usage(self, memory_id: int) -> Usage:
        return self.usages([memory_id]).get(memory_id, Usage())

    def save_usage(self, memory_id: int, scope_id: int, usage: Usage) -> None:
        self._db.run(_SAVE_SHARED, memory_id, scope_id, *usage[:_PERSONAL])
        if any(usage[_PERSONAL:]):
            self._db.run(_SAVE_PERSONAL, memory_id, scope_id, *usage[_PERSONAL:])
        else:
            self._db.run("DELETE FROM standing WHERE memory_id = ? AND owner = viewer()", memory_id)

    def recently_used(self, scope_id: int, limit: int) -> list[tuple[int, int]]:
        """The last tick and the id of the latest memories used, latest first.

        Talk counts only if it was cited. Stores of format 1 credited it for shared words.
        """
        return self._db.rows(
            "SELECT last_tick, memory_id FROM usage u WHERE scope_id = ? AND uses > 0"
            f" AND ((SELECT memory_type FROM memories WHERE id = u.memory_id) IN {NOTE_TYPES!r}"
            f" OR EXISTS (SELECT 1 FROM ledger WHERE memory_id = u.memory_id AND {_IS_CITATION}))"
            " ORDER BY last_tick DESC, memory_id DESC LIMIT ?",
            scope_id,
            limit,
        )

    def in_grace(
        self, scope_id: int, trials_after: int, promotions_after: int, limit: int
    ) -> list[int]:
        """The latest of those put on trial, and of those promoted, after these ticks."""
        some = (
            "SELECT memory_id FROM (SELECT memory_id FROM standing WHERE scope_id = ?"
            " AND owner = viewer() AND grace = ? AND grace_tick > ?"
            " ORDER BY grace_tick DESC, memory_id DESC LIMIT ?) latest"
        )
        return self._db.column(
            f"{some} UNION ALL {some}",
            *(scope_id, "trial", trials_after, limit),
            *(scope_id, "promoted", promotions_after, limit),
        )
