"""Compares policies on a trace or on the user's own ledger, and fits one to the ledger."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from hotcold.core.errors import InputError
from hotcold.core.model import SURE_USES, Memory
from hotcold.core.paths import write_whole
from hotcold.home import policy_file
from hotcold.home.policy import Policy
from hotcold.hot.replay import History as History
from hotcold.hot.replay import Noise as Noise
from hotcold.hot.replay import Step, replay
from hotcold.transfer import traces
from hotcold.workspace import Workspace, ledger

FITTED = "fitted"
_TRAINING_SHARE = 0.7
# Fewer than these, and a win on the later sessions would be chance.
_FEWEST_SESSIONS = 30
_FEWEST_LATER_NEEDS = 30


def named(ws: Workspace, name: str) -> Policy:
    return policy_file.load(policy_file.locate(name, ws.home.path))


def source(ws: Workspace, name: str) -> str:
    return policy_file.locate(name, ws.home.path).read_text("utf-8-sig")


def available(ws: Workspace) -> dict[str, Path]:
    return policy_file.available(ws.home.path)


def from_trace(path: Path, now: float) -> History:
    # Numbered in order of appearance, as a store would, so that ties break the same way.
    ids: dict[str, int] = {}
    steps = [
        Step(at, {ids.setdefault(need, len(ids) + 1): ("cited",) for need in needs})
        for at, needs in traces.read(path, now)
    ]
    return History(path.stem, steps, {number: Memory("", number) for number in ids.values()})


def from_ledger(ws: Workspace) -> History:
    """This project's sessions. Pins and ratings are left out: they were not always as they are."""
    project_id = ws.project_id()
    sessions = ws.store.sessions.worked(project_id, ledger.KEPT_SESSIONS) if project_id else []
    steps = []
    for session in reversed(sessions):
        entries = ws.store.ledger.of_sessions([session.id])
        needs = defaultdict(list)
        for entry in entries:
            if entry.kind in SURE_USES:
                needs[entry.memory_id].append(entry.kind)
        steps.append(
            Step(session.started_at, needs, [e.memory_id for e in entries if e.kind == "saved"])
        )
    stored = ws.store.memories.get({n for step in steps for n in (*step.needs, *step.saved)})
    if not any(step.needs for step in steps):
        raise InputError(f"The ledger of {ws.project.name} has no uses yet. Give a trace instead.")
    memories = {
        n: Memory("", n, memory_type=m.memory_type, importance=m.importance)
        for n, m in stored.items()
    }
    return History(ws.project.name, steps, memories)


def measure(history: History, policy: Policy, slots: int, noise: Noise) -> dict[str, Any]:
    outcome = replay(history, policy, slots, noise)
    return {
        "policy": policy.name,
        "hit_rate": round(outcome.hit_rate(), 4),
        "hits": sum(outcome.hits),
        "needed": sum(outcome.needed),
        "sessions": len(outcome.hot),
        "slots": slots,
        "mean_slots_filled": round(sum(map(len, outcome.hot)) / len(outcome.hot), 1),
    }


def fit(ws: Workspace, history: History, *, adopt: bool) -> dict[str, Any]:
    """Fit on the earlier sessions. Keep the result only if it beats the current policy later."""
    slots, split = ws.settings.hot_slots, int(_TRAINING_SHARE * len(history.steps))
    current = replay(history, ws.policy, slots)
    needs = sum(current.needed[split:])
    if len(history.steps) < _FEWEST_SESSIONS or needs < _FEWEST_LATER_NEEDS:
        raise InputError(
            f"Too little to fit on: {len(history.steps)} sessions, with {needs} repeat uses in the "
            f"later ones. It takes {_FEWEST_SESSIONS} and {_FEWEST_LATER_NEEDS}."
        )
    from hotcold.hot import fitting

    start = ws.policy if ws.policy.form == "odds" else named(ws, "default")
    fitted = fitting.fit([history._replace(steps=history.steps[:split])], start, slots)
    fitted = fitted._replace(name=FITTED, description=f"Fitted on {split} sessions of use.")
    before, after = current.hit_rate(split), replay(history, fitted, slots).hit_rate(split)
    path = Path(ws.home.path, "policies", f"{FITTED}.toml")
    if saved := adopt and after > before:
        write_whole(str(path), policy_file.to_toml(fitted).encode())
    return {
        "fitted_on_sessions": split,
        "tested_on_sessions": len(history.steps) - split,
        "current_policy": ws.policy.name,
        "current_hit_rate": round(before, 4),
        "fitted_hit_rate": round(after, 4),
        "weights": fitted.weights,
        "wins": after > before,
        "path": str(path) if saved else None,
        "adopted": saved and ws.settings.policy.lower() in ("auto", FITTED),
    }
