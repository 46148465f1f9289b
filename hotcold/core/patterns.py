"""Patterns of paths, as in `.gitignore`."""

from collections.abc import Iterable
from functools import lru_cache

from pathspec import GitIgnoreSpec


def matches(patterns: Iterable[str], path: str) -> bool:
    """`path` is from the project's top. A pattern that git would refuse matches nothing."""
    patterns = tuple(patterns)
    # Web frameworks name folders `[id]`, and people write them in patterns as they are.
    literal = tuple(pattern.replace("[", r"\[") for pattern in patterns)
    return any(_compiled(some).match_file(path) for some in {patterns, literal})


def is_valid(pattern: str) -> bool:
    try:
        return GitIgnoreSpec.from_lines([pattern]).patterns[0].include is not None
    except (ValueError, IndexError):
        return False


@lru_cache(maxsize=2000)
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(filter(is_valid, patterns))
