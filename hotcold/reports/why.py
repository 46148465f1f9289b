"""Explains one memory's place: its score in parts, its ledger, and what would move it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hotcold.core import text
from hotcold.core.model import APPROVED, COMMIT, MODEL, REPOSITORY, IdLike, Memory
from hotcold.core.times import DAY, iso
from hotcold.hot import salience, tier
from hotcold.hot.block import CLAIMS, Context
from hotcold.hot.selection import Contender
from hotcold.notes import editing
from hotcold.reports import rules
from hotcold.workspace import Workspace, usage

_LOOK_AHEAD_SESSIONS = 500
_LOOK_AHEAD_USES = 20
_LEDGER_ENTRIES = 30


class Step(NamedTuple):
    """A row of the table that works out a score."""

    name: str
    meaning: str
    working: str
    effect: str


def explain(ws: Workspace, memory_id: IdLike) -> dict[str, Any]:
    memory = ws.require(memory_id)
    ws = ws.beside(memory)
    context, policy = Context(ws), ws.policy
    contender = _assessed(ws, context, memory)
    state, hot = contender.usage, memory.id in context.hot_ids()
    signals = salience.signals(policy, memory, state, context.survey.at)
    is_scored = bool(state.uses or contender.score)
    return {
        "id": memory.label,
        "content": memory.content,
        "tier": "hot" if hot else "cold",
        "claim": context.claims().get(memory.id),
        "reason": _reason(ws, context, contender),
        "policy": policy.name,
        "form": policy.form,
        "score": contender.score,
        "parts": [
            {
                "signal": name,
                "value": signals[name],
                "weight": weight,
                "part": weight * signals[name],
            }
            for name, weight in policy.weights.items()
            if is_scored
        ],
        "factors": salience.factors(policy, state, signals) if is_scored else {},
        "uses": state.uses,
        "showings": state.showings,
        "ignored": state.ignored,
        "trust": memory.trust,
        "ledger": [
            {"at": iso(entry.at), "kind": entry.kind, "session": session}
            for session, entry in ws.store.ledger.of_memory(memory.id)[:_LEDGER_ENTRIES]
        ],
        "guard": rules.records(ws, [memory])[0] if memory.guard else None,
        "moves": list(_moves(ws, context, contender, hot)),
    }


def reason(ws: Workspace, context: Context, memory: Memory) -> str:
    """Why it is in that context's block, or is not."""
    return _reason(ws, context, _assessed(ws, context, memory))


def arithmetic(report: dict[str, Any]) -> list[Step]:
    """Each step from the signals that `explain` gives to its score."""
    steps = [
        Step(
            *(p["signal"], salience.SIGNALS[p["signal"]]),
            *(f"{p['value']:.3f} × {p['weight']:g}", f"+{p['part']:.3f}"),
        )
        for p in report["parts"]
    ]
    total = sum(part["part"] for part in report["parts"])
    steps.append(Step("Sum", "", "", f"{total:.3f}"))
    for name, factor in report["factors"].items():
        steps.append(Step(name, salience.FACTORS[name], "", f"×{factor:.3f}"))
        total *= factor
    if report["form"] != "odds":
        return [*steps, Step("Score", "", "", f"{report['score']:.3f}")]
    chance = "The odds as a chance of a use next session", f"{total:.3f} / {1 + total:.3f}"
    odds = Step("Odds", "", "", f"{total:.3f}")
    return [*steps, odds, Step("Score", *chance, f"{report['score']:.3f}")]


def _assessed(ws: Workspace, context: Context, memory: Memory) -> Contender:
    state, is_proven = ws.store.ledger.usage(memory.id), not tier.unproven(ws, [memory])
    return tier.assess(ws, memory, state, context.survey.at, is_proven=is_proven)


def _reason(ws: Workspace, context: Context, contender: Contender) -> str:
    memory, state = contender.memory, contender.usage
    if (claim := context.claims().get(memory.id)) == "working":
        return "It goes with the work in hand, so the next block has it, in the working set."
    if claim:
        return CLAIMS[claim]
    if memory.status == "absent":
        return "Its file, as it was, is not in this checkout."
    if memory.status != "active":
        later = editing.successor(ws, memory)
        return f"It is superseded by m{later}." if later else f"Its status is {memory.status}."
    if memory.discredited:
        return f"It is rated {memory.verdict}."
    if memory.source == MODEL:
        return "A model wrote it, and no one has approved it."
    if memory.is_unapproved:
        return "It is a note of the repository's, which you have not approved."
    if memory.source == COMMIT and not memory.pinned:
        return "It is a commit's message, which is shown unasked only if it is pinned."
    if not memory.fit_to_inject:
        return "It comes from a file that the host loads by itself."
    if context.screen.is_in_files(memory):
        return "A file that the host loads, such as CLAUDE.md, already says it."
    if not contender.claim and memory.is_for_paths:
        return f"It is a rule for {', '.join(memory.files)}, and arrives with those files."
    if not contender.claim and memory.binds_another(ws.user):
        return "It is someone else's preference."
    if state.hold:
        return "It was demoted by hand, or corrects a note that was."
    if not contender.claim and memory.is_talk and not ws.store.ledger.cited([memory.id]):
        return "It is a turn or an episode, which only a pin, a promotion or citations make hot."
    if not contender.claim and state.uses and tier.unproven(ws, [memory]):
        return "It is a teammate's, and neither you nor two other people have used it."
    if not contender.claim:
        return "Its use falls short of the policy's bar." if state.uses else "It has not been used."
    if context.entries.size(memory) > context.room.chars:
        return "It is longer than the whole budget."
    for other in () if memory.pinned else context.shown():
        if context.entries.repeats(memory, other):
            return f"It says much the same as {other.label}, which is in the block."
    return "It qualifies, but stronger claims fill the tier."


def _moves(ws: Workspace, context: Context, contender: Contender, hot: bool) -> Iterator[str]:
    memory, label = contender.memory, contender.memory.label
    if memory.status in ("candidate", "rejected") or (memory.source == MODEL and not hot):
        yield f"`hotcold approve {label}` makes it an ordinary note."
    elif memory.status == "absent":
        yield f"It returns with its file. `hotcold unshare {label}` keeps it as your own note."
    elif memory.status == "active" and memory.is_unapproved:
        yield f"`hotcold approve {label}` lets it into your sessions."
    elif memory.status != "active":
        later = editing.successor(ws, memory)
        yield (
            f"`hotcold unlink m{later} {label}` restores it."
            if later
            else (f"`hotcold rate {label} confirmed` restores it.")
        )
    elif memory.discredited:
        yield f"`hotcold edit {label}` or `hotcold rate {label} confirmed` lets it back in."
    elif hot:
        if idle := _sessions_until(ws, context, contender, hot=False):
            yield f"It leaves after {text.count(idle, 'more session')} without a use."
        yield f"`hotcold demote {label}` makes it cold now."
    else:
        if uses := _sessions_until(ws, context, contender, hot=True):
            yield f"A citation in {text.count(uses, 'more session')} would make it hot."
        if context.entries.size(memory) > context.room.chars:
            yield f"Shorten it with `hotcold edit {label}`, or raise context_chars."
        elif ways := _ways_in(ws, context, contender):
            yield " or ".join(f"`hotcold {way} {label}`" for way in ways) + " makes it hot now."
        elif context.screen.is_in_files(memory):
            yield "Nothing makes it hot while that file says it, since sessions have it already."
        else:
            yield "Pins fill the budget. Unpin or shorten some, or raise context_chars."
        if memory.id in context.claims():
            yield f"`hotcold demote {label}` takes it out of the block."


def _ways_in(ws: Workspace, context: Context, contender: Contender) -> list[str]:
    """Which of promoting and pinning would work, by trying each."""
    memory, at = contender.memory, context.survey.at
    if memory.source == REPOSITORY:
        memory = memory._replace(source=APPROVED)
    tries = {
        "promote": (memory, usage.granted(contender.usage, at.clocks[memory.scope_id], "promoted")),
        "pin": (memory._replace(pinned=True), contender.usage._replace(hold=0.0)),
    }
    return [
        way
        for way, after in tries.items()
        if _would_be_hot(context, tier.assess(ws, *after, at, is_proven=True))
    ]


def _sessions_until(ws: Workspace, context: Context, start: Contender, *, hot: bool) -> int | None:
    """Play sessions forward, a day apart, with its rivals held as they are."""
    memory, state, at = start.memory, start.usage, context.survey.at
    if not hot and (
        start.claim in ("pinned", "rule") or _would_be_hot(context, start._replace(claim=None))
    ):
        return None
    for sessions in range(1, 1 + (_LOOK_AHEAD_USES if hot else _LOOK_AHEAD_SESSIONS)):
        clock = usage.worked(usage.ticked(at.clocks[memory.scope_id]), at.now + DAY)
        if hot:
            state, clock = usage.used(state, clock, ws.policy.evidence["cited"], cold=True)
        else:
            state = usage.shown(state)
        at = salience.moment(at.now + DAY, {**at.clocks, memory.scope_id: clock}, [])
        ours = tier.assess(ws, memory, state, at, is_proven=True)
        if hot == _would_be_hot(context, ours):
            return sessions
    return None


def _would_be_hot(context: Context, contender: Contender) -> bool:
    return contender.memory.id in context.supposing(contender).hot_ids()
