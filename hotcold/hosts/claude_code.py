"""Claude Code. Its events and its transcript are the terms that other hosts are restated in."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

from hotcold.core.paths import claude_code_folder
from hotcold.hosts import shapes
from hotcold.hosts.installed import NAME
from hotcold.hosts.protocol import Command, Hooks, Served, Setup, served_entry, usual_entry
from hotcold.hosts.shapes import Json

_FIRST_WITH_SERVED_HOOKS = (2, 1, 118)
_TOOL = ("agent_id", "tool_name")
_TARGETS = ("command", "file_path", "notebook_path")
_CHANGES = (*_TARGETS, "old_string", "new_string", "content", "new_source", "edits")
_ARGUMENTS = (*_TARGETS, "offset", "limit", "pages", "run_in_background")
_SWITCHES = ("is_interrupt", "stop_hook_active", "tool_input.run_in_background")
# What the server answers: each event's matcher, and the fields that its handler reads.
SERVED = {
    "SessionStart": ("compact|clear", ("source",)),
    "SubagentStart": (None, ("agent_id",)),
    "UserPromptSubmit": (None, ("agent_id", "prompt")),
    "PreToolUse": (
        "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell",
        (*_TOOL, *(f"tool_input.{name}" for name in _CHANGES)),
    ),
    "PostToolUse": (
        "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell",
        (
            *_TOOL,
            *(f"tool_input.{name}" for name in _ARGUMENTS),
            *("tool_response.stdout", "tool_response.stderr"),
        ),
    ),
    "PostToolUseFailure": ("Bash|PowerShell", (*_TOOL, "error", "is_interrupt")),
    "Stop": (None, ("last_assistant_message", "stop_hook_active")),
    "SubagentStop": (None, ("agent_type", "agent_transcript_path", "last_assistant_message")),
    "PreCompact": (None, ()),
}
# At these the server is not yet there, or is gone.
COMMANDS = {"SessionStart": "^(?!(compact|clear)$)", "SessionEnd": None}


def setup() -> Setup:
    def entry(command: Command, event: str) -> Json:
        # On Windows the shell is Git Bash or else PowerShell, and no line suits both. With `args`
        # there is no shell.
        program, *arguments = command.words
        direct = {"command": program, "args": arguments} if command.windows else {}
        return usual_entry(command, event) | direct

    moved, config = os.environ.get("CLAUDE_CONFIG_DIR"), Path(claude_code_folder())
    state, program = (config if moved else Path.home()) / ".claude.json", shutil.which("claude")
    served = {event: Served(only, served_entry(fields)) for event, (only, fields) in SERVED.items()}
    hooks = Hooks(config / "settings.json", COMMANDS, entry, added=("PreToolUse",), served=served)
    if program and _is_too_old(program):
        events = {event: only for event, (only, _) in SERVED.items()} | dict.fromkeys(COMMANDS)
        hooks = hooks._replace(events=events, served={})
    is_there = _has_been_used(config, state) or bool(program)
    return Setup(
        "Claude Code",
        bool(is_there or moved or config.exists() or state.exists()),
        state,
        hooks,
        allowed=(("permissions", "allow"), f"mcp__{NAME}__"),
        only_prepared=not is_there,
    )


def filled_in(given: Json) -> Json:
    """The event behind a served hook's input, in which all is text and what is absent is empty."""
    event: Json = {}
    for key, value in given.items():
        name, _, part = key.partition(".")
        if key in _SWITCHES:
            value = value in ("true", True)
        elif key == "tool_input.edits":
            value = shapes.items(shapes.part({"it": f'{{"edits": {value or 0}}}'}, "it"), "edits")
        if value and part:
            event.setdefault(name, {})[part] = value
        elif value:
            event[name] = value
    return event


@cache
def _is_too_old(program: str) -> bool:
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run([program, "--version"], capture_output=True, timeout=20).stdout
        if version := re.match(rb"(\d+)\.(\d+)\.(\d+)", said):
            return tuple(map(int, version.groups())) < _FIRST_WITH_SERVED_HOOKS
    return False


def _has_been_used(config: Path, state: Path) -> bool:
    """Whether its folder holds more than `hotcold install` would have put there."""
    ours = {config / "settings.json": {"hooks", "permissions"}, state: {"mcpServers"}}
    try:
        return any(path not in ours for path in config.glob("*")) or any(
            set(json.loads(path.read_bytes())) - keys
            for path, keys in ours.items()
            if path.exists()
        )
    except (OSError, ValueError, TypeError, RecursionError):
        return True


def transcripts() -> tuple[str, str]:
    return os.path.join(claude_code_folder(), "projects"), "*/*.jsonl"
