"""What the assistant and the user are told of a guard."""

from hotcold.core import paths, text
from hotcold.core.model import Guard, Memory
from hotcold.guards.keeping import Breach

_RULE_CHARS, _BRIEF_CHARS = 600, 100


def stopped(breach: Breach) -> str:
    """One line, for the assistant."""
    guard = breach.rule.guard or Guard()
    name = "finish" if guard.finish else "strict" if breach.is_strict else "call"
    needs = [
        guard.needs_run and f"run a command that matches `{guard.needs_run}`, and see it pass",
        guard.needs_edit and f"change a file that matches {_listed(guard.needs_edit)}",
    ]
    instead = ", or ".join(str(need) for need in needs if need)
    return paths.resource(f"guards/{name}.md").format(
        id=breach.rule.label,
        words=_words(breach.rule, _RULE_CHARS),
        instead=text.one_line(f"First {instead}." if instead else "Do as the rule says."),
    )


def overridden(breach: Breach) -> str:
    """One line, for the user."""
    rule = breach.rule
    said = f'hotcold: The assistant was reminded of {rule.label}, "{_words(rule, _BRIEF_CHARS)}"'
    if rule.guard and rule.guard.finish:
        return f"{said}, and finished all the same."
    return f"{said}, and made the call again. `hotcold guard strict {rule.label}` forbids that."


def described(guard: Guard) -> str:
    """What it stops."""
    if guard.command:
        said = f"a command that starts `{guard.command}`"
    elif guard.edit:
        said = f"an edit to {_listed(guard.edit)}"
        said += f" that adds `{guard.adds}`" if guard.adds else ""
    else:
        said = f"the end of a turn that changed {_listed(guard.finish)}"
    excuses = [
        guard.unless and f"it has `{guard.unless}`",
        guard.needs_run and f"`{guard.needs_run}` has passed since the last edit",
        guard.needs_edit and f"{_listed(guard.needs_edit)} was changed",
    ]
    unless = " or ".join(str(excuse) for excuse in excuses if excuse)
    return text.one_line(f"{said}, unless {unless}" if unless else said)


def _listed(patterns: tuple[str, ...]) -> str:
    return ", ".join(f"`{pattern}`" for pattern in patterns)


def _words(rule: Memory, limit: int) -> str:
    return text.clip(text.one_line(rule.content[: 4 * limit]), limit).replace('"', "'")
