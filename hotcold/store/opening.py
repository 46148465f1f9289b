"""Opens a store in today's format."""

from hotcold.core.errors import StoreError
from hotcold.store.database import Database, Progress
from hotcold.store.sqlite.database import SqliteDatabase
from hotcold.store.store import Store


def connect(url: str, wait: float) -> Database:
    try:
        from hotcold.store.postgres.database import PostgresDatabase
    except ImportError as error:
        raise StoreError(
            "database_url needs the `postgres` extra, which is not installed."
        ) from error
    return PostgresDatabase(url, wait)


def current(
    db: Database,
    *,
    within: float | None = None,
    progress: Progress | None = None,
    snapshot: bool = True,
) -> Store:
    """See `migrations.migrate` for the options. On failure the database is closed."""
    store = Store(db)
    try:
        if not db.is_current():
            # The steps hold every released schema, and are needed once in a store's life.
            from hotcold.store.migrations import migrate

            migrate(store, within=within, progress=progress, snapshot=snapshot)
    except BaseException:
        db.close(checkpoint=False)
        raise
    return store


def at(path: str, wait: float) -> Store:
    return current(SqliteDatabase(path, wait))
