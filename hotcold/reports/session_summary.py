"""Sums up what a session did, and what of that deserves a lasting place."""

from typing import Any

from hotcold.core import text, times
from hotcold.core.filters import Filters
from hotcold.core.model import STATUSES
from hotcold.history import episodes
from hotcold.hosts import known
from hotcold.hot.block import Context
from hotcold.store.sessions import Session
from hotcold.workspace import Workspace

_PROPOSED = 5


def of(ws: Workspace, session: Session) -> dict[str, Any]:
    made = ws.store.memories.newest(
        Filters(ws.scope_ids(), session=session.key, statuses=STATUSES), 5000
    )
    notes = [m for m in made if m.memory_type not in ("conversation", "episodic")]
    # One that was backfilled was entered long after.
    began = min([session.started_at, *(memory.created_at for memory in made)])
    work = ws.store.journal.episodes(scope_id=session.scope_id, session=session.key)
    return {
        "session": session.key,
        "started_at": times.iso(began),
        "started": times.minute(began),
        "branch": session.branch,
        "host": session.host,
        "resume": known.resuming(session.host, session.key),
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
    report = of(ws, session)
    settled = {n for n, claim in Context(ws).claims().items() if claim not in ("trial", "working")}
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
    about = ", ".join(filter(None, [report["started"], report["branch"], counts]))
    return text.one_line(f"{report['session']} ({about})")


def in_full(report: dict[str, Any]) -> str:
    lines = [headline(report), *report["episodes"]]
    for name in ("files", "saved", "used", "candidates"):
        if report[name]:
            lines.append(text.one_line(f"{name.capitalize()}: {', '.join(report[name])}"))
    if report["resume"]:
        lines.append(f"To resume it: {report['resume']}")
    if "proposed" in report:
        lines.append("Worth promoting:" if report["proposed"] else "Nothing needs promoting.")
        lines += [
            f"[{p['id']}] {text.clip(text.one_line(p['content']), 160)}" for p in report["proposed"]
        ]
    return "\n".join(lines)
