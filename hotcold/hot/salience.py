"""Scores a memory under a policy: a weighted sum of signals, times some factors."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hotcold.core.model import Clock, Memory, Usage
from hotcold.core.times import DAY
from hotcold.home.policy import Policy
from hotcold.workspace.usage import FAST, MEDIUM, SLOW

# How many sessions back to look for what is used together.
COMPANY_SESSIONS = 50
# Added to a project's volume of use, so that one use in a quiet project is not its whole life.
_QUIET_VOLUME = 75
# Showings in a row that a memory may go unused before they count against it.
_PATIENCE = 15
_FULL_FREQUENCY = 10

SIGNALS = {
    "recent": "Uses, halved every session",
    "repeated": f"Uses after the first, halved every {MEDIUM} sessions",
    "share": "Its part of all use in the project",
    "novelty": "How lately it was first used",
    "company": "Use together with what the last session used",
    "recency": "How lately it was last used",
    "frequency": f"Uses, out of {_FULL_FREQUENCY}",
    "freshness": "What is left after its days without a use",
    "importance": "Its importance, from 0 to 1",
    "trust": "Its trust, which ratings change",
}
FACTORS = SIGNALS | {
    "importance": "Half at importance 1, and double at 5",
    "ignored": f"Falls after {_PATIENCE} showings in a row without a use",
}


class Moment(NamedTuple):
    """All that a score depends on besides the memory itself."""

    now: float
    clocks: dict[int, Clock]
    volume: float
    company: dict[int, float]


def moment(now: float, clocks: dict[int, Clock], recent: Sequence[set[int]]) -> Moment:
    """`recent` holds the memories that each of the last sessions used, newest first."""
    volume = sum(clock.volume for clock in clocks.values())
    return Moment(now, clocks, volume, company(recent[0], recent) if recent else {})


def company(seeds: set[int], sessions: Sequence[set[int]]) -> dict[int, float]:
    """How strongly each memory has been used together with others among the seeds.

    A seed that turns up everywhere says little, and so does a session that used everything.
    """
    seen = Counter(seed for session in sessions for seed in session & seeds)
    strength: dict[int, float] = {}
    for session in sessions:
        if pulls := {seed: 1 / (1 + seen[seed]) for seed in sorted(session & seeds)}:
            total = sum(pulls.values())
            for memory_id in session:
                pull = (total - pulls.get(memory_id, 0.0)) / len(session)
                strength[memory_id] = strength.get(memory_id, 0.0) + pull
    return strength


def idle_days(policy: Policy, memory: Memory, usage: Usage, at: Moment) -> float:
    if not usage.uses:
        return 0.0
    if policy.clock == "calendar":
        # Whole days, so that the block holds still between two starts on one day.
        return max(0.0, at.now // DAY - usage.last_used_at // DAY)
    return max(0.0, at.clocks[memory.scope_id].work_days - usage.last_work_day)


def freshness(policy: Policy, memory_type: str, days: float) -> float:
    """A Weibull survival curve, halved at its half-life. Shape 1 is exponential decay."""
    curve = policy.decay.get(memory_type) or policy.decay.get("default")
    return float(0.5 ** ((days / curve["half_life_days"]) ** curve["shape"])) if curve else 1.0


def signals(policy: Policy, memory: Memory, usage: Usage, at: Moment) -> dict[str, float]:
    tick = at.clocks[memory.scope_id].sessions
    used = usage.uses > 0
    idle, age = (tick - usage.last_tick, tick - usage.first_tick) if used else (0, 0)
    return {
        "recent": usage.fast * 0.5 ** (idle / FAST),
        "repeated": max(0.0, usage.medium * 0.5 ** (idle / MEDIUM) - 0.5 ** (age / MEDIUM)),
        "share": usage.slow * 0.5 ** (idle / SLOW) / (_QUIET_VOLUME + at.volume),
        "novelty": min(1.0, usage.uses) / (1 + age),
        "company": at.company.get(memory.id, 0.0),
        "recency": used / (1 + idle),
        "frequency": min(1.0, usage.uses / _FULL_FREQUENCY),
        "freshness": freshness(policy, memory.memory_type, idle_days(policy, memory, usage, at)),
        "importance": (memory.importance - 1) / 4,
        "trust": memory.trust,
    }


def factors(policy: Policy, usage: Usage, values: dict[str, float]) -> dict[str, float]:
    """Each is 1 for an ordinary memory, and is raised to the power that the policy gives."""
    bases = {
        "importance": 2 ** (2 * values["importance"] - 1),
        "trust": values["trust"],
        "freshness": values["freshness"],
        "ignored": 0.5 ** (max(0, usage.ignored - _PATIENCE) / _PATIENCE),
    }
    return {name: bases[name] ** power for name, power in policy.factors.items()}


def score(policy: Policy, memory: Memory, usage: Usage, at: Moment) -> float:
    """Under the `odds` form, this is the chance of a use in the next session."""
    values = signals(policy, memory, usage, at)
    total = sum([weight * values[name] for name, weight in policy.weights.items()])
    for factor in factors(policy, usage, values).values():
        total *= factor
    return round(total / (1 + total) if policy.form == "odds" else total, 12)
