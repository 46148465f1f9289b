"""Finds memory ids in text: those cited, those listed and those that the user typed."""

import re

_LEADING_ID = r"(?m)^[ \t]{0,8}(?:[-*•|][ \t]*|\d{1,3}[.)][ \t]+)?[*`]{0,2}\[m(\d{1,12})\]"
_CITATION = r"\[(m\d{1,12}(?:(?:[,;] ?| and | )m\d{1,12}){0,50})\]"
_FENCED = r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)"
_INDEXING = r"`[^`\n]{0,200}[\w)]\[m\d+\][^`\n]{0,200}`"
# A reply with this many lines that start with an id is reciting memories, not using them.
_RECITAL = 3


def listed(text: str) -> list[int]:
    """Ids that start a line, as they do in hotcold's own output."""
    return [int(number) for number in re.findall(_LEADING_ID, text)] if "[m" in text else []


def cited(text: str) -> list[int]:
    """Ids that a reply relies on. Code such as `table[m1]` cites nothing."""
    if "[m" not in text:
        return []
    if "```" in text:
        text = re.sub(_FENCED, "", text)
    if "`" in text:
        text = re.sub(r"`[^`\n]*`", lambda s: "" if re.match(_INDEXING, s[0]) else s[0], text)
    if text.count("\n") >= _RECITAL - 1 and len(set(listed(text))) >= _RECITAL:
        text = re.sub(
            _LEADING_ID + r"(?![*`]* (?:says|means|so|tells|shows|requires)\b)(?=.*\w)", "", text
        )
    groups = re.findall(_CITATION, text)
    return list(dict.fromkeys(int(n) for group in groups for n in re.findall(r"\d+", group)))


def typed(text: str) -> list[int]:
    """Ids in a prompt, where people leave the brackets off."""
    return [int(n) for n in re.findall(r"(?a)(?<![\w./-])m(\d{1,12})\b(?![./-]\w)", text)]
