"""What has happened to the user's notes that they have yet to hear of. Each is told once."""

import os
import shlex
from contextlib import suppress

from hotcold.core import text
from hotcold.core.errors import StoreBusyError
from hotcold.core.model import GUARD_UNTOLD, UNTOLD, Memory
from hotcold.workspace import Workspace

_TOLD_CHARS = 100


def of_rules(ws: Workspace) -> str | None:
    """One line on the rules that were put in effect, taken out or given a guard since the last."""
    parts: list[str] = []
    for flag, telling in ((UNTOLD, _of_rule), (GUARD_UNTOLD, _of_guard)):
        if rules := ws.store.memories.flagged(flag, ws.scope_ids()):
            with suppress(StoreBusyError):
                with ws.store.write(durable=False):
                    ws.store.memories.unflag([rule.id for rule in rules], flag)
                parts += filter(None, map(telling, rules))
    return "hotcold: " + " ".join(parts) if parts else None


def of_waiting_guards(ws: Workspace) -> str | None:
    """A teammate's, or imported ones. The repository's are told of with its notes."""
    found = [g.id for g in ws.store.guards.of_active_notes(ws.scope_ids()) if g.mode == "waiting"]
    key = f"guards waiting:{ws.home.database}:{ws.user}:{ws.project_id()}"
    if not found or set(found) <= set(ws.home.state.get(key) or ()):
        return None
    ws.home.state.set(key, found)
    if waiting := [note for note in ws.visible(found).values() if not note.is_unapproved]:
        number = text.count(len(waiting), "guard")
        return f"hotcold: {number} from elsewhere will do nothing until approved: `hotcold guard`."
    return None


def _of_guard(rule: Memory) -> str | None:
    said = f"{_named(rule)}, is now checked; `hotcold guard off {rule.label}` turns that off."
    return said if rule.guard and rule.status == "active" else None


def _named(rule: Memory) -> str:
    return f'{rule.label}, "{text.clip(text.one_line(rule.content), _TOLD_CHARS)}"'


def _of_rule(rule: Memory) -> str | None:
    words = _named(rule)
    where = "in every project" if rule.scope == "global" else "here"
    return {
        "active": f"{words}, is now a rule {where}; `hotcold reject {rule.label}` undoes that.",
        "candidate": f"{words}, seems to be from a template, and waits in `hotcold review`.",
    }.get(rule.status)


def of_former_project(ws: Workspace) -> str | None:
    """That this folder's memories are in the project that it used to be."""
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
