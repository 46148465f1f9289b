"""Export and import."""

import os
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from hotcold.core.errors import NotFoundError, StoreError
from hotcold.core.filters import Filters
from hotcold.core.model import Memory, Usage
from hotcold.history import quotations
from hotcold.notes import disputes
from hotcold.store import opening
from hotcold.store.forgotten import TEXT, digest
from hotcold.store.store import Store
from hotcold.transfer import exporter, jsonl, markdown
from hotcold.transfer.importer import Importer, Item, Report
from hotcold.transfer.peers import recognise as peers
from hotcold.transfer.records import Destination
from hotcold.workspace import Workspace, usage

__all__ = ["Part", "Report", "as_markdown", "export", "import_records", "json_lines", "recognise"]


# How many imported notes are checked for conflicts: rules and pins first, and then the last.
_COMPARED = 500


class Part(NamedTuple):
    """What `list` would show. `notes` leaves out talk, and what is in the repository already."""

    filters: Filters
    notes: bool

    def keeps(self, memory: Memory) -> bool:
        return not (
            self.notes and (memory.is_talk or memory.is_section or memory.is_the_repositorys)
        )


def export(
    ws: Workspace, *, only_project: bool = False, part: Part | None = None
) -> Generator[exporter.Line, None, None]:
    stored = ws.store.scopes.get(number) if (number := ws.project_id()) else None
    if stored and ws.project.remote and not stored.remote:
        # The importer knows the project by its remote, which was added after the last save.
        with suppress(StoreError), ws.store.write():
            ws.ensure_scope("project")
    with ws.store.read():
        if part:
            yield from exporter.selected(ws.store, part.filters, part.keeps)
        else:
            yield from exporter.records(ws.store, _exported(ws, only_project))


def as_markdown(
    ws: Workspace, *, only_project: bool = False, part: Part | None = None
) -> Generator[str, None, None]:
    with ws.store.read():
        filters = part.filters if part else Filters(_exported(ws, only_project))
        yield from markdown.lines(ws.store, filters, part.keeps if part else None)


def _exported(ws: Workspace, only_project: bool) -> list[int]:
    if only_project and not ws.project_id():
        raise NotFoundError(f"Nothing is stored for the project {ws.project.name}.")
    return ws.scope_ids("project") if only_project else [s.id for s in ws.store.scopes.all()]


def recognise(ws: Workspace, path: Path) -> peers.Source | None:
    """None means hotcold's own JSON Lines."""

    def met(uid: str, said: str) -> bool:
        forgotten = ws.store.forgotten
        if uid and (ws.store.memories.by_uid(uid) or forgotten.has_uid(uid)):
            return True
        return bool(said and forgotten.among([digest(TEXT, said)], None))

    return peers.recognise(path, met)


def json_lines(file: BinaryIO) -> Iterator[Item]:
    return ((f"line {number}", values) for number, values in jsonl.objects(file))


def import_records(
    ws: Workspace,
    items: Iterable[Item],
    *,
    dry_run: bool = False,
    renamed: dict[str, str] | None = None,
    forgotten_too: bool = False,
) -> Report:
    """Bad records are reported and the rest go in. A dry run does the same to a copy."""

    def count(state: Usage, known: set[str], kind: str, tick: int) -> Usage:
        gain = usage.gain(ws.policy, known, kind)
        return usage.counted(state, gain, tick) if gain else state

    def cleared(store: Store, scope_id: int, said: str) -> str:
        return quotations.without(said, quotations.taken_back(store, scope_id, [said]))

    to = Destination(
        ws.project, renamed or {}, ws.agent, ws.now, usage.moved, count, cleared, forgotten_too
    )
    if not dry_run:
        report = (importer := Importer(ws.store, to)).run(items)
        new = importer.notes
        for number in sorted(new, key=lambda n: (not new[n], -n))[:_COMPARED]:
            for note in ws.visible([number]).values():
                rivals = [m for m in disputes.rivals(ws, note) if disputes.are_at_odds(note, m)]
                earlier = [rival for rival in rivals if rival.id not in new]
                # Three or more that come together, and differ in one figure, are a list.
                is_list = len(rivals) - len(earlier) > 1 and not new[number]
                disputes.record(ws, note, earlier if importer.is_export or is_list else rivals)
        return report
    with tempfile.TemporaryDirectory(prefix="hotcold-") as folder:
        path = os.path.join(folder, "copy.db")
        if ws.home.has_file:
            ws.store.file.copy_to(path)
        with closing(opening.at(path, wait=0)) as copy:
            copy.db.viewer = ws.viewer
            if not ws.home.has_file:
                # Rolling back a real import would keep the whole team waiting while it ran.
                Importer(copy, to).run(("the store", record) for record in export(ws))
                with copy.write():
                    copy.db.reserve_memory_ids(ws.store.memories.highest_id())
            return Importer(copy, replace(to, project=to.project._replace(scope_id=None))).run(
                items
            )
