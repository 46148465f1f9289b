"""Whether an act breaks a guard. Live sessions and trials on the past both come through here.

What a session has done is a set of the `conditions` that it has met.
"""

import zlib
from functools import lru_cache
from typing import NamedTuple

from hotcold.core import expressions
from hotcold.core.model import Act, Guard, Run
from hotcold.core.patterns import matches


class Conditions(NamedTuple):
    """Short names, empty where the guard has no such key. They hold none of its text."""

    ran: str
    edited: str
    touched: str


@lru_cache(maxsize=2000)
def conditions(guard: Guard) -> Conditions:
    keys = enumerate((guard.needs_run, guard.needs_edit, guard.finish))
    return Conditions(*(f"{n}{zlib.crc32(ascii(v).encode()):08x}" if v else "" for n, v in keys))


def follow(met: set[str], guard: Guard, act: Act) -> None:
    """Bring `met` up to date with something that was done."""
    ran, edited, touched = conditions(guard)
    if act.path:
        met.discard(ran)
        for name, paths in ((edited, guard.needs_edit), (touched, guard.finish)):
            if name and matches(paths, act.path):
                met.add(name)
    elif act.begins_a_turn:
        met.discard(touched)
    elif ran and act.passed and any(run.counts and _is_needed(guard, run) for run in act.runs):
        met.add(ran)


def is_about(guard: Guard, act: Act) -> bool:
    """Whether it is such a call, whatever might excuse it."""
    if guard.command:
        return any(expressions.starts(guard.command, run.text) for run in act.runs)
    return bool(guard.edit and act.path and matches(guard.edit, act.path))


def breach(guard: Guard, act: Act, met: set[str]) -> str | None:
    """The command or the path that breaks it, if any does."""
    if guard.edit:
        is_broken = is_about(guard, act) and not _is_excused(guard, met)
        return act.path if is_broken and (not guard.adds or _adds(guard.adds, act)) else None
    for place, run in enumerate(act.runs if guard.command else ()):
        if expressions.starts(guard.command, run.text) and not (
            guard.unless and expressions.is_in(guard.unless, run.text)
        ):
            earlier = act.runs[run.since : place] if guard.needs_run else ()
            in_chain = {conditions(guard).ran for each in earlier if _is_needed(guard, each)}
            if not _is_excused(guard, met | in_chain):
                return run.text
    return None


def is_unfinished(guard: Guard, met: set[str]) -> bool:
    return conditions(guard).touched in met and not _is_excused(guard, met)


def _is_excused(guard: Guard, met: set[str]) -> bool:
    return not met.isdisjoint(conditions(guard)[:2])


def _is_needed(guard: Guard, run: Run) -> bool:
    return expressions.starts(guard.needs_run, run.text)


def _adds(expression: str, act: Act) -> bool:
    added = expressions.count(expression, act.new)
    return bool(added) and added > expressions.count(expression, act.old)
