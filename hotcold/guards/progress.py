"""What a live session has done so far, as far as the guards in force care.

It is kept in the cache and holds no text, so it also serves where capture is off.
"""

import _thread
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hotcold.core.model import Act, Guard
from hotcold.guards import checking
from hotcold.workspace import Workspace

# A host runs several calls at once, and the server answers each on a thread of its own.
_CHANGING = _thread.allocate_lock()


class Progress:
    """`sent_back` are the rules for which it was, in this turn. `has_stops` is of this turn too."""

    def __init__(self, ws: Workspace, guards: list[Guard]) -> None:
        self._ws, self._key = ws, f"guards:{ws.session}"
        self._guards = [guard for guard in guards if any(checking.conditions(guard))]
        stored = ws.home.state.get(self._key) or {}
        self.met, self._known = set(stored.get("met", ())), set(stored.get("known", ()))
        self.turn: int = stored.get("turn", 0)
        self.sent_back: list[int] = stored.get("sent_back", [])
        self.has_stops: bool = stored.get("has_stops", False)
        self._stored = self._state()
        self._catch_up()

    def follow(self, act: Act) -> None:
        for guard in self._guards:
            # It is reported when that guard is checked.
            with suppress(TimeoutError):
                checking.follow(self.met, guard, act)

    def save(self) -> bool:
        """Whether the next hook will see it so."""
        if (state := self._state()) != self._stored and self._ws.home.state.set(self._key, state):
            self._stored = state
        return state == self._stored

    def _catch_up(self) -> None:
        """A guard that is new to the session takes what was captured of its earlier turns."""
        names = {guard: set(checking.conditions(guard)) - {""} for guard in self._guards}
        new = [guard for guard in self._guards if not names[guard] <= self._known]
        met: set[str] = set()
        for past in self._ws.store.calls.of_session(self._ws.session or "") if new else ():
            for guard in new:
                with suppress(TimeoutError):
                    checking.follow(met, guard, past.act)
        self.met |= met - self._known - {checking.conditions(guard).touched for guard in new}
        self._known = set().union(*names.values())
        self.met &= self._known

    def _state(self) -> dict[str, Any]:
        state = {"turn": self.turn, "sent_back": self.sent_back, "has_stops": self.has_stops}
        return state | {"met": sorted(self.met), "known": sorted(self._known)}


@contextmanager
def changing(ws: Workspace, guards: list[Guard]) -> Iterator[Progress]:
    with _CHANGING:
        yield (progress := Progress(ws, guards))
        progress.save()
