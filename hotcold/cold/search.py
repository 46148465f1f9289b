"""A whole search. The order never depends on how much is asked for, so paging is exact."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from hotcold.cold import ranking, shortlist, syntax
from hotcold.cold.query import Query, Tuning, understand
from hotcold.cold.ranking import Ranked
from hotcold.cold.relevance import Judge
from hotcold.core.filters import Filters
from hotcold.core.model import SECTIONS
from hotcold.store.embeddings import Compared
from hotcold.store.search import Expression, any_of
from hotcold.store.store import Store

# Only the best of each source of matches bring the turns around them.
_WITH_TURNS = 20
_NEAREST = 30
_COMPLETIONS = 50


class Request(NamedTuple):
    """`mode` is one of recall's. `meaning` embeds a query, if there is a model."""

    text: str
    filters: Filters
    mode: str
    now: float
    tuning: Tuning = Tuning()
    meaning: Callable[[str], Compared | None] | None = None


class Found(NamedTuple):
    """`matched` is false for a memory that only fills the page."""

    id: int
    score: float = 0.0
    signals: dict[str, float] | None = None
    matched: bool = True


def search(store: Store, request: Request, wanted: int) -> tuple[list[Found], Query]:
    """The first `wanted` results."""
    scope_ids = request.filters.scope_ids
    structured = syntax.parse(
        request.text, lambda start: store.search.words_from(scope_ids, start, _COMPLETIONS)
    )
    if structured:
        tuning = request.tuning._replace(spelling=0)
        query = understand(store.search, scope_ids, structured.text, request.now, tuning)
        found = list(islice(_exact(store, request, query, structured.expression, wanted), wanted))
        if found or not structured.loose:
            return found, query
    return search_plainly(store, request, wanted)


def search_plainly(store: Store, request: Request, wanted: int) -> tuple[list[Found], Query]:
    """For text that was not written as a query, in which quotes and capitals mean nothing."""
    scope_ids = request.filters.scope_ids
    query = understand(store.search, scope_ids, request.text, request.now, request.tuning)
    return list(islice(_plain(store, request, query, wanted), wanted)), query


def _exact(
    store: Store, request: Request, query: Query, expression: Expression, wanted: int
) -> Iterator[Found]:
    """All that satisfy the expression, and nothing else."""
    ids = store.search.match(expression, request.filters, max(wanted, 2 * shortlist.POOL))
    head = set(ids[: 2 * shortlist.POOL])
    nearness = request.meaning and request.meaning(query.topic)
    for item in _ranked(store, request, query, [ids[: len(head)]], nearness):
        if item.match.document.id in head:
            yield Found(item.match.document.id, item.score, item.signals)
    yield from map(Found, ids[len(head) :])


def _plain(store: Store, request: Request, query: Query, wanted: int) -> Iterator[Found]:
    filters, judge = request.filters, Judge(query)
    by_terms = shortlist.by_terms(store.search, query, filters)
    sources = [by_terms, shortlist.by_period(store.search, query, filters)]
    nearness = request.meaning and request.meaning(query.topic)
    sources += [nearness.nearest(filters, _NEAREST)] if nearness else []
    ranked = _ranked(store, request, query, sources, nearness)
    sections = sum(item.match.document.source in SECTIONS for item in ranked)
    if 2 * sections > len(by_terms) >= shortlist.POOL and not filters.memory_types:
        # A long manual must not fill the pool by itself.
        turns = filters._replace(memory_types=("conversation",))
        sources.append(shortlist.by_terms(store.search, query, turns))
        ranked = _ranked(store, request, query, sources, nearness)
    gates = {"balanced": judge.balanced, "precision": judge.precise}
    kept = gates.get(request.mode, list)(ranked)
    for item in kept:
        yield Found(item.match.document.id, item.score, item.signals)

    seen = {item.match.document.id for item in ranked}
    if kept and len(by_terms) >= shortlist.POOL:
        # The pool was full, so there may be more. They follow in the index's own order.
        ids = store.search.match(any_of(shortlist.terms(query)), filters, wanted + len(seen))
        rest = [number for number in ids if number not in seen]
        if request.mode != "exploratory":
            best = max(judge.coverage(item.match) for item in kept)
            rest = _while_covering(
                store, request, query, rest, best if request.mode == "precision" else best / 2
            )
        seen.update(rest)
        yield from map(Found, rest)
    if request.mode == "exploratory":
        for memory in store.memories.newest(filters, wanted + len(seen)):
            if memory.id not in seen:
                yield Found(memory.id, matched=False)


def _ranked(
    store: Store,
    request: Request,
    query: Query,
    sources: list[list[int]],
    nearness: Compared | None,
) -> list[Ranked]:
    best = [number for source in sources for number in source[:_WITH_TURNS]]
    documents = store.search.documents(chain(*sources), request.filters, best)
    cosines = nearness.cosines(document.id for document in documents) if nearness else {}
    if 0 < len(cosines) < len(documents):
        # One that is not yet embedded is taken to be like the rest.
        typical = sorted(cosines.values())[len(cosines) // 2]
        cosines = {document.id: cosines.get(document.id, typical) for document in documents}
    pool = ranking.matches(query, documents, request.tuning)
    return ranking.rank(query, pool, cosines, request.tuning)


def _while_covering(
    store: Store, request: Request, query: Query, ids: list[int], least: float
) -> list[int]:
    judge, documents = Judge(query), store.search.documents(ids, request.filters)
    matches = {m.document.id: m for m in ranking.matches(query, documents, request.tuning)}
    weak = (place for place, n in enumerate(ids) if judge.coverage(matches[n]) < least)
    return ids[: next(weak, len(ids))]
