"""Merges a stream of records into a store. Running it again adds nothing."""

import os
import shlex
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from hotcold.core import fields
from hotcold.core.errors import InputError
from hotcold.core.model import Memory
from hotcold.core.project import Project, at_remote, named, normal_remote
from hotcold.core.text import hiding
from hotcold.store import texts
from hotcold.store.forgotten import REJECTED
from hotcold.store.journal import QUOTING_FIELDS
from hotcold.store.memories import Change, safe
from hotcold.store.store import Store
from hotcold.transfer.line import Line
from hotcold.transfer.records import Destination, Records

# Where a record came from, such as "line 3", with the record or what is wrong with it.
Item = tuple[str, dict[str, Any] | InputError]

_BATCH_RECORDS = 1000
_BATCH_CHARS = 1_000_000
_MOST_PROBLEMS = 100
_GUARDS_WAIT = "Imported guards do nothing until you approve them. `hotcold guard` lists them."
# The fields that hold what someone said or ran.
_WORDED = {*QUOTING_FIELDS, "content", "tags", "files", "detail", "reason"} | {
    *("commands", "failed_commands", "uncommitted")
}
# An imported id above this is not kept, or few would be left for later memories.
_HIGHEST_KEPT_ID = 10**9


@dataclass
class Report:
    """`problems` describes the first of the `skipped` records."""

    imported: int = 0
    updated: int = 0
    unchanged: int = 0
    renumbered: int = 0
    skipped: int = 0
    forgotten: int = 0
    records: Counter[str] = field(default_factory=Counter)
    omitted: Counter[str] = field(default_factory=Counter)
    projects: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    ignored_fields: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class Importer:
    def __init__(self, store: Store, to: Destination) -> None:
        self.report = Report()
        # The ids of the notes that were added, each with whether it is in effect at once.
        self.notes: dict[int, bool] = {}
        # Whether they come from an export, whose own disputes are recorded or were settled.
        self.is_export = False
        self._store, self._to = store, to
        purged = [] if to.forgotten_too else store.forgotten.purged()
        self._masked = hiding.masker(purged) if purged else None
        self._ids_taken_up_to = store.memories.highest_id()
        self._has_marks = store.forgotten.any()
        self._scopes: dict[tuple[str, str | None], int] = {}
        self._remotes: dict[str, str] = {}
        self._records = Records(store, to, self._scope)
        self._matched: deque[tuple[int, Memory]] = deque()

    def run(self, items: Iterable[Item]) -> Report:
        for batch in _batches(items):
            with self._store.write(), self._store.db.with_everyones_talk():
                for is_memory, run in groupby(batch, _is_memory):
                    if is_memory:
                        added = self._store.memories.add(
                            self._each(run, self._new_memory), deliberately=self._to.forgotten_too
                        )
                        self.notes.update(
                            (m.id, m.pinned or m.memory_type == "preference")
                            for m in added
                            if m.fit_to_inject and not m.is_talk
                        )
                        # Only now: a match may be from this batch, and not indexed until here.
                        while self._matched:
                            self._merge(*self._matched.popleft())
                    else:
                        list(self._each(run, self._other))
            time.sleep(0.005)  # Lets a waiting writer in.
        if self.report.imported >= _BATCH_RECORDS:
            self._store.db.settle()
        return self.report

    def _each(self, items: Iterable[Item], take: Callable[[Line], Any]) -> Iterator[Any]:
        for place, values in items:
            try:
                if isinstance(values, InputError):
                    raise values
                for name in _WORDED & values.keys() if self._masked else ():
                    values = values | {name: texts.throughout(values[name], self._masked or str)}
                if taken := take(Line(values, self._to.now)):
                    yield taken
            except InputError as error:
                self.report.skipped += 1
                if len(self.report.problems) < _MOST_PROBLEMS:
                    self.report.problems.append(f"{place}: {error}")

    def _new_memory(self, line: Line) -> Memory | None:
        memories, report = self._store.memories, self.report
        memory = line.memory(self._to.project.checkout)
        memory = memory._replace(scope_id=self._scope(line))
        unknown = line.values.keys() - {*Memory._fields, "record", *report.ignored_fields}
        report.ignored_fields += sorted(unknown)[: _MOST_PROBLEMS - len(report.ignored_fields)]
        keeps_id = self._ids_taken_up_to < memory.id <= _HIGHEST_KEPT_ID and not memories.existing(
            [memory.id]
        )
        ours = (
            memories.by_uid(memory.uid)
            if memory.uid
            else None
            if keeps_id
            else memories.copy_of(memory)
        )
        if ours:
            self._matched.append((ours.id, memory))
            return None
        is_checked = self._has_marks and not self._to.forgotten_too
        memory = self._cleared(memory) if is_checked else memory
        # What is left of it may have been forgotten in its turn.
        if is_checked and (not memory.content or self._store.forgotten.covers(memory)):
            self._records.left_out.add(memory.uid)
            report.forgotten += 1
            return None
        if memory.id and not keeps_id:
            memory = memory._replace(id=0)
            report.renumbered += 1
        report.imported += 1
        if memory.guard and _GUARDS_WAIT not in report.notices:
            report.notices.append(_GUARDS_WAIT)
        self.is_export |= {"id", "uid", "trust"} <= line.values.keys()
        created = memory.created_at or self._to.now
        return memory._replace(created_at=created, updated_at=max(memory.updated_at, created))

    def _cleared(self, memory: Memory) -> Memory:
        """With no content, if all of it was taken back."""
        forgotten = self._store.forgotten
        is_proposal = memory.source == "capture" and memory.status != "rejected"
        if is_proposal and forgotten.has_uid(memory.uid, REJECTED):
            return memory._replace(status="rejected", pinned=False)
        if forgotten.covers(memory):
            return memory._replace(content="")
        if not is_proposal:
            return memory
        return memory._replace(
            content=self._to.cleared(self._store, memory.scope_id, memory.content)
        )

    def _merge(self, number: int, theirs: Memory) -> None:
        """The later change wins, and the text that loses stays in the history."""
        memories = self._store.memories
        ours = memories.get([number])[number]
        if reread := self._read_better(ours, theirs):
            detail = {"content": ours.content}
            memories.note(ours.id, Change(self._to.now, "merged", "import", detail))
            memories.replace(ours, reread)
            self.report.updated += 1
            return
        newer = bool(theirs.uid) and theirs.updated_at > ours.updated_at
        loser = ours if newer else theirs
        kept = ours.content == theirs.content or any(
            change.detail.get("content") == loser.content for change in memories.history(ours.id)
        )
        # Talk differs between copies only where words were taken out of it.
        if ours.is_talk and ours.source == "capture" and not newer:
            kept = True
        if not kept:
            detail = {"content": loser.content}
            memories.note(ours.id, Change(loser.updated_at, "merged", "import", detail))
        if newer:
            created = theirs.created_at or ours.created_at
            if theirs.source.startswith("import:"):
                # Another service knows nothing of a pin made here.
                theirs = theirs._replace(pinned=theirs.pinned or ours.pinned)
            # A project stays, since its folder differs between machines.
            moved = (
                ours.scope != "project" or self._store.scopes.get(theirs.scope_id).kind != "project"
            )
            scope_id = theirs.scope_id if moved else ours.scope_id
            memories.replace(
                ours,
                theirs._replace(
                    id=ours.id, scope_id=scope_id, created_at=created, owner=ours.owner
                ),
            )
        elif theirs.pinned and not ours.pinned and theirs.updated_at == ours.updated_at:
            # A teammate brought the memory, and this is the importer's own pin on it.
            memories.replace(ours, ours._replace(pinned=True))
        self.report.updated += newer
        self.report.unchanged += not newer

    def _read_better(self, ours: Memory, theirs: Memory) -> Memory | None:
        """Another service's record, unchanged on both sides, in which more is understood now."""
        is_theirs = theirs.uid and not theirs.id and theirs.source.startswith("import:")
        if not is_theirs or theirs.updated_at != ours.updated_at:
            return None
        theirs = safe(theirs)
        after = ours._replace(content=theirs.content, tags=theirs.tags, files=theirs.files)
        if ours.scope == "agent" and self._store.scopes.get(theirs.scope_id).kind == "global":
            after = after._replace(scope_id=theirs.scope_id)
        return after if after != ours else None

    def _scope(self, line: Line) -> int:
        kind = fields.scope(line.values.get("scope"))
        if "scope" not in line.values:
            kind = next((owner for owner in ("agent", "project") if owner in line.values), kind)
        name = line.text(kind) or (self._to.agent if kind == "agent" else None)
        name = self._to.renamed.get(name or "", name) if kind == "project" else name
        if (kind, name) not in self._scopes:
            scopes = self._store.scopes
            if kind == "agent" and not name:
                raise InputError('The agent scope needs an "agent" field, or HOTCOLD_AGENT.')
            if kind == "project":
                found = scopes.ensure_project(self._project(name) if name else self._to.project)
                is_matched = name in self._remotes
                self.report.projects.append(
                    scopes.get(found).address if is_matched else name or self._to.project.name
                )
                root = scopes.get(found).root
                if root and not os.path.isdir(root):
                    self.report.notices.append(
                        f"{root} is not on this machine. To see its memories, run"
                        f" `hotcold adopt {shlex.quote(root)}` in the folder that they belong to."
                    )
            else:
                found = scopes.ensure(kind, name or "")
            self._scopes[kind, name] = found
        return self._scopes[kind, name]

    def _project(self, name: str) -> Project:
        project, remote = named(name), self._remotes.get(name) or None
        if not remote:
            return project
        if not project.root:
            return at_remote(remote)
        stored = self._store.scopes.projects()
        # Two clones that were two projects there stay two.
        is_only_clone = list(self._remotes.values()).count(remote) == 1
        if is_only_clone and not any(scope.root == project.root for scope in stored):
            if self._to.project.remote == remote:
                return self._to.project
            if ours := next((scope for scope in stored if scope.remote == remote), None):
                return Project(ours.name, ours.root, remote=remote, scope_id=ours.id)
            if not project.checkout:
                return at_remote(remote)
        return project._replace(remote=project.remote or remote)

    def _other(self, line: Line) -> None:
        if line.values.get("record") == "project":
            self._remotes[line.required("project")] = normal_remote(line.required("remote")) or ""
        elif line.values.get("record") == "omitted":
            # A row of another service's store that is left out on purpose, such as a deleted one.
            self.report.omitted[line.required("reason")] += 1
        elif line.values.get("record") == "notice":
            self.report.notices.append(line.required("text"))
        elif kind := self._records.take(line):
            self.report.records[kind] += 1


def _is_memory(item: Item) -> bool:
    return isinstance(item[1], dict) and item[1].get("record") in (None, "", "memory")


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Read ahead of the write lock, so that slow input never holds it."""
    batch: list[Item] = []
    chars = 0
    for item in items:
        batch.append(item)
        chars += len(str(item[1].get("content", item[1]))) if isinstance(item[1], dict) else 0
        if len(batch) >= _BATCH_RECORDS or chars >= _BATCH_CHARS:
            yield batch
            batch, chars = [], 0
    yield batch
