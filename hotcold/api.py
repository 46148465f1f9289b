"""The public Python API."""

import os
import threading
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self, Unpack

from hotcold.cold import recall
from hotcold.core import fields, filters
from hotcold.core.errors import InputError
from hotcold.core.model import IdLike, Memory
from hotcold.core.options import spelt_out
from hotcold.forgetting import forget, selecting
from hotcold.home import locate
from hotcold.hot import injection
from hotcold.notes import editing, remember, sync
from hotcold.reports import replies
from hotcold.workspace import Workspace, ledger
from hotcold.workspace.home import Home

_with_fields = spelt_out(fields.OPTIONS, lambda name, _: (fields.Given.__annotations__[name], None))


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

    @_with_fields
    def remember(
        self,
        content: str,
        *,
        supersedes: IdLike | None = None,
        pin: bool = False,
        **told: Unpack[fields.Given],
    ) -> Memory:
        """Save a note. Saving the same text again returns the memory that has it."""
        with self._workspace() as ws:
            return remember.remember(ws, content, supersedes=supersedes, pin=pin, **told).memory

    @spelt_out(filters.OPTIONS, lambda name, _: (filters.Wanted.__annotations__[name], None))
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
            return [hit.memory for hit in results.hits]

    def get(self, memory_id: IdLike) -> Memory:
        with self._workspace() as ws:
            return ws.require(memory_id)

    @_with_fields
    def update(
        self, memory_id: IdLike, *, content: str | None = None, **told: Unpack[fields.Given]
    ) -> Memory:
        """Change the fields given. The earlier values stay in the memory's history."""
        with self._workspace() as ws:
            return editing.update(ws, memory_id, content=content, **told)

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
            return editing.pin(ws, memory_id)

    def unpin(self, memory_id: IdLike) -> Memory:
        with self._workspace() as ws:
            return editing.unpin(ws, memory_id)

    def promote(self, memory_id: IdLike) -> Memory:
        with self._workspace() as ws:
            return editing.promote(ws, memory_id)

    def demote(self, memory_id: IdLike) -> Memory:
        with self._workspace() as ws:
            return editing.demote(ws, memory_id)

    def rate(self, memory_id: IdLike, rating: str, reason: str | None = None) -> Memory:
        """`rating` is useful, confirmed, outdated or wrong."""
        with self._workspace() as ws:
            return editing.rate(ws, memory_id, rating, reason)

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
        with self._lock:
            self._home.close_if_replaced()
            ws = Workspace(
                self._home,
                source="library",
                project=self._project,
                folder=self._folder,
                agent=self._agent,
                session=self._session,
            )
            sync.take_in(ws)
            yield ws
