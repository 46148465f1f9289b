"""What must never be captured, kept outside the store so that no outage or restore loses it."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from hotcold.core.errors import StoreError
from hotcold.core.paths import write_whole
from hotcold.core.project import Project


class Switch(NamedTuple):
    """A project's mode, with what told its repository at the time. `order` grows with each."""

    mode: str
    remote: str = ""
    marker: str = ""
    order: int = 0


class Span(NamedTuple):
    """A transcript is withheld `up_to` this size; while `is_open`, also whatever it has grown by.

    `project` is a `Project`, as a list.
    """

    path: str
    session: str
    project: list[Any]
    up_to: int
    is_open: bool


class Pauses:
    def __init__(self, home: str) -> None:
        self._folder = os.path.join(home, "withheld")

    def switch(self, user: str, project: Project) -> Switch | None:
        """The one last made for its repository, or else for its folder or name."""
        known = self._switches()
        return known[key] if (key := _key_of(known, user, project)) else None

    def any_switched_off(self) -> bool:
        return any(switch.mode != "on" for switch in self._switches().values())

    def set_switch(self, user: str, project: Project, mode: str) -> None:
        known = self._switches()
        order = 1 + max((switch.order for switch in known.values()), default=0)
        known.pop(_key_of(known, user, project) or "", None)
        key = f"{_place(user, project)} {project.marker}".rstrip()
        known[key] = Switch(mode, project.remote or "", project.marker, order)
        self._write("switches.json", known)

    def note_setup(self, now: float) -> None:
        """Sessions from before hotcold was installed, or while it was not, were never missed."""
        self._write("setup", now)

    def set_up_at(self) -> float:
        return float(self._read("setup") or 0)

    def span(self, transcript: str) -> Span | None:
        return Span(*found) if (found := self._read(_name(transcript))) else None

    def spans(self) -> Iterator[Span]:
        for name in os.listdir(self._folder) if os.path.isdir(self._folder) else ():
            if name.endswith(".span") and (found := self._read(name)):
                yield Span(*found)

    def set_span(self, span: Span) -> None:
        self._write(_name(span.path), span)

    def request_claim(self) -> None:
        """After a restore, since the store may no longer know these transcripts' lines."""
        if os.path.isdir(self._folder):
            self._write("unclaimed", True)

    def take_request_to_claim(self) -> bool:
        with suppress(OSError):
            os.remove(os.path.join(self._folder, "unclaimed"))
            return True
        return False

    def _switches(self) -> dict[str, Switch]:
        return {key: Switch(*row) for key, row in (self._read("switches.json") or {}).items()}

    def _read(self, name: str) -> Any:
        try:
            with open(path := os.path.join(self._folder, name), "rb") as file:
                return json.load(file)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValueError as error:
            # Going on without it could capture what it withheld.
            raise StoreError(
                f"{path} is damaged. Delete it, and check `hotcold switch`."
            ) from error

    def _write(self, name: str, value: object) -> None:
        write_whole(os.path.join(self._folder, name), json.dumps(value).encode())


def _place(user: str, project: Project) -> str:
    return f"{user}:{project.root or project.remote or project.name}"


def _key_of(known: dict[str, Switch], user: str, project: Project) -> str | None:
    place, found = _place(user, project), None
    for key, switch in known.items():
        if switch.marker and switch.marker == project.marker and key.startswith(f"{user}:"):
            return key
        if key.removesuffix(f" {switch.marker}") == place:
            is_clone = switch.remote and switch.remote == project.remote
            is_gone = not os.path.isdir(project.checkout or "")
            found = key if is_clone or is_gone or not switch.marker else found
    return found


def _name(transcript: str) -> str:
    """By the file's own name, which is its session's id, and stays if its folder is moved."""
    name = os.fsencode(os.path.basename(transcript))
    return f"{zlib.crc32(name):08x}{zlib.crc32(name[::-1]):08x}.span"
