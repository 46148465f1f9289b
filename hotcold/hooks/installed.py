"""Recognises the hooks that `hotcold install` writes, which the plugin's own give way to."""

import json
import os
import re
import shlex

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
    return program if re.search(r"(^|/)hotcold-hook(\.exe)?$", program, re.IGNORECASE) else None


def claude_code_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def handles(event: str) -> bool:
    """Whether Claude Code's settings run a hotcold hook, that is still there, at this event."""
    try:
        with open(os.path.join(claude_code_folder(), "settings.json"), "rb") as file:
            groups = json.loads(file.read())["hooks"][event]
        programs = [hook_program(hook.get("command")) for g in groups for hook in g["hooks"]]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return any(os.access(os.path.expanduser(path), os.X_OK) for path in programs if path)
