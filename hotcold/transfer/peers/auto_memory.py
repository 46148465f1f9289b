"""Claude Code's auto memory: an index, MEMORY.md, and a Markdown file for each fact."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hotcold.errors import InputError
from hotcold.transfer.importer import Item
from hotcold.transfer.peers import notes, values
from hotcold.transfer.peers.stream import Stream
from hotcold.transfer.peers.values import Row

NAME = "claude-code"
INDEX = "MEMORY.md"
_INDEX_LINE = re.compile(r"(?m)^[ \t]*[-*] \[[^\]\n]*\]\([^):\n]+\.md\).*\n?")


def folders(path: Path) -> list[Path]:
    """Accept a memory folder, the project's folder above it, or the folder of all projects."""
    path = path.resolve()
    if (path / INDEX).is_file() or (path.name == "memory" and _slug(path)):
        return [path]
    return [found for found in (path / "memory", *sorted(path.glob("*/memory"))) if _slug(found)]


def read(found: list[Path]) -> Iterator[Item]:
    for folder in found:
        stream, slug = Stream(NAME), _slug(folder)
        project = {"project": _project(slug)} if slug else {}
        for file in notes.files(folder):
            place = f"{slug}/{file.name}" if len(found) > 1 else file.name
            try:
                for record in _memories(stream, file, project):
                    yield place, record
            except InputError as error:
                yield place, error
        yield from stream.links()


def _memories(stream: Stream, file: Path, project: Row) -> Iterator[Row]:
    note = notes.load(file)
    changed = note.front.get("modified") or note.modified
    fields = values.typed(note.front.get("type")) | project
    fields |= {"created_at": changed, "updated_at": changed}
    if file.name == INDEX:
        # Its entries repeat the other files, but it may hold notes of its own as well.
        rest = notes.sections(_INDEX_LINE.sub("", note.body))
        yield from notes.memories(stream, file, (part for part in rest if part[1]), fields)
    elif not note.front:
        yield from notes.memories(stream, file, notes.sections(note.body), fields)
    else:
        content = values.joined(note.front.get("description"), note.body)
        yield stream.memory(file.stem, content, fields, (str(file),))
        for other in re.findall(r"\[\[([\w.-]+)\]\]", note.body):
            stream.link(file.stem, "relates_to", other)


def _slug(folder: Path) -> str | None:
    """The project's path with dashes for slashes, if the folder is in Claude Code's layout."""
    name = folder.parent.name
    return name if folder.is_dir() and re.match(r"-.|[A-Za-z]--", name) else None


def _project(slug: str) -> str:
    """A dash may stand for a slash or for itself, so only the disk can tell the folder."""
    drive, _, rest = slug.partition("-")
    root = Path(f"{drive}:/" if drive else "/")
    found = next(_spelt(root, rest[1:] if drive else rest), None)
    return str(found) if found else slug.lstrip("-")


def _spelt(folder: Path, slug: str) -> Iterator[Path]:
    with suppress(OSError):
        for child in sorted(folder.iterdir()):
            for name in dict.fromkeys((child.name, re.sub("[^A-Za-z0-9]", "-", child.name))):
                if slug == name and child.is_dir():
                    yield child
                elif slug.startswith(f"{name}-"):
                    yield from _spelt(child, slug[len(name) + 1 :])
