"""Merges rankings by their places alone, since no two models score on one scale."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from hotcold.cold.search import Found

_FLATNESS = 5
_REWRITE_WEIGHT = 0.5
_RERANKER_WEIGHT = 1.0


def with_rewrites(found: Sequence[Found], others: Sequence[Sequence[Found]]) -> list[Found]:
    matched = ([item for item in other if item.matched] for other in others)
    return _fused([("query", 1.0, found), *(("rewrites", _REWRITE_WEIGHT, m) for m in matched)])


def reranked(found: Sequence[Found], scores: Mapping[int, float]) -> list[Found]:
    """The local order keeps a vote: it knows of dates, nearby turns, trust and use."""
    order = sorted((item for item in found if item.id in scores), key=lambda item: -scores[item.id])
    return _fused([("local", 1.0, found), ("reranker", _RERANKER_WEIGHT, order)])


def _fused(rankings: Sequence[tuple[str, float, Sequence[Found]]]) -> list[Found]:
    signals: defaultdict[int, dict[str, float]] = defaultdict(dict)
    for name, weight, ranking in rankings:
        for place, item in enumerate(ranking):
            vote = weight * _FLATNESS / (_FLATNESS + place)
            signals[item.id][name] = signals[item.id].get(name, 0.0) + vote
    fused = (Found(number, sum(parts.values()), parts) for number, parts in signals.items())
    return sorted(fused, key=lambda item: -item.score)
