"""Turns the values in another service's rows into hotcold's terms."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from hotcold.core import model
from hotcold.core.errors import InputError

Row = dict[str, Any]

# No peer's type becomes a preference. Theirs are inferred by a model or a pattern, and ours are
# put before the model in every session.
_TYPES = {name: name for name in model.MEMORY_TYPES if name != "preference"} | {
    "architecture": "decision",
    "bug": "bugfix",
    "fix": "bugfix",
    "convention": "pattern",
    "gotcha": "pattern",
    "habit": "pattern",
    "lesson": "pattern",
    "concept": "reference",
    "discovery": "reference",
    "file": "reference",
    "change": "episodic",
    "episode": "episodic",
    "feature": "episodic",
    "refactor": "episodic",
}


def text(value: object) -> str:
    return "" if value is None else str(value).strip()


def joined(*parts: object) -> str:
    """One part a line, without blanks or repeats."""
    return "\n".join(dict.fromkeys(filter(None, map(text, parts))))


def listed(value: object, separators: str = ",") -> list[str]:
    """Accept a list, a list spelt as JSON, or one string with separators."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    parts = value if isinstance(value, list) else re.split(f"[{separators}]", text(value))
    return list(filter(None, map(text, parts)))


def mapping(value: object) -> Row:
    """Damaged metadata should not cost the text that it describes."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def typed(kind: object, tags: Iterable[str] = ()) -> Row:
    """The nearest memory type, and the tags, with the peer's own type if it differs."""
    name = text(kind).lower()
    ours = _TYPES.get(name, "project")
    theirs = [] if name in ("", ours) else [f"type:{name}"]
    return {"memory_type": ours, "tags": [*theirs, *tags]}


def number(name: str, value: object) -> float:
    with suppress(ValueError):
        if abs(found := float(text(value))) < 1e18:
            return found
    raise InputError(f"{name} must be a number; got {model.quoted(value)}.")


def importance(fraction: object) -> int | None:
    """From a scale of 0 to 1."""
    if fraction is None:
        return None
    return min(5, max(1, int(1.5 + 4 * number("importance", fraction))))


def utc(value: object) -> object:
    """SQLite's CURRENT_TIMESTAMP is UTC but does not say so, and would be read as local."""
    bare = re.fullmatch(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?", text(value))
    return f"{bare[0]}Z" if bare else value


def folder_names(projects: Iterable[object], separator: str = r"[/\\]") -> dict[str, str]:
    """Each project's bare folder name, or its whole name if two would share one."""
    names = set(filter(None, map(text, projects)))
    bare = {name: re.split(separator, name.rstrip("/\\"))[-1] or name for name in names}
    uses = Counter(bare.values())
    return {name: short if uses[short] == 1 else name for name, short in bare.items()}
