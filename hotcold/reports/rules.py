"""Whether each rule is checked, and what its guard has stopped."""

from collections import Counter, defaultdict
from typing import Any

from hotcold.core import text, times
from hotcold.core.model import Guard, Memory
from hotcold.guards import trial, wording
from hotcold.workspace import Workspace

_RULES, _STOPS_SHOWN = 1000, 5
MODES = {
    "on": "checked",
    "strict": "checked strictly",
    "off": "turned off",
    "waiting": "not checked until you approve it",
}


def guarded(ws: Workspace) -> list[dict[str, Any]]:
    found = ws.store.guards.of_active_notes(ws.scope_ids())
    return records(ws, list(ws.visible(each.id for each in found).values()))


def unguarded(ws: Workspace) -> list[dict[str, Any]]:
    rules = ws.store.memories.leading(ws.scope_ids(), "preference", _RULES)
    return records(ws, [rule for rule in rules if ws.may_inject(rule) and not rule.guard])


def records(ws: Workspace, notes: list[Memory]) -> list[dict[str, Any]]:
    stops = defaultdict(list)
    for session, stop in ws.store.guards.stops([note.id for note in notes]) if notes else ():
        when = {"at": times.iso(stop.at), "when": times.minute(stop.at), "session": session}
        stops[stop.memory_id].append(when | {"call": stop.call, "outcome": stop.outcome})
    return [
        {
            "id": note.label,
            "content": note.content,
            "scope": note.scope,
            "guard": note.guard and note.guard.as_dict(),
            "checks": wording.described(note.guard) if note.guard else None,
            "mode": ws.store.guards.mode(note),
            "stopped": len(stops[note.id]),
            "heeded": outcomes["heeded"],
            "overridden": outcomes["overridden"],
            "stops": stops[note.id],
        }
        for note in notes
        for outcomes in [Counter(stop["outcome"] for stop in stops[note.id])]
    ]


def totals(found: list[dict[str, Any]]) -> dict[str, int]:
    modes = Counter(rule["mode"] for rule in found)
    counts = {
        name: sum(rule[name] for rule in found) for name in ("stopped", "heeded", "overridden")
    }
    return {"checked": modes["on"] + modes["strict"], "waiting": modes["waiting"], **counts}


def in_sessions(ws: Workspace, keys: set[str]) -> dict[str, int]:
    """A global rule's stops in other projects are not among these."""
    stops = [stop for rule in guarded(ws) for stop in rule["stops"] if stop["session"] in keys]
    return {"stopped": len(stops), "overridden": sum(s["outcome"] == "overridden" for s in stops)}


def tally(counts: dict[str, Any]) -> str:
    if not counts["stopped"]:
        return "no stops yet"
    stops = text.count(counts["stopped"], "stop")
    return f"{stops}, {counts['heeded']:,} heeded and {counts['overridden']:,} overridden"


def described(rule: dict[str, Any], *, stops: bool = False) -> list[str]:
    lines = [f"Stops {rule['checks']}.", f"It is {MODES[rule['mode']]}; {tally(rule)}."]
    for stop in rule["stops"][:_STOPS_SHOWN] if stops else ():
        what = " ".join(filter(None, [stop["when"], stop["outcome"], stop["call"]]))
        lines.append(text.one_line(f"{what} (session {stop['session']})"))
    return lines


def listed(rules: list[dict[str, Any]]) -> str:
    lines = []
    for rule in rules:
        lines.append(f"[{rule['id']}] {text.clip(text.one_line(rule['content']), 400)}")
        lines += [f"    {line}" for line in described(rule)]
    if waiting := [rule["id"] for rule in rules if rule["mode"] == "waiting"]:
        lines.append(f"To approve: hotcold guard on {' '.join(waiting)}")
    return "\n".join(lines) or "No rule has a guard. `hotcold learn` proposes some."


def tried(ws: Workspace, guard: Guard) -> str:
    return trial.described(guard, trial.of(guard, trial.history(ws)))


def on_guard(ws: Workspace, note: Memory) -> list[str]:
    """For one that has just been written."""
    if not note.guard:
        return []
    mode = ws.store.guards.mode(note) or "on"
    said = f"Its guard is {MODES[mode]}."
    if mode in ("on", "strict"):
        said = (
            f"It is now checked, and stops {wording.described(note.guard)}. "
            f"`hotcold guard off {note.label}` turns that off."
        )
    lines = [said, tried(ws.beside(note), note.guard)]
    if ws.source == "assistant":
        lines.append("If that would stop calls that keep the rule, narrow it with update_memory.")
    return lines
