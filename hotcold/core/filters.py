"""What a search or a listing can be narrowed by.

The tools, the commands, the dashboard and the library all take their filters from `OPTIONS`. A new
one needs its entries here, its condition in `store/filters.py`, and its line in the reference.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypedDict

from hotcold.core import fields, model, times
from hotcold.core.options import Option, refuse_others
from hotcold.core.paths import relative_path

SEARCH_SCOPES = (*model.SCOPES, "all")


class Wanted(TypedDict, total=False):
    """The filters as a caller gives them."""

    memory_type: str | None
    tags: Iterable[str] | None
    file: str | None
    since: str | float | None
    until: str | float | None
    min_importance: int | None
    scope: str | None
    branch: str | None


OPTIONS = {
    "memory_type": Option(
        "Type", "", choices=model.MEMORY_TYPES, flags=("--type", "--memory-type")
    ),
    "tags": Option(
        "Tags", "All must match.", "list", "api, billing", flags=("--tag", "--tags", "-t")
    ),
    "file": Option(
        "File or folder",
        "About this file or folder.",
        example="src/cart.py",
        flags=("--file", "-f"),
    ),
    "since": Option("Since", "Saved on or after: 2026-05-31, or 7d.", example="7d or 2026-05-31"),
    "until": Option("Until", "Saved on or before.", example="yesterday"),
    "min_importance": Option("Least importance", "1 to 5.", "number"),
    "scope": Option("Scope", "all adds other projects.", choices=SEARCH_SCOPES),
    "branch": Option("Branch", "From sessions on this branch.", example="fix/refunds"),
}


class Filters(NamedTuple):
    """The filters once checked, as the store takes them. `until` is exclusive."""

    scope_ids: Sequence[int]
    memory_types: Sequence[str] = ()
    tags: Sequence[str] = ()
    file: str | None = None
    since: float | None = None
    until: float | None = None
    min_importance: int | None = None
    session: str | None = None
    statuses: Sequence[str] = ("active",)
    author: str | None = None
    branch: str | None = None


def checked(
    wanted: Wanted, scope_ids: Callable[[str | None], list[int]], checkout: str | None, now: float
) -> Filters:
    refuse_others(wanted, OPTIONS)
    scope, path = wanted.get("scope"), fields.label("file", wanted.get("file"))
    since, until, least = wanted.get("since"), wanted.get("until"), wanted.get("min_importance")
    types = fields.items("memory_type", wanted.get("memory_type"), 20)
    return Filters(
        scope_ids(model.choice("scope", scope, SEARCH_SCOPES) if scope else None),
        memory_types=tuple(map(fields.memory_type, types)),
        tags=fields.tags(wanted.get("tags")),
        file=relative_path(path, checkout) if path else None,
        branch=fields.label("branch", wanted.get("branch")),
        since=times.parse_time("since", since, now) if since else None,
        until=times.parse_time("until", until, now, end=True) if until else None,
        min_importance=None if least is None else fields.importance(least, "min_importance"),
    )
