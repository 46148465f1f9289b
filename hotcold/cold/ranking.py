"""Orders a pool of matches. A pure function of the query, the pool and the weights."""

import math
from collections.abc import Mapping
from operator import itemgetter
from typing import NamedTuple

from hotcold.cold import trigrams
from hotcold.cold.query import Query, Tuning
from hotcold.core.model import NOTE_TYPES, SECTIONS
from hotcold.core.times import DAY
from hotcold.store.analysis import ENDS_IN_QUESTION, HAS_QUESTION, NAMES_SOMETHING
from hotcold.store.search import Document

_K1, _B = 1.2, 0.75
# Past this many times the mean length, a text is no further marked down for being long.
_LONGEST = 8
# People tell of a thing in the days after it happened.
TELLING_SECONDS = 7 * DAY
# What a term is worth when it is in the turn this far away. An answer rarely repeats its question.
_NEARBY = ((-1, 0.4), (-2, 0.5), (1, 0.25))
_ASKED = 0.9
_SESSION_MEANING = 0.6
# A conversation that keeps to the subject is likelier than one that mentions it once.
_SESSION_BREADTH = 0.45
_ASKER = 0.8
# As stems. People date what they did.
_TIME_TERMS = frozenset(
    "yesterdai todai tonight ago last recent late just sinc week weekend month year".split()  # noqa: SIM905
)


class Match(NamedTuple):
    """A memory's terms, and its BM25 score for each slot of the query that it matches."""

    document: Document
    terms: list[str]
    scores: dict[int, float]


class Ranked(NamedTuple):
    """`context` is its BM25 score for each slot, counting the turns around it."""

    score: float
    match: Match
    context: dict[int, float]
    cosine: float
    signals: dict[str, float]


def matches(query: Query, documents: list[Document], tuning: Tuning) -> list[Match]:
    owners: dict[str, list[tuple[int, float]]] = {}
    for number, slot in enumerate(query.slots):
        for term, weight in slot.weights.items():
            owners.setdefault(term, []).append((number, weight))
    wanted, mean, found = set(owners), query.statistics.mean_length, []
    for document in documents:
        terms = document.terms.split()
        scores: dict[int, float] = {}
        if held := wanted.intersection(terms):
            damping = _K1 * (1 - _B + _B * min(len(terms) / mean, _LONGEST))
            title = terms[: document.title]
            for term in sorted(held):
                frequency = terms.count(term) + tuning.title * (term in title)
                saturated = frequency * (_K1 + 1) / (frequency + damping)
                for number, weight in owners[term]:
                    if weight * saturated > scores.get(number, 0.0):
                        scores[number] = weight * saturated
        found.append(Match(document, terms, scores))
    return found


def rank(
    query: Query, pool: list[Match], cosines: Mapping[int, float], tuning: Tuning
) -> list[Ranked]:
    turns = {(m.document.thread, m.document.position): m for m in pool if m.document.thread}
    contexts = [_with_neighbours(match, turns, tuning) for match in pool]
    words = [sum(context.values()) for context in contexts]
    top = max(words, default=0.0) or 1.0
    sessions = [match.document.thread or match.document.id for match in pool]
    session_words = _best(sessions, words)
    breadth = dict.fromkeys(sessions, 0.0)
    for session, match in zip(sessions, pool, strict=True):
        breadth[session] += (sum(match.scores.values()) / top) ** 2
    session_meaning = _best(sessions, [cosines[m.document.id] for m in pool]) if cosines else {}
    has_turns = any(match.document.memory_type == "conversation" for match in pool)
    closest = max(0.01, *cosines.values()) if cosines else 1.0

    alike = trigrams.cosines(query.terms, [match.document.terms for match in pool])
    likest = max(alike, default=0.0) or 1.0

    ranked = []
    for match, context, value, letters in zip(pool, contexts, words, alike, strict=True):
        document = match.document
        session, cosine = document.thread or document.id, cosines.get(document.id, 0.0)
        around = session_words[session] / top + _SESSION_BREADTH * math.log1p(breadth[session])
        signals = {"words": value / top, "session": tuning.session * around}
        signals["letters"] = tuning.letters * letters / likest
        if cosines:
            blend = cosine + _SESSION_MEANING * (session_meaning[session] - cosine)
            signals["meaning"] = tuning.meaning * blend
        if query.authors and not query.authors.isdisjoint(match.terms):
            signals["author"] = tuning.author
        if query.spans and (closeness := _closeness(query, document.created_at)):
            signals["date"] = tuning.date * closeness
        if document.memory_type == "conversation":
            # People tell an assistant about themselves in passing, on the way to a question.
            if not query.about_the_asker:
                signals["substance"] = tuning.substance * _substance(match, query)
            if "author" in signals:
                signals["telling"] = tuning.telling * _telling(match)
            elif query.about_the_asker and document.author == "user":
                signals["telling"] = tuning.telling * (_ASKER + _telling(match))
        elif has_turns and document.source not in SECTIONS:
            strength = max(value / top, cosine / closest)
            signals["curated"] = tuning.curated * strength
            if query.about_the_asker and document.memory_type in NOTE_TYPES:
                signals["telling"] = tuning.telling * _ASKER * strength
        _add_track_record(signals, document, tuning)
        ranked.append(Ranked(sum(signals.values()), match, context, cosine, signals))
    return sorted(ranked, key=_order)


def _best(sessions: list[str | int], values: list[float]) -> dict[str | int, float]:
    # In rising order, so that each session ends up with its highest.
    return dict(sorted(zip(sessions, values, strict=True), key=itemgetter(1)))


def _order(item: Ranked) -> tuple[float, float, int]:
    document = item.match.document
    return -item.score, -document.created_at, -document.id


def _with_neighbours(
    match: Match, turns: Mapping[tuple[str, int], Match], tuning: Tuning
) -> dict[int, float]:
    thread, position = match.document.thread, match.document.position
    if not thread:
        return match.scores
    scores = dict(match.scores)
    for step, weight in _NEARBY:
        other = turns.get((thread, position + step))
        if other and other.scores:
            asked = step == -1 and other.document.cues & HAS_QUESTION
            weight = tuning.neighbours * (_ASKED if asked else weight)
            for number, score in other.scores.items():
                if weight * score > scores.get(number, 0.0):
                    scores[number] = weight * score
    return scores


def _closeness(query: Query, moment: float) -> float:
    if any(start <= moment < end for start, end in query.spans):
        return 1.0
    return 0.5 * any(end <= moment < end + TELLING_SECONDS for _, end in query.spans)


def _substance(match: Match, query: Query) -> float:
    """Facts come in longer turns that name things and open a session, not in questions."""
    document = match.document
    return (
        0.1 * math.log(min(len(match.terms) / query.statistics.mean_length, 3) + 0.1)
        + 0.2 * bool(document.cues & NAMES_SOMETHING)
        + 0.15 * (document.thread is not None and document.position == 0)
        - 0.3 * bool(document.cues & ENDS_IN_QUESTION)
    )


def _telling(match: Match) -> float:
    """People give their news early in a conversation, and say when it happened."""
    dated = not _TIME_TERMS.isdisjoint(match.terms)
    return 0.25 * dated + 0.3 / (1 + match.document.position / 3)


def _add_track_record(signals: dict[str, float], document: Document, tuning: Tuning) -> None:
    if document.importance != 3:
        signals["importance"] = tuning.importance * (document.importance - 3)
    if document.trust < 1:
        # Squared, so that slight doubt costs little and "outdated" costs much.
        signals["trust"] = -2 * tuning.trust * (1 - document.trust) ** 2
    if document.uses or document.repeats:
        signals["use"] = tuning.use * math.log1p(min(document.uses + document.repeats, 20))
