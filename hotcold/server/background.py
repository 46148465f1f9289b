"""What the server does between calls. Each chore has a thread and a connection of its own."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from hotcold.assist import spending
from hotcold.cold import semantic
from hotcold.core.errors import AccessError, HotcoldError
from hotcold.server import tokens
from hotcold.store.database import Viewer
from hotcold.workspace import Workspace, backups
from hotcold.workspace.home import Home, to_stderr

_SNAPSHOT_CHECK_SECONDS = 600
# The first look waits until the host has had its first answers.
_FIRST_LOOK_SECONDS, _QUEUE_SECONDS = 3, 30
_UPGRADE_AFTER_SECONDS = 0.5


class Background:
    """The threads end with the process. Whatever they had not finished is done another time."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._threads: dict[str, threading.Thread] = {}
        self._next_snapshot_check = 0.0

    def upgrade(self) -> None:
        """Hooks leave a large store to the server, and the model may never call a tool."""
        # A little later, so that it does not compete with the host's first requests.
        timer = threading.Timer(_UPGRADE_AFTER_SECONDS, self._start, ("upgrade", _upgrade))
        timer.daemon = True
        timer.start()

    def snapshot(self, ws: Workspace) -> None:
        """A large store takes longer to copy than a tool call or a hook should."""
        if ws.now >= self._next_snapshot_check:
            self._next_snapshot_check = ws.now + _SNAPSHOT_CHECK_SECONDS
            if backups.due(ws):
                self._start("snapshot", backups.daily)

    def embed(self, asking: Workspace) -> None:
        """Work through what a search had no time to embed with the local model."""
        loaded = asking.home.loaded

        def embed_all(ws: Workspace) -> None:
            ws.home.loaded.encoders, loaded.is_embedding = loaded.encoders, True
            try:
                for _ in semantic.embed_pending(ws):
                    time.sleep(0.01)
            finally:
                loaded.is_embedding = False

        if semantic.encoder_if_any(asking) and semantic.any_pending(asking):
            self._start("embedding", embed_all, asking.home.acting_for)

    def watch_queue(self, *, for_tokens: bool = False) -> None:
        def watch() -> None:
            time.sleep(_FIRST_LOOK_SECONDS)
            while True:
                self._start("queue", _drain_for_tokens if for_tokens else _drain)
                time.sleep(_QUEUE_SECONDS)

        threading.Thread(target=watch, daemon=True).start()

    def _start(
        self, name: str, chore: Callable[[Workspace], None], viewer: Viewer | None = None
    ) -> None:
        def run() -> None:
            try:
                with suppress(HotcoldError), closing(Home(self._home, progress=to_stderr)) as home:
                    home.acting_for = viewer
                    chore(Workspace(home, source="capture"))
            except Exception as error:  # noqa: BLE001
                from hotcold.home import logs

                logs.log_failure(self._home, f"{name}_failed", error)

        if name not in self._threads or not self._threads[name].is_alive():
            self._threads[name] = threading.Thread(target=run, daemon=True)
            self._threads[name].start()


def _upgrade(ws: Workspace) -> None:
    try:
        ws.home.upgrade()
    except HotcoldError as error:
        to_stderr(str(error))


def _drain(ws: Workspace) -> None:
    unembedded = semantic.is_hosted(ws) and semantic.any_pending(ws)
    if unembedded or (ws.settings.llm_provider != "off" and spending.has_jobs(ws)):
        from hotcold.assist import queue

        queue.drain(ws)


def _drain_for_tokens(ws: Workspace) -> None:
    """Each within its own grant, so that nothing else is sent to this server's provider."""
    wanted = ws.settings.llm_provider != "off" or semantic.is_hosted(ws)
    for token in tokens.listed(ws) if wanted else ():
        if token.writes and not token.revoked_at:
            ws.home.acting_for = tokens.viewer_of(token)
            with suppress(AccessError):
                _drain(Workspace(ws.home, source="capture"))
