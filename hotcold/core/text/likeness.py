"""Tells a restatement from a conflict. "30 seconds" and "60 seconds" are never duplicates."""

import re
from typing import NamedTuple

from hotcold.core.text.terms import STOP_WORDS, stem, tokenise

NEGATIONS = frozenset(
    ("no", "not", "never", "t", "dont", "cannot", "without", "avoid", *"不别別没沒勿")
)
# With one of these, the order of the words is part of the claim.
_DIRECTIONS = frozenset(("over", "than", "instead", "from", "to", "into", "then", *"比先"))
_OPPOSED = frozenset(("before", "after", "on", "off", "all", "only"))
_EMPHASIS = frozenset(map(stem, ("always", "ever", "now", "on")))
_FIGURE = r"(?:[<>]=?|[=!~]=|\^) ?(?=\d)|(?<![\w.])[+-](?=\d)|\d+(?:\.\d+)*"
_UNITS = "one two three four five six seven eight nine".split()
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBERS = dict(zip(_UNITS + _TEENS + _TENS, [*range(1, 20), *range(20, 100, 10)], strict=True))
# By itself, "one" is mostly no number.
_SPELT = (
    rf"(?i)\b(?:({'|'.join(_TENS)})[- ])?({'|'.join(_NUMBERS)})\b"
    r"(?<!\bno one)(?<!\bthe one)(?<!\bthis one)(?<!\bthat one)(?<!\bone(?! (?!of\b)\w))"
)
_SAME = 0.75
_RELATED = 0.5


class Claim(NamedTuple):
    """What a text asserts, roughly. `values` are its numbers, signs and comparisons, in order."""

    order: tuple[str, ...]
    terms: frozenset[str]
    figures: frozenset[str]
    values: tuple[str, ...]
    negations: int
    directed: bool


def in_figures(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        return str(sum(_NUMBERS.get(word.lower(), 0) for word in found.groups() if word))

    return re.sub(_SPELT, value, text)


def claim(text: str) -> Claim:
    text = in_figures(text)
    words = tokenise(re.sub(r"(?i)^(?:no[,.!] *)+", "", text)).words
    kept = [
        stem(word)
        for word in words
        if word not in NEGATIONS and (word not in STOP_WORDS or word in _OPPOSED)
    ]
    order = tuple(dict.fromkeys(kept))
    # Counted, since "never commit without asking" is not "commit without asking".
    negations = sum(word in NEGATIONS for word in words)
    return Claim(
        order,
        frozenset(order),
        frozenset(term for term in order if not term.isalpha() and min(term) <= "9"),
        tuple(map(str.strip, re.findall(_FIGURE, text))),
        negations,
        bool(negations) or not (_DIRECTIONS | {"before", "after"}).isdisjoint(words),
    )


def overlap(first: Claim, second: Claim) -> float:
    return len(first.terms & second.terms) / (len(first.terms | second.terms) or 1)


def restates(first: Claim, second: Claim) -> bool:
    """Whether one says what the other does, with at most a few words more."""
    return (
        (first.terms <= second.terms or second.terms <= first.terms)
        and overlap(first, second) >= _SAME
        and first.values == second.values
        and first.negations == second.negations
        and not _reversed(first, second)
    )


def same(first: Claim, second: Claim) -> bool:
    """Whether they differ only in words that carry nothing, so that one may stand for both."""
    return first.terms - _EMPHASIS == second.terms - _EMPHASIS and restates(first, second)


def conflicts(first: Claim, second: Claim) -> bool:
    """Whether two texts seem to give different answers to one question."""
    shared = first.terms & second.terms
    ours, theirs = first.terms - shared, second.terms - shared
    subject = shared - first.figures
    wording = (first.terms | second.terms) - first.figures - second.figures
    if not subject or restates(first, second):
        return False
    alike = len(subject) / len(wording)
    if first.values and second.values and first.values != second.values:
        return alike >= _RELATED
    if first.negations != second.negations or _reversed(first, second):
        return alike >= _RELATED and len(subject) + min(len(ours), len(theirs)) > 1
    # The same sentence with one name swapped: "use tabs", "use spaces".
    return len(subject) >= 2 and 0 < len(ours) <= 2 and 0 < len(theirs) <= 2 and alike >= _RELATED


def overturns(new: Claim, old: Claim) -> bool:
    """Whether one is the other with only its sense, its order or its figures changed."""
    same_words = new.terms - new.figures - _EMPHASIS == old.terms - old.figures - _EMPHASIS
    changed = new.negations != old.negations or new.values != old.values or _reversed(new, old)
    return same_words and changed


def _reversed(first: Claim, second: Claim) -> bool:
    """Whether two terms have changed places, or anything has where order carries the meaning."""
    shared = first.terms & second.terms
    ours, theirs = ([term for term in c.order if term in shared] for c in (first, second))
    moved = [place for place, term in enumerate(ours) if theirs[place] != term]
    swapped = len(moved) == 2 and moved[1] - moved[0] > 1
    return swapped or (bool(moved) and first.directed and second.directed)
