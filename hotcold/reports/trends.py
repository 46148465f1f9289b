"""The ledger over time: what each session used and cost, and how a memory's score has moved."""

from collections import defaultdict
from typing import NamedTuple

from hotcold.core.model import SURE_USES, Clock, Memory, Usage
from hotcold.hot import salience
from hotcold.store.costs import TEXT, Cost
from hotcold.store.sessions import Session
from hotcold.workspace import Workspace, usage
from hotcold.workspace.ledger import KEPT_SESSIONS

# One session uses too few memories for its own hit rate to mean much.
ROLLING_SESSIONS = 10
_SCORED_SESSIONS = 60


class Spending(NamedTuple):
    """One session. `hits` are its uses that were hot already; `hit_rate` is a rolling one.

    The rest are characters. `frame_chars` are all that is no memory's first showing. Of the
    memories' share, `idle_chars` and `silent_chars` went on those that no session has used.
    """

    at: float
    uses: int
    hits: int
    hit_rate: float | None
    hot_chars: int
    other_chars: int
    frame_chars: int
    idle_chars: int
    silent_chars: int
    key: str

    @property
    def chars(self) -> int:
        return self.hot_chars + self.other_chars + self.frame_chars


class Score(NamedTuple):
    """A memory's score at the end of a session, and the kinds of entry that it had there."""

    at: float
    score: float
    kinds: list[str]
    used: bool


class Met(NamedTuple):
    """Forgotten memories are among them. `chars` is None for a session too old to be on record."""

    given: list[str]
    used: list[str]
    chars: int | None


def met(ws: Workspace, session: Session | None) -> Met:
    """What one session was given and used, counted as `spending` counts."""
    costs = ws.store.overview.costs([session.id]) if session else []
    given, used = (
        [f"m{number}" for number in sorted({c.memory_id for c in costs if c.kind in kinds})]
        for kinds in (("injected", "offered"), SURE_USES)
    )
    whole, shown = (
        sum(c.chars for c in costs if (c.kind == TEXT) == side) for side in (True, False)
    )
    if costs or not session:
        return Met(given, used, max(whole, shown) if session else None)
    kept = ws.store.sessions.worked(session.scope_id, KEPT_SESSIONS)[KEPT_SESSIONS - 1 :]
    return Met([], [], None if kept and session.started_at < kept[0].started_at else 0)


def spending(ws: Workspace) -> list[Spending]:
    """The sessions that `status` sums up, oldest first."""
    sessions = ws.store.sessions.worked(ws.project_id() or 0, salience.COMPANY_SESSIONS)
    costs: defaultdict[int, list[Cost]] = defaultdict(list)
    for cost in ws.store.overview.costs([session.id for session in sessions]):
        costs[cost.session_id].append(cost)
    series: list[Spending] = []
    for session in reversed(sessions):
        own = costs[session.id]
        used = {c.memory_id for c in own if c.kind in SURE_USES}
        hot = {c.memory_id: c.chars for c in own if c.kind == "injected"}
        hits, hot_chars = len(used & hot.keys()), sum(hot.values())
        earlier = series[1 - ROLLING_SESSIONS :]
        uses = len(used) + sum(each.uses for each in earlier)
        rate = (hits + sum(each.hits for each in earlier)) / uses if uses else None
        shown = [c for c in own if c.kind != TEXT]
        on_memories = sum(c.chars for c in shown)
        series.append(
            Spending(
                *(session.started_at, len(used), hits, rate, hot_chars, on_memories - hot_chars),
                frame_chars=max(0, sum(c.chars for c in own if c.kind == TEXT) - on_memories),
                idle_chars=sum(c.chars for c in shown if not (c.ever_used or c.silent)),
                silent_chars=sum(c.chars for c in shown if c.silent and not c.ever_used),
                key=session.key,
            )
        )
    return series


def salience_of(ws: Workspace, memory: Memory) -> list[Score]:
    """Its score in the latest sessions since it first appeared in the ledger, oldest first.

    Scores are not stored, so this plays the ledger again under today's policy, importance and
    trust. The uses that it took over from a memory that it superseded are not in its ledger.
    """
    ws = ws.beside(memory)
    store, policy, project_id = ws.store, ws.policy, ws.project_id()
    own: defaultdict[int, set[str]] = defaultdict(set)
    for _, entry in store.ledger.of_memory(memory.id):
        own[entry.session_id].add(entry.kind)
    if not own:
        return []
    # The clock of a global or an agent's note ticks with every project's sessions.
    scope_ids = [memory.scope_id] if memory.scope == "project" else ws.scope_ids("all")
    steps = store.overview.steps(scope_ids, KEPT_SESSIONS)
    credits: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for entry in store.overview.evidence([s.id for s in steps if s.scope_id == project_id]):
        known = credits[entry.session_id]
        worth = usage.credit(policy, [entry.kind])
        known[entry.memory_id] = max(worth, known.get(entry.memory_id, 0.0))

    state, clock, project = Usage(), Clock(), Clock()
    recent: list[set[int]] = []
    series: list[Score] = []
    appeared = False
    for place, step in enumerate(steps):
        kinds = own[step.id]
        if step.worked:
            clock = usage.ticked(clock)
        clock = usage.worked(clock, step.started_at)
        if step.scope_id == project_id:
            if step.worked:
                project = usage.ticked(project)
                recent = [set(credits[step.id]), *recent[: salience.COMPANY_SESSIONS - 1]]
            project = project._replace(volume=project.volume + sum(credits[step.id].values()))
        if step.worked and "injected" in kinds:
            state = usage.shown(state)
        if gain := usage.credit(policy, kinds):
            state, clock = usage.used(state, clock, gain, cold="injected" not in kinds)
        appeared = appeared or bool(kinds)
        if appeared and place >= len(steps) - _SCORED_SESSIONS:
            clocks = {memory.scope_id: clock._replace(volume=project.volume)}
            at = salience.moment(step.started_at, clocks, recent)
            score = salience.score(policy, memory, state, at) if state.uses else 0.0
            series.append(Score(step.started_at, score, sorted(kinds), gain > 0))
    return series
