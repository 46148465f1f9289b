"""What a shell would run for a command line, as guards see it."""

import re
from collections import defaultdict
from collections.abc import Sequence

from hotcold.core.model import Run
from hotcold.history.commands import command_line

# Programs that run the rest of their words, each with its flags that take a value.
_WRAPPERS = {
    "env": "-u --unset -C --chdir",
    "timeout": "-s --signal -k --kill-after",
    "sudo": "-u --user -g --group -D --chdir -h --host -p --prompt",
    "xargs": "-I -n -P -L -d -a -s -E",
    "nice": "-n --adjustment",
    "time": "-f -o",
    "exec": "-a",
    "stdbuf": "-i -o -e",
    **dict.fromkeys(("command", "builtin", "nohup", "setsid"), ""),
}
_GIT_FLAGS = "-C -c --git-dir --work-tree --namespace --config-env"
_SHELLS = ("bash", "sh", "zsh", "dash", "ksh")
_CHAINING = ("&&", "|", "|&")
_DEEPEST = 8


def run_by(line: str) -> list[Run]:
    """Nothing, for a line that cannot be parsed."""
    runs: list[Run] = []
    _add_line(runs, line, 0, True, 0)
    return runs


def _add_line(runs: list[Run], line: str, since: int, counts: bool, depth: int) -> None:
    parsed = command_line.parse(line)
    inside = defaultdict(list)
    for command in parsed.commands if parsed.sound and depth < _DEEPEST else ():
        inside[command.within].append(command)
    for place, command in enumerate(inside[None]):
        if place and command.before not in _CHAINING:
            since = len(runs)
        for inner in inside[place]:
            _add(runs, inner.words, since, False, depth)
        _add(runs, command.words, since, counts and command.after not in ("||", "&"), depth)


def _add(runs: list[Run], words: Sequence[str], since: int, counts: bool, depth: int) -> None:
    start = next((n for n, word in enumerate(words) if not re.match(r"\w+\+?=", word)), None)
    if start is None:
        return
    program = re.sub(r"(?s).*[/\\]|\.(?:exe|cmd)$", "", words[start])
    given = words[start + 1 :]
    if program == "git":
        given = _after_flags(given, _GIT_FLAGS) or given
    if script := _script(program, given):
        _add_line(runs, script, since, counts, depth + 1)
        return
    wrapped = _wrapped(program, given) if depth < _DEEPEST else ()
    # A rule may be about sudo itself.
    if not wrapped or program == "sudo":
        runs.append(Run(" ".join([program, *given]), since, counts))
    _add(runs, wrapped, since, counts, depth + 1)


def _script(program: str, given: Sequence[str]) -> str:
    if program == "eval":
        return " ".join(given)
    rest = _after_flags(given, "-o -O -eo -euo -euxo") if program in _SHELLS else given
    flags = given[: len(given) - len(rest)]
    return rest[0] if rest and any(re.fullmatch(r"-[a-z]*c[a-z]*", f) for f in flags) else ""


def _wrapped(program: str, given: Sequence[str]) -> Sequence[str]:
    # `command -v npm` only says where it is.
    if program not in _WRAPPERS or (program == "command" and {"-v", "-V"} & set(given[:2])):
        return ()
    return _after_flags(given, _WRAPPERS[program])[program == "timeout" :]


def _after_flags(words: Sequence[str], with_values: str) -> Sequence[str]:
    place = 0
    while place < len(words) and words[place].startswith("-"):
        place += 1 + (words[place] in with_values.split())
    return words[place:]
