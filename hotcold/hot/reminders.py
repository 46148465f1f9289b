"""Asks the assistant, in one line, to save what a prompt says that may outlast the task."""

import re
from typing import NamedTuple

from hotcold.core import paths, text, times
from hotcold.core.filters import Filters
from hotcold.core.model import Line, Memory
from hotcold.core.text import conflicts
from hotcold.history.talk import lasting, speech
from hotcold.history.talk.statements import statements
from hotcold.notes import disputes
from hotcold.store.forgotten import REJECTED, digest, of_sentence
from hotcold.store.search import any_of
from hotcold.workspace import Workspace

# How far below the classifier's threshold a sentence may be, if an earlier one bears on it.
_ALLOWANCE = 1.0
_TURNS_COMPARED, _QUOTED_CHARS = 12, 140
# What the assistant did, said back to it, or what it was already told.
_REPROACH = (
    r"(?i)\bwhy (?:did|are|do|would)(?:n['’]?t)? you\b|\bI (?:already |just )?(?:told|asked) you\b"
    r"|\bhow many times\b"
    r"|\byou(?:['’]ve|['’]re| have| are)? (?:keep|still|forgot|didn['’]?t|ignored)\b"
    r"|\byou(?=(?:['’]ve| have| just)? (?:\w+ed|ran|did|wrote|made|left|put)\b[^.]{0,80}\bagain\b)"
    r"|你又|你怎么|你怎麼|我[说說]过|我說過"
)


class Said(NamedTuple):
    turn: Memory
    sentence: str


class Heard(NamedTuple):
    """The `reminder`'s memory is a note that may be taken back. `restated` is one said again."""

    reminder: Line | None = None
    restated: Memory | None = None


def for_prompt(ws: Workspace, prompt: str) -> Heard:
    if rule := _complained_of(ws, prompt):
        return Heard(_naming("broken" if rule.guard else "unguarded", rule), rule)
    if not (noticed := lasting.best(prompt)):
        return Heard()
    is_near = noticed.margin >= -_ALLOWANCE
    if note := _taken_back(ws, prompt, is_noticed=is_near):
        is_a_change = conflicts.announces_change(speech.own_words(prompt)[:600])
        return Heard(_naming("reverses" if is_a_change else "bears", note))
    if not is_near or _is_kept_anyway(ws, prompt, noticed.sentence):
        return Heard()
    restated = _restated(ws, noticed.sentence)
    if not restated and (said := _said_before(ws, noticed.sentence)):
        day = times.day(said.turn.created_at)
        line = _line("repeats", None, day=day, words=_quoted(said.sentence))
        return Heard(line._replace(quotes=(said.turn.uid,)))
    return Heard(_line("lasts", None) if noticed.margin >= 0 else None, restated)


_REASONS = {
    "reverses": "The prompt may take this note back.",
    "bears": "The prompt may change this note, or insist on it.",
    **dict.fromkeys(("broken", "unguarded"), "The prompt may say that this rule was broken."),
    "repeats": "The prompt repeats one of an earlier session.",
    "lasts": "The prompt may say something that lasts.",
}


def _line(kind: str, note: Memory | None, **values: str) -> Line:
    return Line(paths.resource(f"reminders/{kind}.md").format(**values), note, _REASONS[kind])


def _naming(kind: str, note: Memory) -> Line:
    return _line(kind, note, id=note.label, words=_quoted(note.content))


def _complained_of(ws: Workspace, prompt: str) -> Memory | None:
    """A rule on the subject of a reproach. Whoever announces a change is not insisting on one."""
    said = speech.own_words(prompt)[:600]
    if not re.search(_REPROACH, said) or conflicts.announces_change(said):
        return None
    notes = disputes.on_subject(ws, re.sub(_REPROACH, " ", said), loosely=True)
    return next((note for note in notes if note.guard or note.memory_type == "preference"), None)


def _quoted(words: str) -> str:
    return text.clip(text.one_line(words), _QUOTED_CHARS).replace('"', "'")


def _taken_back(ws: Workspace, prompt: str, *, is_noticed: bool) -> Memory | None:
    """On real sessions, a prompt that merely shares a note's subject almost never reverses it."""
    said = [s for s in speech.sentences(speech.own_words(prompt)[:600]) if s[-1] not in "?？"]
    changes = [n for n, sentence in enumerate(said) if conflicts.announces_change(sentence)]
    # "Scratch that." is followed by what it means.
    changed = " ".join(said[changes[0] : changes[0] + 2]) if changes else ""
    if not (changed or is_noticed):
        return None
    for note in disputes.on_subject(ws, changed or " ".join(said), loosely=bool(changed)):
        if any(conflicts.conflict(s, note.content, rules=True) for s in said):
            return note
        if changed:
            return None if conflicts.covers(changed, note.content) else note
    return None


def _is_kept_anyway(ws: Workspace, prompt: str, sentence: str) -> bool:
    """Capture puts the plainest rules into effect by itself, unless they were taken back."""
    rules = [
        f.text for f in statements(prompt) if f.is_sure and f.text in sentence.replace("’", "'")
    ]
    marks = [mark for rule in rules[:1] for mark in (*of_sentence(rule), digest(REJECTED, rule))]
    return bool(rules) and not ws.store.forgotten.among(marks, ws.project_id())


def _restated(ws: Workspace, sentence: str) -> Memory | None:
    ours = lasting.gist(sentence)
    for note in disputes.on_subject(ws, sentence)[:1] if len(ours) > 1 else ():
        if len(ours & lasting.gist(note.content)) >= max(2, 0.6 * len(ours)):
            return note
    return None


def _said_before(ws: Workspace, sentence: str) -> Said | None:
    if len(ours := lasting.gist(sentence)) < 2:
        return None
    turns = Filters(ws.scope_ids("project"), ("conversation",), author="user")
    ids = ws.store.search.match(any_of(sorted(ours)), turns, _TURNS_COMPARED, 2000)
    earlier = (
        Said(turn, said)
        for turn in (ws.store.memories.get(ids).values() if ids else ())
        if turn.owner == ws.user and not ws.has_said(turn) and ws.may_inject(turn)
        for said in speech.sentences(speech.own_words(turn.content[:2000]))
        if speech.QUOTE_MARK not in said and lasting.are_alike(ours, lasting.gist(said))
    )
    return next(earlier, None)
