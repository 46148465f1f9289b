"""Keeps hotcold from passing on, as the way to do something, a command that breaks a rule."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property

from hotcold.core.model import Act, Guard, Run
from hotcold.guards import checking, drafts
from hotcold.workspace import Workspace

_RULES = 400


class Rules:
    """`in_files` gives the passages of the host's own files that have a word."""

    def __init__(self, ws: Workspace, in_files: Callable[[str], Iterable[str]]) -> None:
        self._ws, self._in_files = ws, in_files

    def forbid(self, command: str) -> bool:
        """`command` is simple ones joined by &&. To leave one out on a guess loses nothing."""
        runs = [Run(step.strip()) for step in command.split("&&") if step.strip()]
        for run in runs:
            said = (*self._notes, *self._in_files(run.text.split()[0]))
            for name in (name for rule in said for name in drafts.forbidden(rule)):
                if f"{run.text} ".startswith(f"{name} "):
                    return True
        with suppress(TimeoutError):
            return any(checking.breach(g, Act(runs=tuple(runs)), set()) for g in self._guards)
        return False

    @cached_property
    def _notes(self) -> list[str]:
        rules = self._ws.store.memories.leading(self._ws.scope_ids(), "preference", _RULES)
        return [rule.content[:600] for rule in rules if self._ws.may_inject(rule)]

    @cached_property
    def _guards(self) -> list[Guard]:
        """One that needs something done first does not forbid its command."""
        found = self._ws.store.guards.of_active_notes(self._ws.scope_ids())
        in_force = (each.guard for each in found if each.mode in ("on", "strict"))
        return [guard for guard in in_force if not any(checking.conditions(guard))]
