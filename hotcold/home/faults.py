"""Keeps what went wrong in a hook until the next session start can tell the user.

It is a plain file, because the store or the cache may be the thing that failed.
"""

import json
import os
import time
from contextlib import suppress

from hotcold.core import text, times
from hotcold.core.errors import HotcoldError
from hotcold.core.text.redact import redact


def describe(error: BaseException) -> str:
    if isinstance(error, HotcoldError | OSError):
        return text.clip(text.one_line(redact(str(error))), 300)
    return f"Unexpected {type(error).__name__}."


def report(home: str, event: str, error: BaseException) -> None:
    """To the log, and to the user at the next start."""
    # structlog takes longer to import than a hook takes to run.
    from hotcold.home import logs

    record(home, describe(error), time.time())
    logs.log_failure(home, event, error)


def record(home: str, reason: str, now: float) -> None:
    since, failures, _ = _read(home) or (now, 0, "")
    with suppress(OSError):
        os.makedirs(home, mode=0o700, exist_ok=True)
        with open(_path(home), "w", encoding="utf-8") as file:
            json.dump([since, failures + 1, reason], file)


def pending(home: str) -> str | None:
    """One line that says since when, why, and what to run."""
    if not (fault := _read(home)):
        return None
    since, failures, reason = fault
    return (
        f"hotcold: {text.count(failures, 'hook')} failed since {times.minute(since)}. "
        f"{reason} Run `hotcold doctor`."
    )


def clear(home: str) -> None:
    with suppress(OSError):
        os.remove(_path(home))


def _path(home: str) -> str:
    return os.path.join(home, "fault.json")


def _read(home: str) -> tuple[float, int, str] | None:
    try:
        with open(_path(home), encoding="utf-8") as file:
            since, failures, reason = json.load(file)
        return float(since), int(failures), str(reason)
    except (OSError, ValueError, TypeError):
        return None
