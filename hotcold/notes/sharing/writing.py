"""Writes notes into the checkout, and takes them out again. It never commits."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from hotcold.core.errors import InputError
from hotcold.core.git import Git
from hotcold.core.model import (
    APPROVED,
    COMMIT,
    DOCUMENT,
    HOST_LOADED_DOCUMENT,
    MODEL,
    IdLike,
    Memory,
)
from hotcold.core.text import indented, one_line
from hotcold.notes import editing
from hotcold.notes.sharing import following, note_file
from hotcold.notes.sharing.note_file import NoteFile
from hotcold.notes.sharing.notes_folder import FOLDER, MAX_BYTES, MAX_FILES, NotesFolder
from hotcold.workspace import Workspace


class Written(NamedTuple):
    """`replaced` are the files of the notes that it supersedes, which were removed."""

    memory: Memory
    text: str
    is_changed: bool
    replaced: list[str]


def path_of(memory: Memory) -> str:
    return f"{FOLDER}/{memory.shared_as}"


def share(ws: Workspace, ids: Iterable[IdLike], *, personal: bool = False) -> list[Written]:
    """All of them or none. Of a `personal` note, the project gets a copy."""
    folder = _folder(ws)
    following.follow(ws)
    with ws.store.write():
        notes = [_in_project(ws, ws.require(memory_id), personal) for memory_id in ids]
        planned = [_planned(ws, folder, note) for note in {n.id: n for n in notes}.values()]
        names = {*folder.names(), *(each.memory.shared_as for each in planned)}
        if len(names - {name for each in planned for name in each.replaced}) > MAX_FILES:
            raise InputError(f"{FOLDER} may hold {MAX_FILES} notes. Unshare some first.")
        for memory, text, is_changed, replaced in planned:
            if is_changed:
                folder.write(memory.shared_as, text)
            for name in replaced:
                folder.remove(name)
    following.follow(ws)
    return planned


def unshare(ws: Workspace, ids: Iterable[IdLike]) -> list[tuple[Memory, bool]]:
    """Each note as it was, and whether a file was removed. The notes stay, as the user's own."""
    folder = _folder(ws)
    following.follow(ws)
    with ws.store.write():
        notes = {note.id: note for note in (_shared_one(ws, memory_id) for memory_id in ids)}
        done = [
            (note, note.status != "absent" and note.shared_as in folder.names())
            for note in notes.values()
        ]
        for note, has_file in done:
            values = {"status": "active"} if note.status == "absent" else {}
            if note.source == APPROVED:
                values["source"] = ws.source
            detail = {"file": note.shared_as}
            editing.change(ws, note, "unshared", detail, shared_as="", shared_version=0, **values)
            if has_file:
                folder.remove(note.shared_as)
    return done


def listed(ws: Workspace) -> list[Memory]:
    notes = ws.store.memories.shared(ws.project_id())
    return [note for note in notes if note.status == "active"]


def hidden(ws: Workspace, problems: list[str]) -> list[str]:
    """A line for each sound file whose note this user does not have."""
    names = NotesFolder(ws.project.checkout).names() if ws.project.checkout else ()
    shown = {note.shared_as for note in listed(ws)}
    return [
        f"{FOLDER}/{one_line(name)} is hidden from you. Delete the file to stop sharing it."
        for name in sorted(names)
        if name not in shown and not any(name in problem for problem in problems)
    ]


def told(ws: Workspace, written: list[Written], *, with_text: bool) -> str:
    lines = []
    for each in written:
        path, label = path_of(each.memory), each.memory.label
        shown = f"Wrote {label} to {path}" + (f":\n{each.text}" if with_text else ".")
        lines.append(indented(shown if each.is_changed else f"{label} is already in {path}."))
        lines += [f"Removed {one_line(name)}, which it supersedes." for name in each.replaced]
    if is_ignored(ws, written[0].memory):
        lines.append("Git ignores that folder, so no one else will get it. See .gitignore.")
    elif any(each.is_changed for each in written):
        lines.append("Review and commit that as you would code.")
    return "\n".join(lines)


def told_of_unsharing(done: list[tuple[Memory, bool]]) -> str:
    return "\n".join(
        f"Removed {one_line(path_of(note))}, for you to commit. You keep {note.label}."
        if had_file
        else f"{note.label} no longer follows a file."
        for note, had_file in done
    )


def can_share(ws: Workspace, note: Memory) -> bool:
    return bool(ws.project.checkout) and not _objection(ws, note)


def is_ignored(ws: Workspace, memory: Memory) -> bool:
    """Whether git would leave its file out of a commit."""
    git = Git(ws.project.checkout or "", time.monotonic() + 2)
    with suppress(TimeoutError):
        others = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        return bool(git.listed(*others, "--", path_of(memory)))
    return False


def _folder(ws: Workspace) -> NotesFolder:
    if not ws.project.checkout:
        raise InputError(f"The project {ws.project.name} has no folder on this machine.")
    if (folder := NotesFolder(ws.project.checkout)).leads_out:
        raise InputError(f"{FOLDER} is behind a link, and links are not followed.")
    return folder


def _in_project(ws: Workspace, note: Memory, personal: bool) -> Memory:
    if reason := _objection(ws, note):
        raise InputError(f"{note.label} {reason} Nothing was shared.")
    if note.scope == "project":
        return note
    if not personal:
        raise InputError(
            f"{note.label} is personal: its scope is {note.scope}. Add --personal to share a copy, "
            f"or make it this project's with `hotcold edit {note.label} --scope project`."
        )
    if copy := _copy_of(ws, note):
        return copy
    copy = note._replace(id=0, uid="", pinned=False, source=APPROVED)
    copy = copy._replace(scope_id=ws.ensure_scope("project"))
    return ws.require(ws.store.memories.add([copy], deliberately=True)[0].id)


def _objection(ws: Workspace, note: Memory) -> str | None:
    if note.source == COMMIT:
        return "is a commit, which git shares already."
    if note.is_talk:
        return "is a turn or an episode. Save what it teaches as a note, and share that."
    if note.status == "absent":
        return f"is not as it is in this checkout. Run `hotcold unshare {note.label}` first."
    if note.status != "active" or note.discredited:
        return f"is {note.verdict if note.status == 'active' else note.status}."
    if note.source in (DOCUMENT, HOST_LOADED_DOCUMENT):
        return "is a section of a document, which is in the repository already."
    if note.source == MODEL:
        return "was written by a model. Approve it first."
    if note.scope == "project" and note.scope_id != ws.project_id():
        return f"belongs to another project, {note.project}."
    return f"is {note.owner}'s to share." if ws.is_a_teammates(note) else None


def _planned(ws: Workspace, folder: NotesFolder, note: Memory) -> Written:
    name, names = note.shared_as or note_file.name_for(note), folder.names()
    older = [old.shared_as for old in _superseded(ws, note) if old.shared_as not in ("", name)]
    try:
        there = note_file.parse(before := folder.read(name), ws.now) if name in names else None
    except InputError as error:
        raise InputError(f"{FOLDER}/{name} is left as it is, since {error}") from error
    supersedes = tuple(dict.fromkeys([*(there.supersedes if there else ()), *older]))
    # A file that says the same is left as someone wrote it.
    is_changed = not there or _said(there) != _said(NoteFile(note, supersedes))
    text = note_file.render(NoteFile(note, supersedes)) if is_changed else before
    if len(text.encode()) > MAX_BYTES:
        raise InputError(
            f"{note.label} is over the limit of {MAX_BYTES:,} bytes for a shared note."
        )
    try:
        note_file.parse(text, ws.now)
    except InputError as error:
        raise InputError(f"{note.label} could not be read back, since {error}") from error
    if (name, version := note_file.version(text)) != (note.shared_as, note.shared_version):
        values = {"shared_as": name, "shared_version": version}
        note = editing.change(ws, note, "shared", {"file": name}, **values)
    return Written(note, text, is_changed, [old for old in dict.fromkeys(older) if old in names])


def _said(file: NoteFile) -> tuple[object, ...]:
    note = file.note
    text = note_file.unix_lines(note.content)
    return text, note.memory_type, note.importance, note.tags, note.files, file.supersedes


def _superseded(ws: Workspace, note: Memory) -> list[Memory]:
    """Those that it corrects, through any corrections between that were never shared."""
    found: dict[int, Memory] = {}
    newer = {note.id}
    while newer:
        links = ws.store.links.touching(newer)
        older = ws.visible(
            k.to_id for k in links if k.relation == "supersedes" and k.from_id in newer
        )
        newer = {n for n, old in older.items() if n not in found and not old.shared_as}
        found |= older
    return [old for old in found.values() if old.scope_id == note.scope_id]


def _copy_of(ws: Workspace, personal: Memory) -> Memory | None:
    return next((note for note in listed(ws) if note.content == personal.content), None)


def _shared_one(ws: Workspace, memory_id: IdLike) -> Memory:
    note = ws.require(memory_id)
    note = note if note.scope == "project" else _copy_of(ws, note) or note
    if not note.shared_as or note.scope_id != ws.project_id() or ws.is_a_teammates(note):
        raise InputError(f"{note.label} is not shared by you in {ws.project.name}.")
    return note
