"""The ledger's rules: how sessions move a clock, and what a showing or a use does to a memory."""

from collections.abc import Iterable

from hotcold.core.model import Clock, Usage
from hotcold.core.times import DAY
from hotcold.home.policy import Policy

# Half-lives of the three use counts, in sessions. Stores keep the counts, so these are fixed.
FAST, MEDIUM, SLOW = 1, 16, 64
# Any break, however long, counts as a long weekend.
LONGEST_BREAK_DAYS = 3.0
# Uses that prove a memory: enough to challenge for a place, or to return after a demotion.
PROVEN_USES = 3


def worked(clock: Clock, now: float) -> Clock:
    gap = max(0.0, now - clock.worked_at) / DAY if clock.worked_at else 0.0
    return clock._replace(
        work_days=clock.work_days + min(gap, LONGEST_BREAK_DAYS),
        # A time far ahead came from a wrong clock, and would stop this one until then.
        worked_at=now if clock.worked_at > now + DAY else max(now, clock.worked_at),
    )


def ticked(clock: Clock) -> Clock:
    """The clock once another session has begun work."""
    return clock._replace(sessions=clock.sessions + 1, volume=clock.volume * 0.5 ** (1 / SLOW))


def credit(policy: Policy, kinds: Iterable[str]) -> float:
    """What one session's entries for a memory are worth: its best evidence, counted once."""
    return max((policy.evidence.get(kind, 0.0) for kind in kinds), default=0.0)


def gain(policy: Policy, known: set[str], kind: str) -> float:
    """What one more entry adds to those that the session already has."""
    return credit(policy, {*known, kind}) - credit(policy, known)


def shown(usage: Usage) -> Usage:
    """A showing counts as ignored until a use says otherwise."""
    return usage._replace(showings=usage.showings + 1, ignored=usage.ignored + 1)


def counted(usage: Usage, amount: float, tick: int) -> Usage:
    """Add a use at any tick. One from another machine's ledger can lie in the past."""
    first, last = (usage.first_tick, usage.last_tick) if usage.uses else (tick, tick)
    latest = max(last, tick)

    def decayed(count: float, half_life: int) -> float:
        aged = [n * 0.5 ** ((latest - at) / half_life) for n, at in ((count, last), (amount, tick))]
        return float(sum(aged))

    return usage._replace(
        uses=round(usage.uses + amount, 9),
        fast=decayed(usage.fast, FAST),
        medium=decayed(usage.medium, MEDIUM),
        slow=decayed(usage.slow, SLOW),
        first_tick=min(first, tick),
        last_tick=latest,
    )


def used(usage: Usage, clock: Clock, amount: float, *, cold: bool) -> tuple[Usage, Clock]:
    after = counted(usage, amount, clock.sessions)._replace(
        last_work_day=clock.work_days,
        last_used_at=clock.worked_at,
        found_cold=cold,
        ignored=0,
        grace_tick=clock.sessions if usage.grace == "promoted" else usage.grace_tick,
        hold=max(0.0, round(usage.hold - amount, 9)),
    )
    return after, clock._replace(volume=clock.volume + amount)


def granted(usage: Usage, clock: Clock, grace: str) -> Usage:
    """Start a trial or a promotion. Either one ends a demotion."""
    kept = "promoted" if usage.grace == "promoted" else grace
    return usage._replace(grace=kept, grace_tick=clock.sessions, hold=0.0, ignored=0)


def demoted(usage: Usage) -> Usage:
    return usage._replace(grace=None, hold=PROVEN_USES)


def given_back(before: Usage, after: Usage, now: Usage) -> Usage:
    """Less what it inherited between `before` and `after`, but with all that it has had since."""
    changed = {name: v for name, v in now._asdict().items() if v != getattr(after, name)}
    counts = ("uses", "fast", "medium", "slow", "first_tick", "last_tick")
    kept = before._replace(**{name: v for name, v in changed.items() if name not in counts})
    kept = kept._replace(showings=before.showings + now.showings - after.showings)
    return counted(kept, now.uses - after.uses, now.last_tick) if now.uses > after.uses else kept


def moved(usage: Usage, old: Clock, new: Clock) -> Usage:
    """The same usage, as long ago on another clock."""
    shift = new.sessions - old.sessions
    return usage._replace(
        first_tick=usage.first_tick + shift,
        last_tick=usage.last_tick + shift,
        grace_tick=usage.grace_tick + shift,
        last_work_day=usage.last_work_day + (new.work_days - old.work_days),
    )
