"""Moves one project into another, where hotcold cannot tell that they are the same."""

import os
import shlex

from hotcold import project as projects
from hotcold.errors import AccessError, InputError, NotFoundError
from hotcold.filters import Filters
from hotcold.model import STATUSES
from hotcold.service.workspace import Workspace
from hotcold.store.scopes import Scope


def adopt(ws: Workspace, name: str) -> Scope:
    """Move all that a project holds into this one, and return it as it was."""
    store = ws.store
    with store.write(), store.db.with_everyones_talk():
        new = store.scopes.get(ws.ensure_scope("project"))
        old = _other(ws, name, new)
        if store.db.is_multi_user and old.open and not new.open:
            raise AccessError(f"{old.address} is shared, and this project is yours alone.")
        rules = [m.id for m in store.memories.each(Filters([old.id], ("preference",)))]
        for memory in store.memories.each(Filters([old.id], statuses=STATUSES)):
            store.memories.replace(memory, memory._replace(scope_id=new.id))
        store.scopes.dissolve(old.id, new.id)
    from hotcold.service.memories import disputes

    for rule in ws.visible(rules).values():
        disputes.record(ws, rule, [m for m in disputes.rivals(ws, rule) if m.id not in rules])
    return old


def hint(ws: Workspace) -> str | None:
    """Says, once, that this folder's memories are in the project that it used to be."""
    key, root = f"project at:{ws.asked_for.root}", ws.asked_for.root
    now = [ws.asked_for.remote, ws.asked_for.marker]
    if not root or ws.home.state.get(key) == now:
        return None
    ws.home.state.set(key, now)
    for scope, place in ws.store.scopes.once_in(root):
        has_moved = scope.root != root and os.path.isdir(scope.root or "")
        if place == root and scope.id != ws.project_id() and scope.memories and not has_moved:
            return (
                "hotcold: This folder used to hold another project. If its memories belong here, "
                f"run `hotcold adopt {shlex.quote(scope.address)}`."
            )
    return None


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
