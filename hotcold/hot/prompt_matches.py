"""Decides which notes, and which old conversation, bear on a prompt. Mostly none do.

Each candidate has a few plain features. One fitted probability, whose weights are data, decides.
`benchmarks/offering.py` fits and measures it.
"""

import json
import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, chain
from typing import Any, NamedTuple

from hotcold.core import paths
from hotcold.core.filters import Filters
from hotcold.core.model import NOTE_TYPES, Memory
from hotcold.core.text.terms import content_terms
from hotcold.history import matters
from hotcold.store.search import Document, Statistics, any_of
from hotcold.workspace import Workspace

WEIGHTS_FILE = "offering.json"
_NOTES, _TURNS, _NOTES_WEIGHED = 8, 24, 3
# Every prompt waits for this, and what it would be offered has some of its rarest terms.
_SCORED, _MOST_TERMS = 600, 24


class Candidate(NamedTuple):
    """`kind` is note or talk. `memory_id` is the note, or the conversation's best turn.

    `rival` is the best turn of the next best conversation.
    """

    kind: str
    memory_id: int
    features: dict[str, float]
    rival: int | None = None


class Judged(NamedTuple):
    """One that is not sure is only likely, and worth no more than a pointer."""

    memory: Memory
    is_sure: bool
    rival: int | None


@cache
def shipped() -> dict[str, Any]:
    return dict(json.loads(paths.resource(WEIGHTS_FILE)))


def chance(candidate: Candidate, model: dict[str, Any]) -> float:
    weights = model[candidate.kind]
    score = weights["bias"] + sum(
        weights.get(n, 0) * value for n, value in candidate.features.items()
    )
    return 1 / (1 + math.exp(-score))


def with_numbers(topic: set[str], prompt: str) -> set[str]:
    """A prompt's topic, if it has one, and its numbers that are long enough to name something."""
    return topic and topic | {t for t in content_terms(prompt) if t.isdigit() and t[2:]}


def on_prompt(ws: Workspace, asked: set[str]) -> list[Judged]:
    """Where one of the user's notes speaks, talk is left out."""
    model = shipped()
    weighed = {each.memory_id: each for each in candidates(ws, asked)}
    chances = {number: chance(each, model) for number, each in weighed.items()}
    likely = sorted(
        (n for n in chances if chances[n] >= model["likely"]), key=lambda n: -chances[n]
    )
    found = [
        Judged(memory, chances[memory.id] >= model["sure"], weighed[memory.id].rival)
        for memory in (ws.store.memories.get(likely).values() if likely else ())
        if is_offerable(ws, memory)
    ]
    notes = [each for each in found if each.is_sure and not each.memory.is_talk]
    if not all(each.memory.is_section for each in notes):
        return notes
    return [each for each in found if each.memory.is_talk] or notes


def is_offerable(ws: Workspace, memory: Memory) -> bool:
    return ws.may_inject(memory) and not ws.has_said(memory)


def candidates(ws: Workspace, asked: set[str]) -> list[Candidate]:
    index, scope_ids = ws.store.search, ws.scope_ids()
    statistics = index.statistics(scope_ids, asked)
    known = sorted(statistics.frequencies, key=lambda term: (statistics.frequencies[term], term))
    totals = list(accumulate(map(statistics.frequencies.__getitem__, known[:_MOST_TERMS])))
    if not (rarest := known[: bisect_right(totals, _SCORED)]):
        return []
    ids = [
        number
        for kinds, limit in ((NOTE_TYPES, _NOTES), (("conversation",), _TURNS))
        for number in index.match(any_of(rarest), Filters(scope_ids, kinds), limit)
    ]
    groups: defaultdict[tuple[str, object], list[Document]] = defaultdict(list)
    for document in index.documents(ids, Filters(scope_ids)):
        # Talk between people has no requests and endings, so each turn stands by itself.
        is_a_turn = document.memory_type == "conversation" and document.author in matters.SPEAKERS
        kind = "talk" if is_a_turn else "note"
        if not (document.session and document.session == ws.session):
            groups[
                kind, document.thread if kind == "talk" and document.thread else document.id
            ].append(document)
    weigher = _Weigher(asked, statistics)
    found = []
    for kind, most in (("note", _NOTES_WEIGHED), ("talk", 1)):
        rivals = sorted(
            (weigher.matched(g) for key, g in groups.items() if key[0] == kind),
            key=lambda match: (match.score, match.best.id),
            reverse=True,
        )
        for match in rivals[:most]:
            # The code holds what such a conversation came to. Four offers of five were noise.
            if kind == "talk" and ws.store.calls.has_edits(match.best.session or ""):
                continue
            others = [other for other in rivals if other is not match]
            features = weigher.features(match, [other.score for other in others])
            found.append(
                Candidate(kind, match.best.id, features, others[0].best.id if others else None)
            )
    return found


class _Match(NamedTuple):
    """Of one note or conversation: each of its documents, with the prompt's terms that it holds."""

    score: float
    best: Document
    held: dict[Document, set[str]]


class _Weigher:
    """Weights are in rare words: a term that only one memory has weighs 1."""

    def __init__(self, asked: set[str], statistics: Statistics) -> None:
        self._frequencies = statistics.frequencies
        self._weights = {term: statistics.idf(term) / statistics.idf("") for term in asked}
        self._total = sum(self._weights.values())

    def matched(self, documents: list[Document]) -> _Match:
        held = {each: self._weights.keys() & each.terms.split() for each in documents}
        # A long text has many words by chance.
        scores = {d: self._weight(held[d]) / (1 + d.terms.count(" ") / 150) for d in documents}
        best = max(documents, key=lambda document: (scores[document], document.id))
        return _Match(scores[best] + 0.3 * self._weight(chain(*held.values())), best, held)

    def features(self, match: _Match, rivals: list[float]) -> dict[str, float]:
        counts = Counter(chain(*match.held.values()))
        # Each term counts by the share of its uses that are here.
        own = sum(min(1, times / self._frequencies.get(term, 1)) for term, times in counts.items())
        third = (*rivals, 0.0, 0.0)[1]
        sides = [
            self._weight(
                t
                for d, terms in match.held.items()
                if (d.author == "assistant") == side
                for t in terms
            )
            for side in (True, False)
        ]
        return {
            "covered": self._weight(counts) / self._total,
            "shared by one": math.log1p(self._weight(match.held[match.best])),
            "only here": math.log1p(own),
            "covered only here": own / len(self._weights),
            "said by both": math.log1p(min(sides)),
            "lead on third": 1 - third / max(match.score, third, 1e-9),
        }

    def _weight(self, terms: Iterable[str]) -> float:
        return sum(map(self._weights.__getitem__, sorted(set(terms))))
