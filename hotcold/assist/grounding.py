"""Checks that a model's claim rests on words in its source."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from hotcold.core import text
from hotcold.core.text.terms import content_terms, tokenise
from hotcold.providers.answers import Claim

_QUOTE_WORDS = 3
_LONGEST = 1000
# With the letters before it: upload5.py is no evidence for "5 times".
_FIGURE = r"(?<![a-z])[a-z]*+\d+(?:\.\d+)*"


class Passage(NamedTuple):
    """`own_words` are those that the user said themselves, as opposed to pasted."""

    label: str
    text: str
    own_words: str = ""


def _words(said: str) -> str:
    return f" {' '.join(tokenise(said).words)} "


def _figures(said: str) -> list[str]:
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKC", said).lower())
    return re.findall(_FIGURE, plain)


class Source:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        # Indented, so that no passage can pose as the start of another.
        self.text = "\n".join(f"{p.label}: {text.indented(p.text)}" for p in passages)
        self._terms = content_terms(self.text)
        self._figures = {figure for p in passages for figure in _figures(p.text)}

    def supports(self, claim: Claim, *, by_user: bool = False) -> bool:
        """Whether the quote is there, the claim is about it, and the source allows the claim."""
        quote, terms = _words(claim.quote), content_terms(claim.text)
        return (
            len(quote.split()) >= _QUOTE_WORDS
            and any(quote in _words(p.own_words if by_user else p.text) for p in self._passages)
            and not terms.isdisjoint(content_terms(claim.quote))
            and self.allows(claim.text)
        )

    def allows(self, said: str) -> bool:
        """Whether a remark is brief, has half of its terms from here, and no figure of its own."""
        terms = content_terms(said)
        return (
            len(said) <= _LONGEST
            and 2 * len(terms & self._terms) >= max(1, len(terms))
            and self._figures.issuperset(_figures(said))
        )
