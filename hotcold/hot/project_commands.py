"""Says how the project is tested, linted and built, going by what has passed in it."""

from collections import Counter, defaultdict
from collections.abc import Callable

from hotcold.core import text
from hotcold.core.model import Line
from hotcold.hot.screen import Screen
from hotcold.store.checks import UNKNOWN, Check
from hotcold.workspace import Workspace

_SESSIONS = 20
# A session's pass counts this much less than the next one's, so a change of tooling shows soon.
_FADING = 0.85
_LONGEST = 100
_VERBS = {
    "test": "test",
    "lint": "lint",
    "types": "type-check",
    "build": "build",
    "check": "verify",
}


def latest(ws: Workspace) -> list[Check]:
    return ws.store.checks.latest(ws.project_id() or 0, _SESSIONS)


def lines(ws: Workspace, screen: Screen) -> list[Line]:
    checks = latest(ws)
    banned = set(filter(screen.rules.forbid, {check.command for check in checks}))
    checks = [check for check in checks if check.command not in banned]
    checks = _commonest(checks, _folder)
    found = {purpose: _usual([c for c in checks if c.purpose == purpose]) for purpose in _VERBS}
    parts = [
        f"{_VERBS[purpose]} with `{command}`"
        for purpose, command in found.items()
        if command and not screen.has_command(command)
    ]
    line = text.one_line(f"How this project is run (each has passed here): {'; '.join(parts)}.")
    return [Line(line, reason="They passed in recent sessions.")] if parts else []


def _folder(command: str) -> str:
    return "/".join(step[3:] for step in command.split(" && ") if step.startswith("cd "))


def _runner(command: str) -> str:
    return next((word for word in command.split(" && ")[-1].split() if "=" not in word), "")


def _commonest(checks: list[Check], trait: Callable[[str], str]) -> list[Check]:
    """Less those whose trait is rare in the project's sessions, as a sub-package's is."""
    ages = {n: age for age, n in enumerate(dict.fromkeys(c.session_id for c in checks))}
    use: defaultdict[str, float] = defaultdict(float)
    for session_id, value in {(check.session_id, trait(check.command)) for check in checks}:
        use[value] += _FADING ** ages[session_id]
    return [check for check in checks if use[trait(check.command)] >= 0.7 * max(use.values())]


def _usual(checks: list[Check]) -> str | None:
    """Of one purpose's checks, newest first, the command to go by."""
    known = [check for check in checks if check.passed != UNKNOWN]
    ages = {n: age for age, n in enumerate(dict.fromkeys(c.session_id for c in known))}
    scores: dict[str, float] = {}
    failures = Counter[str]()
    for check in sorted(known, key=lambda check: (ages[check.session_id], not check.passed)):
        if check.passed:
            scores[check.command] = scores.get(check.command, 0) + _FADING ** ages[check.session_id]
        elif check.command not in scores:
            # One bad session is unfinished work, unless another command has passed in its place.
            failures[check.command] += 2 if scores else 1
    usual = {c.command for c in _commonest([c for c in checks if failures[c.command] < 2], _runner)}
    sound = [c for c in scores if c in usual and len(c) <= _LONGEST and "`" not in c]
    return max(sound, key=scores.__getitem__, default=None)
