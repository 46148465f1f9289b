"""The block that each place last started with, to serve while the store cannot be read."""

import json
import os
import threading
import time
import zlib
from collections.abc import Callable
from typing import Any

from hotcold.home.state import State

_KEEP_SECONDS = 30 * 86_400
_RENEW_SECONDS = 86_400
# diskcache retries a locked file for a minute on opening, far past a hook's deadline.
_GIVE_UP_SECONDS = 1.0


class LastGood:
    """`is_stale` says that the last `clear` failed, so that withdrawn text may still be here."""

    def __init__(self, folder: str, state: State) -> None:
        self._folder, self._state = folder, state
        self._file = os.path.join(folder, "cache.db")
        self.is_stale = False

    def get(self, place: str) -> str:
        return str(self._use(lambda cache: json.loads(cache.get(f"block:{place}", "null"))) or "")

    def keep(self, place: str, block: str) -> None:
        """Importing diskcache is a seventh of a hook's time, so an unchanged block skips it."""
        key, value = f"block:{place}", json.dumps(block)
        mark = [
            zlib.crc32(value.encode()),
            time.time() // _RENEW_SECONDS,
            self._state.get("cleared"),
        ]
        if self._state.get(key) == mark and os.path.exists(self._file):
            return
        if self._use(lambda cache: cache.set(key, value, _KEEP_SECONDS)):
            self._state.set(key, mark)

    def clear(self) -> None:
        if os.path.exists(self._file):
            self.is_stale = self._use(lambda cache: cache.clear()) is None
            self._state.set("cleared", os.urandom(8).hex())

    def _use(self, action: Callable[[Any], Any]) -> Any:

        from hotcold.home import block_cache

        results: list[Any] = []
        thread = threading.Thread(
            target=lambda: results.append(block_cache.use(self._folder, action)), daemon=True
        )
        thread.start()
        thread.join(_GIVE_UP_SECONDS)
        return results[0] if results else None
