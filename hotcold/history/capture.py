"""Reads what is new in a session's transcript, and enters it in the ledger exactly once."""

import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from hotcold.core.model import EVIDENCE
from hotcold.core.paths import open_transcript, relative_path, transcript_size
from hotcold.core.text import hiding
from hotcold.core.text.terms import content_terms
from hotcold.history import capture_pauses, transcript
from hotcold.history.activity import Activity, Mention
from hotcold.history.capture_pauses import NO_TRANSCRIPT
from hotcold.history.recorder import Recorder
from hotcold.history.talk import citations, speech
from hotcold.history.transcript import Event
from hotcold.store.sessions import Cursor
from hotcold.workspace import Workspace, ledger
from hotcold.workspace.ledger import Account

# Each chunk is one transaction, so other writers never wait long and a kill loses nothing.
_CHUNK_BYTES = 2 * 2**20
# Where each turn costs round trips, a chunk has about as many as take this long.
_STEP_SECONDS, _MOST_STEP_TURNS = 0.5, 512
_RECENT_FILES = 20
# The end of what was read is compared, to notice that a file was rewritten.
_SEALED_BYTES = 4096
_REPLIES_CHECKED_FOR_REUSE = 30
_SUFFIXES = {"result": ":result", "feedback": ":feedback"}


def read_new(
    ws: Workspace,
    path: str,
    until: float,
    *,
    past: bool = False,
    own: bool = False,
    resumed: bool = False,
    fed_back: bool = False,
) -> Cursor:
    """Read on from the saved cursor, until the end or until `until` on the monotonic clock.

    A `past` session is captured, but moves no clock and earns no memory anything. Only a session's
    `own` hook runs in its worktree, and so knows its branch. What an unknown session held when it
    was `resumed` may be of any age. A hook's reason that was `fed_back` is the last prompt.
    """
    cursor, turns = cursor_of(ws, path), ws.store.db.first_batch
    old = cursor.state.get("old", 0)
    if (past or resumed) and not _is_live(ws):
        old = transcript_size(path)
    while is_behind(cursor):
        began = time.monotonic()
        withheld = capture_pauses.extent(ws.home, path) - cursor.read_to
        budget = min(size for size in (withheld, old - cursor.read_to, _CHUNK_BYTES) if size > 0)
        events, read_to = transcript.read(path, cursor.read_to, budget, turns)
        if read_to == cursor.read_to:
            break
        if fed_back and read_to >= transcript_size(path):
            last = [event for event in events if event.kind == "prompt"][-1:]
            events = [e._replace(text="") if any(e is each for each in last) else e for e in events]
        with _account(ws) as page:
            # Another hook may have read the same part while this one waited for the lock.
            if (latest := cursor_of(ws, path)).read_to != cursor.read_to:
                return latest
            named = next((event.branch for event in reversed(events) if event.branch), None)
            branch = ws.project.branch if own else page.session.branch or named
            host = page.session.host or transcript.opening(path).host
            if (branch, host) != (page.session.branch, page.session.host):
                page.update(branch=branch, host=host)
            state = _enter(ws, page, cursor, events, past, withheld > 0, cursor.read_to >= old)
            cursor = Cursor(path, read_to, state | {"old": old, "seal": _seal(path, read_to)})
            if not ws.capturing and withheld < read_to - latest.read_to:
                capture_pauses.keep(ws, path, read_to)
            ws.store.sessions.save_cursor(page.session.id, cursor)
        if (now := time.monotonic()) > until:
            break
        if turns:
            turns = 2 * turns if now - began < _STEP_SECONDS else turns // 2
            turns = min(max(turns, ws.store.db.first_batch), _MOST_STEP_TURNS)
    return cursor


def enter_heard(ws: Workspace, heard: list[dict[str, Any]]) -> None:
    """Enter the events that a host has handed to a hook, in place of a transcript."""
    events = [transcript.restated(fields, ws.folder or "") for fields in heard]
    with _account(ws) as page:
        if (ws.project.branch, ws.host) != (page.session.branch, page.session.host):
            page.update(branch=ws.project.branch, host=ws.host)
        state = _enter(ws, page, cursor_of(ws, NO_TRANSCRIPT), events)
        ws.store.sessions.save_cursor(page.session.id, Cursor(NO_TRANSCRIPT, 0, state))


def end_turn(ws: Workspace, last_message: str) -> None:
    """The transcript can lag behind Stop, so the host's own copy of the last reply counts too."""
    mentions = list(Activity({}).follow(Event("reply", text=last_message)))
    if not _has_just_read(ws, mentions):
        with _account(ws) as page:
            page.note_work()
            page.update(branch=ws.project.branch)
            _mention(ws, page, mentions)


def cursor_of(ws: Workspace, path: str) -> Cursor:
    cursor = ws.store.sessions.cursor(ws.session or "", path)
    # A file that was rewritten is read again. Lines that were counted are known by their uuids.
    return cursor if cursor and _is_intact(cursor) else Cursor(path, 0, {})


def _is_live(ws: Workspace) -> bool:
    """Whether hooks have seen the session going on."""
    session = ws.stored_session()
    return bool(session and (session.tick is not None or session.host_pid))


def _is_intact(cursor: Cursor) -> bool:
    if not cursor.read_to or cursor.read_to > transcript_size(cursor.path):
        return not cursor.read_to
    if "seal" in cursor.state:
        return bool(cursor.state["seal"] == _seal(cursor.path, cursor.read_to))
    return _last_read(cursor.path, cursor.read_to).endswith(b"\n")


def _seal(path: str, read_to: int) -> int:
    return zlib.crc32(_last_read(path, read_to))


def _last_read(path: str, read_to: int) -> bytes:
    with open_transcript(path) as file:
        return file.read(read_to - file.seek(max(0, read_to - _SEALED_BYTES)))


def is_behind(cursor: Cursor) -> bool:
    return cursor.read_to < transcript_size(cursor.path)


def _has_just_read(ws: Workspace, mentions: list[Mention]) -> bool:
    """Whether this very hook has noted the session's work, and these mentions."""
    session = ws.stored_session()
    if not session or session.tick is None or session.branch != ws.project.branch:
        return False
    entered = {(entry.kind, entry.memory_id) for entry in ws.session_entries()}
    return ws.now <= session.seen_at <= ws.home.clock() and all(
        (kind, number) in entered or ("saved", number) in entered for kind, number in mentions
    )


@contextmanager
def _account(ws: Workspace) -> Iterator[Account]:
    """What is read may move the user's own clocks, and state a rule for all of their projects."""
    with ledger.working(ws), ledger.account(ws) as page:
        yield page


def _enter(
    ws: Workspace,
    page: Account,
    cursor: Cursor,
    events: list[Event],
    past: bool = False,
    withheld: bool = False,
    live: bool = True,
) -> dict[str, Any]:
    """Return the state to save with the cursor."""
    activity = Activity(cursor.state)
    followed = [(event, activity.follow(event)) for event in events]
    fresh, is_copying = _unread(ws, page, events, bool(cursor.state.get("copying")))
    if ws.mode == "off":
        return {}  # Its lines are claimed, so that they are not captured once hotcold is on again.
    prompts = (event.text for event in events if event.kind in ("prompt", "feedback"))
    if marks := set[str]().union(*map(hiding.private_marks, prompts)):
        ws.store.sessions.add_private_marks(page.session, marks)
    if withheld and ws.capturing:
        return activity.state
    if not past:
        if any(event.kind == "reply" for event in fresh):
            page.note_work()
        # A fork has seen all that it copied, but the uses among it were another session's.
        own = set(map(id, fresh))
        mentions = [
            mention
            for event, found in followed
            for mention in found
            if id(event) in own or mention.kind not in (*EVIDENCE, "saved")
        ]
        _mention(ws, page, mentions)
        _credit_reuse(ws, page, fresh, events)
    state = activity.state
    if fresh and ws.capturing:
        if os.path.basename(cursor.path).startswith("agent-"):
            fresh = [event._replace(aside=True) for event in fresh]
        saves = {
            event.key: ids
            for event, found in followed
            if (ids := [number for kind, number in found if kind == "saved"]) and not past
        }
        state |= Recorder(ws, page, cursor.state, live=live).record(fresh, saves)
    elif ws.capturing:
        state = cursor.state | state
    if activity.files:
        latest = list(dict.fromkeys(reversed(activity.files)))[:_RECENT_FILES]
        paths = [relative_path(path, ws.project.checkout) for path in latest]
        files = dict.fromkeys([*paths, *page.session.files])
        page.update(files=tuple(files)[:_RECENT_FILES])
    return state | {"copying": is_copying}


def _unread(
    ws: Workspace, page: Account, events: list[Event], is_copying: bool
) -> tuple[list[Event], bool]:
    """Those that no session has read, and whether the last ones are a fork's copies.

    Of an old session only the prompts are known, so what follows another's prompt is its too.
    """
    keys = _keys(events)
    lines = {key: event.kind == "prompt" for key, event in zip(keys, events, strict=True) if key}
    known, fresh = ws.store.sessions.claimed(lines), []
    for key, event in zip(keys, events, strict=True):
        if event.kind == "prompt":
            is_copying = known.get(key, page.session.id) != page.session.id
        if key not in known and not is_copying:
            fresh.append((key, event))
    ws.store.sessions.claim(page.session.id, {key: lines[key] for key, _ in fresh if key})
    return [event for _, event in fresh], is_copying


def _keys(events: list[Event]) -> list[str]:
    # A call and its result share a key, and may be read by different hooks.
    return [event.key and event.key + _SUFFIXES.get(event.kind, "") for event in events]


def _mention(ws: Workspace, page: Account, mentions: Iterable[Mention]) -> None:
    mentions = list(mentions)
    memories = ws.visible({mention.memory_id for mention in mentions}) if mentions else {}
    page.take_up([memories[n] for kind, n in mentions if kind in EVIDENCE and n in memories])
    for kind, number in mentions:
        if number not in memories or kind in page.kinds[number]:
            continue
        if kind in EVIDENCE:
            page.credit(kind, memories[number])
        elif not page.kinds[number]:
            page.show(kind, {number: 0})


def _credit_reuse(ws: Workspace, page: Account, fresh: list[Event], events: list[Event]) -> None:
    waiting = [
        n for n, kinds in page.kinds.items() if kinds and kinds.isdisjoint((*EVIDENCE, "saved"))
    ]
    said = [event.text for event in fresh if event.kind == "reply"]
    if not (waiting and said):
        return
    rejected = {n for text in said for n, used in citations.mentioned(text).items() if not used}
    waiting = [n for n, m in ws.visible(set(waiting) - rejected).items() if not m.is_talk]
    said += [str(e.arguments.get("command", "")) for e in events if e.tool == "Bash"]
    passages = [p for text in said[-_REPLIES_CHECKED_FOR_REUSE:] for p in citations.passages(text)]
    prompts = [event.text[:5000] for event in events if event.kind == "prompt"]
    prompted = content_terms(" ".join(prompts[-5:]))
    terms = {
        n: speech.without_stop_words(text) for n, text in ws.store.search.terms_of(waiting).items()
    }
    suspects = {n: terms[n] for n in citations.reused(passages, prompted, terms, set())}
    if suspects:
        statistics = ws.store.search.statistics(ws.scope_ids(), set().union(*suspects.values()))
        ceiling = max(3, 0.05 * statistics.documents)
        common = {term for term, count in statistics.frequencies.items() if count > ceiling}
        for memory in ws.visible(citations.reused(passages, prompted, suspects, common)).values():
            page.credit("reused", memory)
