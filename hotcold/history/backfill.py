"""Learns from the transcripts that the hosts already have. It can be stopped and run again."""

import math
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from hotcold.core.errors import InputError
from hotcold.core.paths import transcript_size
from hotcold.history import capture, capture_pauses, catch_up, housekeeping, transcript
from hotcold.hosts import known
from hotcold.workspace import Workspace, ledger

_BATCH_SECONDS, _PAUSE_SECONDS, _SMALL_BYTES = 0.25, 0.005, 2**21


def of_hosts() -> list[Path]:
    places = (client.transcripts() for client in known.ARCHIVES)
    return _in_order(path for folder, pattern in places for path in Path(folder).glob(pattern))


def find(folder: Path | None) -> list[Path]:
    """With no `folder`, those of every host."""
    if folder is None:
        if found := of_hosts():
            return found
        places = (client.transcripts()[0] for client in known.ARCHIVES)
        raise InputError(f"There are no transcripts at {' or '.join(places)}.")
    if not folder.exists():
        raise InputError(f"There are no transcripts at {folder}.")
    return _in_order([folder] if folder.is_file() else folder.rglob("*.jsonl"))


def unplaced(paths: list[Path]) -> list[Path]:
    """Those that `learn` passes over, since they do not say where their session ran."""
    return [path for path in paths if not transcript.opening(str(path)).folder]


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """Oldest first, so that a fork's copies are known. Subagents' are left out."""
    return sorted(
        (p.absolute() for p in paths if p.is_file() and not transcript.opening(str(p)).aside),
        key=lambda p: p.stat().st_mtime,
    )


def learn(
    ws: Workspace, paths: list[Path], *, only_project: bool
) -> Iterator[tuple[Path, bool | None]]:
    """Yield each transcript, and whether it had anything new: None if it cannot be placed."""
    catch_up.read_noted(ws.home, math.inf)
    waiting = deque(paths)
    while waiting:
        done: list[tuple[Path, bool | None]] = []
        until = time.monotonic() + _BATCH_SECONDS
        # Small ones share a transaction, since each commit writes much the same pages again.
        is_batch = not ws.store.db.first_batch and _is_small(waiting[0])
        with ws.store.write(durable=False) if is_batch else nullcontext():
            while not done or (
                is_batch and waiting and time.monotonic() < until and _is_small(waiting[0])
            ):
                done.append((waiting[0], _learn(ws, waiting.popleft(), only_project)))
        yield from done
        # Or a hook that waits for the store would never find it free.
        time.sleep(_PAUSE_SECONDS * any(fresh for _, fresh in done))


def _is_small(path: Path) -> bool:
    return transcript_size(str(path)) < _SMALL_BYTES


def _learn(ws: Workspace, path: Path, only_project: bool) -> bool | None:
    began, written_at = transcript.opening(str(path)), path.stat().st_mtime
    if not (began.folder and began.session):
        return False
    if not (there := _placed(ws, began, written_at)):
        return False if only_project else None
    is_ours = there.project.root == ws.project.root and there.project_id() == ws.project_id()
    if not there.capturing or (only_project and not is_ours):
        return False
    if not (before := capture.cursor_of(there, str(path)).read_to):
        if written_at < there.store.scopes.pruned_before(there.project_id()):
            return False
        capture_pauses.pass_over_heard(there, str(path))
        if began.branch:
            with ledger.account(there) as page:
                page.update(branch=page.session.branch or began.branch)
    if fresh := capture.read_new(there, str(path), math.inf, past=True).read_to > before:
        housekeeping.after_turn(there, ending=True)
    return fresh


def _placed(ws: Workspace, began: transcript.Opening, written_at: float) -> Workspace | None:
    """In the project that its folder held at the time, which may since have moved or gone."""
    there = Workspace(ws.home, source="capture", folder=began.folder, session=began.session[:200])
    folder, now = os.path.realpath(began.folder), there.asked_for
    is_gone = not os.path.isdir(folder)
    if not there.folder or not (now.born > written_at or (is_gone and not now.marker)):
        return there
    for scope, place in ws.store.scopes.once_in(folder):
        if is_gone or scope.id != there.project_id():
            project = ws.in_scope(scope.id).project._replace(checkout=place)
            return Workspace(ws.home, source="capture", project=project, session=there.session)
    is_any_off = ws.home.pauses.any_switched_off() or any(
        mode != "on" for mode in ws.store.scopes.switches().values()
    )
    return None if is_gone and is_any_off and not there.project_id() else there
