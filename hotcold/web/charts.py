"""The geometry of the charts. Places are percentages, so a chart fits any width while its text
keeps its size."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from hotcold.core import times

_GRID_STEPS = 4
_WIDEST_BAR = 6.0


class Dot(NamedTuple):
    """`place` is its position in the series."""

    place: int
    x: float
    y: float


class Bar(NamedTuple):
    """`layer` counts from the bottom of its stack."""

    place: int
    layer: int
    x: float
    y: float
    width: float
    height: float


class Chart(NamedTuple):
    """`grid` holds each line's height and label; `span`, the first day and the last."""

    grid: list[tuple[float, str]]
    span: tuple[str, ...]
    dots: Sequence[Dot] = ()
    strokes: Sequence[tuple[Dot, Dot]] = ()
    bars: Sequence[Bar] = ()


def line(series: Sequence[tuple[float, float | None]], *, share: bool = False) -> Chart:
    """Of (time, value) pairs, evenly spaced. The line breaks where there is no value."""
    top = 1.0 if share else _ceiling(max((value or 0 for _, value in series), default=0))
    dots = {
        place: Dot(place, _middle(place, len(series)), round(100 * (1 - value / top), 2))
        for place, (_, value) in enumerate(series)
        if value is not None
    }
    strokes = [(dots[place - 1], dot) for place, dot in dots.items() if place - 1 in dots]
    return Chart(_grid(top, ".0%" if share else "g"), _span(series), list(dots.values()), strokes)


def bars(series: Sequence[tuple[float, Sequence[int]]]) -> Chart:
    """Of (time, stacked values) pairs."""
    top = _ceiling(max([_GRID_STEPS * 10, *(sum(values) for _, values in series)]))
    width, drawn = round(min(_WIDEST_BAR, 72 / max(1, len(series))), 2), []
    for place, (_, values) in enumerate(series):
        x, y = round(_middle(place, len(series)) - width / 2, 2), 100.0
        for layer, value in enumerate(values):
            height = round(100 * value / top, 2)
            y = round(y - height, 2)
            drawn += [Bar(place, layer, x, y, width, height)] if value else []
    return Chart(_grid(top, ",.0f"), _span(series), bars=drawn)


def _middle(place: int, places: int) -> float:
    return round(100 * (place + 0.5) / places, 2)


def _ceiling(highest: float) -> float:
    """The least top of the scale that gives round grid lines."""
    if highest <= 0:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(highest / _GRID_STEPS))
    tops = (_GRID_STEPS * unit * step for step in (1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10, 20))
    return next(top for top in tops if top >= highest)


def _grid(top: float, style: str) -> list[tuple[float, str]]:
    shares = (step / _GRID_STEPS for step in range(_GRID_STEPS + 1))
    return [(100 * (1 - share), format(top * share, style)) for share in shares]


def _span(series: Sequence[tuple[float, object]]) -> tuple[str, ...]:
    return (times.day(series[0][0]), times.day(series[-1][0])) if series else ()
