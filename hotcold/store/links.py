"""Directed, typed links between memories."""

from collections.abc import Iterable
from typing import NamedTuple

from hotcold.store.database import Database, listed


class Link(NamedTuple):
    """Reads as a sentence: m7 depends_on m3."""

    from_id: int
    relation: str
    to_id: int
    created_at: float


class Links:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, link: Link) -> bool:
        return bool(self._db.run("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?)", *link))

    def remove(self, link: Link) -> None:
        self._db.run("DELETE FROM links WHERE (from_id, relation, to_id) = (?, ?, ?)", *link[:3])

    def touching(self, ids: Iterable[int]) -> list[Link]:
        rows = self._db.rows(
            "SELECT * FROM links WHERE from_id IN (SELECT value FROM json_each(?1))"
            " OR to_id IN (SELECT value FROM json_each(?1)) ORDER BY created_at, from_id, to_id",
            listed(ids),
        )
        return [Link(*row) for row in rows]

    def counts(self, scope_ids: list[int]) -> dict[str, int]:
        """Links of each relation with both ends in these scopes."""
        rows = self._db.rows(
            "SELECT relation, count(*) FROM links CROSS JOIN memories a ON a.id = from_id"
            " CROSS JOIN memories b ON b.id = to_id"
            " WHERE a.scope_id IN (SELECT value FROM json_each(?1))"
            " AND b.scope_id IN (SELECT value FROM json_each(?1)) GROUP BY 1",
            listed(scope_ids),
        )
        return dict(rows)
