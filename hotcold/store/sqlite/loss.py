"""Notices that a store had to be made anew where there was one: truncated, or deleted."""

import os
from contextlib import closing, suppress

from hotcold.core.errors import StoreError
from hotcold.home import faults
from hotcold.store.sqlite import snapshots
from hotcold.store.sqlite.database import SqliteDatabase

_WITNESS = "store-created"


def note_creation(db: SqliteDatabase, now: float) -> None:
    """Set the last good snapshot aside, where it does not rotate out."""
    home = os.path.dirname(db.path)
    for path in snapshots.listed(db.path, now):
        with suppress(StoreError), closing(SqliteDatabase(path, wait=1, as_is=True)) as copy:
            highest = copy.highest_ids()
            if copy.first_problem(quick=True) or not highest.get("memories"):
                continue
            with db.write():
                # So that what is saved from now on can join it again.
                db.reserve_ids(highest)
            snapshots.set_aside(path)
            return
    if os.path.exists(witness := os.path.join(home, _WITNESS)):
        faults.record(home, "The store was empty or missing, and there is no snapshot of it.", now)
    with open(witness, "w"):
        pass
