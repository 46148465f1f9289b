"""A plugin that hotcold writes whole: a script from resources/, with its settings on one line."""

import json
import re
from pathlib import Path
from typing import Any

from hotcold.core import paths
from hotcold.hosts.install.files import SettingsFile

_SETTINGS = re.compile(r"(?m)^const settings = (.*);\r?$")


class ScriptFile(SettingsFile):
    _FORMAT = "as hotcold's plugin"

    def __init__(self, path: Path, template: str) -> None:
        self._template = paths.resource(template) + "\n"
        super().__init__(path)

    @property
    def changed(self) -> bool:
        is_older = bool(self.data) and self.text() != self._text.replace("\r\n", "\n")
        return super().changed or is_older

    def _parse(self, text: str) -> Any:
        if not (found := _SETTINGS.search(text)):
            raise ValueError("it has no line of settings")
        return json.loads(found[1])

    def _render(self, before: str) -> str:
        line = f"const settings = {json.dumps(self.data)};"
        return _SETTINGS.sub(lambda _: line, self._template)
