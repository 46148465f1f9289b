"""Takes back a decision on some memories, leaving them exactly as they were."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from hotcold.core.errors import InputError
from hotcold.notes import linking
from hotcold.store import states
from hotcold.workspace import Workspace

_Result = TypeVar("_Result")


class Decision(NamedTuple):
    before: states.State
    after: states.State


def decide(
    ws: Workspace, ids: list[int], change: Callable[[], _Result]
) -> tuple[_Result, Decision]:
    """`ids` are all the memories that `change` may touch."""
    with ws.store.write():
        before = states.of(ws.store, ids)
        result = change()
        return result, Decision(before, states.of(ws.store, ids, before))


def as_it_is(ws: Workspace, ids: list[int]) -> Decision:
    """To undo this changes nothing, and is refused once they have changed."""
    return decide(ws, ids, lambda: None)[1]


def take_back(
    ws: Workspace, after: Decision, new_id: int, old_id: int | None = None, *, is_new: bool = True
) -> None:
    """Undo saving a note, which may have superseded another. One that is not new stays."""
    with ws.store.write():
        undo(ws, after)
        if old_id:
            linking.unlink(ws, new_id, old_id, "supersedes")
        ws.store.memories.delete([ws.require(new_id)] if is_new else [])


def undo(ws: Workspace, decision: Decision) -> None:
    before, after = decision
    with ws.store.write():
        now = states.of(ws.store, list(before.memories))
        if not now.has_same_orders(after):
            names = ", ".join(memory.label for memory in before.memories.values())
            raise InputError(f"{names} changed again since, so that was not undone.")
        states.put_back(ws.store, before, after, now)
