"""Reads the fields of one imported record, in the forms that people and other programs write."""

import math
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from hotcold.core import fields, model
from hotcold.core.errors import InputError
from hotcold.core.model import Anchor, Memory
from hotcold.core.text.redact import redact
from hotcold.core.times import parse_time

_Numbers = TypeVar("_Numbers", bound=NamedTuple)
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# PostgreSQL cannot index much more.
_KEY_BYTES = 2000
_ALIASES = {"type": "memory_type", "pin": "pinned"}


class Line:
    """A field that is null or blank is the same as one that is absent."""

    def __init__(self, values: dict[str, Any], now: float) -> None:
        self._now = now
        self.values = {
            _ALIASES.get(name, name): value
            for name, value in values.items()
            if value is not None and not (isinstance(value, str) and not value.strip())
        }

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise InputError(f"The record has no {name}.")
        return text

    def text(self, name: str) -> str | None:
        return fields.label(name, self.values.get(name))

    def choice(self, name: str, options: Sequence[str], default: str = "") -> str:
        return model.choice(name, self.values.get(name, default), options)

    def time(self, name: str, default: float) -> float:
        if name not in self.values:
            return default
        return round(parse_time(name, self.values[name], self._now), 6)

    def switch(self, name: str) -> bool:
        return _SWITCHES[self.choice(name, list(_SWITCHES), "false")]

    def number(self, name: str, default: float = 0, low: float = 0, high: float = 1e12) -> float:
        value = self.values.get(name, default)
        with suppress(ValueError, TypeError, OverflowError):
            if math.isfinite(float(value)) and low <= float(value) <= high:
                return float(value)
        raise InputError(
            f"{name} must be a number from {low:g} to {high:g}; got {model.quoted(value)}."
        )

    def numbers(self, blank: _Numbers) -> _Numbers:
        """Fill the numeric fields of a named tuple. Ticks may be below zero after a merge."""
        found = {
            name: type(default)(
                self.number(name, low=-1e9 if name.endswith(("_tick", "_day")) else 0)
            )
            for name, default in blank._asdict().items()
            if default is not None
        }
        return blank._replace(**found)

    def owner(self) -> str:
        return model.user_name(name) if (name := self.text("owner")) else ""

    def memory(self, checkout: str | None) -> Memory:
        """Its `created_at` is 0 if the line gives none, and it has no scope yet."""
        if "content" not in self.values:
            raise InputError('The line has no "content".')
        created = self.time("created_at", 0)
        number, ref = self._keys()
        for name in ("ref", "uid", "session"):
            if len(str(self.values.get(name, "")).encode(errors="replace")) > _KEY_BYTES:
                raise InputError(f"{name} is over the limit of {_KEY_BYTES:,} bytes.")
        verdict = self.choice("verdict", model.RATINGS[1:]) if "verdict" in self.values else None
        given = fields.checked({n: self.values.get(n) for n in fields.OPTIONS.keys() - {"scope"}})
        given["files"] = fields.files(given.get("files"), checkout)
        return Memory(
            **given,
            content=fields.content(self.values["content"]),
            id=number,
            uid=self.text("uid") or "",
            source=self.text("source") or "import",
            author=self.text("author"),
            session=self.text("session"),
            ref=ref,
            created_at=created,
            updated_at=self.time("updated_at", created),
            status=self.choice("status", model.STATUSES, "active"),
            pinned=self.switch("pinned"),
            trust=self.number("trust", 1, high=1),
            verdict=verdict,
            repeats=int(self.number("repeats")),
            owner=self.owner(),
            anchors=self._anchors(),
            at_commit=self.text("at_commit") or "",
            on_branch=self.text("on_branch") or "",
            shared_as=self.text("shared_as") or "",
            shared_version=int(self.number("shared_version")),
        )

    def _anchors(self) -> tuple[Anchor, ...]:
        given = self.values.get("anchors", ())
        if not isinstance(given, list | tuple) or not all(
            map(_is_anchor, given[: model.MAX_FILES])
        ):
            raise InputError("anchors must be a list of [path, symbol, number], as exported.")
        return tuple(map(Anchor._make, given[: model.MAX_FILES]))

    def _keys(self) -> tuple[int, str | int | None]:
        number, ref = 0, self.values.get("ref")
        try:
            number = model.parse_id(self.values.get("id", 0))
        except InputError:
            # An id of the caller's own kind is what `ref` is for.
            ref = self.values["id"] if ref is None else ref
        if ref is None or (type(ref) is int and abs(ref) < 2**63):
            return number, ref
        fields.label("ref", ref)
        kept = redact(str(ref))
        # Two refs that differ only in a secret must still differ. 16 bits give none of it away.
        return number, kept if kept == str(
            ref
        ) else f"{kept} #{zlib.crc32(ascii(ref).encode()) & 0xFFFF:04x}"


def _is_anchor(value: object) -> bool:
    return (
        isinstance(value, list | tuple)
        and list(map(type, value)) == [str, str, int]
        and value[0].isprintable()
        and bool(re.fullmatch(r"\w{0,200}|:[0-9]{1,9}(-[0-9]{1,9})?", value[1]))
    )
