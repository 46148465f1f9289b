"""Searches the cold tier."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hotcold.cold import graph, lookups, other_projects, search, semantic
from hotcold.cold.query import Query, Tuning
from hotcold.cold.snippet import snippet
from hotcold.core import model, text
from hotcold.core.errors import InputError, ProviderError
from hotcold.core.filters import Filters, Wanted, checked
from hotcold.core.model import Memory
from hotcold.core.text.terms import content_terms
from hotcold.workspace import Workspace, ledger

MAX_OFFSET = 100_000
_BY_WORDS = "The local ranker answered, by words alone."


class Hit(NamedTuple):
    """`matched` is false for one that only fills the page. `via` is the link that brought it."""

    memory: Memory
    snippet: str
    score: float = 0.0
    signals: dict[str, float] | None = None
    matched: bool = True
    via: str | None = None


class Results(NamedTuple):
    """`next_offset` is where the following page starts, if there is one.

    `notices` say how the query was answered, where that is not plain: without a model that failed,
    say. `hints` say where else to look, if little matched. `weights` are the query's terms.
    A listing `is_flat`. What a query names, as a file or a day, is not ranked.
    """

    hits: list[Hit]
    next_offset: int | None
    corrected: dict[str, str]
    notices: Sequence[str] = ()
    hints: Sequence[str] = ()
    weights: Mapping[str, float] = {}
    filters: Filters = Filters(())
    is_flat: bool = False
    is_ranked: bool = False


def narrowed(
    ws: Workspace, wanted: Wanted, *, session: str | None = None, superseded: bool = False
) -> Filters:
    return checked(wanted, ws.scope_ids, ws.project.checkout, ws.now)._replace(
        session=session or None, statuses=("active", "superseded") if superseded else ("active",)
    )


def recall(
    ws: Workspace,
    query: str,
    filters: Filters,
    *,
    mode: str | None = None,
    limit: int = 10,
    offset: int = 0,
    expand_relations: bool = False,
    deep: bool = False,
    tuning: Tuning = Tuning(),  # noqa: B008
) -> Results:
    query = text.well_formed(model.within("query", query, model.MAX_QUERY)).strip()
    mode = model.choice("mode", mode or ws.settings.recall_mode, model.MODES)
    limit = model.whole_number("limit", limit, 1, model.MAX_PAGE)
    offset = model.whole_number("offset", offset, 0, MAX_OFFSET)
    weights: dict[str, float] = {}
    corrected: dict[str, str] = {}
    notices: list[str] = []
    if query:
        request = search.Request(query, filters, mode, ws.now, tuning)
        found, weights, corrected = _answer(ws, request, offset + limit + 1, deep, notices)
        found = _on_branch(ws, request, offset + limit + 1, found)
        found = found[offset:]
    else:
        found = [search.Found(m.id) for m in ws.store.memories.newest(filters, limit + 1, offset)]
    memories = ws.store.memories.get(item.id for item in found[:limit])
    hits = [
        Hit(memory, snippet(memory.content, weights), *item[1:])
        for item in found[:limit]
        if (memory := memories.get(item.id))
    ]
    # The words that are known include those of talk that is someone else's to read.
    shown = " ".join(hit.memory.content for hit in hits).casefold()
    corrected = {old: new for old, new in corrected.items() if new in shown}
    if expand_relations:
        hits += _linked(ws, hits, weights)[:limit]
    ledger.note_shown(ws, "listed", {hit.memory.id: 0 for hit in hits})
    hints = []
    if not (offset or _are_convincing(hits, query, corrected)):
        hints.append(other_projects.near_name(ws))
        if query and list(filters.scope_ids) == ws.scope_ids():
            hints.append(other_projects.matches(ws, request))
    following = offset + limit if found[limit:] else None
    is_flat = mode == "exploratory" or not (query or filters.file or filters.branch)
    is_ranked = any(hit.signals for hit in hits)
    told = notices, list(filter(None, hints))
    return Results(hits, following, corrected, *told, weights, filters, is_flat, is_ranked)


def _are_convincing(hits: list[Hit], query: str, corrected: dict[str, str]) -> bool:
    """One or two that each lack some of the query may be chance, with the answer elsewhere."""
    asked = content_terms(query) - content_terms(" ".join(corrected))
    matched = [hit for hit in hits if hit.matched]
    whole = (not h.signals or asked <= content_terms(h.memory.content[:5000]) for h in matched)
    return len(matched) > 2 or any(whole)


def _on_branch(
    ws: Workspace, request: search.Request, wanted: int, found: list[search.Found]
) -> list[search.Found]:
    """The work on a branch that the query names comes first, unless the name is a plain word."""
    branch, rest = lookups.branch_in(ws, request.text, request.filters)
    if not branch:
        return found
    there = request.filters._replace(branch=branch)
    work = _search(ws, request._replace(text=rest, filters=there), wanted, [])[0] if rest else []
    for kinds in () if work else (("episodic",), there.memory_types):
        if not there.memory_types or set(kinds) <= set(there.memory_types):
            ids = ws.store.search.oldest(there._replace(memory_types=kinds), wanted)
            work += [search.Found(number, signals={"branch": 1.0}) for number in ids]
    matched = [item for item in found if item.matched] if request.text.isalnum() else []
    return list({item.id: item for item in (*matched, *work, *found)[::-1]}.values())[::-1]


def _answer(
    ws: Workspace, request: search.Request, wanted: int, deep: bool, notices: list[str]
) -> tuple[list[search.Found], dict[str, float], dict[str, str]]:
    """What was found, the weight of each term that was looked for, and the corrected words."""
    query, filters = request.text, request.filters
    ids, notice = lookups.look_up(ws, query, filters, wanted)
    notices += filter(None, [notice])
    if ids is not None:
        return list(map(search.Found, ids)), dict.fromkeys(content_terms(query), 1.0), {}
    named = lookups.named(ws, query, filters)
    found, understood = (_deeply if deep else _search)(ws, request, wanted, notices)
    # A deep search's results have signals of their own.
    signals = [item.signals or {} for item in found if item.matched]
    if signals and not any(s.get("words", 1) or "date" in s or "author" in s for s in signals):
        if named:
            found = [item for item in found if not item.matched]
        else:
            notices.append("No word of the query matched. These are only the nearest in meaning.")
    found = [*map(search.Found, named), *(item for item in found if item.id not in named)]
    weights = {t: w for slot in understood.slots for t, w in slot.weights.items()}
    return found, weights, understood.corrected


def _search(
    ws: Workspace, request: search.Request, wanted: int, notices: list[str]
) -> tuple[list[search.Found], Query]:
    if request.tuning.meaning and not any(n.startswith(_BY_WORDS) for n in notices):
        try:
            request = request._replace(meaning=semantic.meaning(ws, request.text))
        except (ProviderError, InputError) as error:
            notices.append(f"{_BY_WORDS} {error}")
    with ws.store.read():
        return search.search(ws.store, request, wanted)


def _deeply(
    ws: Workspace, request: search.Request, wanted: int, notices: list[str]
) -> tuple[list[search.Found], Query]:
    from hotcold.cold import deep

    def again(rewritten: str) -> list[search.Found]:
        return _search(ws, request._replace(text=rewritten), deep.POOL, notices)[0]

    found, understood = _search(ws, request, max(wanted, deep.POOL), notices)
    found, failures = deep.deepen(ws, request.text, found, again)
    notices += failures
    return found, understood


def _linked(ws: Workspace, hits: list[Hit], weights: dict[str, float]) -> list[Hit]:
    linked = {found.memory.id: found for found in graph.related(ws, [h.memory.id for h in hits])}
    return [
        Hit(found.memory, snippet(found.memory.content, weights), via=graph.sentence(found.link))
        for found in linked.values()
        if found.memory.status == "active"
    ]
