"""Changes to a stored memory. Each leaves an entry in its history."""

from typing import Any, Unpack

from hotcold.cold import other_projects
from hotcold.core import fields
from hotcold.core.errors import AccessError, InputError
from hotcold.core.model import (
    APPROVED,
    GLOBAL_UNASKED,
    KNOWN_GONE,
    MODEL,
    RATINGS,
    REPOSITORY,
    RULE_FROM_BACKFILL,
    Anchor,
    IdLike,
    Memory,
    choice,
)
from hotcold.notes import approval, disputes, guarding, staleness
from hotcold.notes.staleness import Staleness
from hotcold.store.forgotten import SAID, Mark, digest
from hotcold.store.memories import Change
from hotcold.workspace import Workspace, ledger, usage

_TRUST_AFTER = {"confirmed": 1.0, "outdated": 0.3, "wrong": 0.0}
_TRUST_FOR_USEFUL = 0.1
_CHECK_SECONDS = 3


def change(
    ws: Workspace, memory: Memory, action: str, detail: dict[str, Any] | None = None, **values: Any
) -> Memory:
    """Apply new values and record the action. Call inside a write."""
    # History is keyed by time, and a coarse clock can give two changes the same one.
    at = max(ws.now, round(memory.updated_at + 1e-6, 6))
    ws.store.memories.note(memory.id, Change(at, action, ws.source, detail or {}))
    return ws.store.memories.replace(memory, memory._replace(updated_at=at, **values))


def update(
    ws: Workspace,
    memory_id: IdLike,
    *,
    content: str | None = None,
    **told: Unpack[fields.Given],
) -> Memory:
    """Change the fields given. The earlier values stay in the history."""
    before, wanted = ws.require(memory_id), fields.checked(told)
    if content is not None:
        wanted["content"] = fields.content(content)
    if "files" in wanted:
        kind = wanted.get("memory_type", before.memory_type)
        wanted["files"] = staleness.files(ws, wanted["files"], kind)
    if not wanted:
        raise InputError(
            f"Give at least one field to change: content, {', '.join(fields.OPTIONS)}."
        )
    scope = wanted.get("scope")
    if scope == "project" and (hint := other_projects.near_name(ws)):
        raise InputError(f"{hint} Nothing was moved.")
    grounds = {}
    if "content" in wanted or "files" in wanted:
        said, paths = wanted.get("content", before.content), wanted.get("files", before.files)
        grounds = staleness.of_note(ws.beside(before), said, paths)
    with ws.store.write():
        memory = ws.require(memory_id)
        values: dict[str, Any] = {
            name: value for name, value in wanted.items() if value != getattr(memory, name)
        }
        if scope == "project" and memory.scope_id != ws.project_id():
            values["scope"] = "project"
        if scope:
            ws.store.memories.unflag([memory.id], GLOBAL_UNASKED)
        if not values:
            return memory
        require_own_rule(ws, memory)
        kind, guard = (values.get(n, getattr(memory, n)) for n in ("memory_type", "guard"))
        guarding.check_change(ws, memory, kind, guard)
        if "scope" in values:
            guarding.require_not_strict(ws, memory)
        was_strict = ws.store.guards.mode(memory) == "strict"
        if "scope" in values and memory.shared_as:
            raise InputError(
                f"{memory.label} is shared. Run `hotcold unshare {memory.label}` first."
            )
        made_personal = "scope" in values or values.get("memory_type") == "preference"
        if made_personal and memory.owner != ws.user:
            raise AccessError(
                f"Only the one who saved {memory.label} can move it or make it a preference."
            )
        if made_personal:
            ws.store.memories.release(memory)
        earlier = {name: getattr(memory, name) for name in values}
        if memory.guard and "guard" in values:
            earlier["guard"] = memory.guard.as_dict()
        if "scope" in values:
            earlier |= {"project": memory.project} if memory.project else {}
            values["scope_id"] = ws.ensure_scope(values["scope"])
        if "content" in values and memory.source in ("capture", MODEL) and not memory.is_talk:
            # Or it would be proposed again in its old words.
            ws.store.forgotten.add([Mark(digest(SAID, memory.content), memory.scope_id, ws.now)])
        if "content" in values and memory.discredited:
            values |= {"verdict": None, "trust": 1.0}
        after = change(ws, memory, "edited", earlier, **values, **grounds)
        if "guard" in values:
            guarding.take_up(ws, after, strict=was_strict)
        if "scope" in values:
            ledger.carry_over(ws, memory, after)
        if not values.keys().isdisjoint(("content", "scope", "memory_type")):
            disputes.check(ws, memory.id)
        return ws.require(memory.id)


def pin(ws: Workspace, memory_id: IdLike) -> Memory:
    with ws.store.write():
        memory = approved(ws, _fit_to_be_hot(ws.require(memory_id)), "pin")
        state = ws.store.ledger.usage(memory.id)
        ws.store.ledger.save_usage(memory.id, memory.scope_id, state._replace(hold=0.0))
        return memory if memory.pinned else change(ws, memory, "pinned", pinned=True)


def unpin(ws: Workspace, memory_id: IdLike) -> Memory:
    with ws.store.write():
        memory = ws.require(memory_id)
        return change(ws, memory, "unpinned", pinned=False) if memory.pinned else memory


def promote(ws: Workspace, memory_id: IdLike) -> Memory:
    with ws.store.write():
        memory = approved(ws, _fit_to_be_hot(ws.require(memory_id)), "promote")
        ledger.grant(ws, memory, "promoted")
        return change(ws, memory, "promoted")


def demote(ws: Workspace, memory_id: IdLike) -> Memory:
    """Send a memory to the cold tier, pinned or not, until it proves itself again."""
    with ws.store.write():
        memory = ws.require(memory_id)
        state = usage.demoted(ws.store.ledger.usage(memory.id))
        ws.store.ledger.save_usage(memory.id, memory.scope_id, state)
        return change(ws, memory, "demoted", pinned=False)


def rate(ws: Workspace, memory_id: IdLike, rating: str, reason: str | None = None) -> Memory:
    rating = choice("rating", rating, RATINGS)
    reason, grounds = fields.label("reason", reason), {}
    if rating == "confirmed":
        # It holds for the code as that is now.
        before = ws.require(memory_id)
        grounds = staleness.of_note(there := ws.beside(before), before.content, before.files)
        found = Staleness(there, _CHECK_SECONDS).findings(before)
        gone = {anchor.path for anchor, verdict, _ in found if verdict and not anchor.symbol}
        gone.update(anchor.path for anchor in before.anchors if anchor.digest == KNOWN_GONE)
        grounds["anchors"] += tuple(Anchor(path, "", KNOWN_GONE) for path in sorted(gone))
    with ws.store.write():
        memory = ws.require(memory_id)
        if rating != "useful":
            require_own_rule(ws, memory)
        if rating in ("outdated", "wrong"):
            guarding.require_not_strict(ws, memory)
        values: dict[str, Any] = {"verdict": rating, "trust": _TRUST_AFTER.get(rating)}
        if rating == "useful":
            ledger.note_used(ws, "useful", [memory.id])
            values = {"trust": min(1.0, round(memory.trust + _TRUST_FOR_USEFUL, 3))}
        elif rating == "confirmed" and memory.status == "superseded" and not successor(ws, memory):
            # Its correction was forgotten, and had taken the pin.
            history = ws.store.memories.history(memory.id)
            moves = [each.detail["moved"] for each in history if "moved" in each.detail]
            values |= {"status": "active", "pinned": any(ws.user in m["pins"] for m in moves[-1:])}
        if rating == "confirmed":
            ws.store.memories.unflag([memory.id], RULE_FROM_BACKFILL)
        detail = {"rating": rating, "reason": reason, "trust": [memory.trust, values["trust"]]}
        return change(ws, memory, "rated", detail, **values, **grounds)


def approved(ws: Workspace, memory: Memory, command: str) -> Memory:
    """To pin or promote a repository's note is to approve it. Call inside a write."""
    approval.require_the_user(ws, memory, command)
    if memory.source == REPOSITORY:
        memory = change(ws, memory, "approved", source=APPROVED)
        guarding.approve(ws, memory)
        disputes.check(ws, memory.id)
    return memory


def set_guard(ws: Workspace, memory_id: IdLike, guard: Any) -> Memory:
    """The user's own order, so it is in force even if the same guard was off, or waiting."""
    with ws.together():
        note = update(ws, memory_id, guard=guard)
        is_idle = ws.store.guards.mode(note) in ("off", "waiting")
        return set_guard_mode(ws, note.id, "on") if is_idle else note


def set_guard_mode(ws: Workspace, memory_id: IdLike, mode: str) -> Memory:
    """The user's own order, for themselves. To turn on a repository's guard approves its note."""
    mode = choice("mode", mode, ("on", "strict", "off"))
    with ws.store.write():
        if not (memory := ws.require(memory_id)).guard:
            raise InputError(f"{memory.label} has no guard. `hotcold guard set` gives it one.")
        if mode == "strict" and memory.guard.finish:
            raise InputError("A guard at the end of a turn cannot be strict, or it would loop.")
        memory = memory if mode == "off" else approved(ws, memory, "guard on")
        ws.store.guards.set_mode(memory, mode)
        ws.store.memories.note(memory.id, Change(ws.now, f"guard {mode}", ws.source, {}))
        return memory


def require_own_rule(ws: Workspace, memory: Memory) -> None:
    """A preference is obeyed unasked, so no one may reword or retire another's."""
    if memory.binds_another(ws.user):
        raise AccessError(f"{memory.label} is someone else's preference. Save one of your own.")


def successor(ws: Workspace, memory: Memory) -> int | None:
    links = ws.store.links.touching([memory.id])
    ids = [k.from_id for k in links if k.relation == "supersedes" and k.to_id == memory.id]
    return ids[-1] if ids else None


def _fit_to_be_hot(memory: Memory) -> Memory:
    if memory.status != "active":
        raise InputError(f"{memory.label} is {memory.status}, so it cannot be hot.")
    if memory.discredited:
        raise InputError(
            f"{memory.label} is rated {memory.verdict}. Correct it, or rate it confirmed, first."
        )
    return memory
