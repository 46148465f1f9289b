"""Saves a note: reinforces an exact repeat, supersedes on request, and points out conflicts."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Unpack

from hotcold.cold import other_projects, semantic, shortlist
from hotcold.core import fields
from hotcold.core.errors import StoreError
from hotcold.core.model import MAX_FILES, MAX_TAGS, Clock, Memory
from hotcold.core.text import conflicts, hiding, likeness
from hotcold.notes import deferred, disputes, editing, guarding, linking, staleness
from hotcold.workspace import Workspace, ledger

_MOST_NOTICES = 3


class Saved(NamedTuple):
    """`repeated` means that the text was there already. `redacted` means that some was removed.

    Of the notes that it `conflicts` with, it has `disputed` those where that is plain. Others are
    only `near`: on the same subject.
    """

    memory: Memory
    repeated: bool
    redacted: bool
    superseded: list[int]
    conflicts: list[Memory]
    similar: list[Memory]
    closed: list[int]
    disputed: Sequence[Memory] = ()
    near: Sequence[Memory] = ()
    hint: str | None = None
    corrects_shared: bool = False
    has_new_guard: bool = False
    # Those that it supersedes, and whose guards it has none in place of.
    unguarded: Sequence[Memory] = ()


def remember(
    ws: Workspace,
    content: str,
    *,
    supersedes: int | fields.Listish = None,
    pin: bool = False,
    closes: int | fields.Listish = None,
    queued_as: str = "",
    **told: Unpack[fields.Given],
) -> Saved:
    """`queued_as` is the uid of a note from the outbox."""
    given = {"tags": (), **fields.checked(told)}
    given["files"] = staleness.files(ws, given.get("files"), given.get("memory_type"))
    scope, guard = given.pop("scope", None), given.pop("guard", None)
    text, replaced = fields.content(content), fields.ids("supersedes", supersedes)
    if ws.session and (private := ws.store.sessions.private_marks(ws.session)):
        masked = hiding.masker(private)
        text, given["tags"] = fields.content(masked(text)), tuple(map(masked, given["tags"]))
    given |= staleness.of_note(ws, text, given["files"])
    hint = other_projects.near_name(ws)
    # A plain note changes only its own project.
    is_plain = not (replaced or pin or closes or scope or guard)
    hosted = ws.stored_session()
    is_first_work = bool(hosted and hosted.host_pid and hosted.tick is None)
    writing = ledger.working(ws, durable=True, personal=is_first_work)
    with writing if is_plain else ws.store.write():
        olds = [ws.require(number) for number in replaced]
        draft = _draft(ws, text, given, scope, olds[0] if olds else None)._replace(uid=queued_as)
        if guard and not (olds or "memory_type" in given):
            draft = draft._replace(memory_type="preference")
        guarding.check_change(ws, draft, draft.memory_type, guard)
        twin = ws.store.memories.same_text(draft)
        if twin and twin.id in replaced and twin.content != text:
            twin = None
        page = ledger.Account(ws, ws.session) if ws.session else None
        if page and page.session.host_pid and page.session.tick is None:
            page.note_work()  # Or this very session would use up part of the trial.
        clock = (page or ws.store.scopes).clock(draft.scope_id)
        memory = (
            _reinforce(ws, twin, draft, given)
            if twin
            else ws.store.memories.add([draft._replace(guard=guard)], deliberately=True)[0]
        )
        if guard and twin:
            memory = editing.update(ws, memory.id, guard=guard)
        elif guard:
            guarding.take_up(ws, memory)
        if not (page and page.kinds[memory.id]):
            # Saving what it was just shown must not keep a note hot for ever.
            _start_trial(ws, page, memory, None if twin else clock)
        replaced = [number for number in replaced if number != memory.id]
        for number in replaced:
            linking.link(ws, memory.id, number, "supersedes")
        if olds and not twin:
            ledger.keep_demoted(ws, memory, olds)
        if pin:
            editing.pin(ws, memory.id)
        tasks = fields.items("closes", closes, MAX_TAGS, r",;\s")
        closed = [deferred.close(ws, task, memory_id=memory.id).id for task in tasks]
    redacted = text.strip() != content.strip()
    # After the commit, so that no writer waits for this search, and its failure undoes nothing.
    saved = Saved(memory, bool(twin), redacted, replaced, [], [], closed, hint=hint)
    saved = saved._replace(
        corrects_shared=any(old.shared_as for old in olds),
        has_new_guard=bool(guard),
        unguarded=[old for old in olds if old.guard and not memory.guard],
    )
    with suppress(StoreError):
        saved = saved._replace(memory=ws.visible([memory.id]).get(memory.id, memory))
        saved = _compared(ws, saved)
    return saved


def _draft(
    ws: Workspace, text: str, given: dict[str, Any], scope: str | None, old: Memory | None
) -> Memory:
    draft = Memory(text, source=ws.source, session=ws.session, created_at=ws.now, updated_at=ws.now)
    draft = draft._replace(author=ws.user or None)
    if old:
        # A correction is the same kind of note, in the same place, unless the caller says not.
        # The old guard might stop just what the new rule asks for.
        kept = fields.OPTIONS.keys() - {"scope", "guard"}
        draft = draft._replace(**{name: getattr(old, name) for name in kept})
    draft = draft._replace(**{name: value for name, value in given.items() if value})
    if old and not scope:
        return draft._replace(scope_id=old.scope_id)
    return draft._replace(scope_id=ws.ensure_scope(fields.scope(scope)))


def _reinforce(ws: Workspace, twin: Memory, draft: Memory, given: dict[str, Any]) -> Memory:
    tags = {tag.casefold(): tag for tag in twin.tags}
    values = given | {
        "tags": (*twin.tags, *(t for t in draft.tags if t.casefold() not in tags))[:MAX_TAGS],
        "files": tuple(dict.fromkeys(twin.files + draft.files))[:MAX_FILES],
        "importance": max(twin.importance, given.get("importance", 0)),
    }
    detail: dict[str, Any] = {"wording": draft.content} if draft.content != twin.content else {}
    detail |= {"session": ws.session, "said_at": ws.now} if ws.session else {}
    return editing.change(ws, twin, "repeated", detail, repeats=twin.repeats + 1, **values)


def _start_trial(
    ws: Workspace, page: ledger.Account | None, memory: Memory, added_at: Clock | None
) -> None:
    if page:
        page.show("saved", {memory.id: 0})
    if added_at:
        ledger.start_trial(ws, memory, added_at)
    else:
        ledger.grant(ws, memory, "trial")


def _compared(ws: Workspace, saved: Saved) -> Saved:
    memory = saved.memory
    if memory.is_talk:
        return saved
    ours = likeness.claim(memory.content)
    near = [*disputes.rivals(ws, memory), *semantic.notes_like(ws, memory)]
    others = {m.id: m for m in (*shortlist.alike(ws.store, ws.scope_ids(), memory), *near)}
    others.pop(memory.id, None)
    claims = [(other, likeness.claim(other.content)) for other in others.values()]
    claims.sort(key=lambda pair: -likeness.overlap(ours, pair[1]))
    # A repeat opens no dispute that has been settled.
    disputed = [] if saved.repeated else disputes.record(ws, memory, list(others.values()))
    at_odds = dict.fromkeys(
        [*disputed, *(m for m, theirs in claims if likeness.conflicts(ours, theirs))]
    )
    similar = [
        other
        for other, theirs in claims
        if likeness.restates(ours, theirs)
        # Capture may have kept the user's own wording a moment ago.
        or (ws.has_said(other) and conflicts.rewords(memory.content, other.content))
    ]
    seen = ws.scope_ids()
    rest = [m for m in dict.fromkeys(near) if m.id != memory.id and m not in (*at_odds, *similar)]
    return saved._replace(
        conflicts=list(at_odds)[:_MOST_NOTICES],
        similar=similar[:_MOST_NOTICES],
        disputed=disputed,
        near=[m for m in rest if m.scope_id in seen and disputes.can_be_taken_back(ws, m)][
            : max(0, _MOST_NOTICES - len(at_odds))
        ],
    )
