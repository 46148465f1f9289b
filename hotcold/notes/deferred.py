"""Work put off for later. Open items show at the start of each session."""

from hotcold.core import fields, text, times
from hotcold.core.errors import InputError, NotFoundError
from hotcold.core.model import IdLike, parse_id
from hotcold.store.journal import Task as Task
from hotcold.workspace import Workspace


def add(ws: Workspace, title: str | None) -> Task:
    if not (title := fields.label("The item", title)):
        raise InputError("Say what the deferred work is.")
    with ws.store.write():
        scope_id = ws.ensure_scope("project")
        known = ws.store.journal.tasks(scope_id=scope_id, status="open", title=title)
        return known[0] if known else ws.store.journal.save_task(Task(title, scope_id, ws.now))


def listed(ws: Workspace, *, closed_too: bool = False) -> list[Task]:
    tasks = ws.store.journal.tasks(scope_id=ws.project_id())
    return [task for task in tasks if closed_too or task.status == "open"]


def drop(ws: Workspace, task_id: IdLike, reason: str | None) -> Task:
    if not (reason := fields.label("reason", reason)):
        raise InputError("Give a reason for dropping it.")
    return close(ws, task_id, status="dropped", reason=reason)


def close(
    ws: Workspace,
    task_id: IdLike,
    *,
    status: str = "done",
    reason: str | None = None,
    memory_id: int | None = None,
) -> Task:
    with ws.store.write():
        task = _required(ws, task_id)
        if memory_id and task.memory_id == memory_id:
            return task
        if task.status != "open":
            raise InputError(f"d{task.id} is already {task.status}.")
        closed = task._replace(status=status, reason=reason, closed_at=ws.now, memory_id=memory_id)
        return _required(ws, ws.store.journal.save_task(closed).id)


def undo_closing(ws: Workspace, closed: Task) -> Task:
    with ws.store.write():
        if _required(ws, closed.id) != closed:
            raise InputError(f"d{closed.id} changed again since, so that was not undone.")
        return reopen(ws, closed.id)


def reopen(ws: Workspace, task_id: IdLike) -> Task:
    with ws.store.write():
        task = _required(ws, task_id)
        for twin in ws.store.journal.tasks(scope_id=task.scope_id, status="open", title=task.title):
            if twin.id != task.id:
                raise InputError(f"The same is open already, as d{twin.id}.")
        reopened = task._replace(status="open", reason=None, closed_at=None, memory_id=None)
        return ws.store.journal.save_task(reopened)


def _required(ws: Workspace, task_id: IdLike) -> Task:
    number = parse_id(task_id, "d")
    if not (found := ws.store.journal.tasks(id=number)):
        raise NotFoundError(f"There is no deferred item d{number}.")
    return found[0]


def line(task: Task) -> str:
    facts = [
        times.day(task.created_at),
        task.status,
        task.reason,
        task.memory_id and f"by m{task.memory_id}",
    ]
    return text.one_line(f"d{task.id} {task.title} ({', '.join(str(f) for f in facts if f)})")
