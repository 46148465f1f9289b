"""Reads Markdown's structure with a CommonMark parser, and keeps its text as it was typed."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

_TARGET = r"(?:\([^()\n]*\)|\[[^\[\]\n]*\])?"
_IMAGE = rf"\[?!\[[^\[\]\n]*\]{_TARGET}(?:\]{_TARGET})?"
# The parser's time for one paragraph grows with the square of its length.
_LONGEST_PARAGRAPH = 20_000


class Section(NamedTuple):
    """`headings` are its own and those above it. With no `body`, it has no subsections either."""

    headings: list[str]
    body: str


def sections(text: str) -> Iterator[Section]:
    lines, above, start = _lines(text), dict[int, str](), 0
    tokens = _blocks(text)
    for position, token in enumerate(tokens):
        if token.type != "heading_open" or token.level or not token.map:
            continue
        # Above an underline only the last line is taken, so that a paragraph never becomes a title.
        *before, name = tokens[position + 1].content.split("\n")
        depth = int(token.tag[1])
        body = "\n".join(lines[start : token.map[0] + len(before)]).strip()
        if body or depth <= max(above, default=0):
            yield Section(list(above.values()), body)
        above = {d: title for d, title in above.items() if d < depth} | {depth: name.strip()}
        start = token.map[1]
    if (body := "\n".join(lines[start:]).strip()) or above:
        yield Section(list(above.values()), body)


def without_comments_and_images(text: str) -> str:
    """Code is left whole, and so is an image that shares its line with words."""
    lines, kept, start = _lines(text), list[str](), 0
    for token in _blocks(text):
        if token.type not in ("html_block", "inline") or not token.map:
            continue
        block = "\n".join(lines[token.map[0] : token.map[1]])
        if token.type == "html_block":
            block = re.sub(r"(?s)<!--.*?(-->|\Z)", lambda m: "" if m[1] else m[0], block)
        elif "<!--" in block:
            for span in _spans(token):
                if span.type == "html_inline" and span.content.startswith("<!--"):
                    typed = r"\n[\s>]*".join(re.escape(s.lstrip()) for s in _lines(span.content))
                    block = re.sub(typed, "", block, count=1)
        kept += lines[start : token.map[0]]
        kept += [line for line in block.split("\n") if not _is_only_images(line)]
        start = token.map[1]
    return "\n".join(kept + lines[start:])


def links(text: str) -> Iterator[str]:
    """The notes that it points to outside code, as `[[name]]` or `[words](name.md)`."""
    for token in _blocks(text) if "[[" in text or ".md" in text else ():
        spans = _spans(token) if token.type == "inline" and "[" in token.content else []
        for span in spans:
            if span.type == "text":
                yield from re.findall(
                    r"(?<!!)\[\[([^\[\]|#^]+)(?:[|#^][^\[\]]*)?\]\]", span.content
                )
            elif found := re.fullmatch(r"([^:#]+\.md)(#.*)?", str(span.attrs.get("href", ""))):
                yield unquote(found[1])


def _is_only_images(line: str) -> bool:
    return line.lstrip().startswith(("![", "[![")) and not re.sub(_IMAGE, "", line).strip(" \t|")


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


def _blocks(text: str) -> list[Token]:
    return _parser(inline=False).parse(text)


def _spans(token: Token) -> list[Token]:
    return _parser(inline=True).parseInline(token.content[:_LONGEST_PARAGRAPH])[0].children or []


@cache
def _parser(*, inline: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark")
    return parser if inline else parser.disable(["inline", "text_join"])
