"""Reads what no hook got to: a crashed session, a changed document, the talk during an outage.

Transcripts that went unread are noted in plain files, since deleting the cache must lose nothing.
Each note says where its transcript belongs, since the hook that reads it may be in another project.
"""

import json
import os
import time
import zlib
from contextlib import suppress

from hotcold.model import HISTORY
from hotcold.paths import transcript_size
from hotcold.project import Project
from hotcold.service import ledger
from hotcold.service.home import Home
from hotcold.service.workspace import Workspace

# Counted from after the imports, or a slow machine would never get as far as git.
_GIT_SECONDS = 0.5
_SESSIONS_TO_CATCH_UP = 4


def note_unread(ws: Workspace, transcript: str) -> None:
    if ws.session and transcript:
        facts = [
            ws.session,
            transcript,
            ws.asked_for._replace(scope_id=None),
            ws.agent,
            ws.settings.capture,
        ]
        with suppress(OSError):
            os.makedirs(_folder(ws.home), mode=0o700, exist_ok=True)
            name = f"{zlib.crc32(transcript.encode()):08x}{_ending(ws.home)}"
            path = os.path.join(_folder(ws.home), name)
            with open(draft := f"{path}.{os.getpid()}", "w", encoding="utf-8") as file:
                json.dump(facts, file)
            os.replace(draft, path)


def read_noted(home: Home, until: float) -> None:
    """Oldest first, until `until` on the monotonic clock."""
    if home.withheld.take_request_to_claim():
        for span in filter(lambda span: os.path.isfile(span.path), home.withheld.spans()):
            project = Project(*span.project)
            ws = Workspace(home, source="capture", project=project, session=span.session)
            note_unread(ws, span.path)
    names = os.listdir(_folder(home)) if os.path.isdir(_folder(home)) else []
    paths = [os.path.join(_folder(home), name) for name in names if name.endswith(_ending(home))]
    with suppress(FileNotFoundError):  # Another hook is at the same work.
        for path in sorted(paths, key=os.path.getmtime):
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


def expect(ws: Workspace) -> None:
    if project_id := ws.project_id():
        ws.store.expect(
            lambda: ws.store.sessions.read_lately(project_id, _SESSIONS_TO_CATCH_UP),
            lambda: ws.store.scopes.documents_read(project_id),
        )


def note_missed(ws: Workspace, own: str) -> None:
    """Find the project's sessions that could leave no trace, as when the disk was full.

    Their transcripts lie beside this session's `own`, and were written since the last start.
    """
    since = ws.store.sessions.last_start(ws.project_id() or 0, ws.session or "")
    if not (since and own and ws.capturing and os.path.isdir(os.path.dirname(own))):
        return
    since = max(since, ws.home.withheld.set_up_at())
    for entry in os.scandir(os.path.dirname(own)):
        if entry.name.endswith(".jsonl") and entry.path != own and entry.stat().st_mtime > since:
            from hotcold.capture.transcript import opening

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
            from hotcold.service.capture import transcripts

            has_begun = True
            read_to = transcripts.read_new(ws.in_session(key), path, until).read_to
        if read_to < size and time.monotonic() >= until:
            # It may not be among the last sessions for long enough to be finished here.
            note_unread(ws.in_session(key), path)


def refresh_documents(ws: Workspace, until: float) -> None:
    """Read the commits and changes since a bootstrap. Worktrees differ, so they do not."""
    project_id = ws.project_id()
    if project_id and ws.project.checkout and ws.project.checkout == ws.project.root:
        read = ws.store.scopes.documents_read(project_id)
        stamp, _, last_read = read.pop(HISTORY, "").partition(" ")
        if stamp and stamp != ws.stamp_of_head() and ws.capturing and time.monotonic() < until:
            from hotcold.service.capture import history

            history.refresh(ws, project_id, last_read, time.monotonic() + _GIT_SECONDS)
        if changed := [path for path, was in read.items() if ws.stamp_of(path) != was]:
            from hotcold.service.capture import documents

            documents.refresh(ws, project_id, changed, max(until, time.monotonic() + _GIT_SECONDS))


def _read(home: Home, path: str, until: float) -> None:
    from hotcold.service.capture import transcripts

    with open(path, encoding="utf-8") as file:
        session, transcript, project, agent, capture = json.load(file)
    ws = Workspace(home, source="capture", project=Project(*project), session=session)
    ws.agent, ws.settings = agent, ws.settings._replace(capture=capture)
    # The note was made by the session's own hook, and has its branch.
    transcripts.read_new(ws, transcript, until, own=True)


def _folder(home: Home) -> str:
    return os.path.join(home.path, "unread")


def _ending(home: Home) -> str:
    """Marks the notes that are for this store and this user."""
    return f"-{zlib.crc32(f'{home.database} {home.viewer.user}'.encode()):08x}.json"
