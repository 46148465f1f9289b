"""Memories as lines of a list."""

import math
from functools import lru_cache

from hotcold.cold.recall import Results
from hotcold.core import text, times
from hotcold.core.model import COMMIT, Memory
from hotcold.notes.doubts import Doubts
from hotcold.reports import conversations
from hotcold.workspace import Workspace, ledger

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


def _told(ws: Workspace, told: conversations.Told) -> list[str]:
    first = told.lines[0].memory
    facts = [
        ws.is_a_teammates(first) and f"by {first.owner}",
        first.scope_id != ws.project_id() and first.project and f"in {first.project}",
    ]
    heading = text.one_line(", ".join([told.heading, *(str(fact) for fact in facts if fact)]))
    return [f"{heading}:", *(f"[{s.memory.label}] {s.role}: {s.words}" for s in told.lines)]


def qualified(ws: Workspace, memory: Memory, shown: str) -> str:
    """Its text for a table's cell, with its pin and any doubts about it."""
    notes = ["pinned"] if memory.pinned else []
    return shown + "".join(f" ({note})" for note in notes + doubts_in(ws).of(memory))


def recalled(
    ws: Workspace, results: Results, offset: int = 0, *, fitted: bool = True, explain: bool = False
) -> str:
    """A page that is not `fitted` to its usual size has every hit that was asked for."""
    lines = [] if results.hits else ["No relevant memories found."]
    has_talk = any(hit.memory.is_talk for hit in results.hits)
    budget = conversations.PAGE_CHARS if fitted and has_talk else math.inf
    page = conversations.page(ws, results._replace(is_flat=results.is_flat or explain), budget)
    for item in page.items:
        if isinstance(item, conversations.Told):
            lines += _told(ws, item)
            continue
        lines.append(
            line(ws, item.memory, item.snippet, item.via, None if item.matched else "no match")
        )
        if explain and item.signals:
            parts = ", ".join(f"{name} {value:+.2f}" for name, value in item.signals.items())
            lines.append(f"    score {item.score:.2f}: {parts}")
    hits = {hit.memory.id for hit in results.hits}
    ledger.note_shown(ws, "listed", {number: 0 for number in page.ids if number not in hits})
    if any(isinstance(item, conversations.Told) for item in page.items):
        how = "get_memories with one of its ids and around=50"
        how = "`hotcold show ID --around 50`, with one of its ids" if ws.source == "user" else how
        lines.append(f"To read a conversation whole: {how}.")
    if results.hits and results.corrected:
        readings = ", ".join(f"{old} as {new}" for old, new in results.corrected.items())
        lines.append(f"Read {readings}.")
    if results.next_offset or page.hits < len(results.hits):
        is_cut = page.hits < len(results.hits)
        lines.append(f"More from offset {offset + page.hits if is_cut else results.next_offset}.")
    return "\n".join([*lines, *map(text.one_line, results.notices), *results.hints])
