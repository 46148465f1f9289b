"""The actions that take one click. Each can be given several rows, and can be undone."""

from collections.abc import Callable
from functools import partial

from hotcold.core import fields
from hotcold.core.model import Memory
from hotcold.hot.block import Context
from hotcold.notes import deferred, editing, review, undoing
from hotcold.notes.deferred import Task
from hotcold.reports import replies
from hotcold.web.forms import Action, Done, Form, plain_lines
from hotcold.workspace import Workspace

Change = Callable[[Workspace, Memory, Form], Memory]


def _deciding(verb: str, change: Change) -> Action:
    def action(ws: Workspace, form: Form) -> Done:
        with ws.together():
            memories = form.memories(ws)
            _, made = undoing.decide(
                ws, [m.id for m in memories], lambda: [change(ws, m, form) for m in memories]
            )
        return Done(_told(ws, verb, made), undo=partial(undo, made))

    return action


def _placing(verb: str, change: Callable[[Workspace, int], Memory]) -> Action:
    return _deciding(verb, lambda ws, memory, form: change(ws, memory.id))


def _approve(ws: Workspace, memory: Memory, form: Form) -> Memory:
    """A rewording comes along whichever of the page's buttons approves the note."""
    typed = form.get(f"content-{memory.label}", form.get("content"))
    is_reworded = typed not in (None, plain_lines(memory.content))
    return review.approve(ws, memory.id, fields.content(typed) if is_reworded else None)


def _told(ws: Workspace, verb: str, made: undoing.Decision) -> str:
    before, after = made.before.memories, made.after.memories
    ids = list(after)
    said = f"{verb} {replies.labels(ids)}."
    if verb == "Rejected":
        return f"{said} {'They' if ids[1:] else 'It'} will not be proposed again."
    if not ids[1:]:
        said = replies.placed(ws, verb, after[ids[0]])
    elif cold := sorted(set(ids) - Context(ws).hot_ids()):
        said += f" Not hot: {replies.labels(cold)}."
    reworded = [number for number in ids if after[number].content != before[number].content]
    return f"{said} Your wording of {replies.labels(reworded)} is saved." if reworded else said


def undo(made: undoing.Decision, ws: Workspace) -> Done:
    undoing.undo(ws, made)
    return Done(f"Undone for {replies.labels(made.before.memories)}.")


def _finish(ws: Workspace, form: Form) -> Done:
    with ws.together():
        return _closed("Finished", [deferred.close(ws, label) for label in form.rows()])


def _drop(ws: Workspace, form: Form) -> Done:
    return _closed("Dropped", [deferred.drop(ws, form["id"], form["reason"])])


def _closed(verb: str, tasks: list[Task]) -> Done:
    labels = ", ".join(f"d{task.id}" for task in tasks)

    def reopen(ws: Workspace) -> Done:
        with ws.together():
            for task in tasks:
                deferred.undo_closing(ws, task)
        return Done(f"Reopened {labels}.")

    return Done(f"{verb} {labels}.", undo=reopen)


ACTIONS: dict[str, Action] = {
    "pin": _placing("Pinned", editing.pin),
    "unpin": _placing("Unpinned", editing.unpin),
    "promote": _placing("Promoted", editing.promote),
    "demote": _placing("Demoted", editing.demote),
    "approve": _deciding("Approved", _approve),
    "reject": _placing("Rejected", review.reject),
    "finish": _finish,
    "drop": _drop,
    "reopen": lambda ws, form: Done(f"Reopened d{deferred.reopen(ws, form['id']).id}."),
}
