"""Cuts text into the pieces that a page shows: prose, code, and controls in place of commands."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from markdown_it import MarkdownIt

from hotcold.cold.snippet import snippet
from hotcold.core.text.terms import content_terms

_CODE_LINES = 8
_MARKS = re.compile(r"(?m)^#{1,6} +|(?<![\w*/`])\*\*(?=\S)([^*\n]+)\*\*")
_BLOCKS = MarkdownIt("zero").enable(["fence", "code"])
_CODE = re.compile(r"(?<!`)(`{1,3})([^`\n]+)\1(?!`)")
_COMMAND = re.compile(r"(?:\b[Rr]un )?`(hotcold [^`]+)`")
# These lines of a reply quote a memory, which must not be able to put a button there.
_QUOTING = re.compile(r"\[m\d+\] |\s")
_ID, _TO = r"(?P<id>m\d+)", r"(?P<to>m\d+)"
# A command, what its control is called, and the action or the page that stands for it.
_BUTTONS = (
    *(
        (f"{verb} {_ID}", f"{verb.capitalize()} {{id}}", verb)
        for verb in ("approve", "pin", "promote", "demote", "share")
    ),
    (f"guard on {_ID}", "Check {id}", "guard-on"),
    (f"guard off {_ID}", "Stop checking {id}", "guard-off"),
    (f"guard strict {_ID}", "Make {id} strict", "guard-strict"),
    (f"rate {_ID} (?P<rating>\\w+)", "Rate {id} {rating}", "rate"),
    (f"edit {_ID} --scope (?P<scope>global|project)", "Make {id} {scope}", "move"),
    (f"link {_ID} (?P<relation>supersedes) {_TO}", "Supersede {to}", "link"),
    (f"unlink {_ID} {_TO}", "Unlink {id} and {to}", "unlink"),
    (r"defer done (?P<id>d\d+)", "Finish {id}", "finish"),
)
_LINKS = (
    (f"edit {_ID}(?: --.*)?", "Edit {id}", "memory/{id}#edit-{id}"),
    (f"unshare {_ID}", "Unshare {id}", "memory/{id}#sharing-{id}"),
    ("tidy", "Tidy", "tidy"),
    ("share", "Shared", "shared"),
)


class Piece(NamedTuple):
    """`kind` is text, code, block, button or link.

    `target` is a button's action, a link's page, or what followed a block's opening fence.
    """

    kind: str
    text: str
    target: str = ""
    fields: Mapping[str, str] = {}


def note(content: str) -> Iterator[Piece]:
    """Only code is set apart. Nothing else of Markdown is read, so nothing is hidden."""
    for part in _parts(content):
        yield from _prose(part.text) if part.kind == "text" else [part]


def talk(content: str) -> Iterator[Piece]:
    """As a note, less the marks of headings and of bold."""
    for part in _parts(content):
        yield from _prose(_MARKS.sub(r"\1", part.text)) if part.kind == "text" else [part]


def excerpt(content: str, weights: Mapping[str, float]) -> Iterator[Piece]:
    """What best matches a query in a long note: some of its prose, and some lines of its code."""
    parts = list(_parts(content))
    yield from _prose(snippet(" ".join(p.text for p in parts if p.kind == "text"), weights))
    lines = [
        (sum(weights.get(term, 0) for term in content_terms(line[:300])), part, place)
        for part in parts
        if part.kind == "block"
        for place, line in enumerate(part.text.split("\n"))
    ]
    if lines:
        _, part, place = max(lines, key=lambda line: line[0])
        code, start = part.text.split("\n"), max(0, place - 2)
        end = start + _CODE_LINES
        kept = [
            *"…" * bool(start),
            *(line[:300] for line in code[start:end]),
            *"…" * bool(code[end:]),
        ]
        yield part._replace(text="\n".join(kept))


def _parts(content: str) -> Iterator[Piece]:
    lines, done = re.split(r"\r\n?|\n", content), 0
    for token in _BLOCKS.parse(content):
        if token.map and token.type in ("fence", "code_block"):
            start, end = token.map
            yield Piece("text", "\n".join(lines[done:start]).strip("\n"))
            code = token.content if token.type == "fence" else "\n".join(lines[start:end])
            yield Piece("block", code.rstrip("\n"), token.info)
            done = end
    yield Piece("text", "\n".join(lines[done:]).strip("\n"))


def message(words: str) -> Iterator[Piece]:
    """One of hotcold's own, in which commands stand between backticks."""
    for line in words.splitlines(keepends=True):
        done = 0
        for found in () if _QUOTING.match(line) else _COMMAND.finditer(line):
            if piece := control(found[1]):
                yield from (*_prose(line[done : found.start()]), piece)
                done = found.end()
        yield from _prose(line[done:])


def control(command: str) -> Piece | None:
    """What does the same here, if anything does."""
    for kind, known in (("button", _BUTTONS), ("link", _LINKS)):
        for pattern, name, target in known:
            if found := re.fullmatch(f"hotcold {pattern}", command):
                fields = found.groupdict()
                return Piece(kind, name.format(**fields), target.format(**fields), fields)
    return None


def _prose(text: str) -> Iterator[Piece]:
    parts = _CODE.split(text)
    for place, part in enumerate(parts):
        if part and place % 3 != 1:
            yield Piece("code" if place % 3 else "text", part)
