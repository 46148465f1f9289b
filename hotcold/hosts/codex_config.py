"""Codex's config.toml. Comments and layout survive an edit."""

import re
import tomllib
from typing import Any

from hotcold.hosts.files import Json, SettingsFile

SERVERS = "mcp_servers"
# One of hotcold's tables, up to its last value, with the blank line above it.
_OUR_TABLE = re.compile(
    rf"""(?m)(?:^\n)?^[ \t]*\[ *["']?{SERVERS}["']? *\. *["']?hotcold["']? *[.\]].*\n"""
    r"(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s#\[].*\n)*"
)


class CodexConfig(SettingsFile):
    _FORMAT = "TOML"

    def _parse(self, text: str) -> Any:
        return tomllib.loads(text, parse_float=_number)

    def _render(self, before: str) -> str:
        before += "\n" if before and not before.endswith("\n") else ""
        for edit in (self._edit_our_tables, self._edit_whole):
            try:
                text = edit(before)
            except ValueError:
                continue
            if self._says_it_all(text):
                return text
        return before

    def _says_it_all(self, text: str) -> bool:
        # A bare [mcp_servers] line may stay once the last server has gone.
        try:
            return bool({SERVERS: {}, **self._parse(text)} == {SERVERS: {}, **self.data})
        except ValueError:
            return False

    def _edit_our_tables(self, before: str) -> str:
        """tomlkit takes a comment above a table for the end of the previous one, and would move or
        delete it with that. So it is shown only hotcold's tables."""
        ours = "".join(_OUR_TABLE.findall(before))
        entry = self.data.get(SERVERS, {}).get("hotcold")
        edited = _edited(ours, self._parse(ours), {SERVERS: {"hotcold": entry}}) if entry else ""
        if not (first := _OUR_TABLE.search(before)):
            return "\n".join(filter(None, [before, edited]))
        return before[: first.start()] + edited + _OUR_TABLE.sub("", before[first.start() :])

    def _edit_whole(self, before: str) -> str:
        """For servers that are written as inline tables or dotted keys."""
        return _edited(before, self._original, self.data).rstrip("\n") + "\n"


def _number(text: str) -> float | str:
    return text if text.endswith("nan") else float(text)  # nan would not equal itself.


def _edited(text: str, old: Json, new: Json) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    _update(document, old, new)
    return tomlkit.dumps(document)


def _update(table: Any, old: Json, new: Json) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        elif value != old.get(key):
            table[key] = value
