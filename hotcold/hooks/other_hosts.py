"""Events from other hosts. Where there is no transcript to read, they say what happened."""

from contextlib import suppress
from copy import copy

from hotcold.core.errors import HotcoldError, MigrationPendingError
from hotcold.core.model import STOPPED
from hotcold.history import capture, capture_pauses
from hotcold.hooks import events, open_sessions
from hotcold.hooks.call import Call, Json
from hotcold.hosts import known, shapes

_SPOKEN = {"UserPromptSubmit": ("prompt", "prompt"), "Stop": ("reply", "last_assistant_message")}
_WORKING = ("SessionStart", "UserPromptSubmit", "PreToolUse")
_ENDING = ("Stop", "SubagentStop", "SessionEnd")


def respond(name: str, given: Call, *, is_borrowed: bool = False) -> Json:
    """`given` has the host's own event. A hook `is_borrowed` from Claude Code's settings."""
    host = known.hooked(name)
    if is_borrowed and (not host.TRAITS.borrows_hooks or known.has_own_hooks(name)):
        return {}
    shown = host.TRAITS.shows_messages
    calls = [
        Call(event, given.env, given.home, given.until, name, tells_the_user=shown)
        for event in host.restate(given.event, given.env)
    ]
    output: Json = {}
    if calls and given.is_switched_off:
        events.mark_if_paused(calls[0], regardless=True)
    elif calls:
        with suppress(MigrationPendingError):
            is_a_check = calls[0].name == "PreToolUse" and calls[0].text("tool_name")
            listens = (given.name or calls[0].name) in host.TRAITS.listens
            listens = listens and not calls[0].event.get("unheard")
            if host.TRAITS.may_miss_the_block:
                calls = _with_a_start(calls)
            output = events.dispatch(calls[0]) if is_a_check else _respond(calls, listens)
    if "hookSpecificOutput" in output:
        output["hookSpecificOutput"]["hookEventName"] = given.name or calls[0].name
    return host.answer(output)


def _with_a_start(calls: list[Call]) -> list[Call]:
    """The first prompt brings the block too."""
    first = calls[0]
    key = f"prompted:{first.text('session_id')}"
    if first.name != "UserPromptSubmit" or first.home.state.get(key):
        return calls
    first.home.state.set(key, True)
    start = copy(first)
    start.name, start.event = "SessionStart", first.event | {"hook_event_name": "SessionStart"}
    return [start, *calls]


def _respond(calls: list[Call], listens: bool) -> Json:
    first = calls[0]
    # Bad settings are reported by what follows, which can still serve the last good block.
    with suppress(HotcoldError):
        _arrive(first)
    # Nothing may be entered as shown at an event where the host would not show it.
    outputs = [output for output in map(events.dispatch, calls) if output] if listens else []
    if not listens:
        _follow(calls)
    if heard := [each for call in calls for each in _heard(call)]:
        capture.enter_heard(first.workspace(), heard)
    if first.name in _ENDING:
        outputs += filter(None, [events.dispatch(calls[-1])])
    if len(outputs) < 2:
        return next(iter(outputs), {})
    contexts = (shapes.text(o.get("hookSpecificOutput"), "additionalContext") for o in outputs)
    return first.output("\n".join(contexts))


def _follow(calls: list[Call]) -> None:
    """Guards must know what was done, even where nothing can be offered."""
    from hotcold.hooks import guard  # A start can do without it.

    events.mark_if_paused(calls[0])
    for call in calls:
        if call.name == "PostToolUse":
            guard.after_tool(call)
        elif call.name == "UserPromptSubmit" and not call.text("prompt").startswith(STOPPED):
            guard.at_prompt(call)


def _arrive(call: Call) -> None:
    ws, path = call.workspace(), call.text("transcript_path")
    if call.name in _WORKING:
        open_sessions.announce(ws, call.host, call.folder)
    elif call.name == "SessionEnd":
        open_sessions.withdraw(ws, call.host)
    if call.name == "UserPromptSubmit":
        open_sessions.note_answered(ws)
    if path and call.name in ("SessionStart", "Stop", "SessionEnd"):
        capture_pauses.pass_over_heard(ws, path)


def _heard(call: Call) -> list[Json]:
    """As the events of a transcript, if the host has none."""
    heard = list[Json]()
    if call.text("transcript_path") or not call.text("session_id"):
        return []
    if call.name.startswith("PostToolUse") and call.text("tool_name") not in ("", "Read"):
        tool, output = (call.text("tool_name"), call.arguments), call.text("error") or call.printed
        heard += shapes.ended("", [tool], output, call.name == "PostToolUseFailure")
    # A subagent's prompt is the model's brief, and not the user's words.
    elif call.name in _SPOKEN and not call.text("agent_id"):
        kind, field = _SPOKEN[call.name]
        heard += [{"kind": kind, "text": said} for said in [call.text(field)] if said.strip()]
    whose = {"aside": bool(call.text("agent_id")), "scripted": bool(call.event.get("scripted"))}
    return [each | whose for each in heard]
