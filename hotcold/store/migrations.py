"""The steps from an empty database to today's format, and who may take them when."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from typing import NamedTuple

from hotcold.core.errors import MigrationPendingError, StoreBusyError, StoreDamagedError
from hotcold.store.database import Database, Progress, Viewer
from hotcold.store.formats import format_1_postgres, format_1_sqlite, format_2, format_3
from hotcold.store.sqlite import snapshots
from hotcold.store.sqlite.database import SqliteDatabase
from hotcold.store.store import Store


class Step(NamedTuple):
    """`python` runs after the SQL of all pending steps, as the store's parts know only today's
    tables. They show it every user's scopes."""

    name: str
    sqlite: str
    postgres: str
    python: Callable[[Store, Progress], None] | None = None


# Step N makes format N. Append only, and raise `database.FORMAT` to match.
STEPS = [
    Step("the first tables", format_1_sqlite.SQL, format_1_postgres.SQL),
    Step(format_2.NAME, format_2.SQLITE, format_2.POSTGRES, format_2.fill),
    Step(format_3.NAME, format_3.SQLITE, format_3.POSTGRES, format_3.fill),
]

# What a caller with a deadline takes on: a small file, and hardly any wait for the lock.
_SMALL_BYTES = 2_000_000
_HURRIED_WAIT_SECONDS = 0.2
# Someone who is told what is going on can wait for another process's migration.
_WATCHED_WAIT_SECONDS = 300
_PENDING = (
    "The store is waiting to be upgraded for this version. The server does that as it starts, "
    "and so does `hotcold status`."
)


class _Everyone(Viewer):
    def sees(self, scope: str) -> str:
        return "TRUE"


def migrate(
    store: Store, *, within: float | None, progress: Progress | None, snapshot: bool
) -> None:
    """Take all pending steps in one transaction, with their version.

    A caller that has only `within` seconds always gets a new store, but an upgrade only if that
    surely fits. Otherwise nothing changes, and `MigrationPendingError` is raised.
    """
    db = store.db
    if not db.format():
        with db.write_any_format():
            # Another process may have made it while this one waited for the lock.
            if not db.format():
                _run_sql(db, STEPS, _quiet)
                db.set_format(len(STEPS))
                store.is_new = True
    if db.format() == len(STEPS):
        return
    if within is None:
        with _turn(db, progress):
            _upgrade(store, progress or _quiet, snapshot)
    else:
        _upgrade_in_a_hurry(store, within)
    # The log still has any secret that was masked.
    with db.waiting(0):
        db.empty_log()
    db.on_withdrawal()


def create(db: Database, version: int) -> None:
    """Give an empty database the tables of a format, so that rows of that format fit in it."""
    with db.write_any_format():
        _run_sql(db, STEPS[:version], _quiet)
        db.set_format(version)


def _upgrade_in_a_hurry(store: Store, seconds: float) -> None:
    db = store.db
    # A team's database may be far away, and altering a table waits for all who are reading it.
    if not (seconds and isinstance(db, SqliteDatabase) and db.size_with_log() <= _SMALL_BYTES):
        raise MigrationPendingError(_PENDING)
    try:
        with db.waiting(_HURRIED_WAIT_SECONDS), db.write_any_format(), db.time_limit(seconds):
            # Its snapshot shows that an attempt was cut short, as this one would be.
            if snapshots.taken_for(db.path, _reason(db.format())) and db.format() < len(STEPS):
                raise MigrationPendingError(_PENDING)
            _upgrade(store, _quiet, snapshot=True)
    except (StoreBusyError, TimeoutError):
        raise MigrationPendingError(_PENDING) from None


@contextmanager
def _turn(db: Database, progress: Progress | None) -> Iterator[None]:
    """The write lock."""
    give_up_at, told = time.monotonic() + _WATCHED_WAIT_SECONDS, False
    with ExitStack() as held:
        while True:
            try:
                with db.waiting(1) if progress else nullcontext():
                    held.enter_context(db.write_any_format())
                break
            except StoreBusyError:
                if not progress or time.monotonic() > give_up_at:
                    raise
                if not told:
                    progress("Waiting for another process, which may be upgrading the store.")
                    told = True
        yield


def _upgrade(store: Store, progress: Progress, snapshot: bool) -> None:
    """Call with the write lock, since another process may have done it meanwhile."""
    if (found := store.db.format()) == len(STEPS):
        return
    progress(f"Upgrading the store from format {found} to {len(STEPS)}.")
    if snapshot and isinstance(store.db, SqliteDatabase):
        progress("Checking it, and taking a snapshot.")
        _keep_a_copy(store.db, _reason(found))
    _take_steps(store, found, progress)
    progress("Saving the upgraded store.")


def _keep_a_copy(db: SqliteDatabase, reason: str) -> None:
    # A copy of a damaged store would be the one that `restore` picks.
    if db.first_problem(quick=True):
        raise StoreDamagedError(f"The store {db.path} is damaged. Run `hotcold doctor --fix`.")
    # SQLite will not copy through a connection that is writing.
    with closing(SqliteDatabase(db.path, wait=1, as_is=True)) as reader:
        snapshots.take_only(reader, reason, time.time())


def _reason(version: int) -> str:
    return f"format-{version}"


def _take_steps(store: Store, found: int, progress: Progress) -> None:
    db, steps = store.db, STEPS[found:]
    _run_sql(db, steps, progress)
    viewer, db.viewer = db.viewer, _Everyone()
    try:
        with db.with_everyones_talk():
            for step in steps:
                if step.python:
                    progress(f"Filling in {step.name}.")
                    step.python(store, progress)
    finally:
        db.viewer = viewer
    db.set_format(len(STEPS))


def _run_sql(db: Database, steps: list[Step], progress: Progress) -> None:
    if not db.format():
        db.prepare_empty()
    for step in steps:
        if sql := step.postgres if db.is_postgres else step.sqlite:
            progress(f"Making room for {step.name}.")
            db.script(sql)


def _quiet(message: str) -> None:
    pass
