"""Runs a policy over past sessions, through the same rules, scoring and selection as live use."""

import random
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from hotcold.core.model import Clock, Memory, Usage
from hotcold.home.policy import Policy
from hotcold.hot import salience, selection
from hotcold.workspace import usage


class Step(NamedTuple):
    """One session: the evidence for each memory it needed, and the notes it saved."""

    at: float
    needs: Mapping[int, Sequence[str]]
    saved: Sequence[int] = ()


class History(NamedTuple):
    """Sessions in order. A memory's first appearance creates it, and is not scored."""

    name: str
    steps: Sequence[Step]
    memories: Mapping[int, Memory]


class Noise(NamedTuple):
    """The chances that a need is recorded, when the memory is hot and when it is cold."""

    cite: float = 1.0
    find: float = 1.0
    seed: int = 0


class Outcome(NamedTuple):
    """For each session: the hot ids, how many needs could have been hot, and how many were."""

    hot: list[list[int]]
    needed: list[int]
    hits: list[int]

    def hit_rate(self, start: int = 0) -> float:
        return sum(self.hits[start:]) / (sum(self.needed[start:]) or 1)


Observer = Callable[[int, Sequence[selection.Contender], salience.Moment], None]


def replay(
    history: History,
    policy: Policy,
    slots: int,
    noise: Noise = Noise(),  # noqa: B008
    observe: Observer | None = None,
) -> Outcome:
    """`observe` sees each session's contenders before the session happens."""
    outcome, chance = Outcome([], [], []), random.Random(noise.seed).random
    room = selection.Room(slots, 1, lambda memory: 0, lambda first, second: False)
    clock, usages = Clock(), dict[int, Usage]()
    recent: deque[set[int]] = deque(maxlen=salience.COMPANY_SESSIONS)
    for number, step in enumerate(history.steps):
        at = salience.moment(step.at, {0: clock}, recent)
        contenders = [
            selection.assess(policy, history.memories[memory_id], usages[memory_id], at)
            for memory_id in _contenders(usages, history.memories, policy, clock, slots)
        ]
        if observe:
            observe(number, contenders, at)
        hot = [contender.memory.id for contender in selection.select(contenders, room)]
        outcome.hot.append(hot)
        outcome.needed.append(sum(need in usages for need in step.needs))
        outcome.hits.append(sum(need in hot for need in step.needs))

        clock = usage.worked(usage.ticked(clock), step.at)
        usages.update({memory_id: usage.shown(usages[memory_id]) for memory_id in hot})
        recent.appendleft(set())
        for need, kinds in step.needs.items():
            if need not in usages or chance() < (noise.cite if need in hot else noise.find):
                before, amount = usages.get(need, Usage()), usage.credit(policy, kinds)
                usages[need], clock = usage.used(before, clock, amount, cold=need not in hot)
                recent[0].add(need)
        for memory_id in step.saved:
            usages[memory_id] = usage.granted(usages.get(memory_id, Usage()), clock, "trial")
    return outcome


def _contenders(
    usages: dict[int, Usage],
    memories: Mapping[int, Memory],
    policy: Policy,
    clock: Clock,
    slots: int,
) -> Iterable[int]:
    latest = sorted([(u.last_tick, i) for i, u in usages.items() if u.uses], reverse=True)
    placed = [
        memory_id
        for memory_id, state in usages.items()
        if memories[memory_id].memory_type == "preference"
        or (state.grace and selection.grace_left(policy, state, clock.sessions))
    ]
    return dict.fromkeys(selection.contenders(latest, slots) + placed)
