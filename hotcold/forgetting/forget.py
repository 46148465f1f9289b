"""Deletes memories so that their text is gone from the disk, not only from view."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hotcold.core.errors import AccessError, InputError
from hotcold.core.filters import Filters
from hotcold.core.model import MODEL, IdLike, Memory
from hotcold.core.paths import transcript_size
from hotcold.core.text.terms import content_terms
from hotcold.documents import sections
from hotcold.forgetting import purging, selecting
from hotcold.forgetting.purging import Purge
from hotcold.forgetting.selecting import Selection
from hotcold.history import quotations
from hotcold.home.pauses import Span
from hotcold.notes import previews
from hotcold.store import forgotten
from hotcold.store.forgotten import LINE, SAID, TEXT, UID, Mark, digest
from hotcold.store.journal import Episode, Task
from hotcold.store.search import any_of
from hotcold.store.sqlite import snapshots
from hotcold.workspace import Workspace, backups

_ECHOES = 10
# The share of a forgotten note's terms that another must have, to be named.
_ECHO_SHARE = 0.65


class Forgotten(NamedTuple):
    """`replaced` are older memories that these had superseded. They stay hidden.

    `erased` is false if another process kept the log or the cache from being cleared. `cut` are
    the turns and episodes that lost a sentence, and `echoes` have the same words and were left.
    `copies` counts snapshots that hold them. `files` are shared notes', which stay. `newer` counts
    the memories that came after the preview, and stay.
    """

    ids: list[int]
    replaced: list[int]
    erased: bool
    cut: list[str]
    echoes: list[int]
    copies: int
    files: Sequence[str]
    purged: Purge | None
    newer: int = 0


class Preview(NamedTuple):
    selection: Selection
    purge: Purge | None


def forget(ws: Workspace, memory_id: IdLike) -> Forgotten:
    return erase(ws, selecting.by_id(ws, [memory_id]))


def order(
    ws: Workspace,
    selection: Selection,
    *,
    confirmed: bool,
    purge: bool = False,
    values: Sequence[str] = (),
) -> Forgotten | Preview:
    """What reaches beyond the ids that were given is only previewed, until it is `confirmed`."""
    if values and not purge:
        raise InputError("A value goes with purge.")
    if purge and ws.viewer.by_token:
        raise AccessError("A token cannot delete the server's snapshots.")
    is_a_set = selection.request is not None
    request = ("forget", selection.request or selection.ids, purge, list(values))
    plan = purging.plan(ws, selection.memories, list(values), guess=not is_a_set) if purge else None
    if not confirmed and (is_a_set or (plan and plan.reaches_others)):
        previews.keep(ws, request, selection.ids)
        return Preview(selection, plan)
    with ws.store.write():
        shown = previews.take(ws, request) if is_a_set else None
    chosen = selection.within(ws, shown) if shown else selection
    return erase(ws, chosen, plan)._replace(newer=len(selection.memories) - len(chosen.memories))


def erase(ws: Workspace, selection: Selection, purge: Purge | None = None) -> Forgotten:
    store, cutter = ws.store, quotations.Cutter(ws)
    with store.write():
        present = ws.visible(memory.id for memory in selection.memories)
        shared = [m for m in present.values() if m.shared_as and m.status != "absent"]
        present |= _other_versions(ws, shared) | _retired_copies(ws, list(present.values()))
        going = list(present.values())
        links = store.links.touching(present)
        hidden = (k.to_id for k in links if k.relation == "supersedes" and k.to_id not in present)
        replaced = list(ws.visible(hidden))
        wordings = {memory.id: purging.wordings_of(ws, memory) for memory in going}
        origins = {memory.id: quotations.origins(ws, memory) for memory in going}
        closed = (e for m in going if m.is_talk for e in _episodes_of(ws, m))
        items: list[Episode | Task] = [*selection.episodes, *selection.tasks, *closed]

        store.forgotten.add(_marks(ws, going, wordings))
        store.forgotten.add(Mark(digest(UID, item.uid), item.scope_id, ws.now) for item in items)
        store.injected.drop_quoting([*(m.uid for m in going), *(item.uid for item in items)])
        store.memories.delete(going)
        store.index.scrub(going)
        store.db.note_withdrawal()
        for item in items:
            if isinstance(item, Episode):
                store.calls.drop(item.session or "", item.opened_at, item.active_at)
        store.journal.delete("episodes", [episode.id for episode in selection.episodes])
        store.journal.delete("tasks", [task.id for task in selection.tasks])
        for episode in selection.quoting:
            for current in store.journal.episodes(id=episode.id):
                quotations.unquote(ws, current, for_good=True)
        for memory in going:
            if not (memory.is_talk or memory.is_section):
                # Forgetting a session or a project reaches into no other.
                sources = [] if selection.sessions else origins[memory.id]
                cutter.take_note(memory, wordings[memory.id], sources)
            elif memory.memory_type == "conversation" and not (
                selection.project_id or selection.only_turns
            ):
                cutter.take_turn(memory)
        cutter.finish()
        _clear_sessions(ws, selection, going)
        if selection.project_id:
            store.scopes.forget_documents(selection.project_id)
            store.jobs.clear(selection.project_id)
        purge = purge and purging.apply(ws, purge)
    erased = store.db.empty_log() and not ws.home.last_good.is_stale

    # Episodes and deferred items are not memories in every copy, so any copy may hold their text.
    captured = any(memory.source == "capture" for memory in going)
    anywhere = items or selection.quoting or captured or cutter.cut or (purge and purge.marks)
    uids = None if anywhere else [memory.uid for memory in going]
    copies = [] if ws.viewer.by_token else backups.holding(ws, uids)
    # The only copy of a store that was lost must outlive the forgetting of something newer.
    copies = [path for path in copies if path not in snapshots.before_loss(ws.home.store_path)]
    if purge:
        backups.purge(ws, copies)
    echoes = [number for memory in going[:_ECHOES] for number in _echoes(ws, memory)]
    # What a model wrote from them quotes them.
    for other in ws.visible(end for link in links for end in (link.from_id, link.to_id)).values():
        history = store.memories.history(other.id)
        if any(change.source == MODEL and change.action == "extracted" for change in history):
            echoes.append(other.id)
    return Forgotten(
        list(present),
        replaced,
        erased,
        list(cutter.cut),
        list(dict.fromkeys(echoes))[:_ECHOES],
        0 if purge else len(copies),
        [memory.shared_as for memory in shared if memory.status == "active"],
        purge,
    )


def _episodes_of(ws: Workspace, memory: Memory) -> list[Episode]:
    is_one = memory.memory_type == "episodic"
    return ws.store.journal.episodes(memory_id=memory.id) if is_one else []


def _clear_sessions(ws: Workspace, selection: Selection, going: list[Memory]) -> None:
    sessions = ws.store.sessions
    for session in selection.sessions:
        sessions.blank(session, transcript_size)
        for path, read_to, _ in sessions.cursors(session.id).values():
            project = list(ws.in_scope(session.scope_id).asked_for._replace(scope_id=None))
            ws.home.pauses.set_span(Span(path, session.key, project, read_to, False))
    for memory in going:
        if memory.memory_type == "episodic" and (own := sessions.find(memory.session or "")):
            sessions.save(own._replace(files=tuple(f for f in own.files if f not in memory.files)))
            sessions.drop_commands([own.key])


def _other_versions(ws: Workspace, shared: list[Memory]) -> dict[int, Memory]:
    files = {(memory.scope_id, memory.shared_as) for memory in shared}
    return {
        other.id: other
        for scope_id in {memory.scope_id for memory in shared}
        for other in ws.store.memories.shared(scope_id)
        if other.is_the_repositorys and (scope_id, other.shared_as) in files
    }


def _retired_copies(ws: Workspace, going: list[Memory]) -> dict[int, Memory]:
    """What the same sections of a document were stored as before."""
    found: dict[int, Memory] = {}
    for section in (memory for memory in going if memory.is_section and memory.files):
        for old in ws.store.memories.from_document(section.scope_id, section.files[0]):
            if old.status == "superseded" and sections.is_version(old.content, section.content):
                last = ws.store.memories.history(old.id)[-1:]
                if any(change.action == "retired" for change in last):
                    found[old.id] = old
    return found


def _marks(ws: Workspace, going: list[Memory], wordings: dict[int, list[str]]) -> Iterator[Mark]:
    for memory in going:
        digests, said = [digest(UID, memory.uid), *forgotten.of_skill(memory)], wordings[memory.id]
        # A mark on its text would hide a repository's note from the user's teammates as well.
        if not (memory.is_the_repositorys and ws.store.has_teammates):
            digests += [digest(SAID if memory.is_talk else TEXT, each) for each in said]
        digests += forgotten.of_shared_file(memory) if memory.status != "absent" else []
        if memory.is_section:
            digests += [digest(LINE, piece) for each in said for piece in sections.pieces(each)]
        yield from (Mark(each, memory.scope_id, ws.now) for each in digests)


def _echoes(ws: Workspace, memory: Memory) -> list[int]:
    """Memories, in any project, that hold most of the terms of a forgotten one."""
    if not (terms := content_terms(memory.content[:500])):
        return []
    ids = ws.store.search.match(any_of(sorted(terms)), Filters(ws.scope_ids("all")), 3 * _ECHOES)
    return [
        number
        for number, theirs in ws.store.search.terms_of(ids).items()
        if len(terms.intersection(theirs.split())) >= _ECHO_SHARE * len(terms)
    ]
