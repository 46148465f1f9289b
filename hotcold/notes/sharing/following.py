"""Notices cheaply that the shared notes have changed, and tells the user what needs them."""

import math
from typing import NamedTuple

from hotcold.core import text
from hotcold.core.model import Memory
from hotcold.notes import approval
from hotcold.notes.sharing.notes_folder import NotesFolder
from hotcold.workspace import Workspace

_NAMED = 3


class _Known(NamedTuple):
    """As of the last reading. `news` are notes that the user should hear of, once."""

    stamp: int = -1
    stored: list[int] = []  # noqa: RUF012
    problems: list[str] = []  # noqa: RUF012
    news: list[int] = []  # noqa: RUF012
    told: list[int] = []  # noqa: RUF012


def follow(ws: Workspace, until: float = math.inf, *, forgotten_too: bool = False) -> list[str]:
    """Read the folder again if it or its memories have changed. Returns what is wrong in it."""
    if not (checkout := ws.asked_for.checkout) or ws.viewer.by_token:
        return []
    folder, known = NotesFolder(checkout), _recalled(ws)
    stamp = folder.stamp()
    # Most projects share nothing, and then not even the store is asked.
    if stamp == known.stamp == 0:
        return []
    stored = _stored(ws)
    if ((stamp, stored) == known[:2] and not forgotten_too) or ws.mode == "off":
        return known.problems
    problems, news = list[str](), list[int]()
    if stamp or any(stored):
        from hotcold.notes.sharing.loading import Reading

        reading = Reading(ws, folder, forgotten_too=forgotten_too)
        stamp = stamp if reading.apply(until) else -1
        stored, problems = _stored(ws), [text.one_line(said) for said in reading.problems]
        hidden = _own_and_hidden(ws.store.memories.shared(ws.project_id()))
        news = [memory.id for memory in (*approval.waiting(ws), *hidden)]
    ws.home.state.set(_key(ws), _Known(stamp, stored, problems, news, known.told))
    return problems


def notice(ws: Workspace) -> str | None:
    """For the start of a session."""
    known = _recalled(ws)
    parts = known.problems[:_NAMED]
    if known.problems[_NAMED:]:
        parts.append(f"`hotcold share` names {len(known.problems) - _NAMED:,} more.")
    if untold := [number for number in known.news if number not in known.told]:
        if waiting := [memory for memory in approval.waiting(ws) if memory.id in untold]:
            parts.append(
                f"The repository has {text.count(len(waiting), 'note')} for you to approve: "
                "`hotcold approve --repository` shows them."
            )
        if hidden := _own_and_hidden(list(ws.visible(untold).values())):
            parts.append(
                f"Notes that you shared are changed or gone in this checkout, and so hidden: "
                f"{', '.join(memory.label for memory in hidden[:10])}. "
                "`hotcold unshare` keeps one as your own."
            )
        ws.home.state.set(_key(ws), known._replace(told=known.told + untold))
    return "hotcold: " + " ".join(parts) if parts else None


def _own_and_hidden(notes: list[Memory]) -> list[Memory]:
    return [note for note in notes if note.status == "absent" and not note.is_the_repositorys]


def _stored(ws: Workspace) -> list[int]:
    return list(ws.store.memories.count_shared(ws.project_id())) if ws.project_id() else [0, 0]


def _recalled(ws: Workspace) -> _Known:
    found = ws.home.state.get(_key(ws))
    is_sound = isinstance(found, list) and list(map(type, found)) == [int, list, list, list, list]
    return _Known(*found) if is_sound else _Known()


def _key(ws: Workspace) -> str:
    # By the root, since worktrees have one set of memories between them.
    return f"shared notes:{ws.home.database}:{ws.user}:{ws.asked_for.root}"
