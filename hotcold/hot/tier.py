"""Gathers and scores the memories that could be hot, without reading the whole store."""

from collections.abc import Collection
from typing import NamedTuple

from hotcold.core.model import Clock, Memory, Usage
from hotcold.hot import salience, selection
from hotcold.hot.selection import MAX_CONTENDERS, Contender
from hotcold.store.sessions import Session
from hotcold.workspace import Workspace


class Survey(NamedTuple):
    """`recent` are the project's last sessions, newest first; `uses` is what each one used."""

    contenders: list[Contender]
    at: salience.Moment
    recent: list[Session]
    uses: list[set[int]]


def survey(ws: Workspace) -> Survey:
    store, scope_ids = ws.store, ws.scope_ids()
    pins = store.memories.pins(scope_ids)
    rules = store.memories.leading(scope_ids, "preference", MAX_CONTENDERS)
    clocks = store.scopes.clocks(scope_ids)
    ids = set[int]().union(*(_rising(ws, scope_id, clocks[scope_id]) for scope_id in scope_ids))
    recent, uses = history(ws)
    at = salience.moment(ws.now, clocks, uses)

    memories = {memory.id: memory for memory in pins + rules}
    memories |= store.memories.get(ids - memories.keys())
    usages = store.ledger.usages(memories)
    doubted = unproven(ws, memories.values())
    contenders = [
        assess(ws, memory, usages.get(number, Usage()), at, is_proven=number not in doubted)
        for number, memory in memories.items()
    ]
    return Survey(contenders, at, recent, uses)


def history(ws: Workspace) -> tuple[list[Session], list[set[int]]]:
    """A survey's `recent` and `uses`."""
    recent = recent_sessions(ws)
    return recent, ws.store.ledger.used([session.id for session in recent])


def recent_sessions(ws: Workspace) -> list[Session]:
    project_id = ws.project_id()
    return ws.store.sessions.worked(project_id, salience.COMPANY_SESSIONS) if project_id else []


def _rising(ws: Workspace, scope_id: int, clock: Clock) -> set[int]:
    """A scope's memories that were lately used, saved or promoted."""
    ledger, lengths = ws.store.ledger, ws.policy.grace
    since = [clock.sessions - lengths[name] for name in ("trial_sessions", "promotion_sessions")]
    latest = ledger.recently_used(scope_id, MAX_CONTENDERS)
    in_grace = ledger.in_grace(scope_id, since[0], since[1], MAX_CONTENDERS)
    return {*selection.contenders(latest, ws.settings.hot_slots), *in_grace}


def unproven(ws: Workspace, memories: Collection[Memory]) -> set[int]:
    """Talk that was never cited, and teammates' memories that only one other person has used."""
    talk = {memory.id for memory in memories if memory.is_talk}
    theirs = {memory.id for memory in memories if ws.is_a_teammates(memory)}
    return (talk - ws.store.ledger.cited(talk)) | (theirs - ws.store.ledger.vouched_for(theirs))


def assess(
    ws: Workspace, memory: Memory, usage: Usage, at: salience.Moment, *, is_proven: bool
) -> Contender:
    """A teammate's preference, a rule for some paths, and what is `unproven` have no claim."""
    contender = selection.assess(ws.policy, memory, usage, at)
    needs_placing = memory.binds_another(ws.user) or memory.is_for_paths or not is_proven
    if needs_placing and contender.claim not in ("pinned", "promoted"):
        return contender._replace(claim=None, earned=False)
    return contender
