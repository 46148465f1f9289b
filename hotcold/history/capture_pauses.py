"""Marks transcripts that went unread, and the parts that were written while capture was off.

Both are plain files: the store may be what failed, and deleting the cache must lose nothing.
"""

import json
import os
import zlib
from contextlib import suppress

from hotcold.core.paths import transcript_size, write_whole
from hotcold.home.pauses import Span
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

# Names the cursor that carries state from turn to turn where there is no transcript.
NO_TRANSCRIPT = "<events>"


def mark(ws: Workspace, transcript: str) -> None:
    """With all that follows, until `close`: a host can crash, or write after its last hook."""
    if transcript and ws.session:
        keep(ws, transcript, transcript_size(transcript), is_open=True)
        # Its lines are claimed at the next start, so that a fork's copies of them are known.
        note_unread(ws, transcript)


def keep(ws: Workspace, transcript: str, up_to: int, *, is_open: bool = False) -> None:
    project = list(ws.asked_for._replace(scope_id=None))
    is_open = is_open or bool((span := ws.home.pauses.span(transcript)) and span.is_open)
    ws.home.pauses.set_span(Span(transcript, ws.session or "", project, up_to, is_open))


def mark_unheard(ws: Workspace) -> None:
    """For a host that names no transcript, though `backfill` may find the session."""
    if ws.session:
        keep(ws, f"{NO_TRANSCRIPT} {ws.session}", 1)


def was_unheard(ws: Workspace) -> bool:
    return bool(ws.home.pauses.span(f"{NO_TRANSCRIPT} {ws.session}"))


def was_heard(ws: Workspace) -> bool:
    session = ws.store.sessions.find(ws.session or "")
    return bool(session and NO_TRANSCRIPT in ws.store.sessions.cursors(session.id))


def pass_over_heard(ws: Workspace, transcript: str) -> None:
    """What hooks have heard of a session, and may since be forgotten, is not read as well."""
    if not ws.home.pauses.span(transcript) and was_heard(ws):
        keep(ws, transcript, transcript_size(transcript))


def close(home: Home, transcript: str) -> None:
    """Capture is on from here."""
    if (span := home.pauses.span(transcript)) and span.is_open:
        home.pauses.set_span(span._replace(up_to=transcript_size(transcript), is_open=False))


def extent(home: Home, transcript: str) -> int:
    span = home.pauses.span(transcript)
    return (transcript_size(transcript) if span.is_open else span.up_to) if span else 0


def note_unread(ws: Workspace, transcript: str) -> None:
    """With where it belongs, since the hook that reads it may be in another project."""
    if ws.session and transcript:
        project = ws.asked_for._replace(scope_id=None)
        facts = json.dumps([ws.session, transcript, project, ws.agent, ws.captures_anywhere])
        name = f"{zlib.crc32(transcript.encode()):08x}{_ending(ws.home)}"
        with suppress(OSError):
            write_whole(os.path.join(ws.home.path, "unread", name), facts.encode())


def unread(home: Home) -> list[str]:
    """The paths of those notes."""
    names = os.listdir(folder) if os.path.isdir(folder := os.path.join(home.path, "unread")) else []
    return [os.path.join(folder, name) for name in names if name.endswith(_ending(home))]


def _ending(home: Home) -> str:
    """Marks the notes that are for this store and this user."""
    return f"-{zlib.crc32(f'{home.database} {home.viewer.user}'.encode()):08x}.json"
