"""Lists sessions, sums one up, and ends one."""

from typing import Any

from hotcold import text, times
from hotcold.errors import InputError, NotFoundError
from hotcold.model import STATUSES, Filters
from hotcold.service import episodes
from hotcold.service.context import Context
from hotcold.service.workspace import Workspace
from hotcold.store.sessions import Session

_PROPOSED = 5
_SEARCHED = 2000


def recent(ws: Workspace, limit: int = 20) -> list[Session]:
    """Those that did some work or left something behind, latest first."""
    project_id, sessions = ws.project_id(), ws.store.sessions
    found = sessions.latest(project_id, _SEARCHED) if project_id else []
    worked = (
        s
        for s in found
        if s.tick is not None or any(c.read_to for c in sessions.cursors(s.id).values())
    )
    return [session for session, _ in zip(worked, range(limit), strict=False)]


def resolve(ws: Workspace, key: str | None) -> Session:
    """By its id or the start of it. With none, this session or else the latest."""
    if exact := ws.store.sessions.find(key or ws.session or ""):
        return exact
    found = [
        session
        for session in recent(ws, _SEARCHED if key else 1)
        if session.key.startswith(key or "")
    ]
    if len(found) > 1:
        raise InputError(f"{len(found)} sessions start with {key}. Give more of the id.")
    if not found:
        raise NotFoundError(f"{ws.project.name} has no session {key or 'yet'}.")
    return found[0]


def summary(ws: Workspace, session: Session) -> dict[str, Any]:
    made = ws.store.memories.newest(
        Filters(ws.scope_ids(), session=session.key, statuses=STATUSES), 5000
    )
    notes = [m for m in made if m.memory_type not in ("conversation", "episodic")]
    work = ws.store.journal.episodes(scope_id=session.scope_id, session=session.key)
    return {
        "session": session.key,
        "started_at": times.iso(session.started_at),
        "started": times.minute(session.started_at),
        "branch": session.branch,
        "episodes": [episodes.headline(episode) for episode in reversed(work) if episode.is_work],
        "files": list(session.files),
        "turns": sum(memory.memory_type == "conversation" for memory in made),
        "saved": [memory.label for memory in notes if memory.status == "active"],
        "candidates": [memory.label for memory in notes if memory.status == "candidate"],
        "used": [
            m.label for m in ws.visible(sorted(ws.store.ledger.used([session.id])[0])).values()
        ],
    }


def end(ws: Workspace, session: Session) -> dict[str, Any]:
    """Close its episodes, and propose what it used or saved that has no lasting place yet."""
    with ws.store.write():
        for episode in episodes.still_open(ws, session.scope_id):
            if episode.session == session.key:
                episodes.finish(ws, episode)
    report = summary(ws, session)
    settled = {c.memory.id for c in Context(ws).hot if c.claim != "trial"}
    labels = dict.fromkeys(report["used"] + report["saved"])
    memories = [
        m
        for m in map(ws.require, labels)
        if m.id not in settled and m.status == "active" and not m.discredited
    ]
    usages = ws.store.ledger.usages(memory.id for memory in memories)
    memories.sort(key=lambda m: -m.importance - (usages[m.id].uses if m.id in usages else 0))
    return report | {
        "proposed": [{"id": m.label, "content": m.content} for m in memories[:_PROPOSED]]
    }


def headline(report: dict[str, Any]) -> str:
    counts = f"{text.count(report['turns'], 'turn')} kept, "
    counts += f"{len(report['saved'])} saved, {len(report['used'])} used"
    return text.one_line(f"{report['session']} ({report['started']}, {counts})")


def in_full(report: dict[str, Any]) -> str:
    lines = [headline(report), *report["episodes"]]
    for name in ("files", "saved", "used", "candidates"):
        lines += [text.one_line(f"{name.capitalize()}: {', '.join(report[name])}")] * bool(
            report[name]
        )
    if "proposed" in report:
        lines.append("Worth promoting:" if report["proposed"] else "Nothing needs promoting.")
        lines += [
            f"[{p['id']}] {text.clip(text.one_line(p['content']), 160)}" for p in report["proposed"]
        ]
    return "\n".join(lines)
