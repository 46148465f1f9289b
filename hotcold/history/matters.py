"""A matter is the part of a conversation that keeps to one subject, from its asking to its end.

It is found by the rare words that exchanges share, and by who spoke when. No phrase is a cue.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from hotcold.core.filters import Filters
from hotcold.core.model import SCRIPT, Memory
from hotcold.core.text.terms import content_terms
from hotcold.history.talk import speech
from hotcold.store.search import Statistics, any_of
from hotcold.workspace import Workspace

_TURNS_EACH_SIDE = 80
# The share of an exchange that must have been said in the matter: next to it, and after a gap.
_CONTINUES, _RESUMES = 0.2, 0.4
_SUBJECT_TERMS, _SEQUELS, _SEQUEL_TURNS, _SCORED = 12, 4, 6, 1500
# Past a turn's opening there is mostly pasted text. The user need not repeat all of a query.
_TYPED_CHARS, _AS_MUCH = 400, 0.7
# The share of a matter's subject that another must have, to be about the same.
_SAME_SUBJECT = 0.45


SPEAKERS = ("user", "assistant", SCRIPT)


class Matter(NamedTuple):
    """`turns` are each prompt and the reply that closed its exchange, and the `anchor`.

    `subject` has the terms that mark it out, each with its weight. `terms` has all.
    """

    anchor: Memory
    turns: list[Memory]
    subject: dict[str, float]
    terms: set[str]

    @property
    def ending(self) -> Memory:
        """The last reply. Only the user's own last words, if any, come after it."""
        return next((t for t in reversed(self.turns) if t.author == "assistant"), self.turns[-1])


def is_with_an_assistant(memory: Memory) -> bool:
    """Imported talk between people has no requests, and no endings."""
    is_a_turn = memory.memory_type == "conversation" and bool(memory.session)
    return is_a_turn and memory.author in SPEAKERS


def around(ws: Workspace, anchor: Memory) -> Matter:
    found = ws.store.memories.around(anchor, _TURNS_EACH_SIDE)
    turns = [turn for turn in found if turn == anchor or not turn.discredited]
    exchanges: list[list[Memory]] = []
    for turn in filter(is_with_an_assistant, turns):
        if turn.author != "assistant" or not exchanges:
            exchanges.append([])
        exchanges[-1].append(turn)
    # What is said on the way to a closing reply is narration.
    exchanges = [[t for t in each if t in (each[0], each[-1], anchor)] for each in exchanges]
    indexed = ws.store.search.terms_of(turn.id for each in exchanges for turn in each)
    own = {t.id: speech.subject_terms(indexed.get(t.id, "")) for each in exchanges for t in each}
    terms = [set[str]().union(*(own[turn.id] for turn in each)) for each in exchanges]
    statistics = ws.store.search.statistics([anchor.scope_id], set().union(*terms))
    start = next(place for place, each in enumerate(exchanges) if anchor in each)
    places = _cohering(terms, start, statistics)
    kept = [turn for place in places for turn in exchanges[place]]
    said = Counter(term for turn in kept for term in own[turn.id])
    marked = {term: statistics.idf(term) * (times - 0.5) for term, times in said.items()}
    # A term that one turn has cannot lead to any other.
    leading = (term for term in marked if statistics.frequencies.get(term, 0) > 1)
    subject = sorted(leading, key=lambda term: (-marked[term], term))[:_SUBJECT_TERMS]
    return Matter(anchor, kept, {term: marked[term] for term in subject}, set(said))


def _cohering(terms: list[set[str]], start: int, statistics: Statistics) -> list[int]:
    def weight(some: set[str]) -> float:
        # In a new store, the words of its one conversation would all seem common.
        return sum(1 + statistics.idf(term) for term in some)

    def share(ours: set[str], theirs: set[str]) -> float:
        return weight(ours & theirs) / weight(ours) if ours else 1.0

    first = start
    while (
        first
        and max(share(terms[first], terms[first - 1]), share(terms[first - 1], terms[start]))
        >= _CONTINUES
    ):
        first -= 1
    places, said = list(range(first, start + 1)), set[str]().union(*terms[first : start + 1])
    for place in range(start + 1, len(terms)):
        if share(terms[place], said) >= (_CONTINUES if places[-1] == place - 1 else _RESUMES):
            places.append(place)
            said |= terms[place]
    return places


def sequels(
    ws: Workspace, matter: Matter, filters: Filters, asked: Mapping[str, float], hits: list[Memory]
) -> list[Matter]:
    """The latest other conversations that took the subject up after it, oldest first.

    They are looked for where the user spoke of what is `asked`, among a query's other `hits`, and
    by the matter's own words.
    """
    first, index = matter.anchor, ws.store.search
    since = filters._replace(memory_types=("conversation",), since=first.created_at)

    def found(terms: Mapping[str, float], where: Filters) -> list[Memory]:
        ids = index.match(any_of(terms), where, _SEQUEL_TURNS, _SCORED) if terms else []
        return list(ws.store.memories.get(ids).values())

    def held(turn: Memory) -> float:
        return sum(asked.get(term, 0.0) for term in content_terms(turn.content[:_TYPED_CHARS]))

    users = found(asked, since._replace(author="user"))
    said = [turn for turn in users if held(turn) >= _AS_MUCH * held(first) > 0]
    anchors: dict[str | None, Memory] = {}
    for turn in (*said, *hits, *found(matter.subject, since)):
        is_later = (turn.created_at, turn.id) > (first.created_at, first.id)
        if is_later and turn.session not in (first.session, ws.session):
            anchors.setdefault(turn.session, turn)
    compared = list(filter(is_with_an_assistant, anchors.values()))[:_SEQUEL_TURNS]
    same = [
        other
        for other in (around(ws, anchor) for anchor in compared)
        if likeness(matter, other) >= _SAME_SUBJECT / (1 + (other.anchor in (*said, *hits)))
    ]
    return sorted(same, key=lambda other: (other.anchor.created_at, other.anchor.id))[-_SEQUELS:]


def are_on_one_subject(first: Matter, second: Matter) -> bool:
    return likeness(first, second) >= _SAME_SUBJECT


def likeness(first: Matter, second: Matter) -> float:
    """Each must have much of the other's subject, or a long talk would be about everything."""

    def held(ours: Matter, theirs: Matter) -> float:
        found = sum(weight for term, weight in ours.subject.items() if term in theirs.terms)
        return found / sum(ours.subject.values()) if found else 0.0

    return float((held(first, second) * held(second, first)) ** 0.5)
