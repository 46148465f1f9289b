"""Works out which project a folder belongs to, by reading `.git` rather than running git."""

import os
import posixpath
import re
from typing import NamedTuple

from hotcold.errors import InputError
from hotcold.model import MAX_LABEL, within


class Project(NamedTuple):
    """`root` identifies it, and is shared by worktrees. `checkout` is where its files are now."""

    name: str
    root: str | None = None
    checkout: str | None = None
    branch: str | None = None


def named(name: str) -> Project:
    """The project that a user means by a name or a path."""
    name = within("project", name.strip(), MAX_LABEL)
    if not name or not name.isprintable():
        raise InputError("A project is named by a line of text or a folder's path.")
    if name in (".", "..") or re.match(r"(\.\.?|~|[A-Za-z]:)?[/\\]", name):
        folder = os.path.expanduser(name)
        if os.path.isdir(folder) or name.startswith("."):
            return containing(folder)
        # A folder on another machine, or one that has gone, keeps its identity.
        folder = folder.rstrip("/\\")
        return Project(re.split(r"[/\\]", folder)[-1], folder)
    return Project(name)


def containing(folder: str) -> Project:
    """The git repository that holds a folder, or else the folder itself."""
    start = checkout = os.path.realpath(folder)
    while not (git_dir := _git_dir(checkout)):
        if (parent := os.path.dirname(checkout)) == checkout:
            return Project(os.path.basename(start) or start, start, start)
        checkout = parent
    root = checkout
    if common := _first_line(git_dir, "commondir"):
        root = os.path.realpath(os.path.join(git_dir, common))
        if os.path.basename(root).startswith("."):
            root = os.path.dirname(root)
    branch = _first_line(git_dir, "HEAD").partition("ref: refs/heads/")[2]
    return Project(os.path.basename(root).removesuffix(".git"), root, checkout, branch or None)


def relative_path(path: str, checkout: str | None) -> str:
    """A file's name as it is stored: with forward slashes, from the project's top if inside it."""
    path = path.strip()
    if checkout and os.path.isabs(path) and "\0" not in path:
        real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        path = real.removeprefix(checkout + os.sep) if real.startswith(checkout + os.sep) else path
    return posixpath.normpath(path.replace("\\", "/"))


def _git_dir(folder: str) -> str | None:
    marker = os.path.join(folder, ".git")
    if os.path.isdir(marker):
        return marker
    pointer = _first_line(folder, ".git").partition("gitdir: ")[2]
    return os.path.join(folder, pointer) if pointer else None


def _first_line(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip()
    except OSError:
        return ""
