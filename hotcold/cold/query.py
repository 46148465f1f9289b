"""Turns a query's text into weighted terms, authors and periods."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hotcold.cold import spelling
from hotcold.core import dates
from hotcold.core.text.terms import STOP_WORDS, stem, tokenise
from hotcold.store.analysis import AUTHOR
from hotcold.store.search import Search, Statistics

# A pasted report is searched by this many of its rarest terms.
_MAX_SLOTS = 64
_MAX_CORRECTED = 8
_SHORTEST_ABBREVIATION = 3
# An author's name in a turn is mostly a greeting, but in a note it is the subject.
_NAME_WEIGHT = 0.3
_SHORT_GUESS = 0.6


class Tuning(NamedTuple):
    """The ranker's weights. `benchmarks/retrieval.py` zeroes each in turn."""

    spelling: float = 1.0
    # Other ways to match a query word.
    abbreviation: float = 0.5
    joined: float = 1.0
    title: float = 1.0
    # A term found in a nearby turn, not in the turn itself.
    neighbours: float = 1.0
    # Likeness by character trigrams.
    letters: float = 0.5
    session: float = 0.6
    author: float = 0.6
    # For a question about a person, or about "I": whether a turn tells of their own doings.
    telling: float = 0.9
    date: float = 1.5
    # Whether a turn looks as if it states a fact.
    substance: float = 1.0
    meaning: float = 7.0
    # What the user and the ledger have said about a memory.
    curated: float = 0.7
    importance: float = 0.06
    trust: float = 1.0
    use: float = 0.06


class Slot(NamedTuple):
    """One word of the query, and the indexed terms that can match it, each with a weight.

    `exact` terms are the word itself or its correction, worth `certainty` as evidence. `idf` is 0
    for a name or a date, which a relevant memory need not contain.
    """

    idf: float
    weights: dict[str, float]
    exact: frozenset[str]
    certainty: float = 1.0


class Query(NamedTuple):
    """`topic` is the text with its spelling corrected and without authors' names.

    `terms` are those of the topic, as a memory's are stored.
    """

    slots: list[Slot]
    authors: set[str]
    spans: list[tuple[float, float]]
    corrected: dict[str, str]
    topic: str
    statistics: Statistics
    terms: str = ""
    about_the_asker: bool = False


def understand(
    search: Search, scope_ids: Sequence[int], text: str, now: float, tuning: Tuning
) -> Query:
    words, compounds = tokenise(text)
    guesses = {}
    if tuning.spelling:
        guesses = _guesses(search, scope_ids, words)
    corrected = {word: options[0][0] for word, options in guesses.items()}
    meant = [corrected.get(word, word) for word in words]
    spellings = {word: guesses.get(word, [(word, 1.0)]) for word in words + compounds}
    # "data frame" may have been written "dataframe", and "string" as "str".
    pairs = [(a, b) for a, b in pairwise(meant[: 2 * _MAX_SLOTS]) if (a + b).isascii()]
    lookups = {stem(option) for options in spellings.values() for option, _ in options}
    lookups.update(stem(a + b) for a, b in pairs)
    lookups.update(
        short for word in meant[: 2 * _MAX_SLOTS] for short in _abbreviations(stem(word))
    )
    statistics = search.statistics(scope_ids, [*lookups, *(AUTHOR + word for word in set(meant))])

    names = {word for word in meant if AUTHOR + word in statistics.frequencies} - STOP_WORDS
    periods = dates.find(meant, now) if tuning.date else dates.Periods([], set())
    wanted = {w: options for w, options in spellings.items() if options[0][0] not in STOP_WORDS}
    slots = {}
    for word, options in (wanted or ({} if periods.spans else spellings)).items():
        best = options[0][0]
        slot = _slot(statistics, options, tuning)
        for pair in pairs:
            if best in pair and tuning.joined and stem("".join(pair)) in statistics.frequencies:
                slot.weights.setdefault(stem("".join(pair)), tuning.joined * slot.idf)
        if best in names:
            slot = slot._replace(
                idf=0.0, weights={t: _NAME_WEIGHT * w for t, w in slot.weights.items()}
            )
        elif best in periods.words:
            slot = slot._replace(idf=0.0)
        elif word in guesses and len(word) < 6:
            slot = slot._replace(certainty=_SHORT_GUESS)
        slots[stem(best)] = slot
    kept = sorted(slots.values(), key=lambda s: (not s.weights, -s.idf))[:_MAX_SLOTS]
    authors = {AUTHOR + name for name in names}
    topic = _topic(text, corrected, names)
    terms = " ".join(stem(word) for word in meant if word not in STOP_WORDS and word not in names)
    return Query(
        kept, authors, periods.spans, corrected, topic, statistics, terms, _about_the_asker(meant)
    )


def _about_the_asker(words: list[str]) -> bool:
    """ "What did I ask for" is. "How do I deploy" and "what did you tell me" are not."""
    if not {"you", "your", "你"}.isdisjoint(words):
        return False
    said = " ".join(words).replace("我 们", "").replace("我 們", "")
    for how in ("how do i", "how can i", "how should i"):
        said = said.replace(how, "")
    return not {"i", "my", "me", "我"}.isdisjoint(said.split())


def _guesses(
    search: Search, scope_ids: Sequence[int], words: list[str]
) -> dict[str, list[tuple[str, float]]]:
    suspects = [word for word in dict.fromkeys(words) if spelling.correctable(word)]
    terms = [term for word in suspects for term in (stem(word), AUTHOR + word)]
    known = search.known_terms(scope_ids, terms)
    unknown = [word for word in suspects if stem(word) not in known and AUTHOR + word not in known]
    unknown = unknown[:_MAX_CORRECTED]
    found = {word: spelling.corrections(search, scope_ids, word) for word in unknown}
    return {word: options for word, options in found.items() if options}


def _slot(statistics: Statistics, options: list[tuple[str, float]], tuning: Tuning) -> Slot:
    best = stem(options[0][0])
    weights = {
        stem(word): weight * statistics.idf(stem(word))
        for word, weight in reversed(options)
        if stem(word) in statistics.frequencies and (stem(word) == best or word not in STOP_WORDS)
    }
    exact = frozenset(weights)
    for short in _abbreviations(best) if tuning.abbreviation else ():
        if short in statistics.frequencies:
            rarity = min(statistics.idf(best), statistics.idf(short))
            weights.setdefault(short, tuning.abbreviation * rarity)
    return Slot(statistics.idf(best), weights, exact)


def _abbreviations(term: str) -> list[str]:
    if not (term.isascii() and term.isalpha()):
        return []
    starts = (term[:end] for end in range(_SHORTEST_ABBREVIATION, min(len(term), 12)))
    return [start for start in starts if start not in STOP_WORDS]


def _topic(text: str, corrected: dict[str, str], names: set[str]) -> str:
    def replace(found: re.Match[str]) -> str:
        word = corrected.get(found[1].lower(), found[1])
        return "" if word.lower() in names else word + (found[2] or "")

    return re.sub(r"([^\W_]+)(['’]s\b)?", replace, text) if corrected or names else text
