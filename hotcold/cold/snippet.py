"""Picks the part of a long text that a query matched."""

from collections.abc import Mapping

from hotcold.core import text
from hotcold.core.text.terms import content_terms

LENGTH = 300
_STEP = 100


def snippet(content: str, weights: Mapping[str, float]) -> str:
    """One line of at most `LENGTH` characters. `weights` are the query's terms."""
    line = text.one_line(content)
    if len(line) <= LENGTH:
        return line
    lowered = line.lower()
    # Stems are nearly prefixes of their words, which is a cheap way to skip most of the text.
    cues = {term: term[: max(3, len(term) - 1)] for term in weights}
    cues = {term: cue for term, cue in cues.items() if cue in lowered}

    def rough(start: int) -> float:
        window = lowered[start : start + LENGTH - 40]
        return sum(weights[term] for term, cue in cues.items() if cue in window)

    def exact(start: int) -> float:
        found = content_terms(line[start : start + LENGTH - 40])
        return sum(weights[term] for term in cues if term in found)

    starts = sorted(range(0, len(line), _STEP), key=rough, reverse=True)[:3]
    # The opening says what the text is, so another part has to be clearly better.
    if rough(starts[0]) <= 1.5 * rough(0):
        return text.clip(line, LENGTH)
    start = max(starts, key=exact)
    start = line.rfind(" ", max(0, start - 20), start) + 1 or start
    return text.clip("…" + line[start:], LENGTH)
