"""What the store's parts need of a database, and on whose behalf they use it.

Their SQL is SQLite's, kept to what PostgreSQL can also be given, with two additions: `IN ?` takes
a list, and `viewer()` is the name of the user who is asking.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from hotcold.core.errors import AccessError, StoreError
from hotcold.core.model import APPROVED, COMMIT, MODEL, REPOSITORY, TALK_TYPES

Row = tuple[Any, ...]
Progress = Callable[[str], None]
# A scope's id, for all that is in it, or a name that its writers agree on.
Part = int | str

# How many steps `migrations.py` has. It is kept here so that a hook need not import them.
FORMAT = 3
NO_LIMIT = 2**62
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def as_json(value: object) -> str:
    return _ENCODER.encode(value)


def known_format(version: int, name: str) -> int:
    if version > FORMAT:
        raise StoreError(
            f"{name} has format {version}, and this hotcold reads up to {FORMAT}. "
            "Upgrade hotcold, and restart it if it is running; the store was not touched."
        )
    return version


def require_format(version: int, name: str) -> None:
    """For a writer that holds the lock: the format may have changed since it connected."""
    if known_format(version, name) < FORMAT:
        raise StoreError(f"{name} has gone back to format {version}. Try again, to upgrade it.")


class Viewer:
    """Whose eyes the store is seen through. The owner of a SQLite file has no name.

    `place` is the machine or the token that is asking. `projects` are the ids of those granted, or
    None for all of them.
    """

    def __init__(
        self,
        user: str = "",
        place: str = "",
        *,
        by_token: bool = False,
        agent: str | None = None,
        projects: Sequence[int] | None = None,
        writes: bool = True,
    ) -> None:
        self.user, self.place, self.by_token = user, place, by_token
        self.agent, self.projects, self.writes = agent, projects, writes

    def sees(self, scope: str) -> str:
        """A condition on a row of `scopes`."""
        if self.projects is None:
            return f"({scope}.owner = viewer() OR {scope}.open = 1)"
        granted = ", ".join(str(int(number)) for number in (0, *self.projects))
        return (
            f"({scope}.id IN ({granted}) OR {scope}.kind != 'project' AND {scope}.owner = viewer())"
        )

    def reaches(self, scope_id: str) -> str:
        """The same condition, on a column that holds a scope's id."""
        return f"EXISTS (SELECT 1 FROM scopes v WHERE v.id = {scope_id} AND {self.sees('v')})"

    def require_writing(self) -> None:
        if not self.writes:
            raise AccessError("This token may only read.")


class Database:
    """One connection. `wait` is how long a writer queues behind the others."""

    is_postgres = False
    # Whether other people and machines reach it too, so that a folder's path identifies nothing.
    is_multi_user = False
    # How many memories a hook should begin by storing in one transaction. 0 is any number.
    first_batch = 0

    def __init__(self, wait: float) -> None:
        self.viewer = Viewer()
        # Called once a write has taken back something that a rendered block may hold.
        self.on_withdrawal: Callable[[], None] = lambda: None
        self._has_withdrawn, self._open_writes = False, 0
        self.wait = wait
        self._format_on_connecting = 0
        self._keeps_apart = self.is_multi_user

    def readable(self, memory: str) -> str:
        """A condition on a row of `memories`, within a scope that the viewer sees.

        Captured talk is its speaker's. So is a note read from a checkout, which may be of a branch
        that no one else has.
        """
        if not self._keeps_apart:
            return "TRUE"
        captured = f"{memory}.source IN ('capture', '{MODEL}') OR {memory}.source LIKE 'import:%'"
        return (
            f"(CASE WHEN {memory}.owner = viewer() THEN TRUE"
            f" WHEN {memory}.memory_type IN {TALK_TYPES!r} AND ({captured})"
            f" THEN {self.lets_read(memory, f'{memory}.id')}"
            f" ELSE {memory}.source NOT IN {(REPOSITORY, APPROVED, COMMIT)!r} END)"
        )

    def lets_read(self, talk: str, memory_id: str) -> str:
        """A condition on a turn's or an episode's row, given the column with its memory's id."""
        if not self._keeps_apart:
            return "TRUE"
        return (
            f"({talk}.owner = viewer() OR EXISTS (SELECT 1 FROM talk_shared t"
            f" WHERE t.scope_id = {talk}.scope_id AND t.owner = {talk}.owner) OR EXISTS"
            f" (SELECT 1 FROM pins held WHERE held.memory_id = {memory_id}"
            " AND held.owner = viewer()))"
        )

    @contextmanager
    def with_everyones_talk(self) -> Iterator[None]:
        """For moving or merging a whole project, which shows the viewer none of it."""
        before, self._keeps_apart = self._keeps_apart, False
        try:
            yield
        finally:
            self._keeps_apart = before

    def rows(self, sql: str, *values: Any) -> list[Row]:
        raise NotImplementedError

    def run(self, sql: str, *values: Any) -> None:
        """Inside a write it may be sent later, and its error raised by a later call."""
        self.changed(sql, *values)

    def changed(self, sql: str, *values: Any) -> int:
        """Execute a statement and return how many rows it changed."""
        raise NotImplementedError

    def run_each(self, sql: str, rows: Sequence[Row]) -> None:
        raise NotImplementedError

    def rows_for(self, sql: str, ids: Iterable[int]) -> list[Row]:
        """For a query whose one value is a list of ids. With none, it is not made."""
        return self.rows(sql, wanted) if (wanted := sorted(set(ids))) else []

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def interrupt(self) -> None:
        """From another thread: what it is doing fails, and so does all that it is asked later."""
        raise NotImplementedError

    def first_problem(self, *, quick: bool = False) -> str | None:
        """Damage to its files, where those are hotcold's to look after."""
        return None

    def hold(self, *parts: Part) -> None:
        """Add to the open write's `parts`. Call it before reading what is to be changed."""

    @contextmanager
    def write(self, *, durable: bool = True, parts: Sequence[Part] | None = None) -> Iterator[None]:
        """A write transaction. One that is not `durable` is bookkeeping: a power cut may lose it,
        and a token that only reads may cause it. It is refused unless the format is today's.

        One that names the `parts` of the store that it changes need not wait for writes to others.
        """
        if durable:
            self.viewer.require_writing()
        self._open_writes += 1
        try:
            with self._writing(durable, parts):
                yield
        finally:
            self._open_writes -= 1
            # Also after an error, since a commit whose answer was lost may have been made.
            if self._has_withdrawn and not self._open_writes:
                self._has_withdrawn = False
                self.on_withdrawal()

    def note_withdrawal(self) -> None:
        """Call inside the write that deletes, retires or rewords what may have been injected."""
        self._has_withdrawn = True

    def write_any_format(self) -> AbstractContextManager[object]:
        """A write transaction for a migration or a repair."""
        raise NotImplementedError

    def format(self) -> int:
        """0 if the database is empty. Raises an error if the format is newer than this code."""
        raise NotImplementedError

    def is_current(self) -> bool:
        """Whether it had today's format on connecting."""
        return self._format_on_connecting == FORMAT

    def set_format(self, version: int) -> None:
        raise NotImplementedError

    def prepare_empty(self) -> None:
        """Call before making the first tables."""

    def script(self, sql: str) -> None:
        """Execute statements in the database's own dialect, just as they are."""
        raise NotImplementedError

    def read(self) -> AbstractContextManager[None]:
        """Several reads from one moment in time."""
        raise NotImplementedError

    @contextmanager
    def waiting(self, at_most: float) -> Iterator[None]:
        wait, self.wait = self.wait, min(self.wait, at_most)
        try:
            yield
        finally:
            self.wait = wait

    def highest_memory_id(self) -> int:
        """The highest ever given, even if that memory is gone."""
        raise NotImplementedError

    def new_memory_ids(self, count: int) -> list[int] | None:
        """None if nobody else is writing, so that they can follow on from the highest."""
        return None

    def reserve_memory_ids(self, highest: int) -> None:
        raise NotImplementedError

    def settle(self) -> None:
        """Call after adding many rows."""

    def empty_log(self) -> bool:
        """Clear what was deleted out of any log on this machine, and say whether that worked."""
        return True

    def size(self) -> int:
        raise NotImplementedError

    def version(self) -> str:
        """The database's name and release."""
        raise NotImplementedError

    def close(self, *, checkpoint: bool = True) -> None:
        raise NotImplementedError

    def _writing(self, durable: bool, parts: Sequence[Part] | None) -> AbstractContextManager[None]:
        raise NotImplementedError
