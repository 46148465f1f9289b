"""Renders the block that a session starts with, and the three resources that make it up."""

from collections.abc import Callable, Mapping, Sequence

from hotcold.core import paths, text, times
from hotcold.core.model import APPROVED, SCRIPT, Line, Memory
from hotcold.core.project import Project
from hotcold.core.text.likeness import claim, same

HOT, WORKING, CONTEXT = "## Hot", "## Working set", "## Project context"
EXCERPT_CHARS = 300

_SPEAKERS = {"user": "the user", "assistant": "the assistant", SCRIPT: "a script"}
_APPROVED = "From the repository, approved by the user: "
_DATED = {"decision": "decided", "bugfix": "fixed"}


class Entries:
    """Each memory's line, worked out once and only if it is asked for."""

    def __init__(
        self, doubts: Callable[[Memory], list[str]], is_a_teammates: Callable[[Memory], bool]
    ) -> None:
        self._doubts, self._is_a_teammates = doubts, is_a_teammates
        self._lines: dict[int, str] = {}
        self._repeats: dict[tuple[int, int], bool] = {}
        self._twins: dict[int, list[int]] = {}
        self._words: dict[int, set[str]] = {}

    def line(self, memory: Memory) -> str:
        if memory.id not in self._lines:
            said, facts = _worded(memory)
            facts += self._doubts(memory)
            about = "".join(f" ({text.one_line(fact)})" for fact in facts)
            self._lines[memory.id] = f"[{memory.label}] {self._origin(memory)}{said}{about}"
        return self._lines[memory.id]

    def _origin(self, memory: Memory) -> str:
        """It comes first, since a note that reads as an order would pass for the user's own."""
        if self._is_a_teammates(memory):
            return f"From teammate {text.clip(text.one_line(memory.owner), 60)}: "
        return _APPROVED if memory.source == APPROVED else ""

    def size(self, memory: Memory) -> int:
        return text.width(self.line(memory)) + 1

    def repeats(self, first: Memory, second: Memory) -> bool:
        pair = (first.id, second.id) if first.id < second.id else (second.id, first.id)
        if pair not in self._repeats:
            self._repeats[pair] = self._restates(first, second)
            for ours, theirs in (pair, pair[::-1]) if self._repeats[pair] else ():
                self._twins.setdefault(ours, []).append(theirs)
        return self._repeats[pair]

    def found_to_repeat(self, memory: Memory, others: Mapping[int, Memory]) -> Memory | None:
        """Only from comparisons already made: a hook has no time for hundreds more."""
        return next((others[n] for n in self._twins.get(memory.id, ()) if n in others), None)

    def _restates(self, first: Memory, second: Memory) -> bool:
        # Most pairs share few words, and a hook has no time to stem them all.
        ours, theirs = self._rough_words(first), self._rough_words(second)
        if 2 * len(ours & theirs) < max(len(ours), len(theirs)):
            return False

        return same(claim(first.content), claim(second.content))

    def _rough_words(self, memory: Memory) -> set[str]:
        if memory.id not in self._words:
            words = memory.content.lower().split()
            rough = {word.strip("`'\".,;:!()")[:4] for word in words}
            self._words[memory.id] = rough if len(words) > 2 else set("".join(words))
        return self._words[memory.id]


def _worded(memory: Memory) -> tuple[str, list[str]]:
    """A note is whole, and talk is an excerpt. What can go out of date has its date."""
    day = times.day(memory.created_at)
    if not memory.is_talk:
        verb = _DATED.get(memory.memory_type)
        facts = [f"{verb} {day}"] if verb else []
        if memory.is_for_paths:
            facts.append(f"a rule for {text.clip(', '.join(memory.files), 120)}")
        return text.one_line(memory.content), facts
    if memory.memory_type == "episodic":
        # Its request and its lists are for search.
        lists = ("Request: ", "Files: ", "Commands: ")
        told = [line for line in memory.content.splitlines() if not line.startswith(lists)]
        return _excerpt(" ".join(told)), [f"an episode of {day}"]
    return f'"{_excerpt(memory.content)}"', [speaker(memory)]


def speaker(turn: Memory) -> str:
    name = text.clip(_SPEAKERS.get(turn.author or "", turn.author or "someone"), 40)
    return text.one_line(f"said by {name}, {times.day(turn.created_at)}")


def _excerpt(content: str) -> str:
    return text.clip(text.one_line(content[: 4 * EXCERPT_CHARS]), EXCERPT_CHARS)


def left_out(number: int) -> list[Line]:
    return [Line(f"({number:,} more left out for space; recall finds them.)")] if number else []


def section(title: str, lines: Sequence[Line]) -> list[Line]:
    return [Line(title), *lines] if lines else []


def frame(template: str, project: Project, lines: Sequence[Line]) -> list[Line]:
    """Wrap lines in one of the templates in `resources/`."""
    name = text.clip(text.one_line(project.name), 60).translate(str.maketrans('"<>', "'‹›"))
    framed: list[Line] = []
    for part in paths.resource(template).splitlines():
        framed += lines if part == "{body}" else [Line(part.format(project=name))]
    return framed


def joined(lines: Sequence[Line]) -> str:
    return "\n".join(line.text for line in lines)
