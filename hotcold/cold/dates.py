"""Finds the periods that a query names: "last week", "in May", "on 7 July 2023"."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_CUES = frozenset(
    (*MONTHS, *(month[:3] for month in MONTHS), "sept", "today", "yesterday", "last", "past")
).union(("this", "ago"))
_YEARS_BACK = 6

_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"((?:19|20)\d\d)"
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS) + "|sept"
_CALENDAR = rf"\b(?:(in|during|of|last) )?(?:{_DAY} (?:of )?)?({_MONTH})\b(?: {_DAY}\b)?(?: (?:of )?{_YEAR}\b)?"  # noqa: E501
_NUMERIC = rf"\b{_YEAR} ([01]\d)(?: ([0-3]\d))?\b|\b(?:in|during|of) {_YEAR}\b"
_RELATIVE = (
    rf"\b(today|yesterday)\b|\b(this|last|past) (?:(\d{{1,3}}|{'|'.join(_NUMBERS)}) )?"
    rf"(day|week|month|year|{'|'.join(_WEEKDAYS)})s?\b"
    rf"|\b(\d{{1,3}}|{'|'.join(_NUMBERS)}) (day|week|month|year)s? ago\b"
)

_Span = tuple[datetime, datetime]


class Periods(NamedTuple):
    """`spans` are Unix seconds, end excluded. `words` are the words that named them."""

    spans: list[tuple[float, float]]
    words: set[str]


def find(words: list[str], now: float) -> Periods:
    periods = Periods([], set())
    if _CUES.isdisjoint(words) and not any(len(w) == 4 and w.isdigit() for w in words):
        return periods
    text = " ".join(words)
    today = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, read in ((_CALENDAR, _calendar), (_NUMERIC, _numeric), (_RELATIVE, _relative)):
        for found in list(re.finditer(pattern, text))[:3]:
            with suppress(ValueError, OverflowError, OSError):
                if spans := read(found, today):
                    periods.spans.extend((a.timestamp(), b.timestamp()) for a, b in spans)
                    periods.words.update(found[0].split())
                    text = text.replace(found[0], "")
    return periods


def _span(year: int, month: int | None, day: str | None) -> _Span:
    if not month:
        return datetime(year, 1, 1), datetime(year + 1, 1, 1)
    start = datetime(year, month, int(day or 1))
    return start, start + timedelta(1) if day else datetime(year + month // 12, month % 12 + 1, 1)


def _calendar(found: re.Match[str], today: datetime) -> list[_Span]:
    preposition, before, name, after, year = found.groups()
    day = before or after
    # Alone, these are more often other words: "it may fail", "dec" for decimal.
    if (name in ("may", "march") or name not in MONTHS) and not (preposition or day or year):
        return []
    month = [full[:3] for full in MONTHS].index(name[:3]) + 1
    if year:
        return [_span(int(year), month, day)]
    spans = [_span(today.year - back, month, day) for back in range(_YEARS_BACK)]
    past = [span for span in spans if span[0] <= today]
    return past[:1] if preposition == "last" else past


def _numeric(found: re.Match[str], today: datetime) -> list[_Span]:
    year, month, day, year_alone = found.groups()
    return [_span(int(year or year_alone), int(month) if month else None, day)]


def _relative(found: re.Match[str], today: datetime) -> list[_Span]:
    near, which, many, unit, ago, ago_unit = found.groups()
    tomorrow = today + timedelta(1)
    if near:
        start = today - timedelta(near == "yesterday")
        return [(start, start + timedelta(1))]
    if ago:
        middle = today - timedelta((_NUMBERS.get(ago) or int(ago)) * _DAYS[ago_unit])
        slack = timedelta(_DAYS[ago_unit] // 2 + (ago == "few"))
        return [(middle - slack, middle + slack + timedelta(1))]
    if unit in _WEEKDAYS:
        start = today - timedelta((today.weekday() - _WEEKDAYS.index(unit)) % 7 or 7)
        return [(start, start + timedelta(1))]
    if many or which == "past" or unit == "day":
        count = (_NUMBERS.get(many) or int(many)) if many else 1
        return [(today - timedelta(count * _DAYS[unit]), tomorrow)]
    this = _start_of(unit, today)
    if which == "this":
        return [(this, tomorrow)]
    # "Last week" is the calendar's week to some and the past seven days to others.
    end = max(this, today - timedelta(2)) if unit == "week" else this
    return [(_start_of(unit, this - timedelta(1)), end)]


def _start_of(unit: str, day: datetime) -> datetime:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day.replace(day=1, month=1 if unit == "year" else day.month)
