"""Finds the skills, agents and commands that are installed for the user or in a project."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hotcold.core.paths import claude_code_folder
from hotcold.core.text import front_matter

_FOLDERS = (".agents", ".codex", ".cursor", ".gemini")
_PATTERNS = {
    "skill": ("skills/*/SKILL.md", "skills/*/*/SKILL.md"),
    "agent": ("agents/**/*.md", "agents/*.toml"),
    "command": ("commands/**/*.md", "commands/**/*.toml"),
}
_MAX_BYTES = 1_000_000


class Installed(NamedTuple):
    kind: str
    name: str
    description: str
    file: str


class Finder:
    """`problems` gains a line for each file that cannot be read."""

    def __init__(self, checkout: str) -> None:
        self._checkout, self._claude = Path(checkout), Path(claude_code_folder())
        self.problems: list[str] = []

    def personal(self) -> Iterator[Installed]:
        for folder in (self._claude, *(Path.home() / name for name in _FOLDERS)):
            yield from self._in(folder)
        yield from self._of_plugins(None)

    def of_project(self) -> Iterator[Installed]:
        for name in (".claude", *_FOLDERS) if self._checkout != Path.home() else ():
            yield from self._in(self._checkout / name, within=self._checkout)
        yield from self._of_plugins(self._checkout)

    def _of_plugins(self, project: Path | None) -> Iterator[Installed]:
        """Claude Code keeps old versions and whole marketplaces on disk, so its list is asked."""
        settings = [self._claude / "settings.json"]
        if project:
            settings += [project / ".claude/settings.json", project / ".claude/settings.local.json"]
        enabled = {k: v for file in settings for k, v in self._part(file, "enabledPlugins").items()}
        listed = self._part(self._claude / "plugins/installed_plugins.json", "plugins")
        for key, entries in listed.items():
            for entry in entries if isinstance(entries, list) else [entries]:
                if not isinstance(entry, dict) or enabled.get(key) is False:
                    continue
                place, folder = entry.get("projectPath"), entry.get("installPath")
                if folder and (Path(os.path.realpath(str(place))) if place else None) == project:
                    yield from self._in(Path(str(folder)), prefix=f"{key.partition('@')[0]}:")

    def _part(self, file: Path, name: str) -> dict[str, Any]:
        try:
            found = json.loads(file.read_bytes())[name]
        except (FileNotFoundError, NotADirectoryError, KeyError, TypeError):
            return {}
        except (OSError, ValueError, RecursionError):
            self.problems.append(f"{file} was skipped: it cannot be read as JSON.")
            return {}
        return found if isinstance(found, dict) else {}

    def _in(
        self, folder: Path, prefix: str = "", within: Path | None = None
    ) -> Iterator[Installed]:
        """A repository's link may not lead to the user's other files."""
        for kind, patterns in _PATTERNS.items():
            for file in sorted(found for pattern in patterns for found in folder.glob(pattern)):
                if not file.is_file() or (within and not file.resolve().is_relative_to(within)):
                    continue
                try:
                    name, description = _described(kind, file, folder / f"{kind}s")
                except (OSError, ValueError, RecursionError) as error:
                    cause = "it is not UTF-8 text." if isinstance(error, UnicodeError) else error
                    self.problems.append(f"{file} was skipped: {cause}")
                    continue
                if description:
                    yield Installed(kind, prefix + name, description, str(file))


def _described(kind: str, file: Path, top: Path) -> tuple[str, str]:
    if file.stat().st_size > _MAX_BYTES:
        raise ValueError(f"it is over the limit of {_MAX_BYTES:,} bytes.")
    if "\0" in (whole := file.read_text(encoding="utf-8-sig")):
        raise UnicodeError
    front, body = (
        (tomllib.loads(whole), "") if file.suffix == ".toml" else front_matter.split(whole)
    )
    given = (front.get("description"), front.get("when_to_use"))
    said = " ".join(" ".join(map(str, p)) if isinstance(p, list) else str(p) for p in given if p)
    if not said and kind != "agent" and file.stem.lower() != "readme":
        # As the hosts do.
        first = re.search(r"[^\s#].*", body or str(front.get("prompt", "")))
        said = first[0] if first else ""
    if kind == "command":
        return ":".join(file.relative_to(top).with_suffix("").parts), said
    return str(front.get("name") or (file.parent.name if kind == "skill" else file.stem)), said
