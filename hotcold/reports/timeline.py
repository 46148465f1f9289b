"""A project's sessions in order, each with a title, its work, and the memories that it met."""

from typing import Any

from hotcold.core import model, text, times
from hotcold.core.filters import Filters, checked
from hotcold.core.model import NOTE_TYPES
from hotcold.history import episodes
from hotcold.store.journal import FROM_FILES, UNTITLED, Episode
from hotcold.store.search import Sitting
from hotcold.workspace import Workspace

_TITLE_CHARS = 100
_OUTCOME_CHARS = 160
_EPISODES_SHOWN = 5
_NOTES_LISTED = 50


def between(
    ws: Workspace, since: str | None = None, until: str | None = None, limit: int = 20
) -> list[dict[str, Any]]:
    """The latest `limit` sessions of that time, oldest first."""
    limit = model.whole_number("limit", limit, 1, model.MAX_PAGE)
    during = checked({"since": since, "until": until}, ws.scope_ids, None, ws.now)
    work = during._replace(scope_ids=ws.scope_ids("project"), memory_types=model.TALK_TYPES)
    with ws.store.read():
        return [_entry(ws, sitting, during) for sitting in ws.store.search.sessions(work, limit)]


def _entry(ws: Workspace, sitting: Sitting, during: Filters) -> dict[str, Any]:
    store = ws.store
    since, until = during.since or 0, during.until or float("inf")
    work = [
        episode
        for episode in store.journal.episodes(scope_id=ws.project_id(), session=sitting.key)
        if episode.is_work and episode.active_at >= since and episode.opened_at < until
    ]
    work.sort(key=lambda episode: (episode.opened_at, episode.id))
    notes = during._replace(memory_types=NOTE_TYPES, session=sitting.key)
    given: set[int] = set()
    used: set[int] = set()
    if session := store.sessions.find(sitting.key):
        given = {n.memory_id for n in store.injected.of_session(session.id) if n.memory_id}
        (used,) = store.ledger.used([session.id])
    return {
        "session": sitting.key,
        "started_at": times.iso(sitting.started_at),
        "started": times.minute(sitting.started_at),
        "title": _title(ws, sitting, work),
        "branch": next((e.branch for e in work if e.branch), session and session.branch),
        "episodes": [
            {"id": f"e{e.id}", "title": e.title, "outcome": e.outcome, "files": list(e.files)}
            for e in work
        ],
        "saved": [m.label for m in reversed(store.memories.newest(notes, _NOTES_LISTED))],
        "given": [m.label for m in ws.visible(sorted(given)).values()],
        "used": [m.label for m in ws.visible(sorted(used)).values()],
    }


def _title(ws: Workspace, sitting: Sitting, work: list[Episode]) -> str:
    """The first request that led to work, or else the first thing said."""
    asked = (e.title for e in work if not e.title.startswith((UNTITLED, FROM_FILES)))
    said = next(asked, None) or ws.store.memories.get([sitting.first_id])[sitting.first_id].content
    return text.clip(text.one_line(said[: 4 * _TITLE_CHARS]), _TITLE_CHARS)


def described(entries: list[dict[str, Any]], limit: int) -> str:
    lines = []
    for entry in entries:
        about = ", ".join(filter(None, [entry["branch"], f"session {entry['session']}"]))
        lines.append(text.one_line(f"{entry['started']} {entry['title']} ({about})"))
        for episode in entry["episodes"][:_EPISODES_SHOWN]:
            same = text.one_line(episode["title"]) == entry["title"]
            outcome = text.clip(text.one_line(episode["outcome"]), _OUTCOME_CHARS)
            told = " -> ".join(filter(None, ["" if same else episode["title"], outcome]))
            if episode["files"]:
                told += f" ({episodes.count_files(episode['files'])})"
            lines += ["  " + text.one_line(f"{episode['id']} {told}")] if told else []
        if more := entry["episodes"][_EPISODES_SHOWN:]:
            lines.append(f"  Also {', '.join(episode['id'] for episode in more)}.")
        met = [f"{n.capitalize()} {', '.join(entry[n])}." for n in ("saved", "used") if entry[n]]
        lines += ["  " + " ".join(met)] if met else []
    if len(entries) == limit:
        lines.insert(0, f"The latest {text.count(limit, 'session')}; `until` reaches earlier ones.")
    return "\n".join(lines) or "No sessions found."
