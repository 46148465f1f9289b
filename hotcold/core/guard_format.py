"""Checks a guard as it was given, for every way that one comes in."""

import json

from hotcold.core import expressions, patterns
from hotcold.core.errors import InputError
from hotcold.core.model import GUARD_KEYS, Guard, quoted, within
from hotcold.core.text.redact import redact

_LONGEST, _MOST_PATHS = 500, 50
_KINDS = Guard._fields[:3]
_GOES_WITH = {"adds": "edit", "unless": "command"}
_EXAMPLE = '{"command": "gh pr create", "needs_run": "make test"}'


def checked(given: object) -> Guard | None:
    """None for an object with nothing in it."""
    values = {name: value for name, value in _object(given).items() if value not in (None, "", [])}
    if not values:
        return None
    for name in values:
        if name not in Guard._fields:
            keys = ", ".join(Guard._fields)
            raise InputError(f"A guard has no key {quoted(name)}. Its keys are {keys}.")
    if len(kinds := [name for name in _KINDS if name in values]) != 1:
        has = " and ".join(kinds) or "none"
        raise InputError(f"A guard has exactly one of command, edit and finish; this has {has}.")
    for name, kind in _GOES_WITH.items():
        if name in values and kind not in values:
            raise InputError(f"In a guard, {name} goes only with {kind}.")
    return Guard.of(
        {
            name: (_expression if GUARD_KEYS[name] == "" else _paths)(f"The guard's {name}", value)
            for name, value in values.items()
        }
    )


def _object(given: object) -> dict[str, object]:
    if isinstance(given, Guard):
        return given.as_dict()
    if isinstance(given, str):
        try:
            given = json.loads(within("guard", given, 50_000).strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise InputError(f"The guard is not JSON ({error}). One is {_EXAMPLE}.") from None
    if not isinstance(given, dict):
        raise InputError(f"A guard is one object, such as {_EXAMPLE}; got {quoted(given)}.")
    return given


def _expression(name: str, value: object) -> str:
    expression = _text(name, value)
    if fault := expressions.fault(expression):
        raise InputError(f"{name}, {quoted(expression)}, is no regular expression: {fault}.")
    try:
        if expressions.starts(expression, ""):
            raise InputError(f"{name}, {quoted(expression)}, matches anything.")
    except TimeoutError:
        raise InputError(f"{name}, {quoted(expression)}, takes too long to match.") from None
    return expression


def _paths(name: str, value: object) -> list[str]:
    listed = list(value) if isinstance(value, list | tuple) else [value]
    if len(listed) > _MOST_PATHS:
        raise InputError(f"{name} has {len(listed):,} paths; the limit is {_MOST_PATHS}.")
    paths = [_text(name, each).strip() for each in listed]
    # To git, "./db" matches nothing. To whoever typed it, it is "/db".
    paths = [path[1:] if path.startswith("./") else path for path in paths]
    for path in paths:
        if not patterns.is_valid(path) or path.startswith(("../", "~/")):
            raise InputError(
                f"{name}, {quoted(path)}, is no gitignore pattern from the project's root."
            )
    if all(path.startswith("!") for path in paths):
        raise InputError(f"{name} only leaves paths out, and so matches none.")
    return paths


def _text(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} must be text; got {quoted(value)}.")
    if not within(name, value, _LONGEST).isprintable():
        # In JSON, "\b" is a backspace.
        raise InputError(f"{name} has a control character. In JSON, write \\\\b for \\b.")
    if redact(value) != value:
        raise InputError(f"{name} holds what looks like a secret, which is never stored.")
    return value
