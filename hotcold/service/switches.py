"""Turns capture, or all of hotcold, off for one project."""

import math

from hotcold.errors import InputError
from hotcold.service import injection
from hotcold.service.context import BLOCKS
from hotcold.service.workspace import Workspace

_MEANINGS = {
    "on": "hotcold and capture are on",
    "no-capture": "capture is off; saving, recall and injection go on",
    "off": "hotcold is off: its hooks are silent and its tools refuse",
}


def set_mode(ws: Workspace, mode: str) -> None:
    # What has been said so far falls under the old mode.
    injection.catch_up(ws, math.inf)
    with ws.store.write():
        ws.store.scopes.set_mode(ws.ensure_scope("project"), mode)
    ws.home.cache.evict(BLOCKS)


def require_on(ws: Workspace) -> None:
    if ws.mode == "off":
        raise InputError("hotcold is off in this project. `hotcold switch on` undoes that.")


def describe(ws: Workspace) -> str:
    mode = "no-capture" if ws.mode == "on" and not ws.settings.capture else ws.mode
    return f"In {ws.project.name}, {_MEANINGS[mode]}."
