"""What the pages have in common: their query, and cutting a list into pages."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from hotcold.cold import recall
from hotcold.core.model import Memory, parse_id, whole_number
from hotcold.workspace import Workspace

Query = Mapping[str, str]
Values = dict[str, Any]

PAGE_SIZE = 25


class Paging(NamedTuple):
    """`query` is what the other pages must repeat. `total` is given where it is known."""

    offset: int
    shown: int
    more: bool
    query: dict[str, str]
    size: int = PAGE_SIZE
    total: int | None = None

    @classmethod
    def of(cls, total: int, offset: int, size: int, query: dict[str, str]) -> "Paging":
        shown = max(0, min(size, total - offset))
        return cls(offset, shown, offset + size < total, query, size, total)


def paged(rest: list[Any], offset: int, size: int = PAGE_SIZE) -> tuple[list[Any], Paging]:
    """`rest` begins at the offset."""
    page = rest[:size]
    return page, Paging(offset, len(page), len(rest) > size, {}, size)


def offset_of(query: Query) -> int:
    return whole_number("offset", query.get("offset") or 0, 0, recall.MAX_OFFSET)


def by_label(ws: Workspace, labels: Iterable[str]) -> dict[str, Memory]:
    return {memory.label: memory for memory in ws.visible(set(map(parse_id, labels))).values()}
