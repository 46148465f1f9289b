"""Finds the session that a server's call belongs to: mostly the one that hooks last reported.

Hosts other than Claude Code give their servers no session in the environment. In a
session of its own, a server would count `mark_used` and the citation beside it as two uses.
"""

import os
import re
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from hotcold.core import project
from hotcold.core.times import DAY
from hotcold.workspace import Workspace, ledger
from hotcold.workspace.home import Home

_SEEN_SECONDS = 60
_KEPT = 50
_SESSIONS_CHECKED = 4
_UNANSWERED = (
    "The server was not running in your last session here, so that got no offers. What was said "
    "has now been read. Run `hotcold doctor`."
)


class Presence(NamedTuple):
    session: str
    checkout: str
    at: float


def announce(ws: Workspace, client: str, folder: str) -> None:
    if ws.session:
        ours = Presence(ws.session, project.containing(folder).checkout or folder, ws.now)
        others = [p for p in present(ws.home, client, ws.now - DAY) if p.session != ws.session]
        ws.home.state.set(f"present:{client}", [ours, *others[:_KEPT]])


def withdraw(ws: Workspace, client: str) -> None:
    others = [p for p in present(ws.home, client, 0) if p.session != ws.session]
    ws.home.state.set(f"present:{client}", others)


def present(home: Home, client: str, since: float) -> list[Presence]:
    """A host's open sessions, latest first. `since` keeps out those from before its server."""
    found = map(Presence._make, home.state.get(f"present:{client}") or ())
    return [presence for presence in found if presence.at >= since]


def await_hooks(ws: Workspace) -> None:
    """A host says nothing if the server that should answer its hooks is missing."""
    ws.home.state.set(f"unanswered:{ws.session}", True)


def note_answered(ws: Workspace) -> None:
    if ws.home.state.get(key := f"unanswered:{ws.session}"):
        ws.home.state.set(key, None)


def unanswered(ws: Workspace) -> str | None:
    """Says, once, that a session worked though no hook ran at its prompts or its turns' ends."""
    missed = [
        ws.in_session(session.key)
        for session in ws.store.sessions.worked(ws.project_id() or 0, _SESSIONS_CHECKED)
        if ws.home.state.get(f"unanswered:{session.key}")
    ]
    for each in missed:
        note_answered(each)
    return _UNANSWERED if missed else None


def of_parent(ws: Workspace, since: float) -> str | None:
    """The session that Claude Code's hooks report. Its variable goes stale at /clear."""
    sessions = ws.store.sessions
    session = sessions.of_host(os.getppid(), since)
    if not session and (key := os.environ.get("CLAUDE_CODE_SESSION_ID")):
        session = sessions.of_host(host_process(), since) or sessions.find(key)
    return session.key if session else None


def of_token(ws: Workspace, since: float, *, anew: bool) -> str:
    """The token's latest session, if it was seen `since`, or else a new one."""
    sessions, prefix = ws.store.sessions, f"{ws.viewer.place}:auto:"
    found = None if anew else sessions.of_token(prefix, since)
    if found and found.seen_at > ws.now - _SEEN_SECONDS:
        return found.key
    with ws.store.write(durable=False):
        # Looked for again, since another replica may have begun one meanwhile.
        found = None if anew else sessions.of_token(prefix, since)
        page = ledger.Account(ws, found.key if found else prefix + os.urandom(16).hex())
        page.update(seen_at=ws.now)
        return page.session.key


@cache
def host_process() -> int:
    """The host's process. On Windows a script's .exe and a virtual environment come between."""
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            if not re.search(r"(?i)hotcold.*\bserve\b", " ".join(process.cmdline())):
                return int(process.pid)
    return os.getppid()
