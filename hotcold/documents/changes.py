"""Notices at a session's start that documents or commits have changed since a bootstrap."""

import time

from hotcold.core.model import HISTORY
from hotcold.workspace import Workspace

# Counted from after the imports, or a slow machine would never get as far as git.
_GIT_SECONDS = 0.5


def follow(ws: Workspace, until: float) -> None:
    """Only in the main checkout, since worktrees differ. The readers load only if need be."""
    project_id = ws.project_id()
    if not (project_id and ws.project.checkout and ws.project.checkout == ws.project.root):
        return
    read = ws.store.scopes.documents_read(project_id)
    stamp, _, last_read = read.pop(HISTORY, "").partition(" ")
    if stamp and stamp != ws.stamp_of_head() and ws.capturing and time.monotonic() < until:
        from hotcold.documents import commits

        commits.refresh(ws, project_id, last_read, time.monotonic() + _GIT_SECONDS)
    if changed := [path for path, was in read.items() if ws.stamp_of(path) != was]:
        from hotcold.documents import mirror

        mirror.refresh(ws, project_id, changed, max(until, time.monotonic() + _GIT_SECONDS))
