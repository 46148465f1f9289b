"""All that a decision can change about some memories, so that it can be put back exactly."""

from typing import NamedTuple

from hotcold.core.model import Memory, Usage
from hotcold.store.database import Row
from hotcold.store.forgotten import liftable
from hotcold.store.store import Store

_USAGE = ", ".join(Usage._fields[: Usage._fields.index("grace")])
_OF_THEM = "memory_id IN ?"
_TABLES = {
    "history": ("memory_id, at, action, source, detail", _OF_THEM),
    "pins": ("memory_id, owner", _OF_THEM),
    "links": ("from_id, relation, to_id, created_at", "from_id IN ? OR to_id IN ?"),
    "standing": ("memory_id, owner, scope_id, grace, grace_tick, hold", _OF_THEM),
    "usage": (f"memory_id, scope_id, {_USAGE}", _OF_THEM),
    "flags": ("memory_id, flag", _OF_THEM),
    "guard_modes": ("memory_id, owner, mode, guard", _OF_THEM),
    "ledger": ("session_id, kind, memory_id, at, chars", f"{_OF_THEM} AND kind = 'useful'"),
}
# What only an order changes. Sessions change the rest as they go by.
_ORDERED = ("history", "pins", "links", "guard_modes")


class State(NamedTuple):
    """`marks` are the forgotten digests that bear on the memories, with scope and time."""

    memories: dict[int, Memory]
    rows: dict[str, list[Row]]
    marks: list[Row]

    def has_same_orders(self, other: "State") -> bool:
        return self.memories == other.memories and all(
            self.rows[table] == other.rows[table] for table in _ORDERED
        )


def of(store: "Store", ids: list[int], earlier: State | None = None) -> State:
    """With an `earlier` state, it covers the marks of those wordings too."""
    memories = store.memories.get(ids)
    rows = {
        table: sorted(store.db.rows(f"SELECT {columns} FROM {table} WHERE {where}", *given))
        for table, (columns, where) in _TABLES.items()
        for given in [[ids] * where.count("?")]
    }
    wordings = [*memories.values(), *(earlier.memories.values() if earlier else ())]
    digests = [digest for memory in wordings for digest in liftable(memory)]
    sql = "SELECT digest, scope_id, at FROM forgotten WHERE digest IN ?"
    return State(memories, rows, store.db.rows(sql, digests))


def put_back(store: "Store", before: State, after: State, now: State) -> None:
    """Uses that have been counted between `after` and `now` stay."""
    ids = list(before.memories)
    for number, memory in before.memories.items():
        store.memories.replace(now.memories[number], memory)
    for table, (columns, where) in _TABLES.items():
        if table == "usage" and now.rows[table] != after.rows[table]:
            continue
        store.db.run(f"DELETE FROM {table} WHERE {where}", *[ids] * where.count("?"))
        marks = ", ".join("?" for _ in columns.split(","))
        store.db.run_each(f"INSERT INTO {table} ({columns}) VALUES ({marks})", before.rows[table])
    own = {digest for memory in before.memories.values() for digest in liftable(memory)}
    store.forgotten.exchange([row for row in after.marks if row[0] in own], before.marks)
