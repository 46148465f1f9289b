"""The actions of the Rules page."""

from functools import partial

from hotcold.core import fields
from hotcold.core.errors import InputError
from hotcold.core.model import GUARD_KEYS, Guard, Memory
from hotcold.guards import trial, wording
from hotcold.notes import editing, undoing
from hotcold.reports import rules
from hotcold.web import decisions
from hotcold.web.forms import Action, Done, Form, guard_fields
from hotcold.workspace import Workspace

_CALLS_LISTED = 10


def _typed(form: Form, rule: Memory) -> Guard | None:
    values = rule.guard.as_dict() if rule.guard else {}
    # Only what was touched, or a path with a comma in it would be split by any edit.
    for name, shown in guard_fields(rule).items():
        if (typed := form.get(f"guard-{name}", shown)) != shown:
            paths = [path.strip() for path in typed.split(",") if path.strip()]
            values[name] = paths if GUARD_KEYS[name] == () else typed
    return fields.guard(values)


def _try(ws: Workspace, form: Form) -> Done:
    if not (guard := _typed(form, ws.require(form["id"]))):
        raise InputError("Fill in a command, or the files of an edit or of a turn's end.")
    tried = trial.of(guard, trial.history(ws))
    said = f"It stops {wording.described(guard)}. {trial.described(guard, tried, 1)}"
    return Done(said, is_a_trial=True, calls=tried.stops[:_CALLS_LISTED])


def _save(ws: Workspace, form: Form) -> Done:
    rule = form.memory(ws)
    guard = _typed(form, rule)
    rule, made = undoing.decide(ws, [rule.id], lambda: editing.set_guard(ws, rule.id, guard or {}))
    said = f"{rule.label} has no guard now."
    if guard:
        said = f"{rule.label} stops {wording.described(guard)}. {rules.tried(ws, guard)}"
    return Done(said, undo=partial(decisions.undo, made))


def _set_mode(mode: str, ws: Workspace, form: Form) -> Done:
    rule = form.memory(ws)
    _, made = undoing.decide(ws, [rule.id], lambda: editing.set_guard_mode(ws, rule.id, mode))
    return Done(f"{rule.label} is {rules.MODES[mode]}.", undo=partial(decisions.undo, made))


ACTIONS: dict[str, Action] = {
    "guard-try": _try,
    "guard-save": _save,
    **{f"guard-{mode}": partial(_set_mode, mode) for mode in ("on", "strict", "off")},
}
