"""Files: the names by which notes know them, where the bundled ones are, and writing one whole."""

import io
import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import BinaryIO

_STANDING_IN: dict[str, bytes] = {}
_PACKAGE = os.path.dirname(os.path.dirname(__file__))


def relative_path(path: str, checkout: str | None) -> str:
    """A file's name as it is stored: with forward slashes, from the project's top if inside it."""
    path = path.strip()
    if checkout and os.path.isabs(path) and "\0" not in path:
        real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        path = real.removeprefix(checkout + os.sep) if real.startswith(checkout + os.sep) else path
    return posixpath.normpath(path.replace("\\", "/"))


def tails(path: str) -> list[str]:
    """A note names a file by its whole path or by any tail of it."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def claude_code_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def transcript_size(path: str) -> int:
    """Zero if there is no such file: the host creates it some time after the session starts."""
    if path in _STANDING_IN:
        return len(_STANDING_IN[path])
    return os.path.getsize(path) if os.path.isfile(path) else 0


def open_transcript(path: str) -> BinaryIO:
    return io.BytesIO(_STANDING_IN[path]) if path in _STANDING_IN else open(path, "rb")


@contextmanager
def standing_in(path: str, lines: bytes) -> Iterator[None]:
    """For a transcript that was unpacked. It stays in memory, since it may hold secrets."""
    _STANDING_IN[path] = lines
    try:
        yield
    finally:
        _STANDING_IN.pop(path, None)


def stamp(path: str) -> list[int]:
    """Changes when the file does. Empty if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_mtime_ns, status.st_size]


def write_whole(path: str, data: bytes, *, durable: bool = False) -> None:
    """A reader sees the old file or the new. It keeps its mode; a new one is its owner's alone."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    draft = f"{path}.draft{os.urandom(4).hex()}"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.remove(draft)
        raise


def bundled(name: str) -> str:
    """`policies` or `resources`: inside the package in a wheel, and beside it in a checkout."""
    inside = os.path.join(_PACKAGE, name)
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(_PACKAGE), name)


@cache
def resource(name: str) -> str:
    with open(os.path.join(bundled("resources"), name), encoding="utf-8") as file:
        return file.read().strip()
