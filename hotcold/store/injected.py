"""The lines that were put in each session's context."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hotcold.core import text
from hotcold.store import costs
from hotcold.store.database import Database
from hotcold.store.rows import Verbatim, insert


class InjectedLine(NamedTuple):
    """Lines given together share `at` and `moment`. One of the frame has no `reason`.

    `quotes` has the uids of the episodes, deferred items and turns that it tells of.
    """

    session_id: int
    at: float
    moment: str
    position: int
    memory_id: int | None
    reason: str
    text: str
    quotes: str


_COLUMNS = ", ".join(InjectedLine._fields)


class Injected:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, lines: Sequence[InjectedLine]) -> None:
        """Lines that were given together."""
        # What shows a memory was redacted with it, and doing so again is a fifth of a start's work.
        rows = (
            line._asdict() | ({"text": Verbatim(line.text)} if line.memory_id else {})
            for line in lines
        )
        insert(self._db, "injected_lines", rows, "ON CONFLICT DO NOTHING")
        if lines:
            chars = text.width("\n".join(line.text for line in lines))
            costs.add_text(self._db, lines[0].session_id, chars)

    def of_session(self, session_id: int) -> list[InjectedLine]:
        sql = f"SELECT {_COLUMNS} FROM injected_lines WHERE session_id = ? ORDER BY 2, 3, 4"
        return list(map(InjectedLine._make, self._db.rows(sql, session_id)))

    def drop_session(self, scope_id: int, tick: int) -> None:
        self._db.run(
            "DELETE FROM injected_lines"
            " WHERE session_id IN (SELECT id FROM sessions WHERE scope_id = ? AND tick = ?)",
            *(scope_id, tick),
        )

    def drop_showings_of(self, memory_ids: list[int]) -> None:
        self._db.run("DELETE FROM injected_lines WHERE memory_id IN ?", memory_ids)

    def drop_quoting(self, uids: Iterable[str]) -> None:
        if not (gone := set(uids)):
            return
        known = self._db.column("SELECT DISTINCT quotes FROM injected_lines WHERE quotes != ''")
        if found := [quotes for quotes in known if not gone.isdisjoint(quotes.split())]:
            self._db.run("DELETE FROM injected_lines WHERE quotes IN ?", found)
