"""Lays out the memories around one as a tree: a column for each link away, a row for each."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hotcold.store.links import Link

_WIDTH, _HEIGHT, _MARGIN = 204, 68, 6
_GAP, _LINE, _STEM = 130, 18, 16


class Box(NamedTuple):
    id: int
    x: float
    y: float
    width: int = _WIDTH
    height: int = _HEIGHT


class Arrow(NamedTuple):
    """`x` and `y` are the middle of its label. One that is no branch of the tree has no `path`."""

    link: Link
    path: str = ""
    x: float = 0
    y: float = 0


class Drawing(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]


def around(centre: int, links: Sequence[Link]) -> Drawing:
    between: defaultdict[int, dict[int, list[Link]]] = defaultdict(dict)
    for link in links:
        for ours, theirs in ((link.from_id, link.to_id), (link.to_id, link.from_id)):
            between[ours].setdefault(theirs, []).append(link)
    parents, queue = {centre: 0}, [centre]
    for number in queue:
        queue += [other for other in between[number] if other not in parents]
        parents |= {other: number for other in between[number] if other not in parents}
    boxes, arrows = list[Box](), dict[Link, Arrow]()

    def place(number: int, x: float, y: float) -> float:
        """Returns the first height below it and all that hang from it."""
        boxes.append(box := Box(number, x, y))
        bottom = y
        for child in (other for other in between[number] if parents[other] == number):
            joining, left = between[number][child], x + _WIDTH + _GAP
            for row, link in enumerate(joining):
                arrows[link] = _branch(link, box, left, bottom, bottom + (row + 1) * _LINE)
            rows = bottom + (len(joining) + 1) * _LINE
            bottom = max(rows, place(child, left, bottom))
        return max(bottom, y + _HEIGHT + 2 * _MARGIN)

    height = place(centre, _MARGIN, _MARGIN)
    drawn = [arrows.get(link) or Arrow(link) for link in links if link.from_id in parents]
    return Drawing(max(box.x for box in boxes) + _WIDTH + _MARGIN, height, boxes, drawn)


def _branch(link: Link, parent: Box, left: float, top: float, y: float) -> Arrow:
    """To a box at `left` and `top`, with its label above `y`."""
    right, start, end = parent.x + _WIDTH, parent.y + _LINE, min(y, top + _HEIGHT - _MARGIN)
    turns = [(right + _STEM, start), (right + _STEM, y), (left - _STEM, y)]
    points = [(right, start), *turns, (left, end)]
    ordered = points if link.from_id == parent.id else points[::-1]
    path = "M" + "L".join(f"{across} {down}" for across, down in ordered)
    return Arrow(link, path, (right + _STEM + left) / 2, y - _LINE / 2)
