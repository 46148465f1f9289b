"""Tells a restatement from a conflict. "30 seconds" and "60 seconds" are never duplicates."""

from typing import NamedTuple

from hotcold.terms import STOP_WORDS, stem, tokenise

_NEGATIONS = frozenset(("no", "not", "never", "t", "cannot", "without", "avoid", *"不别没勿"))
# With one of these, the order of the words is part of the claim.
_DIRECTIONS = frozenset(("over", "than", "instead", "from", "to", "into", "then", *"比先"))
_OPPOSED = frozenset(("before", "after", "on", "off", "all", "only"))
_SAME = 0.75
_RELATED = 0.5


class Claim(NamedTuple):
    """What a text asserts, roughly."""

    order: tuple[str, ...]
    terms: frozenset[str]
    figures: frozenset[str]
    negated: bool
    directed: bool


def claim(text: str) -> Claim:
    words = tokenise(text).words
    kept = [
        stem(word)
        for word in words
        if word not in _NEGATIONS and (word not in STOP_WORDS or word in _OPPOSED)
    ]
    order = tuple(dict.fromkeys(kept))
    negated = not _NEGATIONS.isdisjoint(words)
    return Claim(
        order,
        frozenset(order),
        frozenset(term for term in order if not term.isalpha() and min(term) <= "9"),
        negated,
        negated or not (_DIRECTIONS | {"before", "after"}).isdisjoint(words),
    )


def overlap(first: Claim, second: Claim) -> float:
    return len(first.terms & second.terms) / (len(first.terms | second.terms) or 1)


def restates(first: Claim, second: Claim) -> bool:
    """Whether one says what the other does, with at most a few words more."""
    return (
        (first.terms <= second.terms or second.terms <= first.terms)
        and overlap(first, second) >= _SAME
        and first.figures == second.figures
        and first.negated == second.negated
        and not _reversed(first, second)
    )


def conflicts(first: Claim, second: Claim) -> bool:
    """Whether two texts seem to give different answers to one question."""
    shared = first.terms & second.terms
    ours, theirs = first.terms - shared, second.terms - shared
    subject = shared - first.figures
    wording = (first.terms | second.terms) - first.figures - second.figures
    if not subject or restates(first, second):
        return False
    alike = len(subject) / len(wording)
    if first.figures - shared and second.figures - shared:
        return alike >= _RELATED
    if first.negated != second.negated or _reversed(first, second):
        return alike >= _RELATED and len(subject) + min(len(ours), len(theirs)) > 1
    # The same sentence with one name swapped: "use tabs", "use spaces".
    return len(subject) >= 2 and 0 < len(ours) <= 2 and 0 < len(theirs) <= 2 and alike >= _RELATED


def _reversed(first: Claim, second: Claim) -> bool:
    if not (first.directed and second.directed):
        return False
    shared = first.terms & second.terms
    return [t for t in first.order if t in shared] != [t for t in second.order if t in shared]
