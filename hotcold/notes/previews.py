"""Ties a confirmation to what was shown before it, and to nothing that came later."""

import zlib
from contextlib import suppress
from typing import Any

from hotcold.core.errors import InputError, StoreError
from hotcold.core.times import DAY
from hotcold.store.previews import Preview
from hotcold.workspace import Workspace


def keep(ws: Workspace, request: object, shown: Any) -> None:
    """`request` is the order as it was given. `shown` is JSON that says what it would change."""
    preview = Preview(ws.project_id() or 0, ws.now, shown)
    with suppress(StoreError), ws.store.write(durable=False):
        ws.store.previews.keep(_key(ws, request), preview, dropping_before=ws.now - DAY)


def take(ws: Workspace, request: object) -> Any:
    """What was shown for this order, or None if it is given with no preview. Call in a write."""
    key = _key(ws, request)
    found = ws.store.previews.of(key, ws.now - DAY)
    for preview in found:
        if preview.scope_id == (ws.project_id() or 0):
            ws.store.previews.remove(key, preview.scope_id)
            return preview.shown
    if found:
        raise InputError(
            f"That was previewed in another project, not in {ws.project.name}. Nothing was "
            "changed. Name the project, or preview it here first."
        )
    return None


def _key(ws: Workspace, request: object) -> str:
    return f"{ws.source} {ws.host} {ws.viewer.place} {zlib.crc32(ascii(request).encode()):08x}"
