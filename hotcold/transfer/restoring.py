"""Puts a backup, or a repaired copy, in the place of the live store."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from hotcold.core.errors import InputError, StoreDamagedError, StoreError
from hotcold.store import migrations, opening
from hotcold.store.sqlite import snapshots
from hotcold.store.sqlite.database import SqliteDatabase
from hotcold.store.store import Store
from hotcold.transfer import forgetting_again
from hotcold.workspace import Workspace
from hotcold.workspace.home import STORE_NAME, Home


class Replaced(NamedTuple):
    """`kept` is where the store as it was now is. `forgotten` memories were left out."""

    kept: str
    forgotten: int


def restore(
    ws: Workspace, path: str | None, *, forgotten_too: bool = False
) -> tuple[str, Replaced]:
    """Return the file restored too."""
    home = ws.home
    if not home.has_file:
        raise InputError("The store is in PostgreSQL. Use pg_restore, or `hotcold import`.")
    if not path:
        with suppress(StoreDamagedError):
            home.upgrade()  # Which notices an emptied store.
    found = [*snapshots.before_loss(home.store_path), *snapshots.listed(home.store_path, ws.now)]
    if not (path := path or next(iter(found), None)):
        raise InputError("There are no snapshots. Name a backup file.")
    if not os.path.isfile(path) or os.path.realpath(path) == os.path.realpath(home.store_path):
        raise InputError(f"{path} is not a backup file.")
    # Through a copy, so that migrating an older format leaves the backup as it is.
    with scratch_file(home, path) as db:
        backup = upgraded(home, db, path)
        if problem := backup.file.first_problem():
            raise InputError(f"{path} is damaged ({problem}). Nothing was changed.")
        if not backup.memories.highest_id():
            raise InputError(f"{path} has never held a memory. Nothing was changed.")
        replaced = replace_store(ws, backup, "before-restore", forgotten_too=forgotten_too)
    return snapshots.release(home.store_path, path), replaced


@contextmanager
def scratch_file(home: Home, copy_of: str | None) -> Iterator[SqliteDatabase]:
    with tempfile.TemporaryDirectory(prefix="repair-", dir=home.path) as folder:
        path = os.path.join(folder, STORE_NAME)
        for suffix in ("", "-wal") if copy_of else ():
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{copy_of}{suffix}", path + suffix)
        with _named(path, copy_of or path):
            db = SqliteDatabase(path, wait=1)
        with closing(db):
            yield db


def upgraded(home: Home, db: SqliteDatabase, origin: str) -> Store:
    store = Store(db)
    with _named(db.path, origin):
        migrations.migrate(store, within=None, progress=home.progress, snapshot=False)
    return store


@contextmanager
def _named(copy: str, origin: str) -> Iterator[None]:
    """Errors name the file that the user knows."""
    try:
        yield
    except StoreError as error:
        raise type(error)(str(error).replace(copy, origin)) from error


def replace_store(ws: Workspace, new: Store, reason: str, *, forgotten_too: bool) -> Replaced:
    """Put `new` in the live store's place."""
    home = ws.home
    there = Workspace(home.over(new), source=ws.source, project=ws.asked_for)
    forgetting_again.keep_switches(there)
    removed = 0 if forgotten_too else forgetting_again.apply(there, home.store_path)
    try:
        sound = not home.store.file.first_problem()
    except StoreDamagedError:
        sound = False
    if sound:
        kept = snapshots.take(home.store.file, reason, ws.now)
        with new.write():
            new.file.reserve_ids(home.store.file.highest_ids())
    else:
        home.close()
        kept = _set_aside(ws)
        # Made here, so that it is not taken for a store that has lost its contents.
        opening.at(home.store_path, wait=30).close()
    with new.write():
        # Or one that has been revoked since would work again.
        new.tokens.revoke([token.id for token in new.tokens.all()], ws.now)
    # Through SQLite, so that other processes with the file open see the change.
    home.store.file.copy_from(new.file)
    with home.store.write():
        home.store.forgotten.save_copy()
    home.pauses.request_claim()
    return Replaced(kept, removed)


def _set_aside(ws: Workspace) -> str:
    os.makedirs(damaged := os.path.join(ws.home.path, "damaged"), exist_ok=True)
    folder = tempfile.mkdtemp(prefix=f"{ws.now:.0f}-", dir=damaged)
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.rename(ws.home.store_path + suffix, os.path.join(folder, STORE_NAME + suffix))
    return folder
