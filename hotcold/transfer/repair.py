"""`doctor --fix`: rebuilds what is derived, and saves what it can of a damaged store."""

import os
import shutil
from contextlib import ExitStack, suppress

from hotcold.core import text
from hotcold.core.errors import StoreDamagedError, StoreError
from hotcold.home import faults
from hotcold.store import database, migrations
from hotcold.store.sqlite import repair, snapshots
from hotcold.store.store import Store
from hotcold.transfer import interchange
from hotcold.transfer.restoring import replace_store, restore, scratch_file, upgraded
from hotcold.workspace import Workspace, backups


def fix(ws: Workspace, *, forgotten_too: bool = False) -> str:
    """Return what was done."""
    shutil.rmtree(os.path.join(ws.home.path, "cache"), ignore_errors=True)
    try:
        sound = not ws.store.db.first_problem()
        indexed = rebuild(ws.store) if sound else None
    except StoreDamagedError:
        indexed = None
    if indexed is not None and backups.loss(ws):
        faults.clear(ws.home.path)
        return _undo_loss(ws, forgotten_too)
    report = (
        _salvage(ws, forgotten_too)
        if indexed is None
        else f"Rebuilt the cache, and the index of {text.memories(indexed)}."
    )
    faults.clear(ws.home.path)
    return report


def _undo_loss(ws: Workspace, forgotten_too: bool) -> str:
    since = [
        ("the emptied store", line)
        for line in interchange.export(ws)
        if line.get("record") != "forgotten"
    ]
    path, _ = restore(ws, None, forgotten_too=forgotten_too)
    joined = interchange.import_records(
        Workspace(ws.home, source=ws.source, project=ws.asked_for), since
    )
    return (
        f"The store had lost its contents. Restored {os.path.basename(path)}, and kept"
        f" {text.memories(joined.imported)} saved since. Changes between the two are lost."
    )


def _salvage(ws: Workspace, forgotten_too: bool) -> str:
    """Rows are saved in the file's own format, so that the migrations then see them all."""
    home, damaged = ws.home, ws.home.store_path
    home.close()
    version = repair.format_of(damaged)
    with ExitStack() as stack:
        db = stack.enter_context(scratch_file(home, None))
        migrations.create(db, version)
        saved = repair.salvage(damaged, db)
        whole = saved.whole
        if base := None if whole else _snapshot_for(damaged, version, ws.now):
            db = stack.enter_context(scratch_file(home, base))
            if db.format() < version:
                upgraded(home, db, base)
            saved = repair.salvage(damaged, db)
        new = upgraded(home, db, damaged)
        total = rebuild(new)
        kept, removed = replace_store(ws, new, "before-repair", forgotten_too=forgotten_too)
        total -= removed
    report = f"The store was damaged. {text.memories(saved.memories)} could be read"
    if whole:
        report += ", and nothing is lost"
    elif base:
        report += f". Gaps, among them {text.memories(total - saved.memories)}, were filled from "
        report += f"{os.path.basename(base)}; later changes there are lost"
    else:
        report += "; the unreadable records are lost, as there is no snapshot"
    if saved.stand_ins:
        report += f". Records whose project could not be read are in {', '.join(saved.stand_ins)}"
        report += "; `hotcold adopt NAME` moves them to the project where it is run"
    return f"{report}. The damaged file is kept in {kept}."


def _snapshot_for(damaged: str, version: int, now: float) -> str | None:
    """The newest sound one that rows of this format fit into. Upgrades end only at today's."""
    for path in filter(backups.is_sound, snapshots.listed(damaged, now)):
        with suppress(StoreError):
            if repair.format_of(path) >= version or version == database.FORMAT:
                return path
    return None


def rebuild(store: Store) -> int:
    """One transaction, so that searches never see half an index. Returns the memories indexed."""
    with store.write():
        total = store.rebuild_index()
    store.db.settle()
    return total


def rebuild_if_needed(ws: Workspace) -> int:
    """Rebuilding keeps other writers waiting, so it is not done for nothing."""
    return 0 if ws.store.index.is_sound() else rebuild(ws.store)
