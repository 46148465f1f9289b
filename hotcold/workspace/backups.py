"""Daily snapshots, and backups."""

import os
from contextlib import closing, suppress

from hotcold.core.errors import HotcoldError, InputError, StoreError
from hotcold.core.times import DAY
from hotcold.home import faults
from hotcold.store.sqlite import snapshots
from hotcold.store.sqlite.database import SqliteDatabase
from hotcold.workspace import Workspace

_MOST_SNAPSHOTS = 14
_SMALL_BYTES = 20_000_000


def due(ws: Workspace) -> bool:
    if (
        not ws.home.has_file
        or not ws.settings.snapshot_budget_mb
        or not os.path.exists(ws.home.store_path)
    ):
        return False
    with suppress(FileNotFoundError):
        taken = map(os.path.getmtime, snapshots.listed(ws.home.store_path, ws.now)[:1])
        return abs(ws.now - max(taken, default=0)) >= DAY
    return False


def listed(ws: Workspace) -> list[str]:
    return snapshots.listed(ws.home.store_path, ws.now)


def loss(ws: Workspace) -> str | None:
    """Says so, for as long as the snapshot of a store that lost its contents waits."""
    for path in snapshots.before_loss(ws.home.store_path)[:1] if ws.home.has_file else []:
        return (
            f"The store lost its contents. `hotcold doctor --fix` brings back {path}, and keeps"
            " what was saved since. If you meant to start afresh, delete that file."
        )
    return None


def daily_if_small(ws: Workspace) -> None:
    """For a hook. A larger store is left to the server and the commands, which have no deadline."""
    if due(ws) and ws.store.db.size() < _SMALL_BYTES:
        daily(ws)


def daily(ws: Workspace) -> None:
    """Take today's snapshot if it is due. A failure is told at the next start, not raised."""
    if not due(ws) or not ws.store.memories.highest_id():
        return

    import shutil  # It loads three compressors, and every start comes through this module.

    path = ws.home.store_path
    try:
        if shutil.disk_usage(path).free < 2 * os.path.getsize(path):
            raise StoreError("The disk is nearly full.")
        taken = snapshots.take(ws.store.file, "daily", ws.now)
        os.utime(taken, (ws.now, ws.now))
        if not is_sound(taken, quick=True):
            # A copy of a damaged store must not push out the good ones.
            os.remove(taken)
            raise StoreError("The store is damaged.")
        snapshots.trim(path, ws.settings.snapshot_budget_mb * 10**6, _MOST_SNAPSHOTS, ws.now)
    except (HotcoldError, OSError) as error:
        faults.record(ws.home.path, f"No snapshot was taken. {faults.describe(error)}", ws.now)


def back_up(ws: Workspace, path: str | None) -> str:
    if not path:
        return snapshots.take(ws.store.file, "manual", ws.now)
    if os.path.isdir(path):
        path = os.path.join(path, f"hotcold-{ws.now:.0f}.db")
    if os.path.lexists(path):
        raise InputError(f"{path} already exists. Choose another name.")
    return snapshots.write(ws.store.file, os.path.abspath(path))


def holding(ws: Workspace, uids: list[str] | None) -> list[str]:
    """The copies in the home that may still hold any of these memories; with None, all of them."""
    found = snapshots.drafts(ws.home.store_path)
    for path in snapshots.listed(ws.home.store_path, ws.now):
        try:
            with closing(SqliteDatabase(path, wait=1, as_is=True)) as copy:
                if uids is None or copy.holds_any(uids):
                    found.append(path)
        except HotcoldError:
            found.append(path)
    damaged = os.path.join(ws.home.path, "damaged")
    return found + [os.path.join(top, name) for top, _, names in os.walk(damaged) for name in names]


def purge(ws: Workspace, paths: list[str]) -> None:
    """Delete these copies, after taking a clean one so that the store is not left without."""
    if paths and ws.home.has_file:
        snapshots.take(ws.store.file, "after-purge", ws.now)
    for path in paths:
        with suppress(FileNotFoundError):
            os.remove(path)


def is_sound(path: str, *, quick: bool = False) -> bool:
    with suppress(StoreError), closing(SqliteDatabase(path, wait=1, as_is=True)) as copy:
        return not copy.first_problem(quick=quick)
    return False
