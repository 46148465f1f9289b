"""Tries a guard on what the project's sessions have run and edited."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hotcold.core import text, times
from hotcold.core.git import TRUNKS
from hotcold.core.model import Act, Guard
from hotcold.guards import checking
from hotcold.store.calls import Past
from hotcold.workspace import Workspace

_MOST_CALLS, _EXAMPLES, _EXAMPLE_CHARS = 20_000, 3, 100


class Hit(NamedTuple):
    session: str
    at: float
    call: str


class Trial(NamedTuple):
    """It would have made the `stops`, newest first, among so many `calls` of the `kind` named."""

    stops: list[Hit]
    calls: int
    kind: str
    is_too_slow: bool = False


def history(ws: Workspace) -> list[Past]:
    return ws.store.calls.latest(ws.project_id() or 0, _MOST_CALLS)


def of(guard: Guard, past: list[Past]) -> Trial:
    try:
        # What an edit added is not kept, so only its path can be tried.
        tried = list(_such_calls(guard._replace(adds=""), past))
    except TimeoutError:
        return Trial([], 0, "call", is_too_slow=True)
    stops = [Hit(each.session, each.at, call) for each, call in reversed(tried) if call]
    if guard.finish or guard.unless or guard.needs_run or guard.needs_edit:
        return Trial(stops, len(tried), "such turn" if guard.finish else "such call")
    if guard.edit:
        return Trial(stops, sum(bool(each.act.path) for each in past), "edit")
    return Trial(stops, sum(bool(each.act.runs) for each in past), "command")


def described(guard: Guard, trial: Trial, examples: int = _EXAMPLES) -> str:
    if trial.is_too_slow:
        return "It took too long on a past command, and would let such a one through. Simplify it."
    if not trial.calls:
        return f"This project's history has no {trial.kind} to try it on."
    share = f"{len(trial.stops):,} of {text.count(trial.calls, trial.kind)}"
    said = f"Would have {'looked at' if guard.adds else 'stopped'} {share}"
    if not trial.stops:
        return f"{said}."
    calls = dict.fromkeys(text.clip(text.one_line(h.call), _EXAMPLE_CHARS) for h in trial.stops)
    last, *others = list(calls)[:examples]
    said += f", the last on {times.day(trial.stops[0].at)}: `{last}`."
    said += f" Also `{'`, `'.join(others)}`." if others else ""
    return said + (" What they added is not kept." if guard.adds else "")


def line(hit: Hit) -> str:
    call = text.clip(text.one_line(hit.call), _EXAMPLE_CHARS)
    return text.one_line(f"{times.minute(hit.at)} {call} (session {hit.session})")


def _such_calls(guard: Guard, past: list[Past]) -> Iterator[tuple[Past, str | None]]:
    """Each call or turn that the guard is about, with what in it breaks the guard."""
    sessions: defaultdict[str, list[Past]] = defaultdict(list)
    for each in past:
        sessions[each.session].append(each)
    _, edited, touched = checking.conditions(guard)
    satisfied: set[str | None] = set()
    found = []
    for calls in sessions.values():
        branch, changed = calls[0].branch, ""
        met = {edited} if branch in satisfied else set()
        for each in (*calls, calls[-1]._replace(act=Act())):
            if checking.is_about(guard, each.act):
                found.append((each, checking.breach(guard, each.act, met)))
            elif each.act.begins_a_turn and touched in met:
                found.append((each, changed if checking.is_unfinished(guard, met) else None))
            changed = changed if touched in met else each.act.path
            checking.follow(met, guard, each.act)
        if edited in met and branch not in TRUNKS:
            satisfied.add(branch)
    yield from sorted(found, key=lambda pair: pair[0].at)
