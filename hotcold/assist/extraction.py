"""Has a model draw a summary and candidates from an episode, or from any text."""

from collections.abc import Iterator
from typing import NamedTuple

from hotcold.assist import spending
from hotcold.assist.grounding import Passage, Source
from hotcold.core import fields, text
from hotcold.core.filters import Filters
from hotcold.core.model import Memory
from hotcold.core.times import DAY
from hotcold.history import episodes
from hotcold.history.talk import speech
from hotcold.notes import lessons, review
from hotcold.providers import calls
from hotcold.providers.answers import Extraction, Note
from hotcold.store.jobs import Job
from hotcold.store.journal import Episode
from hotcold.store.links import Link
from hotcold.workspace import Workspace

# The text of a reflection job that no one asked for.
UNASKED = "unasked"
# What one call reads. It fits the context of a small local model.
_SOURCE_BYTES = 12_000
_TURNS = 24
_MOST_NOTES = 8
_MOST_ALIASES, _ALIAS_CHARS = 5, 40


class Extracted(NamedTuple):
    """`unsupported` counts the claims that were dropped because the source does not show them."""

    summary: str = ""
    candidates: tuple[Memory, ...] = ()
    unsupported: int = 0


def queue_text(ws: Workspace, content: str) -> list[Job]:
    ws.require_on()
    calls.require_model(ws)
    parts = list(_parts(fields.content(content)))
    # Not due yet, or the server could take a part from under the caller, who runs them now.
    later = ws.now + len(parts) * ws.settings.provider_timeout_seconds
    with ws.store.write():
        scope_id = ws.ensure_scope("project")
        return [ws.store.jobs.add(Job("text", scope_id, later, text=part)) for part in parts]


def of_text(ws: Workspace, job: Job) -> Extracted:
    source = Source([Passage("Text", job.text, job.text)])
    answer = calls.ask(ws, Extraction, source.text)
    with ws.store.write():
        return _keep(ws, job, source, answer) if ws.store.jobs.remove(job) else Extracted()


def of_episode(ws: Workspace, job: Job) -> Extracted:
    found = ws.store.journal.episodes(memory_id=job.memory_id)
    if not found:
        return Extracted()
    source = Source(_passages(ws, found[0]))
    answer = calls.ask(ws, Extraction, source.text)
    with ws.store.write():
        # Forgetting the episode meanwhile takes its job with it.
        if not ws.store.jobs.remove(job):
            return Extracted()
        result = _keep(ws, job, source, answer, found[0].session)
        memory = ws.require(job.memory_id or 0)
        for candidate in result.candidates:
            ws.store.links.add(Link(candidate.id, "elaborates", memory.id, ws.now))
        if result.summary:
            ws.store.journal.save_episode(found[0]._replace(summary=result.summary))
            draft = Memory(result.summary, session=memory.session, created_at=memory.created_at)
            review.summarise(ws, draft, [memory], [answer.summary.quote])
        spending.renew(ws, Job("reflection", job.scope_id, ws.now + DAY, text=UNASKED))
        return result


def _start(content: str, size: int) -> str:
    return content.encode()[:size].decode(errors="ignore")


def _parts(content: str) -> Iterator[str]:
    while (head := _start(content, _SOURCE_BYTES)) != content:
        cuts = (head.rfind(mark, len(head) // 2) for mark in ("\n\n", "\n", " "))
        cut = next((cut for cut in cuts if cut > 0), len(head))
        yield content[:cut]
        content = content[cut:].lstrip()
    yield content


def _passages(ws: Workspace, episode: Episode) -> list[Passage]:
    """Only what capture kept: no file or tool output is read again, or sent."""
    during = Filters(
        [episode.scope_id],
        ("conversation", "bugfix"),
        since=episode.opened_at,
        until=episode.active_at + 0.001,
        session=episode.session,
        statuses=("active", "candidate"),
    )
    turns = [m for m in reversed(ws.store.memories.newest(during, 1000)) if m.source == "capture"]
    if len(turns) > _TURNS:
        turns = turns[: _TURNS // 2] + turns[-_TURNS // 2 :]
    passages = [Passage("Episode", _start(episodes.describe(episode), _SOURCE_BYTES // 4))]
    room = _SOURCE_BYTES - len(passages[0].text.encode())
    for turn in turns:
        said = _start(turn.content, room // len(turns))
        own = speech.own_words(said) if turn.author == "user" else ""
        passages.append(Passage((turn.author or "fix").capitalize(), said, own))
    return passages


def _keep(
    ws: Workspace, job: Job, source: Source, answer: Extraction, session: str | None = None
) -> Extracted:
    """Whatever a model says waits for review, even a rule that it heard from the user."""
    notes = [n for n in answer.notes if source.supports(n, by_user=n.memory_type == "preference")]
    stored = [
        review.suggest(
            ws, _draft(note, source)._replace(scope_id=job.scope_id, session=session), note.quote
        )
        for note in notes[:_MOST_NOTES]
    ]
    summary = text.one_line(answer.summary.text) if source.supports(answer.summary) else ""
    unsupported = len(answer.notes) - len(notes) + (not summary)
    return Extracted(summary, tuple(filter(None, stored)), unsupported)


def _draft(note: Note, source: Source) -> Memory:
    content = text.one_line(note.text)
    aliases = [alias for alias in map(text.one_line, note.aliases) if len(alias) <= _ALIAS_CHARS]
    tags = aliases[:_MOST_ALIASES]
    if source.allows(note.lesson):
        content += f"\nLesson: {text.one_line(note.lesson)}"
        tags.append(lessons.TAG)
    return Memory(content, memory_type=note.memory_type, tags=fields.tags(tags))
