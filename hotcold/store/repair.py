"""Copies what can be read of a damaged store into a new one."""

from collections import Counter
from contextlib import closing, suppress

import apsw

from hotcold.store.sqlite import SqliteDatabase

# In the order that their references need. All other tables are derived.
_TABLES = (
    *("scopes", "memories", "history", "links", "episodes", "tasks", "documents_read"),
    *("pins", "switches", "tokens"),
    *(
        "sessions",
        "transcripts",
        "lines_read",
        "ledger",
        "usage",
        "standing",
        "jobs",
        "spending",
        "embeddings",
    ),
)
_MOST_PROBES = 2_000_000


def salvage(damaged: str, into: SqliteDatabase) -> Counter[str]:
    """Return how many rows of each table were saved. Rows that `into` has already are replaced."""
    saved: Counter[str] = Counter()
    with (
        suppress(apsw.Error),
        closing(apsw.Connection(damaged, apsw.SQLITE_OPEN_READONLY)) as source,
    ):
        # Lets a file that was cut short, or whose schema is partly unreadable, be read at all.
        source.execute("PRAGMA writable_schema = ON")
        highest = _highest_ids(source)
        # Off, or replacing a row would delete those that refer to it.
        into.rows("PRAGMA foreign_keys = OFF")
        with into.write():
            for table in _TABLES:
                saved[table] = _copy(source, into, table, highest.get(table, 0))
            _mend(into, highest)
        into.rows("PRAGMA foreign_keys = ON")
    return saved


def is_whole(damaged: str) -> bool:
    """Whether all that cannot be derived again can still be read."""
    with (
        suppress(apsw.Error, UnicodeDecodeError),
        closing(apsw.Connection(damaged, apsw.SQLITE_OPEN_READONLY)) as source,
    ):
        for table in _TABLES[:-1]:
            for _ in source.execute(f"SELECT * FROM {table} NOT INDEXED"):
                pass
        return True
    return False


def _highest_ids(source: apsw.Connection) -> dict[str, int]:
    with suppress(apsw.Error):
        return {
            str(name): int(str(seq))
            for name, seq in source.execute("SELECT * FROM sqlite_sequence")
        }
    return {}


def _copy(source: apsw.Connection, into: SqliteDatabase, table: str, highest: int) -> int:
    columns = into.column("SELECT name FROM pragma_table_info(?)", table)
    select = f"SELECT {', '.join(columns)} FROM {table} NOT INDEXED"
    insert = f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(columns))})"
    copied, last = 0, 0

    def take(sql: str) -> bool:
        nonlocal copied, last
        try:
            for row in source.execute(sql):
                copied += into.run_if_valid(insert, *row)
                last = row[0] if isinstance(row[0], int) else last
        except (apsw.Error, UnicodeDecodeError):
            return False
        return True

    if not take(select):
        # A scan stops at the first bad page, but a lookup can reach the rows beyond it.
        for number in range(last + 1, min(highest, last + _MOST_PROBES) + 1):
            take(f"{select} WHERE id = {number}")
    return copied


def _mend(db: SqliteDatabase, highest: dict[str, int]) -> None:
    db.run(
        "INSERT INTO scopes (id, kind, name) SELECT DISTINCT scope_id, 'project',"
        " 'recovered-' || scope_id FROM memories WHERE scope_id NOT IN (SELECT id FROM scopes)"
    )
    db.run("UPDATE tasks SET memory_id = NULL WHERE memory_id NOT IN (SELECT id FROM memories)")
    for table in _TABLES:
        for parent, column in db.rows(
            'SELECT "table", "from" FROM pragma_foreign_key_list(?)', table
        ):
            db.run(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT id FROM {parent})")
    db.reserve_ids(highest)
