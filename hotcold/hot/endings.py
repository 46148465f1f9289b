"""Words an old conversation for an offer, as one entry that can be read by itself."""

import re

from hotcold.core import text, times
from hotcold.core.filters import Filters
from hotcold.core.model import Line, Memory
from hotcold.core.text.terms import stem, tokenise
from hotcold.history import matters
from hotcold.history.matters import Matter
from hotcold.history.talk import excerpts, lasting
from hotcold.hot import prompt_matches, render
from hotcold.store.search import Expression
from hotcold.workspace import Workspace

_ASKED_CHARS, _SAID_CHARS, _ENDING_CHARS = 140, 260, 620
_MENTIONS = 12


def told(
    ws: Workspace, turn: Memory, asked: set[str], *, is_sure: bool, rival: int | None = None
) -> list[Line]:
    """How its matter ended, and any later conversation that took that up. Or only pointers.

    A `rival` turn on the same matter is pointed to as well, as it may have been overturned.
    """
    weights = dict.fromkeys(asked, 1.0)
    if not matters.is_with_an_assistant(turn):
        words = excerpts.of(turn.content, render.EXCERPT_CHARS, weights)
        line = f'[{turn.label}] "{words}" ({render.speaker(turn)})'
        return [Line(line, turn, "It closely matches the prompt.")] * is_sure
    first = matters.around(ws, turn)
    later = next(reversed(matters.sequels(ws, first, Filters(ws.scope_ids()), {}, [])), None)
    found = [each for each in (first, later) if each and _is_offerable(ws, each)]
    if not is_sure:
        return [_pointer(each, "may bear on this", weights) for each in found]
    lines = [_ending(each, weights, is_later=each is later) for each in found]
    for other in ws.visible([rival] if rival and found == [first] else []).values():
        before = matters.around(ws, other)
        if matters.are_on_one_subject(first, before) and _is_offerable(ws, before):
            lines.insert(0, _pointer(before, "was on the same matter", weights))
    return lines


def of_file(ws: Workspace, path: str) -> list[Line]:
    """A talk that the user or its ending tied to a file, and whose outcome no edit recorded."""
    name = path.rpartition("/")[2]
    phrase = Expression("phrase", terms=tuple(map(stem, tokenise(name).words)))
    turns = Filters(ws.scope_ids("project"), ("conversation",))
    ids = ws.store.search.match(phrase, turns, _MENTIONS, 2 * _MENTIONS) if phrase.terms[1:] else []
    # One that is spoken of all the time was not settled by any one conversation.
    for turn in (
        ws.store.memories.get(sorted(ids, reverse=True)).values()
        if 0 < len(ids) < _MENTIONS
        else ()
    ):
        named = re.findall(rf"(?a)(?<![\w./-])(?:\./)?([\w./-]*{re.escape(name)})\b", turn.content)
        if (
            any(f"/{path}".endswith(f"/{each}") for each in named)
            and matters.is_with_an_assistant(turn)
            and not (ws.has_said(turn) or ws.store.calls.has_edits(turn.session or ""))
        ):
            matter = matters.around(ws, turn)
            is_central = turn.author == "user" or turn == matter.ending
            if is_central and _has_a_ruling(matter.turns[1:]) and _is_offerable(ws, matter):
                return [_pointer(matter, "went into this file", dict.fromkeys(phrase.terms, 1.0))]
    return []


def _is_offerable(ws: Workspace, matter: Matter) -> bool:
    """A request with no reply settled nothing, and nor did a long report that got no answer."""
    said = [turn for turn in matter.turns if turn.author != "assistant"]
    if matter.ending.author != "assistant":
        came_to_something = len(said) == 1 and _has_a_ruling(said)
    else:
        came_to_something = len(said) > 1 or len(matter.ending.content) <= _ENDING_CHARS
    return came_to_something and all(prompt_matches.is_offerable(ws, t) for t in matter.turns)


def _has_a_ruling(turns: list[Memory]) -> bool:
    noticed = (lasting.best(turn.content) for turn in turns if turn.author == "user")
    return any(each and each.margin >= 0 for each in noticed)


def _ending(matter: Matter, weights: dict[str, float], *, is_later: bool) -> Line:
    first, ending, last = matter.turns[0], matter.ending, matter.turns[-1]
    day = f"{'Later, on' if is_later else 'On'} {times.day(first.created_at)}"
    who = "the user" if first.author == "user" else f"the {first.author}"
    limit = _SAID_CHARS if first in (matter.anchor, ending) else _ASKED_CHARS
    parts = {first: f"{day} {who} said: {_quoted(first, limit, weights)}"}
    if matter.anchor not in (first, ending):
        parts[matter.anchor] = (
            f"Then the {matter.anchor.author}: {_quoted(matter.anchor, _SAID_CHARS, weights)}"
        )
    parts.setdefault(ending, f"It ended: {_quoted(ending, _ENDING_CHARS, weights)}")
    if last != ending:
        parts.pop(last, None)
        parts[last] = f"The user's last word: {_quoted(last, _SAID_CHARS, weights)}"
    line = text.one_line(" ".join(parts.values()))
    reason = "A conversation on this subject came to this."
    return Line(f"[{ending.label}] {line}", ending, reason, tuple(turn.uid for turn in parts))


def _pointer(matter: Matter, why: str, weights: dict[str, float]) -> Line:
    turn, ending = matter.anchor, matter.ending
    line = (
        f"[{ending.label}] A conversation of {times.day(turn.created_at)} {why}. The {turn.author} "
        f"said: {_quoted(turn, _ASKED_CHARS, weights)} get_memories with around=20 reads it."
    )
    return Line(line, ending, f"A conversation {why}.", (turn.uid,))


def _quoted(turn: Memory, limit: int, weights: dict[str, float]) -> str:
    return f'"{excerpts.of(turn.content, limit, weights)}"'
