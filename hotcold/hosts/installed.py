"""Recognises the hooks that `hotcold install` writes, and the host that is running one."""

import json
import os
import re
import shlex
from collections.abc import Mapping

from hotcold.core.model import CLAUDE_CODE
from hotcold.core.paths import claude_code_folder

NAME = "hotcold"
# PowerShell reads the typographic single quotes as quotes too.
POWERSHELL_QUOTES = "'‘’‚‛"


def hook_program(command: object) -> str | None:
    """The path of hotcold's hook in a hook command, if it is one of ours."""
    if not isinstance(command, str) or "hotcold-hook" not in command.lower():
        return None
    if called := re.match(r"& '((?:[^']|'')*)'", command):
        program = re.sub(rf"([{POWERSHELL_QUOTES}])\1", r"\1", called[1])
    else:
        try:
            program = next((w for w in shlex.split(command) if not re.match(r"\w+=", w)), "")
        except ValueError:
            return None
    return _if_ours(program)


def program_of(hook: object) -> str | None:
    """The same for a hook's entry. With `args`, its command is a path and goes to no shell."""
    if not isinstance(hook, dict):
        return None
    command = hook.get("command")
    return _if_ours(str(command)) if "args" in hook else hook_program(command)


def is_served(hook: object) -> bool:
    """Whether it is one of ours that the server answers."""
    return isinstance(hook, dict) and (hook.get("type"), hook.get("server")) == ("mcp_tool", NAME)


def handles(event: str) -> bool:
    """Whether Claude Code's settings run a hotcold hook, that is still there, at this event."""
    try:
        with open(os.path.join(claude_code_folder(), "settings.json"), "rb") as file:
            groups = json.loads(file.read())["hooks"][event]
        programs = [program_of(hook) for g in groups for hook in g["hooks"]]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return any(os.access(os.path.expanduser(path), os.X_OK) for path in programs if path)


def calling_host(event: Mapping[str, object], env: Mapping[str, str]) -> str:
    """The host that is running a hook that was installed for Claude Code."""
    session = event.get("session_id")
    transcript = os.path.basename(str(event.get("transcript_path")))
    # VS Code and Cursor name their transcripts so too.
    is_plain = event.keys().isdisjoint(("timestamp", "cursor_version"))
    signs = {
        CLAUDE_CODE: (transcript == f"{session}.jsonl" and is_plain)
        or env.get("CLAUDE_CODE_SESSION_ID", "?") == session,
        "cursor": "cursor_version" in event or str(event.get("hook_event_name"))[:1].islower(),
        "codex": transcript.startswith("rollout-"),
        "gemini": env.get("GEMINI_SESSION_ID", "?") == session,
        "vscode": "timestamp" in event,
        "devin": env.get("DEVIN_PROJECT_DIR"),
    }
    return next((host for host, sign in signs.items() if sign), CLAUDE_CODE)


def _if_ours(program: str) -> str | None:
    return program if re.search(r"(^|/)hotcold-hook(\.exe)?$", program, re.IGNORECASE) else None
