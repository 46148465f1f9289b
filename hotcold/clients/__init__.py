"""All that is particular to a host, in one module for each. A hook loads only its own host's.

Every module has `setup()`, which says what `hotcold install` writes. A host with hooks adds:

- `restate(event)`, which yields the event in Claude Code's terms: none, one, or one for each file;
- `LISTENS`, its own names of the events at which the model can be given context;
- `answer(output)`, if it does not take Claude Code's output as it is;
- `EDITOR = True`, if its server's own folder says nothing about the project;
- `ALWAYS`, the fields that it expects even from a hook with nothing to say;
- `OWN_HOOKS_ONLY = True`, if it runs Claude Code's hooks but tells them too little.

A host whose transcripts are read adds:

- `opening(first, path)`, the fields of a `transcript.Opening`, from the first line;
- `events(line, first)`, which yields the fields of each `transcript.Event` in a line;
- `transcripts()`, a folder and a pattern in it, if `hotcold backfill` can find them.

Most tool hooks load little else, so these modules import `typing` and `pathlib` only in `setup`.
"""

from __future__ import annotations

import os

from hotcold.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import ModuleType

CLAUDE_CODE = "claude-code"
# Each with the field by which the first line of its transcript is known, if that is read.
# Whatever has none of these is read as Claude Code's.
HOSTS = {
    CLAUDE_CODE: None,
    "claude-desktop": None,
    "antigravity": None,
    "codex": "payload",
    "cursor": None,
    "devin": None,
    "gemini": "projectHash",
    "opencode": None,
    "vscode": "parentId",
    "windsurf": None,
}


def load(host: str) -> ModuleType:
    if host not in HOSTS:
        raise InputError(f"A hook names the host {host!r}, not one of {', '.join(HOSTS)}.")
    return __import__(f"{__name__}.{host.replace('-', '_')}", fromlist=["setup"])


def sender(event: Mapping[str, object]) -> str:
    """The other host, if any, that is running a hook that was installed for Claude Code.

    The signs are here and not in the modules, so that only that host's is loaded.
    """
    signs = {
        "cursor": "cursor_version" in event or str(event.get("hook_event_name"))[:1].islower(),
        "codex": os.path.basename(str(event.get("transcript_path"))).startswith("rollout-"),
        "gemini": os.environ.get("GEMINI_SESSION_ID", "?") == event.get("session_id"),
        "vscode": "timestamp" in event,
        "devin": os.environ.get("DEVIN_PROJECT_DIR"),
    }
    return next((host for host, sign in signs.items() if sign), "")


def having(name: str) -> dict[str, ModuleType]:
    return {host: module for host in HOSTS if hasattr(module := load(host), name)}
