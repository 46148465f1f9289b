"""Keeps a live session to the rules in force: stops a call once, and learns what came of that.

A store that is busy or full loses the record of a stop, and does not change the verdict.
"""

import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from hotcold.core import text
from hotcold.core.errors import StoreError
from hotcold.core.git import Git
from hotcold.core.model import Act, Guard, Memory
from hotcold.core.patterns import matches
from hotcold.core.text import hiding
from hotcold.core.text.redact import redact
from hotcold.guards import checking, progress
from hotcold.home import faults
from hotcold.store.guards import Guarded, Stop
from hotcold.workspace import Workspace, ledger

_CHECK_SECONDS, _CALL_CHARS = 2, 200
_FINISHING = "Ending the turn"


class Breach(NamedTuple):
    """`call` is the command or the path that breaks the rule."""

    rule: Memory
    call: str
    is_strict: bool = False


class Verdict(NamedTuple):
    stopped: tuple[Breach, ...] = ()
    overridden: tuple[Breach, ...] = ()


def in_force(ws: Workspace) -> list[Guarded]:
    if not ws.home.has_store:
        return []
    found = ws.store.guards.of_active_notes(ws.scope_ids())
    if not found or ws.mode == "off":
        return []
    # A parent repository's paths are from another root.
    above = ws.superproject_ids()
    return [
        each
        for each in found
        if each.mode in ("on", "strict") and (each.guard.command or each.scope_id not in above)
    ]


def before(ws: Workspace, rules: list[Guarded], acts: list[Act], call: str) -> Verdict:
    """`call` is all that tells this call from another, and who makes it."""
    about = _asking(ws, rules, lambda guard: any(checking.is_about(guard, act) for act in acts))
    if not about:
        return Verdict()
    with progress.changing(ws, [each.guard for each in rules]) as so_far:
        met, turn = so_far.met, so_far.turn
    breaches = _breaches(ws, [each for each, _ in about], met, partial(_breach, acts))
    key = f"{zlib.crc32(call.encode(errors='replace')):08x}"
    # Each has a file to itself, so that no call made at the same time can undo it.
    places = {b: f"stopped:{ws.session}:{b.rule.id}:{key}" for b in breaches}
    earlier = {breach: ws.home.state.get(place) for breach, place in places.items()}
    stopped = tuple(
        breach
        for breach in breaches
        if breach.is_strict
        # A stop that is not remembered would be made again, and lock the assistant out.
        or (not _stands(earlier[breach], turn) and ws.home.state.set(places[breach], [turn, False]))
    )
    if stopped:
        _enter_stops(ws, rules, stopped, f"{turn}:{key}")
        return Verdict(stopped)
    overridden = tuple(b for b in breaches if _stands(earlier[b], turn) and not earlier[b][1])
    for breach in overridden:
        ws.home.state.set(places[breach], [turn, True])
        with suppress(StoreError), ledger.working(ws), ledger.account(ws) as page:
            ws.store.guards.override(page.session.id, breach.rule.id, f"{earlier[breach][0]}:{key}")
    return Verdict(overridden=overridden)


def after(ws: Workspace, rules: list[Guarded], act: Act) -> None:
    with progress.changing(ws, [each.guard for each in rules]) as so_far:
        so_far.follow(act)


def begin_turn(ws: Workspace, rules: list[Guarded]) -> None:
    with progress.changing(ws, [each.guard for each in rules]) as so_far:
        so_far.follow(Act())
        so_far.turn, so_far.sent_back = so_far.turn + 1, []


def at_end(ws: Workspace, rules: list[Guarded], *, may_send_back: bool) -> Verdict:
    guards = [each.guard for each in rules]
    with progress.changing(ws, guards) as so_far:
        met, key, told = so_far.met, f"{so_far.turn}:finish", so_far.sent_back
    unfinished = _breaches(ws, rules, met, _unfinished)
    with progress.changing(ws, guards) as so_far:
        if sending := bool(unfinished and may_send_back and not so_far.sent_back):
            so_far.sent_back = [breach.rule.id for breach in unfinished]
            sending = so_far.save()
        has_stops, so_far.has_stops = so_far.has_stops, so_far.has_stops and sending
        if not sending:
            so_far.follow(Act())
            so_far.sent_back = []
    if sending:
        _enter_stops(ws, rules, tuple(unfinished), key)
        return Verdict(tuple(unfinished))
    overridden = tuple(b for b in unfinished if b.rule.id in told and not _only_reminds(b.rule))
    if has_stops:
        with suppress(StoreError), ledger.working(ws), ledger.account(ws) as page:
            for breach in overridden:
                ws.store.guards.override(page.session.id, breach.rule.id, key)
            for rule in ws.visible(ws.store.guards.settle(page.session.id)).values():
                page.credit("heeded", rule)
    return Verdict(overridden=overridden)


def _breach(acts: list[Act], guard: Guard, met: set[str]) -> str | None:
    return next(filter(None, (checking.breach(guard, act, met) for act in acts)), None)


def _unfinished(guard: Guard, met: set[str]) -> str | None:
    return _FINISHING if checking.is_unfinished(guard, met) else None


def _only_reminds(rule: Memory) -> bool:
    """Nothing can show whether it was heeded."""
    return bool(rule.guard and rule.guard.finish and not any(checking.conditions(rule.guard)[:2]))


def _stands(stop: list[int] | None, turn: int) -> bool:
    """The assistant may first ask the user, so a stop lasts into the next turn."""
    return bool(stop and turn - stop[0] <= (0 if stop[1] else 1))


def _breaches(
    ws: Workspace, rules: list[Guarded], met: set[str], find: Callable[[Guard, set[str]], object]
) -> list[Breach]:
    git = Git(ws.project.checkout or ws.folder or ".", time.monotonic() + _CHECK_SECONDS)

    def broken(guard: Guard) -> object:
        found = find(guard, met)
        changed = git.changed_on_branch(ws.project.branch) if found and guard.needs_edit else []
        return None if any(matches(guard.needs_edit, path) for path in changed) else found

    found = _asking(ws, rules, broken)
    notes = ws.visible(each.id for each, _ in found) if found else {}
    return [
        Breach(notes[each.id], str(call), each.mode == "strict" and not each.guard.finish)
        for each, call in found
        if each.id in notes
    ]


def _asking(
    ws: Workspace, rules: list[Guarded], question: Callable[[Guard], object]
) -> list[tuple[Guarded, object]]:
    """Those with an answer. One that takes too long has none, and the user hears of that."""
    found, until = [], time.monotonic() + _CHECK_SECONDS
    for each in rules:
        try:
            if answer := question(each.guard):
                found.append((each, answer))
        except TimeoutError:
            said = f"The guard of m{each.id} took too long, and let a call through."
            faults.record(ws.home.path, said, time.time())
            if time.monotonic() > until:
                break
    return found


def _enter_stops(ws: Workspace, rules: list[Guarded], stops: tuple[Breach, ...], key: str) -> None:
    with progress.changing(ws, [each.guard for each in rules]) as so_far:
        so_far.has_stops = True
    with suppress(StoreError), ledger.working(ws), ledger.account(ws) as page:
        marks = [*ws.store.sessions.private_marks(page.session.key), *ws.store.forgotten.purged()]
        for rule, call, _ in stops:
            call = text.clip(text.one_line(hiding.masker(marks)(redact(call))), _CALL_CHARS)
            if ws.store.memories.existing([rule.id]):
                stop = Stop(page.session.id, rule.id, key, ws.now, call if ws.capturing else "")
                ws.store.guards.add_stop(
                    stop._replace(outcome="told") if _only_reminds(rule) else stop
                )
