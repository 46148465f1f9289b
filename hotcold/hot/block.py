"""Composes the block. The resources, the hooks and `get_context` all get it from here."""

from collections.abc import Collection
from copy import copy

from hotcold.core.model import DELIBERATE_SOURCES, Line, Memory
from hotcold.history import handoff
from hotcold.hot import project_commands, render, selection, tier, working_set
from hotcold.hot.screen import Screen
from hotcold.hot.selection import Contender
from hotcold.workspace import Workspace

_KEY_DECISIONS = 5
_KEY_IMPORTANCE = 4
# The most that the working set and the project context may take from the hot tier.
_SIDE_SHARE = 0.4
CLAIMS = {
    "pinned": "It is pinned.",
    "promoted": "It was promoted by hand.",
    "rule": "It is a stated preference, which needs no citations.",
    "trial": "It is a new note, on trial.",
    "challenger": "It has just proved itself, and is owed a place.",
    "earned": "It has earned its place by use.",
    "decision": "It is a key decision.",
    "working": "It goes with the work in hand.",
    "disputed": "It may conflict with a note that is in the block.",
}
IN_HAND = CLAIMS["working"]


class Context:
    """What a session starts with, as of now. One that is `going_on` hears only of its own work."""

    def __init__(self, ws: Workspace, *, going_on: bool = False) -> None:
        self._ws = ws
        self.screen = Screen(ws)
        self.entries = self.screen.entries
        with ws.store.read():
            self.survey = tier.survey(ws)
            session = ws.store.sessions.find(ws.session) if ws.session else None
            self._claimants = self._claiming(self.survey.contenders)
            in_hand = working_set.choose(ws, session, self.survey.recent, self.survey.uses)
            self.working = self.screened(in_hand)
            self._decisions = self.screened(self._sound_decisions())
            self._handoff = handoff.at_start(ws, own=going_on)
            self._reminders = [*handoff.deferred(ws), *project_commands.lines(ws, self.screen)]
        self._fill()

    @property
    def left_out(self) -> list[Contender]:
        """Memories with a claim to a place, for which there was no room."""
        return [contender for contender, twin in self._unplaced() if not twin]

    @property
    def restated(self) -> list[tuple[Contender, Memory]]:
        """Those that gave way to a memory which says much the same, each with that memory."""
        return [(contender, twin) for contender, twin in self._unplaced() if twin]

    def shown(self) -> list[Memory]:
        return [line.memory for lines in self._sections.values() for line in lines if line.memory]

    def claims(self) -> dict[int, str]:
        """Why each memory in the block is there, as a key of `CLAIMS`."""
        known = dict.fromkeys((memory.id for memory in self._key_decisions()), "decision")
        known |= {contender.memory.id: contender.claim or "" for contender in self.hot}
        return {memory.id: known.get(memory.id, "working") for memory in self.shown()}

    def hot_ids(self) -> set[int]:
        """What a session gets whatever it is about. A key decision is hot, but takes no slot."""
        return {number for number, claim in self.claims().items() if claim != "working"}

    def supposing(self, contender: Contender) -> "Context":
        """The context that there would be, were one memory to stand like this."""
        other, number = copy(self), contender.memory.id
        rivals = [c for c in self.survey.contenders if c.memory.id != number]
        other._claimants = self._claiming([*rivals, contender])
        other._fill()
        return other

    def screened(self, memories: list[Memory]) -> list[Memory]:
        return list({m.id: m for memory in memories for m in self.screen.passed(memory)}.values())

    def sizes(self) -> dict[int, int]:
        """The characters taken by each memory in the block."""
        lines = (line for lines in self._sections.values() for line in lines)
        return {line.memory.id: line.size for line in lines if line.memory}

    def block(self, known: Collection[int] = ()) -> str:
        return render.joined(self.block_lines(known))

    def block_lines(self, known: Collection[int] = ()) -> list[Line]:
        """What to inject, less the memories that the session already has."""
        project, body = self._ws.project, list[Line]()
        if not (known or self.sizes() or self.left_out):
            # With no id to cite, neither headings nor the advice on citing are needed.
            if body := self._sections[render.CONTEXT]:
                return render.frame("background.md", project, body)
            return render.frame("empty.md", project, []) if _has_memories(self._ws) else []
        for title, lines in self._sections.items():
            if known:
                lines = [line for line in lines if line.memory and line.memory.id not in known]
            body += render.section(title, lines)
        if not known:
            body += render.left_out(len(self.left_out))
        return render.frame("block.md", project, body) if body else []

    def has_handoff(self) -> bool:
        return any(line in self._handoff for line in self._sections[render.CONTEXT])

    def hot_lines(self) -> list[Line]:
        return self._sections[render.HOT] + render.left_out(len(self.left_out))

    def working_lines(self) -> list[Line]:
        return self.lines(self.working, IN_HAND)

    def project_lines(self) -> list[Line]:
        """In full, for someone who asks: with the last work, even if it was finished."""
        return self._project_lines(handoff.at_start(self._ws, own=False, finished_too=True))

    def lines(self, memories: list[Memory], reason: str) -> list[Line]:
        return [Line(self.entries.line(memory), memory, reason) for memory in memories]

    def pin_warning(self) -> str | None:
        lost = [c.memory.label for c in self.left_out if c.claim == "pinned"]
        if not lost:
            return None
        names = ", ".join(lost[:5]) + (", …" if lost[5:] else "")
        return (
            f"Pins exceed the budget of {self._ws.settings.context_chars:,} characters, so "
            f"{len(lost):,} will not be shown ({names}). Unpin or shorten some, or raise "
            "context_chars."
        )

    def _claiming(self, contenders: list[Contender]) -> list[Contender]:
        """A note in dispute with one that has a claim is shown beside it."""
        claimants = {c.memory.id: c for c in contenders if c.claim}
        passed = {n: self.screen.passed(c.memory) for n, c in claimants.items()}
        rivals = {
            memory.id: claimants[number]._replace(memory=memory, claim="disputed", earned=False)
            for number, memories in passed.items()
            for memory in memories
        }
        return list((rivals | {n: c for n, c in claimants.items() if n in rivals}).values())

    def _unplaced(self) -> list[tuple[Contender, Memory | None]]:
        shown = {memory.id: memory for memory in self.shown()}
        rest = {c.memory.id: c for c in self._claimants if c.memory.id not in shown}
        return [
            (c, None if c.memory.pinned else self.entries.found_to_repeat(c.memory, shown))
            for c in rest.values()
        ]

    def _project_lines(self, last_work: list[Line]) -> list[Line]:
        decisions = self.lines(self._key_decisions(), CLAIMS["decision"])
        return [*last_work, *self._reminders, *decisions]

    def _key_decisions(self) -> list[Memory]:
        hot = {contender.memory.id for contender in self.hot}
        return [m for m in self._decisions if m.id in hot or _is_key(m)][:_KEY_DECISIONS]

    def _sound_decisions(self) -> list[Memory]:
        store = self._ws.store
        found = store.memories.leading(
            self._ws.scope_ids("project"), "decision", 4 * _KEY_DECISIONS
        )
        held = {n for n, state in store.ledger.usages(m.id for m in found).items() if state.hold}
        return [memory for memory in found if not memory.discredited and memory.id not in held]

    def _fill(self) -> None:
        settings, entries = self._ws.settings, self.entries
        fixed = [
            *map(Line, (render.HOT, render.WORKING, render.CONTEXT)),
            *render.left_out(999_999),
        ]
        frame = render.frame("block.md", self._ws.project, fixed)
        budget = settings.context_chars + 1 - sum(line.size for line in frame)
        self.room = room = selection.Room(settings.hot_slots, budget, entries.size, entries.repeats)
        self.hot = selection.select(self._claimants, room)

        pins = sum(entries.size(c.memory) for c in self.hot if c.claim == "pinned")
        wanted = self._sides(min(int(_SIDE_SHARE * budget), budget - pins))
        reserve = sum(line.size for lines in wanted.values() for line in lines)
        if self._hot_size() + reserve > budget:
            self.hot = selection.select(self._claimants, room._replace(chars=budget - reserve))
        self._sections = {
            render.HOT: [
                Line(entries.line(c.memory), c.memory, CLAIMS[c.claim or ""]) for c in self.hot
            ],
            **self._sides(budget - self._hot_size()),
        }

    def _hot_size(self) -> int:
        return sum(self.entries.size(contender.memory) for contender in self.hot)

    def _sides(self, free: int) -> dict[str, list[Line]]:
        """The other two sections: what fits, and does not repeat something above it."""
        shown = [contender.memory for contender in self.hot]
        offers = {
            render.WORKING: self.working_lines(),
            render.CONTEXT: self._project_lines(self._handoff),
        }
        sections: dict[str, list[Line]] = {title: [] for title in offers}
        for title, lines in offers.items():
            for line in lines:
                memory = line.memory
                if line.size > free or (
                    memory
                    and any(m.id == memory.id or self.entries.repeats(m, memory) for m in shown)
                ):
                    continue
                sections[title].append(line)
                shown += [memory] if memory else []
                free -= line.size
        return sections


def _has_memories(ws: Workspace) -> bool:
    return any(ws.store.scopes.get(scope_id).memories for scope_id in ws.scope_ids())


def _is_key(decision: Memory) -> bool:
    return decision.importance >= _KEY_IMPORTANCE and decision.source in DELIBERATE_SOURCES
