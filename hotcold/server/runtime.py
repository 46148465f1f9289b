"""The server's state: one home, and which session each call belongs to."""

import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Protocol

from hotcold.core import project as projects
from hotcold.core.errors import InputError, StoreError
from hotcold.core.model import CLAUDE_CODE
from hotcold.hooks import open_sessions
from hotcold.hosts import known
from hotcold.hosts.protocol import CLIENT_VARIABLE, FOLDER_VARIABLE
from hotcold.notes import sync
from hotcold.server.background import Background
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home, to_stderr

# In a host without hooks, a pause this long is taken to be a new conversation.
PAUSE_SECONDS = 30 * 60
# The host's SessionStart hook may have run a little before this process began.
_START_SLACK_SECONDS = 120
# The folders that an editor says this call's window has open.
ROOTS: ContextVar[tuple[str, ...]] = ContextVar("roots", default=())


class Runtime(Protocol):
    """What the tools need of a transport."""

    home_path: str
    # Whether the host is asked for its roots, since the server's own folder says nothing.
    is_editors: bool
    background: Background

    def workspace(
        self, project: str | None = None, *, starting: bool = False, by_id: bool = False
    ) -> AbstractContextManager[Workspace]:
        """A call `by_id` can do without knowing its project."""

    def without_store(self, project: str | None) -> Workspace | None:
        """For an outage, if the caller is on this machine."""


class StdioRuntime:
    def __init__(self, home: str, project: str | None) -> None:
        self.home_path, self._project = home, project
        self.host = os.environ.get(CLIENT_VARIABLE) or CLAUDE_CODE
        self.is_editors = self.host in known.HOOKED and known.HOOKED[self.host].TRAITS.is_editor
        # Copilot's command line starts a server for each session, in that session's folder.
        self.is_editors &= "COPILOT_AGENT_SESSION_ID" not in os.environ
        # Another host has Claude Code's variable only by being started from it.
        ours = "CLAUDE_PROJECT_DIR" if self.host == CLAUDE_CODE else FOLDER_VARIABLE
        folder = os.path.expanduser(os.environ.get(ours, ""))
        self._folder = folder if os.path.isabs(folder) else None
        self._home: Home | None = None
        self._lock = threading.Lock()
        self._last_call = time.time()
        self._since = self._last_call - _START_SLACK_SECONDS
        self._own_session, self._own_calls = "", 0
        # What a chat, which has no folder, named when it began.
        self._chats_project: str | None = None
        self.background = Background(home)

    @contextmanager
    def workspace(
        self, project: str | None = None, *, starting: bool = False, by_id: bool = False
    ) -> Iterator[Workspace]:
        """Calls come on worker threads and share one connection, so they take turns."""
        with self._lock:
            is_another_chat = starting or time.time() - self._last_call > PAUSE_SECONDS
            self._chats_project = None if is_another_chat else self._chats_project
            ws, session = self._located(project, by_id)
            try:
                ws.require_on()
                sync.take_in(ws)
                hosted = session or open_sessions.of_parent(ws, self._since)
                if starting and not hosted:
                    self._chats_project = (project or "").strip() or None
                yield ws.in_session(hosted or self._conversation(starting))
                self.background.snapshot(ws)
            except StoreError:
                ws.home.close()  # The file may have been repaired or replaced by next time.
                raise

    def without_store(self, project: str | None) -> Workspace | None:
        with self._lock:
            return self._located(project)[0]

    def close(self) -> None:
        if self._home and self._lock.acquire(timeout=0.3):
            self._home.close()

    def _located(self, project: str | None, by_id: bool = False) -> tuple[Workspace, str | None]:
        """With the host's session, if a hook has left word of it."""
        home = self._home = self._home or Home(self.home_path, progress=to_stderr)
        home.close_if_replaced()
        name = (project or "").strip() or self._chats_project or self._project
        present = open_sessions.present(home, self.host, self._since)
        folders = [self._folder] if self._folder else list(ROOTS.get())
        if self.is_editors and not self._folder:
            heard = [each.checkout for each in present]
            ours = [f for f in folders if projects.containing(f).checkout in heard]
            folders = (ours or folders) if folders else heard
        places = {projects.containing(folder).root: folder for folder in reversed(folders)}
        if len(places) > 1 and not (name or by_id or home.configuration()[0].project):
            raise InputError(
                "Several projects are open, and the host does not say which this call is from. "
                "Call again with project set to this window's folder: "
                + ", ".join(sorted(places.values()))
            )
        folder = folders[0] if folders else None
        ws = Workspace(home, source="assistant", project=name, folder=folder, host=self.host)
        checkout = ws.asked_for.checkout or projects.containing(folder or os.getcwd()).checkout
        return ws, next((each.session for each in present if each.checkout == checkout), None)

    def _conversation(self, starting: bool) -> str:
        """One server outlives many chats, and is not told where they begin."""
        now = time.time()
        paused = now - self._last_call > PAUSE_SECONDS
        if not self._own_session or paused or (starting and self._own_calls):
            self._own_session, self._own_calls = f"chat:{uuid.uuid4().hex}", 0
        self._last_call = now
        self._own_calls += not starting
        return self._own_session
