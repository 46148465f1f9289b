"""Which guards each user has in force, and the calls that they have stopped."""

import json
from functools import lru_cache
from typing import NamedTuple

from hotcold.core.model import REPOSITORY, Guard, Memory
from hotcold.store.database import Database, as_json
from hotcold.store.rows import insert

# A mode holds only for the guard that it was given to, so one that someone else changes waits.
_MODE = (
    "coalesce((SELECT mode FROM guard_modes g WHERE memory_id = m.id AND g.owner = viewer()"
    f" AND g.guard = m.guard AND m.source != '{REPOSITORY}'), 'waiting')"
)


class Guarded(NamedTuple):
    """`mode` is on, strict, off or waiting."""

    id: int
    scope_id: int
    mode: str
    guard: Guard


class Stop(NamedTuple):
    """`key` tells the call from the session's others.

    `outcome` is open until the turn ends, and then heeded, overridden or, if unknown, told.
    """

    session_id: int
    memory_id: int
    key: str
    at: float
    call: str
    outcome: str = "open"


@lru_cache(maxsize=2000)
def _guard(stored: str) -> Guard:
    return Guard.of(json.loads(stored))


class Guards:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of_active_notes(self, scope_ids: list[int]) -> list[Guarded]:
        """Without the notes' text, since every tool call asks."""
        rows = self._db.rows(
            f"SELECT m.id, m.scope_id, {_MODE}, m.guard FROM memories m INDEXED BY memories_guarded"
            " WHERE m.guard != 'null' AND m.scope_id IN ? AND m.status = 'active'"
            " AND coalesce(m.verdict, '') NOT IN ('outdated', 'wrong')",
            scope_ids,
        )
        return [Guarded(n, scope, mode, _guard(guard)) for n, scope, mode, guard in sorted(rows)]

    def mode(self, memory: Memory) -> str | None:
        sql = f"SELECT {_MODE} FROM memories m WHERE m.id = ?"
        return str(self._db.value(sql, memory.id)) if memory.guard else None

    def set_mode(self, memory: Memory, mode: str) -> None:
        self._db.run("DELETE FROM guard_modes WHERE memory_id = ? AND owner = viewer()", memory.id)
        if memory.guard:
            self._db.run(
                "INSERT INTO guard_modes (memory_id, owner, mode, guard)"
                " VALUES (?, viewer(), ?, ?)",
                *(memory.id, mode, as_json(memory.guard.as_dict())),
            )

    def add_stop(self, stop: Stop) -> None:
        insert(self._db, "stops", [stop._asdict()], "ON CONFLICT DO NOTHING")

    def override(self, session_id: int, memory_id: int, key: str) -> None:
        """Other ways that it tried in the same turn were not heeded either."""
        self._db.run(
            "UPDATE stops SET outcome = 'overridden' WHERE session_id = ? AND memory_id = ?"
            " AND (key = ? OR outcome = 'open')",
            *(session_id, memory_id, key),
        )

    def settle(self, session_id: int) -> list[int]:
        """Its open stops were heeded. Returns their memories."""
        return self._db.column(
            "UPDATE stops SET outcome = 'heeded' WHERE session_id = ? AND outcome = 'open'"
            " RETURNING memory_id",
            session_id,
        )

    def stops(self, memory_ids: list[int]) -> list[tuple[str, Stop]]:
        """The viewer's, each with its session's key, newest first."""
        rows = self._db.rows(
            f"SELECT s.key, {', '.join(f'p.{name}' for name in Stop._fields)} FROM stops p"
            " JOIN sessions s ON s.id = p.session_id WHERE memory_id IN ? AND owner = viewer()"
            " ORDER BY p.at DESC",
            memory_ids,
        )
        return [(row[0], Stop(*row[1:])) for row in rows]
