"""All that is kept of one session, for a person to read."""

from collections import Counter
from typing import Any, NamedTuple

from hotcold.core.errors import NotFoundError
from hotcold.core.filters import Filters
from hotcold.core.model import STATUSES
from hotcold.hosts import known
from hotcold.hot import context_log
from hotcold.reports import timeline, trends
from hotcold.store.database import NO_LIMIT
from hotcold.store.sessions import Session
from hotcold.workspace import Workspace


class Record(NamedTuple):
    """`sittings` are its entries in the timeline. Each command comes with how often it ran."""

    key: str
    session: Session | None
    resume: str | None
    sittings: list[dict[str, Any]]
    turn_ids: list[int]
    files: list[str]
    commands: dict[str, int]
    saved: list[str]
    given: list[str]
    used: list[str]
    chars: int | None
    injections: list[dict[str, Any]]


def its_project(ws: Workspace, key: str) -> Workspace:
    """Imported talk names its session, and has no other record of it."""
    if session := ws.store.sessions.find(key):
        return ws if session.scope_id == ws.project_id() else ws.in_scope(session.scope_id)
    for scope_ids in (ws.scope_ids(), ws.scope_ids("all")) if key else ():
        for memory in ws.store.memories.newest(
            Filters(scope_ids, session=key, statuses=STATUSES), 1
        ):
            return ws.beside(memory)
    raise NotFoundError("Nothing is kept of that session.")


def of(ws: Workspace, key: str) -> Record:
    with ws.store.read():
        session, sittings = ws.store.sessions.find(key), timeline.of_session(ws, key)
        turns = Filters(ws.scope_ids(), ("conversation",), session=key)
        work = ws.store.journal.episodes(scope_id=ws.project_id(), session=key)[::-1]
        acts = [each.act for each in ws.store.calls.of_session(key)]
        files = [*(name for e in work for name in e.files), *(act.path for act in acts)]
        commands = [run.text for act in acts for run in act.runs]
        return Record(
            key,
            session,
            session and known.resuming(session.host, key),
            sittings,
            ws.store.search.oldest(turns, NO_LIMIT),
            sorted(set(filter(None, files))),
            Counter(commands or (line for episode in work for line in episode.commands)),
            [label for each in sittings for label in each["saved"]],
            *trends.met(ws, session),
            context_log.of_session(ws, session)["injections"] if session else [],
        )
