"""Records which code a note is about. Call outside a write: it reads files and asks git."""

import os
import time
from contextlib import suppress
from typing import Any

from hotcold import fields
from hotcold.checkout import anchors, symbols
from hotcold.git import Git
from hotcold.model import MAX_FILES, Anchor
from hotcold.project import relative_path
from hotcold.service.workspace import Workspace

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
