"""Decides which notes, and which conclusions in old talk, bear on a prompt. Mostly none do."""

import re
from typing import NamedTuple

from hotcold.cold import search
from hotcold.cold.query import Tuning
from hotcold.core.filters import Filters
from hotcold.core.model import NOTE_TYPES, SCRIPT, Memory
from hotcold.core.text.terms import stem, tokenise
from hotcold.history.talk import conclusions, speech
from hotcold.history.talk.conclusions import Conclusion, Subject
from hotcold.store.search import any_of
from hotcold.workspace import Workspace

# A guess is no ground for interrupting.
_NO_GUESSES = Tuning(spelling=0, telling=0)

_IDENTIFIER = r"\b(?=\w{8})[A-Za-z]\w*?(?:_[A-Za-z0-9]|[a-z][A-Z])\w+"
_QUESTION = r"(?i)[?？]|^(?:how|what|why|where|which|when|who|is|are|does|do|did|can|should)\b"
# An identifier or a word that more memories than this have is part of the furniture.
_RARE_IN_TALK, _RARE_IN_NOTES = 8, 2
_CONVERSATIONS, _TURNS_FOLLOWED = 4, 24
_ROLES = ("user", "assistant", SCRIPT)
_CLOSE = "It closely matches the prompt."


class Offer(NamedTuple):
    """For talk, the memory's content is the excerpt."""

    memory: Memory
    reason: str


def on_prompt(ws: Workspace, prompt: str, asked: set[str]) -> list[Offer]:
    """`asked` is the prompt's topic. Where a note speaks, talk is left out."""
    names = _rare_names(ws, prompt)
    notes = _notes(ws, prompt, asked, names)
    # A plan or a ticket brings its own background, and names too much for a match to mean anything.
    return (
        notes
        if notes or re.search(r"(?m)^#{1,3} ", prompt)
        else _from_talk(ws, prompt, asked, names)
    )


def is_offerable(ws: Workspace, memory: Memory) -> bool:
    return ws.may_inject(memory) and not ws.has_said(memory)


def _rare_names(ws: Workspace, prompt: str) -> dict[str, str]:
    """Identifiers that few memories have, each with its term in the index."""
    found = {
        name: stem(compounds[0])
        for name in re.findall(_IDENTIFIER, prompt)[:20]
        if (compounds := tokenise(name).compounds)
    }
    known = ws.store.search.known_terms(ws.scope_ids(), found.values()) if found else {}
    return {name: term for name, term in found.items() if 0 < known.get(term, 0) <= _RARE_IN_TALK}


def _close_matches(ws: Workspace, prompt: str, filters: Filters) -> list[int]:
    request = search.Request(prompt, filters, "unprompted", ws.now, _NO_GUESSES)
    return [hit.id for hit in search.search_plainly(ws.store, request, 10)[0]]


def _notes(ws: Workspace, prompt: str, asked: set[str], names: dict[str, str]) -> list[Offer]:
    filters, index = Filters(ws.scope_ids(), NOTE_TYPES), ws.store.search
    # A short question has too few words for a close match, but each of them is its subject.
    whole = [sorted(asked)] if len(asked) <= 2 and _asks(prompt) else []
    named = [
        index.match(any_of(terms)._replace(operator="and"), filters, _RARE_IN_NOTES + 1)
        for terms in (*whole, *([term] for term in names.values()))
    ]
    reasons = dict.fromkeys(_close_matches(ws, prompt, filters), _CLOSE)
    for ids in named:
        for number in ids if len(ids) <= _RARE_IN_NOTES else ():
            reasons.setdefault(number, "It names what the prompt names, as few notes do.")
    found = ws.store.memories.get(reasons).values() if reasons else ()
    return [Offer(memory, reasons[memory.id]) for memory in found if is_offerable(ws, memory)]


def _turns(
    ws: Workspace, prompt: str, asked: set[str], names: dict[str, str]
) -> tuple[list[int], dict[int, Memory]]:
    """The ids of the close matches, and all the turns that may bear on the prompt."""
    filters, index = Filters(ws.scope_ids(), ("conversation",)), ws.store.search
    rare = list(names.values()) or (sorted(asked) if len(asked) == 1 and _asks(prompt) else [])
    ids = index.match(any_of(rare), filters, _RARE_IN_TALK + 1, 100) if rare else []
    close = _close_matches(ws, prompt, filters)
    return close, ws.store.memories.get(close + (ids if names or len(ids) <= _RARE_IN_TALK else []))


def _from_talk(ws: Workspace, prompt: str, asked: set[str], names: dict[str, str]) -> list[Offer]:
    close, candidates = _turns(ws, prompt, asked, names)
    matched: dict[object, list[Memory]] = {}
    for turn in candidates.values():
        if is_offerable(ws, turn):
            matched.setdefault(turn.session or turn.id, []).append(turn)
    if not matched:
        return []

    # Imported talk between people has no narration to sift out, so a close match is enough.
    told = [t for turns in matched.values() for t in turns if t.author not in _ROLES]
    if told := [t for t in told if t.id in close and not t.content.endswith(("?", "？"))]:
        return [Offer(turn, _CLOSE) for turn in sorted(told, key=lambda t: close.index(t.id))]
    threads = [_from_first(ws, turns) for turns in list(matched.values())[:_CONVERSATIONS]]
    terms = asked.union(*(speech.topic(turn.content) for thread in threads for turn in thread))
    subject = conclusions.Subject(
        prompt, asked, list(names), ws.store.search.statistics(ws.scope_ids(), terms)
    )
    exchanges = [conclusions.exchange(thread, subject) for thread in threads]
    if notes := [note for exchange in exchanges for note in _verdicts(ws, exchange, subject)]:
        return [Offer(note, "It came of a conversation on this subject.") for note in notes]
    found = [c for exchange in exchanges if (c := conclusions.best(exchange, subject))]
    firmest = max((conclusion.firmness for conclusion in found), default=0)
    amended = [_as_amended(ws, c) for c in found if c.firmness == firmest]
    latest = {c.turn.id: c for c in amended}
    newest_first = sorted(latest.values(), key=lambda c: (-c.turn.created_at, -c.turn.id))
    return [
        Offer(c.turn._replace(content=c.excerpt), "A conversation on this subject came to this.")
        for c in newest_first[: 2 if firmest == conclusions.SETTLED else 1]
    ]


def _verdicts(ws: Workspace, exchange: list[Memory], subject: "Subject") -> list[Memory]:
    """The notes on what the user made of a suggestion. They need not share a word with it."""

    after = conclusions.after_suggestion(exchange, subject)
    notes = [memory for memory in after if not memory.is_talk]
    for reply in [] if notes else [turn for turn in after if turn.author == "user"][:1]:
        ids = _close_matches(ws, reply.content[:500], Filters(ws.scope_ids(), NOTE_TYPES))
        notes = [m for m in ws.store.memories.get(ids[:1]).values() if is_offerable(ws, m)]
    return notes


def _asks(prompt: str) -> bool:
    return bool(re.search(_QUESTION, prompt))


def _from_first(ws: Workspace, turns: list[Memory]) -> list[Memory]:
    """The earliest of one conversation's turns, with the prompt before and all that followed."""
    first, scope_ids = min(turns, key=lambda turn: (turn.created_at, turn.id)), ws.scope_ids()
    if not first.session:
        return [first]
    earlier = ws.store.memories.around(first, 3) if first.author == "assistant" else [first]
    prompts = [turn for turn in earlier[: earlier.index(first)] if turn.author == "user"]
    thread = [*prompts[-1:], first, *ws.store.memories.said_after(first, _TURNS_FOLLOWED)]
    return [m for m in thread if m.scope_id in scope_ids and is_offerable(ws, m)]


def _as_amended(ws: Workspace, conclusion: "Conclusion") -> "Conclusion":
    """A later conversation may have changed a ruling, in other words than the prompt's."""

    since = Filters(ws.scope_ids(), ("conversation",), since=conclusion.turn.created_at)
    terms = sorted(speech.topic(conclusion.excerpt))
    ids = ws.store.search.match(any_of(terms), since, 12, 2000)
    amendments = [
        later
        for turn in ws.store.memories.get(ids).values()
        if (turn.created_at, turn.id) > (conclusion.turn.created_at, conclusion.turn.id)
        and is_offerable(ws, turn)
        for later in conclusions.in_turn(turn)
        if later.firmness >= conclusions.RULING and conclusions.amends(later, conclusion)
    ]
    return max(amendments, key=lambda c: (c.turn.created_at, c.turn.id), default=conclusion)
