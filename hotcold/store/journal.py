"""Episodes of work, and work put off for later."""

import json
import os
from typing import Any, NamedTuple

from hotcold.store.database import NO_LIMIT, Database, Row
from hotcold.store.rows import insert, redacted, update

# The fields of an episode that hold what someone said.
QUOTING_FIELDS = ("title", "request", "outcome", "next_step", "summary", "failing")

# How an episode is titled when no request of the user's own began it.
UNTITLED, FROM_FILES = "Work on a long request", "Changes to "
# In its outcome, these join the first and the last result, and introduce a commit's subject.
THEN, COMMITTED = " Then: ", 'Committed "'


class Episode(NamedTuple):
    """It gains a memory when it closes. One opened `by_hand` outlasts a change of topic.

    A `scripted` one was a program's request. `next_step`, `failing` and `uncommitted` are what it
    left open. `failed_commands` are those of its `commands` that failed when they were last run.
    """

    title: str
    scope_id: int
    opened_at: float
    active_at: float
    request: str = ""
    outcome: str = ""
    session: str | None = None
    by_hand: bool = False
    closed_at: float | None = None
    memory_id: int | None = None
    id: int = 0
    uid: str = ""
    summary: str = ""
    owner: str = ""
    files: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    branch: str | None = None
    scripted: bool = False
    next_step: str = ""
    failing: str = ""
    uncommitted: tuple[str, ...] = ()
    failed_commands: tuple[str, ...] = ()

    @property
    def is_work(self) -> bool:
        """Talk alone, or a test run that nobody asked anything about, is no episode."""
        return bool(self.by_hand or self.files or (self.request and self.commands))


class Task(NamedTuple):
    """`status` is open, done or dropped. `memory_id` is the memory that settled it."""

    title: str
    scope_id: int
    created_at: float
    status: str = "open"
    reason: str | None = None
    closed_at: float | None = None
    memory_id: int | None = None
    id: int = 0
    uid: str = ""


def _episode(row: Row) -> Episode:
    values = dict(zip(Episode._fields, row, strict=True))
    for name in ("files", "commands", "uncommitted", "failed_commands"):
        values[name] = tuple(json.loads(values[name]))
    return Episode(**values)._replace(scripted=bool(values["scripted"]))


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save_episode(self, episode: Episode) -> Episode:
        # Or a command that was taken back would live on among the failures.
        failed = tuple(each for each in episode.failed_commands if each in episode.commands)
        episode = episode._replace(failed_commands=failed)
        if not episode.id:
            episode = episode._replace(owner=episode.owner or self._db.viewer.user)
        return episode._replace(**self._save("episodes", episode._asdict()))

    def leave_episode(self, episode: Episode) -> None:
        """Save an open one. A new one's id is not waited for."""
        if episode.id:
            self.save_episode(episode)
            return
        row = episode._asdict() | {"uid": os.urandom(16).hex(), "owner": self._db.viewer.user}
        del row["id"]
        insert(self._db, "episodes", [row])

    def save_unquoted(self, episode: Episode) -> None:
        update(self._db, "episodes", self.save_episode(episode).id, {"unquoted": True})

    def save_task(self, task: Task) -> Task:
        return task._replace(**self._save("tasks", task._asdict()))

    def episodes(self, limit: int = NO_LIMIT, **equal: Any) -> list[Episode]:
        """Those with these values, last active first."""
        rows = self._select("episodes", Episode._fields, equal, "active_at DESC, id DESC", limit)
        return list(map(_episode, rows))

    def planning(self, scope_id: int) -> list[Episode]:
        """The viewer's that have a next step."""
        sql = f"SELECT {', '.join(Episode._fields)} FROM episodes WHERE scope_id = ?"
        rows = self._db.rows(f"{sql} AND owner = viewer() AND next_step != ''", scope_id)
        return list(map(_episode, rows))

    def tasks(self, limit: int = NO_LIMIT, **equal: Any) -> list[Task]:
        """Those with these values, oldest first."""
        return [Task(*row) for row in self._select("tasks", Task._fields, equal, "id", limit)]

    def bring_back_to(self, now: float) -> None:
        """Nothing stays the latest because a wrong clock dated it ahead."""
        self._db.run(
            "UPDATE episodes SET active_at = ? WHERE owner = viewer() AND active_at > ?",
            now - 1,
            now,
        )

    def delete(self, table: str, ids: list[int]) -> None:
        self._db.run(f"DELETE FROM {table} WHERE id IN ?", list(ids))

    def _select(
        self, table: str, columns: tuple[str, ...], equal: dict[str, Any], order: str, limit: int
    ) -> list[tuple[Any, ...]]:
        where = [f"{name} {'IS NULL' if v is None else '= ?'}" for name, v in equal.items()]
        if table == "episodes":
            where.append(self._db.lets_read(table, "episodes.memory_id"))
        return self._db.rows(
            f"SELECT {', '.join(columns)} FROM {table} WHERE {' AND '.join(where)}"
            f" AND {self._db.viewer.reaches('scope_id')} ORDER BY {order} LIMIT ?",
            *(value for value in equal.values() if value is not None),
            limit,
        )

    def _save(self, table: str, row: dict[str, Any]) -> dict[str, Any]:
        number = row.pop("id")
        row["uid"] = redacted(row["uid"]) or os.urandom(16).hex()
        if number:
            update(self._db, table, number, row)
        else:
            ((number,),) = insert(self._db, table, [row], "RETURNING id")
        return {"id": number, "uid": row["uid"]}
