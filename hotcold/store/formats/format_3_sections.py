"""The part of the upgrade to format 3 that needs a document's text, and so waits until it is read.

Format 2 knew a forgotten section only by a digest of its key. That was its heading, as format 1
cut documents, so that cutter is frozen here.
"""

import re
from collections.abc import Iterable, Iterator

from hotcold.store.forgotten import SECTION, Forgotten, digest

_SECTION_CHARS = 2500
_SHORTEST = 20


def take_forgotten(
    forgotten: Forgotten, scope_id: int, path: str, markdown: str, today: Iterable[str]
) -> list[str]:
    """The sections whose keys were marked, which marks are removed. `today` are all as now cut."""
    keyed = _sections(path, markdown)
    titles = {content.partition("\n")[0] for content in keyed.values()}
    for content in today:
        if (key := content.partition("\n")[0]) not in titles:
            while key in keyed:
                key += "+"
            keyed[key] = content
    by_digest = {digest(SECTION, key): content for key, content in keyed.items()}
    if marked := sorted(forgotten.among(by_digest, scope_id)):
        forgotten.remove(marked, scope_id)
    return [by_digest[each] for each in marked]


def _sections(path: str, markdown: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for trail, body in _by_heading(markdown):
        title = " > ".join([path, *trail])[:300]
        for part in _parts(body):
            key = title
            while key in found:
                key += "+"
            found[key] = f"{title}\n{part}"
    return found


def _by_heading(markdown: str) -> Iterator[tuple[list[str], str]]:
    trail: dict[int, str] = {}
    body: list[str] = []
    fenced = False
    for line in re.sub(r"(?s)\A---\n.*?\n---\n|<!--.*?(?:-->|\Z)", "", markdown).splitlines():
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        heading = None if fenced else re.match(r"(#{1,6})\s+(.*)", line)
        underlined = (
            not fenced and body and body[-1].strip() and re.fullmatch(r"={3,}|-{3,}", line.rstrip())
        )
        if heading or underlined:
            level = len(heading[1]) if heading else 1 + line.startswith("-")
            name = heading[2].rstrip("# \t") if heading else body.pop().strip()
            yield list(trail.values()), "\n".join(body)
            trail, body = {k: v for k, v in trail.items() if k < level} | {level: name}, []
        elif not line.lstrip().startswith(("[![", "![")):
            body.append(line.rstrip())
    yield list(trail.values()), "\n".join(body)


def _parts(body: str) -> Iterator[str]:
    rest = re.sub(r"\n{3,}", "\n\n", body).strip()
    while len(rest) > _SECTION_CHARS:
        cut = max(rest.rfind("\n\n", 500, _SECTION_CHARS), 0) or rest.find(
            "\n", _SECTION_CHARS, 4 * _SECTION_CHARS
        )
        cut = cut if cut > 0 else 4 * _SECTION_CHARS
        yield rest[:cut].strip()
        rest = rest[cut:].strip()
    if len(rest) >= _SHORTEST:
        yield rest
