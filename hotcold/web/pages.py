"""What each page shows. Nothing here changes a memory or the ledger."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from hotcold.cold import graph, recall
from hotcold.core import text
from hotcold.core.errors import InputError, NotFoundError
from hotcold.core.filters import OPTIONS
from hotcold.core.model import STATUSES, choice, whole_number
from hotcold.core.project import Project
from hotcold.history import episodes
from hotcold.hot.block import Context
from hotcold.notes import approval, deferred, review
from hotcold.notes.sharing import following, standing, writing
from hotcold.reports import browsing, conversations, rules, session_page, status, tidy, trends, why
from hotcold.web import charts, forms, history_pages, layout
from hotcold.web.paging import PAGE_SIZE, Paging, Query, Values, by_label, offset_of, paged
from hotcold.workspace import Workspace

_SHORT_PAGE = 10
_NARROWING = (*OPTIONS, "status", "mode")


def build(ws: Workspace, query: Query) -> tuple[str, Values]:
    """The template that the address names, and its values."""
    name = query["page"] or "hot"
    if name not in _PAGES:
        raise NotFoundError("There is no such page.")
    return name, _PAGES[name](ws, query)


def own_project(ws: Workspace, query: Query) -> Workspace:
    """A memory's or a session's page is shown in its own project, whichever led to it."""
    if query["page"] == "session":
        return session_page.its_project(ws, query.get("id", ""))
    return ws.beside(ws.require(query.get("id", ""))) if query["page"] == "memory" else ws


def frame(ws: Workspace, start: Project) -> Values:
    """What surrounds every page. `start` is where the dashboard was started."""
    projects = browsing.menu(ws, start)
    names = {project.id: project.name for project in projects}
    return {
        "project": names[ws.project_id()],
        "project_id": ws.project_id(),
        "projects": projects,
        "names": names,
        "scope_ids": ws.scope_ids(),
        "agent": ws.agent,
        "mode": ws.mode,
        "waiting": browsing.count_waiting(ws),
    }


def _hot(ws: Workspace, query: Query) -> Values:
    context, sessions, offset = Context(ws), trends.spending(ws), offset_of(query)
    block, uses = context.block(), sum(session.uses for session in sessions)
    left_out = sorted(context.left_out, key=lambda c: (not c.memory.pinned, -c.score, -c.memory.id))
    page, paging = paged(left_out[offset:], offset, size=_SHORT_PAGE)
    return {
        "shown": status.in_block(ws, context),
        "slots_used": len(context.hot),
        "sizes": context.sizes(),
        "left_out": page,
        "number_left_out": len(left_out),
        "paging": paging,
        "restated": context.restated,
        "warning": context.pin_warning(),
        "block": block,
        "used": text.width(block),
        "settings": ws.settings,
        "policy": ws.policy.name,
        "sessions": len(sessions),
        "hit_rate": sum(session.hits for session in sessions) / uses if uses else None,
    }


def _search(ws: Workspace, query: Query) -> Values:
    given = {name: query[name] for name in ("q", *_NARROWING) if query.get(name, "").strip()}
    values = {
        "given": given,
        "options": OPTIONS,
        "narrowed": sum(name in given for name in _NARROWING),
    }
    try:
        offset = offset_of(query)
        wanted: Any = {name: given.get(name) for name in OPTIONS}
        filters = recall.narrowed(ws, wanted)._replace(
            statuses=[choice("status", given.get("status", "active"), STATUSES)]
        )
        words, mode = given.get("q", ""), given.get("mode")
        results = recall.recall(ws, words, filters, mode=mode, limit=PAGE_SIZE, offset=offset)
    except InputError as error:
        # Shown under the form, which keeps what was typed.
        return values | {"problem": str(error)}
    return values | {
        "problem": None,
        "results": results,
        "items": conversations.page(ws, results, math.inf).items,
        "claims": Context(ws).claims(),
        "paging": Paging(offset, len(results.hits), results.next_offset is not None, given),
    }


def _memory(ws: Workspace, query: Query) -> Values:
    profile = browsing.profile(ws, query.get("id", ""))
    return profile._asdict() | {
        "form": forms.editable(profile.memory),
        "version": forms.version(profile.memory),
        "steps": why.arithmetic(profile.place),
        "can_share": writing.can_share(ws, profile.memory),
        "shared": standing.of(ws, profile.memory) if profile.memory.shared_as else None,
        "chart": charts.line([(each.at, each.score) for each in profile.salience]),
    }


def _review(ws: Workspace, query: Query) -> Values:
    offset = offset_of(query)
    page, paging = paged(review.pending(ws, PAGE_SIZE + 1, offset), offset)
    replaced = {note.id: approval.replaced(ws, note) for note in page}
    return {"candidates": page, "replaced": replaced, "paging": paging}


def _rules(ws: Workspace, query: Query) -> Values:
    checked = sorted(rules.guarded(ws), key=lambda r: (r["mode"] != "waiting", -r["stopped"]))
    offset, found = offset_of(query), [*checked, *rules.unguarded(ws)]
    page = found[offset : offset + 2 * PAGE_SIZE]
    return {
        "rules": page,
        "known": by_label(ws, (rule["id"] for rule in page)),
        "totals": rules.totals(checked),
        "modes": rules.MODES,
        "paging": Paging.of(len(found), offset, 2 * PAGE_SIZE, {}),
    }


def _tidy(ws: Workspace, query: Query) -> Values:
    offset, found = offset_of(query), tidy.items(ws)
    page, paging = paged(found[offset:], offset)
    labels = [label for item in page for label in item.ids if label[0] == "m"]
    return {"items": page, "kinds": tidy.KINDS, "known": by_label(ws, labels), "paging": paging}


def _shared(ws: Workspace, query: Query) -> Values:
    offset, problems = offset_of(query), following.follow(ws)
    found = sorted(standing.of_notes(ws), key=lambda each: not each.state)
    page, paging = paged(found[offset:], offset)
    problems = [*problems, *standing.without_a_note(ws, found, problems)]
    return {"notes": page, "problems": problems, "paging": paging}


def _work(ws: Workspace, query: Query) -> Values:
    offset, words = offset_of(query), query.get("q", "")
    page, paging = paged(episodes.find(ws, words, offset + PAGE_SIZE + 1)[offset:], offset)
    tasks = deferred.listed(ws, closed_too=True)
    closed = sorted((t for t in tasks if t.status != "open"), key=lambda t: -(t.closed_at or 0))
    return {
        "episodes": page,
        "paging": paging._replace(query={"q": words}),
        "tasks": [task for task in tasks if task.status == "open"],
        "closed": closed[:PAGE_SIZE],
    }


def _graph(ws: Workspace, query: Query) -> Values:
    centre, depth, problem = None, None, None
    try:
        if query.get("depth"):
            depth = whole_number("depth", query["depth"], 1, graph.MAX_DEPTH)
        if query.get("around", "").strip():
            centre = ws.require(query["around"])
    except (InputError, NotFoundError) as error:
        # Shown under the form, above the whole graph.
        problem = str(error)
    found = browsing.link_map(ws, centre, depth)
    ends = Counter(end for link in found.links for end in (link.from_id, link.to_id))
    middle = centre.id if centre else max(ends, key=lambda n: (ends[n], n), default=0)
    return found._asdict() | {
        "centre": centre,
        "problem": problem,
        "max_depth": graph.MAX_DEPTH,
        "drawing": layout.around(middle, found.links),
        "claims": Context(ws).claims(),
    }


def _usage(ws: Workspace, query: Query) -> Values:
    sessions = trends.spending(ws)
    return {
        "report": status.hot_tier(ws),
        "sessions": sessions,
        "stops": rules.in_sessions(ws, {session.key for session in sessions}),
        "rolling": trends.ROLLING_SESSIONS,
        "hits": charts.line([(s.at, s.hit_rate) for s in sessions], share=True),
        "spent": charts.bars(
            [(s.at, (s.hot_chars, s.other_chars, s.frame_chars)) for s in sessions]
        ),
    }


_PAGES: dict[str, Callable[[Workspace, Query], Values]] = {
    "hot": _hot,
    "search": _search,
    "memory": _memory,
    "review": _review,
    "tidy": _tidy,
    "shared": _shared,
    "rules": _rules,
    "timeline": history_pages.timeline_page,
    "session": history_pages.one_session,
    "work": _work,
    "graph": _graph,
    "usage": _usage,
}
