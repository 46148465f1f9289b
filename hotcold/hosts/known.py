"""The hosts, by the names that `--host` takes."""

import re

from hotcold.core.errors import InputError
from hotcold.core.model import CLAUDE_CODE
from hotcold.hosts import (
    antigravity,
    claude_code,
    claude_desktop,
    codex,
    cursor,
    devin,
    gemini,
    opencode,
    vscode,
    windsurf,
)
from hotcold.hosts.protocol import Archive, HookedHost, Host, TranscriptWriter

HOOKED: dict[str, HookedHost] = {
    "codex": codex,
    "cursor": cursor,
    "devin": devin,
    "gemini": gemini,
    "opencode": opencode,
    "vscode": vscode,
    "windsurf": windsurf,
}
HOSTS: dict[str, Host] = {
    CLAUDE_CODE: claude_code,
    "claude-desktop": claude_desktop,
    "antigravity": antigravity,
    **HOOKED,
}
WRITERS: dict[str, TranscriptWriter] = {
    "codex": codex,
    "gemini": gemini,
    "opencode": opencode,
    "vscode": vscode,
}
ARCHIVES: list[Archive] = [claude_code, codex, gemini, opencode, vscode]


_RESUMING = {
    CLAUDE_CODE: "claude --resume",
    "codex": "codex resume",
    "gemini": "gemini --resume",
    "opencode": "opencode --session",
    "vscode": "copilot --resume",
}


def resuming(host: str, session: str) -> str | None:
    """The command that goes on with a session, in the folder that it ran in."""
    is_an_id = re.fullmatch(r"\w[\w-]*", session, re.ASCII)
    return f"{_RESUMING[host]} {session}" if host in _RESUMING and is_an_id else None


def hooked(name: str) -> HookedHost:
    if name not in HOOKED:
        raise InputError(f"A hook has `--host {name}`, which is not one of {', '.join(HOOKED)}.")
    return HOOKED[name]


def has_own_hooks(name: str) -> bool:
    """Whether a host that runs Claude Code's hooks was given hooks of its own too."""
    hooks = HOSTS[name].setup().hooks
    try:
        settings = hooks.file.read_bytes() if hooks else b""
    except OSError:
        return False
    return bool(re.search(rb"hotcold-hook.* --host " + name.encode(), settings))
