"""Finds the periods that words name: "last week", "in May", "on 7 July 2023"."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_COUNTED = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = {name: n for n, name in enumerate(_COUNTED, 1)} | {"a": 1, "couple of": 2, "few": 3}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_CUES = frozenset(
    (*MONTHS, *(month[:3] for month in MONTHS), "sept", "today", "yesterday", "last", "past")
).union(("this", "ago", *WEEKDAYS, "天", "周", "週", "期", "月"))
# "Deploy on Friday" names no day, but "what broke on Friday" does.
_PAST = frozenset(("did", "was", "were", "had", "happened", "changed", "broke", "done", "since"))
_YEARS_BACK = 6

_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"((?:19|20)\d\d)"
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS) + "|sept"
_CALENDAR = rf"\b(?:(in|during|of|last) )?(?:{_DAY} (?:of )?)?({_MONTH})\b(?: {_DAY}\b)?(?: (?:of )?{_YEAR}\b)?"  # noqa: E501
_NUMERIC = rf"\b{_YEAR} ([01]\d)(?: ([0-3]\d))?\b|\b(?:in|during|of) {_YEAR}\b"
_RELATIVE = (
    r"\b(today|this morning|this afternoon|yesterday|last night)\b|"
    rf"\b(this|last|past) (?:(\d{{1,3}}|{'|'.join(_NUMBERS)}) )?"
    rf"(day|weekend|week|month|year|{'|'.join(WEEKDAYS)})s?\b"
    rf"|\b(\d{{1,3}}|{'|'.join(_NUMBERS)}) (day|week|month|year)s? ago\b"
)
_WEEKDAY = rf"\b({'|'.join(WEEKDAYS)})\b"
_CHINESE = (
    r"([今昨前]) 天|([上本这這]) (?:[个個] )?(?:(月)|(?:[周週]|星 期)(?: ([一二三四五六日天末]))?)"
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
    readers = [(_CALENDAR, _calendar), (_NUMERIC, _numeric), (_RELATIVE, _relative)]
    if not text.isascii():
        readers.append((_CHINESE, _chinese))
    if not _PAST.isdisjoint(words) or len(words) == 1:
        readers.append((_WEEKDAY, lambda found, today: [_weekday(found[1], today)]))
    for pattern, read in readers:
        for found in list(re.finditer(pattern, text))[:3]:
            with suppress(ValueError, OverflowError, OSError):
                if spans := read(found, today):
                    periods.spans.extend((a.timestamp(), b.timestamp()) for a, b in spans)
                    said = found[0].split()
                    periods.words.update(said, map("".join, pairwise(said)))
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
        start = today - timedelta(near in ("yesterday", "last night"))
        return [(start, start + timedelta(1))]
    if ago:
        middle = today - timedelta((_NUMBERS.get(ago) or int(ago)) * _DAYS[ago_unit])
        slack = timedelta(_DAYS[ago_unit] // 2 + (ago in ("few", "couple of")))
        return [(middle - slack, middle + slack + timedelta(1))]
    if unit in WEEKDAYS:
        return [_weekday(unit, today)]
    if unit == "weekend":
        start = _start_of("week", today) - timedelta(2)
        start += timedelta(7 * (which == "this" and today.weekday() >= 5))
        return [(start, start + timedelta(2))]
    if many or which == "past" or unit == "day":
        count = (_NUMBERS.get(many) or int(many)) if many else 1
        return [(today - timedelta(count * _DAYS[unit]), tomorrow)]
    this = _start_of(unit, today)
    if which == "this":
        return [(this, tomorrow)]
    # "Last week" is the calendar's week to some and the past seven days to others.
    end = max(this, today - timedelta(2)) if unit == "week" else this
    return [(_start_of(unit, this - timedelta(1)), end)]


def _weekday(name: str, today: datetime) -> _Span:
    start = today - timedelta((today.weekday() - WEEKDAYS.index(name)) % 7 or 7)
    return start, start + timedelta(1)


def _chinese(found: re.Match[str], today: datetime) -> list[_Span]:
    near, which, month, day = found.groups()
    if near:
        start = today - timedelta("今昨前".index(near))
        return [(start, start + timedelta(1))]
    unit = "month" if month else "week"
    start, end = _start_of(unit, today), today + timedelta(1)
    if which == "上":
        start, end = _start_of(unit, start - timedelta(1)), start
    if day:
        start += timedelta({"天": 6, "末": 5}.get(day) or "一二三四五六日".index(day))
        end = start + timedelta(1 + (day == "末"))
    return [(start, end)]


def _start_of(unit: str, day: datetime) -> datetime:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day.replace(day=1, month=1 if unit == "year" else day.month)
