"""Episodes: related work, batched by task and time."""

from collections.abc import Sized

from hotcold.core import fields, text, times
from hotcold.core.errors import AccessError, InputError, NotFoundError
from hotcold.core.model import MAX_FILES, IdLike, Memory, parse_id
from hotcold.core.text.terms import content_terms
from hotcold.store.jobs import Job
from hotcold.store.journal import Episode
from hotcold.workspace import Workspace

# A pause this long ends an episode. One opened by hand is given a day.
PAUSE_SECONDS = 45 * 60
_PAUSE_BY_HAND_SECONDS = 24 * 3600
_SEARCHED = 2000
# Its memory names only the last of its files, or a sweeping change would match every search.
_FILES_NAMED = 30
_SIGNIFICANT_STEPS = 2
# Or backfilling years of transcripts would run up a bill.
_FRESH_SECONDS = 30 * times.DAY


def is_over(episode: Episode, now: float) -> bool:
    return now - episode.active_at > (_PAUSE_BY_HAND_SECONDS if episode.by_hand else PAUSE_SECONDS)


def describe(episode: Episode, files_named: int = _FILES_NAMED) -> str:
    more = episode.files[:-files_named]
    parts = {
        "Summary": episode.summary,
        "Request": episode.request if episode.request != episode.title else "",
        "Files": ", ".join(episode.files[-files_named:])
        + (f" and {len(more)} more" if more else ""),
        "Commands": "; ".join(
            f"{command} (failed)" if command in episode.failed_commands else command
            for command in episode.commands
        ),
        "Outcome": episode.outcome,
        "Next": episode.next_step,
    }
    return "\n".join([episode.title, *(f"{name}: {v}" for name, v in parts.items() if v)])


def finish(ws: Workspace, episode: Episode) -> Episode:
    """Close it, and make it a memory that `recall` can find. Call inside a write."""
    if not episode.is_work:
        ws.store.journal.delete("episodes", [episode.id])
        return episode
    memory = Memory(
        describe(episode),
        memory_type="episodic",
        files=episode.files[-_FILES_NAMED:],
        source="capture",
        session=episode.session,
        created_at=episode.opened_at,
        updated_at=ws.now,
        scope_id=episode.scope_id,
    )
    if not (stored := ws.store.memories.add([memory])):
        ws.store.journal.delete("episodes", [episode.id])  # It was forgotten, and read again.
        return episode
    (memory,) = stored
    if ws.settings.llm_provider != "off" and _deserves_a_call(ws, episode):
        ws.store.jobs.add(Job("episode", episode.scope_id, ws.now, memory.id))
    return ws.store.journal.save_episode(
        episode._replace(closed_at=episode.active_at, memory_id=memory.id)
    )


def _deserves_a_call(ws: Workspace, episode: Episode) -> bool:
    significant = len(episode.files) + len(episode.commands) >= _SIGNIFICANT_STEPS
    return significant and ws.settings.llm_episodes and ws.now - episode.active_at < _FRESH_SECONDS


def still_open(ws: Workspace, scope_id: int | None) -> list[Episode]:
    return ws.store.journal.episodes(scope_id=scope_id, closed_at=None, owner=ws.user)


def start(ws: Workspace, title: str | None) -> Episode:
    """Open one by hand. The project's work goes into it until it is closed."""
    if not (title := fields.label("title", title)):
        raise InputError("An episode needs a title.")
    with ws.store.write():
        scope_id = ws.ensure_scope("project")
        for episode in still_open(ws, scope_id):
            finish(ws, episode)
        episode = Episode(title, scope_id, ws.now, ws.now, by_hand=True, branch=ws.project.branch)
        return ws.store.journal.save_episode(episode)


def close(ws: Workspace, episode_id: IdLike | None = None, outcome: str | None = None) -> Episode:
    with ws.store.write():
        found = (
            [get(ws, episode_id)]
            if episode_id
            else [e for e in still_open(ws, ws.project_id()) if e.is_work]
        )
        if not found or found[0].closed_at:
            raise NotFoundError("That episode is closed." if found else "No episode is open.")
        if found[0].owner != ws.user:
            raise AccessError("That episode is someone else's to close.")
        outcome = fields.label("outcome", outcome) or found[0].outcome
        return finish(ws, found[0]._replace(outcome=outcome))


def get(ws: Workspace, episode_id: IdLike) -> Episode:
    number = parse_id(episode_id, "e")
    if not (found := ws.store.journal.episodes(id=number)):
        raise NotFoundError(f"There is no episode e{number}.")
    return found[0]


def result(episode: Episode) -> str:
    """What was said to be done is not, while a check fails."""
    failing = f"Left failing: {episode.failing}" if episode.failing else ""
    return " ".join(filter(None, [episode.outcome, failing]))


def sessions_with(ws: Workspace, path: str) -> set[str | None]:
    """Those that changed a file, a path that ends with it, or anything in that folder."""
    found = ws.store.journal.episodes(scope_id=ws.project_id())
    return {e.session for e in found if any(f"/{path.strip('/')}/" in f"/{f}/" for f in e.files)}


def find(ws: Workspace, query: str = "", limit: int = 20, branch: str = "") -> list[Episode]:
    """Latest first; with a query, those that share most of its terms first."""
    wanted_branch = {"branch": branch} if branch else {}
    found = ws.store.journal.episodes(_SEARCHED, scope_id=ws.project_id(), **wanted_branch)
    found = [episode for episode in found if episode.is_work]
    if query.strip():
        wanted = content_terms(query[:1000])
        shared = {
            e.id: len(wanted & content_terms(f"{e.branch or ''} {describe(e)}")) for e in found
        }
        found = sorted((e for e in found if shared[e.id]), key=lambda episode: -shared[episode.id])
    return found[:limit]


def count_files(files: Sized) -> str:
    """An episode keeps only so many."""
    return text.count(len(files), "file") + (" or more" if len(files) >= MAX_FILES else "")


def headline(episode: Episode) -> str:
    state = "" if episode.closed_at else ", open"
    facts = [
        times.minute(episode.opened_at),
        episode.branch,
        episode.files and count_files(episode.files),
    ]
    about = text.one_line(", ".join(str(fact) for fact in facts if fact) + state)
    return f"e{episode.id} {text.one_line(episode.title)} ({about})"


def in_full(episode: Episode) -> str:
    details = describe(episode, MAX_FILES).split("\n")[1:]
    return text.indented("\n".join([headline(episode), *details]))
