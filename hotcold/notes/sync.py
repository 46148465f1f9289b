"""Takes in what came by another way than a call: shared notes, and notes queued in an outage."""

import math
from contextlib import suppress

from hotcold.core.errors import StoreError
from hotcold.notes import outbox
from hotcold.notes.sharing import following
from hotcold.workspace import Workspace


def take_in(ws: Workspace, until: float = math.inf) -> None:
    """If the store fails, they wait for the next call, and this one's own work will say why."""
    with suppress(StoreError):
        outbox.deliver(ws.home, until)
        following.follow(ws, until)
