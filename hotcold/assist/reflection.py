"""Has a model propose rules from lessons that recur, and compress old episodes."""

from collections.abc import Iterator
from itertools import islice

from hotcold.assist.extraction import Extracted
from hotcold.assist.grounding import Passage, Source
from hotcold.core import text, times
from hotcold.core.errors import BadAnswerError
from hotcold.core.filters import Filters
from hotcold.core.model import COMMIT, MODEL, Memory
from hotcold.core.times import DAY
from hotcold.notes import lessons, review
from hotcold.providers import calls
from hotcold.providers.answers import Claim, Digest, Rules
from hotcold.store.jobs import Job
from hotcold.store.links import Link
from hotcold.store.memories import Change
from hotcold.workspace import Workspace

_DIGEST_TAG = "digest"
_CONSIDERED = "reflected"
_CALLS_OF_EACH_KIND = 3
_OLD_DAYS = 30
_FEWEST_EPISODES = 5
_MOST_ORIGINALS, _ORIGINAL_CHARS = 15, 800


def queue(ws: Workspace) -> list[Job]:
    ws.require_on()
    calls.require_model(ws)
    with ws.store.write():
        return [ws.store.jobs.add(Job("reflection", ws.ensure_scope("project"), ws.now))]


def reflect(ws: Workspace, job: Job) -> Extracted:
    """Each call's result is kept as it comes, so a later failure wastes none."""
    results = [
        *(_rule(ws, job, group) for group in islice(_new_groups(ws), _CALLS_OF_EACH_KIND)),
        *(_digest(ws, job, batch) for batch in islice(_old_episodes(ws), _CALLS_OF_EACH_KIND)),
    ]
    made = tuple(memory for result in results for memory in result.candidates)
    return Extracted("", made, sum(result.unsupported for result in results))


def _is_new(ws: Workspace, memory: Memory) -> bool:
    return all(change.action != _CONSIDERED for change in ws.store.memories.history(memory.id))


def _new_groups(ws: Workspace) -> Iterator[list[Memory]]:
    for group in lessons.recurring(ws, "project"):
        new = [memory for memory in group if _is_new(ws, memory)]
        if lessons.occurrences(new) > 1:
            yield new[:_MOST_ORIGINALS]


def _old_episodes(ws: Workspace) -> Iterator[list[Memory]]:
    old = Filters(ws.scope_ids("project"), ("episodic",), until=ws.now - _OLD_DAYS * DAY)
    new = (
        m
        for m in ws.store.memories.each(old)
        if m.source not in (MODEL, COMMIT) and _DIGEST_TAG not in m.tags and _is_new(ws, m)
    )
    while len(batch := list(islice(new, _MOST_ORIGINALS))) >= _FEWEST_EPISODES:
        yield batch


def _source(originals: list[Memory]) -> Source:
    return Source(
        [Passage(times.day(m.created_at), text.clip(m.content, _ORIGINAL_CHARS)) for m in originals]
    )


def _rule(ws: Workspace, job: Job, group: list[Memory]) -> Extracted:
    source = _source(group)
    proposed = _claims(ws, Rules, source)[:1]
    sound = [rule for rule in proposed if source.supports(rule)]
    with ws.store.write():
        made = None
        if _consider(ws, group) and sound:
            draft = Memory(text.one_line(sound[0].text), memory_type="preference")
            made = review.suggest(ws, draft._replace(scope_id=job.scope_id), sound[0].quote)
        if made:
            for lesson in group:
                ws.store.links.add(Link(made.id, "refines", lesson.id, ws.now))
    return Extracted("", (made,) if made else (), len(proposed) - len(sound))


def _digest(ws: Workspace, job: Job, batch: list[Memory]) -> Extracted:
    source = _source(batch)
    proposed = _claims(ws, Digest, source)[:_MOST_ORIGINALS]
    points = [point for point in proposed if source.supports(point)]
    first, last = min(m.created_at for m in batch), max(m.created_at for m in batch)
    lines = [f"Work from {times.day(first)} to {times.day(last)}"]
    lines += [f"- {text.one_line(point.text)}" for point in points]
    draft = Memory("\n".join(lines), tags=(_DIGEST_TAG,), created_at=last)
    with ws.store.write():
        quotes = [point.quote for point in points]
        made = (
            [review.summarise(ws, draft, batch, quotes)] if _consider(ws, batch) and points else []
        )
    return Extracted("", tuple(made), len(proposed) - len(points))


def _claims(ws: Workspace, shape: type[Rules | Digest], source: Source) -> list[Claim]:
    """An unreadable answer counts as an unsupported claim, and holds up no other group."""
    try:
        return calls.ask(ws, shape, source.text).claims
    except BadAnswerError:
        return [Claim(quote="", text="")]


def _consider(ws: Workspace, originals: list[Memory]) -> bool:
    """Mark them, so that none is paid for twice. False if one was forgotten or done meanwhile."""
    present = ws.store.memories.get(memory.id for memory in originals)
    if len(present) < len(originals) or not all(_is_new(ws, memory) for memory in originals):
        return False
    for number in present:
        ws.store.memories.note(number, Change(ws.now, _CONSIDERED, MODEL, {}))
    return True
