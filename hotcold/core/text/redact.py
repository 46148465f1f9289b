"""Removes secrets and `<private>` spans from text, in time linear in its length."""

import re

from hotcold.core.text import well_formed
from hotcold.core.text.secrets import MASK, SHORT_MASK, formats, labelled, labels, places

__all__ = ["MASK", "least_length", "private_spans", "redact", "redact_within"]

# With its name: 密码是abcd.
_SHORTEST_SECRET = 7
# A short word, or the key of a transcript's line. Most of what is stored is one of these.
_PLAIN = re.compile(r"[A-Za-z0-9]{1,15}|(?:[0-9a-f-]+|toolu_01[A-Za-z0-9]{22})(?::result)?")
# A removal can bring a label and a value together. Only text built for it does so again and again.
_MOST_PASSES = 6
# Web pages and input methods give wide letters and other spaces. The dotted I is the one letter
# whose lower case is longer, which would shift every position after it.
_AS_ASCII = {
    **dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000), " "),
    **{ord(c) + 0xFEE0: c for c in map(chr, range(128)) if c.isalnum() or c == "_"},
    ord("İ"): "I",
}


class _Clean(set[str]):
    """The latest texts that held nothing to remove. Most are checked again as they are stored."""

    _MOST_CHARS = 500_000
    _chars = 0

    def keep(self, text: str) -> None:
        self._chars += len(text)
        if self._chars > self._MOST_CHARS:
            self.clear()
            self._chars = 0
        else:
            self.add(text)


_CLEAN = _Clean()


def redact(text: str) -> str:
    """Return text that is fit to store. Applying it again changes nothing."""
    if text in _CLEAN:
        return text
    text = well_formed(text)
    if len(text) < _SHORTEST_SECRET or (len(text) < 64 and _PLAIN.fullmatch(text)):
        return text
    for _ in range(_MOST_PASSES):
        before, text = text, _masked(text)
        if text == before:
            _CLEAN.keep(text)
            return text
    return MASK


def least_length(text: str) -> int:
    """Its length with each mask as one character. Redaction never adds to this."""
    return len(text) - text.count(MASK) * (len(MASK) - 1)


def redact_within(text: str, limit: int) -> str:
    """Redact and strip text whose `least_length` is within a limit, shortening masks to stay so."""
    while True:
        before, text = text, redact(text).strip()
        if (excess := len(text) - limit) > 0:
            text = SHORT_MASK.join(text.rsplit(MASK, -(-excess // (len(MASK) - 1))))
        if text == before:
            return text


def _masked(text: str) -> str:
    if "<private" in text.lower():
        text = _split_at_private(text)[0]
    seen = text if text.isascii() else text.translate(_AS_ASCII)
    lowered = seen.lower()
    spans = [*formats.spans(seen, lowered), *places.spans(seen, lowered)]
    if promising := labels.promising(seen, lowered):
        spans += labelled.spans(seen, promising)
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def private_spans(text: str) -> list[str]:
    return _split_at_private(text)[1] if "<private" in text.lower() else []


def _split_at_private(text: str) -> tuple[str, list[str]]:
    """The text outside the spans, and the spans.

    They may nest. One left open runs to the end, since guessing short would leak.
    """
    kept, spans, depth = list[str](), list[str](), 0
    for piece in re.split(
        r"((?i:</private\s{0,8}>)|(?<![\w`])(?i:<private\s{0,8}>)|(?<!`)<private>|<private>(?!`))",
        text,
    ):
        tag = piece.lower().rstrip("> \t\n") if piece.endswith(">") else ""
        if tag == "<private":
            depth += 1
        elif tag == "</private" and depth:
            depth -= 1
        else:
            (spans if depth else kept).append(piece)
    return "".join(kept), spans
