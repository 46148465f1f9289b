"""What model help has cost, and what is waiting for it."""

from typing import Any

from hotcold.core import text, times
from hotcold.core.times import DAY
from hotcold.store.jobs import Job
from hotcold.workspace import Workspace

MOST_ATTEMPTS = 6
_DAYS = 30


def renew(ws: Workspace, job: Job) -> None:
    """Queue work that recurs. If it has failed for good, it starts afresh after its last wait."""
    known = ws.store.jobs.add(job)
    if known.attempts >= MOST_ATTEMPTS and known.due_at <= ws.now:
        ws.store.jobs.save(known._replace(attempts=0))


def report(ws: Workspace) -> dict[str, Any] | None:
    """None if no provider is set up or has been used."""
    settings, today = ws.settings, times.day(ws.now)
    spent, jobs = ws.store.jobs.spent(times.day(ws.now - (_DAYS - 1) * DAY)), ws.store.jobs.all()
    if not (spent or jobs or settings.llm_provider != "off" or settings.embedding_model):
        return None
    failed = sum(job.attempts >= MOST_ATTEMPTS for job in jobs)
    return {
        "provider": settings.llm_provider,
        "daily_token_budget": settings.daily_token_budget,
        "tokens_today": sum(s.sent + s.received for s in spent if s.day == today),
        "today": {
            s.purpose: {"calls": s.calls, "sent": s.sent, "received": s.received}
            for s in spent
            if s.day == today
        },
        "tokens_30_days": sum(s.sent + s.received for s in spent),
        "jobs_waiting": len(jobs) - failed,
        "jobs_failed": failed,
        "last_error": next((job.error for job in reversed(jobs) if job.error), None),
    }


def describe(facts: dict[str, Any]) -> str:
    parts = "; ".join(
        f"{purpose} {text.count(s['calls'], 'call')}, {s['sent']:,} in, {s['received']:,} out"
        for purpose, s in facts["today"].items()
    )
    lines = [
        f"Model tokens: {facts['tokens_today']:,} of {facts['daily_token_budget']:,} today"
        f"{f' ({parts})' if parts else ''}, and {facts['tokens_30_days']:,} in {_DAYS} days."
    ]
    if facts["jobs_waiting"] or facts["jobs_failed"]:
        lines.append(
            f"Jobs: {facts['jobs_waiting']:,} waiting, {facts['jobs_failed']:,} failed; "
            "`hotcold maintain --retry` runs them now."
        )
    if facts["last_error"]:
        lines.append(f"Last error: {text.one_line(facts['last_error'])}")
    return "\n".join(lines)


def has_jobs(ws: Workspace) -> bool:
    return bool(ws.store.jobs.all())
