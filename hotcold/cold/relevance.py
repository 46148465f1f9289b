"""Decides whether the best matches are good enough to show. Ranking alone cannot say that."""

import math
from collections.abc import Sequence

from hotcold.cold.query import Query
from hotcold.cold.ranking import Match, Ranked

_JUDGED = 10
_NEARLY_ALL = 0.9


class Judge:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._total = sum(slot.idf for slot in query.slots)
        # Chance matches are rarer in a small store, so less is needed there.
        size = math.log10(max(1, query.statistics.documents))
        self._ease = min(1.0, 0.5 + size / 6)
        self._close = min(0.45, max(0.22, 0.18 * size - 0.09))

    def coverage(self, match: Match) -> float:
        """The share of the query, by rarity, that a memory holds itself."""
        slots = (self._query.slots[number] for number in match.scores)
        held = sum(s.idf * s.certainty for s in slots if not s.exact.isdisjoint(match.terms))
        return held / self._total if self._total else 0.0

    def evidence(self, item: Ranked, cue_weight: float) -> float:
        """About 1 for a sure match. A longer query can be surer, and need not be matched whole."""
        cues = ("author" in item.signals) + ("date" in item.signals)
        if not self._total:
            return 2.0 * bool(cues or item.match.scores)
        slots = self._query.slots
        # A term's score counts for half, and its mere presence for the other half.
        held = sum(
            slots[number].certainty * (score + min(slots[number].idf, 2 * score)) / 2
            for number, score in item.context.items()
            if slots[number].idf
        )
        length = math.sqrt(self._total / self._query.statistics.idf(""))
        return (held / self._total + cue_weight * min(1, cues)) * length / self._ease

    def balanced(self, ranked: Sequence[Ranked]) -> list[Ranked]:
        """Nothing unless one of the best is convincing; then all that come near the best."""
        best = ranked[:_JUDGED]
        evidence = max((self.evidence(item, 0.5) for item in best), default=0.0)
        closest = max((item.cosine for item in ranked), default=0.0)
        if closest:
            convincing = evidence + 2 * closest / self._ease >= 1.6 or closest >= self._close
        else:
            convincing = evidence >= 0.65
        if not (convincing or any(self.coverage(item.match) >= _NEARLY_ALL for item in best)):
            return []
        near = max(0.2, closest - 0.2)
        return [
            item
            for item in ranked
            if item.signals["words"] >= 0.2
            or item.cosine >= near
            or "date" in item.signals
            or ("author" in item.signals and (item.context or not self._total))
        ]

    def precise(self, ranked: Sequence[Ranked]) -> list[Ranked]:
        """Only those that are convincing by themselves."""
        return [
            item
            for item in self.balanced(ranked)
            if self.coverage(item.match) >= 0.75
            or item.cosine >= 0.55
            or (self._matched(item) >= 2 and self.evidence(item, 0.5) + item.cosine >= 1.3)
            or not self._total
        ]

    def _matched(self, item: Ranked) -> int:
        slots = (self._query.slots[number] for number in item.match.scores)
        exact = sum(bool(s.idf) and not s.exact.isdisjoint(item.match.terms) for s in slots)
        return exact + ("author" in item.signals)
