"""The HTTP server's state. All that outlasts a request is in the store, so replicas are alike."""

import queue
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from hotcold.core.errors import StoreBusyError, StoreError
from hotcold.hooks import open_sessions
from hotcold.server import tokens
from hotcold.server.background import Background
from hotcold.server.runtime import PAUSE_SECONDS
from hotcold.store.database import Viewer
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home, Loaded, to_stderr

_CONNECTIONS = 8
_WAIT_SECONDS = 10


class Caller(NamedTuple):
    """`project` and `session` are from the request's headers, and may be empty."""

    viewer: Viewer
    project: str
    session: str


CALLER: ContextVar[Caller] = ContextVar("caller")


class HttpRuntime:
    def __init__(self, home: str) -> None:
        self.home_path, self.is_editors = home, False
        self.background = Background(home)
        self._idle: queue.LifoQueue[Home] = queue.LifoQueue()
        loaded = Loaded()
        for _ in range(_CONNECTIONS):
            self._idle.put(Home(home, _WAIT_SECONDS, loaded=loaded, progress=to_stderr))

    def holder(self, secret: str) -> Viewer | None:
        """Asked of the store each time, so that every replica sees a revocation at once."""
        with self._borrowed(None) as home:
            return tokens.holder(home, secret)

    def check(self) -> None:
        """Raises an error if the store cannot be read."""
        with self._borrowed(None) as home:
            home.check()

    @contextmanager
    def workspace(
        self, project: str | None = None, *, starting: bool = False, by_id: bool = False
    ) -> Iterator[Workspace]:
        caller = CALLER.get()
        with self._borrowed(caller.viewer) as home:
            ws = Workspace(
                home, source="assistant", project=(project or "").strip() or caller.project
            )
            ws.require_on()
            # With no session, nothing that it is shown or cites enters the ledger.
            yield ws.in_session(_session(ws, caller, starting) if caller.viewer.writes else None)
            self.background.snapshot(ws)

    def without_store(self, project: str | None) -> None:
        """A replica keeps nothing, and its caller can try again."""

    @contextmanager
    def _borrowed(self, viewer: Viewer | None) -> Iterator[Home]:
        try:
            home = self._idle.get(timeout=_WAIT_SECONDS)
        except queue.Empty:
            raise StoreBusyError("The server is busy. Try again shortly.") from None
        try:
            home.close_if_replaced()
            home.acting_for = viewer
            yield home
        except StoreError:
            home.close()
            raise
        finally:
            self._idle.put(home)


def _session(ws: Workspace, caller: Caller, starting: bool) -> str:
    """The one that the client names, or else the token's latest until `get_context` or a pause."""
    if caller.session:
        return f"{caller.viewer.place}:named:{caller.session}"
    return open_sessions.of_token(ws, ws.now - PAUSE_SECONDS, anew=starting)
