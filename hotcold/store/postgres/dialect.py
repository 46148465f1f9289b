"""Turns the store's shared SQL, and its values, into PostgreSQL's."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

_RESPELLINGS = {
    # Hints to SQLite's planner.
    r"\+(?=m\.)| INDEXED BY \w+|CROSS (?=JOIN \w+ \w+ ON )": "",
    r" NOT IN \?": " != ALL(?)",
    r" IN \?": " = ANY(?)",
    r"json_each\(\?\) (\w+)": r"unnest(?::bigint[]) AS \1 (value)",
    r"\binstr\(": "strpos(",
}


class Statement(NamedTuple):
    sql: str
    values: tuple[Any, ...] = ()


def statement(sql: str, values: Sequence[Any], user: str) -> Statement:
    rendered, names_viewer = _rendered(sql)
    return Statement(rendered, (*map(_storable, values), *([user] if names_viewer else [])))


@lru_cache(maxsize=1000)
def _rendered(sql: str) -> tuple[str, bool]:
    """The statement, and whether the viewer's name follows its other parameters."""
    for pattern, spelling in _RESPELLINGS.items():
        sql = re.sub(pattern, spelling, sql)
    numbers = count(1)
    sql = re.sub(r"\?", lambda _: f"${next(numbers)}", sql)
    return sql.replace("viewer()", f"${next(numbers)}::text"), "viewer()" in sql


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        # PostgreSQL's text cannot hold a NUL.
        return value.replace("\0", "\ufffd")
    if isinstance(value, list):
        # As text, which the server reads as whatever type of array it needs.
        items = (_storable(str(item)).replace("\\", "\\\\").replace('"', '\\"') for item in value)
        return '{"' + '","'.join(items) + '"}' if value else "{}"
    return int(value) if isinstance(value, bool) else value
