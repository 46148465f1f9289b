"""The home folder and what is in it: settings, policy, store and cache, each opened on demand."""

import os
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from hotcold import __version__
from hotcold.core.errors import StoreError, StoreUnreachableError
from hotcold.core.model import user_name
from hotcold.core.paths import stamp
from hotcold.home.last_good import LastGood
from hotcold.home.pauses import Pauses
from hotcold.home.policy import Policy
from hotcold.home.state import State
from hotcold.store import opening
from hotcold.store.database import Database, Progress, Viewer
from hotcold.store.sqlite import loss
from hotcold.store.sqlite.database import SqliteDatabase
from hotcold.store.store import Store

if TYPE_CHECKING:
    from hotcold.home.settings import Settings

STORE_NAME = "hotcold.db"
_SETTINGS_SOURCE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "home", "settings.py")
# A rest doubles with each failure in a row, since prompts often come over a minute apart.
_FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 60, 960


def to_stderr(message: str) -> None:
    """Shows a migration's progress. Stdout is for data, or for the protocol."""
    print(f"hotcold: {message}", file=sys.stderr, flush=True)


class Loaded:
    """What `cold` finds costly to make, and this process may use again. Models are by name."""

    def __init__(self) -> None:
        self.encoders: dict[str, Any] = {}
        self.rerankers: dict[str, Any] = {}
        # By the model's name and the vectors' length.
        self.vectors: dict[tuple[str, int], Any] = {}
        # When to look again for a model that was missing, on the monotonic clock.
        self.missing_until: dict[str, float] = {}
        self.is_embedding = False


class _Configuration(NamedTuple):
    """`database` stands for the PostgreSQL database, and is 0 if the store is the file."""

    settings: dict[str, Any]
    policy: Policy
    policy_path: str
    policy_stamp: list[int]
    database: int
    user: str
    machine: str

    @property
    def is_current(self) -> bool:
        return self.policy_stamp == stamp(self.policy_path)


class Home:
    """`wait` is how many seconds a write may queue behind another process.

    Opening a store of an older format upgrades it, and tells `progress` how that goes. A caller
    with a deadline gives `upgrade_within`, in seconds, and may get `MigrationPendingError` instead.
    """

    def __init__(
        self,
        path: str,
        wait: float = 30,
        clock: Callable[[], float] = time.time,
        *,
        loaded: Loaded | None = None,
        user: str | None = None,
        progress: Progress | None = None,
        upgrade_within: float | None = None,
    ) -> None:
        self.path = path
        self.store_path = os.path.join(path, STORE_NAME)
        cache = os.path.join(path, "cache")
        self.state = State(cache)
        self.last_good = LastGood(cache, self.state)
        self.pauses = Pauses(path)
        self.clock = clock
        self.loaded = loaded or Loaded()
        # A token's holder, in place of this machine's own user.
        self.acting_for: Viewer | None = None
        self._wait, self._user = wait, user
        self.progress, self._upgrade_within = progress, upgrade_within
        self._opened_inode = 0
        self._store: Store | None = None
        self._validated: tuple[str, _Configuration] | None = None
        self._own: Viewer | None = None
        self._db: Database | None = None
        self.is_interrupted = self.has_failed = False
        try:
            os.makedirs(path, mode=0o700, exist_ok=True)
        except OSError as error:
            raise StoreError(f"The home {path} cannot be created: {error.strerror}.") from error

    @property
    def database(self) -> int:
        """A number that stands for the PostgreSQL database, or 0 if the store is the file."""
        return self._known().database

    @property
    def has_file(self) -> bool:
        """Whether the store is kept in this home, and so is hotcold's to copy and restore."""
        return not self.database

    @property
    def viewer(self) -> Viewer:
        if not self._own:
            user = self._user or self._known().user
            self._own = Viewer(user, self._known().machine)
        return self.acting_for or self._own

    @property
    def store(self) -> Store:
        if self._store is None:
            if not os.path.exists(self.store_path) and os.access(self.path, os.W_OK):
                _make_private(self.path)
            self._db = db = (
                SqliteDatabase(self.store_path, self._wait)
                if self.has_file
                else opening.connect(self.secret("database_url"), self._wait)
            )
            db.on_withdrawal = self.last_good.clear
            if self.is_interrupted:
                db.interrupt()
            self._store = opening.current(db, within=self._upgrade_within, progress=self.progress)
            self._opened_inode = self._inode()
            if self._store.is_new and self.has_file:
                loss.note_creation(self._store.file, self.clock())
        self._store.db.viewer = self.viewer
        return self._store

    @property
    def has_store(self) -> bool:
        return not self.has_file or os.path.exists(self.store_path)

    def hurry(self, wait: float, upgrade_within: float) -> None:
        """Change these two limits, for a home that is used again."""
        self._wait, self._upgrade_within = wait, upgrade_within
        if self._db:
            self._db.wait = wait

    def interrupt(self) -> None:
        """From another thread: make whatever is using the store fail. It must then be closed."""
        self.is_interrupted = True
        if db := self._db:
            db.interrupt()

    @property
    def is_resting(self) -> bool:
        """Whether the database failed so lately that what can do without it should."""
        rest = self.state.get(f"rest:{self.database}")
        return bool(rest and 0 <= self.clock() - rest[0] < rest[1])

    @contextmanager
    def resting_on_failure(self) -> Iterator[None]:
        key = f"rest:{self.database}"
        try:
            yield
        except StoreUnreachableError:
            if not self.is_resting:
                last = self.state.get(key)
                seconds = min(2 * last[1], _LONGEST_REST_SECONDS) if last else _FIRST_REST_SECONDS
                self.state.set(key, [self.clock(), seconds])
            raise
        if self._store and self.state.get(key):
            self.state.set(key, None)

    def over(self, store: Store) -> "Home":
        """This home's settings, over a store that is being made ready to take its place."""
        other = Home(self.path, clock=self.clock)
        other.configuration()
        other._store = store
        return other

    def upgrade(self) -> None:
        """Open the store now, if there is one, rather than when it is first needed."""
        if self.has_store:
            _ = self.store

    def check(self) -> None:
        """Raises an error if the store cannot be read."""
        self.store.memories.highest_id()

    def close_if_replaced(self) -> None:
        """For a long-lived process: a repair moves the file, and writes to the old one are lost."""
        if self._store and self.has_file and self._inode() != self._opened_inode:
            self.close()

    def configuration(self) -> tuple["Settings", Policy]:
        """The current settings and policy. They are validated again only when they change."""
        key = f"configuration:{zlib.crc32(repr(self._inputs()).encode(errors='replace'))}"
        known = self._validated[1] if self._validated and self._validated[0] == key else None
        if not known and (cached := self.state.get(key)):
            with suppress(TypeError, LookupError):
                known = _Configuration(dict(cached[0]), Policy(*cached[1]), *cached[2:])
        if not (known and known.is_current):
            known = self._validate()
            self.state.set(key, known)
        if not self._validated or self._validated[1] is not known:
            if self._store and known.database != self.database:
                self.close()
            self._validated, self._own = (key, known), None
        # As plain values, so that a fresh hook process does without pydantic.
        return cast("Settings", SimpleNamespace(**known.settings)), known.policy

    def secret(self, name: str) -> str:
        """A setting that is never cached, and so is read from its source each time."""
        if not (value := os.environ.get(f"HOTCOLD_{name.upper()}")):
            from hotcold.home.toml_file import read_settings

            value = read_settings(self.path).get(name, "")
        return str(value).strip()

    def close(self, *, checkpoint: bool = True) -> None:
        if self._store:
            self._store.close(checkpoint=checkpoint)
            self._store = self._db = None
            self.loaded.vectors.clear()

    def _known(self) -> _Configuration:
        if not self._validated:
            self.configuration()
        assert self._validated
        return self._validated[1]

    def _inode(self) -> int:
        try:
            return os.stat(self.store_path).st_ino
        except OSError:
            return 0

    def _inputs(self) -> list[object]:
        variables = sorted((k, os.environ[k]) for k in os.environ if k.startswith("HOTCOLD_"))
        paths = [os.path.join(self.path, name) for name in ("config.toml", "policies")]
        return [__version__, Policy._fields, variables, *map(stamp, [_SETTINGS_SOURCE, *paths])]

    def _validate(self) -> _Configuration:

        from hotcold.home import policy_file
        from hotcold.home import settings as source

        settings = source.load(self.path)
        path = policy_file.locate(settings.policy, self.path)
        path_stamp, database, user, machine = stamp(str(path)), 0, "", ""
        if url := settings.database_url:
            database = 1 + zlib.crc32(url.rpartition("@")[2].partition("?")[0].encode())
            user, machine = user_name(settings.user or source.login_name()), source.machine_name()
        values, policy = settings.model_dump(), policy_file.load(path)
        return _Configuration(values, policy, str(path), path_stamp, database, user, machine)


def _make_private(folder: str) -> None:
    """For a home that the user made themselves, perhaps to put `config.toml` in."""
    if os.name == "posix" and os.stat(folder).st_uid == os.getuid():
        os.chmod(folder, 0o700)
