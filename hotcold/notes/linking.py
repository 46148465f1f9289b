"""Links memories, and supersedes one with another."""

from typing import Any

from hotcold.core.errors import InputError, NotFoundError
from hotcold.core.model import RELATIONS, IdLike, Memory, Usage, choice
from hotcold.notes import editing, guarding
from hotcold.store.links import Link
from hotcold.workspace import Workspace, ledger, usage

_SAME_MOMENT_SECONDS = 0.001


def link(ws: Workspace, from_id: IdLike, to_id: IdLike, relation: str = "relates_to") -> Link:
    relation = choice("relation", relation, RELATIONS)
    with ws.store.write():
        first, second = ws.require(from_id), ws.require(to_id)
        if first.id == second.id:
            raise InputError("A memory cannot be linked to itself.")
        made = Link(first.id, relation, second.id, ws.now)
        if relation == "supersedes":
            _supersede(ws, first, second)
        ws.store.links.add(made)
        return made


def unlink(
    ws: Workspace, from_id: IdLike, to_id: IdLike, relation: str | None = None
) -> list[Link]:
    """Remove the links between two memories. What was superseded by one becomes current again.

    Where a named relation runs both ways, only the link from the first to the second goes.
    """
    relation = choice("relation", relation, RELATIONS) if relation else None
    with ws.store.write():
        ends = {(first := ws.require(from_id).id), ws.require(to_id).id}
        gone = [
            found
            for found in ws.store.links.touching(ends)
            if {found.from_id, found.to_id} == ends and relation in (None, found.relation)
        ]
        if relation and len(gone) > 1:
            gone = [found for found in gone if found.from_id == first]
        if not gone:
            names = " and ".join(f"m{number}" for number in sorted(ends))
            raise NotFoundError(f"There is no {relation or 'such'} link between {names}.")
        for found in gone:
            ws.store.links.remove(found)
            old = ws.require(found.to_id)
            hidden_by_it = old.status == "superseded" and found.relation == "supersedes"
            if hidden_by_it and not editing.successor(ws, old):
                _restore(ws, ws.require(found.from_id), old)
        return gone


def _supersede(ws: Workspace, new: Memory, old: Memory) -> None:
    """The correction takes the old one's pin and usage, so it is seen wherever that was."""
    if new.status != "active":
        raise InputError(f"{new.label} is {new.status}, so it cannot supersede another memory.")
    editing.require_own_rule(ws, old)
    guarding.require_not_strict(ws, old)
    if new.scope_id != old.scope_id and (new.scope != "global" or old.owner != ws.user):
        raise InputError(
            f"{old.label} is seen where {new.label} is not, and would be lost there. "
            f"Give the correction the same scope ({old.scope}), or keep both."
        )
    if old.status == "superseded":
        if (latest := editing.successor(ws, old)) not in (None, new.id):
            raise InputError(f"{old.label} was already superseded by m{latest}. Supersede that.")
        return
    memories, before = ws.store.memories, ws.store.ledger.usage(new.id)
    pins, its_pins = memories.pinned_by(old.id), memories.pinned_by(new.id)
    is_for_all = new.scope_id == old.scope_id and new.memory_type != "preference"
    leaving = [owner for owner in pins if is_for_all or owner == ws.user]
    ledger.carry_over(ws, old, new)
    if ws.store.ledger.usage(old.id).grace == "promoted":
        ledger.grant(ws, new, "promoted")
    if old.pinned and not new.discredited:
        editing.pin(ws, new.id)
    others = [owner for owner in leaving if owner != ws.user]
    memories.set_pins(new.id, [*memories.pinned_by(new.id), *others])
    memories.set_pins(old.id, set(pins) - set(leaving))
    moved = {
        "status": old.status,
        "pins": leaving,
        "pins given": sorted(set(memories.pinned_by(new.id)) - set(its_pins)),
        "usage": [before, ws.store.ledger.usage(new.id)],
    }
    detail = {"by": new.uid, "moved": moved}
    editing.change(ws, old, "superseded", detail, status="superseded", pinned=False)


def _restore(ws: Workspace, new: Memory, old: Memory) -> None:
    """Give back what superseding moved. What was ordered for the correction since then stays."""
    editing.require_own_rule(ws, old)
    memories = ws.store.memories
    moved = _moved(ws, new, old)
    if moved["pins"] and (later := editing.successor(ws, new)):
        raise InputError(
            f"{new.label} has since been superseded by m{later}, which has the pin. "
            f"Unlink those two first."
        )
    editing.change(ws, old, "restored", status=moved["status"])
    memories.set_pins(old.id, [*memories.pinned_by(old.id), *moved["pins"]])
    if new.pinned and ws.user in moved["pins given"]:
        editing.unpin(ws, new.id)
    memories.set_pins(new.id, set(memories.pinned_by(new.id)) - set(moved["pins given"]))
    if "usage" in moved:
        before, after = map(Usage._make, moved["usage"])
        now = ws.store.ledger.usage(new.id)
        ws.store.ledger.save_usage(new.id, new.scope_id, usage.given_back(before, after, now))


def _moved(ws: Workspace, new: Memory, old: Memory) -> dict[str, Any]:
    history = ws.store.memories.history
    entries = [change for change in history(old.id) if change.action == "superseded"]
    if entries and isinstance(moved := entries[-1].detail.get("moved"), dict):
        return moved
    # Format 2 recorded only that the correction was pinned at the same moment.
    is_moved = any(
        change.action == "pinned" and abs(change.at - entry.at) < _SAME_MOMENT_SECONDS
        for entry in entries[-1:]
        for change in history(new.id)
    )
    pins = [ws.user] if is_moved else []
    return {"status": "active", "pins": pins, "pins given": pins}
