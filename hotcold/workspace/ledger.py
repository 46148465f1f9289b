"""Enters showings and uses in the ledger, and keeps the clocks and the rolled-up usage in step."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property

from hotcold.core.errors import StoreError
from hotcold.core.model import Clock, Memory, Usage
from hotcold.core.times import DAY
from hotcold.store.costs import Cost
from hotcold.store.ledger import Entry
from hotcold.store.sessions import Session
from hotcold.workspace import Workspace, usage

# For each project: sessions kept in full, and sessions kept with their uses only.
DETAILED_SESSIONS = 200
KEPT_SESSIONS = 1000
# Sessions for which the text that was injected is kept.
LOGGED_SESSIONS = 50
_IDLE_DAYS_BEFORE_PRUNING = 7
_PRUNED_AT_ONCE = 10


class Account:
    """One session's page of the ledger. Make it inside a write."""

    def __init__(self, ws: Workspace, key: str) -> None:
        self._ws, self._store = ws, ws.store
        session = self._store.sessions.find(key) or self._store.sessions.add(
            key, ws.ensure_scope("project"), ws.now
        )
        self.session: Session = session
        self._store.hold(session.scope_id)
        # As this page has read or left them, so that a run of uses costs one reading.
        self._clocks: dict[int, Clock] = {}
        self._usages: dict[int, Usage] = {}

    @cached_property
    def kinds(self) -> defaultdict[int, set[str]]:
        """The kinds of entry that the session has for each memory."""
        kinds = defaultdict(set)
        for entry in self._store.ledger.of_sessions([self.session.id]):
            kinds[entry.memory_id].add(entry.kind)
        return kinds

    def update(self, **changes: object) -> None:
        self.session = self._store.sessions.save(self.session._replace(**changes))  # type: ignore[arg-type]

    def note_work(self) -> None:
        """Note that the session is doing something. Only then does it count as time passing."""
        first, ours = self.session.tick is None, self.session.scope_id
        hold_personal(self._ws)
        everywhere = self._ws.scope_ids("global") or [self._ws.ensure_scope("global")]
        shared = [*everywhere, *self._ws.scope_ids("agent")]
        clocks = self._store.scopes.clocks([ours, *shared])
        if first:
            shown = [n for n, kinds in self.kinds.items() if "injected" in kinds]
            self._count_showings(shown)
            self._tidy(usage.ticked(clocks[ours]).sessions)
        if any(clock.worked_at > self._ws.now + DAY for clock in clocks.values()):
            self._store.sessions.bring_back_to(self._ws.now)
            self._store.journal.bring_back_to(self._ws.now)
        for scope_id, clock in clocks.items():
            self._set_clock(
                scope_id, usage.worked(usage.ticked(clock) if first else clock, self._ws.now)
            )
        tick = self._clocks[ours].sessions if first else self.session.tick
        self.update(tick=tick, seen_at=self._ws.now)

    def clock(self, scope_id: int) -> Clock:
        return self._clocks.get(scope_id) or self._store.scopes.clock(scope_id)

    def take_up(self, memories: Collection[Memory]) -> None:
        """Hold these and read their usage, all at once."""
        if memories := [memory for memory in memories if memory.id not in self._usages]:
            _hold(self._ws, memories)
            found = self._store.ledger.usages(memory.id for memory in memories)
            self._usages |= {memory.id: found.get(memory.id, Usage()) for memory in memories}

    def show(self, kind: str, sizes: Mapping[int, int], shown: Iterable[Memory] = ()) -> None:
        """Record showings of memories that exist, each with the characters it took.

        `shown` tells which of them are pins or rules just now.
        """
        if kind == "injected" and self.session.tick is not None:
            self._count_showings(n for n in sizes if not self.kinds[n])
        now, session_id = self._ws.now, self.session.id
        self._store.ledger.add(Entry(session_id, kind, n, now, size) for n, size in sizes.items())
        self._store.ledger.add_costs(
            Cost(session_id, kind, m.id, sizes[m.id], m.pinned or m.memory_type == "preference")
            for m in shown
            if m.id in sizes
        )
        for number in sizes if "kinds" in vars(self) else ():
            self.kinds[number].add(kind)

    def credit(self, kind: str, memory: Memory) -> bool:
        """Record evidence of use, if the rules allow it. Return whether they did."""
        kinds = self.kinds[memory.id]
        # "Saved as [m42]" reports a save, and an id that the session never saw is a guess.
        if "saved" in kinds or (kind in ("cited", "reused") and not kinds):
            return False
        if kind == "reused" and memory.is_talk:
            return False  # Talk about one project shares words with all other talk about it.
        gain = usage.gain(self._ws.policy, kinds, kind)
        self.show(kind, {memory.id: 0})
        if gain > 0:
            self.take_up([memory])
            clock = usage.worked(self.clock(memory.scope_id), self._ws.now)
            before = self._usages[memory.id]
            after, clock = usage.used(before, clock, gain, cold="injected" not in kinds)
            self._set_usage(memory, after)
            self._set_clock(memory.scope_id, clock)
        return True

    def _count_showings(self, ids: Iterable[int]) -> None:
        ids = list(ids)
        memories = self._store.memories.get(ids).values()
        self.take_up(memories)
        for memory in memories:
            self._set_usage(memory, usage.shown(self._usages[memory.id]))

    def _set_usage(self, memory: Memory, after: Usage) -> None:
        self._usages[memory.id] = after
        self._store.ledger.save_usage(memory.id, memory.scope_id, after)

    def _set_clock(self, scope_id: int, clock: Clock) -> None:
        self._clocks[scope_id] = clock
        self._store.scopes.set_clock(scope_id, clock)

    def _spent(self, tick: int) -> list[Session]:
        idle_before = self._ws.now - _IDLE_DAYS_BEFORE_PRUNING * DAY
        found = self._store.sessions.spent(
            self.session.scope_id, tick - KEPT_SESSIONS, idle_before, _PRUNED_AT_ONCE
        )
        return [session for session in found if session.id != self.session.id]

    def _tidy(self, tick: int) -> None:
        """A bounded step of housekeeping. Each new session pays for one old one."""
        scope_id, spent = self.session.scope_id, self._spent(tick)
        self._store.ledger.drop_showings(scope_id, tick - DETAILED_SESSIONS)
        self._store.sessions.drop_lines(scope_id, tick - DETAILED_SESSIONS)
        self._store.injected.drop_session(scope_id, tick - LOGGED_SESSIONS)
        self._store.sessions.prune(spent)


@contextmanager
def account(ws: Workspace) -> Iterator[Account]:
    """Write to the workspace's session. Outside one, a day's commands stand in for it."""
    ws.viewer.require_writing()
    with ws.writing_here(durable=False):
        yield Account(ws, ws.session or _by_hand(ws))


@contextmanager
def working(ws: Workspace, *, durable: bool = False, personal: bool = True) -> Iterator[None]:
    """A write to the session and its project. To note work in it, it must be `personal` too."""
    with ws.writing_here(durable=durable):
        if personal:
            hold_personal(ws)
        yield


def hold_personal(ws: Workspace) -> None:
    """By the user's name, since the global scope may be yet to be made."""
    ws.store.hold(f"user {ws.user}")


def _hold(ws: Workspace, memories: Iterable[Memory]) -> None:
    for memory in sorted(memories, key=lambda m: (m.scope != "project", m.scope_id)):
        if memory.scope == "project":
            ws.store.hold(memory.scope_id)
        else:
            hold_personal(ws)


def _by_hand(ws: Workspace) -> str:
    return f"by-hand:{ws.ensure_scope('project')}:{ws.now // DAY:.0f}:{ws.user}".rstrip(":")


def note_shown(ws: Workspace, kind: str, sizes: Mapping[int, int]) -> None:
    """Record what a read returned. The answer does not wait on a store that is busy or full."""
    if ws.session and sizes:
        with ws.waiting(0.5), suppress(StoreError), account(ws) as page:
            page.show(kind, {n: sizes[n] for n in ws.store.memories.existing(sizes)})


def note_used(ws: Workspace, kind: str, ids: Iterable[int]) -> list[int]:
    """Record evidence of use, and return the ids for which it counted."""
    with account(ws) as page:
        if ws.session:
            page.note_work()
        return [n for n, memory in ws.visible(ids).items() if page.credit(kind, memory)]


def start_trial(ws: Workspace, new: Memory, clock: Clock) -> None:
    """For a memory that this write has added, and that therefore has no usage to read."""
    ws.store.ledger.save_usage(new.id, new.scope_id, usage.granted(Usage(), clock, "trial"))


def grant(ws: Workspace, memory: Memory, grace: str) -> None:
    clock = ws.store.scopes.clock(memory.scope_id)
    after = usage.granted(ws.store.ledger.usage(memory.id), clock, grace)
    ws.store.ledger.save_usage(memory.id, memory.scope_id, after)


def keep_demoted(ws: Workspace, new: Memory, olds: Collection[Memory]) -> None:
    """A correction of what the user sent to the cold tier starts there too."""
    if hold := min(ws.store.ledger.usage(old.id).hold for old in olds):
        after = usage.demoted(ws.store.ledger.usage(new.id))._replace(hold=hold)
        ws.store.ledger.save_usage(new.id, new.scope_id, after)


def carry_over(ws: Workspace, old: Memory, new: Memory) -> None:
    """Give a memory the usage of the one it replaces, or its own from another scope."""
    theirs, ours = ws.store.ledger.usage(old.id), ws.store.ledger.usage(new.id)
    if old.id == new.id or theirs.uses > ours.uses:
        clocks = ws.store.scopes.clocks([old.scope_id, new.scope_id])
        after = usage.moved(theirs, clocks[old.scope_id], clocks[new.scope_id])
        if old.id != new.id:
            after = after._replace(grace=ours.grace, grace_tick=ours.grace_tick, hold=ours.hold)
        ws.store.ledger.save_usage(new.id, new.scope_id, after)
