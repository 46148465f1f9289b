"""Matches a misspelt or partial word to indexed words, by TF-IDF over character n-grams.

The index supplies a shortlist, so nothing is fitted on the corpus and a new word counts at once.
"""

import math
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from string import ascii_lowercase

from hotcold.core.dates import MONTHS
from hotcold.core.text.terms import STOP_WORDS
from hotcold.store.search import Search

_LENGTHS = range(4, 25)
# Below this length, changing a letter usually makes another word, not a slip: "cake", "make".
SAFE_LENGTH = 6
_LONG = 7
_SIMILAR = 0.78
_KEPT = 3
_FREQUENCY_WEIGHT = 0.05
_ALWAYS_KNOWN = dict.fromkeys((*STOP_WORDS, *MONTHS), 1)


def correctable(word: str) -> bool:
    return len(word) in _LENGTHS and word.isascii() and word.isalpha() and word not in _ALWAYS_KNOWN


def corrections(search: Search, scope_ids: Sequence[int], word: str) -> list[tuple[str, float]]:
    """What an unknown word may have meant, best first, each with a weight of at most 1."""
    slips = _slips(word)
    shortlist = dict.fromkeys(slips & _ALWAYS_KNOWN.keys(), 1)
    # Most slips keep the first three letters, and one range is cheaper than hundreds of lookups.
    others = sorted(slip for slip in slips if slip[:3] != word[:3])
    alike_start = search.words_from(scope_ids, word[:3])
    shortlist |= {known: count for known, count in alike_start.items() if known in slips}
    shortlist |= search.known_words(scope_ids, others)
    shortlist = shortlist or dict(
        [pair for pair in alike_start.items() if pair[0].startswith(word)][:20]
    )
    if not shortlist and len(word) >= _LONG:
        alike = SequenceMatcher(b=word)
        for known, frequency in list(alike_start.items())[:200]:
            alike.set_seq1(known)
            if abs(len(known) - len(word)) <= 2 and alike.ratio() >= _SIMILAR:
                shortlist[known] = frequency
    if len(shortlist) < 2:
        return [(known, 1.0) for known in shortlist]
    words = sorted(shortlist)
    scores = [
        similarity + _FREQUENCY_WEIGHT * math.log(shortlist[known])
        for known, similarity in zip(words, _similarities(word, words), strict=True)
    ]
    best = sorted(zip(scores, words, strict=True), reverse=True)[:_KEPT]
    return [(known, score / best[0][0]) for score, known in best]


def _slips(word: str) -> set[str]:
    """The words one dropped, added, swapped or (in a long word) mistyped letter away."""
    slips: set[str] = set()
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        slips.add(head + tail[1::-1] + tail[2:])
        if cut or len(word) >= SAFE_LENGTH:
            slips.update([head + letter + tail for letter in ascii_lowercase])
        if len(word) >= SAFE_LENGTH:
            slips.add(head + tail[1:])
            slips.update([head + letter + tail[1:] for letter in ascii_lowercase if cut])
        elif tail[:1] == head[-1:]:
            slips.add(head + tail[1:])
    return slips - {word}


def _similarities(word: str, spellings: list[str]) -> list[float]:
    """Cosines. Not by scikit-learn, which would cost a second and 90 MB for these few words."""
    counts = [_pieces(f" {each} ") for each in (word, *spellings)]
    holders = Counter(piece for count in counts for piece in count)
    idf = {piece: 1 + math.log((1 + len(counts)) / (1 + n)) for piece, n in holders.items()}
    asked, *others = ({piece: n * idf[piece] for piece, n in count.items()} for count in counts)
    return [
        sum(weight * other.get(piece, 0.0) for piece, weight in asked.items())
        / (math.hypot(*asked.values()) * math.hypot(*other.values()))
        for other in others
    ]


def _pieces(word: str) -> Counter[str]:
    return Counter(word[at : at + n] for n in (1, 2, 3) for at in range(len(word) - n + 1))
