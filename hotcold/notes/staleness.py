"""Checks notes against the code in this checkout.

What is found is kept until the file or the repository changes, so a start mostly looks at no more
than the files' times. The end of each turn does the slow part for what that session was shown.
"""

import os
import time
import zlib
from contextlib import suppress
from functools import cached_property
from typing import Any

from hotcold.core import fields, text
from hotcold.core.git import Git
from hotcold.core.model import KNOWN_GONE, MAX_FILES, Anchor, Memory
from hotcold.core.paths import relative_path, stamp
from hotcold.core.project import containing
from hotcold.notes import anchors, symbols
from hotcold.workspace import Workspace

_KEPT = 1000


class Staleness:
    """Git is given `seconds` in all. What it has no time to explain is not held against a note."""

    def __init__(self, ws: Workspace, seconds: float) -> None:
        self._ws, self._until = ws, time.monotonic() + seconds
        self._checkout = ws.project.checkout or ""
        self._key = f"checked:{self._checkout}"
        self._known: dict[str, Any] | None = None
        self._git: Git | None = None

    def doubts(self, memory: Memory) -> list[str]:
        """The first thing that is amiss, and else the first that has moved."""
        found = self.findings(memory)
        for anchor, verdict, _ in found:
            if verdict:
                state = "is gone" if verdict == "gone" else "has changed since"
                return [f"possibly stale: {_name(anchor)} {state}"]
        return [f"{_name(a)} has moved to {_short(to)}" for a, _, to in found if to][:1]

    def findings(self, memory: Memory) -> list[tuple[Anchor, str, str]]:
        """Each anchor with its verdict, and with the file that it has moved to."""
        if (
            memory.is_talk
            or not (memory.files or memory.anchors)
            or not os.path.isdir(self._checkout)
        ):
            return []
        # Only the project that it belongs to can tell.
        ours = memory.scope_id == self._ws.project_id()
        named = [Anchor(p) for p in memory.files if "*" not in p and "://" not in p]
        return [
            (anchor, *self._finding(memory, anchor))
            for anchor in dict.fromkeys((*named, *memory.anchors))
            if ours or os.path.isabs(anchor.path)
            if Anchor(anchor.path, "", KNOWN_GONE) not in memory.anchors
        ]

    def _finding(self, memory: Memory, anchor: Anchor) -> tuple[str, str]:
        file_stamp = stamp(os.path.join(self._checkout, os.path.expanduser(anchor.path)))
        if file_stamp and not anchor.symbol:
            return "", ""
        if self._known is None:
            self._known = self._ws.home.state.get(self._key) or {}
        key = str(_digest(anchor, memory.on_branch))
        seen, verdict, moved_to = self._known.get(key, (None, "", ""))
        if seen != _digest(file_stamp) and seen != self._with_repository(file_stamp, moved_to):
            verdict, moved_to = anchors.at_a_glance(self._checkout, anchor), ""
            seen = _digest(file_stamp)
            if verdict:
                other = "" if memory.on_branch == self._ws.project.branch else memory.on_branch
                git = self._git = self._git or Git(self._checkout, self._until)
                try:
                    verdict, moved_to = anchors.explained(
                        self._checkout, anchor, verdict, other, git
                    )
                except TimeoutError:
                    return "", ""
                seen = self._with_repository(file_stamp, moved_to)
            self._known[key] = (seen, verdict, moved_to)
            self._ws.home.state.set(self._key, dict(list(self._known.items())[-_KEPT:]))
        return verdict, moved_to

    def _with_repository(self, file_stamp: list[int], moved_to: str) -> int:
        moved = moved_to and stamp(os.path.join(self._checkout, moved_to))
        return _digest(file_stamp, self._repository, moved)

    @cached_property
    def _repository(self) -> list[list[int]]:
        folder = containing(self._checkout).git_dir or self._checkout
        return [stamp(os.path.join(folder, name)) for name in ("HEAD", "index", "logs/HEAD")]


def _digest(*facts: object) -> int:
    """A number, so that the record is quick to read and keeps nothing of a forgotten note."""
    return zlib.crc32(ascii(facts).encode())


def _name(anchor: Anchor) -> str:
    is_name = anchor.symbol[:1] not in ("", ":")
    return f"`{_short(anchor.symbol)}`" if is_name else _short(anchor.path + anchor.symbol)


def _short(name: str) -> str:
    return text.clip(text.one_line(name), 80)


_SECONDS = 2


def files(ws: Workspace, given: fields.Listish, memory_type: str | None) -> tuple[str, ...]:
    """From the project's top. A rule's folder becomes a pattern, which ties the rule to it."""
    checkout, found = ws.project.checkout, []
    git = Git(checkout or "", time.monotonic() + _SECONDS)
    for path in fields.items("files", given, MAX_FILES):
        full = _located(ws, path, git) if "*" not in path and path.isprintable() else None
        is_folder = path.endswith("/") or bool(full and os.path.isdir(full))
        pattern = "/**" if is_folder and memory_type == "preference" else ""
        found.append(relative_path(full or path, checkout) + pattern)
    return tuple(dict.fromkeys(found))


def of_note(ws: Workspace, content: str, paths: tuple[str, ...]) -> dict[str, Any]:
    """The values of a record's `anchors`, `at_commit` and `on_branch`."""
    checkout, named = ws.project.checkout, symbols.paths_in(content)
    found, commit = list[Anchor](), ""
    if checkout and (paths or named or symbols.names_in(content)):
        git, ranges = Git(checkout, time.monotonic() + _SECONDS), dict.fromkeys(paths, "")
        for path, lines in named.items():
            if full := _located(ws, path, git):
                ranges[relative_path(full, checkout)] = lines
        with suppress(TimeoutError):
            found.extend(anchors.for_note(checkout, content, ranges, git))
            commit = git.head() if found else ""
    branch = ws.project.branch if found else None
    return {"anchors": tuple(found), "at_commit": commit, "on_branch": branch or ""}


def _located(ws: Workspace, path: str, git: Git) -> str | None:
    if checkout := ws.project.checkout:
        with suppress(TimeoutError):
            return anchors.located(checkout, os.path.realpath(ws.folder or checkout), path, git)
    return None
