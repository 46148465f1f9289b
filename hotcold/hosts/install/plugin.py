"""The Claude Code plugin, as the package sees it. Where both are there, `hotcold install` wins."""

import os
import shutil
import subprocess
from pathlib import Path

from hotcold import __version__
from hotcold.core import paths
from hotcold.core.errors import InputError
from hotcold.core.model import CLAUDE_CODE
from hotcold.core.paths import claude_code_folder
from hotcold.hosts.install.connection import Connection
from hotcold.hosts.install.files import SettingsFile
from hotcold.hosts.installed import NAME


def enabled() -> bool:
    """Going by the user's settings and then the current folder's, of which the last one counts."""
    local = Path.cwd() / ".claude"
    switches: dict[str, object] = {}
    for path in (
        Path(claude_code_folder(), "settings.json"),
        local / "settings.json",
        local / "settings.local.json",
    ):
        switches |= SettingsFile(path).get(("enabledPlugins",), dict)
    return any(on for name, on in switches.items() if name.partition("@")[0] == NAME)


def programs_folder() -> str | None:
    """Where the plugin's own search finds hotcold."""
    search = os.path.join(paths.bundled("resources"), "plugin", "scripts", "locate")
    found = subprocess.run([shutil.which("sh") or "/bin/sh", search], capture_output=True)
    return os.fsdecode(found.stdout).strip() or None


def server_is_installed() -> bool:
    try:
        command = Connection(CLAUDE_CODE).server_program()
    except (InputError, OSError):
        return False
    return bool(command and shutil.which(command))


def serve_nothing() -> None:
    """A second server would repeat the tools and instructions, and one that quit show as failed."""
    from mcp.server.mcpserver import MCPServer

    MCPServer(NAME, version=__version__, log_level="CRITICAL").run()
