"""Settings in JSON with comments and trailing commas. Only what changes is rewritten."""

import json
import re
from typing import Any, NamedTuple

from hotcold.hosts.install.files import SettingsFile, indent_of

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'"(?:[^"\\]|\\.)*"|,(?=\s*[\]}])', re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    """Where an object's or a list's member is. `key` is its name or its index."""

    key: str | int
    start: int
    value_start: int
    end: int


class CommentedJsonFile(SettingsFile):
    def _parse(self, text: str) -> Any:
        plain = _blanked(text)
        return json.loads(plain) if plain.strip() else {}

    def _render(self, before: str) -> str:
        plain = _blanked(before)
        if plain == before:
            return super()._render(before)
        editor = _Editor(before if plain.strip() else f"{before.rstrip()}\n{{}}\n")
        editor.update(_blanked(editor.text).index("{"), self._original, self.data, 1)
        return editor.text


def _blanked(text: str) -> str:
    """Plain JSON, in which every position is the same."""
    return _spaces_for(_STRING_OR_LAST_COMMA, _spaces_for(_STRING_OR_COMMENT, text))


def _spaces_for(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(
        lambda found: found[0] if found[0][0] == '"' else re.sub(r"[^\n]", " ", found[0]), text
    )


class _Editor:
    """An edit inside an object or a list never moves its opening bracket, so that names it."""

    def __init__(self, text: str) -> None:
        self.text, self._indent = text, indent_of(text)

    def update(self, opening: int, old: Any, new: Any, depth: int) -> None:
        for member in reversed(self._members(opening)):
            was = old[member.key]
            if (was if isinstance(old, list) else member.key) not in new:
                self._remove(member)
            elif isinstance(old, dict) and (value := new[member.key]) != was:
                if isinstance(value, dict | list) and type(value) is type(was):
                    self.update(member.value_start, was, value, depth + 1)
                else:
                    self._splice(member.value_start, member.end, self._dumped(value, depth))
        for item in new:
            if item not in old:
                written = self._dumped(item, depth)
                if isinstance(new, dict):
                    written += f": {self._dumped(new[item], depth)}"
                self._append(opening, written, depth)

    def _members(self, opening: int) -> list[_Member]:
        plain, read = _blanked(self.text), json.JSONDecoder().raw_decode
        members: list[_Member] = []
        start = _next_value(plain, opening + 1)
        while plain[start] not in "]}":
            key, value_start = len(members), start
            if plain[opening] == "{":
                key, after_key = read(plain, start)
                value_start = _next_value(plain, after_key)
            members.append(_Member(key, start, value_start, read(plain, value_start)[1]))
            start = _next_value(plain, members[-1].end)
        return members

    def _remove(self, member: _Member) -> None:
        plain = _spaces_for(_STRING_OR_COMMENT, self.text)
        following = plain[member.end :].lstrip()
        if following.startswith(","):
            comma = len(plain) - len(following)
            self._splice(comma, comma + 1, "")
        # Its line goes with it, unless something else is on that line.
        line = re.search(r"\n[ \t]*\Z", self.text[: member.start])
        alone = line and re.match(r"[ \t]*\n", self.text[member.end :])
        self._splice(line.start() if line and alone else member.start, member.end, "")
        preceding = plain[: member.start].rstrip()
        if not following.startswith(",") and preceding.endswith(","):
            self._splice(len(preceding) - 1, len(preceding), "")

    def _append(self, opening: int, written: str, depth: int) -> None:
        members = self._members(opening)
        end = members[-1].end if members else opening + 1
        closing = _next_value(_blanked(self.text), end)
        place = len(self.text[:closing].rstrip())
        line_end = "" if "\n" in self.text[place:closing] else "\n" + self._indent * (depth - 1)
        trailing = "," if "," in _spaces_for(_STRING_OR_COMMENT, self.text[end:closing]) else ""
        self._splice(place, place, f"\n{self._indent * depth}{written}{trailing}{line_end}")
        self._splice(end, end, "," if members and not trailing else "")

    def _dumped(self, value: object, depth: int) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", "\n" + self._indent * depth)

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]


def _next_value(plain: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(plain, position)
    return gap.end() if gap else position
