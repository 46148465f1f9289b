"""Markdown notes: a file, or every file under a folder. Each section becomes a memory."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hotcold.core import fields as checks
from hotcold.core.errors import InputError
from hotcold.core.text import front_matter, markdown
from hotcold.core.text.markdown import Section
from hotcold.core.text.terms import content_terms
from hotcold.store.formats import format_1_notes
from hotcold.transfer.importer import Item
from hotcold.transfer.line import Line
from hotcold.transfer.peers import values
from hotcold.transfer.peers.note_links import Links
from hotcold.transfer.peers.stream import Stream, omitted
from hotcold.transfer.peers.values import Row, text

# Whether the store has, or has forgotten, the memory with this uid, or has forgotten this text.
Met = Callable[[str, str], bool]

NAME = "markdown"
SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".cursorrules", ".windsurfrules", ".clinerules")
_MAX_BYTES = 20 * 2**20
_SAYS_NOTHING = r"(?i).|\..*|readme|index|notes?|untitled[ \d]*|memory|claude|agents|gemini|rules?"


class Note(NamedTuple):
    """`whole` includes the front matter."""

    front: Row
    body: str
    modified: float
    whole: str


def is_note(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "node_modules")
        for name in sorted(names):
            if is_note(name) and not name.startswith("._") and Path(folder, name).is_file():
                yield Path(folder, name)


def read(path: Path, met: Met) -> Iterator[Item]:
    stream, links = Stream(NAME), Links()
    for file in files(path):
        place = file.name if file == path else str(file.relative_to(path))
        try:
            note = load(file)
        except InputError as error:
            yield place, error
            continue
        if not note.body.strip():
            yield place, omitted("empty note")
        for record in memories(stream, file, note, _fields(note), met):
            links.add(file, note.front, record)
            yield place, record
    yield from stream.links()
    yield from links.records()


def load(file: Path) -> Note:
    try:
        if (stat := file.stat()).st_size > _MAX_BYTES:
            raise InputError(f"The file is over the limit of {_MAX_BYTES:,} bytes. Split it.")
        whole = file.read_text(encoding="utf-8-sig")
        if "\0" in whole:
            raise UnicodeError
    except UnicodeError:
        raise InputError("The file is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from error
    return Note(*front_matter.split(whole), stat.st_mtime, whole)


def memories(
    stream: Stream, file: Path, note: Note, fields: Row, met: Met, *, bare_too: bool = True
) -> Iterator[Row]:
    """The text is not in the uid, so importing an edited section updates its memory."""
    title, real = text(note.front.get("title")), str(file.resolve())
    ours, released = [
        _identified(real, (part for part in parts if part.body or bare_too))
        for parts in (
            (Section([title, *above], body) for above, body in markdown.sections(note.body)),
            format_1_notes.sections(note.whole),
        )
    ]
    # Format 1 put the path into the uid as it was typed.
    is_as_typed = file.is_absolute() or any(met(stream.uid(file, *key), "") for key in released)
    key = file if is_as_typed else Path(os.path.abspath(file))
    chosen = _chosen(ours, released, lambda identity, said: met(stream.uid(key, *identity), said))
    for identity, content in chosen.items():
        if not title:
            content = titled(file, content, met, " > " if identity[1] else "\n")
        yield stream.memory(key, content, fields, identity)


def titled(file: Path, content: str, met: Met, joint: str = "\n") -> str:
    """Under its file's name, if that adds a word. Forgotten text is left so that it is known."""
    name = content_terms(file.stem.replace("_", " ").replace("-", " "))
    words = {term for term in name if not term.isdigit()} or name
    if re.fullmatch(_SAYS_NOTHING, file.stem) or words <= content_terms(content[:5000]):
        return content
    return content if met("", content) else f"{file.stem}{joint}{content}"


_Cut = dict[tuple[str, str, int], str]


def _identified(file: str, parts: Iterable[Section]) -> _Cut:
    seen, found = Counter[str](), _Cut()
    for headings, body in parts:
        title = " > ".join(dict.fromkeys(filter(None, headings)))
        seen[title] += 1
        if content := f"{title}\n{body}".strip():
            found[file, title, seen[title]] = content
    return found


def _chosen(ours: _Cut, released: _Cut, met: Callable[[tuple[str, str, int], str], bool]) -> _Cut:
    """A file that format 1 imported keeps that cut, or its text would arrive a second time."""
    if only_released := released.keys() - ours.keys():
        return released if any(met(key, released[key]) for key in only_released) else ours
    split = (key for key in released if released[key] != ours[key])
    only_ours = ours.keys() - released.keys()
    was_imported = any(met(key, released[key]) for key in split)
    return released if was_imported and not any(met(key, "") for key in only_ours) else ours


def _fields(note: Note) -> Row:
    front = note.front
    given = {name: front.get(name) for name in ("importance", "pinned", "project", "scope")}
    given["created_at"] = front.get("created") or front.get("date")
    given["files"] = values.listed(front.get("files") or front.get("globs") or front.get("paths"))
    fields, foreign = understood(given, note.modified)
    tags = [*tags_of(front), *foreign]
    fields |= values.typed(front.get("type"), tags)
    if text(front.get("type")).lower() == "preference":
        fields |= {"memory_type": "preference", "tags": tags}  # The user wrote this themselves.
    return {"created_at": note.modified, "updated_at": note.modified} | fields


def tags_of(front: Row) -> list[str]:
    given = values.listed(front.get("tags") or front.get("tag"))
    tags = (tag.strip("[] ") for each in given for tag in re.split(r"(?:^|\s)#", each))
    return [tag[:200] for tag in tags if tag]


def understood(given: Row, now: float) -> tuple[Row, list[str]]:
    """The fields that hotcold can take, and a tag for each value that belongs to another tool."""
    fields, tags = Row(), list[str]()
    for name, value in given.items():
        try:
            line = Line({"content": "-", name: value}, now)
            line.memory(None)
            line.text("project")
            checks.scope(line.values.get("scope"))
        except InputError:
            label = "date" if name == "created_at" else name
            tags += [f"{label}:{each}"[:200] for each in values.listed(value, "\n")]
        else:
            fields |= {name: value} if text(value) else {}
    return fields, tags
