"""Puts a note's guard in force, or out of it. One that came from elsewhere waits for the user."""

from hotcold.core.errors import AccessError, InputError
from hotcold.core.model import GUARD_UNTOLD, Guard, Memory
from hotcold.workspace import Workspace


def check_change(ws: Workspace, before: Memory, memory_type: str, guard: Guard | None) -> None:
    """Before a note is given this type and guard."""
    if guard and before._replace(memory_type=memory_type).is_talk:
        raise InputError("Only a note can have a guard, and not a turn or an episode.")
    if guard != before.guard:
        require_not_strict(ws, before)


def require_not_strict(ws: Workspace, memory: Memory) -> None:
    """Or the assistant could be rid of a strict guard, or make one of its own."""
    if ws.source == "assistant" and ws.store.guards.mode(memory) == "strict":
        raise AccessError(
            f"The guard of {memory.label} is strict, so only the user can change or retire it. "
            f"`hotcold guard on {memory.label}` makes it an ordinary one."
        )


def take_up(ws: Workspace, memory: Memory, *, strict: bool = False) -> None:
    """For a guard that the caller has just written. Call inside a write."""
    ws.store.guards.set_mode(memory, "strict" if strict else "on")
    if memory.guard and ws.source == "assistant":
        ws.store.memories.flag(memory.id, GUARD_UNTOLD)


def approve(ws: Workspace, memory: Memory) -> bool:
    """Whether a guard was waiting, and is now on. Call inside a write."""
    if is_waiting := ws.source != "assistant" and ws.store.guards.mode(memory) == "waiting":
        ws.store.guards.set_mode(memory, "on")
    return is_waiting
