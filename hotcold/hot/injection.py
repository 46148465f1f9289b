"""Puts the block into a session, and enters that in the ledger."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from hotcold.core.errors import AccessError, StoreBusyError, StoreError
from hotcold.core.model import Line
from hotcold.hot import context_log, conversation, render, working_set
from hotcold.hot.block import IN_HAND, Context
from hotcold.hot.conversation import Conversation
from hotcold.workspace import Workspace, ledger

SWITCHED_OFF = "The start block is switched off (inject_on_start). The recall tool still searches."
_MOMENTS = {"compact": "compaction", "resume": "resume", "fork": "fork"}


class Injection(NamedTuple):
    """`text` is for the model, and `notice` for the user."""

    text: str = ""
    notice: str | None = None


def inject(
    ws: Workspace, chat: Conversation, known: Collection[int] = (), *, source: str = "startup"
) -> Injection:
    """The block for a conversation that so far holds only the `known` memories.

    `source` is the host's word for how it began.
    """
    going_on = source in ("compact", "resume", "fork") or bool(chat.subagent)
    context = Context(ws, going_on=going_on) if ws.settings.inject_on_start else None
    lines = context.block_lines(known) if context else []
    # If the store is busy, the transcript will tell the ledger what was shown.
    with suppress(StoreBusyError), ledger.account(ws) as page:
        if context:
            _enter(ws, page, context, known)
        moment = "subagent start" if chat.subagent else _MOMENTS.get(source, "start")
        context_log.record(ws, page, moment, lines)
        if not chat.subagent:
            page.update(seen_at=ws.now, host_pid=chat.pid, branch=ws.project.branch, host=ws.host)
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


DESCRIPTIONS = {
    "hot-cache": "Pins, standing rules and the memories that have earned a place.",
    "working-set": "About ten memories for the work in hand.",
    "project-context": "Key decisions, where work stopped, and deferred work.",
}


def read(ws: Workspace, name: str) -> str:
    context = Context(ws)
    if name == "hot-cache":
        title, lines = render.HOT, context.hot_lines()
    elif name == "project-context":
        title, lines = render.CONTEXT, context.project_lines()
    else:
        title, lines = render.WORKING, context.working_lines()
        recent, uses = context.survey.recent, context.survey.uses
        if recent and not lines:
            # Nothing is under way yet, so the work in hand is whatever came last.
            lines = context.lines(
                context.screened(working_set.choose(ws, recent[0], recent, uses)), IN_HAND
            )
    kept, free = [], ws.settings.context_chars
    for line in lines:
        if line.size <= free:
            kept.append(line)
            free -= line.size
    ledger.note_shown(ws, "listed", {line.memory.id: 0 for line in kept if line.memory})
    body = render.section(title, kept or [Line("Nothing here yet.")])
    body += render.left_out(len(lines) - len(kept))
    return render.joined(render.frame("block.md", ws.project, body))
