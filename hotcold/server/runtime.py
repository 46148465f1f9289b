"""The server's state: one home, and which session each call belongs to."""

import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from hotcold.errors import HotcoldError, InputError, StoreError
from hotcold.service import backups, presence, semantic
from hotcold.service.home import Home
from hotcold.service.workspace import Workspace

# In a host without hooks, a pause this long is taken to be a new conversation.
_PAUSE_SECONDS = 30 * 60
# The host's SessionStart hook may have run a little before this process began.
_START_SLACK_SECONDS = 120
_SNAPSHOT_CHECK_SECONDS = 600


class Runtime:
    def __init__(self, home: str, project: str | None) -> None:
        self.home_path, self._project = home, project
        self._folder = os.environ.get("CLAUDE_PROJECT_DIR")
        self._home: Home | None = None
        self._lock = threading.Lock()
        self._started = self._last_call = time.time()
        self._own_session, self._own_calls = "", 0
        self._next_snapshot_check = 0.0
        self._embedder: threading.Thread | None = None

    @contextmanager
    def workspace(
        self, project: str | None = None, *, starting: bool = False
    ) -> Iterator[Workspace]:
        """Calls come on worker threads and share one connection, so they take turns."""
        with self._lock:
            self._home = self._home or Home(self.home_path)
            self._home.close_if_replaced()
            name = (project or "").strip() or self._project
            present = presence.latest(self._home, self._started - _START_SLACK_SECONDS)
            folder = present.folder if present else self._folder
            try:
                ws = Workspace(self._home, source="assistant", project=name, folder=folder)
                if ws.mode == "off":
                    raise InputError(
                        "hotcold is off in this project. `hotcold switch on` undoes that."
                    )
                hosted = present.session if present else self._hosted_session(ws)
                yield ws.in_session(hosted or self._conversation(starting))
                self._snapshot_in_background(ws)
            except StoreError:
                self._home.close()  # The file may have been repaired or replaced by next time.
                raise

    def _hosted_session(self, ws: Workspace) -> str | None:
        """The session that the host's hooks report. Its variable goes stale at /clear."""
        sessions = ws.store.sessions
        session = sessions.of_host(os.getppid(), self._started - _START_SLACK_SECONDS)
        if not session and (key := os.environ.get("CLAUDE_CODE_SESSION_ID")):
            session = sessions.find(key)
        return session.key if session else None

    def embed_in_background(self, ws: Workspace) -> None:
        """Work through what a search had no time to embed. The thread ends with the process."""
        if self._embedder and self._embedder.is_alive():
            return
        if semantic.encoder_if_any(ws) and ws.store.embeddings.pending(semantic.model_name(ws), 1):
            self._embedder = threading.Thread(target=self._embed, args=[ws.home], daemon=True)
            self._embedder.start()

    def close(self) -> None:
        if self._home and self._lock.acquire(timeout=0.3):
            self._home.close()

    def _snapshot_in_background(self, ws: Workspace) -> None:
        """A large store takes longer to copy than a tool call or a hook should."""
        if ws.now >= self._next_snapshot_check:
            self._next_snapshot_check = ws.now + _SNAPSHOT_CHECK_SECONDS
            if backups.due(ws):
                threading.Thread(target=self._snapshot, daemon=True).start()

    def _snapshot(self) -> None:
        with suppress(HotcoldError), closing(Home(self.home_path)) as home:
            backups.daily(
                Workspace(home, source="assistant", project=self._project, folder=self._folder)
            )

    def _embed(self, shared: Home) -> None:
        home = Home(shared.path)
        home.loaded = {name: part for name, part in shared.loaded.items() if "encoder" in name}
        shared.loaded["embedding in background"] = True
        try:
            with suppress(HotcoldError):
                ws = Workspace(home, source="assistant", project=self._project, folder=self._folder)
                for _ in semantic.embed_pending(ws, semantic.encoder(ws)):
                    time.sleep(0.01)
        finally:
            shared.loaded["embedding in background"] = False
            home.close()

    def _conversation(self, starting: bool) -> str:
        """One server outlives many chats, and is not told where they begin."""
        now = time.time()
        paused = now - self._last_call > _PAUSE_SECONDS
        if not self._own_session or paused or (starting and self._own_calls):
            self._own_session, self._own_calls = f"chat:{uuid.uuid4().hex}", 0
        self._last_call = now
        self._own_calls += not starting
        return self._own_session
