"""Finds a secret's value in a note, and masks it wherever it recurs, knowing only its digest."""

import re
import zlib
from collections.abc import Callable, Iterable

from hotcold.core.text.redact import MASK, private_spans
from hotcold.core.text.terms import STOP_WORDS

# How every mark begins. No other digest of what was forgotten does.
PREFIX = "v"
MOST_WORDS = 64
_SHORTEST = 4
_WORD = r"[A-Za-z0-9]+|[^\W_]"
_EDGES = "\"'`“”‘’()[]{}<>,.;:，。；*"
_INTRODUCED = (
    r"(?i)(?:\b(?:is|are|was|to)\s|[:=：是为為])\s*([^\s:=，。]+)(?=[,.;，。]?\s*$|[,.;，。]\s)"
)


def mark(value: str) -> str | None:
    """Its count of words, a byte of the first, and a digest. None if it is too short or long."""
    words = re.findall(_WORD, value.replace(MASK, ""))
    if len(words) > MOST_WORDS or len("".join(words).encode()) < _SHORTEST:
        return None
    return _mark([word.casefold() for word in words])


def masker(marks: Iterable[str]) -> Callable[[str], str]:
    """Masks the marked values. They match as whole words, in any case and with any separators."""
    known, lengths = set(marks), dict[str, set[int]]()
    for each in known:
        lengths.setdefault(each[3:5], set()).add(int(each[1:3], 16))

    def masked(text: str) -> str:
        found = list(re.finditer(_WORD, text)) if known else []
        words, pieces, done = [word[0].casefold() for word in found], [], 0
        for place, word in enumerate(words):
            for count in sorted(lengths.get(_lead(word), ()), reverse=True):
                if found[place].start() >= done and _mark(words[place : place + count]) in known:
                    pieces += [text[done : found[place].start()], MASK]
                    done = found[min(place + count, len(words)) - 1].end()
        return "".join(pieces) + text[done:]

    return masked


def likely_secrets(note: str) -> list[str]:
    """A guess at what is secret in a note, for the user to confirm."""
    odd, introduced = _odd(note), _introduced(note)
    return [value for value in odd if value in introduced] or odd or introduced[-1:]


def private_marks(prompt: str) -> set[str]:
    """Of each `<private>` span, and of the parts of it that could be repeated by themselves."""
    values = []
    for span in private_spans(prompt):
        names = re.findall(r"(?<=[a-z,] )[A-Z]\w+", span)
        few = words if len(words := span.split()) <= 3 else []
        plain = [word for word in (*names, *few) if word.lower() not in STOP_WORDS]
        lines = [line for line in span.splitlines() if len(line.split()) > 3]
        values += [span, *lines, *_odd(span), *_introduced(span), *plain]
    return set(filter(None, map(mark, values)))


def _odd(text: str) -> list[str]:
    """What is neither a word nor a small number."""
    runs = (run.strip(_EDGES) for run in re.findall(r"[!-<>-~]+", text))
    return [
        run
        for run in dict.fromkeys(runs)
        if re.search(r"\d|[a-z][A-Z]|[!#$%&*@^+]\w", run) and mark(run)
    ]


def _introduced(text: str) -> list[str]:
    """What ends a clause such as "the password is …"."""
    found = (value.strip(_EDGES) for value in re.findall(_INTRODUCED, text, re.MULTILINE))
    return [value for value in found if mark(value) and value.lower() not in STOP_WORDS]


def _lead(word: str) -> str:
    return f"{zlib.crc32(word.encode(errors='replace')) & 0xFF:02x}"


def _mark(words: list[str]) -> str:
    return f"{PREFIX}{len(words):02x}{_lead(words[0])}{digest(' '.join(words), 5)}"


def digest(text: str, size: int) -> str:
    import hashlib  # It loads OpenSSL, which a start can do without.

    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()
