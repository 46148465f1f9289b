"""Finds a project's documents, and cuts Markdown into sections that can stand alone."""

import os
import re
from collections.abc import Iterator

MAX_FILES = 300
MAX_FILE_BYTES = 1_000_000
# Hosts put these in context themselves.
HOST_LOADED = ("claude.md", "agents.md")
_SECTION_CHARS = 2500
_SHORTEST = 20
_KINDS = (".md", ".mdx", ".markdown", ".rst", ".txt")


def documents(checkout: str) -> list[str]:
    """Paths from the project's top. A link that leads out of the project is not followed."""
    names = sorted(os.listdir(checkout))
    wanted = {*HOST_LOADED, "readme", "contributing.md", *(f"readme{kind}" for kind in _KINDS)}
    paths = [name for name in names if name.lower() in wanted] + [".claude/CLAUDE.md"]
    for top in (name for name in names if name.lower() in ("docs", "doc")):
        for folder, folders, files in os.walk(os.path.join(checkout, top)):
            folders[:] = sorted(f for f in folders if f[0] not in "._" and f != "node_modules")
            inside = os.path.relpath(folder, checkout).replace(os.sep, "/")
            paths += [
                f"{inside}/{name}" for name in sorted(files) if name.lower().endswith(_KINDS[:-1])
            ]
    real: dict[str, str] = {}
    for path in paths:
        target = os.path.realpath(os.path.join(checkout, path))
        if target.startswith(checkout + os.sep) and os.path.isfile(target):
            real.setdefault(target, path)
    return list(real.values())


def sections(path: str, markdown: str) -> dict[str, str]:
    """Each section's text, headed by its place in the file, under a key that survives edits."""
    found: dict[str, str] = {}
    for trail, body in _by_heading(markdown):
        title = " > ".join([path, *trail])[:300]
        for part in _parts(body):
            key = title
            while key in found:
                key += "+"
            found[key] = f"{title}\n{part}"
    return found


def _by_heading(markdown: str) -> Iterator[tuple[list[str], str]]:
    trail: dict[int, str] = {}
    body: list[str] = []
    fenced = False
    for line in re.sub(r"(?s)\A---\n.*?\n---\n|<!--.*?(?:-->|\Z)", "", markdown).splitlines():
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        heading = None if fenced else re.match(r"(#{1,6})\s+(.*)", line)
        underlined = (
            not fenced and body and body[-1].strip() and re.fullmatch(r"={3,}|-{3,}", line.rstrip())
        )
        if heading or underlined:
            level = len(heading[1]) if heading else 1 + line.startswith("-")
            name = heading[2].rstrip("# \t") if heading else body.pop().strip()
            yield list(trail.values()), "\n".join(body)
            trail, body = {k: v for k, v in trail.items() if k < level} | {level: name}, []
        elif not line.lstrip().startswith(("[![", "![")):
            body.append(line.rstrip())
    yield list(trail.values()), "\n".join(body)


def _parts(body: str) -> Iterator[str]:
    rest = re.sub(r"\n{3,}", "\n\n", body).strip()
    while len(rest) > _SECTION_CHARS:
        cut = max(rest.rfind("\n\n", 500, _SECTION_CHARS), 0) or rest.find(
            "\n", _SECTION_CHARS, 4 * _SECTION_CHARS
        )
        cut = cut if cut > 0 else 4 * _SECTION_CHARS
        yield rest[:cut].strip()
        rest = rest[cut:].strip()
    if len(rest) >= _SHORTEST:
        yield rest
