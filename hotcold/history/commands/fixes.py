"""Keeps each failure until its command passes, with what was said and done about it meanwhile."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from hotcold.core import text
from hotcold.core.text.redact import redact
from hotcold.core.text.terms import content_terms
from hotcold.history.commands import failures, shell
from hotcold.history.talk import remarks

_OPEN_FAILURES, _FILES, _REMEDIES = 8, 4, 2
_CAUSE_CHARS, _ERROR_CHARS, _COMMAND_CHARS = 240, 140, 80
# After this many replies, the assistant is talking about something else.
_REPLIES_HEARD = 3
_RUNS_REMEMBERED = 8
# Commands that repair the surroundings rather than the code.
_REPAIRS = (
    r"(?!git )(?:\S+ ){1,3}"
    r"(?:install|add|sync|tidy|migrate|upgrade|generate|up|start|trust|clean)\b"
)
# These repair nothing. A pass after `git stash` or `git switch` is another tree's.
_NO_REMEDY = r"git (?!submodule|lfs|clean)|.* (?:--help|--version|show|list|info|logs|status|-c)\b"
# Variables that only change what is printed.
_DIAGNOSTIC = r"(?:export )?\w*(?:DEBUG|VERBOSE|LOG|TRACE|COLOR)"
_PROSE = r"(?i)\.(?:mdx?|rst|adoc)$|(?:^|/)(?:readme|changelog|licen[sc]e|notes|todo)(?:\.txt)?$"
_FIXED_BY = "Fixed by "


class Fixed(NamedTuple):
    """A command failed, something was changed, and it passed.

    `tried` has the other commands that ran meanwhile, which only a stated cause makes a remedy.
    """

    command: str
    error: str
    files: list[str]
    change: str
    remedies: list[str]
    cause: str
    tried: list[str]

    def explained(self, reply: str) -> "Fixed":
        return self._replace(cause=self.cause or _cause(reply, self.error, self.files))

    def note(self) -> str | None:
        """None unless it can say what the cause or the remedy was."""
        remedies = self.remedies or (self.tried if self.cause and not self.files else [])
        if not (remedies or (self.files and (self.cause or self.change))):
            return None
        ways = [f"running `{command}`" for command in remedies]
        if self.files:
            change = f" ({self.change})" if self.change else ""
            ways.insert(0, f"changing {', '.join(self.files[:2])}{change}")
        first, *others = self.error.split(" / ")
        errors = [first, *(other for other in others if not failures.same_error(first, other))]
        if self.cause:
            explained = content_terms(self.cause)
            errors = [max(errors, key=lambda error: len(failures.particulars(error) & explained))]
        failure = (
            f"`{text.clip(self.command, _COMMAND_CHARS)}{failures.FAILED_WITH}{' / '.join(errors)}"
        )
        return f"{failure}\n{self.cause} {_FIXED_BY}{' and '.join(ways)}.".replace("\n ", "\n")


def is_for(note: str, line: str) -> bool:
    """Whether a captured fix is for this error, and says more of it than which files changed."""
    failure, _, rest = note.partition("\n")
    errors = failure.partition(failures.FAILED_WITH)[2].split(" / ")
    if not any(failures.same_error(line, error) for error in errors):
        return False
    # A slip in one file, mended there, says nothing about the like slip in another.
    mended = rest.rpartition(_FIXED_BY)[2]
    places = [name for error in errors if (name := failures.file_of(error))]
    if any(name in mended for name in places) and failures.file_of(line) not in places:
        return False
    if re.search(rf"{_FIXED_BY}.*(?:running |\()`", rest):
        return True
    # Earlier releases put any reply at all after the files.
    said = re.sub(rf"{_FIXED_BY}changing \S+(?:, \S+)*", "", rest)
    alone = all(failures.same_error(line, error) for error in errors)
    return bool(remarks.diagnosis(said, _CAUSE_CHARS) if alone else _cause(said, line, []))


def _cause(reply: str, error: str, files: list[str]) -> str:
    """What a reply says of this error. Only a reason for a definite error need not name it."""
    said = remarks.diagnosis(reply, _CAUSE_CHARS)
    if remarks.gives_reason(said) and failures.is_definite(error):
        return said
    return said if _speaks_of(said, error) or any(path in said for path in files) else ""


def _speaks_of(said: str, error: str) -> bool:
    # What an error quotes may be part of a longer name: pyyaml is about 'yaml'.
    quoted = re.findall(r"['\"`]([\w@/.-]{3,})['\"`]", error)
    shared = len(failures.particulars(error) & content_terms(said))
    return any(name in said for name in quoted) or shared >= (
        1 if failures.is_definite(error) else 2
    )


def _fixed(failure: dict[str, Any], step: str, setup: list[str]) -> Fixed:
    """What may have made a step pass, of all that was done since it failed."""
    command, error, files, change, remedies, cause = (failure[n] for n in Fixed._fields[:-1])
    tried = failure.get("tried", [])
    if failures.is_transient(error):
        touched = content_terms(" ".join([*files, change]))
        if not (_names_any(cause, files) or touched & failures.particulars(error)):
            files, change = [], ""
        return Fixed(command, error, files, change, remedies, cause, [])
    settings = {*setup, *shell.variables(step)[0]}
    new = settings.difference(failure.get("settings", settings))
    if not (files or remedies) and any(not re.match(_DIAGNOSTIC, setting) for setting in new):
        remedies = [" && ".join([*setup, step])]
    # Of many commands, nothing says which helped.
    return Fixed(command, error, files, change, remedies, cause, [] if tried[_REMEDIES:] else tried)


def _names_any(said: str, files: list[str]) -> bool:
    return any(path.rpartition("/")[2] in said for path in files)


class Failures:
    """`state` is JSON. A failure is `past` once its command has gone on to fail in another way."""

    def __init__(self, state: Iterable[dict[str, Any]]) -> None:
        self._open = [dict(failure) for failure in state]

    @property
    def state(self) -> list[dict[str, Any]]:
        return self._open[-_OPEN_FAILURES:]

    def still_failing(self) -> str:
        """The latest test, lint or build that is known to fail, with its error."""
        for failure in reversed(self._current()):
            if not failure["unsure"] and any(map(shell.purpose, failure["steps"])):
                error = text.clip(failure["error"].partition(" / ")[0], _ERROR_CHARS)
                return f"`{failure['command']}`" + (f" ({error})" if error else "")
        return ""

    def failed(self, steps: list[str], output: str, setup: list[str]) -> None:
        steps = [step for step in steps if shell.purpose(step)] or steps[-1:]
        ends = output if len(output) < 20_000 else f"{output[:9000]}\n{output[-9000:]}"
        error = " / ".join(failures.telling_lines(redact(ends)))
        new = {"command": " && ".join(steps), "steps": steps, "error": error}
        new |= {"files": [], "change": "", "remedies": [], "cause": "", "tried": []}
        new["settings"] = [*setup, *(v for step in steps for v in shell.variables(step)[0])]
        for earlier in self._current():
            if set(steps).isdisjoint(earlier["steps"]):
                continue
            if failures.particulars(earlier["error"]) == failures.particulars(error):
                # What was said and tried so far did not help.
                self._open.remove(earlier)
            else:
                earlier["past"] = True
        self._open.append(new | {"replies": 0, "runs": 0, "past": False, "unsure": False})

    def heard(self, reply: str) -> None:
        if self._open and remarks.excuses_a_failure(reply):
            for failure in self._open:
                failure["unsure"] = True
        for failure in self._current()[-1:]:
            failure["replies"] += 1
            if failure["replies"] <= _REPLIES_HEARD and not failure["cause"]:
                failure["cause"] = _cause(reply, failure["error"], failure["files"])

    def edited(self, path: str, change: str) -> None:
        for failure in self._current():
            about = " ".join(failure[name] for name in ("command", "error", "cause"))
            if re.search(_PROSE, path) and not _names_any(about, [path]):
                continue
            # One of several edits is not the remedy.
            failure["change"] = "" if failure["files"] else change
            failure["files"] = list(dict.fromkeys([*failure["files"], path]))[:_FILES]

    def ran(self, step: str, setup: list[str], *, passed: bool) -> list[Fixed]:
        """Enter a step that passed, or whose result is unknown."""
        fixed = []
        for failure in list(self._open):
            changed = failure["files"] or failure["remedies"]
            # What ran since may have shown it to pass, behind a pipe or under another name.
            failure["runs"] += 1
            if changed or failure["runs"] > _RUNS_REMEMBERED:
                failure["unsure"] = True
            if not passed:
                continue
            left = [other for other in failure["steps"] if not shell.covers(step, other)]
            if left == failure["steps"] and not failure["past"]:
                if re.match(_REPAIRS, step):
                    failure["remedies"] = [*failure["remedies"], step][-_REMEDIES:]
                elif not (shell.purpose(step) or re.match(_NO_REMEDY, step)):
                    failure["tried"] = [*failure.get("tried", ()), step][: _REMEDIES + 1]
            failure["steps"] = left
            if not left:
                self._open.remove(failure)
                fix = _fixed(failure, step, setup)
                if fix.error and (fix.files or fix.remedies or fix.tried):
                    fixed.append(fix)
        return fixed

    def _current(self) -> list[dict[str, Any]]:
        return [failure for failure in self._open if not failure["past"]]
