"""Points to the user's other projects, when the one asked about has nothing."""

import difflib
from itertools import islice

from hotcold.cold import search
from hotcold.core import text
from hotcold.core.filters import Filters
from hotcold.core.model import TALK_TYPES
from hotcold.workspace import Workspace


def near_name(ws: Workspace) -> str | None:
    """A question, if the project was named, is not known, and is spelt much like one that is."""
    scopes, asked = ws.store.scopes, ws.asked_for
    if asked.root or ws.project_id():
        return None
    names = {scope.name.lower(): scope.name for scope in scopes.projects() if scope.memories}
    close = difflib.get_close_matches(asked.name.lower(), names, 1, 0.7)
    return (
        text.one_line(f"The name {asked.name} is new here. Did you mean {names[close[0]]}?")
        if close
        else None
    )


def with_sessions(ws: Workspace) -> str | None:
    """For a project that has none."""
    scopes = [s for s in ws.store.scopes.projects() if ws.store.scopes.mode(s.id) != "off"]
    talked = (s for s in scopes if ws.store.memories.newest(Filters([s.id], TALK_TYPES), 1))
    found = {scope.id: scope.name for scope in islice(talked, 10)}
    how = "--project" if ws.source == "user" else "project"
    if not found or ws.project_id() in found:
        return None
    return text.one_line(
        f"These projects have some: {', '.join(found.values())}. Give one as {how}."
    )


def matches(ws: Workspace, request: search.Request) -> str | None:
    """Names the projects that have a convincing match, and shows none of their text."""
    scopes = ws.store.scopes
    others = {
        s.id: s for s in scopes.projects() if s.memories and s.id not in request.filters.scope_ids
    }
    wider = request.filters._replace(scope_ids=[n for n in others if scopes.mode(n) != "off"])
    if not wider.scope_ids:
        return None
    with ws.store.read():
        plain = request.tuning._replace(spelling=0)
        found, _ = search.search(
            ws.store, request._replace(filters=wider, mode="balanced", tuning=plain), 10
        )
    ids = dict.fromkeys(m.scope_id for m in ws.store.memories.get(hit.id for hit in found).values())
    names = [scope.name for scope in others.values()]
    where = [
        s.name if names.count(s.name) == 1 else s.address
        for s in map(others.__getitem__, list(ids)[:3])
    ]
    how = "--project" if ws.source == "user" else "project"
    return (
        text.one_line(f"Other projects have matches: {', '.join(where)}. Give one as {how}.")
        if where
        else None
    )
