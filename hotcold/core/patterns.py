"""Patterns of paths, as in `.gitignore`."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def matches(patterns: Iterable[str], path: str) -> bool:
    """`path` is from the project's top. A pattern that git would refuse matches nothing."""
    patterns = tuple(patterns)
    # Web frameworks name folders `[id]`, and people write them in patterns as they are.
    literal = tuple(pattern.replace("[", r"\[") for pattern in patterns)
    return any(_compiled(some).match_file(path) for some in {patterns, literal})


def is_valid(pattern: str) -> bool:
    try:
        return _spec([pattern]).patterns[0].include is not None
    except (ValueError, IndexError):
        return False


@lru_cache(maxsize=2000)
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    return _spec(filter(is_valid, patterns))


def _spec(lines: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # It takes as long to load as Python does to start.

    return GitIgnoreSpec.from_lines(lines)
