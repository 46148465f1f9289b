"""Moves one project into another, where hotcold cannot tell that they are the same."""

import os

from hotcold.core import project as projects
from hotcold.core.errors import AccessError, InputError, NotFoundError
from hotcold.core.filters import Filters
from hotcold.core.model import STATUSES
from hotcold.notes import disputes
from hotcold.store.scopes import Scope
from hotcold.workspace import Workspace


def adopt(ws: Workspace, name: str) -> Scope:
    """Move all that a project holds into this one, and return it as it was."""
    store = ws.store
    with store.write(), store.db.with_everyones_talk():
        new = store.scopes.get(ws.ensure_scope("project"))
        old = _other(ws, name, new)
        if store.has_teammates and old.open and not new.open:
            raise AccessError(f"{old.address} is shared, and this project is yours alone.")
        rules = [m.id for m in store.memories.each(Filters([old.id], ("preference",)))]
        for memory in store.memories.each(Filters([old.id], statuses=STATUSES)):
            store.memories.replace(memory, memory._replace(scope_id=new.id))
        store.scopes.dissolve(old.id, new.id)

    for rule in ws.visible(rules).values():
        disputes.record(ws, rule, [m for m in disputes.rivals(ws, rule) if m.id not in rules])
    return old


def _other(ws: Workspace, name: str, new: Scope) -> Scope:
    """By its address first, since its folder may by now stand for the new project."""
    wanted = projects.afar(name)
    addresses = (name, wanted.remote, os.path.realpath(os.path.expanduser(name)))
    others = [s for s in ws.store.scopes.projects() if s.id != new.id]
    found = [s for s in others if s.address in addresses] or [s for s in others if s.name == name]
    if len(found) > 1:
        raise InputError(f"Name one of: {', '.join(sorted(scope.address for scope in found))}")
    if not found:
        raise NotFoundError(f"There is no other project {wanted.remote or name}.")
    return found[0]
