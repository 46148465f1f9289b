"""Learns from sessions that ran before hotcold did. It can be stopped and run again."""

import math
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple

from hotcold.core import project as projects
from hotcold.core.errors import InputError
from hotcold.core.paths import transcript_size
from hotcold.history import capture, capture_pauses, catch_up, housekeeping, transcript
from hotcold.history.sources import Source
from hotcold.workspace import Workspace, ledger

_BATCH_SECONDS, _PAUSE_SECONDS, _SMALL_BYTES = 0.25, 0.005, 2**21
KNOWN, OF_A_SUBAGENT = "it has been read before", "it is a subagent's"
OF_ANOTHER_PROJECT = "it is another project's"
_UNKNOWN = "it is no transcript as a host wrote it, or does not say which folder its session ran in"
_SWITCHED_OFF = "capture is or was off for it"
_UNPLACED = (
    "its folder is gone, and may have been a worktree of a project that is switched off"
    " (`hotcold switch on --project FOLDER` lets one in)"
)
_PRUNED = "it is older than the sessions that an earlier release kept track of"


class Outcome(NamedTuple):
    """`passed_over` is why nothing was read of it, if nothing was."""

    source: Source
    passed_over: str | None


def learn(ws: Workspace, sources: list[Source], *, only_project: bool) -> Iterator[Outcome]:
    catch_up.read_noted(ws.home, math.inf)
    waiting = deque(sources)
    while waiting:
        done: list[Outcome] = []
        until = time.monotonic() + _BATCH_SECONDS
        # Small ones share a transaction, since each commit writes much the same pages again.
        is_batch = not ws.store.db.first_batch and _is_small(waiting[0])
        with ws.store.write(durable=False) if is_batch else nullcontext():
            while not done or (
                is_batch and waiting and time.monotonic() < until and _is_small(waiting[0])
            ):
                done.append(_outcome(ws, waiting.popleft(), sources, only_project))
        yield from done
        # Or a hook that waits for the store would never find it free.
        time.sleep(_PAUSE_SECONDS * any(not each.passed_over for each in done))


def _is_small(source: Source) -> bool:
    return source.size < _SMALL_BYTES and not source.unpack


def _outcome(ws: Workspace, source: Source, others: list[Source], only_project: bool) -> Outcome:
    try:
        standing_in = source.opened()
        if not source.unpack:
            transcript.opening(source.path)
    except (InputError, OSError) as error:
        return Outcome(source, f"it cannot be read: {getattr(error, 'strerror', None) or error}")
    with standing_in:
        return Outcome(source, _learn(ws, source, others, only_project))


def _learn(ws: Workspace, source: Source, others: list[Source], only_project: bool) -> str | None:
    path, began = source.path, transcript.opening(source.path)
    if began.aside or not (began.folder and began.session):
        return OF_A_SUBAGENT if began.aside else _UNKNOWN
    there = _placed(ws, began, source.written_at, others)
    is_ours = there and (there.project.root, there.project_id()) == (
        ws.project.root,
        ws.project_id(),
    )
    if only_project and not is_ours:
        return OF_ANOTHER_PROJECT
    if not there:
        return _UNPLACED
    if not there.capturing or capture_pauses.was_unheard(there):
        return _SWITCHED_OFF
    if not (before := capture.cursor_of(there, path).read_to):
        if source.written_at < there.store.scopes.pruned_before(there.project_id()):
            return _PRUNED
        if source.unpack and capture_pauses.was_heard(there):
            return KNOWN
        capture_pauses.pass_over_heard(there, path)
        if began.branch:
            with ledger.account(there) as page:
                page.update(branch=page.session.branch or began.branch)
    is_withheld = capture_pauses.extent(ws.home, path) >= transcript_size(path)
    if is_fresh := capture.read_new(there, path, math.inf, past=True).read_to > before:
        housekeeping.after_turn(there, ending=True)
    if is_withheld and not capture_pauses.was_heard(there):
        return _SWITCHED_OFF
    return None if is_fresh and not is_withheld else KNOWN


def _placed(
    ws: Workspace, began: transcript.Opening, written_at: float, others: list[Source]
) -> Workspace | None:
    """In the project that its folder held at the time, which may since have moved or gone."""
    there = Workspace(ws.home, source="capture", folder=began.folder, session=began.session[:200])
    folder, now = os.path.realpath(began.folder), there.asked_for
    is_gone = not os.path.isdir(folder)
    if not there.folder or not (now.born > written_at or (is_gone and not now.marker)):
        return there
    known = (
        ws.in_scope(scope.id).project._replace(checkout=place)
        for scope, place in ws.store.scopes.once_in(folder)
        if is_gone or scope.id != there.project_id()
    )
    clone = _clone(ws, began, others) if is_gone else None
    if project := next(known, clone and clone._replace(checkout=folder)):
        return Workspace(ws.home, source="capture", project=project, session=there.session)
    is_any_off = ws.home.pauses.any_switched_off() or any(
        mode != "on" for mode in ws.store.scopes.switches().values()
    )
    return None if is_gone and is_any_off and not there.project_id() else there


def _clone(
    ws: Workspace, began: transcript.Opening, others: list[Source]
) -> projects.Project | None:
    """A repository on this machine that has the remote, or the commit, that a transcript names."""

    def candidates() -> Iterator[projects.Project]:
        yield ws.project
        yield from (ws.in_scope(scope.id).project for scope in ws.store.scopes.projects())
        # One whose own sessions are yet to be read.
        plain = (each.path for each in others if not each.unpack and os.access(each.path, os.R_OK))
        folders = {transcript.opening(path).folder for path in plain}
        yield from map(projects.containing, filter(os.path.isdir, sorted(folders)))

    remote = projects.normal_remote(began.remote) if began.remote else None
    for each in candidates() if remote or began.commit else ():
        if each.remote == remote if remote else projects.commits_among(each, [began.commit]):
            return each
    return None
