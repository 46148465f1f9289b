"""Picks, from all that someone has typed, what they said most often and most firmly.

Their own assistant then words the notes, so no key is needed.
"""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from hotcold.core import text, times
from hotcold.core.filters import Filters
from hotcold.core.model import NOTE_TYPES, Memory
from hotcold.history.talk import lasting
from hotcold.hosts.instructions import Instructions
from hotcold.store.memories import Change
from hotcold.store.search import Statistics
from hotcold.workspace import Workspace

PAGE = 12
_PROPOSED = "proposed"
# Below the classifier's threshold, a sentence counts only as a repeat. Alone, it must be well over.
_AS_A_REPEAT, _BY_ITSELF = -1.0, 1.0
_FIRMEST, _ALIKE = 4.0, 0.3
_TURNS, _QUOTES, _QUOTED_CHARS = 20_000, 3, 300


class Saying(NamedTuple):
    turn: Memory
    sentence: str
    margin: float
    gist: set[str]


class Theme(NamedTuple):
    """One thing, as it was said each time, the firmest first."""

    sayings: list[Saying]

    @property
    def sessions(self) -> int:
        return len({saying.turn.session for saying in self.sayings})

    @property
    def days(self) -> int:
        """A chore is repeated too, but in one burst of sessions."""
        return min(self.sessions, len({times.day(each.turn.created_at) for each in self.sayings}))

    @property
    def weight(self) -> float:
        return min(_FIRMEST, self.sayings[0].margin) + math.log2(self.sessions * self.days**2)


def themes(ws: Workspace, *, proposed_too: bool = False) -> list[Theme]:
    """The best first, without what a note or the host's files say, or was turned down."""
    project = ws.scope_ids("project")
    turns = ws.store.memories.newest(Filters(project, ("conversation",), author="user"), _TURNS)
    sayings = [
        Saying(turn, noticed.sentence, noticed.margin, gist)
        for turn in turns
        if turn.owner == ws.user and ws.may_inject(turn)
        if (noticed := lasting.best(turn.content)) and noticed.margin >= _AS_A_REPEAT
        if (gist := lasting.gist(noticed.sentence))
    ]
    proposed = set() if proposed_too else ws.store.overview.with_action(project, _PROPOSED)
    settled = Filters(ws.scope_ids(), NOTE_TYPES, statuses=("active", "superseded", "rejected"))
    notes = [
        lasting.gist(m.content)
        for m in ws.store.memories.newest(settled, 5000)
        if len(m.content) < 600
    ]
    terms, place = {term for saying in sayings for term in saying.gist}, ws.project.checkout
    files = Instructions(ws.host, place, place, ws.project.root or place) if place else None
    found = [
        theme
        for theme in _grouped(sayings, ws.store.search.statistics(project, terms))
        if (best := theme.sayings[0]).margin >= (0 if theme.sessions > 1 else _BY_ITSELF)
        and proposed.isdisjoint(saying.turn.id for saying in theme.sayings)
        and not any(len(best.gist & note) >= max(2, 0.7 * len(best.gist)) for note in notes)
        and not (files and files.says(best.sentence))
    ]
    return sorted(found, key=lambda theme: -theme.weight)


def hand_over(ws: Workspace) -> tuple[list[Theme], int]:
    """The next page, which is not given again, and how many themes are left."""
    found = themes(ws)
    with ws.store.write():
        said = [saying.turn.id for theme in found[:PAGE] for saying in theme.sayings]
        for number in ws.store.memories.existing(said):
            ws.store.memories.note(number, Change(ws.now, _PROPOSED, ws.source, {}))
    return found[:PAGE], len(found[PAGE:])


def described(found: list[Theme]) -> str:
    lines = []
    for number, theme in enumerate(found, 1):
        last = times.day(max(saying.turn.created_at for saying in theme.sayings))
        lines.append(f"{number}. In {text.count(theme.sessions, 'session')}, last on {last}:")
        for saying in list({s.sentence: s for s in theme.sayings}.values())[:_QUOTES]:
            # A short prompt is given whole, since its other sentences say what "that" is.
            whole = (
                saying.turn.content
                if len(saying.turn.content) <= _QUOTED_CHARS
                else saying.sentence
            )
            lines.append(
                f'   "{text.clip(text.one_line(whole), _QUOTED_CHARS)}" ({saying.turn.label})'
            )
    return "\n".join(lines)


def _grouped(sayings: list[Saying], statistics: Statistics) -> list[Theme]:
    """Each joins the firmest saying that it is like, so that themes do not drift."""
    found: list[Theme] = []
    with_term: defaultdict[str, list[int]] = defaultdict(list)
    for saying in sorted(sayings, key=lambda saying: (-saying.margin, saying.turn.id)):
        shared = Counter(place for term in saying.gist for place in with_term[term])
        near = sorted(n for n in shared if shared[n] > 1 or found[n].sayings[0].gist == saying.gist)
        likeness = {n: statistics.cosine(found[n].sayings[0].gist, saying.gist) for n in near}
        if near and likeness[best := max(near, key=likeness.__getitem__)] >= _ALIKE:
            found[best].sayings.append(saying)
        else:
            for term in saying.gist:
                with_term[term].append(len(found))
            found.append(Theme([saying]))
    return found
