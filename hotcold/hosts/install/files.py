"""Edits a host's settings in place: whole or not at all, and only if they change."""

import copy
import json
import re
from pathlib import Path
from typing import Any

from hotcold.core.errors import InputError
from hotcold.core.paths import write_whole
from hotcold.hosts.installed import NAME

Json = dict[str, Any]


def indent_of(text: str) -> str:
    found = re.search(r'\n([ \t]+)["{]', text)
    return found[1] if found else "  "


class SettingsFile:
    """Change `data`, then `save`. This class is for JSON, and its subclasses for other formats."""

    _FORMAT = "JSON"

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
            self.data: Json = self._parse(self._text) if self._text.strip() else {}
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"is not valid {self._FORMAT} in UTF-8 ({error})") from error
        if not isinstance(self.data, dict):
            raise self._refusal("does not hold a JSON object")
        self._original = copy.deepcopy(self.data)

    @property
    def changed(self) -> bool:
        return self.data != self._original

    def get(self, keys: tuple[str, ...], kind: type) -> Any:
        """The object or list under nested keys; an empty one if it is absent."""
        value: Any = self.data
        for depth, key in enumerate(keys, 1):
            expected = kind if depth == len(keys) else dict
            value = expected() if value.get(key) is None else value[key]
            if not isinstance(value, expected):
                shape = "a list" if expected is list else "an object"
                raise self._refusal(f"has a value at {'.'.join(keys[:depth])} that is not {shape}")
        return value

    def put(self, keys: tuple[str, ...], value: Json | list[Any]) -> None:
        """Set the value under nested keys. Emptying it also removes the objects that held it."""
        if value == self.get(keys, type(value)):
            return
        for depth in range(len(keys) - 1, -1, -1):
            parent = dict(self.get(keys[:depth], dict))
            parent[keys[depth]] = value
            if not value:
                del parent[keys[depth]]
            value = parent
        assert isinstance(value, dict)
        self.data = value

    def text(self) -> str:
        """What `save` would write, with plain line ends."""
        text = self._render(self._text.replace("\r\n", "\n"))
        if not self._says_it_all(text):
            raise self._refusal("is laid out in a way that hotcold cannot edit safely")
        return text

    def save(self) -> None:
        if not self.data and self.path.stem == NAME:  # The whole file is ours.
            self.path.unlink(missing_ok=True)
            return
        text = self.text().replace("\n", "\r\n" if "\r\n" in self._text else "\n")
        # Through a symlink, since dotfile managers keep settings that way. A lone surrogate goes
        # back out as the escape that it came in as.
        write_whole(str(self.path.resolve()), text.encode(errors="backslashreplace"), durable=True)

    def _parse(self, text: str) -> Any:
        return json.loads(text)

    def _render(self, before: str) -> str:
        return json.dumps(self.data, indent=indent_of(before), ensure_ascii=False) + "\n"

    def _says_it_all(self, text: str) -> bool:
        try:
            return bool(self._parse(text) == self.data)
        except ValueError:
            return False

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self.path} {problem}. It was left alone: fix it and run this again.")
