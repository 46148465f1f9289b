"""Follows tool calls to their results: edits made, commands run, and failures that got fixed."""

import re
from typing import Any, NamedTuple

from hotcold import text
from hotcold.capture.activity import touched_file
from hotcold.capture.transcript import Event
from hotcold.project import relative_path
from hotcold.redact import redact

_OPEN_CALLS, _OPEN_FAILURES, _FILES_IN_A_FIX = 30, 8, 8
_COMMAND_CHARS, _CHANGE_CHARS = 200, 80
# These look around. They are not work, and their failing is an answer rather than a fault.
_LOOKING = frozenset(
    ("ls", "cat", "cd", "pwd", "head", "tail", "grep", "rg", "find", "echo", "wc", "which", "tree")
).union(("hotcold", "git status", "git diff", "git log", "git show", "git branch", "sed -n"))


class Edited(NamedTuple):
    path: str


class Ran(NamedTuple):
    command: str


class Fixed(NamedTuple):
    """A command failed, files changed, and the same command passed."""

    command: str
    error: str
    files: list[str]
    change: str


def _brief(value: object, limit: int) -> str:
    # Redacted first: half a key would no longer be recognised.
    return text.clip(" ".join(redact(str(value)[:20_000]).split()), limit)


def _may_be_secret(path: str, *values: str) -> bool:
    """A bare value has no name beside it by which redaction could recognise a secret."""
    if any(
        word in path.lower() for word in (".env", "secret", "credential", "passw", "key", "token")
    ):
        return True
    return any(
        len(value) >= 7 and " " not in value.strip() and not value.isalpha() for value in values
    )


class Work:
    """`state` is JSON, and is saved with the transcript's cursor."""

    def __init__(self, state: dict[str, Any], checkout: str | None) -> None:
        self._checkout = checkout
        self._calls: dict[str, dict[str, str]] = dict(state.get("open", {}))
        self._failing: dict[str, dict[str, Any]] = dict(state.get("failing", {}))

    @property
    def state(self) -> dict[str, Any]:
        return {
            "open": dict(list(self._calls.items())[-_OPEN_CALLS:]),
            "failing": dict(list(self._failing.items())[-_OPEN_FAILURES:]),
        }

    def follow(self, event: Event) -> list[Edited | Ran | Fixed]:
        if event.kind == "call":
            self._open(event)
        elif event.kind == "result" and (call := self._calls.pop(event.key, None)):
            if "command" in call:
                return self._finished(call["command"], event)
            if not event.failed:
                for failure in self._failing.values():
                    failure["files"] = list(dict.fromkeys([*failure["files"], call["path"]]))[
                        -_FILES_IN_A_FIX:
                    ]
                    failure["change"] = call["change"]
                return [Edited(call["path"])]
        return []

    def _open(self, call: Event) -> None:
        arguments = call.arguments
        if call.tool in ("Bash", "PowerShell") and arguments.get("command"):
            command = _brief(arguments["command"], _COMMAND_CHARS)
            if command.startswith("cd ") or "2>&1" in command:
                command = re.sub(r"^cd \S+ && | 2>&1", "", command)
            self._calls[call.key] = {"command": command}
        elif call.tool != "Read" and (path := touched_file(call.tool, arguments)):
            old, new = (str(arguments.get(name, "")) for name in ("old_string", "new_string"))
            small = (
                old
                and max(len(old), len(new)) <= _CHANGE_CHARS
                and not _may_be_secret(path, old, new)
            )
            change = (
                f"`{_brief(old, _CHANGE_CHARS)}` to `{_brief(new, _CHANGE_CHARS)}`" if small else ""
            )
            self._calls[call.key] = {"path": relative_path(path, self._checkout), "change": change}

    def _finished(self, command: str, result: Event) -> list[Edited | Ran | Fixed]:
        words = command.split()
        looking = not _LOOKING.isdisjoint((*words[:1], " ".join(words[:2])))
        done: list[Edited | Ran | Fixed] = [] if looking else [Ran(command)]
        if not result.failed:
            failure = self._failing.pop(command, None)
            if failure and failure["files"]:
                done.append(Fixed(command, failure["error"], failure["files"], failure["change"]))
        elif command not in self._failing:
            from hotcold.capture import failures

            ends = (
                result.text
                if len(result.text) < 20_000
                else f"{result.text[:9000]}\n{result.text[-9000:]}"
            )
            if not (lines := failures.telling_lines(redact(ends))):
                return []
            self._failing[command] = {"error": " / ".join(lines), "files": [], "change": ""}
        return done
