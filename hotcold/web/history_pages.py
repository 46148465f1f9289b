"""The pages about past sessions: the timeline, and one session."""

from typing import Any

from hotcold.core.errors import InputError
from hotcold.core.filters import OPTIONS
from hotcold.reports import session_page, timeline
from hotcold.web.paging import PAGE_SIZE, Paging, Query, Values, by_label, offset_of
from hotcold.workspace import Workspace

_FILTERS = ("since", "until", "branch", "file")
_TURNS_A_PAGE = 100


def timeline_page(ws: Workspace, query: Query) -> Values:
    given = {name: query[name] for name in ("q", "host", *_FILTERS) if query.get(name, "").strip()}
    values = {
        "given": given,
        "options": {name: OPTIONS[name] for name in _FILTERS},
        "hosts": timeline.hosts(ws),
    }
    wanted: Any = {name: given.get(name) for name in _FILTERS}
    try:
        offset, words, host = offset_of(query), given.get("q", ""), given.get("host", "")
        found = timeline.find(ws, wanted, PAGE_SIZE, offset, words=words, host=host)
    except InputError as error:
        # Shown under the form, which keeps what was typed.
        return values | {"problem": str(error)}
    paging = Paging.of(found.total, offset, PAGE_SIZE, given)
    return values | {"problem": None, "sessions": found.entries[::-1], "paging": paging}


def one_session(ws: Workspace, query: Query) -> Values:
    """`at` is a turn, whose page is shown."""
    record = session_page.of(ws, key := query.get("id", ""))
    labels = [f"m{number}" for number in record.turn_ids]
    offset = offset_of(query)
    if query.get("at") in labels:
        offset = labels.index(query["at"]) // _TURNS_A_PAGE * _TURNS_A_PAGE
    return record._asdict() | {
        "turns": list(ws.visible(record.turn_ids[offset : offset + _TURNS_A_PAGE]).values()),
        "known": by_label(ws, [*record.given, *record.used, *record.saved]),
        "paging": Paging.of(len(labels), offset, _TURNS_A_PAGE, {"id": key}),
    }
