"""Asks the full-text index for the best few matches, at a bounded cost."""

from bisect import bisect_right
from itertools import accumulate

from hotcold.cold import shortlist
from hotcold.cold.query import Query, Tuning, understand
from hotcold.cold.ranking import TELLING_SECONDS
from hotcold.core.filters import Filters
from hotcold.core.model import NOTE_TYPES, Memory
from hotcold.store.search import Expression, Search, any_of
from hotcold.store.store import Store

POOL = 40
_FROM_A_PERIOD = 30
# Scoring a match costs the same whatever it is worth, so this bounds a search's time.
_SCORED = 3000
# To weigh a term, the index counts all that hold it. The commonest are left to the ranking.
_WEIGHED = 40_000


def terms(query: Query) -> list[str]:
    """What to look up. Names and dates are used only if there is nothing else."""
    required = [slot for slot in query.slots if slot.idf and slot.weights]
    found = {term for slot in required or query.slots for term in slot.weights}
    return sorted(found if required else found | query.authors)


def by_terms(search: Search, query: Query, filters: Filters) -> list[int]:
    frequency = query.statistics.frequencies
    wanted = sorted(terms(query), key=frequency.__getitem__)
    totals = list(accumulate(map(frequency.__getitem__, wanted)))
    rare, weighed = (wanted[: bisect_right(totals, most)] for most in (_SCORED, _WEIGHED))
    found: list[int] = []
    if rare:
        # The rare terms choose the matches, and the others help to score them.
        both = Expression("and", (any_of(rare), any_of(weighed)))
        found = search.match(any_of(rare) if rare == weighed else both, filters, POOL)
    elif len(wanted) > 1:
        found = search.match(any_of(wanted[:3])._replace(operator="and"), filters, POOL, _SCORED)
    if rare != wanted and len(found) < POOL:
        more = wanted[: max(len(weighed), len(rare) + 3)]
        found += search.match(any_of(more), filters, POOL, _SCORED)
    return list(dict.fromkeys(found))


def by_period(search: Search, query: Query, filters: Filters) -> list[int]:
    found: list[int] = []
    for start, end in query.spans:
        end += TELLING_SECONDS
        during = filters._replace(
            since=max(start, filters.since or start), until=min(end, filters.until or end)
        )
        first = search.oldest(during, _FROM_A_PERIOD)
        found += first
        if len(first) == _FROM_A_PERIOD:
            # A busy period: its best matches may come later than these.
            frequency = query.statistics.frequencies
            if rare := [term for term in terms(query) if frequency[term] <= _SCORED]:
                found += search.match(any_of(rare), during, _FROM_A_PERIOD, _SCORED)
            if len(found) >= 3 * _FROM_A_PERIOD:
                break
    return found


_LITERAL = Tuning(spelling=0, abbreviation=0, joined=0, date=0)
_COMPARED = 12
_LONGEST = 4000


def alike(store: Store, scope_ids: list[int], memory: Memory) -> list[Memory]:
    if memory.memory_type not in NOTE_TYPES or len(memory.content) > _LONGEST:
        return []
    query = understand(store.search, scope_ids, memory.content, memory.created_at, _LITERAL)
    ids = shortlist.by_terms(store.search, query, Filters(scope_ids, NOTE_TYPES))
    others = store.memories.get([number for number in ids if number != memory.id][:_COMPARED])
    return [other for other in others.values() if len(other.content) <= _LONGEST]
