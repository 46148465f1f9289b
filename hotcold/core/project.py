"""Works out which project a folder belongs to."""

import os
import re
import time
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from hotcold.core.errors import HotcoldError, InputError
from hotcold.core.git import Git
from hotcold.core.model import MAX_LABEL, within
from hotcold.core.paths import stamp

_GIT_SECONDS = 5


class Cache(Protocol):
    def get(self, key: str) -> Any: ...

    def set(self, key: str, value: Any) -> object: ...


class _Repository(NamedTuple):
    """What git says of a checkout. Worktrees have a `git_dir` each, and one `common_dir`."""

    git_dir: str
    common_dir: str
    branch: str | None = None
    remote: str | None = None
    superproject: str = ""


# By checkout, with the stamps of the files that git's answers came from.
_ANSWERS: dict[str, tuple[Any, Any]] = {}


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
    git_dir: str = ""
    # The checkout that it is a submodule of.
    superproject: str = ""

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


def containing(folder: str, cache: Cache | None = None) -> Project:
    """The git repository that holds a folder, or else the folder itself.

    A repository of dotfiles in the home folder does not make one project of all that is below it.
    A `cache` spares the next process from asking git again.
    """
    start = checkout = os.path.realpath(folder)
    while not is_checkout(checkout):
        if (parent := os.path.dirname(checkout)) in (checkout, _home()):
            return Project(os.path.basename(start) or start, start, start)
        checkout = parent
    git_dir, common_dir, branch, remote, superproject = _repository(checkout, cache)
    root = checkout
    if common_dir != git_dir:
        is_hidden = os.path.basename(common_dir).startswith(".")
        root = os.path.dirname(common_dir) if is_hidden else common_dir
    name, marker = os.path.basename(root).removesuffix(".git"), _marker(common_dir)
    return Project(name, root, checkout, branch, remote, None, marker, git_dir, superproject)


def is_checkout(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def _repository(checkout: str, cache: Cache | None) -> _Repository:
    key = f"repository:{checkout}"
    with suppress(TypeError, ValueError):
        stamps, fields = _ANSWERS.get(checkout) or (cache and cache.get(key)) or ([], [])
        if stamps == _stamps(checkout, known := _Repository(*fields)):
            _ANSWERS[checkout] = stamps, fields
            return known
    # Without git, or where it cannot read `.git`, the folder is still a project's top.
    own = os.path.join(checkout, ".git")
    stamps, found = _ask(checkout) or (_stamps(checkout, bare := _Repository(own, own)), bare)
    _ANSWERS[checkout] = stamps, found
    if cache and (found.branch or found.remote):
        cache.set(key, [stamps, found])
    return found


def _ask(checkout: str) -> tuple[list[Any], _Repository] | None:
    git = Git(checkout, time.monotonic() + _GIT_SECONDS)

    def lines(*question: str) -> list[str]:
        # Named outright, so that git neither looks further up nor minds who owns it.
        return (git.ask("--git-dir=.git", *question) or "").splitlines()

    try:
        places = ("--git-dir", "--git-common-dir", "--show-superproject-working-tree")
        folders = [os.path.realpath(os.path.join(checkout, f)) for f in lines("rev-parse", *places)]
        if len(folders) < 2:
            return None
        found = _Repository(folders[0], folders[1], superproject="".join(folders[2:3]))
        # Taken first, so that a change meanwhile has it asked again.
        stamps = _stamps(checkout, found)
        branch = "".join(lines("symbolic-ref", "--quiet", "HEAD")).removeprefix("refs/heads/")
        keys = lines("config", "--name-only", "--get-regexp", r"^remote\..*\.url$")
        names = [key.removeprefix("remote.").removesuffix(".url") for key in keys]
        name = "origin" if "origin" in names else next(iter(names), "")
        url = "".join(lines("remote", "get-url", "--", name)) if name else ""
    except TimeoutError:
        # Going on without its remote could put notes in the wrong project.
        raise HotcoldError(f"git did not answer in {checkout}. Try again.") from None
    remote = normal_remote(url) if url.isprintable() else None
    return stamps, found._replace(branch=branch or None, remote=remote)


def _stamps(checkout: str, repository: _Repository) -> list[Any]:
    pointer = os.path.join(checkout, ".git")
    files = [
        *(os.path.join(repository.git_dir, name) for name in ("HEAD", "reftable/tables.list")),
        os.path.join(repository.common_dir, "config"),
        *map(os.path.expanduser, ("~/.gitconfig", "~/.config/git/config")),
        *([] if os.path.isdir(pointer) else [pointer]),
    ]
    return [_marker(repository.common_dir), *map(stamp, files)]


def enclosing(project: Project) -> list[Project]:
    """Those whose switch covers it: a submodule's parents, or the folders above a plain one."""
    if project.marker or not project.root:
        return superprojects(project)
    tops = (folder for folder in parents(project.root) if folder != _home() or is_checkout(folder))
    return [containing(folder) for folder in tops if folder != os.path.dirname(folder)]


def parents(folder: str) -> list[str]:
    """Nearest first."""
    above = os.path.dirname(folder)
    return [] if above in (folder, "") else [above, *parents(above)]


def landmark(project: Project) -> str:
    """A commit by which a copy of the repository can be known. Empty if it has none."""
    # Every new session would ask, for as long as a repository has no commit.
    signs = ("logs", "packed-refs", "reftable", f"refs/heads/{project.branch}")
    if project.born and any(os.path.exists(os.path.join(project.git_dir, s)) for s in signs):
        with suppress(TimeoutError):
            return _git(project).head()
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


def _git(project: Project) -> Git:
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
    if not project.superproject:
        return []
    parent = containing(project.superproject)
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


def _checked(name: str) -> str:
    name = within("project", name.strip(), MAX_LABEL)
    if not name or not name.isprintable():
        raise InputError("A project is named by a line of text, a folder's path or a git remote.")
    return name


def is_path(name: str) -> bool:
    return name in (".", "..") or bool(re.match(r"(\.\.?|~|[A-Za-z]:)?[/\\]", name))
