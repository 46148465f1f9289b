"""Transactions in PostgreSQL, in few round trips.

A statement whose answer nobody needs waits, and goes with the next one whose answer is needed.
Nothing outlives a transaction on the server, so a pooler may hand each to another connection.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from hotcold.core.errors import StoreError, StoreUnreachableError
from hotcold.store import database
from hotcold.store.database import Database, Part, Row, known_format, require_format
from hotcold.store.postgres import dialect, locks
from hotcold.store.postgres.connection import Connection, Cursor
from hotcold.store.postgres.dialect import Statement

_NAME = "The database"
_MOST_WAITING = 1000
_SETTINGS = Statement(
    "SELECT set_config('search_path', 'hotcold', TRUE), set_config('jit', 'off', TRUE),"
    " set_config('max_parallel_workers_per_gather', '0', TRUE),"
    # Every query has an index, though statistics from when a table was small may not say so.
    " set_config('enable_seqscan', 'off', TRUE)"
)
_BEGIN_READING = Statement("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
_BEGIN_WRITING = Statement("BEGIN ISOLATION LEVEL READ COMMITTED")
_COMMIT = Statement("COMMIT")
_VERSION = Statement("SELECT version FROM format")
_ON_CONNECTING = Statement(f"SELECT version, {locks.MAY_DRAW_IDS} FROM format")
_RESERVE = "UPDATE format SET highest_memory_id = greatest(highest_memory_id, ?)"


class PostgresDatabase(Database):
    """All of the store is in the schema `hotcold`."""

    is_postgres = is_multi_user = True
    first_batch = 8

    def __init__(self, url: str, wait: float) -> None:
        super().__init__(wait)
        self._connection = Connection(url, wait)
        self._waiting: list[Statement] = []
        # The open transaction's BEGIN, which may still be waiting.
        self._begun: Statement | None = None
        self._is_unchecked = False
        self._may_draw_ids: bool | None = None
        # The parts that the open write holds, or None if it has the whole store.
        self._held: set[Part] | None = None
        self._highest_drawn = 0

    def rows(self, sql: str, *values: Any) -> list[Row]:
        if sql.startswith(("SELECT", "WITH")) or "RETURNING" in sql:
            return self._ask(dialect.statement(sql, values, self.viewer.user))
        self.run(sql, *values)
        return []

    def run(self, sql: str, *values: Any) -> None:
        self.run_each(sql, [values])

    def changed(self, sql: str, *values: Any) -> int:
        self._queue(dialect.statement(sql, values, self.viewer.user))
        return self._send().rowcount

    def run_each(self, sql: str, rows: Sequence[Row]) -> None:
        if rows:
            self._queue(*(dialect.statement(sql, row, self.viewer.user) for row in rows))
            if not self._begun or len(self._waiting) > _MOST_WAITING:
                self._send()

    def interrupt(self) -> None:
        self._connection.interrupt()

    @contextmanager
    def read(self) -> Iterator[None]:
        if self._begun:
            yield
            return
        with self._transaction(_BEGIN_READING):
            yield
            self._queue(_COMMIT)
            self._send()

    def write_any_format(self) -> AbstractContextManager[object]:
        return self._locked(None, checked=False)

    def hold(self, *parts: Part) -> None:
        if self._held is not None and (more := [p for p in parts if p not in self._held]):
            self._held.update(more)
            self._queue(*locks.on_parts(more, self.wait))

    def format(self) -> int:
        # Asked of the catalogue: in a transaction, the cache behind to_regclass can be stale.
        sql = "SELECT 1 FROM pg_tables WHERE schemaname = 'hotcold' AND tablename = 'format'"
        if not self._ask(Statement(sql)):
            return 0
        return known_format(self._ask(_VERSION)[0][0], _NAME)

    def is_current(self) -> bool:
        try:
            ((version, self._may_draw_ids),) = self._ask(_ON_CONNECTING)
        except StoreUnreachableError:
            raise
        except StoreError:
            return False  # It has no tables yet.
        return bool(version == database.FORMAT)

    def set_format(self, version: int) -> None:
        self.run("UPDATE format SET version = ?", version)

    def prepare_empty(self) -> None:
        if (encoding := self._connection.info.parameter_status("server_encoding")) != "UTF8":
            raise StoreError(f"The database's encoding is {encoding}. Create one with UTF8.")
        # Looked for first: even with IF NOT EXISTS, creating it needs a right that may be withheld.
        if not self.value("SELECT 1 FROM pg_namespace WHERE nspname = 'hotcold'"):
            self.script("CREATE SCHEMA hotcold")

    def script(self, sql: str) -> None:
        if self._waiting:
            self._send()
        self._connection.script(sql if self._begun else f"{_SETTINGS.sql}; {sql}")

    def highest_memory_id(self) -> int:
        return int(self.value("SELECT highest_memory_id FROM format"))

    def new_memory_ids(self, count: int) -> list[int] | None:
        if self._held is None:
            return None
        return sorted(row[0] for row in self._ask(*locks.drawing_ids(count)))

    def reserve_memory_ids(self, highest: int) -> None:
        if self._held is None:
            self.run(_RESERVE, highest)
        else:
            # Left until the commit, since all writers queue for that one row.
            self._highest_drawn = max(self._highest_drawn, highest)

    def settle(self) -> None:
        self.script("ANALYZE memories, search, documents, labels, terms, words")

    def size(self) -> int:
        return int(
            self.value(
                "SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
                " WHERE relnamespace = 'hotcold'::regnamespace AND relkind = 'r'"
            )
        )

    def version(self) -> str:
        return f"PostgreSQL {self._connection.info.server_version // 10_000}"

    def close(self, *, checkpoint: bool = True) -> None:
        self._waiting = []
        self._connection.close()

    def _writing(self, durable: bool, parts: Sequence[Part] | None) -> AbstractContextManager[None]:
        if self._may_draw_ids is None and parts is not None and not self._begun:
            self._may_draw_ids = self.value(f"SELECT {locks.MAY_DRAW_IDS}")
        return self._locked(parts if self._may_draw_ids else None, checked=True)

    @contextmanager
    def _locked(self, parts: Sequence[Part] | None, *, checked: bool) -> Iterator[None]:
        if self._begun:
            self.hold(*parts or ())
            yield
            return
        with self._transaction(_BEGIN_WRITING):
            self._queue(*locks.on_store(parts, self.wait), *([_VERSION] if checked else []))
            self._held, self._is_unchecked = None if parts is None else set(parts), checked
            # A write to some parts gets its locks with its first read. This one may guard more
            # than statements.
            if parts is None:
                self._send()
            yield
            self._commit()

    def _commit(self) -> None:
        if self._is_unchecked:
            self._send()
        # After an error that a caller let pass, COMMIT would roll back without a word.
        if not self._connection.is_in_sound_transaction:
            raise StoreError("The database dropped the transaction. Nothing was changed.")
        if self._highest_drawn:
            self._queue(dialect.statement(_RESERVE, [self._highest_drawn], ""))
        try:
            self._queue(_COMMIT)
            self._send()
        except StoreUnreachableError as error:
            raise StoreUnreachableError(
                f"{error} The change may have been made; repeating it is safe."
            ) from None

    @contextmanager
    def _transaction(self, begin: Statement) -> Iterator[None]:
        self._begun = begin
        self._waiting += [begin, _SETTINGS]
        try:
            yield
        except BaseException:
            self._waiting = []
            self._connection.roll_back()
            raise
        finally:
            self._begun, self._held, self._is_unchecked, self._highest_drawn = None, None, False, 0

    def _queue(self, *statements: Statement) -> None:
        self._waiting += statements if self._begun else (_SETTINGS, *statements)

    def _ask(self, *statements: Statement) -> list[Row]:
        """The rows of the last."""
        self._queue(*statements)
        return self._send().fetchall()

    def _send(self) -> Cursor:
        """All that is waiting, in one round trip. Returns the last one's result."""
        statements, self._waiting = self._waiting, []
        is_unchecked, self._is_unchecked = self._is_unchecked, False
        # All writes are in transactions, and none commits in the round trip that begins it.
        repeatable = not self._begun or self._begun in statements
        results = self._connection.exchange(statements, repeatable=repeatable)
        if is_unchecked:
            try:
                require_format(results[statements.index(_VERSION)].fetchall()[0][0], _NAME)
            except StoreError:
                self._connection.close()  # Rolls back, whatever the caller makes of the error.
                raise
        return results[-1]
