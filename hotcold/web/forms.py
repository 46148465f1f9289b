"""What a form sends and gets back, and how it tells that its page has gone stale."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hotcold.core.errors import InputError
from hotcold.core.model import Guard, Memory
from hotcold.guards.trial import Hit
from hotcold.workspace import Workspace

_CHOSEN, _SEEN = "chosen-", "seen-"

Undo = Callable[[Workspace], "Done"]


class Done(NamedTuple):
    """`path` is the page to go to, if the one that held the form is no longer the right one.

    A trial changes nothing. It is shown in its form, with the `calls` that it found.
    """

    message: str
    path: str | None = None
    undo: Undo | None = None
    is_a_trial: bool = False
    calls: Sequence[Hit] = ()


class Form(dict[str, str]):
    def __init__(self, sent: Mapping[str, str]) -> None:
        super().__init__({name: plain_lines(value) for name, value in sent.items()})

    def __missing__(self, name: str) -> str:
        raise InputError(f"The form has no {name}.")

    def rows(self) -> dict[str, str | None]:
        """The id that it is about, or those that were ticked, each with how it was `seen`."""
        if "several" not in self:
            return {self["id"]: self.get("seen")}
        ticked = [name for name in self if name.startswith(_CHOSEN)]
        if not ticked:
            raise InputError("Tick at least one row first.")
        return {name.removeprefix(_CHOSEN): self[name] for name in ticked}

    def memories(self, ws: Workspace) -> list[Memory]:
        """Those of its rows, if they and any others shown with them are still as they were."""
        beside = {name.removeprefix(_SEEN): self[name] for name in self if name.startswith(_SEEN)}
        found = [(ws.require(label), shown) for label, shown in (self.rows() | beside).items()]
        if stale := [m.label for m, shown in found if shown not in (None, seen(m))]:
            raise InputError(
                f"{', '.join(stale)} changed after this page showed it, so nothing was done. "
                "The page is now up to date."
            )
        return [memory for memory, _ in found[: len(self.rows())]]

    def memory(self, ws: Workspace) -> Memory:
        return self.memories(ws)[0]


Action = Callable[[Workspace, Form], Done]


def editable(memory: Memory) -> dict[str, str]:
    """Its fields as the edit form holds them."""
    return {
        "content": plain_lines(memory.content),
        "memory_type": memory.memory_type,
        "importance": str(memory.importance),
        "scope": memory.scope,
        "tags": ", ".join(memory.tags),
        "files": ", ".join(memory.files),
    }


def guard_fields(memory: Memory) -> dict[str, str]:
    values = (memory.guard or Guard())._asdict()
    return {name: v if isinstance(v, str) else ", ".join(v) for name, v in values.items()}


def version(memory: Memory) -> str:
    """Changes with an edit, but not with a pin or a rating."""
    return _checksum(editable(memory))


def seen(memory: Memory) -> str:
    """Changes with whatever might have changed a decision on it."""
    state = (memory.status, memory.source, memory.pinned, memory.verdict, memory.guard)
    return _checksum((editable(memory), state))


def plain_lines(value: str) -> str:
    """Browsers rewrite line ends, which must not pass for an edit."""
    return value.replace("\r\n", "\n").replace("\r", "\n")


def _checksum(value: object) -> str:
    return f"{zlib.crc32(ascii(value).encode()):08x}"
