"""What every memory passes on its way into context, at the start or later."""

from functools import partial

from hotcold.core import project as projects
from hotcold.core.model import Memory
from hotcold.guards.teaching import Rules
from hotcold.hosts.instructions import Instructions
from hotcold.hot import render
from hotcold.notes.doubts import Doubts
from hotcold.workspace import Workspace


class Screen:
    def __init__(self, ws: Workspace) -> None:
        self.doubts = Doubts(ws)
        self.entries = render.Entries(partial(self.doubts.of, dated=True), ws.is_a_teammates)
        self.rules = Rules(ws, lambda word: self._files.with_word(word) if self._files else ())
        self._said: dict[int, bool] = {}
        self._files: Instructions | None = None
        # A person who names a project is asking what a session in its folder gets.
        if folder := ws.folder or (ws.source == "user" and ws.project.checkout):
            place = ws.asked_for if ws.asked_for.checkout else projects.containing(folder)
            self._files = Instructions(ws.host, folder, place.checkout or "", place.root or "")

    def passed(self, memory: Memory) -> list[Memory]:
        """Itself and any notes that dispute it, less those that the host's files say."""
        return [each for each in self.doubts.with_rivals(memory) if not self.is_in_files(each)]

    def is_in_files(self, memory: Memory) -> bool:
        if memory.id not in self._said:
            files = None if memory.is_talk else self._files
            self._said[memory.id] = bool(files and files.says(memory.content))
        return self._said[memory.id]

    def has_command(self, command: str) -> bool:
        return bool(self._files and self._files.has_command(command))
