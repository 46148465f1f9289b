"""The text of a shared note: optional front matter, and then the note."""

import re
import zlib
from datetime import UTC, datetime
from typing import Any, NamedTuple

import yaml

from hotcold.core import fields, model, times
from hotcold.core.errors import InputError
from hotcold.core.model import Memory
from hotcold.core.text import front_matter
from hotcold.core.text.redact import redact

_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_NAME_WORDS, _NAME_CHARS = 6, 48
FIELDS = ("content", "memory_type", "importance", "tags", "files", "guard")


class NoteFile(NamedTuple):
    """`supersedes` has the names of other files."""

    note: Memory
    supersedes: tuple[str, ...] = ()


def version(text: str) -> int:
    return 1 + zlib.crc32(text.strip().encode())


def said(note: Memory) -> tuple[object, ...]:
    """All of a note that its file holds, but for the date."""
    return unix_lines(note.content), *(getattr(note, name) for name in FIELDS[1:])


def name_for(note: Memory) -> str:
    """Its first words, and enough of its uid that two people's notes never meet."""
    words = "-".join(re.findall(r"[a-z0-9]+", note.content[:200].lower())[:_NAME_WORDS])
    ending = f"-{zlib.crc32(note.uid.encode()):08x}.md"
    name = (words[:_NAME_CHARS].rstrip("-") or "note") + ending
    return name if is_a_name(name) else "note" + ending


def is_a_name(name: str) -> bool:
    """Whether it would be stored as it is."""
    return name.isprintable() and redact(name) == name


def render(file: NoteFile) -> str:
    note = file.note
    front = {
        "type": note.memory_type,
        "importance": note.importance,
        # In UTC, so that the bytes are the same on every machine.
        "date": datetime.fromtimestamp(note.created_at, UTC).date(),
        "tags": list(note.tags),
        "files": list(note.files),
        "guard": note.guard and note.guard.as_dict(),
        "supersedes": list(file.supersedes),
    }
    given = {name: value for name, value in front.items() if value}
    block = yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=1000)
    return f"---\n{block}---\n{unix_lines(note.content)}\n"


def unix_lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


def parse(text: str, now: float) -> NoteFile:
    """Fields that are not a repository's to set, such as `pinned` and `scope`, are ignored."""
    if _CONFLICT.search(text):
        raise InputError("it has conflict markers.")
    if "\0" in text:
        raise InputError("it is not UTF-8 text.")
    front, body = _split(text.lstrip())
    if not body.strip():
        raise InputError("it has no text.")
    written = times.parse_time("date", front["date"], now) if front.get("date") else now
    note = Memory(
        fields.content(body),
        memory_type=model.choice("type", front.get("type") or "project", model.NOTE_TYPES),
        importance=fields.importance(front.get("importance") or 3),
        tags=fields.tags(front.get("tags")),
        files=fields.files(front.get("files"), None),
        created_at=min(written, now),
        guard=fields.guard(front.get("guard") or {}),
    )
    older = fields.items("supersedes", front.get("supersedes"), model.MAX_TAGS)
    names = (re.split(r"[/\\]", name)[-1].removesuffix(".md") + ".md" for name in older)
    return NoteFile(note, tuple(names))


def _split(text: str) -> tuple[dict[str, Any], str]:
    if text.partition("\n")[0].rstrip() != "---":
        return {}, text
    if not (block := front_matter.BLOCK.match(text)):
        raise InputError("its front matter has no closing ---.")
    try:
        # This loader makes only text, so that a tag such as `no` or `1.10` stays as it is typed.
        front = yaml.load(block[1] or "", yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 2}" if mark else ""
        raise InputError(f"its front matter is not valid YAML{place}.") from error
    if not isinstance(front, dict):
        raise InputError("its front matter is not lines of `name: value`.")
    front = {name.lower().removeprefix("memory_"): value for name, value in front.items()}
    for name in front.keys() & {"type", "importance", "date", "tags", "files", "supersedes"}:
        values = front[name] if isinstance(front[name], list) else [front[name]]
        if not all(isinstance(value, str) for value in values):
            raise InputError(f"{name} in its front matter is neither text nor a list of text.")
    return front, text[block.end() :]
