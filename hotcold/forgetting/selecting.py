"""Chooses what a forgetting removes."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from hotcold.core.errors import InputError
from hotcold.core.filters import Filters
from hotcold.core.model import STATUSES, IdLike, Memory
from hotcold.history import sessions
from hotcold.store.journal import Episode, Task
from hotcold.store.sessions import Session
from hotcold.workspace import Workspace

_LISTS = ("memories", "episodes", "tasks", "sessions", "quoting")


class Selection(NamedTuple):
    """Episodes here are those with no memory yet. Those that are `quoting` stay, and lose only the
    words that they quote. `request` is the order as it was given, if that named a set.
    """

    memories: list[Memory]
    episodes: Sequence[Episode] = ()
    tasks: Sequence[Task] = ()
    sessions: Sequence[Session] = ()
    project_id: int | None = None
    quoting: Sequence[Episode] = ()
    request: object = None
    only_turns: bool = False

    @property
    def ids(self) -> dict[str, list[int]]:
        return {name: [item.id for item in getattr(self, name)] for name in _LISTS}

    def within(self, ws: Workspace, ids: dict[str, list[int]]) -> "Selection":
        """Less whatever has come since those were shown. An episode may have closed meanwhile."""
        shown = {name: set(ids[name]) for name in _LISTS}
        closed = (e for n in shown["episodes"] for e in ws.store.journal.episodes(id=n))
        shown["memories"].update(episode.memory_id or 0 for episode in closed)
        kept: dict[str, Any] = {
            name: [item for item in getattr(self, name) if item.id in shown[name]]
            for name in _LISTS
        }
        return self._replace(**kept)


def by_id(ws: Workspace, ids: Sequence[IdLike]) -> Selection:
    return Selection(list({memory.id: memory for memory in map(ws.require, ids)}.values()))


def select(
    ws: Workspace,
    filters: Filters,
    request: object = (),
    *,
    whole_project: bool = False,
    turns: bool = False,
) -> Selection:
    """A session, the project, the captured turns, or whatever the filters pass."""
    store, project_id = ws.store, ws.project_id()
    request = (request, filters.session, whole_project, turns)
    narrowed = filters._replace(session=None, statuses=()) != Filters(
        filters.scope_ids, statuses=()
    )
    if not (narrowed or filters.session or whole_project or turns):
        raise InputError("Say what to forget: an id, a session, the project, or a filter.")
    session = sessions.resolve(ws, filters.session) if filters.session else None
    scope_ids = ws.scope_ids("project") if whole_project else filters.scope_ids
    if session and not whole_project:
        scope_ids = [*scope_ids, session.scope_id]
    filters = filters._replace(
        scope_ids=scope_ids, statuses=STATUSES, session=session and session.key
    )
    memories = list(store.memories.each(filters))
    if turns:
        said = [m for m in memories if (m.source, m.memory_type) == ("capture", "conversation")]
        quoting = _quoting(ws, filters, memories)
        return Selection(said, quoting=quoting, request=request, only_turns=True)
    if narrowed:
        return Selection(memories, request=request)
    if session:
        own = store.journal.episodes(session=session.key, closed_at=None)
        return Selection(memories, own, sessions=[session], request=request)
    return Selection(
        memories,
        store.journal.episodes(scope_id=project_id, closed_at=None),
        store.journal.tasks(scope_id=project_id),
        [each for each in store.sessions.of_scope(project_id or 0) if each.owner == ws.user],
        project_id,
        request=request,
    )


def _quoting(ws: Workspace, filters: Filters, memories: list[Memory]) -> list[Episode]:
    closed = {
        m.id
        for m in ws.store.memories.unwanted(m.id for m in memories if m.memory_type == "episodic")
    }
    return [
        episode
        for scope_id in filters.scope_ids
        for episode in ws.store.journal.episodes(scope_id=scope_id, owner=ws.user)
        if episode.memory_id in closed
        or (
            not (episode.closed_at or filters.tags or filters.file)
            and filters.session in (None, episode.session)
            and (filters.since or 0) <= episode.opened_at < (filters.until or math.inf)
        )
    ]
