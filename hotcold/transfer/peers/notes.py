"""Markdown notes: a file, or every file under a folder. Each section becomes a memory."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from hotcold.errors import InputError
from hotcold.transfer.importer import Item
from hotcold.transfer.peers import values
from hotcold.transfer.peers.stream import Stream, omitted
from hotcold.transfer.peers.values import Row, text

Section = tuple[list[str], str]

NAME = "markdown"
SUFFIXES = (".md", ".markdown")
_MAX_BYTES = 20 * 2**20
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)


class Note(NamedTuple):
    front: Row
    body: str
    modified: float


def files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "node_modules")
        for name in sorted(names):
            if name.lower().endswith(SUFFIXES) and Path(folder, name).is_file():
                yield Path(folder, name)


def read(path: Path) -> Iterator[Item]:
    stream = Stream(NAME)
    for file in files(path):
        place = file.name if file == path else str(file.relative_to(path))
        try:
            note = load(file)
        except InputError as error:
            yield place, error
            continue
        if not note.body.strip():
            yield place, omitted("empty note")
        title = text(note.front.get("title"))
        parts = (([title, *headings], body) for headings, body in sections(note.body))
        for record in memories(stream, file, parts, _fields(note)):
            yield place, record
    yield from stream.links()


def load(file: Path) -> Note:
    try:
        if (stat := file.stat()).st_size > _MAX_BYTES:
            raise InputError(f"The file is over the limit of {_MAX_BYTES:,} bytes. Split it.")
        body = file.read_text(encoding="utf-8-sig")
        if "\0" in body:
            raise UnicodeError
    except UnicodeError:
        raise InputError("The file is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from error
    if (block := _FRONT_MATTER.match(body)) and (front := _front_matter(block[1] or "")):
        return Note(front, body[block.end() :], stat.st_mtime)
    return Note({}, body, stat.st_mtime)


def memories(stream: Stream, file: Path, parts: Iterable[Section], fields: Row) -> Iterator[Row]:
    """The text is not in the uid, so importing an edited section updates its memory."""
    seen: Counter[str] = Counter()
    for headings, body in parts:
        title = " > ".join(dict.fromkeys(filter(None, headings)))
        seen[title] += 1
        identity = (str(file.resolve()), title, seen[title])
        yield stream.memory(file, f"{title}\n{body}".strip(), fields, identity)


def _fields(note: Note) -> Row:
    front = note.front
    tags = [tag.lstrip("#") for tag in values.listed(front.get("tags"))]
    fields = values.typed(front.get("type"), tags)
    if text(front.get("type")).lower() == "preference":
        fields = {"memory_type": "preference", "tags": tags}  # The user wrote this themselves.
    return fields | {
        **{name: front.get(name) for name in ("importance", "pinned", "project", "scope")},
        "files": values.listed(front.get("files")),
        "created_at": front.get("created") or front.get("date") or note.modified,
        "updated_at": note.modified,
    }


def _front_matter(block: str) -> Row:
    try:
        # Everything stays text, so that a tag such as "no" or "3.10" is not reinterpreted.
        found = yaml.load(block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # An unquoted colon in a description is common, and not valid YAML.
        found = dict(re.findall(r"(?m)^[ \t]*(\w+):[ \t]+(.+)$", block))
    if not isinstance(found, dict):
        return {}
    nested = found.get("metadata")
    merged = found | (nested if isinstance(nested, dict) else {})
    return {str(name).lower(): value for name, value in merged.items() if _is_flat(value)}


def _is_flat(value: object) -> bool:
    """Nested aliases can make a few lines of YAML enormous once they are spelt out."""
    return all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))


def sections(body: str) -> Iterator[Section]:
    """The text under each heading, with the headings above it."""
    above: dict[int, str] = {}
    lines: list[str] = []
    fence = ""
    for line in body.split("\n"):
        if marks := re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line):
            closes = fence and marks[1].startswith(fence) and line.strip() == marks[1]
            fence = "" if closes else fence or marks[1]
        if fence or not (heading := re.match(r"(#{1,6})[ \t]+(\S.*)", line)):
            lines.append(line)
            continue
        section, depth, lines = "\n".join(lines).strip(), len(heading[1]), []
        # A heading with nothing under it may be the whole note.
        if section or depth <= max(above, default=0):
            yield list(above.values()), section
        above = {d: title for d, title in above.items() if d < depth} | {depth: heading[2].strip()}
    if (section := "\n".join(lines).strip()) or above:
        yield list(above.values()), section
