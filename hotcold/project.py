"""Works out which project a folder belongs to, by reading `.git` rather than running git."""

import os
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from hotcold.errors import InputError
from hotcold.model import MAX_LABEL, within
from hotcold.paths import relative_path as relative_path

if TYPE_CHECKING:
    from hotcold.git import Git

_GIT_SECONDS = 2


class Project(NamedTuple):
    """`root` identifies it on this machine, and is shared by worktrees; `remote` does on any.
    `checkout` is where its files are now. `marker` tells its `.git` from any other on this machine,
    and stays the same when that is moved."""

    name: str
    root: str | None = None
    checkout: str | None = None
    branch: str | None = None
    remote: str | None = None
    scope_id: int | None = None
    marker: str = ""

    @property
    def born(self) -> float:
        """When its repository was made on this machine, or 0."""
        return int(self.marker.partition(":")[2] or 0) / 1e9


def named(name: str) -> Project:
    """The project that a user means by a name, a path or a git remote."""
    if not is_path(name := _checked(name)):
        return afar(name)
    folder = os.path.expanduser(name)
    if os.path.isdir(folder) or name.startswith("."):
        return containing(folder)
    # A folder on another machine, or one that has gone, keeps its identity.
    return afar(folder)._replace(root=folder.rstrip("/\\"))


def afar(name: str) -> Project:
    """The same for someone on another machine, of whose folders only the name means anything."""
    if is_path(name := _checked(name)):
        return Project(re.split(r"[/\\]", name.rstrip("/\\"))[-1] or name)
    if re.match(r"[a-z+]+://|[\w.-]+@[\w.-]+:|[\w-]+(\.[\w-]+)+[:/]\S", name) and (
        remote := normal_remote(name)
    ):
        return at_remote(remote)
    return Project(name)


def at_remote(remote: str) -> Project:
    return Project(remote.rpartition("/")[2], remote=remote)


def containing(folder: str) -> Project:
    """The git repository that holds a folder, or else the folder itself.

    A repository of dotfiles in the home folder does not make one project of all that is below it.
    """
    start = checkout = os.path.realpath(folder)
    while not (git_dir := git_dir_of(checkout)):
        if (parent := os.path.dirname(checkout)) in (checkout, _home()):
            return Project(os.path.basename(start) or start, start, start)
        checkout = parent
    root, main_dir = checkout, git_dir
    if common := _first_line(git_dir, "commondir"):
        root = main_dir = os.path.realpath(os.path.join(git_dir, common))
        if os.path.basename(root).startswith("."):
            root = os.path.dirname(root)
    branch = _first_line(git_dir, "HEAD").partition("ref: refs/heads/")[2]
    name = os.path.basename(root).removesuffix(".git")
    remote, marker = _remote(main_dir), _marker(main_dir)
    return Project(name, root, checkout, branch or None, remote, marker=marker)


def enclosing(project: Project) -> list[Project]:
    """Those whose switch covers it: a submodule's parents, or the folders above a plain one."""
    if project.marker or not project.root:
        return superprojects(project)
    tops = (folder for folder in parents(project.root) if folder != _home() or git_dir_of(folder))
    return [containing(folder) for folder in tops if folder != os.path.dirname(folder)]


def parents(folder: str) -> list[str]:
    """Nearest first."""
    above = os.path.dirname(folder)
    return [] if above in (folder, "") else [above, *parents(above)]


def landmark(project: Project) -> str:
    """A commit by which a copy of the repository can be known. Empty if it has none."""
    with suppress(TimeoutError):
        return _git(project).head() if project.born else ""
    return ""


def commits_among(project: Project, commits: list[str]) -> set[str]:
    with suppress(TimeoutError):
        if commits and project.born:
            found = _git(project).ask("cat-file", "--batch-check", stdin="\n".join(commits))
            return {line.split()[0] for line in (found or "").splitlines() if " commit " in line}
    return set()


def worktrees(project: Project) -> list[str]:
    with suppress(TimeoutError):
        listed = _git(project).listed("worktree", "list", "--porcelain", "-z")
        return [line[9:] for line in listed if line.startswith("worktree ")]
    return []


def _git(project: Project) -> "Git":
    from hotcold.git import Git

    return Git(project.checkout or "", time.monotonic() + _GIT_SECONDS)


def _marker(git_dir: str) -> str:
    """Inodes are given out again, so it has the time of a file that git writes only once."""
    for name in ("description", "objects/info"):
        with suppress(OSError):
            return f"{os.stat(git_dir).st_ino}:{os.stat(os.path.join(git_dir, name)).st_mtime_ns}"
    return f"{os.stat(git_dir).st_ino}:0" if os.path.isdir(git_dir) else ""


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def superprojects(project: Project) -> list[Project]:
    """The repositories that it is a submodule of, nearest first. A mere clone inside is not one."""
    if not (checkout := project.checkout) or not git_dir_of(checkout):
        return []
    top = os.path.dirname(checkout)
    while not git_dir_of(top):
        if top == (top := os.path.dirname(top)):
            return []
    inside = os.path.relpath(checkout, top).replace(os.sep, "/")
    settings = (line.partition("=") for line in _start_of(top, ".gitmodules").splitlines())
    if not any(k.strip() == "path" and v.strip().strip('"/') == inside for k, _, v in settings):
        return []
    parent = containing(top)
    return [parent, *superprojects(parent)]


def normal_remote(url: str) -> str | None:
    """`host/path` in lower case, whatever the scheme, port or credentials."""
    _, scheme, rest = url.strip().replace("\\", "/").rpartition("://")
    # From the last @ on, since people leave slashes in passwords unescaped.
    rest = rest.rpartition("@")[2].partition("?")[0]
    host, _, path = rest.partition("/")
    if ":" in host and not host.endswith("]"):
        host, _, after = host.rpartition(":")
        path = path if scheme else f"{after}/{path}"
    path = "/".join(filter(None, path.lower().split("/"))).removesuffix(".git")
    return f"{host.lower() or 'localhost'}/{path}" if path and not host.startswith(".") else None


def matches(pattern: str, path: str) -> bool:
    """As in `.gitignore`, a pattern may match from any folder, and a folder has all below it."""
    from fnmatch import fnmatchcase

    # A star crosses folders here, so `**` adds nothing.
    loose = pattern.replace("**/", "*").replace("**", "*").replace("[", "[[]")
    return any(fnmatchcase(f"/{path}", f"*/{loose}{rest}") for rest in ("", "/*"))


def _checked(name: str) -> str:
    name = within("project", name.strip(), MAX_LABEL)
    if not name or not name.isprintable():
        raise InputError("A project is named by a line of text, a folder's path or a git remote.")
    return name


def is_path(name: str) -> bool:
    return name in (".", "..") or bool(re.match(r"(\.\.?|~|[A-Za-z]:)?[/\\]", name))


def _remote(git_dir: str) -> str | None:
    """That of `origin`, or else of the first remote."""
    urls: dict[str, str] = {}
    section = ""
    for line in _start_of(git_dir, "config").splitlines():
        if (line := line.strip()).startswith("["):
            section = line[1:].partition("]")[0].lower()
            line = line.partition("]")[2]
        key, _, value = line.partition("=")
        if section.startswith("remote") and key.strip().lower() == "url":
            value = value.partition(" #")[0].partition(" ;")[0]
            urls.setdefault(section[7:].strip(' "'), value.strip().strip('"'))
    url = urls.get("origin") or next(iter(urls.values()), "")
    return normal_remote(url) if url.isprintable() else None


def git_dir_of(folder: str) -> str | None:
    marker = os.path.join(folder, ".git")
    if os.path.isdir(marker):
        return marker
    pointer = _first_line(folder, ".git").partition("gitdir: ")[2]
    return os.path.join(folder, pointer) if pointer else None


def _first_line(folder: str, name: str) -> str:
    return _start_of(folder, name).partition("\n")[0].strip()


def _start_of(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            return file.read(65_536).removeprefix("\ufeff")
    except OSError:
        return ""
