"""Codex's config.toml. Comments survive an edit."""

import tomllib
from typing import Any

import tomlkit

from hotcold.hosts.install.files import Json, SettingsFile

_SERVERS = "mcp_servers"


class CodexConfig(SettingsFile):
    _FORMAT = "TOML"

    def _parse(self, text: str) -> Any:
        # nan would not equal itself.
        return tomllib.loads(text, parse_float=lambda n: n if n.endswith("nan") else float(n))

    def _render(self, before: str) -> str:
        document = tomlkit.parse(before)
        _update(document, {_SERVERS: {}, **self._original}, {_SERVERS: {}, **self.data})
        return tomlkit.dumps(document)

    def _says_it_all(self, text: str) -> bool:
        # A bare [mcp_servers] line may stay once the last server has gone.
        try:
            return bool({_SERVERS: {}, **self._parse(text)} == {_SERVERS: {}, **self.data})
        except ValueError:
            return False


def _update(table: Any, old: Json, new: Json) -> None:
    for key in old.keys() - new.keys():
        # To tomlkit, the comment above the next table is the end of this one.
        lines = tomlkit.dumps(table[key]).splitlines() if isinstance(old[key], dict) else []
        del table[key]
        for line in (line for line in lines if line.startswith("#")):
            table.add(tomlkit.comment(line[1:].strip()))
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict) and key in table:
            _update(table[key], old[key], value)
        elif value != old.get(key):
            table[key] = value
