"""What hotcold does at each of the host's events."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hotcold.errors import (
    HotcoldError,
    InputError,
    MigrationPendingError,
    StoreBusyError,
    StoreError,
)
from hotcold.home import faults
from hotcold.hooks import payload
from hotcold.service import backups
from hotcold.service.capture import catch_up, withholding
from hotcold.service.context import watching
from hotcold.service.context.conversation import Conversation, in_context
from hotcold.service.home import Home
from hotcold.service.workspace import Workspace

_STORE_WAIT_SECONDS = 1.0
# Nobody is waiting for an answer at Stop, so it can queue longer behind another writer.
_STOP_WAIT_SECONDS = 2.5
_CATCH_UP_SECONDS = 0.3
_ARRIVALS_SECONDS = 2
# A larger store is left to the server and the command line, which have no deadline.
_SNAPSHOT_IN_HOOK_BYTES = 20_000_000
# How long an offer waits for PostgreSQL's answers, in all.
_OFFER_PATIENCE_SECONDS = 2.5
_UPGRADE_SECONDS = 1.5
# The hosts that show the user a hook's `systemMessage`.
_SHOWING_MESSAGES = (payload.CLAUDE_CODE, "codex", "gemini")
# What the hook prints if it is stopped at its deadline.
IF_CUT_SHORT: dict[str, Any] = {}


class Call:
    """One event. `until` is when, on the monotonic clock, open-ended reading should stop."""

    def __init__(
        self, event: dict[str, Any], home: Home, until: float, host: str = "claude-code"
    ) -> None:
        self.event, self.home, self.until, self.host = event, home, until, host
        self.folder = payload.folder(event, host)

    def held(self, ws: Workspace) -> list[int]:
        """The memories that a resumed conversation still has."""
        from hotcold.service.capture import transcripts

        cursor = transcripts.read_new(ws, self.text("transcript_path"), self.until, resumed=True)
        if self.host != payload.CLAUDE_CODE:
            return list(in_context(ws, Conversation()))
        return list(cursor.state.get("in_context", ()))

    @property
    def tells_the_user(self) -> bool:
        return self.host in _SHOWING_MESSAGES

    def text(self, name: str) -> str:
        return payload.text(self.event, name)

    def workspace(self) -> Workspace:
        session = self.text("session_id")[:200] or None
        return Workspace(
            self.home, source="capture", folder=self.folder, session=session, host=self.host
        )

    def output(self, context: str, notices: list[str | None] | None = None) -> dict[str, Any]:
        output: dict[str, Any] = {}
        if context:
            name = self.text("hook_event_name")
            output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
        if notices and any(notices):
            output["systemMessage"] = " ".join(filter(None, notices))
        return output


def handle(
    event: dict[str, Any],
    home_path: str,
    until: float,
    host: str = payload.CLAUDE_CODE,
    respond: Callable[[Call], dict[str, Any]] | None = None,
) -> dict[str, Any]:
    """`respond` takes the place of `dispatch`, for another host than Claude Code."""
    stopping = event.get("hook_event_name") in ("Stop", "SubagentStop")
    wait = _STOP_WAIT_SECONDS if stopping else _STORE_WAIT_SECONDS
    spare = 0 if event.get("hook_event_name") == "SessionEnd" else _UPGRADE_SECONDS
    try:
        home = Home(home_path, wait, upgrade_within=spare)
    except HotcoldError as error:
        # With no home there is nowhere to keep a fault, so it is told now or never.
        starting = event.get("hook_event_name") == "SessionStart"
        return {"systemMessage": f"hotcold: {faults.describe(error)}"} if starting else {}
    try:
        return (respond or dispatch)(Call(event, home, until, host))
    except StoreError as error:
        call = Call(event, home, until, host)
        for name in ("transcript_path", "agent_transcript_path"):
            catch_up.note_unread(call.workspace(), call.text(name))
        # An upgrade is no fault: the start has told the user.
        if not isinstance(error, MigrationPendingError):
            raise
        return {}
    finally:
        home.close(checkpoint=False)


def dispatch(call: Call) -> dict[str, Any]:
    handler = _HANDLERS.get(call.text("hook_event_name"))
    # Bad settings are reported by what follows, which can still serve the last good block.
    with suppress(InputError):
        mark_if_withheld(call)
    with call.home.request(_OFFER_PATIENCE_SECONDS if handler is _offer else None):
        return handler(call) if handler else {}


def withhold(event: dict[str, Any], home_path: str, host: str) -> None:
    """All that a hook does with `HOTCOLD_HOOKS=off`."""
    if event.get("transcript_path") and not event.get("tool_name"):
        call = Call(event, Home(home_path), 0, host or payload.CLAUDE_CODE)
        mark_if_withheld(call, regardless=True)


def mark_if_withheld(call: Call, *, regardless: bool = False) -> None:
    if call.text("tool_name"):
        return
    ws = call.workspace()
    begins = call.text("hook_event_name") in ("SessionStart", "SubagentStart", "UserPromptSubmit")
    for path in filter(None, map(call.text, ("transcript_path", "agent_transcript_path"))):
        if regardless or ws.withholding:
            withholding.mark(ws, path)
        elif begins:
            withholding.close(call.home, path)


def _session_start(call: Call) -> dict[str, Any]:
    from hotcold.service.admin import adoption
    from hotcold.service.context import injection
    from hotcold.service.sharing import following

    home = call.home
    owners = (os.environ.get(f"HOTCOLD_{name}", "") for name in ("PROJECT", "AGENT", "USER"))
    place, ws = ":".join([call.folder, *owners]), None
    try:
        ws = call.workspace()
        if home.on_postgres:
            # A server that stops answering in mid-query raises nothing before the deadline.
            late = "hotcold: The database did not answer in time. Run `hotcold doctor`."
            IF_CUT_SHORT.update(call.output(home.last_good.get(place), [late]))
        if ws.mode == "off":
            catch_up.watch(ws, call.text("transcript_path"))
            return {}
        injection.expect(ws)
        catch_up.expect(ws)
        watching.renew(ws, call.folder, check=True)
        known = _already_shown(call, ws)
        pid = os.environ.get("CLAUDE_PID", "")
        chat = Conversation(int(pid) if pid.isdecimal() else None, call.text("transcript_path"))
        block, warning = injection.inject(ws, chat, known, source=call.text("source"))
        if not known:
            home.last_good.keep(place, block)
        notices = [faults.pending(home.path), warning and f"hotcold: {warning}"]
        notices += [following.notice(ws), adoption.hint(ws)]
        if (news := _news(ws)) and call.tells_the_user:
            notices.append(news)
        elif news:
            block += f"\n{news} Tell the user so, in one line."
        if loss := backups.loss(ws):
            notices.append(f"hotcold: {loss}")
    except (HotcoldError, OSError) as error:
        if ws:
            catch_up.note_unread(ws, call.text("transcript_path"))
        if isinstance(error, MigrationPendingError):
            return call.output(home.last_good.get(place), [f"hotcold: {error}"])
        from hotcold.home import logs

        logs.log_failure(home.path, "session_start_failed", error)
        faults.record(home.path, faults.describe(error), time.time())
        line = faults.pending(home.path) or f"hotcold: {faults.describe(error)}"
        return call.output(home.last_good.get(place), [line])
    faults.clear(home.path)
    return call.output(block, notices)


def _news(ws: Workspace) -> str | None:
    from hotcold.service.memories import review

    with suppress(StoreBusyError):
        return review.news(ws)
    return None


def _already_shown(call: Call, ws: Workspace) -> list[int]:
    """Bring the ledger up to date, and return what a resumed conversation still holds."""
    from hotcold.service import arrivals

    with ws.waiting(0.3), suppress(StoreBusyError, OSError):
        arrivals.take_in(ws, min(call.until, time.monotonic() + _ARRIVALS_SECONDS))
        until = time.monotonic() + _CATCH_UP_SECONDS
        catch_up.note_missed(ws, call.text("transcript_path"))
        catch_up.read_noted(ws.home, call.until)
        catch_up.read_recent(ws, until)
        catch_up.refresh_documents(ws, until + _CATCH_UP_SECONDS)
        if ws.session and call.text("source") in ("resume", "fork"):
            return call.held(ws)
    return []


def _subagent_start(call: Call) -> dict[str, Any]:
    from hotcold.service.context import injection

    chat = Conversation(subagent=call.text("agent_id") or "subagent")
    ws = call.workspace()
    return {} if ws.mode == "off" else call.output(injection.inject(ws, chat).text)


def _capture(call: Call) -> dict[str, Any]:
    """Gives no context: at Stop that makes the model carry on."""
    from hotcold.service.capture import housekeeping, transcripts

    name = call.text("hook_event_name")
    # Compaction ends with a SubagentStop of no type, whose summary repeats old citations.
    if not call.text("session_id") or (name == "SubagentStop" and not call.text("agent_type")):
        return {}
    ws = call.workspace()
    paths = list(filter(None, map(call.text, ("transcript_path", "agent_transcript_path"))))
    if ws.home.on_postgres:
        # Noted first, since the hook may be stopped while it waits for the database.
        for path in paths:
            catch_up.note_unread(ws, path)
        catch_up.read_noted(ws.home, call.until)
    unreadable, ending = None, name == "SessionEnd"
    for path in paths:
        try:
            if transcripts.is_behind(transcripts.read_new(ws, path, call.until, own=True)):
                ending = False  # The episode stays open for the rest, which the next start reads.
        except OSError as error:
            unreadable = error
    if ws.mode == "off":
        return {}
    if name.endswith("Stop"):
        transcripts.end_turn(ws, call.text("last_assistant_message"))
    housekeeping.after_turn(ws, ending=ending)
    if name == "Stop":
        housekeeping.check_notes(ws)
    if (
        name == "Stop"
        and not ws.home.on_postgres
        and os.path.getsize(ws.home.store_path) < _SNAPSHOT_IN_HOOK_BYTES
    ):
        backups.daily(ws)
    if unreadable:
        raise unreadable
    return call.output("", [_news(ws)]) if name == "Stop" and call.tells_the_user else {}


def _offer(call: Call) -> dict[str, Any]:
    home = call.home
    name, tool = call.text("hook_event_name"), call.text("tool_name")
    if tool and not (os.path.exists(home.store_path) or home.on_postgres):
        return {}
    if home.is_resting:
        return {}
    from hotcold.service.context import offers

    # The transcript says so too, but does not exist yet at the first prompt.
    entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "") if call.host == payload.CLAUDE_CODE else ""
    by_sdk = entry.startswith("sdk") or bool(call.event.get("scripted"))
    ws, chat = call.workspace(), Conversation(subagent=call.text("agent_id"), is_scripted=by_sdk)
    with home.resting_on_failure():
        if name == "UserPromptSubmit" and home.on_postgres:
            offers.expect_prompt(ws, call.text("prompt"))
        watching.renew(ws, call.folder, check=name == "UserPromptSubmit")
        if name == "UserPromptSubmit":
            if "<private" in call.text("prompt").lower() and ws.mode != "off":
                from hotcold.service.capture import transcripts

                transcripts.note_private(ws, call.text("prompt"))
            return call.output(offers.for_prompt(ws, chat, call.text("prompt")))
        if name == "PostToolUseFailure":
            error = "" if call.event.get("is_interrupt") else call.text("error")
            return call.output(offers.for_failed_tool(ws, chat, tool, error))
        arguments, printed = payload.arguments(call.event), payload.printed(call.event)
        return call.output(offers.for_tool(ws, chat, tool, arguments, printed))


_HANDLERS: dict[str, Callable[[Call], dict[str, Any]]] = {
    "SessionStart": _session_start,
    "SubagentStart": _subagent_start,
    "UserPromptSubmit": _offer,
    "PreToolUse": _offer,
    "PostToolUse": _offer,
    "PostToolUseFailure": _offer,
    "Stop": _capture,
    "SubagentStop": _capture,
    "PreCompact": _capture,
    "SessionEnd": _capture,
}
