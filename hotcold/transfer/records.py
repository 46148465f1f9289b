"""Merges the records that are not memories: ledger, history, links, episodes and the like."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hotcold.core import fields, model
from hotcold.core.errors import InputError
from hotcold.core.model import Clock, Memory, Usage
from hotcold.core.project import Project
from hotcold.core.text import hiding
from hotcold.store.forgotten import QUOTES, Mark
from hotcold.store.journal import QUOTING_FIELDS, Episode, Task
from hotcold.store.ledger import Entry
from hotcold.store.links import Link
from hotcold.store.memories import Change
from hotcold.store.store import Store
from hotcold.transfer.line import Line


@dataclass(frozen=True)
class Destination:
    """Where records go if they do not say, and the hot tier's rules for merging two ledgers."""

    project: Project
    renamed: Mapping[str, str]
    agent: str | None
    now: float
    move: Callable[[Usage, Clock, Clock], Usage]
    count: Callable[[Usage, set[str], str, int], Usage]
    # A captured turn's or episode's words in a scope, less any that were taken back.
    cleared: Callable[[Store, int, str], str]
    forgotten_too: bool = False


class Records:
    """`scope` finds or makes the scope that a record names."""

    def __init__(self, store: Store, to: Destination, scope: Callable[[Line], int]) -> None:
        self._store, self._to, self._scope = store, to, scope
        # The uids of the memories that were left out as forgotten.
        self.left_out: set[str] = set()
        self._their_clocks: dict[int, Clock] = {}

    def take(self, line: Line) -> str | None:
        """Return the kind of record, if it added anything."""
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
            "forgotten": self._forgotten,
        }
        kind = line.choice("record", list(takers))
        if kind != "deferred" and not self.left_out.isdisjoint(
            map(line.text, ("memory", "from", "to"))
        ):
            return None
        return kind if takers[kind](line) else None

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
        if sessions.find_anyones(key):
            return False
        scope_id, started = self._scope(line), line.time("started_at", self._to.now)
        theirs, ours = self._clocks(scope_id)
        tick = int(line.number("tick", low=-1e9)) + ours.sessions - theirs.sessions
        details = {
            "seen_at": line.time("seen_at", started),
            "tick": tick if "tick" in line.values else None,
            "branch": line.text("branch"),
            "host": line.text("host") or "",
            "files": fields.files(line.values.get("files"), None),
        }
        sessions.save(sessions.add(key, scope_id, started, line.owner())._replace(**details))  # type: ignore[arg-type]
        return True

    def _ledger(self, line: Line) -> bool:
        ledger, memory = self._store.ledger, self._referred(line)
        kind = line.choice("kind", model.SHOWINGS + model.EVIDENCE)
        if not (session := self._store.sessions.find_anyones(line.required("session"))):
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
            made = at if "created_at" in line.values else 0
            history = self._store.memories.history(second.id)
            if any(change.action == "restored" and change.at > made for change in history):
                return False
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
            summary=line.text("summary") or "",
            owner=line.owner() or self._store.db.viewer.user,
            files=fields.files(line.values.get("files"), None),
            commands=tuple(fields.items("commands", line.values.get("commands"), model.MAX_FILES)),
            scripted=line.switch("scripted"),
            next_step=line.text("next_step") or "",
            failing=line.text("failing") or "",
            uncommitted=fields.files(line.values.get("uncommitted"), None),
            failed_commands=tuple(
                fields.items("failed_commands", line.values.get("failed_commands"), model.MAX_FILES)
            ),
        )
        journal = self._store.journal
        known = journal.episodes(uid=line.required("uid"))
        if not self._to.forgotten_too:
            said: dict[str, Any] = {
                n: self._to.cleared(self._store, episode.scope_id, getattr(episode, n))
                for n in QUOTING_FIELDS
            }
            episode = episode._replace(**said)
            if self._store.forgotten.has_uid(line.required("uid"), QUOTES):
                episode = episode._replace(
                    title="", request="", outcome="", next_step="", failing=""
                )
            episode = episode._replace(title=episode.title or "Earlier work")
        # An export of format 1 has no branch, and must not erase the one that is known here.
        branch = line.text("branch") or (known[0].branch if known else None)
        values = self._journal_entry(line, known)
        return bool(values and journal.save_episode(episode._replace(branch=branch, **values)))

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
        if self._to.forgotten_too:
            self._store.forgotten.lift_uid(line.required("uid"))
        elif self._store.forgotten.has_uid(line.required("uid")):
            return {}
        has_memory = "memory" in line.values and line.text("memory") not in self.left_out
        return {
            "id": known[0].id if known else 0,
            "uid": line.required("uid"),
            "closed_at": closed_at,
            "memory_id": self._referred(line).id if has_memory else None,
        }

    def _forgotten(self, line: Line) -> bool:
        """It keeps that text from coming in later, and deletes nothing that is here."""
        mark = Mark(line.required("digest"), self._scope(line), line.time("at", self._to.now))
        if not re.fullmatch(f"[0-9a-f]{{16}}|{hiding.PREFIX}[0-9a-f]{{14}}", mark.digest):
            raise InputError("digest must be 16 hexadecimal digits, as exported.")
        if is_new := not self._store.forgotten.among([mark.digest], mark.scope_id):
            self._store.forgotten.add([mark])
        return is_new

    def _switch(self, line: Line) -> bool:
        scope_id, mode = self._scope(line), line.choice("mode", model.PROJECT_MODES)
        if changed := self._store.scopes.mode(scope_id) != mode:
            self._store.scopes.set_mode(scope_id, mode)
        return changed

    def _usage(self, line: Line) -> bool:
        memory, ledger = self._referred(line), self._store.ledger
        grace = line.choice("grace", ("trial", "promoted")) if "grace" in line.values else None
        theirs = line.numbers(Usage())._replace(grace=grace)
        usage = self._to.move(theirs, *self._clocks(memory.scope_id))
        if ours := ledger.usages([memory.id]).get(memory.id):
            # Its uses were merged entry by entry. A trial or promotion is taken if still current.
            differs = (usage.grace, bool(usage.hold)) != (ours.grace, bool(ours.hold))
            current = line.time("as_of", 0) >= memory.updated_at and usage.uses >= ours.uses
            if not (differs and current and (usage.grace or usage.hold)):
                return False
            usage = ours._replace(grace=usage.grace, grace_tick=usage.grace_tick, hold=usage.hold)
        ledger.save_usage(memory.id, memory.scope_id, usage)
        return True
