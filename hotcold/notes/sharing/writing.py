"""Writes notes into the checkout, and takes them out again. It never commits."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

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
from hotcold.notes import editing, guarding, undoing
from hotcold.notes.sharing import following, note_file, standing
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


def unshare(ws: Workspace, ids: Iterable[IdLike]) -> list[tuple[Memory, str]]:
    """Each note as it was, with the text of its file if that was removed.

    The notes stay as the user's own, but for those that they never took: these go with their files.
    """
    folder = _folder(ws)
    following.follow(ws)
    with ws.store.write():
        notes = {note.id: note for note in (_shared_one(ws, memory_id) for memory_id in ids)}
        done = [
            (note, folder.read(note.shared_as) if standing.in_its_file(ws, note) else "")
            for note in notes.values()
        ]
        for note, text in done:
            values: dict[str, Any] = {"shared_as": "", "shared_version": 0}
            values |= {"status": "active"} if note.status == "absent" else {}
            values |= {"source": ws.source} if note.is_the_repositorys else {}
            if note.is_unapproved and text:
                values = {"status": "absent"} if note.status == "active" else {}
            editing.change(ws, note, "unshared", {"file": note.shared_as}, **values)
            if text:
                folder.remove(note.shared_as)
    return done


def undo_unsharing(ws: Workspace, done: list[tuple[Memory, str]], made: undoing.Decision) -> None:
    folder, files = _folder(ws), {note.shared_as: text for note, text in done if text}
    with ws.store.write():
        if back := files.keys() & folder.names():
            raise InputError(f"{FOLDER}/{min(back)} is back already, so that was not undone.")
        undoing.undo(ws, made)
        for name, text in files.items():
            folder.write(name, text)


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


def told_of_unsharing(done: list[tuple[Memory, str]]) -> str:
    return "\n".join(
        f"Removed {one_line(path_of(note))}, for you to commit."
        + ("" if note.is_unapproved else f" You keep {note.label}.")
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
    copy = ws.require(ws.store.memories.add([copy], deliberately=True)[0].id)
    if ws.store.guards.mode(note) in ("on", "strict"):
        guarding.take_up(ws, copy)
    return copy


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
    is_changed = not there or (
        note_file.said(there.note) != note_file.said(note) or there.supersedes != supersedes
    )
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
    notes = ws.store.memories.shared(ws.project_id())
    return next((n for n in notes if n.status == "active" and n.content == personal.content), None)


def _shared_one(ws: Workspace, memory_id: IdLike) -> Memory:
    note = ws.require(memory_id)
    note = note if note.scope == "project" else _copy_of(ws, note) or note
    if not note.shared_as or note.scope_id != ws.project_id() or ws.is_a_teammates(note):
        raise InputError(f"{note.label} is not shared by you in {ws.project.name}.")
    return note
