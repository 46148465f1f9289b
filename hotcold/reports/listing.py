"""Memories as lines of a list. A search on the command line waits for all that this imports."""

from functools import lru_cache

from hotcold.cold.recall import Results
from hotcold.core import text, times
from hotcold.core.model import COMMIT, Memory
from hotcold.notes.doubts import Doubts
from hotcold.workspace import Workspace

_BRIEF = 160
# A workspace lasts for one request, whose lines then share one reading.
doubts_in = lru_cache(maxsize=1)(Doubts)


def line(ws: Workspace, memory: Memory, shown: str | None = None, *notes: str | None) -> str:
    """A memory as one line of a list."""
    speaker = memory.author if memory.author != memory.owner else None
    if speaker == "user" and not memory.is_talk:
        speaker = None  # A captured rule would look like a turn.
    if memory.source == COMMIT:
        speaker = f"commit {str(memory.ref)[:9]}"
    facts = [speaker or memory.memory_type, times.day(memory.created_at)]
    if ws.is_a_teammates(memory):
        facts.append(f"by {memory.owner}")
    if memory.is_the_repositorys:
        facts.append("the repository's" + (", not approved" if memory.is_unapproved else ""))
    if memory.project and memory.scope_id != ws.project_id():
        facts.append(f"in {memory.project}")
    doubts = doubts_in(ws).of(memory)
    about = text.one_line("; ".join([", ".join(facts), *doubts, *filter(None, notes)]))
    body = (
        text.clip(text.one_line(memory.content[: 4 * _BRIEF]), _BRIEF) if shown is None else shown
    )
    return f"[{memory.label}] {body} ({about})"


def qualified(ws: Workspace, memory: Memory, shown: str) -> str:
    """Its text for a table's cell, with its pin and any doubts about it."""
    notes = ["pinned"] if memory.pinned else []
    return shown + "".join(f" ({note})" for note in notes + doubts_in(ws).of(memory))


def recalled(ws: Workspace, results: Results, *, explain: bool = False) -> str:
    lines = [] if results.hits else ["No relevant memories found."]
    for hit in results.hits:
        lines.append(
            line(ws, hit.memory, hit.snippet, hit.via, None if hit.matched else "no match")
        )
        if explain and hit.signals:
            parts = ", ".join(f"{name} {value:+.2f}" for name, value in hit.signals.items())
            lines.append(f"    score {hit.score:.2f}: {parts}")
    if results.hits and results.corrected:
        readings = ", ".join(f"{old} as {new}" for old, new in results.corrected.items())
        lines.append(f"Read {readings}.")
    if results.next_offset:
        lines.append(f"More from offset {results.next_offset}.")
    return "\n".join([*lines, *map(text.one_line, results.notices), *results.hints])
