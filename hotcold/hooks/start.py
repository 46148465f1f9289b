"""A session or a subagent begins: catch up, and give it the block."""

import time
from contextlib import suppress

from hotcold.core.errors import HotcoldError, MigrationPendingError, StoreBusyError
from hotcold.core.model import CLAUDE_CODE
from hotcold.documents import changes
from hotcold.history import capture_pauses, catch_up
from hotcold.home import faults
from hotcold.hooks import open_sessions
from hotcold.hooks.call import Call, Json
from hotcold.hot import injection
from hotcold.hot.conversation import Conversation, in_context
from hotcold.notes import news, sync
from hotcold.notes.sharing import following
from hotcold.workspace import Workspace, backups

_CATCH_UP_SECONDS, _SYNC_SECONDS = 0.3, 2


def session(call: Call) -> Json:
    home, transcript, ws = call.home, call.text("transcript_path"), None
    try:
        ws = call.workspace()
        if ws.mode == "off":
            catch_up.watch(ws, transcript)
            return {}
        known = _catch_up(call, ws)
        pid = call.env.get("CLAUDE_PID", "")
        chat = Conversation(int(pid) if pid.isdecimal() else None, transcript)
        block, warning = injection.inject(ws, chat, known, source=call.text("source"))
        if not known:
            home.last_good.keep(_place(call), block)
        lines = [warning, open_sessions.unanswered(ws), backups.loss(ws)]
        notices = [faults.pending(home.path), *(f"hotcold: {line}" for line in lines if line)]
        notices += [following.notice(ws), news.of_former_project(ws), news.of_waiting_guards(ws)]
        if (rules := news.of_rules(ws)) and call.tells_the_user:
            notices.append(rules)
        elif rules:
            block += f"\n{rules} Tell the user so, in one line."
        if call.text("source") == "startup":
            open_sessions.await_hooks(ws)
    except (HotcoldError, OSError) as error:
        if ws:
            capture_pauses.note_unread(ws, transcript)
        home.has_failed = True
        if isinstance(error, MigrationPendingError):
            return last_good(call, f"hotcold: {error}")
        faults.report(home.path, "session_start_failed", error)
        return last_good(call, faults.pending(home.path) or f"hotcold: {faults.describe(error)}")
    faults.clear(home.path)
    return call.output(block, notices)


def subagent(call: Call) -> Json:
    ws, chat = call.workspace(), Conversation(subagent=call.text("agent_id") or "subagent")
    return {} if ws.mode == "off" else call.output(injection.inject(ws, chat).text)


def last_good(call: Call, notice: str) -> Json:
    return call.output(call.home.last_good.get(_place(call)), [notice])


def _place(call: Call) -> str:
    owners = (call.env.get(f"HOTCOLD_{name}", "") for name in ("PROJECT", "AGENT", "USER"))
    return ":".join([call.folder, *owners])


def _catch_up(call: Call, ws: Workspace) -> list[int]:
    """Bring the ledger up to date, and return what a resumed conversation still holds."""
    transcript = call.text("transcript_path")
    with ws.waiting(0.3), suppress(StoreBusyError, OSError):
        sync.take_in(ws, min(call.until, time.monotonic() + _SYNC_SECONDS))
        catch_up.note_missed(ws, transcript)
        catch_up.read_noted(ws.home, call.until)
        until = time.monotonic() + _CATCH_UP_SECONDS
        catch_up.read_recent(ws, until)
        changes.follow(ws, until + _CATCH_UP_SECONDS)
        if ws.session and call.text("source") in ("resume", "fork"):
            cursor = catch_up.read_on(ws, transcript, call.until, resumed=True)
            if call.host == CLAUDE_CODE:
                return list(cursor.state.get("in_context", ()))
            return list(in_context(ws, Conversation()))
    return []
