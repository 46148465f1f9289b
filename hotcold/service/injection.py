"""Puts the block into a session, and tracks what each conversation already has."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from hotcold.errors import StoreBusyError
from hotcold.service import ledger
from hotcold.service.context import BLOCKS, Context
from hotcold.service.home import Home
from hotcold.service.workspace import Workspace
from hotcold.store.sessions import Cursor


class Injection(NamedTuple):
    """`text` is for the model, and `notice` for the user."""

    text: str = ""
    notice: str | None = None


class Host(NamedTuple):
    """What a hook knows of the conversation that it was called for."""

    pid: int | None = None
    transcript: str = ""
    subagent: str = ""


def inject(ws: Workspace, host: Host, known: Collection[int] = ()) -> Injection:
    """The block for a conversation that so far holds only the `known` memories."""
    context = Context(ws)
    # If the store is busy, the transcript will tell the ledger what was shown.
    with suppress(StoreBusyError), ledger.account(ws) as page:
        _enter(ws, page, context, known)
        if not host.subagent:
            page.update(seen_at=ws.now, host_pid=host.pid, branch=ws.project.branch)
        if host.transcript and host.transcript not in ws.store.sessions.cursors(page.session.id):
            ws.store.sessions.save_cursor(page.session.id, Cursor(host.transcript, 0, {}))
    ws.home.cache.set(_key(ws, host), {"since": ws.now, "ids": list({*known, *context.sizes()})})
    return Injection(context.block(known), context.pin_warning())


def on_request(ws: Workspace) -> str:
    """The block for a caller that may have no hooks. Asking for it shows that work has begun."""
    context = Context(ws)
    with ws.store.db.waiting(1), suppress(StoreBusyError), ledger.account(ws) as page:
        _enter(ws, page, context, ())
        page.work()
    return "\n".join(filter(None, [context.block(), context.pin_warning()]))


def keep_as_last_good(home: Home, place: str, block: str) -> None:
    home.cache.set(f"block:{place}", block, tag=BLOCKS)


def last_good(home: Home, place: str) -> str:
    return str(home.cache.get(f"block:{place}") or "")


def in_context(ws: Workspace, host: Host) -> set[int]:
    """What this conversation has been shown since it last compacted."""
    state = ws.home.cache.get(_key(ws, host))
    session = ws.store.sessions.find(ws.session or "")
    entries = ws.store.ledger.of_sessions([session.id]) if session and not host.subagent else []
    if not state:
        return {entry.memory_id for entry in entries}
    from_tools = (e for e in entries if e.kind in ("listed", "fetched", "saved"))
    return {*state["ids"], *(e.memory_id for e in from_tools if e.at > state["since"])}


def add_to_context(ws: Workspace, host: Host, ids: Iterable[int]) -> None:
    state = ws.home.cache.get(_key(ws, host)) or {"since": 0, "ids": list(in_context(ws, host))}
    ws.home.cache.set(_key(ws, host), {**state, "ids": [*state["ids"], *ids]})


def _enter(ws: Workspace, page: ledger.Account, context: Context, known: Collection[int]) -> None:
    sizes = context.sizes() | dict.fromkeys(known, 0)
    present = set(ws.store.memories.existing(sizes))
    hot = {candidate.memory.id for candidate in context.hot}
    page.show("injected", {number: sizes[number] for number in present & hot})
    page.show("offered", {number: sizes[number] for number in present - hot})


def _key(ws: Workspace, host: Host) -> str:
    return f"shown:{ws.session}:{host.subagent}"
