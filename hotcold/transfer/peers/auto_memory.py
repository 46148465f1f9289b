"""Claude Code's auto memory: an index, MEMORY.md, and a Markdown file for each fact."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from hotcold.core.errors import InputError
from hotcold.transfer import jsonl
from hotcold.transfer.importer import Item
from hotcold.transfer.peers import notes, values
from hotcold.transfer.peers.note_links import Links
from hotcold.transfer.peers.stream import Stream, notice
from hotcold.transfer.peers.values import Row

NAME = "claude-code"
INDEX = "MEMORY.md"
# Claude Code cuts a longer name here, and adds a hash.
_LONGEST_SLUG = 200
_LINES_TO_TRY = 50
_INDEX_LINE = re.compile(r"(?m)^[ \t]*[-*] \[[^\]\n]*\]\([^):\n]+\.md\).*\n?")


def folders(path: Path) -> list[Path]:
    """Accept a memory folder, the project's folder above it, or the folder of all projects."""
    path = path.resolve()
    if (path / INDEX).is_file() or (path.name == "memory" and _slug(path)):
        return [path]
    return [found for found in (path / "memory", *sorted(path.glob("*/memory"))) if _slug(found)]


def read(found: list[Path], met: notes.Met) -> Iterator[Item]:
    for folder in found:
        stream, links, slug = Stream(NAME), Links(), _slug(folder)
        places = _projects(slug, folder.parent) if slug else []
        project = {"project": places[0] if len(places) == 1 else slug.lstrip("-")} if slug else {}
        if len(places) > 1 and any(notes.files(folder)):
            name = project["project"]
            said = (
                f"{slug} may be {' or '.join(places)}, so its memories are in the project {name}."
                f" Run `hotcold adopt {name}` in the right folder."
            )
            yield folder.name, notice(said)
        for file in notes.files(folder):
            place = f"{slug}/{file.name}" if len(found) > 1 else file.name
            try:
                note = notes.load(file)
                for record in _memories(stream, file, note, project, met):
                    links.add(file, note.front, record)
                    yield place, record
            except InputError as error:
                yield place, error
        yield from stream.links()
        yield from links.records()


def _memories(
    stream: Stream, file: Path, note: notes.Note, project: Row, met: notes.Met
) -> Iterator[Row]:
    dated, _ = notes.understood({"created_at": note.front.get("modified")}, note.modified)
    changed = dated.get("created_at", note.modified)
    fields = values.typed(note.front.get("type"), notes.tags_of(note.front)) | project
    fields |= {"created_at": changed, "updated_at": changed}
    if file.name == INDEX:
        # Its entries repeat the other files, but it may hold notes of its own as well.
        rest = _INDEX_LINE.sub("", note.body)
        own = notes.Note({}, rest, note.modified, rest)
        yield from notes.memories(stream, file, own, fields, met, bare_too=False)
    elif not note.front:
        yield from notes.memories(stream, file, note, fields, met)
    else:
        content = values.joined(note.front.get("description"), note.body)
        if content and not note.front.get("description"):
            content = notes.titled(file, content, met)
        yield stream.memory(file.stem, content, fields, (str(file),))


def _slug(folder: Path) -> str | None:
    """The project's path with dashes for slashes, if the folder is in Claude Code's layout."""
    name = folder.parent.name
    return name if folder.is_dir() and re.match(r"-.|[A-Za-z]--", name) else None


def _projects(slug: str, transcripts: Path) -> list[str]:
    """A dash may stand for a slash or for itself. Transcripts say which, or else the disk may."""
    drive, _, rest = slug.partition("-")
    root = Path(f"{drive}:/" if drive else "/")
    worked_in = {found for file in transcripts.glob("*.jsonl") for found in _began_in(file, slug)}
    return sorted(worked_in or set(map(str, _spelt(root, rest[1:] if drive else rest))))


def _began_in(transcript: Path, slug: str) -> list[str]:
    with suppress(OSError, InputError), transcript.open("rb") as file:
        for _, line in islice(jsonl.objects(file), _LINES_TO_TRY):
            if isinstance(line, dict) and isinstance(folder := line.get("cwd"), str):
                dashed = re.sub("[^A-Za-z0-9]", "-", folder)
                is_ours = dashed[:_LONGEST_SLUG] == slug[:_LONGEST_SLUG]
                return [folder] if is_ours or folder.replace("/", "-") == slug else []
    return []


def _spelt(folder: Path, slug: str) -> Iterator[Path]:
    with suppress(OSError):
        for child in sorted(folder.iterdir()):
            for name in dict.fromkeys((child.name, re.sub("[^A-Za-z0-9]", "-", child.name))):
                if slug == name and child.is_dir():
                    yield child
                elif slug.startswith(f"{name}-"):
                    yield from _spelt(child, slug[len(name) + 1 :])
