"""The files that a host puts in context by itself, and what they already say."""

import os
import re
from functools import cached_property

from hotcold.core.paths import claude_code_folder
from hotcold.core.text.conflicts import covers

# For each host: files at the project's top, folders of rules there, and files in the user's home.
_LOADED = {
    "claude-code": (
        ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"),
        (".claude/rules",),
        (),
    ),
    "codex": ((), (), (".codex/AGENTS.md",)),
    "cursor": ((".cursorrules",), (".cursor/rules",), ()),
    "gemini": (("GEMINI.md",), (), (".gemini/GEMINI.md",)),
    "windsurf": ((".windsurfrules",), (".windsurf/rules",), ()),
}
_MOST_FILES, _MOST_CHARS = 60, 200_000
_AUTO_MEMORY_LINES = 200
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
        names, folders, personal = _LOADED.get(self._host, ((), (), ()))
        paths = [os.path.join(f, name) for f in self._folders for name in (*names, "AGENTS.md")]
        paths += [os.path.expanduser(f"~/{name}") for name in personal]
        rules = [os.path.join(self._folders[0], name) for name in folders]
        index = ""
        if self._host == "claude-code":
            config = claude_code_folder()
            paths.append(os.path.join(config, "CLAUDE.md"))
            rules.append(os.path.join(config, "rules"))
            if not os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY"):
                index = read(
                    os.path.join(config, "projects", slug(self._root), "memory", "MEMORY.md")
                )
        texts = {path: read(path) for path in paths}
        for path, text in list(texts.items()):
            for name in re.findall(r"(?<!\S)@([\w~./-]+\.md)\b", text)[:10] if "@" in text else ():
                imported = os.path.join(os.path.dirname(path), os.path.expanduser(name))
                texts[imported] = read(imported)
        found = [
            os.path.join(top, name)
            for each in rules
            for top, _, files in os.walk(each)
            for name in files
        ]
        always = filter(_is_always_loaded, map(read, sorted(found)[:_MOST_FILES]))
        index = "\n".join(index.splitlines()[:_AUTO_MEMORY_LINES])
        return "\n\n".join(filter(None, [*texts.values(), *always, index]))[:_MOST_CHARS]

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
        return file.read(_MOST_CHARS)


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
