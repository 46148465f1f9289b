"""Takes out of effect what came of the prompts that the user rewound. It is hidden, and kept."""

from typing import Any

from hotcold.core.model import UNTOLD, Memory
from hotcold.history.transcript import Event
from hotcold.notes import editing, linking
from hotcold.workspace import Workspace

_PROMPTS_KEPT = 50


class Exchanges:
    """A session's last prompts, each with its parents, its key, and the memories that it made."""

    def __init__(self, ws: Workspace, state: dict[str, Any]) -> None:
        self._ws = ws
        self._all: list[dict[str, list[Any]]] = list(state.get("exchanges", ()))

    @property
    def state(self) -> dict[str, Any]:
        return {"exchanges": self._all[-_PROMPTS_KEPT:]}

    @property
    def made(self) -> list[int]:
        """Of the present one. Add to it."""
        return self._all[-1]["made"] if self._all else []

    def begin(self, prompt: Event) -> None:
        self._all.append({"parents": list(prompt.parents), "keys": [prompt.key], "made": []})

    def rewound_by(self, event: Event) -> int:
        """How many it takes back: by their count, or by going on from where an earlier one did."""
        for place, exchange in enumerate(self._all if event.parents else ()):
            if not set(event.parents).isdisjoint(exchange["parents"]):
                return len(self._all) - place
        return min(event.turns, len(self._all))

    def rewind(self, count: int) -> None:
        self._all, gone = self._all[:-count], self._all[-count:]
        # Some hosts' prompts are known by their words, and the same may now be sent again.
        self._ws.store.sessions.unclaim([key for each in gone for key in each["keys"]])
        for memory in self._ws.visible(
            n for each in gone[::-1] for n in each["made"][::-1]
        ).values():
            if self._is_only_its(memory := self._ws.require(memory.id)):
                self._retire(memory)

    def _is_only_its(self, memory: Memory) -> bool:
        """Not what another session said too, or the user has since had a hand in."""
        history = self._ws.store.memories.history(memory.id)
        is_untouched = all(change.source in ("capture", "assistant") for change in history)
        return memory.status in ("active", "candidate") and is_untouched and not memory.repeats

    def _retire(self, memory: Memory) -> None:
        ws = self._ws
        for link in ws.store.links.touching([memory.id]):
            if link.from_id == memory.id and link.relation == "supersedes":
                linking.unlink(ws, memory.id, link.to_id, "supersedes")
        editing.change(ws, ws.require(memory.id), "rewound", status="superseded", pinned=False)
        ws.store.memories.unflag([memory.id], UNTOLD)
