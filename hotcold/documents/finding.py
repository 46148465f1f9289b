"""Finds a project's documents, and asks git which of them it ignores."""

import os
import unicodedata
from collections.abc import Iterator, Sequence

from hotcold.core.git import Git
from hotcold.core.project import is_checkout

_INSTRUCTIONS = ("claude.md", "agents.md")
_RULES = (".claude/rules", ".cursor/rules")
_KINDS = (".md", ".mdx", ".markdown", ".rst")


def find(checkout: str) -> list[str]:
    """Paths from the project's top. A link that leads out of the project is not followed."""
    names = sorted(os.listdir(checkout))
    readmes = (f"readme{kind}" for kind in ("", ".txt", *_KINDS))
    wanted = {*_INSTRUCTIONS, "contributing.md", *readmes}
    paths = [name for name in names if name.lower() in wanted] + [".claude/CLAUDE.md"]
    for top in (*_RULES, *(name for name in names if name.lower() in ("docs", "doc"))):
        paths += _under(checkout, top)
    real: dict[str, str] = {}
    for path in paths:
        target = os.path.realpath(os.path.join(checkout, path))
        if target.startswith(checkout + os.sep) and os.path.isfile(target):
            real.setdefault(target, path)
    return list(real.values())


def is_loaded_by_a_host(path: str) -> bool:
    in_rules = path.startswith(tuple(f"{folder}/" for folder in _RULES))
    return in_rules or os.path.basename(path).lower() in _INSTRUCTIONS


def ignored(checkout: str, paths: Sequence[str], until: float) -> set[str] | None:
    """A link is judged by the file that it leads to. None if git cannot say."""
    files = {path: os.path.realpath(os.path.join(checkout, path)) for path in paths}
    inside = {
        path: file[len(checkout) + 1 :].replace(os.sep, "/")
        for path, file in files.items()
        if file.startswith(checkout + os.sep) and os.path.isfile(file)
    }
    if not inside or not is_checkout(checkout):
        return set()
    # What git keeps, and not what it ignores, so that it never walks a folder of generated files.
    listing = Git(checkout, until).ask(
        *("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"),
        *{name.partition("/")[0] for name in inside.values()},
    )
    if listing is None:
        return None
    kept, nested = set(map(_plain, listing.split("\0"))), dict[str, dict[str, str]]()
    left = {path for path, name in inside.items() if _plain(name) not in kept}
    for path in left:
        parts = inside[path].split("/")
        for depth in range(1, len(parts)):
            # Only another repository, such as a submodule, is listed as a folder.
            if _plain(folder := "/".join(parts[:depth])) in kept:
                nested.setdefault(folder, {})["/".join(parts[depth:])] = path
    for folder, theirs in nested.items():
        there = ignored(os.path.join(checkout, *folder.split("/")), list(theirs), until) or ()
        left -= {path for name, path in theirs.items() if name not in there}
    return left


def _under(checkout: str, top: str) -> Iterator[str]:
    for folder, folders, files in os.walk(os.path.join(checkout, top)):
        folders[:] = sorted(f for f in folders if f[0] not in "._" and f != "node_modules")
        inside = os.path.relpath(folder, checkout).replace(os.sep, "/")
        yield from (f"{inside}/{f}" for f in sorted(files) if f.lower().endswith((*_KINDS, ".mdc")))


def _plain(name: str) -> str:
    """On macOS and Windows, git and the disk may spell one name differently."""
    return unicodedata.normalize("NFC", name).casefold().rstrip("/")
