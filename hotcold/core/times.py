"""Reads times as people type them, and writes them. A time with no zone is local."""

import re
import time
from datetime import UTC, datetime, timedelta

from hotcold.core import dates
from hotcold.core.errors import InputError
from hotcold.core.model import quoted

DAY = 86_400.0
_UNITS = {"h": DAY / 24, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}
_AGO = r"(\d{1,5}) ?(h|d|w|mo|y)(?:ours?|ays?|eeks?|nths?|ears?)?(?: ago)?"
_CLOCK = (
    r"(?i)(?<![ T])[ T]++(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)?"
    r" ?([ap]m)? ?(z|utc|gmt|[+-]\d\d:?\d\d)?$"
)
_LATEST = 32_503_680_000  # The year 3000. Larger numbers are milliseconds.


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat().replace("+00:00", "Z")


def utc_offset(moment: float) -> int:
    return time.localtime(moment).tm_gmtoff


def day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def minute(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def parse_time(name: str, value: object, now: float, *, end: bool = False) -> float:
    """Return Unix seconds. With `end`, return the first moment after the time or day named."""
    text = " ".join(str(value).split())
    try:
        moment = _moment(text, now, end)
        if 0 <= moment < _LATEST:
            return moment
    except _AmbiguousError:
        problem = "could be day first or month first"
    except (ValueError, OverflowError, OSError):
        problem = "is not a time"
    else:
        problem = "is outside the years 1970 to 2999"
    raise InputError(f"{name} {quoted(value)} {problem}. Write it as 2026-05-31, or as 7d for ago.")


class _AmbiguousError(ValueError):
    pass


def _moment(text: str, now: float, end: bool) -> float:
    if ago := re.fullmatch(_AGO, text.lower()):
        return now - int(ago[1]) * _UNITS[ago[2]]
    if re.fullmatch(r"\d{9,14}(\.\d+)?", text):
        return float(text) if float(text) < _LATEST else float(text) / 1000
    clock = re.search(_CLOCK, text)
    date, after = _period(text[: clock.start()] if clock else text, now)
    if not clock:
        return (after if end else date).timestamp()
    hours, minutes, seconds, fraction, half, zone = clock.groups("")
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    offset = "Z" if zone.isalpha() else zone
    spelt = f"{date:%Y-%m-%d}T{hour:02}:{minutes}:{seconds or '00'}{fraction}{offset}"
    return datetime.fromisoformat(spelt).timestamp() + 1e-6 * end


def _period(text: str, now: float) -> tuple[datetime, datetime]:
    """Its start, and the first moment after it."""
    words = re.findall(r"[^\s,./-]+", text.lower())
    if words[2:] and words[0].startswith(tuple(name[:3] for name in dates.WEEKDAYS)):
        del words[0]
    if len(words) == 3 and all(map(str.isdigit, words)):
        first, second, third = map(int, words)
        if len(words[0]) == 4:
            date = datetime(first, second, third)
        elif len(words[2]) != 4:
            raise ValueError(text)
        elif first != second and max(first, second) <= 12:
            raise _AmbiguousError
        else:
            date = datetime(third, min(first, second), max(first, second))
    elif (named := dates.find(words, now)).spans and named.words.issuperset(words):
        start, end = map(datetime.fromtimestamp, named.spans[0])
        return start, end
    else:
        date = datetime.fromisoformat(text)
    return date, date + timedelta(1)
