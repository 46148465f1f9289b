"""A project's sessions in order, each with a title, its work and what came of it.

A session that was resumed on another day has an entry for each.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hotcold.cold import other_projects, recall
from hotcold.core import model, text, times
from hotcold.core.filters import Filters, Wanted
from hotcold.core.model import NOTE_TYPES, Memory
from hotcold.history import episodes
from hotcold.history.talk import excerpts, speech
from hotcold.reports import trends
from hotcold.store.journal import COMMITTED, FROM_FILES, THEN, UNTITLED, Episode
from hotcold.store.search import Sitting
from hotcold.workspace import Workspace

_TITLE_CHARS, _OUTCOME_CHARS = 100, 160
_EPISODES_SHOWN, _NOTES_LISTED, _TURNS_READ, _HITS = 5, 50, 6, 300
# Work that only goes on past midnight is of the day on which it began.
_BREAK_SECONDS = 3 * 3600


class Found(NamedTuple):
    """The `entries` of one page, oldest first, of so many in all."""

    entries: list[dict[str, Any]]
    total: int


def find(
    ws: Workspace,
    wanted: Wanted,
    limit: int = 20,
    offset: int = 0,
    *,
    words: str = "",
    host: str = "",
) -> Found:
    """Pages go back from the latest."""
    limit = model.whole_number("limit", limit, 1, model.MAX_PAGE)
    filters = recall.narrowed(ws, wanted)._replace(scope_ids=ws.scope_ids("project"))
    matched = _matching(ws, words, filters) if words.strip() else None
    with ws.store.read():
        sittings = _joined(
            ws.store.search.sittings(filters._replace(file=None), times.utc_offset(ws.now))
        )
        if filters.file:
            keys = episodes.sessions_with(ws, filters.file)
            keys |= {sitting.key for sitting in ws.store.search.sessions(filters)}
            sittings = [sitting for sitting in sittings if sitting.key in keys]
        if host:
            keys = {
                s.key for s in ws.store.sessions.of_scope(ws.project_id() or 0) if s.host == host
            }
            sittings = [sitting for sitting in sittings if sitting.key in keys]
        if matched is not None:
            sittings = [sitting for sitting in sittings if _best(sitting, matched)]
        shown = sittings[::-1][offset : offset + limit][::-1]
        entries = [entry(ws, s) | {"match": matched and _best(s, matched)} for s in shown]
        return Found(entries, len(sittings))


def hosts(ws: Workspace) -> list[str]:
    return sorted({s.host for s in ws.store.sessions.of_scope(ws.project_id() or 0) if s.host})


def of_session(ws: Workspace, key: str) -> list[dict[str, Any]]:
    whole = Filters(ws.scope_ids("project"), session=key)
    return [
        entry(ws, s) for s in _joined(ws.store.search.sittings(whole, times.utc_offset(ws.now)))
    ]


def _matching(ws: Workspace, words: str, filters: Filters) -> recall.Results:
    return recall.recall(ws, words, filters._replace(file=None), mode="precision", limit=_HITS)


def _best(sitting: Sitting, matched: recall.Results) -> dict[str, str] | None:
    for memory in (hit.memory for hit in matched.hits if hit.memory.session == sitting.key):
        if sitting.started_at <= memory.created_at <= sitting.ended_at:
            said = excerpts.of(memory.content, _OUTCOME_CHARS, matched.weights)
            return {"id": memory.label, "text": said}
    return None


def _joined(days: list[Sitting]) -> list[Sitting]:
    found: list[Sitting] = []
    last: dict[str, int] = {}
    for day in days:
        if day.key in last and day.started_at - found[last[day.key]].ended_at < _BREAK_SECONDS:
            found[last[day.key]] = found[last[day.key]]._replace(ended_at=day.ended_at)
        else:
            last[day.key] = len(found)
            found.append(day)
    return found


def entry(ws: Workspace, sitting: Sitting) -> dict[str, Any]:
    store, since, until = ws.store, sitting.started_at, sitting.ended_at + 1e-3
    found = store.journal.episodes(scope_id=ws.project_id(), session=sitting.key)
    work = [
        e
        for e in found
        if e.is_work and e.active_at >= since and e.opened_at < until + _BREAK_SECONDS
    ]
    work.sort(key=lambda episode: (episode.opened_at, episode.id))
    during = Filters(ws.scope_ids(), session=sitting.key, since=since, until=until)
    notes = store.memories.newest(during._replace(memory_types=NOTE_TYPES), _NOTES_LISTED)[::-1]
    session = store.sessions.find(sitting.key)
    return {
        "session": sitting.key,
        "started_at": times.iso(since),
        "started": times.minute(since),
        "title": _title(ws, during, work),
        "outcome": _outcome(ws, during, work, notes),
        "branch": next((e.branch for e in work if e.branch), session and session.branch),
        "host": session.host if session else "",
        "episodes": [
            {
                "id": f"e{e.id}",
                "title": e.title,
                "outcome": episodes.result(e),
                "files": list(e.files),
            }
            for e in work
        ],
        "saved": [note.label for note in notes],
        **trends.met(ws, session)._asdict(),
    }


def _title(ws: Workspace, during: Filters, work: list[Episode]) -> str:
    """The first request that names a subject: one that led to work, or any. Else what was done."""

    def titles() -> Iterator[str]:
        yield from (e.title for e in work if not e.title.startswith((UNTITLED, FROM_FILES)))
        first = ws.store.memories.get(ws.store.search.oldest(during, _TURNS_READ)).values()
        for turn in (
            m
            for m in sorted(first, key=lambda m: not m.is_talk)
            if m.author != "assistant" and m.memory_type != "episodic"
        ):
            own = speech.own_words(turn.content).replace(speech.QUOTE_MARK, "…")
            yield " ".join(excerpts.plain(own if speech.topic(own) else turn.content)[:2])
        yield from (e.outcome.partition(THEN)[0].removeprefix(COMMITTED).rstrip('".') for e in work)
        yield from (episode.title for episode in work)
        yield from (excerpts.of(memory.content, _TITLE_CHARS, {}) for memory in first)

    title = next((t for t in titles() if len(speech.topic(t)) > 1), next(titles(), ""))
    return text.clip(text.one_line(title[: 4 * _TITLE_CHARS]), _TITLE_CHARS)


def _outcome(ws: Workspace, during: Filters, work: list[Episode], notes: list[Memory]) -> str:
    if told := [result for episode in work if (result := episodes.result(episode))]:
        return told[-1]
    last = ws.store.memories.newest(during._replace(author="assistant"), 1)
    if last:
        return excerpts.of(last[0].content, _OUTCOME_CHARS, {})
    return f"Saved {', '.join(note.label for note in notes)}." if notes else ""


def described(ws: Workspace, found: Found) -> str:
    lines = []
    for each in found.entries:
        about = ", ".join(filter(None, [each["branch"], f"session {each['session']}"]))
        lines.append(text.one_line(f"{each['started']} {each['title']} ({about})"))
        shown = each["episodes"][:_EPISODES_SHOWN]
        for episode in shown:
            same = text.one_line(episode["title"]) == each["title"]
            outcome = excerpts.of(episode["outcome"], _OUTCOME_CHARS, {})
            told = " -> ".join(filter(None, ["" if same else episode["title"], outcome]))
            if files := episode["files"]:
                counted = episodes.count_files(files)
                told = f"{told} ({counted})" if told else f"Changed {counted}, such as {files[0]}."
            lines += ["  " + text.one_line(f"{episode['id']} {told}")] if told else []
        if more := each["episodes"][_EPISODES_SHOWN:]:
            lines.append(f"  Also {', '.join(episode['id'] for episode in more)}.")
        met = [f"{n.capitalize()} {', '.join(each[n])}." for n in ("saved", "used") if each[n]]
        if each["outcome"] not in ("", *met, *(episode["outcome"] for episode in shown)):
            lines.append("  " + text.one_line(f"Ended: {each['outcome']}"))
        lines += ["  " + " ".join(met)] if met else []
    if found.total > len(found.entries) > 0:
        shown_of = f"The latest {len(found.entries):,} of {found.total:,} sessions"
        lines.insert(0, f"{shown_of}; `until` reaches earlier ones.")
    return "\n".join(lines) or " ".join(
        filter(None, ["No sessions found.", other_projects.with_sessions(ws)])
    )
