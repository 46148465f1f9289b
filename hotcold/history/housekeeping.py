"""Small, bounded chores that ride on the end of a turn."""

from hotcold.core.model import Memory
from hotcold.core.times import DAY
from hotcold.history import episodes, quotations
from hotcold.notes.anchors import renewed
from hotcold.notes.staleness import Staleness
from hotcold.store.journal import Episode
from hotcold.workspace import Workspace

_EXPIRED_AT_ONCE = 10
_CHECK_SECONDS = 2
_DAYS_THAT_AGREE, _SESSIONS_ASKED = 3, 2000


def after_turn(ws: Workspace, *, ending: bool) -> None:
    """Close episodes that are over, and drop a few turns that are past any retention time."""
    if _over(ws, ending):
        with ws.writing_here(durable=False):
            for episode in _over(ws, ending):
                episodes.finish(ws, episode)
    if days := ws.settings.turn_retention_days:
        _expire(ws, _credible_now(ws) - days * DAY, _EXPIRED_AT_ONCE * (10 if ending else 1))


def _over(ws: Workspace, ending: bool) -> list[Episode]:
    return [
        episode
        for episode in episodes.still_open(ws, ws.project_id())
        if (
            (ending and not episode.by_hand)
            if episode.session == ws.session
            else episodes.is_over(episode, ws.now)
        )
    ]


def _shown(ws: Workspace) -> dict[int, Memory]:
    return ws.visible({entry.memory_id for entry in ws.session_entries()})


def _credible_now(ws: Workspace) -> float:
    """The clock may be wrong, so only time that the last few days of work agree on has passed."""
    days: dict[float, float] = {}
    for start in ws.store.sessions.starts(_SESSIONS_ASKED):
        days.setdefault(start // DAY, start)
        if len(days) == _DAYS_THAT_AGREE:
            return min(ws.now, *days.values())
    return 0


def _expire(ws: Workspace, before: float, limit: int) -> None:
    memories = ws.store.memories
    if not (memories.expired_turns(before, 1) or memories.expired_episodes(before, 1)):
        return

    with ws.store.write(durable=False):
        memories.delete_unshown(turns := memories.expired_turns(before, limit))
        ws.store.injected.drop_quoting(turn.uid for turn in turns)
        for memory in memories.expired_episodes(before, limit):
            for episode in ws.store.journal.episodes(memory_id=memory.id):
                quotations.unquote(ws, episode)


def check_notes(ws: Workspace) -> None:
    """Check against the code what this session was shown, so that the next start need not."""
    session, checkout = ws.store.sessions.find(ws.session or ""), ws.project.checkout
    if not (session and checkout):
        return
    shown = _shown(ws)
    if not (notes := [m for m in shown.values() if (m.files or m.anchors) and not m.is_talk]):
        return

    code = Staleness(ws, _CHECK_SECONDS)
    for note in notes:
        found, after = code.findings(note), note
        if ws.has_said(note) and any(a.path in session.files for a, verdict, _ in found if verdict):
            # A decision is often saved before the code that carries it out.
            fresh = (renewed(checkout, a) if a.path in session.files else a for a in note.anchors)
            after = after._replace(anchors=tuple(fresh))
        # The old name stays, since other branches still have it.
        moved = [to for anchor, _, to in found if to and anchor.path in note.files]
        after = after._replace(files=tuple(dict.fromkeys((*note.files, *moved))))
        if after != note:
            with ws.store.write(durable=False, parts=[note.scope_id] if note.project else None):
                if ws.visible([note.id]).get(note.id) == note:
                    ws.store.memories.replace(note, after)
