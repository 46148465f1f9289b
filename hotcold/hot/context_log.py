"""Keeps what was put in each session's context, and reports it."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from hotcold.core import text, times
from hotcold.core.model import Line
from hotcold.store.injected import InjectedLine
from hotcold.store.sessions import Session
from hotcold.workspace import Workspace
from hotcold.workspace.ledger import Account

_FORGOTTEN = "(removed by forget)"
_SEARCHED = 200


def record(ws: Workspace, page: Account, moment: str, lines: Sequence[Line]) -> None:
    """Call inside a write. A memory that was forgotten meanwhile leaves a gap."""
    ids = [line.memory.id if line.memory else None for line in lines]
    present = {None, *ws.store.memories.existing(filter(None, ids))}
    ws.store.injected.add(
        [
            InjectedLine(
                *(page.session.id, ws.now, moment, place, number),
                *(line.reason, line.text, " ".join(line.quotes)),
            )
            for place, (number, line) in enumerate(zip(ids, lines, strict=True))
            if number in present
        ]
    )


def recent(ws: Workspace, limit: int) -> list[dict[str, Any]]:
    """The project's latest sessions that were given anything, oldest first."""
    reports: list[dict[str, Any]] = []
    for session in ws.store.sessions.latest(ws.project_id() or 0, _SEARCHED):
        if len(reports) < limit and (report := of_session(ws, session))["injections"]:
            reports.insert(0, report)
    return reports


def of_session(ws: Workspace, session: Session) -> dict[str, Any]:
    lines = ws.store.injected.of_session(session.id)
    injections = [_injection(list(some)) for _, some in groupby(lines, lambda n: (n.at, n.moment))]
    return {
        "session": session.key,
        "started_at": times.iso(session.started_at),
        "started": times.minute(session.started_at),
        "branch": session.branch,
        "chars": sum(len(injection["text"]) for injection in injections),
        "injections": injections,
    }


def in_full(report: dict[str, Any]) -> str:
    facts = [report["started"], report["branch"], text.count(report["chars"], "character")]
    lines = [text.one_line(f"Session {report['session']} ({', '.join(filter(None, facts))})")]
    for injection in report["injections"]:
        lines.append(f"\n{injection['when']}, at {injection['moment']}:")
        reasons = {entry["text"]: entry["reason"] for entry in injection["entries"]}
        for line in injection["text"].split("\n"):
            lines.append(f"  {line}")
            if line in reasons:
                lines.append(f"      why: {reasons[line]}")
    return "\n".join(lines if report["injections"] else [*lines, "Nothing was injected."])


def _injection(lines: list[InjectedLine]) -> dict[str, Any]:
    texts = {line.position: line.text for line in lines}
    return {
        "at": times.iso(lines[0].at),
        "when": times.minute(lines[0].at),
        "moment": lines[0].moment,
        "text": "\n".join(texts.get(place, _FORGOTTEN) for place in range(max(texts) + 1)),
        "entries": [
            {"id": n.memory_id and f"m{n.memory_id}", "reason": n.reason, "text": n.text}
            for n in lines
            if n.reason
        ],
    }
