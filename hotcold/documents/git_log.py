"""Reads commits from git, and tells which of them give a reason."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from hotcold.core.git import Git

_LOG = (
    # A partial clone must not fetch anything for this.
    *("-c", "protocol.allow=never", "log", "-z", "--no-merges", "--no-show-signature", "--root"),
    *("--ignore-missing", "--encoding=UTF-8", "--format=%x00%H%x00%at%x00%an%x00%B"),
)
# A partial clone lacks the contents that show a rename, and may lack the lists of files too.
_DETAILS = (("--name-status", "--find-renames"), ("--name-status", "--no-renames"), ())
_MOST_FILES = 30
_SHORTEST_PROSE = 8
_BOILERPLATE = re.compile(
    r"(?i)(?:\w+(?:-\w+)+: |(?:fixes|closes|resolves|refs|see|cc):? \S+$|conflicts:|#\s"
    r"|\(cherry picked from|this reverts commit \w+\.$|\W*generated (?:with|by) |https?://\S+$|\W+$)"
)
_ITEM = r"(?:[-*+•]|\d+[.)])\s"
_REASON = re.compile(
    r"(?i)\b(?:because|since|so that|so (?:it|we|they|the|an?|no)|otherwise|due to|in order to"
    r"|(?:to|and) (?:avoid|prevent|ensure)|avoids|prevents|caus(?:ed?|es|ing)"
    r"|work(?:s|ing)? ?around|turns out|reason|weil|damit|porque|parce que)\b"
    r"|因为|因為|由于|由於|为了|為了|避免|导致|導致|否则|否則|ため|ので|때문|потому что"
)


class Commit(NamedTuple):
    """`files` go by their latest names."""

    hash: str
    written_at: int
    author: str
    message: str
    files: tuple[str, ...]


def log(git: Git, head: str, limit: int, after: str = "") -> list[Commit] | None:
    """Newest first, less those that `after` has. None if git fails."""
    for details in _DETAILS:
        span = (f"--max-count={limit}", head, *([f"^{after}"] if after else []), "--")
        if (printed := git.ask(*_LOG, *details, *span)) is not None:
            return list(_parsed(printed))
    return None


def reason(commit: Commit) -> str:
    """Its message without trailers, if that does more than say or list what changed."""
    subject, _, body = commit.message.strip().partition("\n")
    if "[bot]" in commit.author or subject.startswith(("fixup!", "squash!")):
        return ""
    kept = "\n".join(
        line.rstrip() for line in body.splitlines() if not _BOILERPLATE.match(line.strip())
    )
    # Unwrapped, so that a sentence can be known again if it is forgotten.
    parts = [" ".join(part.split()) for part in re.split(rf"\n\n|\n(?=[ \t]*{_ITEM})", kept)]
    prose = " ".join(part for part in parts if not re.match(_ITEM, part))
    words = len(prose.split()) + len(re.findall(r"[\u3040-\u9fff]", prose)) // 2
    message = "\n".join(filter(None, [subject.strip(), *parts]))
    explains_a_fix = any(parts) and re.match(r"(?i)(?:hot|bug)?fix|revert", subject)
    return message if words >= _SHORTEST_PROSE or explains_a_fix or _REASON.search(message) else ""


def subject_files(commit: Commit) -> tuple[str, ...]:
    """A sweeping change explains only the files that it names."""
    if len(commit.files) <= _MOST_FILES:
        return commit.files
    named = set(re.findall(r"[\w-]+(?:\.[\w-]+)*", commit.message))
    return tuple(path for path in commit.files if os.path.basename(path) in named)[:_MOST_FILES]


def _parsed(printed: str) -> Iterator[Commit]:
    fields, renamed = iter(printed.split("\0")[1:]), dict[str, str]()
    while name := next(fields, ""):
        written, author, message, files = next(fields), next(fields), next(fields), []
        moves = {}
        while status := next(fields, "").strip():
            before = next(fields)
            after = next(fields) if status[0] in "RC" else before
            files.append(renamed.get(after, after))
            if status[0] == "R":
                moves[before] = files[-1]
        renamed |= moves
        yield Commit(name, int(written or 0), author, message, tuple(files))
