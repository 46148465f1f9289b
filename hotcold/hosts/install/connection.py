"""A program that uses hotcold, and how its settings change when hotcold goes in or comes out."""

from pathlib import Path

from hotcold.core import catalog
from hotcold.hosts import known
from hotcold.hosts.install.codex_config import CodexConfig
from hotcold.hosts.install.commented_json import CommentedJsonFile
from hotcold.hosts.install.files import Json, SettingsFile
from hotcold.hosts.install.hook_entries import HookEntries
from hotcold.hosts.install.launch import Launch
from hotcold.hosts.install.script_file import ScriptFile
from hotcold.hosts.installed import NAME
from hotcold.hosts.protocol import CLIENT_VARIABLE, Setup

_READERS = {"json": SettingsFile, "jsonc": CommentedJsonFile, "toml": CodexConfig}


class Connection:
    def __init__(self, key: str, setup: Setup | None = None) -> None:
        setup = setup or known.HOSTS[key].setup()
        self._more = [Connection(key, each) for each in setup.more]
        self.key, self._setup = key, setup
        self.title, self.present, self.advice = setup.title, setup.present, setup.advice
        self.is_missing = setup.only_prepared or not setup.present
        self.server_file = setup.server_file
        self.hooks = HookEntries(key, setup.hooks) if setup.hooks else None

    def connected(self, launch: Launch | None) -> list[SettingsFile]:
        """Its settings with hotcold in them, or with no `launch` out of them. Not yet saved."""
        files = self._files()
        files[0].put((self._setup.servers, NAME), self._server(files[0], launch) if launch else {})
        if self.hooks:
            self.hooks.write(files[-1], launch)
        if self._setup.allowed:
            place, ours = self._setup.allowed[0], _harmless(self._setup.allowed[1])
            rules = files[-1].get(place, list)
            if launch and not self._setup.policy:
                files[-1].put(place, rules + [rule for rule in ours if rule not in rules])
            else:
                files[-1].put(place, [rule for rule in rules if rule not in ours])
        if self._setup.policy:
            files.append(policy := CodexConfig(self._setup.policy))
            rule = {
                "mcpName": NAME,
                "toolName": _harmless(""),
                "decision": "allow",
                "priority": 100,
            }
            policy.data = {"rule": [rule]} if launch else {}
        files += [file for each in self._more for file in each.connected(launch)]
        for path in () if launch else self._setup.other_files:
            files.append(self._read(path))
            files[-1].put((self._setup.servers, NAME), {})
        return files

    def server_program(self) -> str | None:
        entry = self._read(self.server_file).get((self._setup.servers, NAME), dict)
        return command if isinstance(command := entry.get("command"), str) else None

    def programs(self) -> dict[str, str | None]:
        """What its settings run for the server and for each event, or None where they have none."""
        server = self.server_program()
        hooks = self.hooks.programs(self._files()[-1], server) if self.hooks else {}
        found = {"server": server, **hooks}
        for each in self._more:
            found |= {
                name: path for name, path in each.programs().items() if found["server"] and not path
            }
        return found

    def outdated(self) -> str | None:
        """How its entries, which still work, fall short of today's."""
        settings = self._files()[-1]
        if self.hooks and (shortfall := self.hooks.outdated(settings)):
            return shortfall
        if settings.changed:
            return "Its plugin is an older one."
        if self._setup.policy and not self._setup.policy.exists():
            return "None of hotcold's tools is allowed by a policy."
        if self._setup.allowed and not self._setup.policy:
            place, prefix = self._setup.allowed
            if not any(prefix.rstrip("_") in str(rule) for rule in settings.get(place, list)):
                return "None of hotcold's tools is allowed without a prompt."
        return None

    def _files(self) -> list[SettingsFile]:
        """The server's first and the hooks' last, which may be one and the same."""
        paths = [self.server_file, *([self.hooks.file] if self.hooks else [])]
        return [self._read(path) for path in dict.fromkeys(paths)]

    def _read(self, path: Path) -> SettingsFile:
        syntax = self._setup.syntax
        if syntax not in _READERS:
            return ScriptFile(path, syntax)
        is_beside = syntax == "toml" and path != self.server_file
        return _READERS["json" if is_beside else syntax](path)

    def _server(self, settings: SettingsFile, launch: Launch) -> Json:
        """Whatever the user has added to our entry stays."""
        place = (self._setup.servers, NAME)
        theirs = dict(settings.get((*place, "env"), dict))
        theirs.pop("HOTCOLD_HOME", None)
        named = {} if self.key.startswith("claude-") else {CLIENT_VARIABLE: self.key}
        env = {**named, **self._setup.env, **theirs, **launch.env}
        entry = {**self._setup.fields, **settings.get(place, dict)}
        for name, ours in self._setup.fields.items():
            if isinstance(ours, list):
                listed = settings.get((*place, name), list)
                entry[name] = listed + [item for item in ours if item not in listed]
        entry |= {"command": launch.server, "args": ["serve"], "env": env}
        return {k: v for k, v in entry.items() if v != {}}


def _harmless(prefix: str) -> list[str]:
    return [prefix + tool for tool, effect in catalog.TOOLS.items() if effect != catalog.DESTROYS]
