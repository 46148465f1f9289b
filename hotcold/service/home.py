"""The home folder and what is in it: settings, policy, store and cache, each opened on demand."""

import os
import time
import zlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

from hotcold import __version__
from hotcold.cache import Cache
from hotcold.errors import StoreError
from hotcold.hot.policy import Policy
from hotcold.store.store import Store

if TYPE_CHECKING:
    from hotcold.config import Settings

STORE_NAME = "hotcold.db"


def locate(path: str | os.PathLike[str] | None = None) -> str:
    chosen = path or os.environ.get("HOTCOLD_HOME") or "~/.hotcold"
    return os.path.abspath(os.path.expanduser(chosen))


class Home:
    """`wait` is how many seconds a write may queue behind another process."""

    def __init__(self, path: str, wait: float = 30, clock: Callable[[], float] = time.time) -> None:
        self.path = path
        self.store_path = os.path.join(path, STORE_NAME)
        self.cache = Cache(path)
        self.clock = clock
        # Things that are costly to make and that this process may use again, such as a model.
        self.loaded: dict[str, Any] = {}
        self._wait = wait
        self._file = 0
        self._store: Store | None = None
        self._validated: tuple[str, dict[str, Any]] | None = None
        try:
            os.makedirs(path, mode=0o700, exist_ok=True)
        except OSError as error:
            raise StoreError(f"The home {path} cannot be created: {error.strerror}.") from error

    @property
    def store(self) -> Store:
        if self._store is None:
            if not os.path.exists(self.store_path) and os.access(self.path, os.W_OK):
                _make_private(self.path)
            self._store = Store(self.store_path, self._wait)
            self._file = os.stat(self.store_path).st_ino
        return self._store

    def close_if_replaced(self) -> None:
        """For a long-lived process: a repair moves the file, and writes to the old one are lost."""
        if self._store and not (
            os.path.exists(self.store_path) and os.stat(self.store_path).st_ino == self._file
        ):
            self.close()

    def configuration(self) -> "tuple[Settings, Policy]":
        """The current settings and policy. They are validated again only when they change."""
        key = f"settings:{zlib.crc32(repr(self._inputs()).encode(errors='replace'))}"
        known = self._validated[1] if self._validated and self._validated[0] == key else None
        known = known or self.cache.get(key)
        if not known or known["stamp"] != stamp(known["policy_path"]):
            known = self._validate()
            self.cache.set(key, known)
        self._validated = key, known
        settings = cast("Settings", SimpleNamespace(**known["settings"]))
        return settings, Policy(**known["policy"])

    def secret(self, name: str) -> str:
        """A setting that is never cached, and so is read from its source each time."""
        from pathlib import Path

        from hotcold import config

        return str(getattr(config.load(Path(self.path, "config.toml")), name))

    def close(self, *, checkpoint: bool = True) -> None:
        if self._store:
            self._store.close(checkpoint=checkpoint)
            self._store = None
            for name in [name for name in self.loaded if name.startswith("vectors:")]:
                del self.loaded[name]
        self.cache.close()

    def _inputs(self) -> list[object]:
        variables = sorted((k, os.environ[k]) for k in os.environ if k.startswith("HOTCOLD_"))
        paths = [os.path.join(self.path, name) for name in ("config.toml", "policies")]
        # The module that defines the settings stands for an upgrade that kept its version.
        paths.append(os.path.join(os.path.dirname(os.path.dirname(__file__)), "config.py"))
        return [__version__, variables, *map(stamp, paths)]

    def _validate(self) -> dict[str, Any]:
        from pathlib import Path

        from hotcold import config
        from hotcold.hot import policy_file

        settings = config.load(Path(self.path, "config.toml"))
        path = policy_file.locate(settings.policy, self.path)
        return {
            "stamp": stamp(str(path)),
            "policy_path": str(path),
            "policy": policy_file.load(path)._asdict(),
            "settings": settings.model_dump(),
        }


def stamp(path: str) -> list[int]:
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_mtime_ns, status.st_size]


def _make_private(folder: str) -> None:
    """For a home that the user made themselves, perhaps to put `config.toml` in."""
    if os.name == "posix" and os.stat(folder).st_uid == os.getuid():
        os.chmod(folder, 0o700)
