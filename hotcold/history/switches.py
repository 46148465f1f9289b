"""Turns capture, or all of hotcold, off for one project."""

import math

from hotcold.core.errors import InputError
from hotcold.core.project import Project, worktrees
from hotcold.history import capture_pauses, catch_up
from hotcold.workspace import Workspace

_MEANINGS = {
    "on": "hotcold and capture are on",
    "no-capture": "capture is off; saving, recall and injection go on",
    "off": "hotcold is off: its hooks are silent and its tools refuse",
}


def set_mode(ws: Workspace, mode: str) -> None:
    # What has been said so far falls under the old mode.
    catch_up.read_noted(ws.home, math.inf)
    catch_up.read_recent(ws, math.inf)
    with ws.store.write():
        ws.store.scopes.set_mode(scope_id := ws.ensure_scope("project"), mode)
        # So that their transcripts are known for this project's, even once they are removed.
        ws.store.scopes.note_places(scope_id, worktrees(ws.project) if ws.project.born else [])
    ws.keep_mode(mode)
    for span in list(ws.home.pauses.spans()) if mode == "on" else ():
        there = Workspace(ws.home, source=ws.source, project=Project(*span.project))
        if span.is_open and there.project_id() == ws.project_id():
            capture_pauses.close(ws.home, span.path)


def share_talk(ws: Workspace, *, shared: bool) -> None:
    if not ws.store.has_teammates:
        raise InputError("Conversations can be shared only on PostgreSQL, and never through git.")
    with ws.store.write():
        ws.store.scopes.share_talk(ws.ensure_scope("project"), shared=shared)


def describe(ws: Workspace) -> str:
    mode = "no-capture" if ws.mode == "on" and not ws.settings.capture else ws.mode
    return f"In {ws.project.name}, {_MEANINGS[mode]}."
