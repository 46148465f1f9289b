"""Keeps memories in line with the files that they were read from. Call inside a write."""

from collections import Counter
from collections.abc import Iterable

from hotcold.core.model import Memory
from hotcold.notes import editing
from hotcold.workspace import Workspace


def align(
    ws: Workspace,
    stored: Iterable[Memory],
    current: Iterable[tuple[Memory | None, Memory]],
    *,
    forgotten_too: bool,
) -> Counter[str]:
    """Each of `current` comes with the one of `stored` that it is now the text of, if any.

    One that has gone is only hidden.
    """
    counts, new = Counter[str](), []
    left = {memory.id: memory for memory in stored if memory.status == "active"}
    for old, memory in current:
        if not old:
            new.append(memory)
        elif left.pop(old.id, None) and old.content == memory.content:
            counts["unchanged"] += 1
        else:
            values = {"content": memory.content, "status": "active"}
            editing.change(ws, old, "refreshed", {"content": old.content}, **values)
            counts["updated"] += 1
    added = len(ws.store.memories.add(new, deliberately=forgotten_too))
    counts.update({"added": added, "left forgotten": len(new) - added})
    for old in left.values():
        editing.change(ws, old, "retired", status="superseded", pinned=False)
        counts["retired"] += 1
    return counts


def overruled_wordings(ws: Workspace, memory: Memory) -> list[str]:
    """Every text that it has had, if someone has corrected it. Its source does not undo that."""
    history = ws.store.memories.history(memory.id)
    # Format 1 recorded a hook's refreshing as an edit.
    edited = any(
        c.action == "edited" and c.source != "capture" and "content" in c.detail for c in history
    )
    hidings = [c.action for c in history if c.action in ("superseded", "retired")]
    replaced = memory.status == "superseded" and (
        hidings[-1:] == ["superseded"] or editing.successor(ws, memory)
    )
    if edited or replaced or memory.discredited:
        return [
            memory.content,
            *(str(c.detail["content"]) for c in history if "content" in c.detail),
        ]
    return []
