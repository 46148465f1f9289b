"""One connection to the SQLite file, its transactions, and its errors in the user's terms."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any

import apsw

from hotcold.core.errors import StoreBusyError, StoreDamagedError, StoreError
from hotcold.store.database import Database, Row, as_json, known_format, require_format

_APPLICATION_ID = 0x686F7463  # "hotc"
_SHORT_LOG_BYTES = 2**20
_FAULTS = {
    apsw.FullError: "cannot grow: the disk is full",
    (apsw.ReadOnlyError, apsw.CantOpenError): "cannot be written. Check the folder's permissions",
    apsw.IOError: "met a disk error. Check the free space",
}


def _rendered(sql: str) -> str:
    return sql.replace("IN ?", "IN (SELECT value FROM json_each(?))")


def _bound(values: Sequence[Any]) -> list[Any]:
    return [as_json(value) if type(value) is list else value for value in values]


def _frozen(path: str) -> apsw.Connection:
    """SQLite reads a file in WAL mode only with its -shm, which it cannot make here."""
    from pathlib import Path  # Hooks have no other use for it.

    flags, url = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI, Path(path).absolute().as_uri()
    if not os.path.exists(f"{path}-wal"):
        return apsw.Connection(f"{url}?immutable=1", flags)
    if os.path.exists(f"{path}-shm"):
        return apsw.Connection(url, flags)
    # A connection that has the file to itself keeps the log's index in its own memory.
    unlocked = "win32-none" if os.name == "nt" else "unix-none"
    connection = apsw.Connection(url, flags, unlocked)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


class SqliteDatabase(Database):
    """Opens the file, creating it if need be. One opened `as_is`, a snapshot, is only read.

    So is one in a folder that cannot be written.
    """

    def __init__(self, path: str, wait: float, *, as_is: bool = False) -> None:
        super().__init__(wait)
        self.path = path
        self._durable: bool | None = None
        self._is_interrupted = False
        self._before_commit: set[Callable[[], None]] = set()
        is_frozen = os.path.exists(path) and not os.access(os.path.dirname(path) or ".", os.W_OK)
        try:
            if is_frozen:
                self._connection = _frozen(path)
            else:
                writing = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
                self._connection = apsw.Connection(
                    path, apsw.SQLITE_OPEN_READONLY if as_is else writing
                )
        except apsw.Error as error:
            raise self._explained(error) from error
        try:
            self._connection.set_busy_handler(self._keep_waiting)
            # Or a statement is planned again for each value given to it, in case a partial index
            # fits. One that needs such an index must spell its condition out.
            self._connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
            # Constant within a statement, which lets an index be used.
            self._connection.create_scalar_function(
                "viewer", lambda *_: self.viewer.user, 0, deterministic=True
            )
            if is_frozen:
                self._format_on_connecting = self.format()
            elif not as_is:
                self._prepare()
        except BaseException:
            self._connection.close()
            raise

    def close(self, *, checkpoint: bool = True) -> None:
        """A hook skips the checkpoint: it waits on the disk, and the log is just as safe."""
        with suppress(OSError):
            # The next process to open the file alone reads the whole log, so it is kept short.
            if not checkpoint and os.path.getsize(f"{self.path}-wal") < _SHORT_LOG_BYTES:
                self._connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        self._connection.close()

    def interrupt(self) -> None:
        self._is_interrupted, self._give_up_at = True, 0.0
        with suppress(apsw.Error):
            self._connection.interrupt()

    def rows(self, sql: str, *values: Any) -> list[Row]:
        if self._is_interrupted and sql != "ROLLBACK":
            raise self._explained(apsw.InterruptError())
        try:
            return self._connection.execute(_rendered(sql), _bound(values)).fetchall()
        except apsw.Error as error:
            raise self._explained(error) from error

    def changed(self, sql: str, *values: Any) -> int:
        self.rows(sql, *values)
        return self._connection.changes()

    def run_each(self, sql: str, rows: Sequence[Row]) -> None:
        try:
            self._connection.executemany(sql, rows).fetchall()
        except apsw.Error as error:
            raise self._explained(error) from error

    def script(self, sql: str) -> None:
        try:
            self._connection.execute(sql).fetchall()
        except apsw.Error as error:
            raise self._explained(error) from error

    def format(self) -> int:
        ((version, application, tables),) = self.rows(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != _APPLICATION_ID:
            raise StoreError(f"{self.path} is not a hotcold store. Move it, or set HOTCOLD_HOME.")
        return known_format(version, self.path)

    def before_commit(self, action: Callable[[], None]) -> None:
        """It is done once, still under the write lock."""
        self._before_commit.add(action)

    def set_format(self, version: int) -> None:
        self.rows(f"PRAGMA user_version = {version}")

    def write_any_format(self) -> AbstractContextManager[None]:
        return self._locked(durable=True)

    @contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        """Past it, a statement is interrupted with `TimeoutError`."""
        until = time.monotonic() + seconds

        def check() -> bool:
            if time.monotonic() > until:
                raise TimeoutError
            return False

        self._connection.set_progress_handler(check, 1000)
        try:
            yield
        finally:
            self._connection.set_progress_handler(None)

    @contextmanager
    def _writing(self, durable: bool, parts: object) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        with self._locked(durable):
            require_format(self.value("PRAGMA user_version"), self.path)
            yield

    @contextmanager
    def _locked(self, durable: bool) -> Iterator[None]:
        if durable != self._durable and not self._connection.in_transaction:
            self.rows(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._durable = durable
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def read(self) -> Iterator[None]:
        with self._transaction("BEGIN"):
            yield

    def highest_memory_id(self) -> int:
        return int(self.value("SELECT seq FROM sqlite_sequence WHERE name = 'memories'") or 0)

    def reserve_memory_ids(self, highest: int) -> None:
        if highest > self.highest_memory_id():
            self.reserve_ids({"memories": highest})

    def size(self) -> int:
        return os.path.getsize(self.path)

    def size_with_log(self) -> int:
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def version(self) -> str:
        return f"SQLite {apsw.sqlite_lib_version()}"

    def first_problem(self, *, quick: bool = False) -> str | None:
        found = str(self.value(f"PRAGMA {'quick' if quick else 'integrity'}_check(1)"))
        return None if found == "ok" else " ".join(found.split())

    def copy_to(self, path: str) -> None:
        """A consistent copy in one file, while other processes go on writing."""
        try:
            with closing(apsw.Connection(path)) as copy:
                with copy.backup("main", self._connection, "main") as backup:
                    backup.step()
                copy.execute("PRAGMA journal_mode = DELETE").fetchall()
        except apsw.Error as error:
            raise StoreError(f"{path} could not be written: {error}.") from error

    def copy_from(self, other: "SqliteDatabase") -> None:
        self.format()  # A newer hotcold may have upgraded it since this one connected.
        try:
            with self._connection.backup("main", other._connection, "main") as backup:
                backup.step()
        except apsw.Error as error:
            raise self._explained(error) from error
        self.on_withdrawal()

    def holds_any(self, uids: list[str]) -> bool:
        return bool(self.value("SELECT 1 FROM memories WHERE uid IN ? LIMIT 1", uids))

    def highest_ids(self) -> dict[str, int]:
        return dict(self.rows("SELECT name, seq FROM sqlite_sequence"))

    def reserve_ids(self, highest: dict[str, int]) -> None:
        """Never give out these ids again, though the rows that had them are gone."""
        ours = self.highest_ids()
        for table, number in highest.items():
            self.run("DELETE FROM sqlite_sequence WHERE name = ?", table)
            sql = "INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)"
            self.run(sql, table, max(number, ours.get(table, 0)))

    def run_if_valid(self, sql: str, *values: Any) -> bool:
        try:
            self._connection.execute(sql, values).fetchall()
        except (apsw.ConstraintError, apsw.MismatchError):
            return False
        except apsw.Error as error:
            raise self._explained(error) from error
        return True

    def empty_log(self) -> bool:
        """Move the WAL into the file and cut it to nothing. A long reader can prevent that."""
        with self.waiting(3), suppress(StoreBusyError):
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        return False

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.rows(begin)
        try:
            yield
            for action in self._before_commit:
                action()
            self.rows("COMMIT")
        finally:
            self._before_commit.clear()
            if self._connection.in_transaction:
                self.rows("ROLLBACK")

    def _keep_waiting(self, attempts: int) -> bool:
        # SQLite's own handler backs off to 100 ms, which starves a waiter behind busy writers.
        if not attempts:
            self._give_up_at = time.monotonic() + self.wait
        time.sleep(0.002)
        return time.monotonic() < self._give_up_at

    def _prepare(self) -> None:
        self._format_on_connecting = self.format()
        self.rows("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")
        self.rows("PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = -16000")
        self._enter_wal()

    def _enter_wal(self) -> None:
        # SQLite skips the busy handler here when two processes create the file together.
        attempts = 0
        while True:
            try:
                self.rows("PRAGMA journal_mode = WAL")
                return
            except StoreBusyError:
                if not self._keep_waiting(attempts):
                    raise
                attempts += 1

    def _explained(self, error: apsw.Error) -> StoreError:
        if isinstance(error, apsw.InterruptError):
            return StoreError("It was stopped, since the host would wait no longer.")
        if isinstance(error, apsw.BusyError):
            return StoreBusyError(f"Another process is holding {self.path}. Try again shortly.")
        broken = any(sign in str(error) for sign in ("fts5", "no such table", "vtable"))
        if broken or isinstance(error, apsw.CorruptError | apsw.NotADBError):
            return StoreDamagedError(
                f"The store {self.path} is damaged. Run `hotcold doctor --fix`."
            )
        for kinds, problem in _FAULTS.items():
            if isinstance(error, kinds):  # type: ignore[arg-type]
                return StoreError(f"The store {self.path} {problem}.")
        return StoreError(f"{os.path.basename(self.path)}: {error}. Run `hotcold doctor`.")
