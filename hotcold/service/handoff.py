"""The few lines that tell a session where work stopped and what was put off."""

from hotcold import text, times
from hotcold.service.workspace import Workspace
from hotcold.store.journal import Episode

_TASKS_SHOWN = 5
_EPISODES_CONSIDERED = 5


def lines(ws: Workspace) -> list[str]:
    journal, project_id = ws.store.journal, ws.project_id()
    worked = [
        e
        for e in journal.episodes(_EPISODES_CONSIDERED, scope_id=project_id, owner=ws.user)
        if e.is_work
    ]
    # After compaction it is this session's own work that matters, whatever other windows did.
    worked.sort(key=lambda episode: not ws.session or episode.session != ws.session)
    tasks = journal.tasks(scope_id=project_id, status="open")
    found = _where_it_stopped(worked[0]) if worked else []
    found += [
        f"Deferred d{task.id}: {text.clip(task.title, 200)}" for task in tasks[-_TASKS_SHOWN:]
    ]
    if len(tasks) > _TASKS_SHOWN:
        found.append(f"({len(tasks) - _TASKS_SHOWN} older deferred; deferred_work lists them.)")
    return [text.one_line(line) for line in found]


def _where_it_stopped(episode: Episode) -> list[str]:
    found = [f"Last work ({times.day(episode.active_at)}): {episode.title}"]
    if episode.files:
        found.append(f"Changed: {text.clip(', '.join(episode.files[-6:]), 240)}")
    if episode.outcome:
        found.append(f"It stopped at: {episode.outcome}")
    return found
