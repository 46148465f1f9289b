"""Runs the job queue. The server and `hotcold maintain` do this; a hook only adds to it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from hotcold.assist import extraction, reflection
from hotcold.assist.extraction import Extracted
from hotcold.assist.spending import MOST_ATTEMPTS, renew
from hotcold.cold import semantic
from hotcold.core.errors import BadReplyError, BudgetError, InputError, ProviderError
from hotcold.core.model import Memory
from hotcold.store.jobs import Job
from hotcold.workspace import Workspace

_FIRST_WAIT_SECONDS, _WAIT_GROWTH = 60, 5
# A job makes fewer calls than this, so its runner is dead if it is still unfinished by then.
_LEASE_TIMEOUTS = 10


@dataclass
class Report:
    done: int = 0
    summaries: list[str] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    unsupported: int = 0
    errors: list[str] = field(default_factory=list)


def drain(ws: Workspace, *, retry: bool = False) -> Report:
    """Run what is due. `retry` also takes the jobs that are waiting or have failed."""
    jobs = ws.store.jobs
    if semantic.is_hosted(ws) and semantic.any_pending(ws):
        with ws.store.write():
            renew(
                ws,
                Job("embedding", ws.ensure_scope("global"), ws.now, text=semantic.model_name(ws)),
            )
    due = [j for j in jobs.all() if retry or (j.due_at <= ws.now and j.attempts < MOST_ATTEMPTS)]
    return run(ws, due, afresh=retry)


def drop_all(ws: Workspace) -> int:
    with ws.store.write():
        return sum(map(ws.store.jobs.remove, ws.store.jobs.all()))


def run(ws: Workspace, wanted: list[Job], *, afresh: bool = True) -> Report:
    report = Report()
    # When a provider fails, its other jobs wait too, rather than each use up an attempt.
    resting: dict[bool, float] = {}
    for job in wanted:
        there, embedding = ws.in_scope(job.scope_id), job.kind == "embedding"
        if not _is_allowed(there, job):
            continue
        lease = there.now + _LEASE_TIMEOUTS * ws.settings.provider_timeout_seconds
        with ws.store.write():
            if not ws.store.jobs.is_current(job):
                continue
            job = job._replace(attempts=0 if afresh else job.attempts)
            if embedding in resting:
                ws.store.jobs.save(job._replace(due_at=resting[embedding]))
                continue
            job = ws.store.jobs.save(job._replace(attempts=job.attempts + 1, due_at=lease))
        try:
            result = _RUNNERS[job.kind](there, job)
        except (ProviderError, InputError) as error:
            job = _put_off(there, job, error)
            if str(error) not in report.errors:
                report.errors.append(str(error))
            if not isinstance(error, BadReplyError | BudgetError):
                resting[embedding] = job.due_at
            continue
        with ws.store.write():
            ws.store.jobs.remove(job)
        report.done += 1
        report.summaries += filter(None, [result.summary])
        report.memories += result.candidates
        report.unsupported += result.unsupported
    return report


def _is_allowed(ws: Workspace, job: Job) -> bool:
    """A switch that was turned off after a job was queued holds it back."""
    if job.kind == "embedding":
        return True
    unasked = job.kind == "episode" or (job.kind, job.text) == ("reflection", extraction.UNASKED)
    wanted = ws.capturing and ws.settings.llm_episodes if unasked else ws.mode != "off"
    return wanted and ws.settings.llm_provider != "off"


def _put_off(ws: Workspace, job: Job, error: ProviderError | InputError) -> Job:
    wait = _FIRST_WAIT_SECONDS * _WAIT_GROWTH ** (job.attempts - 1)
    due_at = ws.now + max(wait, getattr(error, "wait", 0))
    if isinstance(error, BudgetError):
        tomorrow = date.fromtimestamp(ws.now) + timedelta(days=1)
        due_at = datetime.fromisoformat(tomorrow.isoformat()).timestamp()
    # Neither a spent budget nor a missing setting reached the provider.
    untried = isinstance(error, BudgetError | InputError)
    with ws.store.write():
        return ws.store.jobs.save(
            job._replace(due_at=due_at, attempts=job.attempts - untried, error=str(error))
        )


def _embed(ws: Workspace, job: Job) -> Extracted:
    if semantic.is_hosted(ws) and job.text == semantic.model_name(ws):
        for _ in semantic.embed_pending(ws):
            with ws.store.write(durable=False):
                lease = _LEASE_TIMEOUTS * ws.settings.provider_timeout_seconds
                ws.store.jobs.save(job._replace(due_at=ws.home.clock() + lease))
    return Extracted()


_RUNNERS: dict[str, Callable[[Workspace, Job], Extracted]] = {
    "episode": extraction.of_episode,
    "text": extraction.of_text,
    "reflection": reflection.reflect,
    "embedding": _embed,
}
