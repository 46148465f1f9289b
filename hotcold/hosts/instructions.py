"""The files that a host puts in context by itself, and what they already say.

A note that one of them says is withheld, so only what a host surely loads is counted.
"""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from hotcold.core.model import CLAUDE_CODE
from hotcold.core.paths import claude_code_folder
from hotcold.core.project import parents
from hotcold.core.text.conflicts import covers
from hotcold.hosts import shapes


class _Loads(NamedTuple):
    """`files` are in the project, or failing all those, the one `otherwise`. `rules` are folders.

    `personal` is a variable that moves a folder, its usual place, and a file in it.
    """

    files: tuple[str, ...] = ("AGENTS.md",)
    otherwise: str = ""
    rules: tuple[str, ...] = ()
    personal: tuple[str, str, str] | None = None
    import_depth: int = 0
    most_chars: int = 200_000


_LOADED = {
    CLAUDE_CODE: _Loads(
        ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"),
        *("AGENTS.md", (".claude/rules",), ("CLAUDE_CONFIG_DIR", "~/.claude", "CLAUDE.md"), 4),
    ),
    "codex": _Loads(
        ("AGENTS.override.md",), "AGENTS.md", (), ("CODEX_HOME", "~/.codex", "AGENTS.md"), 0, 30_000
    ),
    "gemini": _Loads(("GEMINI.md",), "", (), ("GEMINI_CLI_HOME", "~", ".gemini/GEMINI.md"), 5),
    "opencode": _Loads(personal=("XDG_CONFIG_HOME", "~/.config", "opencode/AGENTS.md")),
    # Copilot's command line loads more than VS Code's own agent does.
    "vscode": _Loads(("AGENTS.md", ".github/copilot-instructions.md")),
    "cursor": _Loads(("AGENTS.md", ".cursorrules"), rules=(".cursor/rules",)),
    "windsurf": _Loads(("AGENTS.md", ".windsurfrules"), rules=(".windsurf/rules",)),
    "devin": _Loads(),
}
_MOST_FILES, _MOST_CHARS = 60, 200_000
_AUTO_MEMORY_LINES = 200
_IMPORT = r"(?<!\S)@([\w~./-]*\w)"
# A rule file with such front matter is loaded only for some paths, or on request.
_SOMETIMES = r"(?m)^(?:paths:|alwaysApply: *false|trigger: *(?!always_on)\w)"


def slug(folder: str) -> str:
    """How Claude Code names a project's folder of transcripts and auto memory."""
    return re.sub("[^A-Za-z0-9]", "-", folder)


class Instructions:
    """`folder` is where the session began, in `checkout`. Worktrees share a `root`."""

    def __init__(self, host: str, folder: str, checkout: str, root: str) -> None:
        self._host, self._root = host, root
        self._folders = list(dict.fromkeys((checkout, folder)))

    def has_command(self, command: str) -> bool:
        """Its flags aside. A single word must be set as code, or `make` would be everywhere."""
        wanted = _words_of_command(command)
        if wanted.count(" ") == 2:
            return bool(
                re.search(
                    rf"(?m)(?:`|^[^\S\n]*+\$? ?){re.escape(wanted.strip())}(?:`|\s*$| +[#-])",
                    self._text,
                )
            )
        return wanted in self._commands

    def with_word(self, word: str) -> list[str]:
        return [item for item in items(self._text) if word in item] if word in self._text else []

    def says(self, note: str) -> bool:
        ours = _rough(note[:2000])
        if not ours or len(ours & self._vocabulary) < len(ours) / 2:
            return False

        near = (part for part, theirs in self._passages if len(ours & theirs) >= len(ours) / 2)
        return any(covers(passage, note) for passage in near)

    @cached_property
    def _text(self) -> str:
        loads, is_claude = _LOADED.get(self._host, _Loads(())), self._host == CLAUDE_CODE
        folders = self._folders + (parents(self._folders[0]) if is_claude else [])
        paths = [os.path.join(folder, name) for folder in folders for name in loads.files]
        if loads.otherwise and not any(map(os.path.isfile, paths)):
            paths = [os.path.join(folder, loads.otherwise) for folder in self._folders]
        if loads.personal:
            paths.append(os.path.join(shapes.folder(*loads.personal[:2]), loads.personal[2]))
        rules = [os.path.join(self._folders[0], name) for name in loads.rules]
        index = ""
        if is_claude:
            rules.append(os.path.join(config := claude_code_folder(), "rules"))
            if not os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY"):
                index = read(os.path.join(config, "projects", slug(self._root), "memory/MEMORY.md"))
        found = [
            os.path.join(top, name)
            for each in rules
            for top, _, files in os.walk(each)
            for name in files
            if name.endswith((".md", ".mdc"))
        ]
        always = filter(_is_always_loaded, map(read, sorted(found)[:_MOST_FILES]))
        index = "\n".join(index.splitlines()[:_AUTO_MEMORY_LINES])
        texts = [*_with_imports(paths, loads.import_depth), *always, index]
        return "\n\n".join(filter(None, texts))[: loads.most_chars]

    @cached_property
    def _commands(self) -> str:
        return _words_of_command(self._text)

    @cached_property
    def _vocabulary(self) -> set[str]:
        return _rough(self._text)

    @cached_property
    def _passages(self) -> list[tuple[str, set[str]]]:
        """Each paragraph or item, and each sentence of one."""
        parts = (
            p
            for item in items(self._text)
            for p in (item, *re.split(r"(?<=[.!])\s+|(?<=。)", item))
        )
        return [(part, _rough(part)) for part in dict.fromkeys(parts) if len(part) < 2000]


def items(text: str) -> list[str]:
    """Its paragraphs, and the items of its lists."""
    return re.split(r"(?:^|\n)[ \t]*(?:\n|(?=[#|])|[-*+] |\d+[.)] )", text)


def read(path: str) -> str:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        # Claude Code hides comments, and they are not meant for any model.
        return re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", file.read(_MOST_CHARS))


def _with_imports(paths: list[str], depth: int) -> Iterator[str]:
    seen = set[str]()
    for _ in range(depth + 1):
        texts = {path: read(path) for path in paths[:_MOST_FILES] if path not in seen}
        seen.update(texts)
        yield from texts.values()
        paths = [
            os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name)))
            for path, text in texts.items()
            if "@" in text
            for name in re.findall(_IMPORT, re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text))
        ]


def _is_always_loaded(text: str) -> bool:
    return not (text.startswith("---") and re.search(_SOMETIMES, text[3:].partition("\n---")[0]))


def _words_of_command(command: str) -> str:
    """With a space at each end, so that it is found only as whole words."""
    plain = re.sub(r"[`*|]", " ", command)
    words = (word.strip(".,:;\"'()") for word in plain.split() if not word.startswith("-"))
    return f" {' '.join(word for word in words if word not in ('', 'run'))} "


def _rough(text: str) -> set[str]:
    """A cheap stand-in for stems, which spares a hook from stemming a whole file."""
    return {word[:4] for word in re.findall(r"[a-z0-9]{3,}|[^\x00-\x7f]", text.lower())}
