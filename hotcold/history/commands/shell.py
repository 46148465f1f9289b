"""Takes a shell command apart: which steps it ran, and which of them test, lint or build."""

import re
import shlex
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from hotcold.history.commands import command_line

_PIPES = ("|", "|&")
_MOST_STEPS = 50
# These prepare the shell for the steps that follow.
_SETUP = (
    r"(?:source|\.|export|unset|(?:conda|mamba|micromamba|pyenv) activate|(?:nvm|fnm|sdk) use) "
)
# These look around. They are not work, and their failing is an answer rather than a fault.
_LOOKING = (
    r"(?:ls|cat|cd|pwd|head|tail|grep|rg|find|echo|printf|wc|which|tree|test|\[|sleep|awk|jq|diff"
    r"|stat|file|ps|pgrep|lsof|sed(?! (?:-\w+ )?-(?:\w?i|-in-place))|sort|export|set|true"
    r"|read|gh|hotcold|man|type|whereis|command -[vV]"
    rf"|git (?:status|diff|log|show|branch|grep|blame))(?: |$)|#|{_SETUP}"
)
# Programs whose arguments name things, so that "test" among them is no task.
_HANDLING = r"git|rm|rmdir|mv|cp|mkdir|touch|chmod|open|kill|pkill|curl|ssh|tar|ln|du|pushd"
# What follows one of these is a program, or a task, in its own right.
_LAUNCHER = (
    r"run(?:-script)?|exec|dlx|x|(?:np|pnp|bun|uv)x|time(?:out)?|env|sudo|nice|xvfb-run|xcrun"
    r"|(?:ba|z)?sh|python[\d.]*|py|node|php|--"
)
# These take any number of tasks, and those after them one, which may be a tool's name.
_MANY_TASKS = r"g?make|mvnw?|gradlew?|sbt|xcodebuild|just|task|rake|ant|lein|ninja"
_ONE_TASK = r"yarn|pnpm|bun|cargo|go|composer|mise|turbo|nx"
_TOOLS = {
    "test": r"pytest|unittest|jest|vitest|mocha|rspec|tox|nox|ctest|phpunit|nextest",
    "lint": r"(?:es|py|swift|golangci-|style)lint|ruff|flake8|clippy|vet|rubocop|biome",
    "types": r"mypy|pyright|tsc",
    "check": r"pre-commit",
}
_TASKS = {
    "test": r"tests?",
    "lint": r"lint",
    "types": r"type-?check",
    "build": r"build|compile|assemble",
    "check": r"verify|check|validate|precommit",
}
# The word after one of these is its value, even if it is "test".
_NAMING_FLAG = r"--(?:with|from|extra|group|exclude-task|profile|env)|-C"
# After any other flag than these, a word may be that flag's value.
_SWITCH = r"-[qvxs]+|--(?:|release|workspace|nocapture|quiet|verbose|locked|run|(?:all|no)[\w-]*)"
# With these a tool only describes itself, or what it would do.
_IDLE_FLAG = (
    r"-h|--(?:help|version|no-run|dry-run|just-print|collect-only|co|init|list[\w-]*|show[\w-]*)"
)
_IDLE_FLAG_OF = {"make": "-n", "just": "-n", "gradle": "-m", "gradlew": "-m", "ctest": "-N"}
_IDLE_SUBCOMMAND = (
    r"version|help|format|fmt|clean|cache|config|rules?|linters?|list|init"
    r"|(?:un)?install|autoupdate"
)
# A run of one file, one package or one test says nothing of how the whole project is run.
_NARROWING_FLAG = (
    r"--?(?:k|t|p|pl|R|grep|filter|cwd|prefix|dir|tests?|lf|package|testNamePattern|Dtest|bin|lib|doc|example|bench"
    r"|skip|exact|ignored?|deselect|exclude(?:-task)?|only|failed|last-failed)(?:=|$)|-run(?:=|$)"
    r"|--(?:watch|fix|write)$|-only-testing:.*/|-D[\w.]*[sS]kip(?!\w*=false)"
)
# Cargo's --workspace is all of it, and npm's is one package.
_NARROWING_FLAG_OF = {
    "npm": r"-w|--workspace(?:=.*)?",
    "gradle": "-x",
    "gradlew": "-x",
    "pytest": "-m",
    "rspec": "-e",
}
# A test runner takes any other word as a filter.
_ALL_TESTS = r"(?:\./)?(?:\.|\.\.\.|tests?|specs?|src|lib|run|discover)/?|//\.\.\.|\w+=.*"
_NARROWING_PATH = (
    r".*::|.*\.(?:py|[cm]?[jt]sx?|go|rs|rb|swift|java|kt|php|exs?)$|(?:\./)?[^-./][^/ ]*/[^.]"
    r"|\./\w[^/]*/\.\.\.$"
)


class Step(NamedTuple):
    """One program's run. `vouched` means that the whole command's success proves its own.

    `cut` means that only a part of its output was shown, which need not be the end.
    """

    text: str
    vouched: bool
    cut: bool

    @property
    def words(self) -> list[str]:
        return self.text.split()


class _Task(NamedTuple):
    """`place` is the word of the step that names it. `words` start at the program."""

    purpose: str
    place: int
    program: str
    words: list[str]

    @property
    def is_idle(self) -> bool:
        return self.has(_IDLE_FLAG_OF) or any(re.fullmatch(_IDLE_FLAG, w) for w in self.words)

    def has(self, flags: dict[str, str]) -> bool:
        """Whether it is given a flag that has a meaning only to its own program."""
        flag = flags.get(self.program)
        return bool(flag and any(re.fullmatch(flag, word) for word in self.words))


def steps(command: str) -> list[Step]:
    """Without redirections, and without the filters that their output was piped through."""
    parts = [each for each in command_line.parse(command).commands if each.within is None]
    parts = parts[: 4 * _MOST_STEPS]
    found = []
    for place, part in enumerate(parts):
        if part.before in _PIPES:
            continue
        later = {each.after for each in parts[place:-1]} | ({parts[-1].after} - {";", ""})
        piped = part.after in _PIPES and bool(parts[place + 1 :])
        hidden = part.in_control or (piped and "pipefail" not in command)
        vouched = not hidden and part.before != "||" and later <= {"&&", *_PIPES}
        cut = piped and parts[place + 1].words[0] not in ("tail", "tee", "cat")
        found.append(Step(" ".join(map(_spelt, part.words)), vouched, cut))
    return found[:_MOST_STEPS]


def commit_subject(command: str) -> str:
    """The first line of a commit's message, given plainly or in a here-document."""
    for words, *_ in command_line.parse(command).commands if "commit" in command else ():
        for word, following in pairwise((*words, "")) if words[:2] == ("git", "commit") else ():
            if flag := re.match(r"-[aqs]{0,3}m|--message=?", word):
                lines = (word[flag.end() :] or following).strip().split("\n")
                return "".join(lines[1:2] if lines[0].startswith("$(cat <<") else lines[:1]).strip()
    return ""


def request_title(command: str) -> str:
    for words, *_ in command_line.parse(command).commands if "gh pr create" in command else ():
        for word, following in pairwise(words) if words[:3] == ("gh", "pr", "create") else ():
            if word in ("-t", "--title"):
                return following
    return ""


def runner(step: str) -> str:
    """Its first program, such as `bun` or `make`."""
    return "".join(variables(step)[1].split()[:1])


def only_looks(step: str) -> bool:
    return bool(re.match(_LOOKING, step))


def sets_up(step: str) -> bool:
    return bool(re.match(_SETUP, step))


def variables(step: str) -> tuple[list[str], str]:
    """The variables that are set for this step alone, and the rest of it."""
    found = re.match(r"(?:env )?((?:\w+=\S* |'\w+=[^']*' )*)", step)
    assert found
    return re.findall(r"'[^']*'|\S+", found[1]), step[found.end() :]


def purpose(step: str) -> str | None:
    """What it checks, if anything, going by the program or the task that it is given."""
    return task.purpose if (task := _task(step)) else None


def is_whole(step: str) -> bool:
    """Whether it checks the project, rather than a part of it that one task was about."""
    if not (task := _task(step)):
        return False
    words = step.split()
    if any(re.match(_NARROWING_FLAG, word) for word in words) or task.has(_NARROWING_FLAG_OF):
        return False
    given = words[task.place + 1 :]
    if any(re.match(_NARROWING_PATH, word) for word in given):
        return False
    if task.purpose != "test" or re.fullmatch(_MANY_TASKS, task.program):
        return True
    return all(
        word.startswith("-")
        or _takes_a_value(before)
        or re.fullmatch(_ALL_TESTS, word)
        or _named(word, _TASKS)
        for before, word in zip(["", *given], given, strict=False)
    )


def covers(passed: str, failed: str) -> bool:
    """Whether one step's passing shows that another no longer fails."""
    if variables(passed)[1] == variables(failed)[1]:
        return True
    return is_whole(passed) and purpose(passed) == purpose(failed)


@lru_cache(maxsize=512)
def _task(step: str) -> _Task | None:
    """Only a program or its task can name a check: `pip show mypy` runs no mypy."""
    if only_looks(step):
        return None
    words = step.split()
    # The program and its arguments so far, apart from flags and what may be their values.
    lead: list[str] = []
    start, in_container = 0, False
    for place, (before, word) in enumerate(zip(["", *words], words[:16], strict=False)):
        name = _name(word)
        if re.fullmatch(_LAUNCHER, name) and not (lead and name == "env"):
            in_container = bool(lead) and lead[0].startswith(("docker", "podman"))
            lead = []
            continue
        if re.match(r"[-+\d]|'?\w+=", word) or re.fullmatch(_NAMING_FLAG, before):
            continue
        if not lead:
            start = place
        program = lead[0] if lead else name
        if re.fullmatch(_HANDLING, program):
            return None
        if before == "-x" and program.startswith("gradle"):
            continue
        many = re.fullmatch(_MANY_TASKS, program)
        runs_it = not lead or many or (len(lead) == 1 and re.fullmatch(_ONE_TASK, program))
        tool = _named(name, _TOOLS) if runs_it else None
        found = tool or (_named(name, _TASKS) if runs_it or len(lead) == 1 else None)
        if program.startswith("mvn") and name in ("package", "install"):
            found = "build"
        if found:
            subcommand = "".join(words[place + 1 : place + 2]) if tool and not many else ""
            task = _Task(found, place, program, words[start:])
            return None if task.is_idle or re.fullmatch(_IDLE_SUBCOMMAND, subcommand) else task
        if before == "-m" or not _takes_a_value(before):
            # A container's name comes before the program that is run in it.
            lead, in_container = [] if in_container else [*lead, name], False
    task = _Task("build", start, "make", words[start:])
    plain = [word for word in words if not re.match(r"[-\d]|\w+=", word)]
    return task if plain == ["make"] and not task.is_idle else None


def _name(word: str) -> str:
    return re.sub(r"\.\w+$", "", word.rstrip("/").rpartition("/")[2])


def _named(name: str, names: dict[str, str]) -> str | None:
    for found, pattern in names.items():
        if re.fullmatch(rf"(?:run[-_])?(?:{pattern})(?::[\w:-]+)?", name):
            return found
    return None


def _takes_a_value(word: str) -> bool:
    return word.startswith("-") and "=" not in word and not re.fullmatch(_SWITCH, word)


def _spelt(word: str) -> str:
    word = "" if word.startswith("$(cat <<") else word  # A message, of any length.
    return shlex.quote(word) if not word or " " in word or "\n" in word else word
