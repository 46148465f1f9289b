"""Small values that one hook leaves for the next, such as what a session has been shown.

They are plain files, since every hook reads one and opening a database for it is slow. Deleting
them loses no memory, so a read that fails is a miss and a write that fails is dropped.
"""

import json
import os
import time
import zlib
from contextlib import suppress
from typing import Any

from hotcold.core.paths import write_whole

_KEEP_SECONDS = 30 * 86_400
_KEYS_PER_SWEEP = 32


class State:
    def __init__(self, cache_folder: str) -> None:
        self._folder = os.path.join(cache_folder, "state")

    def get(self, key: str) -> Any:
        with suppress(OSError, ValueError, TypeError), open(self._path(key), "rb") as file:
            stored_key, value = json.load(file)
            return value if stored_key == key else None
        return None

    def set(self, key: str, value: Any) -> bool:
        """Whether it was written."""
        path = self._path(key)
        with suppress(OSError):
            is_new = not os.path.exists(path)
            write_whole(path, json.dumps([key, value]).encode())
            if is_new and _number(key) % _KEYS_PER_SWEEP == 0:
                self._sweep()
            return True
        return False

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, f"{_number(key):08x}.json")

    def _sweep(self) -> None:
        for entry in list(os.scandir(self._folder)):
            with suppress(FileNotFoundError):
                if entry.stat().st_mtime < time.time() - _KEEP_SECONDS:
                    os.remove(entry)


def _number(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace"))
