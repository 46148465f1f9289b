"""Checks and tidies the fields of a memory, for every way that one comes in.

The tools, the commands, the library, the outbox and imports all take a note's fields from here.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypedDict

from hotcold.core import model
from hotcold.core.errors import InputError
from hotcold.core.options import Option, refuse_others
from hotcold.core.paths import relative_path
from hotcold.core.text import one_line
from hotcold.core.text.redact import least_length, redact, redact_within

Listish = str | Iterable[Any] | None


class Given(TypedDict, total=False):
    """What a caller may say of a note, besides its text."""

    memory_type: str | None
    tags: Listish
    importance: int | None
    files: Listish
    scope: str | None
    guard: str | Mapping[str, Any] | model.Guard | None


OPTIONS = {
    "memory_type": Option(
        "Type", "", choices=model.MEMORY_TYPES, flags=("--type", "--memory-type")
    ),
    "tags": Option("Tags", "", "list", flags=("--tag", "--tags", "-t")),
    "importance": Option("Importance", "1 to 5.", "number", flags=("--importance", "-i")),
    "files": Option(
        "Files",
        "Paths that it is about. A preference given folders or globs arrives with those.",
        "paths",
        flags=("--file", "--files", "-f"),
    ),
    "scope": Option(
        "Scope",
        "Default: project. Give global only if the user says it holds in every project.",
        choices=model.SCOPES,
    ),
    "guard": Option("Guard", "A check of the rule, as JSON. See `hotcold guard --help`.", "guard"),
}


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given. A choice that is left blank was not."""
    refuse_others(given, OPTIONS)
    checks: dict[str, Callable[[object], object]] = {
        "memory_type": memory_type,
        "tags": tags,
        "importance": importance,
        "files": lambda value: items("files", value, model.MAX_FILES),
        "scope": scope,
        "guard": guard,
    }
    return {
        name: checks[name](value)
        for name, value in given.items()
        if value is not None and (value or not OPTIONS[name].choices)
    }


def content(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"content must be text; got {model.quoted(value)}.")
    text = _kept("content", value, model.MAX_CONTENT)
    if not one_line(text[:1000]) and not one_line(text):
        hidden = " once its <private> spans are dropped" if "<private" in value.lower() else ""
        raise InputError(f"content is empty{hidden}.")
    # The first line of some code keeps its indent, as the others do.
    blank = value[: len(value) - len(value.lstrip())].rpartition("\n")[2]
    indent = blank[len(blank.rstrip(" \t")) :]
    return indent + text if "\n" in text and len(indent + text) <= model.MAX_CONTENT else text


def items(name: str, value: object, limit: int, separators: str = ",;\n") -> list[str]:
    """Accept a list, a list spelt as JSON, or one string with separators."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        value = re.split(f"[{separators}]", redact(model.within(name, value, model.MAX_CONTENT)))
    elif value is None or isinstance(value, int):
        value = [] if value is None else [value]
    if not isinstance(value, list | tuple | set | frozenset) or any(
        type(item) not in (str, int, float) for item in value
    ):
        raise InputError(f"{name} must be a list of text; got {model.quoted(value)}.")
    if len(value) > limit:
        raise InputError(f"{name} has {len(value):,} entries; the limit is {limit:,}.")
    texts = (label(f"An entry of {name}", item) for item in value)
    return list(dict.fromkeys(text.strip() for text in texts if text))


def label(name: str, value: object) -> str | None:
    """A short piece of text, or None if it is blank."""
    if value is None:
        return None
    if type(value) not in (str, int, float):
        raise InputError(f"{name} must be text; got {model.quoted(value)}.")
    return _kept(name, str(value), model.MAX_LABEL) or None


def _kept(name: str, text: str, limit: int) -> str:
    """Earlier releases let masks take text past its limit, and what they exported must import."""
    if least_length(text) > limit:
        model.within(name, text, limit)
    return redact_within(text, limit)


def tags(value: object) -> tuple[str, ...]:
    first_spelling: dict[str, str] = {}
    for item in items("tags", value, model.MAX_TAGS):
        # "#api #billing" is two tags. "#12" is an issue's number, and keeps its sign.
        for tag in re.split(r"\s+(?=#\w)", item) if item.startswith("#") else [item]:
            bare = tag[1:] if tag[:1] == "#" and tag[1:2].isalpha() else tag
            first_spelling.setdefault(bare.casefold(), bare)
    if len(first_spelling) > model.MAX_TAGS:
        raise InputError(
            f"tags has {len(first_spelling):,} entries; the limit is {model.MAX_TAGS:,}."
        )
    return tuple(first_spelling.values())


def files(value: object, checkout: str | None) -> tuple[str, ...]:
    paths = items("files", value, model.MAX_FILES)
    return tuple(dict.fromkeys(relative_path(path, checkout) for path in paths))


def ids(name: str, value: object) -> list[int]:
    numbers = items(name, value, model.MAX_PAGE, r",;\s")
    return list(dict.fromkeys(model.parse_id(number.strip("[]")) for number in numbers))


def guard(value: object) -> model.Guard | None:
    from hotcold.core import guard_format  # It loads pathspec, which a start can do without.

    return guard_format.checked(value)


def memory_type(value: object) -> str:
    return model.choice("memory_type", value, model.MEMORY_TYPES)


def importance(value: object, name: str = "importance") -> int:
    return model.whole_number(name, value, 1, 5)


def scope(value: object) -> str:
    return model.choice("scope", value or "project", model.SCOPES)
