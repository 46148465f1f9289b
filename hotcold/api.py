"""The public Python API."""

import os
import threading
import uuid
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self, Unpack

from hotcold import fields, filters
from hotcold.errors import InputError
from hotcold.model import IdLike, Record
from hotcold.service import arrivals, ledger, replies
from hotcold.service.context import injection
from hotcold.service.home import Home, locate
from hotcold.service.memories import editing, forget, remember, selecting
from hotcold.service.search import recall
from hotcold.service.workspace import Workspace


class Memory(NamedTuple):
    """One stored note. Times are Unix seconds; `project` is a folder, a git remote or a name.

    Where there are several users, `owner` saved it, and `pinned` is the reader's own pin.
    Programs unpack it, so its 23 fields are fixed.
    """

    content: str
    id: int = 0
    uid: str = ""
    memory_type: str = "project"
    importance: int = 3
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    source: str = "library"
    author: str | None = None
    session: str | None = None
    ref: str | int | None = None
    created_at: float = 0.0
    updated_at: float = 0.0
    status: str = "active"
    pinned: bool = False
    trust: float = 1.0
    verdict: str | None = None
    repeats: int = 0
    scope_id: int = 0
    scope: str = "project"
    project: str | None = None
    agent: str | None = None
    owner: str = ""

    @property
    def label(self) -> str:
        """The id as people and models write it, such as `m42`."""
        return self._record().label

    @property
    def fit_to_inject(self) -> bool:
        """Whether it may be put in context unasked."""
        return self._record().fit_to_inject

    @property
    def discredited(self) -> bool:
        """Whether it was last rated outdated or wrong."""
        return self._record().discredited

    def binds_another(self, user: str) -> bool:
        """Whether it is a rule that someone else set for themselves."""
        return self._record().binds_another(user)

    def _record(self) -> Record:
        return Record(**self._asdict())


def _public(record: Record) -> Memory:
    return Memory._make(getattr(record, name) for name in Memory._fields)


class Hotcold:
    """A handle on the store, for one project. It may be shared between threads.

    With no arguments it uses what the command line would: `HOTCOLD_HOME` or `~/.hotcold`, and the
    project that holds the current folder.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        project: str | os.PathLike[str] | None = None,
        agent: str | None = None,
    ) -> None:
        self._home = Home(locate(home))
        self._project = os.path.abspath(project) if isinstance(project, os.PathLike) else project
        self._folder, self._agent = os.getcwd(), agent
        self._session: str | None = None
        self._lock = threading.RLock()

    def remember(
        self,
        content: str,
        *,
        memory_type: str | None = None,
        tags: Iterable[str] | None = None,
        importance: int | None = None,
        files: Iterable[str] | None = None,
        scope: str | None = None,
        supersedes: IdLike | None = None,
        pin: bool = False,
    ) -> Memory:
        """Save a note. Saving the same text again returns the memory that has it."""
        with self._workspace() as ws:
            saved = remember.remember(
                ws,
                content,
                memory_type=memory_type,
                tags=tags,
                importance=importance,
                files=files,
                scope=scope,
                supersedes=supersedes,
                pin=pin,
            )
            return _public(saved.memory)

    @filters.spelt_out(lambda name, _: (filters.Wanted.__annotations__[name], None))
    def recall(
        self,
        query: str = "",
        *,
        mode: str | None = None,
        limit: int = 10,
        offset: int = 0,
        expand_relations: bool = False,
        deep: bool = False,
        **wanted: Unpack[filters.Wanted],
    ) -> list[Memory]:
        """Search, best first. An empty query lists the newest.

        If a model fails, the search does without it and gives a `RuntimeWarning`.
        """
        with self._workspace() as ws:
            results = recall.recall(
                ws,
                query,
                recall.narrowed(ws, wanted),
                mode=mode,
                limit=limit,
                offset=offset,
                expand_relations=expand_relations,
                deep=deep,
            )
            for notice in results.notices:
                warnings.warn(notice, RuntimeWarning, stacklevel=2)
            return [_public(hit.memory) for hit in results.hits]

    def get(self, memory_id: IdLike) -> Memory:
        with self._workspace() as ws:
            return _public(ws.require(memory_id))

    def update(
        self,
        memory_id: IdLike,
        *,
        content: str | None = None,
        memory_type: str | None = None,
        tags: Iterable[str] | None = None,
        importance: int | None = None,
        files: Iterable[str] | None = None,
        scope: str | None = None,
    ) -> Memory:
        """Change the fields given. The earlier values stay in the memory's history."""
        with self._workspace() as ws:
            updated = editing.update(
                ws,
                memory_id,
                content=content,
                memory_type=memory_type,
                tags=tags,
                importance=importance,
                files=files,
                scope=scope,
            )
            return _public(updated)

    def forget(self, memory_id: IdLike, *, purge: bool = False, value: str | None = None) -> None:
        """Delete it for good. With `purge`, the snapshots that hold it go too.

        A secret's `value` is then masked in every record. If it is not given, and other records
        seem to hold it, nothing is deleted, and an `InputError` names them.
        """
        with self._workspace() as ws:
            selection, values = selecting.by_id(ws, [memory_id]), [value] if value else []
            result = forget.order(ws, selection, confirmed=bool(value), purge=purge, values=values)
            if isinstance(result, forget.Preview):
                raise InputError(replies.would_forget(ws, result, "Give value to do it."))

    def pin(self, memory_id: IdLike) -> Memory:
        with self._workspace() as ws:
            return _public(editing.pin(ws, memory_id))

    def unpin(self, memory_id: IdLike) -> Memory:
        with self._workspace() as ws:
            return _public(editing.unpin(ws, memory_id))

    def promote(self, memory_id: IdLike) -> Memory:
        with self._workspace() as ws:
            return _public(editing.promote(ws, memory_id))

    def demote(self, memory_id: IdLike) -> Memory:
        with self._workspace() as ws:
            return _public(editing.demote(ws, memory_id))

    def rate(self, memory_id: IdLike, rating: str, reason: str | None = None) -> Memory:
        """`rating` is useful, confirmed, outdated or wrong."""
        with self._workspace() as ws:
            return _public(editing.rate(ws, memory_id, rating, reason))

    def start_session(self) -> str:
        """Begin a new session, and return the block to put before the model's first turn."""
        with self._lock:
            self._session = f"library:{uuid.uuid4().hex}"
            with self._workspace() as ws:
                return injection.on_request(ws)

    def cite(self, *ids: IdLike) -> list[int]:
        """Record a use of memories that this session was shown. Return the ids that counted."""
        with self._workspace() as ws:
            return ledger.note_used(ws, "cited", fields.ids("ids", ids)) if self._session else []

    def close(self) -> None:
        with self._lock:
            self._home.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        with self._lock, self._home.request():
            self._home.close_if_replaced()
            ws = Workspace(
                self._home,
                source="library",
                project=self._project,
                folder=self._folder,
                agent=self._agent,
                session=self._session,
            )
            arrivals.take_in(ws)
            yield ws
