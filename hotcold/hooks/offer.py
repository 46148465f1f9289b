"""A prompt is sent or a tool has run: offer what bears on it."""

from collections.abc import Callable

from hotcold.core.model import CLAUDE_CODE, STOPPED
from hotcold.core.text import hiding
from hotcold.hooks import guard, open_sessions
from hotcold.hooks.call import Call, Json
from hotcold.hot import offers
from hotcold.hot.conversation import Conversation
from hotcold.workspace import Workspace, ledger


def at_prompt(call: Call) -> Json:
    def find(ws: Workspace, chat: Conversation) -> str:
        guard.at_prompt(call)
        # At once, since the assistant may save a note before the transcript is read.
        if ws.session and (marks := hiding.private_marks(prompt)) and ws.mode != "off":
            with ledger.account(ws) as page:
                ws.store.sessions.add_private_marks(page.session, marks)
        return offers.for_prompt(ws, chat, prompt)

    prompt = call.text("prompt")
    open_sessions.note_answered(call.workspace())
    return {} if prompt.lstrip().startswith(STOPPED) else _offer(call, find)


def after_tool(call: Call) -> Json:
    def find(ws: Workspace, chat: Conversation) -> str:
        guard.after_tool(call)
        return offers.for_tool(ws, chat, call.text("tool_name"), call.arguments, call.printed)

    return _offer(call, find)


def after_failure(call: Call) -> Json:
    failed = call.text("tool_name"), "" if call.event.get("is_interrupt") else call.text("error")
    return _offer(call, lambda ws, chat: offers.for_failed_tool(ws, chat, *failed))


def _offer(call: Call, find: Callable[[Workspace, Conversation], str]) -> Json:
    ws, home = call.workspace(), call.home
    if home.is_resting or (call.text("tool_name") and not home.has_store):
        return {}
    # The transcript says so too, but does not exist yet at the first prompt.
    entry = call.env.get("CLAUDE_CODE_ENTRYPOINT", "") if call.host == CLAUDE_CODE else ""
    by_sdk = entry.startswith("sdk") or bool(call.event.get("scripted"))
    chat = Conversation(subagent=call.text("agent_id"), is_scripted=by_sdk)
    with home.resting_on_failure():
        return call.output(find(ws, chat))
