"""What each form does, and the sentence that reports it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from hotcold.cold import graph
from hotcold.core import fields
from hotcold.core.errors import InputError, NotFoundError
from hotcold.core.text.redact import redact
from hotcold.forgetting import forget, selecting
from hotcold.history import episodes
from hotcold.notes import deferred, editing, linking, remember, undoing
from hotcold.notes.sharing import standing, writing
from hotcold.reports import replies
from hotcold.web import decisions, guard_actions
from hotcold.web.forms import Action, Done, Form, editable, plain_lines, version
from hotcold.workspace import Workspace

# How the fields begin whose text is stored.
_WRITTEN = ("content", "tags", "files", "title", "reason")
_REMOVED = "A secret or a <private> span was removed"


def perform(ws: Workspace, name: str, form: Mapping[str, str]) -> Done:
    if name not in _ACTIONS:
        raise NotFoundError("There is no such action.")
    given = Form(form)
    done = _ACTIONS[name](ws, given)
    written = (text for field, text in given.items() if field.startswith(_WRITTEN))
    if _REMOVED not in done.message and any(redact(text) != text for text in written):
        return done._replace(message=f"{done.message} {_REMOVED}.")
    return done


def _edit(ws: Workspace, form: Form) -> Done:
    with ws.together():
        memory = ws.require(form["id"])
        if form["version"] != version(memory):
            raise InputError(
                f"{memory.label} was changed elsewhere, and the page now shows how. "
                "Your text is still in the form; save again to use it."
            )
        # Only what was touched, or a tag with a comma in it would be split by any edit.
        changed: dict[str, Any] = {
            name: form[name] for name, old in editable(memory).items() if form.get(name, old) != old
        }
        # What was not touched is not stored again, so nothing is removed from it.
        for name in editable(memory).keys() - changed.keys():
            form.pop(name, None)
        if not changed:
            return Done("Nothing was changed.")
        edit = partial(editing.update, ws.beside(memory), memory.id, **changed)
        _, made = undoing.decide(ws, [memory.id], edit)
    return Done(f"Saved {memory.label}.", undo=partial(decisions.undo, made))


def _remember(ws: Workspace, form: Form) -> Done:
    saved = remember.remember(
        ws,
        form["content"],
        memory_type=form.get("memory_type"),
        tags=form.get("tags"),
        pin="pin" in form,
    )
    after = undoing.as_it_is(ws, [saved.memory.id])

    def undo(ws: Workspace) -> Done:
        undoing.take_back(ws, after, saved.memory.id)
        return Done(f"Removed {saved.memory.label}.")

    return Done(replies.saved(ws, saved), undo=None if saved.repeated else undo)


def _supersede(ws: Workspace, form: Form) -> Done:
    old = form.memory(ws)
    if fields.content(form["content"]) == plain_lines(old.content):
        raise InputError(f"That is what {old.label} says already. Write what is true now.")
    saved = remember.remember(ws.beside(old), form["content"], supersedes=old.id)
    new, after = saved.memory, undoing.as_it_is(ws, [old.id, saved.memory.id])

    def undo(ws: Workspace) -> Done:
        undoing.take_back(ws, after, new.id, old.id, is_new=not saved.repeated)
        return Done(f"{old.label} is current again.", f"memory/{old.label}")

    return Done(replies.saved(ws, saved), f"memory/{new.label}", undo)


def _rate(ws: Workspace, form: Form) -> Done:
    memory, rating = form.memory(ws), form["rating"]
    rate = partial(editing.rate, ws.beside(memory), memory.id, rating, form.get("reason"))
    memory, made = undoing.decide(ws, [memory.id], rate)
    return Done(replies.rated(memory, rating), undo=partial(decisions.undo, made))


def _forget(ws: Workspace, form: Form) -> Done:
    memory = form.memory(ws)
    if form.get("confirm") != "yes":
        raise InputError(f"Forgetting {memory.label} cannot be undone, so it must be confirmed.")
    values = [value] if (value := form.get("value", "").strip()) else []
    result = forget.order(
        ws,
        selecting.by_id(ws, [memory.id]),
        confirmed="everywhere" in form,
        purge="purge" in form or bool(values),
        values=values,
    )
    if isinstance(result, forget.Preview):
        how = 'Tick "Mask it in those records too" to do it.'
        raise InputError(replies.would_forget(ws, result, how))
    return Done(replies.forgotten(result), "search")


def _move(ws: Workspace, form: Form) -> Done:
    before = form.memory(ws)
    return Done(replies.updated(ws, before, editing.update(ws, before.id, scope=form["scope"])))


def _link(ws: Workspace, form: Form) -> Done:
    ends = [form.memory(ws).id, ws.require(form["to"]).id]
    link, made = undoing.decide(
        ws, ends, lambda: linking.link(ws, ends[0], ends[1], form["relation"])
    )
    return Done(f"Linked: {graph.sentence(link)}.", undo=partial(decisions.undo, made))


def _unlink(ws: Workspace, form: Form) -> Done:
    ends = [form.memory(ws).id, ws.require(form["to"]).id]
    gone, decision = undoing.decide(
        ws, ends, lambda: linking.unlink(ws, ends[0], ends[1], form.get("relation"))
    )

    def undo(ws: Workspace) -> Done:
        undoing.undo(ws, decision)
        return Done(f"Linked: {'; '.join(map(graph.sentence, gone))}.")

    return Done(replies.unlinked(ws, gone), undo=undo)


def _share(ws: Workspace, form: Form) -> Done:
    written = writing.share(ws, [form.memory(ws).id], personal="personal" in form)
    return Done(writing.told(ws, written, with_text=False))


def _unshare(ws: Workspace, form: Form) -> Done:
    note = form.memory(ws)
    if form.get("confirm") != "yes" and standing.in_its_file(ws, note):
        raise InputError(f"That deletes the team's file of {note.label}, so it must be confirmed.")
    done, made = undoing.decide(ws, [note.id], lambda: writing.unshare(ws, [note.id]))

    def undo(ws: Workspace) -> Done:
        writing.undo_unsharing(ws, done, made)
        return Done(f"{note.label} is shared again.")

    return Done(writing.told_of_unsharing(done), undo=undo)


_ACTIONS: dict[str, Action] = {
    **decisions.ACTIONS,
    **guard_actions.ACTIONS,
    "remember": _remember,
    "edit": _edit,
    "supersede": _supersede,
    "rate": _rate,
    "forget": _forget,
    "move": _move,
    "link": _link,
    "unlink": _unlink,
    "share": _share,
    "unshare": _unshare,
    "defer": lambda ws, form: Done(f"Deferred as d{deferred.add(ws, form['title']).id}."),
    "close": lambda ws, form: Done(f"Closed e{episodes.close(ws, form['id']).id}."),
}
