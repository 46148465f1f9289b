"""What each caller was last shown that an order would change, until they confirm it."""

import json
from typing import Any, NamedTuple

from hotcold.store.database import Database


class Preview(NamedTuple):
    """`scope_id` is the project that it was asked in, or 0."""

    scope_id: int
    at: float
    shown: Any


class Previews:
    def __init__(self, db: Database) -> None:
        self._db = db

    def keep(self, request: str, preview: Preview, *, dropping_before: float) -> None:
        self._db.run("DELETE FROM previews WHERE at < ?", dropping_before)
        self.remove(request, preview.scope_id)
        self._db.run(
            "INSERT INTO previews (owner, request, scope_id, at, shown)"
            " VALUES (viewer(), ?, ?, ?, ?)",
            *(request, preview.scope_id, preview.at, json.dumps(preview.shown)),
        )

    def of(self, request: str, since: float) -> list[Preview]:
        sql = "SELECT scope_id, at, shown FROM previews WHERE owner = viewer() AND request = ?"
        rows = self._db.rows(f"{sql} AND at >= ? ORDER BY at DESC", request, since)
        return [Preview(scope_id, at, json.loads(shown)) for scope_id, at, shown in rows]

    def remove(self, request: str, scope_id: int) -> None:
        sql = "DELETE FROM previews WHERE owner = viewer() AND request = ? AND scope_id = ?"
        self._db.run(sql, request, scope_id)
