"""Ties a note to the code that it names, and later says whether that code is still as it was."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hotcold.core.git import Git
from hotcold.core.model import Anchor
from hotcold.notes import symbols

SOUND, CHANGED, GONE = "", "changed", "gone"
_LARGEST_FILE = 2**20
_FILES_SEARCHED, _RENAMES_FOLLOWED = 20, 5
_PROSE = (".md", ".mdc", ".rst", ".txt", ".json", ".jsonl", ".lock")


class Finding(NamedTuple):
    """`moved_to` is the file that has it now, if that is another."""

    verdict: str
    moved_to: str = ""


def located(checkout: str, folder: str, path: str, git: Git) -> str | None:
    """The file that a path means, though it be from a subfolder, or only its end."""
    for base in (folder, checkout):
        if os.path.exists(full := os.path.join(base, path)):
            return full
    ends = [name for name in git.listed("ls-files", "-z") if name.endswith(f"/{path}")]
    return os.path.join(checkout, ends[0]) if len(ends) == 1 else None


def for_note(checkout: str, text: str, paths: dict[str, str], git: Git) -> Iterator[Anchor]:
    """`paths` are the files that it names, each with any range of lines."""
    sources = {path: source for path in paths if (source := read(checkout, path)) is not None}
    for path, source in sources.items():
        digest = symbols.of_range(source, paths[path]) if paths[path] else 0
        yield Anchor(path, symbols.LINES + paths[path], digest) if digest else Anchor(path)
    for name in symbols.names_in(text):
        near = [
            Anchor(p, name, symbols.definition(s, name))
            for p, s in sources.items()
            if symbols.mentions(s, name)
        ]
        defined = next((anchor for anchor in near if anchor.digest), None)
        if found := defined or _defined(checkout, name, git) or next(iter(near), None):
            yield found


def renewed(checkout: str, anchor: Anchor) -> Anchor:
    """With the fingerprint of its symbol as that is now."""
    digest = symbols.definition(read(checkout, anchor.path) or "", anchor.symbol or "\0")
    return anchor._replace(digest=digest or anchor.digest)


def at_a_glance(checkout: str, anchor: Anchor) -> str:
    """The verdict without git, which may yet explain it away."""
    if not anchor.symbol:
        return (
            SOUND
            if os.path.exists(os.path.join(checkout, os.path.expanduser(anchor.path)))
            else GONE
        )
    return _verdict(read(checkout, anchor.path), anchor)


def explained(checkout: str, anchor: Anchor, verdict: str, branch: str, git: Git) -> Finding:
    """`branch` is where the note was saved, if that is not the one checked out."""
    if (
        branch
        and (fork := git.fork_point(branch))
        and _verdict(git.ask("cat-file", "blob", f"{fork}:{anchor.path}"), anchor)
    ):
        return Finding(SOUND)  # This branch never had what the note is about.
    if not os.path.exists(os.path.join(checkout, anchor.path)):
        path: str | None = anchor.path
        for _ in range(_RENAMES_FOLLOWED):
            if (path := path and git.new_name(path)) and os.path.exists(
                os.path.join(checkout, path)
            ):
                return Finding(at_a_glance(checkout, anchor._replace(path=path)), path)
        if not git.last_change(anchor.path, "HEAD") and git.last_change(anchor.path, "--all"):
            return Finding(SOUND)
    is_name = anchor.symbol and not anchor.symbol.startswith(symbols.LINES)
    if verdict == GONE and is_name and (found := _defined(checkout, anchor.symbol, git)):
        return Finding(SOUND if anchor.digest in (0, found.digest) else CHANGED, found.path)
    return Finding(verdict)


def read(checkout: str, path: str) -> str | None:
    full = os.path.join(checkout, path)
    if not (os.path.isfile(full) and os.access(full, os.R_OK)):
        return None
    with open(full, encoding="utf-8", errors="replace") as file:
        return file.read(_LARGEST_FILE)


def _verdict(source: str | None, anchor: Anchor) -> str:
    if source is None:
        return GONE
    if anchor.symbol.startswith(symbols.LINES):
        return SOUND if symbols.has_range(source, anchor.symbol[1:], anchor.digest) else CHANGED
    if not anchor.digest:
        return SOUND if not anchor.symbol or symbols.mentions(source, anchor.symbol) else GONE
    digest = symbols.definition(source, anchor.symbol)
    return SOUND if digest == anchor.digest else CHANGED if digest else GONE


def _defined(checkout: str, name: str, git: Git) -> Anchor | None:
    """Where it is defined, if that is one place. A name that many files define is no landmark."""
    paths: Sequence[str] = [path for path in git.files_with(name) if not path.endswith(_PROSE)]
    found = [
        Anchor(path, name, digest)
        for path in paths[:_FILES_SEARCHED]
        if (digest := symbols.definition(read(checkout, path) or "", name))
    ]
    return found[0] if len(found) == 1 else None
