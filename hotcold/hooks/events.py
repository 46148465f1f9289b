"""Hands each event to its handler."""

from contextlib import suppress
from importlib import import_module

from hotcold.core.errors import InputError, MigrationPendingError, StoreError
from hotcold.history import capture_pauses
from hotcold.hooks.call import Call, Json

# By module and name, so that a fresh process loads only the one that it needs.
_HANDLERS = {
    "SessionStart": ("start", "session"),
    "SubagentStart": ("start", "subagent"),
    "UserPromptSubmit": ("offer", "at_prompt"),
    "PreToolUse": ("guard", "before_tool"),
    "PostToolUse": ("offer", "after_tool"),
    "PostToolUseFailure": ("offer", "after_failure"),
    **dict.fromkeys(("Stop", "SubagentStop", "PreCompact", "SessionEnd"), ("stop", "read")),
}
_BEGINNINGS = ("SessionStart", "SubagentStart", "UserPromptSubmit")


def dispatch(call: Call) -> Json:
    mark_if_paused(call)
    if call.name not in _HANDLERS:
        return {}
    module, name = _HANDLERS[call.name]
    try:
        return dict(getattr(import_module(f"hotcold.hooks.{module}"), name)(call))
    except StoreError as error:
        note_unread(call)
        # An upgrade is no fault: the start has told the user.
        if not isinstance(error, MigrationPendingError):
            raise
        return {}


def note_unread(call: Call) -> None:
    for path in call.transcripts:
        capture_pauses.note_unread(call.workspace(), path)


def mark_if_paused(call: Call, *, regardless: bool = False) -> None:
    # Bad settings are reported by what follows, which can still serve the last good block.
    with suppress(InputError):
        is_unnamed = call.name == "UserPromptSubmit" and not call.transcripts
        if is_unnamed and (regardless or call.workspace().is_paused):
            capture_pauses.mark_unheard(call.workspace())
        for path in () if call.text("tool_name") else call.transcripts:
            if regardless or call.workspace().is_paused:
                capture_pauses.mark(call.workspace(), path)
            elif call.name in _BEGINNINGS:
                capture_pauses.close(call.home, path)
