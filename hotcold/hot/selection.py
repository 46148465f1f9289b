"""Decides who may be hot, and fills the tier. Live sessions and replays both come through here."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hotcold.core.model import Memory, Usage
from hotcold.home.policy import Policy
from hotcold.hot import salience
from hotcold.workspace.usage import PROVEN_USES

# No more memories of one kind than this are scored, whatever the size of the store.
MAX_CONTENDERS = 400

# Claims on a place, in the order served, with the part of the tier that each may take before the
# next has its turn. A challenger is served early so that the incumbents, which are cited more
# because they are seen more, cannot keep a proven cold memory out.
_TURNS = (
    (("pinned",), 1.0),
    (("promoted",), 1.0),
    (("disputed",), 0.25),
    (("challenger",), 0.25),
    (("rule",), 0.75),
    (("trial",), 0.25),
    (("challenger", "earned"), 1.0),
    (("rule",), 1.0),
    (("trial",), 1.0),
)
_SHOWN_ORDER = {
    "pinned": 0,
    "rule": 1,
    "promoted": 2,
    "challenger": 3,
    "earned": 3,
    "trial": 4,
    "disputed": 5,
}


class Contender(NamedTuple):
    """`claim` is why it may be hot, or None. `earned` says that its score alone would admit it."""

    memory: Memory
    usage: Usage
    score: float
    claim: str | None
    earned: bool


class Room(NamedTuple):
    """The space to fill, how much of it an entry takes, and which entries say the same thing."""

    slots: int
    chars: int
    size: Callable[[Memory], int]
    repeats: Callable[[Memory, Memory], bool]


def contenders(latest: Sequence[tuple[int, int]], slots: int) -> list[int]:
    """Of (last tick, id) pairs, latest first, the ids worth scoring.

    Four for each slot lose next to nothing on the traces. The cut never splits a session.
    """
    oldest = latest[: 4 * slots][-1][0] if latest else 0
    return [memory_id for tick, memory_id in latest[:MAX_CONTENDERS] if tick >= oldest]


def assess(policy: Policy, memory: Memory, usage: Usage, at: salience.Moment) -> Contender:
    if not memory.fit_to_inject or usage.hold:
        return Contender(memory, usage, salience.score(policy, memory, usage, at), None, False)
    score = salience.score(policy, memory, usage, at) if usage.uses else 0.0
    earned = (
        usage.uses > 0
        and usage.uses >= policy.admit["min_uses"]
        and score >= policy.admit["min_score"]
        and salience.idle_days(policy, memory, usage, at) <= policy.admit["max_idle_days"]
    )
    tick = at.clocks[memory.scope_id].sessions
    claim = "earned" if earned else None
    if memory.pinned:
        claim = "pinned"
    elif usage.grace == "promoted" and grace_left(policy, usage, tick):
        claim = "promoted"
    elif memory.memory_type == "preference":
        claim = "rule"
    elif usage.grace == "trial" and usage.uses < PROVEN_USES and grace_left(policy, usage, tick):
        claim = "trial"
    elif (
        usage.uses >= PROVEN_USES
        and tick - usage.last_tick < policy.grace["challenge_sessions"]
        and (usage.found_cold or usage.uses < PROVEN_USES + 1)
    ):
        claim = "challenger"
    return Contender(memory, usage, score, claim, earned)


def grace_left(policy: Policy, usage: Usage, tick: int) -> int:
    """Sessions until a trial or a promotion ends."""
    length = policy.grace["trial_sessions" if usage.grace == "trial" else "promotion_sessions"]
    return max(0, usage.grace_tick + length - tick) if usage.grace else 0


def select(contenders: Iterable[Contender], room: Room) -> list[Contender]:
    """The hot tier, best first."""
    ranked = sorted((c for c in contenders if c.claim), key=_merit)
    chosen, cramped = _fill(ranked, ranked, room)
    if cramped:
        # Characters ran out before slots did, so a long entry must be worth the short ones it
        # keeps out. Greed by density can lose to plain greed, so keep the better of the two.
        fair = room.chars / room.slots
        dense = sorted(ranked, key=lambda c: -c.score / max(fair, len(c.memory.content)))
        other, _ = _fill(ranked, dense, room)
        chosen = max(chosen, other, key=lambda tier: sum(c.score for c in tier))
    return sorted(chosen, key=lambda c: (_SHOWN_ORDER[c.claim or ""], *_merit(c)))


def _merit(contender: Contender) -> tuple[float, ...]:
    memory = contender.memory
    if contender.claim in ("earned", "challenger"):
        return -contender.score, 0, -contender.usage.uses, -memory.id
    # Leaving the score out keeps pins and rules in one order from session to session.
    return -memory.importance, -memory.repeats, -contender.usage.grace_tick, -memory.id


def _fill(
    ranked: list[Contender], by_value: list[Contender], room: Room
) -> tuple[list[Contender], bool]:
    chosen: dict[int, Contender] = {}
    free, cramped = room.chars, False
    for claims, part in _TURNS:
        slots, chars = max(1, int(part * room.slots)), part * room.chars
        by_merit = "challenger" in claims
        queue = [
            c
            for c in (by_value if by_merit else ranked)
            if c.claim in claims or (c.earned and "earned" in claims)
        ]
        for contender in queue:
            memory = contender.memory
            # Pins are the user's own order, so only the characters limit them.
            if contender.claim != "pinned" and (not slots or len(chosen) >= room.slots):
                break
            if memory.id in chosen:
                continue
            size = room.size(memory)
            # The first of its kind may overrun that kind's part, or a long one would never fit.
            if size > free or (size > chars and chars < part * room.chars):
                cramped = cramped or by_merit
            elif memory.pinned or not any(room.repeats(memory, c.memory) for c in chosen.values()):
                chosen[memory.id] = contender
                free, chars, slots = free - size, chars - size, slots - 1
    return list(chosen.values()), cramped
