"""Cuts a document into sections that can stand alone, and knows them again by their text."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from hotcold.core.text import front_matter, markdown

_SECTION_CHARS = 2500
# A heading of this many words says something even with nothing under it. A line of fewer may
# stand in any section, as "npm install" does.
_STATEMENT_WORDS = 4
# It may run over several lines, but not into another paragraph or item.
_SENTENCE = r"\S(?:[^\n.!?。]|[.!?](?!\s)|\n(?![ \t]*(?:\n|[-*+|#`]|\d+\.)))*+[.!?。]?"


def cut(path: str, text: str) -> Iterator[str]:
    """Each is headed by its place in the file."""
    readable = markdown.without_comments_and_images(front_matter.split(text)[1])
    for headings, body in markdown.sections(readable):
        title = " > ".join([path, *headings])[:300]
        if not body and len(headings[-1].split()) >= _STATEMENT_WORDS:
            yield title
        for part in _parts("\n".join(line.rstrip() for line in body.split("\n"))):
            if re.search(r"[^\W_]", re.sub(r"</?[A-Za-z][\w-]*(?:\s[^<>]*)?/?>", "", part)):
                yield f"{title}\n{part}"


def _parts(body: str) -> Iterator[str]:
    rest = re.sub(r"\n{3,}", "\n\n", body).strip()
    while len(rest) > _SECTION_CHARS:
        end = max(rest.rfind("\n\n", 500, _SECTION_CHARS), 0) or rest.find(
            "\n", _SECTION_CHARS, 4 * _SECTION_CHARS
        )
        end = end if end > 0 else 4 * _SECTION_CHARS
        yield rest[:end].strip()
        rest = rest[end:].strip()
    yield rest


def title(content: str) -> str:
    return content.partition("\n")[0]


def body(content: str) -> str:
    """Its last heading, if there is nothing under that."""
    return content.partition("\n")[2] or content.rpartition(" > ")[2]


@lru_cache(maxsize=2000)
def pieces(content: str) -> frozenset[str]:
    """Its lines and its sentences, so that its text is known however it is wrapped."""
    said = body(content)
    found = map(_plain, (*said.split("\n"), *re.findall(_SENTENCE, said)))
    return frozenset(p for p in found if re.search(r"\w", p) and not p.startswith("```"))


def likeness(first: str, second: str) -> float:
    """The share of the shorter one's text that the other has."""
    ours, theirs = pieces(first), pieces(second)
    return _size(ours & theirs) / (min(_size(ours), _size(theirs)) or 1)


def is_version(first: str, second: str) -> bool:
    return likeness(first, second) > 0.5


def without(content: str, gone: Collection[str]) -> str:
    """Less these pieces, unless they are only a few words that any section may have.

    Empty if no words are left.
    """
    if pieces(content).issubset(gone):
        return ""
    if not any(len(p.split()) >= _STATEMENT_WORDS or not p.isascii() for p in gone):
        return content
    rest = re.sub(_SENTENCE, lambda s: "" if _plain(s[0]) in gone else s[0], body(content))
    lines = (line.rstrip() for line in rest.split("\n") if _plain(line) not in gone)
    rest = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    return kept if rest and pieces(kept := f"{title(content)}\n{rest}") else ""


def _size(some: frozenset[str]) -> int:
    return sum(map(len, some))


def _plain(piece: str) -> str:
    return " ".join(piece.split())
