"""Events from other hosts. Where there is no transcript to read, they say what happened."""

from contextlib import suppress
from functools import partial
from typing import Any

from hotcold import clients
from hotcold.clients import shapes
from hotcold.errors import HotcoldError, InputError
from hotcold.hooks import events, payload
from hotcold.service.capture import withholding
from hotcold.service.context import presence

Json = dict[str, Any]

_SPOKEN = {"UserPromptSubmit": ("prompt", "prompt"), "Stop": ("reply", "last_assistant_message")}
_WORKING = ("SessionStart", "UserPromptSubmit", "PreToolUse")
_ENDING = ("Stop", "SubagentStop", "SessionEnd")


def handle(
    host: str, event: Json, home_path: str, until: float, told: list[Json] | None = None
) -> Json:
    """`told` is the event in Claude Code's terms, if that is known."""
    client = clients.load(host)
    told = told or list(client.restate(event))
    respond = partial(_respond, told, event.get("hook_event_name") in client.LISTENS)
    output = events.handle(told[0], home_path, until, host, respond) if told else {}
    if "hookSpecificOutput" in output:
        output["hookSpecificOutput"]["hookEventName"] = event["hook_event_name"]
    return dict(client.answer(output)) if hasattr(client, "answer") else output


def _respond(told: list[Json], listens: bool, call: events.Call) -> Json:
    name = call.text("hook_event_name")
    # Bad settings are reported by what follows, which can still serve the last good block.
    with suppress(HotcoldError):
        _arrive(call)
    calls = [call, *(events.Call(each, call.home, call.until, call.host) for each in told[1:])]
    # Nothing may be entered as shown at an event where the host would not show it.
    outputs = [output for output in map(events.dispatch, calls) if output] if listens else []
    if not listens:
        with suppress(InputError):
            events.mark_if_withheld(call)
    if heard := [each for call in calls for each in _heard(call)]:
        from hotcold.service.capture import transcripts

        transcripts.enter_heard(call.workspace(), heard)
    if name in _ENDING:
        outputs += filter(None, [events.dispatch(calls[-1])])
    if len(outputs) < 2:
        return next(iter(outputs), {})
    contexts = (shapes.text(o.get("hookSpecificOutput"), "additionalContext") for o in outputs)
    return call.output("\n".join(contexts))


def _arrive(call: events.Call) -> None:
    ws, path = call.workspace(), call.text("transcript_path")
    if call.text("hook_event_name") in _WORKING:
        presence.announce(ws, call.host, call.folder)
    elif call.text("hook_event_name") == "SessionEnd":
        presence.withdraw(ws, call.host)
    if path and call.text("hook_event_name") in ("SessionStart", "Stop", "SessionEnd"):
        withholding.pass_over_heard(ws, path)


def _heard(call: events.Call) -> list[Json]:
    """As the events of a transcript, if the host has none."""
    name, heard = call.text("hook_event_name"), list[Json]()
    if call.text("transcript_path") or not call.text("session_id"):
        return []
    if payload.is_work_to_hear(call.event):
        tool = call.text("tool_name"), payload.arguments(call.event)
        output = call.text("error") or payload.printed(call.event)
        heard += shapes.ended("", [tool], output, name == "PostToolUseFailure")
    # A subagent's prompt is the model's brief, and not the user's words.
    elif name in _SPOKEN and not call.text("agent_id"):
        kind, field = _SPOKEN[name]
        heard += [{"kind": kind, "text": said} for said in [call.text(field)] if said.strip()]
    whose = {"aside": bool(call.text("agent_id")), "scripted": bool(call.event.get("scripted"))}
    return [each | whose for each in heard]
