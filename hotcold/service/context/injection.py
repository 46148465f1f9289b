"""Puts the block into a session, and enters that in the ledger."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from hotcold.errors import AccessError, StoreBusyError, StoreError
from hotcold.hot import render
from hotcold.service import ledger
from hotcold.service.context import context_log, conversation, tier
from hotcold.service.context.block import Context
from hotcold.service.context.conversation import Conversation
from hotcold.service.workspace import Workspace

SWITCHED_OFF = "The start block is switched off (inject_on_start). The recall tool still searches."
_MOMENTS = {"compact": "compaction", "resume": "resume", "fork": "fork"}


class Injection(NamedTuple):
    """`text` is for the model, and `notice` for the user."""

    text: str = ""
    notice: str | None = None


def expect(ws: Workspace) -> None:
    """Call before catching up, whose round trips the block's first queries can share."""
    tier.expect_survey(ws)


def inject(
    ws: Workspace, chat: Conversation, known: Collection[int] = (), *, source: str = "startup"
) -> Injection:
    """The block for a conversation that so far holds only the `known` memories.

    `source` is the host's word for how it began.
    """
    going_on = source in ("compact", "resume", "fork") or bool(chat.subagent)
    if ws.settings.notice_rereads and not chat.subagent:
        from hotcold.service.context import rereads

        rereads.start_over(ws)
    context = Context(ws, going_on=going_on) if ws.settings.inject_on_start else None
    lines = context.block_lines(known) if context else []
    # If the store is busy, the transcript will tell the ledger what was shown.
    showing = {*known, *(context.sizes() if context else ())}
    with suppress(StoreBusyError), ledger.account(ws, showing) as page:
        if context:
            _enter(ws, page, context, known)
        moment = "subagent start" if chat.subagent else _MOMENTS.get(source, "start")
        context_log.record(ws, page, moment, lines)
        if not chat.subagent:
            page.update(seen_at=ws.now, host_pid=chat.pid, branch=ws.project.branch)
        if chat.transcript:
            ws.store.sessions.watch(page.session.id, chat.transcript)
    shown = {line.memory.id for line in lines if line.memory}
    briefed = going_on or bool(context and context.has_handoff())
    conversation.begin(ws, chat, {*known, *shown}, awaits_handoff=not briefed)
    return Injection(render.joined(lines), context.pin_warning() if context else None)


def on_request(ws: Workspace) -> str:
    """The block for a caller that may have no hooks. Asking for it shows that work has begun."""
    if not ws.settings.inject_on_start:
        return SWITCHED_OFF
    context = Context(ws)
    with ws.waiting(1), suppress(StoreError, AccessError), ledger.account(ws) as page:
        _enter(ws, page, context, ())
        context_log.record(ws, page, "request", context.block_lines())
        page.note_work()
    return "\n".join(filter(None, [context.block(), context.pin_warning()]))


def _enter(ws: Workspace, page: ledger.Account, context: Context, known: Collection[int]) -> None:
    sizes = context.sizes() | dict.fromkeys(known, 0)
    present = set(ws.store.memories.existing(sizes))
    hot, shown = context.hot_ids(), context.shown()
    page.show("injected", {number: sizes[number] for number in present & hot}, shown)
    page.show("offered", {number: sizes[number] for number in present - hot}, shown)
