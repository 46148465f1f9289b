"""Notes that wait on this machine while the database is out of reach. Each is delivered once."""

import json
import math
import os
import time
from contextlib import suppress
from typing import Any, Unpack

from hotcold.core import fields
from hotcold.core.errors import AccessError, InputError, NotFoundError
from hotcold.core.model import MAX_TAGS, parse_id
from hotcold.core.paths import write_whole
from hotcold.core.project import Project
from hotcold.store.forgotten import TEXT, digest
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home


def keep(
    ws: Workspace,
    content: str,
    *,
    supersedes: Any,
    pin: bool,
    closes: Any,
    **told: Unpack[fields.Given],
) -> None:
    """Takes what `remember` does. It is checked and redacted now, while someone can be told."""
    ws.require_on(locally=True)
    tasks = fields.items("closes", closes, MAX_TAGS, r",;\s")
    note = fields.checked(told) | {
        "content": fields.content(content),
        "supersedes": fields.ids("supersedes", supersedes),
        "closes": [f"d{parse_id(task, 'd')}" for task in tasks],
        "pin": pin,
    }
    if guard := fields.guard(note.get("guard") or {}):
        note["guard"] = guard.as_dict()
    if note.get("scope") == "agent":
        ws.require_agent()
    uid = f"{int(ws.now * 1000):012x}{os.urandom(10).hex()}"
    queued = json.dumps([ws.now, ws.asked_for._replace(scope_id=None), ws.agent, note])
    write_whole(os.path.join(_folder(ws.home), f"{uid}.json"), queued.encode(), durable=True)


def waiting(home: Home) -> list[str]:
    """The files, oldest first."""
    names = os.listdir(_folder(home)) if os.path.isdir(_folder(home)) else []
    return [os.path.join(_folder(home), name) for name in sorted(names) if name.endswith(".json")]


def deliver(home: Home, until: float = math.inf) -> None:
    for path in waiting(home):
        if time.monotonic() >= until:
            break
        with suppress(FileNotFoundError):  # Another process is at the same work.
            try:
                is_delivered = _deliver(home, path)
            except (ValueError, TypeError):
                os.replace(path, f"{path}.unreadable")
                continue
            if is_delivered:
                os.remove(path)


def _deliver(home: Home, path: str) -> bool:
    from hotcold.notes import remember  # Every start looks here, and hardly any finds a note.

    with open(path, encoding="ascii") as file:
        at, project, agent, note = json.load(file)
    ws = Workspace(home, source="assistant", project=Project(*project), agent=agent)
    ws.now, uid, store = at, os.path.basename(path).removesuffix(".json"), home.store
    if ws.mode == "off":
        return False
    # What it corrects or closes may have gone meanwhile, and the note is worth keeping still.
    for left_out in ((), ("closes",), ("supersedes",), ("closes", "supersedes")):
        with suppress(InputError, NotFoundError, AccessError), store.write():
            said = digest(TEXT, note["content"])
            is_forgotten = store.forgotten.has_uid(uid) or any(
                store.forgotten.has_in(said, scope_id, since=at) for scope_id in ws.scope_ids()
            )
            if not (is_forgotten or store.memories.by_uid(uid)):
                remember.remember(ws, queued_as=uid, **note | dict.fromkeys(left_out))
            return True
    return False


def _folder(home: Home) -> str:
    """One for each user of each database."""
    return os.path.join(home.path, "outbox", f"{home.database}-{home.viewer.user.encode().hex()}")
