"""Shortens a turn to whole sentences."""

import re
from collections.abc import Mapping

from hotcold.cold.snippet import snippet
from hotcold.core import text
from hotcold.core.text.terms import content_terms
from hotcold.history.talk import speech

_READ_CHARS, _CODE_CHARS = 8000, 200
# A sentence may overrun the limit by this much, rather than be cut.
_GRACE = 1.6


def plain(said: str) -> list[str]:
    """Its sentences and items, without Markdown's marks, tables' rules or long code."""
    found: list[str] = []
    for place, part in enumerate(said[:_READ_CHARS].split("```")):
        if place % 2:
            code = " ".join(part.partition("\n")[2].split() or part.split())
            found += [f"`{code}`"] if 0 < len(code) <= _CODE_CHARS else []
            continue
        for line in part.splitlines():
            line = re.sub(r"(?<![\w*])\*\*([^*]+)\*\*", r"\1", line.strip())
            bare = re.sub(r"^(?:#{1,6}|[-*•>]|\d{1,2}[.)]) +|^[-|: ]+$", "", line).strip("| ")
            ending = ":" if line.startswith("#") else "." if bare != line else ""
            if bare:
                found += speech.sentences(bare + ending * (bare[-1] not in ".:;!?。！？："))
    return found


def of(said: str, limit: int, weights: Mapping[str, float]) -> str:
    """One line. People lead with their point, so early sentences count beside those that match."""
    sentences = plain(said) or [said[:_READ_CHARS]]
    if len(whole := " ".join(sentences)) <= limit:
        return text.one_line(whole)
    most = max(weights.values(), default=1.0) or 1.0

    def worth(place: int) -> float:
        terms = content_terms(sentences[place][: 2 * limit])
        matched = sum(weights.get(term, 0.0) for term in terms) / most
        is_lead_in = sentences[place][-1] in ":："
        return (matched + 2 / (2 + place)) * min(1, len(terms) / 4) / (1 + 2 * is_lead_in)

    order = sorted(range(len(sentences)), key=worth, reverse=True)
    chosen, left = {order[0]}, limit - len(sentences[order[0]])
    # "Done." and the like would fit anywhere.
    for place in (n for n in order[1:] if len(speech.topic(sentences[n][:200])) > 1):
        if len(sentences[place]) + 3 <= left:
            chosen.add(place)
            left -= len(sentences[place]) + 3
    # A heading or a lead-in is nothing without what follows it.
    chosen = {n for n in chosen if n + 1 in chosen or sentences[n][-1] not in ":："} or chosen
    parts = (
        ("" if n - 1 in chosen or n == min(chosen) else "… ") + sentences[n] for n in sorted(chosen)
    )
    line = text.one_line(" ".join(parts))
    if len(line) > _GRACE * limit:
        return text.clip(snippet(line, weights), limit)
    return line + ("" if len(sentences) - 1 in chosen else " …")
