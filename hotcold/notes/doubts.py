"""The reasons to doubt a memory, for wherever it is shown."""

from functools import cached_property

from hotcold.core import text, times
from hotcold.core.model import MODEL, Memory
from hotcold.notes.staleness import Staleness
from hotcold.workspace import Workspace

_HOOK_SECONDS, _SECONDS = 0.25, 3.0
# How many cold notes a dispute may bring along. Its mark names the rest.
_MOST_RIVALS = 2


class Doubts:
    """Make one for each reply or block, so that its memories share the reading and the time."""

    def __init__(self, ws: Workspace, seconds: float = _SECONDS) -> None:
        self._ws = ws
        self.code = Staleness(ws, _HOOK_SECONDS if ws.source == "capture" else seconds)

    @cached_property
    def disputes(self) -> list[tuple[Memory, Memory]]:
        """Pairs of notes that contradict each other, the newer first."""
        ws = self._ws
        pairs = ws.store.links.disputes(ws.scope_ids())
        found = ws.visible({number for pair in pairs for number in pair}) if pairs else {}
        sound = {n: memory for n, memory in found.items() if ws.may_inject(memory)}
        ordered = (
            sorted((sound[a], sound[b]), key=lambda m: (-m.created_at, -m.id))
            for a, b in pairs
            if a in sound and b in sound
        )
        return list(dict.fromkeys((newer, older) for newer, older in ordered))

    def with_rivals(self, memory: Memory) -> list[Memory]:
        """Itself and the notes that it is in dispute with, since neither may hide the other."""
        pairs = () if memory.is_talk else self.disputes
        rivals = [b if a.id == memory.id else a for a, b in pairs if memory.id in (a.id, b.id)]
        held = self._ws.store.ledger.usages(rival.id for rival in rivals)
        free = [m for m in rivals if not (m.id in held and held[m.id].hold)]
        return [memory, *sorted(free, key=lambda m: (-m.created_at, -m.id))[:_MOST_RIVALS]]

    def of(self, memory: Memory, *, dated: bool = False) -> list[str]:
        """`dated` gives a disputed note its date."""
        doubts = (
            [] if memory.status == "active" else [memory.status.replace("candidate", "unreviewed")]
        )
        if memory.source == MODEL and not memory.pinned:
            doubts.append("written by a model")
        if memory.discredited:
            doubts.append(f"rated {memory.verdict}")
        pairs = () if memory.is_talk else self.disputes
        sides = {
            "disputed by the newer": [newer for newer, older in pairs if older.id == memory.id],
            "disputes the older": [older for newer, older in pairs if newer.id == memory.id],
        }
        disputes = [
            f"{side} {text.clip(', '.join(m.label for m in others), 40)}"
            for side, others in sides.items()
            if others
        ]
        if disputes and dated:
            disputes[0] = f"noted {times.day(memory.created_at)}, {disputes[0]}"
        return doubts + disputes + self.code.doubts(memory)
