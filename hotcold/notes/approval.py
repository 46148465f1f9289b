"""A repository is not the user: its notes are injected only once the user says so."""

from hotcold.core.errors import AccessError
from hotcold.core.model import REPOSITORY, Memory
from hotcold.workspace import Workspace


def waiting(ws: Workspace) -> list[Memory]:
    notes = ws.store.memories.shared(ws.project_id())
    return [note for note in notes if note.is_unapproved and note.status == "active"]


def replaces_a_pin(ws: Workspace, note: Memory) -> bool:
    history = ws.store.memories.history(note.id)
    earlier = {uid for change in history for uid in change.detail.get("replaces", ())}
    return any(m.pinned and m.uid in earlier for m in ws.store.memories.shared(note.scope_id))


def require_the_user(ws: Workspace, note: Memory, command: str) -> None:
    """Or a note could ask the assistant that reads it for its own approval."""
    if note.source == REPOSITORY and ws.source == "assistant":
        raise AccessError(
            f"{note.label} is the repository's, and only the user can approve it, with "
            f"`hotcold {command} {note.label}` or in the dashboard."
        )
