"""Follows tool calls to their results: edits made, commands run, and what is left unfinished."""

import os
import re
from typing import Any, NamedTuple

from hotcold.core import text
from hotcold.core.model import Act, Run
from hotcold.core.paths import relative_path
from hotcold.core.text.redact import redact
from hotcold.history.commands import failures, programs, shell, verdicts
from hotcold.history.commands.calls import SHELLS, touched_file
from hotcold.history.commands.fixes import Failures, Fixed
from hotcold.history.transcript import Event
from hotcold.hosts.shapes import STILL_RUNNING

_OPEN_CALLS, _UNCOMMITTED_FILES = 30, 30
_COMMAND_CHARS, _CHANGE_CHARS = 200, 80
_MOST_RUNS, _RUN_CHARS = 50, 400
_COMMIT = r"git(?: -[cC] \S+)* commit\b(?!.* --dry-run)"
# What git prints once it has committed: a heading with the subject, and then the files.
_COMMIT_MADE = (
    r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] (.*)|^ ?\d+ files? changed|^ (?:create|delete) mode \d"
)


class Edited(NamedTuple):
    path: str


class Ran(NamedTuple):
    command: str
    failed: bool = False


class Committed(NamedTuple):
    subject: str


class Proposed(NamedTuple):
    """A pull request was opened."""

    title: str


class Checked(NamedTuple):
    """Something was tested, linted or built. It `passed` only if that was surely the whole of it.

    None means that it was a part, or that its result is not known.
    """

    command: str
    purpose: str
    passed: bool | None


Done = Edited | Ran | Committed | Proposed | Checked | Fixed | Act


def _brief(value: object, limit: int) -> str:
    # Redacted first: half a key would no longer be recognised.
    return text.clip(" ".join(redact(str(value)[:20_000]).split()), limit)


def _runs(command: str) -> list[Run]:
    """A long one keeps its ends, where flags and trailers are. Our own would quote notes."""
    runs = programs.run_by(command)[:_MOST_RUNS]
    if any(run.text.startswith("hotcold ") for run in runs):
        return []
    half = _RUN_CHARS // 2
    return [
        run._replace(text=f"{run.text[:half]}…{run.text[-half:]}") if run.text[_RUN_CHARS:] else run
        for run in runs
    ]


def _may_be_secret(path: str, *values: str) -> bool:
    """A bare value has no name beside it by which redaction could recognise a secret."""
    if any(
        word in path.lower() for word in (".env", "secret", "credential", "passw", "key", "token")
    ):
        return True
    return any(
        len(value) >= 7 and " " not in value.strip() and not value.isalpha() for value in values
    )


def _is_running(call: dict[str, Any], result: Event) -> bool:
    return call["background"] or result.text.startswith(STILL_RUNNING)


def _acts(call: dict[str, Any], result: Event) -> list[Act]:
    if not call.get("runs") or (result.failed and failures.never_ran(result.text)):
        return []
    is_hidden = call.get("no_status") or not all(shell.Step(*s).vouched for s in call["steps"])
    failed = result.failed or (is_hidden and verdicts.has_failed(result.text))
    runs = tuple(map(Run._make, call["runs"]))
    return [Act(runs=runs, passed=not (failed or _is_running(call, result)))]


class Work:
    """`state` is JSON, and is saved with the transcript's cursor."""

    def __init__(self, state: dict[str, Any], checkout: str | None) -> None:
        self._checkout = checkout
        self._calls: dict[str, dict[str, Any]] = dict(state.get("open", {}))
        self.failures = Failures(state.get("failures", ()))
        self.uncommitted: list[str] = list(state.get("uncommitted", ()))
        # The steps that passed in these events, which may settle what another session left failing.
        self.passed: set[str] = set()

    @property
    def state(self) -> dict[str, Any]:
        return {
            "open": dict(list(self._calls.items())[-_OPEN_CALLS:]),
            "failures": self.failures.state,
            "uncommitted": self.uncommitted,
        }

    def is_foreign(self, call_id: str) -> bool:
        """Whether the call went to an MCP server, which can word its errors as it likes."""
        return "foreign" in self._calls.get(call_id, ())

    def follow(self, event: Event) -> list[Done]:
        if event.kind == "call":
            self._open(event)
        elif event.kind == "result" and not self.is_foreign(event.key):
            call = self._calls.pop(event.key, {})
            if "steps" in call:
                opened = [Proposed(call["title"])] if call.get("title") and not event.failed else []
                return [*self._finished(call, event), *opened, *_acts(call, event)]
            if "path" in call and not event.failed:
                return [self._edited(call["path"], call["change"])]
        return []

    def _open(self, call: Event) -> None:
        arguments = call.arguments
        if call.tool in SHELLS and arguments.get("command"):
            command = redact(str(arguments["command"])[:20_000])
            self._calls[call.key] = {
                "command": re.sub(r"^cd \S+ && | 2>&1", "", _brief(command, _COMMAND_CHARS)),
                "steps": [
                    step._replace(text=text.clip(step.text, _COMMAND_CHARS))
                    for step in shell.steps(command)
                ],
                "runs": _runs(command),
                "subject": _brief(shell.commit_subject(command), _COMMAND_CHARS),
                "title": _brief(shell.request_title(command), _COMMAND_CHARS),
                "folder": call.folder,
                "background": bool(arguments.get("run_in_background")),
                "no_status": bool(arguments.get("no_status")),
            }
        elif call.tool.startswith("mcp__"):
            self._calls[call.key] = {"foreign": True}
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

    def _edited(self, path: str, change: str) -> Edited:
        if not os.path.isabs(path):
            self.uncommitted = list(dict.fromkeys([*self.uncommitted, path]))[-_UNCOMMITTED_FILES:]
        self.failures.edited(path, change)
        return Edited(path)

    def _finished(self, call: dict[str, Any], result: Event) -> list[Done]:
        every = [shell.Step(*step) for step in call["steps"]]
        steps = [step for step in every if not shell.only_looks(step.text)]
        if not steps or (result.failed and failures.never_ran(result.text)):
            return []
        done: list[Done] = [Ran(call["command"])]
        if call.get("no_status") or _is_running(call, result):
            return done
        hidden = not result.failed and not all(step.vouched for step in steps)
        shown = failures.verdict(result.text) if hidden else None
        setup = [step.text for step in every if shell.sets_up(step.text)]
        if result.failed or shown is False:
            done = [Ran(call["command"], failed=True)]
            output = (
                result.text.replace(f"{self._checkout}/", "") if self._checkout else result.text
            )
            suspects = [step for step in steps if result.failed or not step.vouched]
            self.failures.failed([step.text for step in suspects], output, setup)
            self.passed -= {step.text for step in suspects}
            # Of several steps, any one may have been the failure.
            known = {suspects[0]: False} if len(suspects) == 1 else {}
        else:
            known = {
                s: True for s in steps if s.vouched or (shown and s is steps[-1] and not s.cut)
            }
            for step in steps:
                done += self.failures.ran(step.text, setup, passed=step in known)
            self.passed |= {step.text for step in known}
        done += self._commit(call, steps, result)
        return [*done, *self._checks(every, known, call["folder"])]

    def _commit(self, call: dict[str, Any], steps: list[shell.Step], result: Event) -> list[Done]:
        """A hook may stop a commit behind a pipe, and a push may fail after one that was made."""
        place = next((n for n, step in enumerate(steps) if re.match(_COMMIT, step.text)), None)
        if place is None:
            return []
        made = re.search(_COMMIT_MADE, result.text[:20_000])
        # A diff's summary reads like the end of a commit's.
        alone = not result.failed and len(call["steps"]) == place + 1
        if not ((made and (made[1] or alone)) or (steps[place].vouched and not result.failed)):
            return []
        # Only what it surely took is struck off. Git is asked about the rest at the handoff.
        for step in steps[:place]:
            if step.words[:2] == ["git", "add"]:
                added = step.words[2:]
                everything = added in (["-A"], ["--all"])
                self.uncommitted = [p for p in self.uncommitted if not (everything or p in added)]
        subject = call["subject"] or _brief((made and made[1]) or "", _COMMAND_CHARS)
        return [Committed(subject)] if subject else []

    def _checks(
        self, steps: list[shell.Step], known: dict[shell.Step, bool], folder: str
    ) -> list[Checked]:
        """Each with the folder and the setting up that it needed."""
        found, top = [], self._checkout or folder
        folder, here = folder or top, top or "."
        setup: list[str] = []
        for step in steps:
            if step.words[0] == "cd":
                folder = os.path.join(folder, *step.words[1:2])
                continue
            real = os.path.realpath(folder)
            move = os.path.relpath(real, here)
            whole = [*setup, step.text] if move == "." else [*setup, f"cd {move}", step.text]
            if shell.sets_up(step.text):
                if re.search(r"\$\(|`|\$.*'|'.*\$", step.text):
                    break  # It takes another command's output, and cannot be put back together.
                setup, here = whole, real
            elif purpose := shell.purpose(step.text):
                if os.path.relpath(real, top or None).startswith(".."):
                    continue
                if step in known and shell.is_whole(step.text):
                    found.append(Checked(" && ".join(whole), purpose, known[step]))
                else:
                    how = [*(s for s in whole if s.startswith("cd ")), shell.runner(step.text)]
                    found.append(Checked(" && ".join(how), purpose, None))
        return found
