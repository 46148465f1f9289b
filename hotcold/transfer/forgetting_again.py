"""Applies to a restored or repaired store what was forgotten and switched off since its time."""

import json
import os
from functools import partial

from hotcold.core.errors import StoreError
from hotcold.core.filters import Filters
from hotcold.core.model import PROJECT_MODES, STATUSES, Memory
from hotcold.core.project import Project
from hotcold.core.text import hiding
from hotcold.history import quotations
from hotcold.notes import editing
from hotcold.store import forgotten, texts
from hotcold.store.forgotten import QUOTES, REJECTED, SAID_ANYWHERE, TEXT, Mark, digest
from hotcold.store.journal import QUOTING_FIELDS
from hotcold.workspace import Workspace


def apply(ws: Workspace, live_path: str) -> int:
    """`ws` is on the store that is about to go live. Return how many memories were removed."""
    store = ws.store
    with store.write():
        store.forgotten.replace_all(_marks(ws, forgotten.copy_beside(live_path)))
        if not store.forgotten.any():
            return 0
        scope_ids = [scope.id for scope in store.scopes.all()]
        everything = list(store.memories.each(Filters(scope_ids, statuses=STATUSES)))
        gone = [memory for memory in everything if _was_forgotten(ws, memory)]
        # An episode goes with its memory, and the log may tell of it.
        store.injected.drop_quoting(
            episode.uid for m in gone for episode in store.journal.episodes(memory_id=m.id)
        )
        store.memories.delete(gone)
        store.index.scrub(gone)
        store.injected.drop_quoting(memory.uid for memory in gone)
        cutter = quotations.Cutter(ws)
        for memory in store.memories.each(Filters(scope_ids, statuses=STATUSES)):
            if (memory.source, memory.memory_type) == ("capture", "conversation"):
                said = [memory.content]
                cutter.cut_turn(
                    memory, quotations.cut_before(store, memory.scope_id, memory.uid, said)
                )
            elif memory.status != "rejected" and store.forgotten.has_uid(memory.uid, REJECTED):
                editing.change(ws, memory, "rejected", status="rejected", pinned=False)
        for scope_id in scope_ids:
            _clear_journal(ws, cutter, scope_id)
        store.sessions.drop_commands(s.key for n in scope_ids for s in store.sessions.of_scope(n))
        if purged := store.forgotten.purged():
            texts.rewrite(store, hiding.masker(purged))
    return len(gone)


def keep_switches(ws: Workspace) -> None:
    with ws.store.write():
        for scope in ws.store.scopes.projects():
            project = Project(scope.name, scope.root, remote=scope.remote, marker=scope.marker)
            mode, *_ = ws.home.pauses.switch(ws.user, project) or ("on",)
            if PROJECT_MODES.index(mode) > PROJECT_MODES.index(ws.store.scopes.mode(scope.id)):
                ws.store.scopes.set_mode(scope.id, mode)


def _marks(ws: Workspace, path: str) -> list[Mark]:
    """Those of the copy beside the live store, which is the later word; else the backup's own."""
    scopes = ws.store.scopes
    if not os.path.exists(path):
        return ws.store.forgotten.of_scopes([scope.id for scope in scopes.all()])
    try:
        with open(path, "rb") as file:
            # Format 2 wrote no marker at the end.
            rows = [
                ((kind, name, root, remote, "".join(marker)), str(value), float(at))
                for kind, name, root, remote, value, at, *marker in json.load(file)
            ]
    except (ValueError, TypeError, LookupError) as error:
        raise StoreError(
            f"{path} is damaged. Pass --include-forgotten to go on without it."
        ) from error
    ids = {
        (kind, name, root, remote, marker): scopes.ensure_project(
            Project(name, root, remote=remote, marker=marker)
        )
        if kind == "project"
        else scopes.ensure(kind, name)
        for kind, name, root, remote, marker in dict.fromkeys(place for place, _, _ in rows)
    }
    return [Mark(value, ids[place], at) for place, value, at in rows]


def _was_forgotten(ws: Workspace, memory: Memory) -> bool:
    """By its text only in its own scope, since another's same note was never forgotten."""
    marks = ws.store.forgotten
    same_text = digest(SAID_ANYWHERE if memory.is_talk else TEXT, memory.content)
    return marks.has_uid(memory.uid) or marks.has_in(
        same_text, memory.scope_id, since=memory.updated_at
    )


def _clear_journal(ws: Workspace, cutter: quotations.Cutter, scope_id: int) -> None:
    journal, marks = ws.store.journal, ws.store.forgotten
    tasks = [task for task in journal.tasks(scope_id=scope_id) if marks.has_uid(task.uid)]
    journal.delete("tasks", [task.id for task in tasks])
    ws.store.injected.drop_quoting(task.uid for task in tasks)
    for episode in journal.episodes(scope_id=scope_id):
        if marks.has_uid(episode.uid):
            journal.delete("episodes", [episode.id])
            ws.store.injected.drop_quoting([episode.uid])
        elif marks.has_uid(episode.uid, QUOTES):
            quotations.unquote(ws, episode)
        else:
            said = [*(getattr(episode, name) for name in QUOTING_FIELDS), *episode.commands]
            is_gone = quotations.cut_before(ws.store, scope_id, episode.uid, said)
            cutter.cut_episode(episode, partial(_in_any_field, is_gone))


def _in_any_field(is_gone: quotations.Test, _field: str, piece: str) -> bool:
    return is_gone(piece)
