"""Rewrites text wherever the store holds it, to take a secret out."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from hotcold.core.filters import Filters
from hotcold.core.model import MAX_CONTENT, STATUSES, Memory
from hotcold.core.text.redact import redact_within
from hotcold.store.store import Store

Change = Callable[[str], str]


class _Table(NamedTuple):
    """`lists` are the columns that hold JSON. `noun` is what the user calls a row."""

    noun: str
    key: tuple[str, ...]
    texts: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()


_TABLES = {
    "episodes": _Table(
        "episode",
        ("id",),
        ("title", "request", "outcome", "summary", "next_step", "failing"),
        ("commands", "failed_commands", "files", "uncommitted"),
    ),
    "tasks": _Table("deferred item", ("id",), ("title", "reason")),
    "history": _Table("history entry", ("memory_id", "at", "action"), lists=("detail",)),
    "injected_lines": _Table("log line", ("session_id", "at", "moment", "position"), ("text",)),
    "checks": _Table("command", ("session_id", "command"), ("command",)),
    "calls": _Table("command", ("session_id", "at", "position"), ("path",), ("runs",)),
    "stops": _Table("command", ("session_id", "memory_id", "key"), ("call",)),
    "guard_modes": _Table("guard", ("memory_id", "owner"), lists=("guard",)),
    "transcripts": _Table("command", ("session_id", "path"), lists=("state",)),
    "sessions": _Table("session", ("id",), lists=("files",)),
    "jobs": _Table("queued job", ("id",), ("text", "error")),
}


class Changed(NamedTuple):
    """The memories as they were, and how many other records there are of each kind."""

    memories: list[Memory]
    others: Counter[str]


def rewrite(
    store: "Store", change: Change, *, dry_run: bool = False, sparing: frozenset[int] = frozenset()
) -> Changed:
    """In all that the viewer can see, but for the memories that it is `sparing`."""
    scope_ids, found = [scope.id for scope in store.scopes.all()], Changed([], Counter())
    for memory in store.memories.each(Filters(scope_ids, statuses=STATUSES)):
        if memory.id not in sparing and (after := changed_memory(memory, change)) != memory:
            found.memories.append(memory)
            if not dry_run:
                content = redact_within(after.content, MAX_CONTENT)
                store.memories.replace(memory, after._replace(content=content))
    for name, table in _TABLES.items():
        for key, values in _rows(store, name, change, sparing):
            found.others[table.noun] += 1
            if not dry_run:
                _save(store, name, key, values)
    if not dry_run and (found.memories or found.others):
        store.index.scrub(found.memories)
        store.db.note_withdrawal()
    return found


def changed_memory(memory: Memory, change: Change) -> Memory:
    return memory._replace(
        content=change(memory.content),
        tags=tuple(dict.fromkeys(map(change, memory.tags))),
        files=tuple(dict.fromkeys(map(change, memory.files))),
        # With a part masked it would check something else.
        guard=memory.guard
        if throughout(memory.guard, change) == throughout(memory.guard, str)
        else None,
    )


def throughout(value: Any, change: Change) -> Any:
    """A JSON value with each of its strings changed. A key that is a plain name stays."""
    if isinstance(value, dict):
        return {
            key if key.isidentifier() else change(key): throughout(item, change)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [throughout(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _rows(
    store: "Store", name: str, change: Change, sparing: frozenset[int]
) -> Iterator[tuple[tuple[Any, ...], dict[str, str]]]:
    """The key of each row that would change, and its new values."""
    table, db = _TABLES[name], store.db
    columns, seen = (*table.texts, *table.lists), db.viewer.reaches("scope_id")
    if name == "episodes":
        seen += f" AND {db.lets_read(name, 'episodes.memory_id')}"
    elif name in ("history", "guard_modes"):
        seen = f"memory_id IN (SELECT id FROM memories m WHERE {seen} AND {db.readable('m')})"
    elif "session_id" in table.key:
        seen = f"session_id IN (SELECT id FROM sessions WHERE {seen})"
    if sparing and name in ("history", "injected_lines", "stops", "guard_modes"):
        seen += f" AND coalesce(memory_id, 0) NOT IN ({', '.join(map(str, sparing))})"
    for row in db.rows(f"SELECT {', '.join((*table.key, *columns))} FROM {name} WHERE {seen}"):
        values = {}
        for column, stored in zip(columns, row[len(table.key) :], strict=True):
            before = json.loads(stored) if column in table.lists else stored
            if (after := throughout(before, change)) != before:
                is_list = column in table.lists
                values[column] = json.dumps(after, ensure_ascii=False) if is_list else after
        if values:
            yield row[: len(table.key)], values


def _save(store: "Store", name: str, key: tuple[Any, ...], values: dict[str, str]) -> None:
    where = " AND ".join(f"{column} = ?" for column in _TABLES[name].key)
    if name == "checks":
        # A masked command is of no use to run.
        store.db.run(f"DELETE FROM checks WHERE {where}", *key)
    else:
        assignments = ", ".join(f"{column} = ?" for column in values)
        store.db.run(f"UPDATE {name} SET {assignments} WHERE {where}", *values.values(), *key)
