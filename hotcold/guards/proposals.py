"""Finds the standing rules, in files and notes, that the project's history shows were broken."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from hotcold.core import fields
from hotcold.core.errors import InputError
from hotcold.core.filters import Filters
from hotcold.core.model import Guard, Memory
from hotcold.core.text.redact import redact
from hotcold.guards import drafts, trial
from hotcold.hosts import instructions
from hotcold.workspace import Workspace

_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md")
_LONGEST, _NOTES = 400, 1000
_BINDING = r"(?i)\b(?:never|always|must|do not|don['’]t|before|only)\b|不要|必须|禁止"


class Rule(NamedTuple):
    """`place` is a file's name, or the id of the `note`."""

    words: str
    place: str
    note: Memory | None = None


class Proposal(NamedTuple):
    rule: Rule
    guard: Guard
    tried: trial.Trial


def find(ws: Workspace) -> tuple[list[Proposal], list[Rule]]:
    """Those most broken first, and the other rules, for which only a model could write a guard."""
    past = trial.history(ws)
    guarded = ws.store.guards.of_active_notes(ws.scope_ids())
    seen = {each.guard for each in guarded}
    settled = {note.content for note in ws.visible(each.id for each in guarded).values()}
    found, others = [], []
    for rule in (rule for rule in _rules(ws) if past and rule.words not in settled):
        settled.add(rule.words)
        tried = [Proposal(rule, guard, trial.of(guard, past)) for guard in _sound(rule.words)]
        best = max(tried, key=lambda each: len(each.tried.stops), default=None)
        if best and best.tried.stops and best.guard not in seen:
            seen.add(best.guard)
            found.append(best)
        elif not (best and best.tried.stops) and _stands(rule):
            others.append(rule)
    return sorted(found, key=lambda each: -len(each.tried.stops)), others


def _stands(rule: Rule) -> bool:
    """A candidate is gone through with the rest of what the user said."""
    return rule.note.status == "active" if rule.note else bool(re.search(_BINDING, rule.words))


def _sound(words: str) -> Iterator[Guard]:
    for draft in drafts.of(words):
        try:
            yield fields.guard(draft) or draft
        except InputError:
            continue


def _rules(ws: Workspace) -> Iterator[Rule]:
    wanted = Filters(ws.scope_ids(), ("preference", "pattern"), statuses=("active", "candidate"))
    for note in ws.store.memories.newest(wanted, _NOTES):
        is_sound = not (note.discredited or note.is_unapproved or note.binds_another(ws.user))
        if is_sound and not note.guard and len(note.content) <= _LONGEST:
            yield Rule(note.content, note.label, note)
    checkout = None if ws.viewer.by_token else ws.project.checkout
    for name in _FILES if checkout else ():
        said = instructions.read(os.path.join(checkout or "", name))
        for item in instructions.items(re.sub(r"(?s)```.*?```", "", said)):
            item = re.sub(r"^\s*(?:[-*+]|\d+[.)]) ", "", item)
            if 0 < len(words := redact(" ".join(item.replace("**", "").split()))) <= _LONGEST:
                yield Rule(words, name)
