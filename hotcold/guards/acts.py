"""A host's tool call, as guards see it."""

import os
from collections.abc import Mapping
from contextlib import suppress

from hotcold.core import project as projects
from hotcold.core.model import Act
from hotcold.core.paths import relative_path
from hotcold.core.text import well_formed
from hotcold.history.commands import programs
from hotcold.history.commands.calls import SHELLS, touched_file
from hotcold.hosts.shapes import items, text
from hotcold.workspace import Workspace

_COMPARED_CHARS = 2**22


def of_call(ws: Workspace, folder: str, tool: str, given: Mapping[str, object]) -> Act | None:
    """None for one that only reads, or that is to a file outside the project."""
    if tool in SHELLS:
        runs = programs.run_by(well_formed(text(given, "command")))
        return Act(runs=tuple(runs)) if runs else None
    if tool == "Read" or not (named := touched_file(tool, given)) or "\0" in named:
        return None
    whole = os.path.join(folder, well_formed(named))
    # It may be in another worktree, and one of those may be inside this checkout.
    there = projects.containing(os.path.dirname(whole), ws.home.state)
    here = ws.asked_for if ws.asked_for.checkout else projects.containing(folder, ws.home.state)
    path = relative_path(whole, (there if there.root == here.root else here).checkout)
    if os.path.isabs(path):
        return None
    changes = items(given, "edits") or [given]
    old = "\n".join(text(change, "old_string") for change in changes)
    new = "\n".join(text(change, "new_string") or text(change, "new_source") for change in changes)
    if tool == "Write":
        old, new = _content(whole), text(given, "content")
    return Act(path, old=old, new=new)


def _content(path: str) -> str:
    if os.path.isfile(path):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_COMPARED_CHARS)
    return ""
