"""A repository is not the user: its notes are injected only once the user says so."""

from hotcold.core.errors import AccessError
from hotcold.core.model import REPOSITORY, Memory
from hotcold.workspace import Workspace


def waiting(ws: Workspace) -> list[Memory]:
    notes = ws.store.memories.shared(ws.project_id())
    return [note for note in notes if note.is_unapproved and note.status == "active"]


def replaced(ws: Workspace, note: Memory) -> list[Memory]:
    """Of each file that it rewrites or supersedes, the last text that the user had taken."""
    taken = sorted(_earlier(ws, note), key=lambda old: (not old.is_unapproved, old.id))
    return list({old.shared_as: old for old in taken}.values())


def replaces_a_pin(ws: Workspace, note: Memory) -> bool:
    return any(old.pinned for old in _earlier(ws, note))


def _earlier(ws: Workspace, note: Memory) -> list[Memory]:
    history = ws.store.memories.history(note.id) if note.shared_as else []
    uids = {uid for change in history for uid in change.detail.get("replaces", ())}
    return [m for m in ws.store.memories.shared(note.scope_id) if m.uid in uids] if uids else []


def require_the_user(ws: Workspace, note: Memory, command: str) -> None:
    """Or a note could ask the assistant that reads it for its own approval."""
    if note.source == REPOSITORY and ws.source == "assistant":
        raise AccessError(
            f"{note.label} is the repository's, and only the user can approve it, with "
            f"`hotcold {command} {note.label}` or in the dashboard."
        )
