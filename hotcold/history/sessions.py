"""Finds a project's sessions."""

from hotcold.core.errors import InputError, NotFoundError
from hotcold.store.sessions import Session
from hotcold.workspace import Workspace

_SEARCHED = 2000


def recent(ws: Workspace, limit: int = 20) -> list[Session]:
    """Those that did some work or left something behind, latest first."""
    project_id, sessions = ws.project_id(), ws.store.sessions
    found = sessions.latest(project_id, _SEARCHED) if project_id else []
    worked = (
        s
        for s in found
        if s.tick is not None or any(c.read_to for c in sessions.cursors(s.id).values())
    )
    return [session for session, _ in zip(worked, range(limit), strict=False)]


def resolve(ws: Workspace, key: str | None) -> Session:
    """By its id or the start of it. With none, this session or else the latest."""
    if exact := ws.store.sessions.find(key or ws.session or ""):
        return exact
    found = [
        session
        for session in recent(ws, _SEARCHED if key else 1)
        if session.key.startswith(key or "")
    ]
    if len(found) > 1:
        raise InputError(f"{len(found)} sessions start with {key}. Give more of the id.")
    if not found:
        raise NotFoundError(f"{ws.project.name} has no session {key or 'yet'}.")
    return found[0]
