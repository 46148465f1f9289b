"""Daily snapshots, backups and restoring."""

import os
from contextlib import closing, suppress

from hotcold import faults
from hotcold.errors import HotcoldError, InputError, StoreError
from hotcold.service.workspace import Workspace
from hotcold.store import snapshots
from hotcold.store.database import Database
from hotcold.store.store import Store
from hotcold.times import DAY

_MOST_SNAPSHOTS = 14


def due(ws: Workspace) -> bool:
    if not ws.settings.snapshot_budget_mb or not os.path.exists(ws.home.store_path):
        return False
    with suppress(FileNotFoundError):
        taken = map(os.path.getmtime, snapshots.listed(ws.home.store_path)[:1])
        return ws.now - max(taken, default=0) >= DAY
    return False


def listed(ws: Workspace) -> list[str]:
    return snapshots.listed(ws.home.store_path)


def daily(ws: Workspace) -> None:
    """Take today's snapshot if it is due. A failure is told at the next start, not raised."""
    if not due(ws) or not ws.store.memories.highest_id():
        return
    import shutil  # Not at the top: every Stop hook comes through here.

    path = ws.home.store_path
    try:
        if shutil.disk_usage(path).free < 2 * os.path.getsize(path):
            raise StoreError("The disk is nearly full.")
        taken = snapshots.take(ws.store.db, "daily", ws.now)
        os.utime(taken, (ws.now, ws.now))
        try:
            _verify(taken)
        except HotcoldError as error:
            # A copy of a damaged store must not push out the good ones.
            os.remove(taken)
            raise StoreError("The store is damaged.") from error
        snapshots.trim(path, ws.settings.snapshot_budget_mb * 10**6, _MOST_SNAPSHOTS)
    except (HotcoldError, OSError) as error:
        faults.record(ws.home.path, f"No snapshot was taken. {faults.describe(error)}", ws.now)


def back_up(ws: Workspace, path: str | None) -> str:
    if not path:
        return snapshots.take(ws.store.db, "manual", ws.now)
    if os.path.isdir(path):
        path = os.path.join(path, f"hotcold-{ws.now:.0f}.db")
    if os.path.lexists(path):
        raise InputError(f"{path} already exists. Choose another name.")
    return snapshots.write(ws.store.db, os.path.abspath(path))


def restore(ws: Workspace, path: str | None) -> tuple[str, str]:
    """Return the file restored, and where the store as it was has been kept."""
    from hotcold.service import repair

    home = ws.home
    if not (path := path or next(iter(snapshots.listed(home.store_path)), None)):
        raise InputError("There are no snapshots. Name a backup file.")
    if not os.path.isfile(path) or os.path.realpath(path) == os.path.realpath(home.store_path):
        raise InputError(f"{path} is not a backup file.")
    # Through a copy, so that migrating an older format leaves the backup as it is.
    with repair.scratch_store(home, path) as backup:
        if problem := backup.db.first_problem():
            raise InputError(f"{path} is damaged ({problem}). Nothing was changed.")
        if not backup.memories.highest_id():
            raise InputError(f"{path} has never held a memory. Nothing was changed.")
        return path, repair.replace_store(ws, backup, "before-restore")


def holding(ws: Workspace, uids: list[str] | None) -> list[str]:
    """The copies in the home that may still hold any of these memories; with None, all of them."""
    found = snapshots.drafts(ws.home.store_path)
    for path in snapshots.listed(ws.home.store_path):
        try:
            with closing(Database(path, wait=1, as_is=True)) as copy:
                found += [path] * (uids is None or copy.holds_any(uids))
        except HotcoldError:
            found.append(path)
    damaged = os.path.join(ws.home.path, "damaged")
    return found + [os.path.join(top, name) for top, _, names in os.walk(damaged) for name in names]


def purge(ws: Workspace, paths: list[str]) -> None:
    """Delete these copies, after taking a clean one so that the store is not left without."""
    if paths:
        snapshots.take(ws.store.db, "after-purge", ws.now)
    for path in paths:
        with suppress(FileNotFoundError):
            os.remove(path)


def _verify(path: str) -> None:
    with closing(Store(path, wait=1, as_is=True)) as copy:
        if problem := copy.db.first_problem(quick=True):
            raise StoreError(problem)
