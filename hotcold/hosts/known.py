"""The hosts that hotcold can connect to: where their settings are, and what goes in them."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hotcold.hosts.files import Json, SettingsFile
from hotcold.hosts.launch import Launch, hook_program
from hotcold.server import catalog

NAME = "hotcold"
_SERVER = ("mcpServers", NAME)
_ALLOW = ("permissions", "allow")
_ALLOWED = [
    f"mcp__{NAME}__{t}" for t, effect in catalog.TOOLS.items() if effect != catalog.DESTROYS
]
_HOOK_TIMEOUT_SECONDS = 10
_CLAUDE_CODE_EVENTS = {
    "SessionStart": None,
    "SubagentStart": None,
    "UserPromptSubmit": None,
    "PostToolUse": "Read|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUseFailure": "Bash|PowerShell",
    "Stop": None,
    "SubagentStop": None,
    "PreCompact": None,
    "SessionEnd": None,
}


class Host(NamedTuple):
    """`events` are its hook events, each with the tools that it is limited to."""

    title: str
    present: bool
    server_file: Path
    hooks_file: Path | None = None
    events: Mapping[str, str | None] = {}
    env: Mapping[str, str] = {}

    def connected(self, launch: Launch | None) -> list[SettingsFile]:
        """Its settings with hotcold in them, or with no `launch` out of them. Not yet saved."""
        files = [SettingsFile(self.server_file)]
        entry: Json = {}
        if launch:
            # Whatever the user has added to our entry stays.
            entry = {**files[0].get(_SERVER, dict), "command": launch.server, "args": ["serve"]}
            theirs = files[0].get((*_SERVER, "env"), dict)
            env = {
                **self.env,
                **{k: v for k, v in theirs.items() if k != "HOTCOLD_HOME"},
                **launch.env,
            }
            entry = {k: v for k, v in (entry | {"env": env}).items() if v != {}}
        files[0].put(_SERVER, entry)
        if self.hooks_file:
            files.append(settings := SettingsFile(self.hooks_file))
            self._set_hooks(settings, launch)
            rules = settings.get(_ALLOW, list)
            if launch:
                settings.put(_ALLOW, rules + [rule for rule in _ALLOWED if rule not in rules])
            else:
                settings.put(_ALLOW, [rule for rule in rules if rule not in _ALLOWED])
        return files

    def programs(self) -> dict[str, str | None]:
        """What its settings run for the server and for each event, or None where they have none."""
        found = {"server": SettingsFile(self.server_file).get(_SERVER, dict).get("command")}
        if self.hooks_file:
            settings = SettingsFile(self.hooks_file)
            for event in self.events:
                hooks = (
                    hook for group in settings.get(("hooks", event), list) for hook in _hooks(group)
                )
                found[event] = next(filter(None, map(_our_program, hooks)), None)
        return found

    def _set_hooks(self, settings: SettingsFile, launch: Launch | None) -> None:
        for event, matcher in self.events.items():
            groups = settings.get(("hooks", event), list)
            ours = []
            if launch:
                hook = {
                    "type": "command",
                    "command": launch.hook_command,
                    "timeout": _HOOK_TIMEOUT_SECONDS,
                }
                ours = [{**({"matcher": matcher} if matcher else {}), "hooks": [hook]}]
            if [group for group in groups if any(map(_our_program, _hooks(group)))] != ours:
                others = [kept for group in groups for kept in _without_ours(group)]
                settings.put(("hooks", event), others + ours)


def claude_code_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def hosts() -> dict[str, Host]:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    config = claude_code_folder()
    state = (config if moved else Path.home()) / ".claude.json"
    desktop = _application_data() / "Claude"
    return {
        "claude-code": Host(
            "Claude Code",
            bool(moved or config.exists() or state.exists() or shutil.which("claude")),
            state,
            config / "settings.json",
            _CLAUDE_CODE_EVENTS,
        ),
        "claude-desktop": Host(
            "Claude Desktop",
            desktop.is_dir(),
            desktop / "claude_desktop_config.json",
            env={"HOTCOLD_PROJECT": catalog.CHAT_PROJECT},
        ),
    }


def _application_data() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    variable, usual = (
        ("APPDATA", "AppData/Roaming") if os.name == "nt" else ("XDG_CONFIG_HOME", ".config")
    )
    return Path(os.environ.get(variable) or Path.home() / usual)


def _hooks(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _our_program(hook: object) -> str | None:
    return hook_program(hook.get("command")) if isinstance(hook, dict) else None


def _without_ours(group: Any) -> list[Any]:
    """The group less our hook; nothing, if that was all it had."""
    others = [hook for hook in _hooks(group) if not _our_program(hook)]
    if len(others) == len(_hooks(group)):
        return [group]
    return [{**group, "hooks": others}] if others else []
