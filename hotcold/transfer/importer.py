"""Merges a stream of records into a store. Running it again adds nothing."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from hotcold import fields, model
from hotcold.errors import InputError
from hotcold.model import Clock, Memory, Usage
from hotcold.project import Project, named
from hotcold.store.journal import Episode, Task
from hotcold.store.ledger import Entry
from hotcold.store.links import Link
from hotcold.store.memories import Change
from hotcold.store.store import Store
from hotcold.transfer.line import Line

# Where a record came from, such as "line 3", with the record or what is wrong with it.
Item = tuple[str, dict[str, Any] | InputError]

_BATCH_RECORDS = 1000
_BATCH_CHARS = 1_000_000
_MOST_PROBLEMS = 100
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
    records: Counter[str] = field(default_factory=Counter)
    omitted: Counter[str] = field(default_factory=Counter)
    projects: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    ignored_fields: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Destination:
    """Where records go if they do not say, and the hot tier's rules for merging two ledgers."""

    project: Project
    renamed: Mapping[str, str]
    agent: str | None
    now: float
    move: Callable[[Usage, Clock, Clock], Usage]
    count: Callable[[Usage, set[str], str, int], Usage]


class Importer:
    def __init__(self, store: Store, to: Destination) -> None:
        self.report = Report()
        self._store, self._to = store, to
        self._ids_taken_up_to = store.memories.highest_id()
        self._scopes: dict[tuple[str, str | None], int] = {}
        self._their_clocks: dict[int, Clock] = {}
        self._matched: deque[tuple[int, Memory]] = deque()

    def run(self, items: Iterable[Item]) -> Report:
        for batch in _batches(items):
            with self._store.write():
                for is_memory, run in groupby(batch, _is_memory):
                    if is_memory:
                        self._store.memories.add(self._each(run, self._new_memory))
                        # Only now: a match may be from this batch, and not indexed until here.
                        while self._matched:
                            self._merge(*self._matched.popleft())
                    else:
                        list(self._each(run, self._other))
            time.sleep(0.005)  # Lets a waiting writer in.
        return self.report

    def _each(self, items: Iterable[Item], take: Callable[[Line], Any]) -> Iterator[Any]:
        for place, values in items:
            try:
                if isinstance(values, InputError):
                    raise values
                if taken := take(Line(values, self._to.now)):
                    yield taken
            except InputError as error:
                self.report.skipped += 1
                if len(self.report.problems) < _MOST_PROBLEMS:
                    self.report.problems.append(f"{place}: {error}")

    def _new_memory(self, line: Line) -> Memory | None:
        memories, report = self._store.memories, self.report
        memory = line.memory(self._to.project.checkout)
        memory = memory._replace(scope_id=self._scope(line, memory.memory_type))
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
        if memory.id and not keeps_id:
            memory = memory._replace(id=0)
            report.renumbered += 1
        report.imported += 1
        created = memory.created_at or self._to.now
        return memory._replace(created_at=created, updated_at=max(memory.updated_at, created))

    def _merge(self, number: int, theirs: Memory) -> None:
        """The later change wins, and the text that loses stays in the history."""
        memories = self._store.memories
        ours = memories.get([number])[number]
        newer = bool(theirs.uid) and theirs.updated_at > ours.updated_at
        loser = ours if newer else theirs
        kept = ours.content == theirs.content or any(
            change.detail.get("content") == loser.content for change in memories.history(ours.id)
        )
        if not kept:
            detail = {"content": loser.content}
            memories.note(ours.id, Change(loser.updated_at, "merged", "import", detail))
        if newer:
            created = theirs.created_at or ours.created_at
            # A project stays, since its folder differs between machines.
            moved = (
                ours.scope != "project" or self._store.scopes.get(theirs.scope_id).kind != "project"
            )
            scope_id = theirs.scope_id if moved else ours.scope_id
            memories.replace(
                ours, theirs._replace(id=ours.id, scope_id=scope_id, created_at=created)
            )
        self.report.updated += newer
        self.report.unchanged += not newer

    def _scope(self, line: Line, memory_type: str = "project") -> int:
        kind = fields.scope(line.values.get("scope"), memory_type)
        if "scope" not in line.values:
            kind = next((owner for owner in ("agent", "project") if owner in line.values), kind)
        name = line.text(kind) or (self._to.agent if kind == "agent" else None)
        name = self._to.renamed.get(name or "", name) if kind == "project" else name
        if (kind, name) not in self._scopes:
            scopes = self._store.scopes
            if kind == "agent" and not name:
                raise InputError('The agent scope needs an "agent" field, or HOTCOLD_AGENT.')
            if kind == "project":
                found = scopes.ensure_project(named(name) if name else self._to.project)
                self.report.projects.append(name or self._to.project.name)
            else:
                found = scopes.ensure(kind, name or "")
            self._scopes[kind, name] = found
        return self._scopes[kind, name]

    def _other(self, line: Line) -> None:
        takers = {
            "clock": self._clock,
            "session": self._session,
            "ledger": self._ledger,
            "history": self._history,
            "link": self._link,
            "usage": self._usage,
            "episode": self._episode,
            "deferred": self._task,
            "switch": self._switch,
            "omitted": self._omitted,
        }
        kind = line.choice("record", list(takers))
        if takers[kind](line):
            self.report.records[kind] += 1

    def _referred(self, line: Line, name: str = "memory") -> Memory:
        if not (memory := self._store.memories.by_uid(line.required(name))):
            raise InputError(f"No memory has the uid {model.quoted(line.values[name])}.")
        return memory

    def _clock(self, line: Line) -> bool:
        scope_id = self._scope(line)
        self._their_clocks[scope_id] = theirs = line.numbers(Clock())
        fresh = not self._store.scopes.clock(scope_id).worked_at
        if fresh:
            self._store.scopes.set_clock(scope_id, theirs)
        return fresh

    def _clocks(self, scope_id: int) -> tuple[Clock, Clock]:
        ours = self._store.scopes.clock(scope_id)
        return self._their_clocks.get(scope_id, ours), ours

    def _session(self, line: Line) -> bool:
        sessions, key = self._store.sessions, line.required("session")
        if sessions.find(key):
            return False
        scope_id, started = self._scope(line), line.time("started_at", self._to.now)
        theirs, ours = self._clocks(scope_id)
        tick = int(line.number("tick", low=-1e9)) + ours.sessions - theirs.sessions
        details = {
            "seen_at": line.time("seen_at", started),
            "tick": tick if "tick" in line.values else None,
            "branch": line.text("branch"),
            "files": fields.files(line.values.get("files"), None),
        }
        sessions.save(sessions.add(key, scope_id, started)._replace(**details))  # type: ignore[arg-type]
        return True

    def _ledger(self, line: Line) -> bool:
        ledger, memory = self._store.ledger, self._referred(line)
        kind = line.choice("kind", model.SHOWINGS + model.EVIDENCE)
        if not (session := self._store.sessions.find(line.required("session"))):
            raise InputError(f"No session is called {model.quoted(line.values['session'])}.")
        if kind in (known := ledger.kinds(session.id, memory.id)):
            return False
        at, chars = line.time("at", self._to.now), int(line.number("chars"))
        ledger.add([Entry(session.id, kind, memory.id, at, chars)])
        # A memory that is new here has no usage yet, and takes all of it from its own record.
        for usage in ledger.usages([memory.id]).values():
            latest = self._store.scopes.clock(session.scope_id).sessions
            ago = 0 if session.tick is None else latest - session.tick
            tick = self._store.scopes.clock(memory.scope_id).sessions - ago
            ledger.save_usage(memory.id, memory.scope_id, self._to.count(usage, known, kind, tick))
        return True

    def _history(self, line: Line) -> bool:
        detail = line.values.get("detail", {})
        if not isinstance(detail, dict):
            raise InputError("detail must be a JSON object.")
        at, source = line.time("at", self._to.now), line.text("source") or "import"
        change = Change(at, line.required("action"), source, detail)
        return self._store.memories.note(self._referred(line).id, change)

    def _link(self, line: Line) -> bool:
        first, second = self._referred(line, "from"), self._referred(line, "to")
        relation = line.choice("relation", model.RELATIONS, "relates_to")
        at = line.time("created_at", self._to.now)
        if first.id == second.id:
            raise InputError("A memory cannot be linked to itself.")
        for other in self._store.links.touching([first.id]) if relation == "supersedes" else ():
            if other[:3] == (second.id, relation, first.id):
                # Each store hid the other's version. The later choice stands.
                winner = second if other.created_at > at else first
                self._store.memories.replace(winner, winner._replace(status="active"))
                if winner is second:
                    return False
                self._store.links.remove(other)
        if relation == "supersedes" and second.status == "active":
            if "created_at" in line.values and second.updated_at > at + 1:
                return False  # It has been restored here since.
            self._store.memories.replace(second, second._replace(status="superseded", pinned=False))
        return self._store.links.add(Link(first.id, relation, second.id, at))

    def _episode(self, line: Line) -> bool:
        opened = line.time("opened_at", self._to.now)
        episode = Episode(
            line.required("title"),
            self._scope(line),
            opened,
            line.time("active_at", opened),
            line.text("request") or "",
            line.text("outcome") or "",
            line.text("session"),
            line.switch("by_hand"),
            files=fields.files(line.values.get("files"), None),
            commands=tuple(fields.items("commands", line.values.get("commands"), model.MAX_FILES)),
        )
        journal = self._store.journal
        values = self._journal_entry(line, journal.episodes(uid=line.required("uid")))
        return bool(values and journal.save_episode(episode._replace(**values)))

    def _task(self, line: Line) -> bool:
        status = line.choice("status", ("open", "done", "dropped"), "open")
        created = line.time("created_at", self._to.now)
        task = Task(line.required("title"), self._scope(line), created, status, line.text("reason"))
        journal = self._store.journal
        values = self._journal_entry(line, journal.tasks(uid=line.required("uid")))
        return bool(values and journal.save_task(task._replace(**values)))

    def _journal_entry(self, line: Line, known: Sequence[Episode | Task]) -> dict[str, Any]:
        """The values to store it with; none, unless it is new here or was closed there."""
        closed_at = line.time("closed_at", 0) or None
        if known and (known[0].closed_at or not closed_at):
            return {}
        return {
            "id": known[0].id if known else 0,
            "uid": line.required("uid"),
            "closed_at": closed_at,
            "memory_id": self._referred(line).id if "memory" in line.values else None,
        }

    def _omitted(self, line: Line) -> bool:
        """A row of another service's store that is left out on purpose, such as a deleted one."""
        self.report.omitted[line.required("reason")] += 1
        return False

    def _switch(self, line: Line) -> bool:
        scope_id, mode = self._scope(line), line.choice("mode", model.PROJECT_MODES)
        if changed := self._store.scopes.mode(scope_id) != mode:
            self._store.scopes.set_mode(scope_id, mode)
        return changed

    def _usage(self, line: Line) -> bool:
        memory, ledger = self._referred(line), self._store.ledger
        grace = line.choice("grace", ("trial", "promoted")) if "grace" in line.values else None
        theirs = line.numbers(Usage())._replace(grace=grace)
        if ledger.usages([memory.id]):
            return False
        usage = self._to.move(theirs, *self._clocks(memory.scope_id))
        ledger.save_usage(memory.id, memory.scope_id, usage)
        return True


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
