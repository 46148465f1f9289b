"""Reads what no hook got to: a crashed session, or the talk during an outage."""

import json
import os
import time
from contextlib import suppress

from hotcold.core.paths import transcript_size
from hotcold.core.project import Project
from hotcold.history.capture_pauses import note_unread, unread
from hotcold.store.sessions import Cursor
from hotcold.workspace import Workspace, ledger
from hotcold.workspace.home import Home

_SESSIONS_TO_CATCH_UP = 4


def read_noted(home: Home, until: float) -> None:
    """Oldest first, until `until` on the monotonic clock."""
    if home.pauses.take_request_to_claim():
        for span in filter(lambda span: os.path.isfile(span.path), home.pauses.spans()):
            project = Project(*span.project)
            ws = Workspace(home, source="capture", project=project, session=span.session)
            note_unread(ws, span.path)
    with suppress(FileNotFoundError):  # Another hook is at the same work.
        for path in sorted(unread(home), key=os.path.getmtime):
            # A transcript that cannot be read now never will be. The store's own errors pass.
            with suppress(OSError, ValueError):
                _read(home, path, until)
            if time.monotonic() >= until:
                break
            os.remove(path)


def watch(ws: Workspace, transcript: str) -> None:
    """Note where the session's transcript is, in case no later hook of its own runs."""
    if transcript:
        with ledger.account(ws) as page:
            ws.store.sessions.watch(page.session.id, transcript)


def note_missed(ws: Workspace, own: str) -> None:
    """Find the project's sessions that could leave no trace, as when the disk was full.

    Their transcripts lie beside this session's `own`, and were written since the last start.
    """
    since = ws.store.sessions.last_start(ws.project_id() or 0, ws.session or "")
    if not (since and own and ws.capturing and os.path.isdir(os.path.dirname(own))):
        return
    since = max(since, ws.home.pauses.set_up_at())
    for entry in os.scandir(os.path.dirname(own)):
        if entry.name.endswith(".jsonl") and entry.path != own and entry.stat().st_mtime > since:
            from hotcold.history.transcript import opening

            began = opening(entry.path)
            key = began.session[:200]
            if began.folder and key and not (began.aside or ws.store.sessions.find(key)):
                there = Workspace(ws.home, source="capture", folder=began.folder, session=key)
                if there.asked_for.root == ws.asked_for.root:
                    note_unread(there, entry.path)


def read_recent(ws: Workspace, until: float) -> None:
    """Finish the transcripts of the project's last sessions, which may have crashed."""
    if not (project_id := ws.project_id()):
        return
    has_begun = False
    for key, path, read_to in ws.store.sessions.read_lately(project_id, _SESSIONS_TO_CATCH_UP):
        if (size := transcript_size(path)) in (0, read_to):
            continue
        # One step is always taken, since merely asking a distant database can use up the time.
        if not has_begun or time.monotonic() < until:
            has_begun = True
            read_to = read_on(ws.in_session(key), path, until).read_to
        if read_to < size and time.monotonic() >= until:
            # It may not be among the last sessions for long enough to be finished here.
            note_unread(ws.in_session(key), path)


def read_on(ws: Workspace, transcript: str, until: float, **how: bool) -> Cursor:
    # Most starts have nothing to read, and this import would double their time.
    from hotcold.history import capture

    return capture.read_new(ws, transcript, until, **how)


def _read(home: Home, path: str, until: float) -> None:
    with open(path, encoding="utf-8") as file:
        session, transcript, project, agent, captured = json.load(file)
    ws = Workspace(home, source="capture", project=Project(*project), session=session)
    ws.agent, ws.captures_anywhere = agent, captured
    # The note was made by the session's own hook, and has its branch.
    read_on(ws, transcript, until, own=True)
