"""Brings the store into line with the shared notes that are checked out.

Each text that a file has had is a memory of its own, which is absent while the file says something
else. So a branch, a revert or a rebase loses no standing, and an approval is of one text.
"""

import json
import time
from typing import Any

from hotcold.core.errors import InputError
from hotcold.core.model import REPOSITORY, Memory
from hotcold.core.text import hiding
from hotcold.notes.sharing import note_file
from hotcold.notes.sharing.note_file import NoteFile
from hotcold.notes.sharing.notes_folder import FOLDER, MAX_FILES, NotesFolder
from hotcold.store.memories import Change
from hotcold.workspace import Workspace

_AT_ONCE = 50


class Reading:
    """`skipped` files keep their last good version. `problems` says why they were skipped."""

    def __init__(self, ws: Workspace, folder: NotesFolder, *, forgotten_too: bool = False) -> None:
        self._ws, self._forgotten_too = ws, forgotten_too
        self._masked = hiding.masker(ws.store.forgotten.purged())
        self._files: dict[str, NoteFile] = {}
        self._skipped: set[str] = set()
        self.problems: list[str] = []
        try:
            names = folder.names()
        except InputError as error:
            names = []
            self.problems.append(str(error))
        if over := names[MAX_FILES:]:
            self._skipped.update(over)
            self.problems.append(
                f"{FOLDER} has {len(names):,} notes, and only the first {MAX_FILES} are read."
            )
        for name in names[:MAX_FILES]:
            try:
                self._files[name] = self._parsed(name, folder.read(name))
            except InputError as error:
                self._skipped.add(name)
                self.problems.append(f"{FOLDER}/{name} was skipped: {error}")

    def apply(self, until: float) -> bool:
        """In steps that each commit. Says whether it finished by `until` (monotonic)."""
        ws, wanted = self._ws, self._current()
        if not (wanted or ws.project_id()):
            return True
        while True:
            with ws.store.write():
                is_done = self._step(ws.ensure_scope("project"), wanted)
            if is_done or time.monotonic() >= until:
                return is_done

    def _parsed(self, name: str, text: str) -> NoteFile:
        if not note_file.is_a_name(name):
            raise InputError("its name holds a secret or a control character.")
        ws, file = self._ws, note_file.parse(text, self._ws.now)
        note = file.note._replace(
            content=self._masked(file.note.content),
            source=REPOSITORY,
            owner=ws.user,
            updated_at=ws.now,
            shared_as=name,
            shared_version=note_file.version(text),
        )
        return file._replace(note=note)

    def _current(self) -> dict[str, NoteFile]:
        """Of two files that supersede each other, both stay."""
        replaced = {
            old
            for name, file in self._files.items()
            for old in file.supersedes
            if old in self._files and name not in self._files[old].supersedes
        }
        return {name: file for name, file in self._files.items() if name not in replaced}

    def _step(self, scope_id: int, wanted: dict[str, NoteFile]) -> bool:
        """Takes out of `wanted` the files that will have no memory."""
        memories = self._ws.store.memories
        known = memories.shared(scope_id)
        matched = _matched(known, wanted, self._skipped)
        present = {memory.id: wanted[name].note for name, memory in matched.items()}
        changes = [
            (memory, after)
            for memory in known
            if (after := self._as_checked_out(memory, present.get(memory.id))) != memory
        ]
        for memory, after in changes[:_AT_ONCE]:
            memories.replace(memory, after)
            if after.shared_version != memory.shared_version and self._is_edited(memory):
                memories.note(memory.id, Change(self._ws.now, "read", REPOSITORY, {}))
        if changes[_AT_ONCE:]:
            return False
        new = [name for name in wanted if name not in matched]
        texts = {memory.content for memory in matched.values()}
        for name in new[:_AT_ONCE]:
            note = wanted[name].note._replace(scope_id=scope_id)
            twin = memories.same_text(note)
            # One that brings a guard has something to add.
            is_repeat = note.content in texts or (twin and note.guard in (None, twin.guard))
            if is_repeat or not self._add(note, wanted[name].supersedes, known):
                del wanted[name]
            texts.add(note.content)
        return not new[_AT_ONCE:]

    def _as_checked_out(self, memory: Memory, note: Memory | None) -> Memory:
        if note:
            status = "active" if memory.status == "absent" else memory.status
            memory = memory._replace(status=status, shared_as=note.shared_as)
            if memory.shared_version == note.shared_version:
                return memory
            return memory._replace(
                shared_version=note.shared_version, importance=note.importance, tags=note.tags
            )
        # On a shared database a note of one's own is the team's too, whatever one checks out.
        is_everyones = self._ws.store.has_teammates and not memory.is_the_repositorys
        if memory.status != "active" or memory.shared_as in self._skipped or is_everyones:
            return memory
        return memory if self._is_edited(memory) else memory._replace(status="absent")

    def _is_edited(self, memory: Memory) -> bool:
        """Since its file was last read or written. No branch has that text, so none may hide it."""
        before: dict[str, Any] = {}
        for change in reversed(self._ws.store.memories.history(memory.id)):
            if change.action in ("read", "shared"):
                break
            before |= change.detail if change.action == "edited" else {}
        now = memory._asdict() | {"guard": memory.guard and memory.guard.as_dict()}
        return any(
            json.dumps(before[name], sort_keys=True) != json.dumps(now[name], sort_keys=True)
            for name in before.keys() & note_file.FIELDS
        )

    def _add(self, note: Memory, supersedes: tuple[str, ...], known: list[Memory]) -> bool:
        memories = self._ws.store.memories
        earlier = [m.uid for m in known if m.shared_as in (note.shared_as, *supersedes)]
        for memory in memories.add([note], deliberately=self._forgotten_too):
            detail = {"file": note.shared_as} | ({"replaces": earlier} if earlier else {})
            memories.note(memory.id, Change(self._ws.now, "read", REPOSITORY, detail))
            return True
        return False


def _matched(
    known: list[Memory], wanted: dict[str, NoteFile], skipped: set[str]
) -> dict[str, Memory]:
    """The memory of each file: by its version, else by what it says, even if it was renamed."""
    by_version = {(m.shared_as, m.shared_version): m for m in known}
    found = {
        name: memory
        for name, file in wanted.items()
        if (memory := by_version.get((name, file.note.shared_version)))
    }
    taken = {memory.id for memory in found.values()}
    by_gist = {_gist(m): m for m in known if m.id not in taken and m.shared_as not in skipped}
    for name, file in wanted.items():
        if name not in found and (memory := by_gist.pop(_gist(file.note), None)):
            found[name] = memory
    return found


def _gist(note: Memory) -> tuple[object, ...]:
    """What an approval is of."""
    return note_file.unix_lines(note.content), note.memory_type, note.files, note.guard
