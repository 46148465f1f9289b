"""The regular expressions of guards. None can stall: each use raises `TimeoutError` in time."""

import math
import re
import warnings
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_SECONDS = 0.1
# Counted repeats are unrolled when an expression is compiled, and nested ones multiply.
_MOST_REPEATS = 10_000


def fault(expression: str) -> str | None:
    """Why it cannot be used, if it cannot."""
    counts = re.findall(r"\{0*([0-9]+)(?:,[0-9]*)?\}", expression)
    if math.prod(max(1, int(count)) for count in counts) > _MOST_REPEATS:
        return f"its counted repeats come to more than {_MOST_REPEATS:,}"
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(expression)
        _compiled(expression, re.DOTALL)
    # The two libraries have errors of their own, and some inputs raise plainer ones.
    except Exception as error:  # noqa: BLE001
        return str(error)
    return None


def starts(expression: str, command: str) -> bool:
    """A command's words may have new lines, as a commit's message does, and `.` matches those."""
    return bool(_compiled(expression, re.DOTALL).match(command, timeout=_SECONDS))


def is_in(expression: str, command: str) -> bool:
    return bool(_compiled(expression, re.DOTALL).search(command, timeout=_SECONDS))


def count(expression: str, lines: str) -> int:
    return len(_compiled(expression, re.MULTILINE).findall(lines, timeout=_SECONDS))


@lru_cache(maxsize=2000)
def _compiled(expression: str, flags: int) -> "regex.Pattern[str]":
    import regex  # `re` has no timeout. Most hooks have no guard, and need not load this.

    return regex.compile(expression, flags)
