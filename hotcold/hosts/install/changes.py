"""Adds hotcold to hosts' settings, or takes it out."""

import os
import time
from typing import NamedTuple

from hotcold.core.errors import InputError
from hotcold.core.model import choice
from hotcold.home import locate
from hotcold.home.pauses import Pauses
from hotcold.hosts import known
from hotcold.hosts.install import launch
from hotcold.hosts.install.connection import Connection

_SHORT_NAMES = {
    "code": "claude-code",
    "claude": "claude-code",
    "desktop": "claude-desktop",
    "codex-cli": "codex",
    "gemini-cli": "gemini",
    "agy": "antigravity",
    "antigravity-cli": "antigravity",
    "copilot": "vscode",
    "vs-code": "vscode",
}


class Outcome(NamedTuple):
    """`files` are those changed, or that a dry run would change."""

    host: str
    files: list[str]
    error: str | None = None


def chosen(names: list[str], *, removing: bool) -> list[Connection]:
    """With no names, the hosts found here. If there are none, Claude Code is prepared for."""
    found = hosts()
    spelt = [name.strip().lower().replace("_", "-") for name in names]
    keys = [choice("--host", _SHORT_NAMES.get(name, name), [*found, "all"]) for name in spelt]
    if "all" in keys or (removing and not keys):
        return list(found.values())
    if keys:
        return [found[key] for key in dict.fromkeys(keys)]
    return [host for host in found.values() if host.present] or [found["claude-code"]]


def apply(host: Connection, *, removing: bool, dry_run: bool) -> Outcome:
    """Nothing is written unless all of the host's files could be read."""
    try:
        changed = [f for f in host.connected(None if removing else launch.current()) if f.changed]
        for file in changed:
            file.text()  # Any refusal comes before the first write.
        for file in () if dry_run else changed:
            file.save()
        if changed and not dry_run and os.path.exists(home := locate()):
            Pauses(home).note_setup(time.time())
    except (InputError, OSError) as error:
        return Outcome(host.title, [], str(error))
    return Outcome(host.title, [str(file.path) for file in changed])


def hosts() -> dict[str, Connection]:
    return {key: Connection(key) for key in known.HOSTS}
