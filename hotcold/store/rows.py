"""The way in for rows that hold text. Every value is redacted, so a new column is safe by default.

Tuples, lists and dicts are stored as JSON.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from hotcold.core.text.redact import redact
from hotcold.store.database import Database, Row

Values = Mapping[str, Any]


class Verbatim(str):
    """A key that is looked up again as it is, such as a file's path or a digest."""


def redacted(value: Any) -> Any:
    """Any stored value, with every string in it redacted."""
    if isinstance(value, str):
        return str(value) if isinstance(value, Verbatim) else redact(value)
    if isinstance(value, dict):
        return {redact(key): redacted(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return tuple(map(redacted, value))
    return value


def insert(db: Database, table: str, rows: Iterable[Values], tail: str = "") -> list[Row]:
    """`tail` may hold `ON CONFLICT`, and for a single row `RETURNING`."""
    if not (rows := list(rows)):
        return []
    sql = f"INSERT INTO {table} ({', '.join(rows[0])}) VALUES ({_marks(rows[0])}) {tail}"
    if len(rows) == 1:
        return db.rows(sql, *_stored(rows[0]))
    db.run_each(sql, list(map(_stored, rows)))
    return []


def update(db: Database, table: str, number: int, changes: Values) -> None:
    assignments = ", ".join(f"{name} = ?" for name in changes)
    db.run(f"UPDATE {table} SET {assignments} WHERE id = ?", *_stored(changes), number)


def _marks(row: Values) -> str:
    return ", ".join("?" * len(row))


def _stored(row: Values) -> Row:
    return tuple(
        json.dumps(value, ensure_ascii=False) if isinstance(value, tuple | dict) else value
        for value in map(redacted, row.values())
    )
