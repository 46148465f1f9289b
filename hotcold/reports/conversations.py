"""Tells a search's hits in talk by conversation: what was asked and said, and how it ended."""

from collections.abc import Iterator
from typing import NamedTuple

from hotcold.cold.recall import Hit, Results
from hotcold.core import text, times
from hotcold.core.model import Memory
from hotcold.core.text.terms import content_terms
from hotcold.history import matters
from hotcold.history.matters import Matter
from hotcold.history.talk import excerpts
from hotcold.workspace import Workspace

PAGE_CHARS = 3250
_LINE_CHARS, _HEADING_CHARS = 22, 100
# What the best conversation may take with its sequels, before the others have their turn.
_LEADING_CHARS, _SEQUEL_CHARS = 2200, 200
_ROOMY_CHARS, _STILL_ON_IT = 1000, 0.5
# Where there is that much room, and where there is not.
_ENDING_CHARS, _HIT_CHARS, _PROMPT_CHARS = (750, 220), (400, 200), (260, 130)


class Said(NamedTuple):
    role: str
    memory: Memory
    words: str


class Told(NamedTuple):
    """One conversation. One that `is_later` took up the matter of the one before it."""

    session: str
    at: float
    branch: str | None
    lines: list[Said]
    is_later: bool = False

    @property
    def heading(self) -> str:
        opening = "Later, on the same matter:" if self.is_later else "Conversation of"
        branch = f", on {text.clip(self.branch, 60)}" if self.branch else ""
        return text.one_line(f"{opening} {times.minute(self.at)}{branch} (session {self.session})")


class Page(NamedTuple):
    """It covers the first `hits` of the results."""

    items: list[Hit | Told]
    hits: int

    @property
    def ids(self) -> list[int]:
        told = (said.memory.id for i in self.items if isinstance(i, Told) for said in i.lines)
        return [*told, *(item.memory.id for item in self.items if isinstance(item, Hit))]


def page(ws: Workspace, results: Results, budget: float) -> Page:
    """It ends before the first hit that there is no room for, and the next page starts there."""
    if results.is_flat:
        return Page(list(results.hits), len(results.hits))
    items: list[Hit | Told] = []
    places: dict[str, int] = {}
    hits = _talk_before_sections(results.hits) if results.is_ranked else results.hits
    done: set[int] = set()
    for hit in hits:
        memory, session = hit.memory, hit.memory.session or ""
        new: list[Hit | Told] = []
        if not (session and memory.is_talk and hit.matched and not hit.via):
            new = [hit]
        elif session in places:
            told = items[places[session]]
            assert isinstance(told, Told)
            budget -= _add(told, hit, results, budget)
        else:
            new = list(_tell(ws, hit, results, set(places), is_best=not places))
        is_first_talk = not places and any(isinstance(item, Told) for item in new)
        if (size := sum(map(_size, new))) > budget and new and items and not is_first_talk:
            break
        places |= {t.session: len(items) + n for n, t in enumerate(new) if isinstance(t, Told)}
        items, budget = items + new, budget - size
        done.add(memory.id)
    covered = next((n for n, h in enumerate(results.hits) if h.memory.id not in done), len(hits))
    return Page(items, max(covered, min(1, len(hits))))


def _talk_before_sections(hits: list[Hit]) -> list[Hit]:
    """Past the first two, a document's sections wait for the best conversation."""
    first = next((n for n, hit in enumerate(hits) if hit.memory.is_talk), 0)
    waiting = [hit for hit in hits[:first] if hit.memory.is_section][2:]
    return [hit for hit in hits[: first + 1] if hit not in waiting] + waiting + hits[first + 1 :]


def _tell(
    ws: Workspace, hit: Hit, results: Results, told: set[str], *, is_best: bool
) -> Iterator[Told]:
    if not (results.is_ranked and (anchor := _anchor(ws, hit.memory, results))):
        yield _headed(ws, [Said(role(hit.memory), hit.memory, hit.snippet)])
        return
    matter, later = matters.around(ws, anchor), []
    if is_best:
        hits = [turn for each in results.hits if (turn := _anchor(ws, each.memory, results))]
        found = matters.sequels(ws, matter, results.filters, results.weights, hits)
        later = [each for each in found if each.anchor.session not in told]
    room = (_LEADING_CHARS + _SEQUEL_CHARS * len(later)) * is_best
    sequels = [_told(ws, each, results, room // (1 + len(later))) for each in later]
    yield _told(ws, matter, results, room - sum(map(_size, sequels)))
    yield from (sequel._replace(is_later=True) for sequel in sequels)


def _anchor(ws: Workspace, memory: Memory, results: Results) -> Memory | None:
    """The best turn of its conversation. For an episode by itself, the request that began it."""
    turns = [hit.memory for hit in results.hits if hit.memory.session == memory.session]
    if memory.memory_type == "episodic":
        turns += ws.store.memories.exchange(memory.session or "", memory.created_at)
    return next(filter(matters.is_with_an_assistant, turns), None) if memory.is_talk else None


def _told(ws: Workspace, matter: Matter, results: Results, room: int) -> Told:
    """Its ending and what matched. As far as there is `room`, what else bears most on the query."""
    turns, ending, weights = matter.turns, matter.ending, results.weights or matter.subject
    size = int(room < _ROOMY_CHARS)

    def said(turn: Memory) -> Said:
        limit = _PROMPT_CHARS if turn.author != "assistant" else _HIT_CHARS
        name = "Asked" if turn == turns[0] and turn.author == "user" else role(turn)
        if turn == ending and turn.author == "assistant":
            name, limit = "Ended", _ENDING_CHARS
        return Said(name, turn, excerpts.of(turn.content, limit[size], weights))

    def held(turn: Memory) -> float:
        return sum(weights.get(t, 0.0) for t in content_terms(turn.content[: _HIT_CHARS[0]]))

    def worth(place: int) -> tuple[bool, bool, float, int]:
        """The reply to what matched, and then the user's words, come before other replies."""
        turn = turns[place]
        is_answer = place > 0 and turns[place - 1] == matter.anchor and turn.author == "assistant"
        return is_answer, turn.author != "assistant", held(turn), place

    # A long matter drifts, and the last word on what was asked may have reversed the first.
    enough = max(_STILL_ON_IT * held(matter.anchor), held(ending))
    latest = [turn for turn in turns if turn.author == "assistant" and held(turn) > enough][-1:]
    chosen = {turn.id: said(turn) for turn in (ending, matter.anchor, turns[-1], *latest)}
    room -= _HEADING_CHARS + sum(len(each.words) + _LINE_CHARS for each in chosen.values())
    for place in sorted(range(len(turns)), key=worth, reverse=True) if room > 0 else ():
        line = said(turns[place])
        if line.memory.id not in chosen and len(line.words) + _LINE_CHARS <= room:
            chosen[line.memory.id], room = line, room - len(line.words) - _LINE_CHARS
    lines = [chosen[turn.id] for turn in turns if turn.id in chosen]
    return _headed(ws, lines)._replace(at=matter.anchor.created_at)


def _add(told: Told, hit: Hit, results: Results, budget: float) -> int:
    """A further hit in a conversation that is told, if there is room. Returns what it took."""
    memory, words = hit.memory, hit.snippet
    if results.is_ranked and matters.is_with_an_assistant(memory):
        words = excerpts.of(memory.content, _HIT_CHARS[1], results.weights)
    is_known = any(said.memory.id == memory.id for said in told.lines)
    # Its turns say more than an episode does. Other conversations need the room more.
    if is_known or (results.is_ranked and (memory.memory_type == "episodic" or budget < 900)):
        return 0
    told.lines.append(Said(role(memory), memory, words))
    told.lines.sort(key=lambda said: (said.memory.created_at, said.memory.id))
    return len(words) + _LINE_CHARS


def heading(ws: Workspace, first: Memory) -> str:
    return _headed(ws, [Said("", first, "")]).heading


def _headed(ws: Workspace, lines: list[Said]) -> Told:
    first = lines[0].memory
    session = first.session or ""
    work = ws.store.journal.episodes(scope_id=first.scope_id, session=session)
    near = min(work, key=lambda episode: abs(episode.opened_at - first.created_at), default=None)
    known = None if near and near.branch else ws.store.sessions.find_anyones(session)
    return Told(session, first.created_at, known.branch if known else near and near.branch, lines)


def role(memory: Memory) -> str:
    names = {"user": "User", "assistant": "Assistant", "system": "Script", None: "Said"}
    if memory.memory_type == "episodic":
        return "Work"
    return names.get(memory.author) or text.clip(text.one_line(memory.author or ""), 40)


def _size(item: Hit | Told) -> int:
    if isinstance(item, Hit):
        return len(item.snippet) + 2 * _LINE_CHARS
    return _HEADING_CHARS + sum(len(said.words) + _LINE_CHARS for said in item.lines)


def thread(turns: list[Memory], budget: int) -> list[str]:
    """A conversation in order. Where it is too long, the replies on the way give way first."""
    limit = 8000
    while True:
        lines = [
            f"[{turn.label}] {role(turn)}: {excerpts.of(turn.content, limit // share, {})}"
            for turn, following in zip(turns, [*turns[1:], None], strict=True)
            for share in [4 if following and turn.author == following.author == "assistant" else 1]
        ]
        if sum(map(len, lines)) <= budget or limit < 250:
            return lines
        limit //= 2
