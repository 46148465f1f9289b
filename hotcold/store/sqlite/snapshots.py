"""Copies of the store, in the folder beside it. Each is whole, or is not there at all."""

import os
import time
from contextlib import suppress

from hotcold.store.sqlite.database import SqliteDatabase

BEFORE_LOSS = "before-loss"
_SKEW_SECONDS = 86_400
_DRAFT = ".draft"
# A draft this old was left by a process that was killed.
_ABANDONED_SECONDS = 3600


def folder(store_path: str) -> str:
    return os.path.join(os.path.dirname(store_path), "snapshots")


def _files(store_path: str) -> list[str]:
    place = folder(store_path)
    return [os.path.join(place, name) for name in os.listdir(place)] if os.path.isdir(place) else []


def listed(store_path: str, now: float) -> list[str]:
    """Newest first, since their names start with the time. One that a wrong clock dated ahead is
    taken for the oldest."""
    found = sorted((path for path in _files(store_path) if path.endswith(".db")), reverse=True)
    return sorted(found, key=lambda path: os.path.basename(path) > _dated(now + _SKEW_SECONDS))


def set_aside(path: str) -> None:
    os.replace(path, f"{path.rpartition('Z-')[0] or path}Z-{BEFORE_LOSS}.db")


def release(store_path: str, path: str) -> str:
    """Once it has been restored, it is a snapshot like any other. Return its path."""
    if os.path.abspath(path) not in before_loss(store_path):
        return path
    os.replace(path, released := path.replace(f"Z-{BEFORE_LOSS}.db", "Z-restored.db"))
    return released


def before_loss(store_path: str) -> list[str]:
    """Those of stores that then lost their contents, newest first. They are never trimmed."""
    return sorted(taken_for(store_path, BEFORE_LOSS), reverse=True)


def _dated(now: float) -> str:
    return f"{time.strftime('%Y-%m-%dT%H%M%S', time.gmtime(now))}.{int(now % 1 * 1000):03}Z"


def drafts(store_path: str) -> list[str]:
    return [path for path in _files(store_path) if _DRAFT in os.path.basename(path)]


def take(db: "SqliteDatabase", reason: str, now: float) -> str:
    os.makedirs(folder(db.path), mode=0o700, exist_ok=True)
    return write(db, os.path.join(folder(db.path), f"{_dated(now)}-{reason}.db"))


def taken_for(store_path: str, reason: str) -> list[str]:
    """Drafts too."""
    return [path for path in _files(store_path) if f"Z-{reason}.db" in os.path.basename(path)]


def take_only(db: "SqliteDatabase", reason: str, now: float) -> None:
    """Take one in place of any taken for the same reason. Call with the write lock."""
    earlier = set(taken_for(db.path, reason))
    # Drafts go first, or attempts that are each killed while copying would fill the disk.
    _remove(earlier.intersection(drafts(db.path)))
    _remove(earlier - {take(db, reason, now)})


def _remove(paths: set[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.remove(path)


def write(db: "SqliteDatabase", path: str) -> str:
    draft = f"{path}{_DRAFT}{os.getpid()}"
    try:
        os.close(os.open(draft, os.O_CREAT | os.O_WRONLY, 0o600))
        db.copy_to(draft)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
    return path


def trim(store_path: str, budget_bytes: int, most: int, now: float) -> None:
    """Drop the oldest until the rest fit. The newest always stays."""
    total, kept = 0, before_loss(store_path)
    for place, path in enumerate(p for p in listed(store_path, now) if p not in kept):
        with suppress(FileNotFoundError):
            total += os.path.getsize(path)
            if place and (total > budget_bytes or place >= most):
                os.remove(path)
    for path in drafts(store_path):
        with suppress(FileNotFoundError):
            if os.path.getmtime(path) < time.time() - _ABANDONED_SECONDS:
                os.remove(path)
