"""The one tokeniser: prose, identifiers, paths, error codes and scripts written without spaces.

Stores keep its output, so a change here needs a migration that rebuilds the index.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import apsw

MAX_WORD = 64

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be been before being both but by can
    could d did didn do does doesn doing don during each for from had has have having he her here
    hers him his how i if in into is isn it its just ll m may me might more most much my no nor not
    of on once only or other our ours over own re s same shall she should so some such t than that
    the their theirs them then there these they this those through to too until us ve very was wasn
    we were what when where which while who whom whose why will with would you your yours
    的 了 是 在 和 吗 呢 吧 什 么 什么 哪 谁 怎 怎么""".split()  # noqa: SIM905
)

# Forms that suffix stripping cannot reach, each after its base.
_IRREGULAR = {
    form: forms.split()[0]
    for forms in """become became, begin began begun, break broke broken, bring brought,
    build built, buy bought, catch caught, child children, choose chose chosen, come came,
    draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, feel felt, find found,
    fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given,
    go went gone, grow grew grown, hear heard, hide hid hidden, hold held, keep kept,
    know knew known, lose lost, make made, meet met, pay paid, person people, ride rode, run ran,
    say said, see saw seen, sell sold, send sent, sing sang sung, sleep slept, speak spoke spoken,
    spend spent, swim swam, take took taken, teach taught, tell told, think thought,
    throw threw thrown, wear wore worn, win won, write wrote written""".split(",")  # noqa: SIM905
    for form in forms.split()[1:]
}

_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai and Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x30FF),  # Kana
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7AF),  # Hangul has spaces, but particles attach to the word
    (0xF900, 0xFAFF),
    (0x20000, 0x323AF),
)
# Accents, and the vowel points that Hebrew and Arabic writers mostly leave out.
_OPTIONAL_MARKS = ((0x0300, 0x036F), (0x0591, 0x05C7), (0x064B, 0x065F), (0xFE00, 0xFE0F))
_STROKED = dict(zip("đĐłŁøØıæÆœŒ", [*"dDlLoOi", "ae", "AE", "oe", "OE"], strict=True))
_UNIT = "\x01"


class Tokens(NamedTuple):
    """`words` follow the text, so phrases can match. `compounds` are whole identifiers and
    pairs of unspaced characters."""

    words: list[str]
    compounds: list[str]


class _Folding(dict[int, str]):
    """A `str.translate` table, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        kind = unicodedata.category(char)
        if kind == "Cf" or (kind == "Mn" and _among(code, _OPTIONAL_MARKS)):
            folded = " " if code == 0x200B else ""
        elif kind[0] not in "LMN":
            folded = char if char in "_+#" else " "
        elif kind[0] == "L" and _among(code, _UNSPACED):
            folded = _UNIT + char
        else:
            folded = _STROKED.get(char, char)
        self[code] = folded
        return folded


class _Decomposing(dict[int, str]):
    def __missing__(self, code: int) -> str:
        # Taking Hangul or kana apart would change the letter, not just drop an accent.
        parts = chr(code) if _among(code, _UNSPACED) else unicodedata.normalize("NFD", chr(code))
        self[code] = parts.translate(_FOLDING)
        return self[code]


_FOLDING, _DECOMPOSING = _Folding(), _Decomposing()


def _among(code: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(low <= code <= high for low, high in ranges)


def tokenise(text: str) -> Tokens:
    """Split text into lower-case words without accents. They are not yet stemmed."""
    if text.isascii():
        chunks = re.findall(r"(?a)[\w+#]+", text)
    else:
        chunks = unicodedata.normalize("NFKC", text).translate(_DECOMPOSING).split()
    has_long_ones = max(map(len, chunks), default=0) > MAX_WORD
    words, compounds = tokens = Tokens([], [])
    for parts, whole in map(_split_any if has_long_ones else _split_again, chunks):
        words += parts
        compounds += whole
    return tokens


def _split(chunk: str) -> Tokens:
    if chunk.isalpha() and chunk.islower() and chunk.isascii():
        return Tokens([chunk[:MAX_WORD]], [])
    tokens = Tokens([], [])
    (_add_unspaced if _UNIT in chunk else _add_spaced)(chunk, tokens)
    return tokens


_split_again = lru_cache(maxsize=30_000)(_split)


def _split_any(chunk: str) -> Tokens:
    """A long one is seldom met again, and would fill the cache."""
    return _split(chunk) if len(chunk) > MAX_WORD else _split_again(chunk)


def _add_spaced(chunk: str, tokens: Tokens) -> None:
    for name in re.findall(r"(?i)(?<![^+#])(?:[cg]\+\+|[cf]#)|[^+#]+", chunk):
        parts = [part for piece in name.split("_") if piece for part in _humps(piece)]
        tokens.words.extend(part.casefold()[:MAX_WORD] for part in parts)
        if len(parts) > 1:
            tokens.compounds.append("".join(parts).casefold()[:MAX_WORD])


def _humps(name: str) -> list[str]:
    if name[1:].islower() or name.isupper():
        return [name]
    return re.split(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])(?![A-Z]s$)", name)


def _add_unspaced(chunk: str, tokens: Tokens) -> None:
    head, *pieces = chunk.split(_UNIT)
    _add_spaced(head, tokens)
    run: list[str] = []
    for piece in pieces:
        end = 1
        while end < len(piece) and unicodedata.category(piece[end])[0] == "M":
            end += 1
        run.append(piece[:end][:MAX_WORD])
        if piece[end:]:
            _add_run(run, tokens)
            _add_spaced(piece[end:], tokens)
            run = []
    _add_run(run, tokens)


def _add_run(units: list[str], tokens: Tokens) -> None:
    tokens.words.extend(units)
    tokens.compounds.extend(first + second for first, second in pairwise(units))


@cache
def _porter() -> apsw.FTS5Tokenizer:
    return apsw.Connection(":memory:").fts5_tokenizer("porter", ["ascii"])


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    stems = _porter()(
        _IRREGULAR.get(word, word).encode(),
        apsw.FTS5_TOKENIZE_DOCUMENT,
        None,
        include_offsets=False,
        include_colocated=False,
    )
    return str(next(iter(stems)))


def content_terms(text: str) -> set[str]:
    """The stems that say what a text is about."""
    words, compounds = tokenise(text)
    return set(map(stem, {*words, *compounds} - STOP_WORDS))
