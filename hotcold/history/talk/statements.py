"""Finds rules, corrections, decisions and conventions in a user's own words, English or Chinese.

A rule takes effect unreviewed, so every doubt makes it a candidate or nothing.
"""

import re
from typing import NamedTuple

from hotcold.core.text.terms import content_terms
from hotcold.history.talk import phrases, speech

_LONGEST = 400
_MOST = 5


class Statement(NamedTuple):
    """One that `is_sure` takes effect at once. The rest wait for review."""

    text: str
    memory_type: str
    scope: str = "project"
    is_sure: bool = False
    files: tuple[str, ...] = ()


def statements(prompt: str) -> list[Statement]:
    lowered = prompt[: speech.MAX_TURN_CHARS].lower()
    if lowered.isascii() and not any(cue in lowered for cue in phrases.CUES.split("|")):
        return []
    own = speech.own_words(prompt).replace("’", "'")
    typed = speech.looks_typed(prompt)
    parts, found = speech.sentences(own), []
    for sentence, following in zip(parts, [*parts[1:], ""], strict=False):
        if (
            len(sentence) > _LONGEST
            or speech.QUOTE_MARK in sentence
            or len(content_terms(sentence)) < 2
        ):
            continue
        if statement := _read(sentence, following):
            others = own.replace(sentence, "")
            doubt = statement.is_sure and (
                not typed
                or re.search(phrases.WITHDRAWN, own)
                or re.search(phrases.ELSEWHERE, others)
            )
            found.append(statement._replace(is_sure=statement.is_sure and not doubt))
            if len(found) == _MOST:
                break
    return found


def _read(sentence: str, following: str) -> Statement | None:
    core = re.sub(phrases.FILLER, "", sentence)
    if re.match(phrases.RULE, core) or (not core.isascii() and re.match(phrases.RULE_ZH, core)):
        if re.search(phrases.UNSURE, core) or re.search(phrases.PASSING, core):
            return None
        is_everywhere = re.search(phrases.EVERYWHERE, core)
        is_sure, paths = (
            not re.search(phrases.POINTS_BACK, core),
            re.findall(phrases.FOR_PATHS, core),
        )
        patterns = tuple(path + "**" if path.endswith("/") else path for path in paths)
        return Statement(
            core, "preference", "global" if is_everywhere else "project", is_sure, patterns
        )
    for memory_type, pattern in phrases.NOTES:
        if re.search(pattern, sentence) or re.search(pattern, core):
            doubted = re.sub(r"(?i)^(?:i said|if)\b", "", core)
            if re.search(phrases.UNSURE, doubted) or (
                memory_type != "decision" and re.search(phrases.PASSING, core)
            ):
                return None
            reason = re.match(
                r"(?i)because|since|the reason|it(?:'s| is| has)|因为|原因", following
            )
            return Statement(
                f"{sentence} {following[:_LONGEST]}" if reason else sentence, memory_type
            )
    return None
