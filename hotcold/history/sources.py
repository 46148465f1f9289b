"""Finds the sessions in hosts' histories, however each host keeps them."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hotcold.core import paths
from hotcold.core.errors import InputError
from hotcold.hosts import gemini, known, opencode

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MOST_BYTES = 2**29
_IN_ANY_FOLDER = ("*.jsonl", "*.jsonl.zst", "session-*.json", "opencode*.db")


class Source(NamedTuple):
    """One that is not a file of JSON Lines has a way to `unpack` it into those."""

    path: str
    written_at: float
    size: int
    unpack: Callable[[], bytes] | None = None

    def opened(self) -> AbstractContextManager[None]:
        """Within it, `path` can be read as a transcript."""
        return paths.standing_in(self.path, self.unpack()) if self.unpack else nullcontext()


def of_hosts() -> list[Source]:
    places = (host.transcripts() for host in known.ARCHIVES)
    return _in_order(path for folder, pattern in places for path in Path(folder).glob(pattern))


def find(place: Path | None) -> list[Source]:
    """With no `place`, those of every host."""
    if place is None:
        if found := of_hosts():
            return found
        places = (host.transcripts()[0] for host in known.ARCHIVES)
        raise InputError(f"There are no transcripts at {' or '.join(places)}.")
    if not place.exists():
        raise InputError(f"There are no transcripts at {place}.")
    inside = (path for pattern in _IN_ANY_FOLDER for path in place.rglob(pattern))
    return _in_order([place] if place.is_file() else inside)


def _in_order(files: Iterable[Path]) -> list[Source]:
    """Oldest first, so that a fork's copies are known."""
    found = (source for path in files if path.is_file() for source in _in_file(path.absolute()))
    return sorted(found, key=lambda source: source.written_at)


def _in_file(path: Path) -> Iterator[Source]:
    status = path.stat()
    whole = Source(str(path), status.st_mtime, status.st_size)
    if path.suffix == ".zst":
        # Under its plain name, by which it may have been read, or withheld, before it was packed.
        if not (plain := path.with_suffix("")).exists():
            yield whole._replace(path=str(plain), unpack=partial(_decompressed, path))
    elif path.suffix == ".json":
        yield whole._replace(unpack=partial(gemini.as_lines, path))
    elif path.suffix == ".db":
        try:
            sessions = opencode.sessions(path)
        except InputError:
            sessions = [("", status.st_mtime)]  # To read it then says what is wrong.
        for session, at in sessions:
            yield Source(f"{path}#{session}", at, 1, partial(opencode.as_lines, path, session))
    else:
        yield whole


def _decompressed(path: Path) -> bytes:
    try:
        with zstd.open(path) as file:
            data = file.read(_MOST_BYTES + 1)
    except (zstd.ZstdError, EOFError):
        raise InputError("it is damaged, or is not zstd") from None
    if len(data) > _MOST_BYTES:
        raise InputError(f"it unpacks to over {_MOST_BYTES // 2**20} MiB")
    return data
