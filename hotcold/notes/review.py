"""What capture proposes: rules that take effect at once, and candidates to review."""

from hotcold.core.errors import InputError
from hotcold.core.model import (
    APPROVED,
    MAX_PAGE,
    MODEL,
    REPOSITORY,
    STATUSES,
    UNTOLD,
    IdLike,
    Memory,
    whole_number,
)
from hotcold.core.text import likeness
from hotcold.notes import approval, disputes, editing, guarding, previews
from hotcold.store.forgotten import REJECTED, Mark, digest, of_sentence
from hotcold.store.links import Link
from hotcold.store.memories import Change
from hotcold.workspace import Workspace, ledger

# A candidate's confidence is its trust. Each further session that says it closes part of the gap.
FIRST_CONFIDENCE = 0.5
_GAP_CLOSED = 0.4
_COMPARED = 200


def suggest(ws: Workspace, draft: Memory, quote: str) -> Memory | None:
    """Propose what a model wrote, with the words that it rests on."""
    draft = draft._replace(source=MODEL, created_at=ws.now, updated_at=ws.now)
    stored = propose(ws, draft._replace(status="candidate", trust=FIRST_CONFIDENCE), quote)
    return ws.require(stored.id) if stored else None


def summarise(ws: Workspace, draft: Memory, originals: list[Memory], quotes: list[str]) -> Memory:
    """Store a model's account of some episodes. `recall` finds it, but nothing injects it."""
    draft = draft._replace(memory_type="episodic", source=MODEL, updated_at=ws.now)
    draft = draft._replace(scope_id=originals[0].scope_id)
    (memory,) = ws.store.memories.add([draft], deliberately=True)
    ws.store.memories.note(memory.id, Change(ws.now, "extracted", MODEL, {"quotes": quotes}))
    for original in originals:
        ws.store.links.add(Link(original.id, "elaborates", memory.id, ws.now))
    return ws.require(memory.id)


def propose(ws: Workspace, draft: Memory, quote: str = "") -> Memory | None:
    """Store what was extracted, unless it is known or was rejected. Call inside a write."""
    ours = likeness.claim(draft.content.partition("\n")[0])
    scope_ids = list({draft.scope_id, *ws.scope_ids()})
    peers = [
        (other, likeness.claim(other.content[:1000].partition("\n")[0]))
        for status in STATUSES
        for other in ws.store.memories.leading(scope_ids, draft.memory_type, _COMPARED, status)
        if not (other.binds_another(ws.user) or other.source == REPOSITORY or status == "absent")
        and _may_be_alike(draft, other)
    ]
    for other, theirs in peers:
        # A rule that was replaced can be stated again.
        same_fix = not draft.files or not set(draft.files).isdisjoint(other.files)
        # A rule in effect gives way to no other that is merely like it.
        is_repeat = likeness.same if draft.status == "active" else likeness.restates
        if other.status != "superseded" and same_fix and is_repeat(ours, theirs):
            _repeat(ws, other, draft)
            return None
    said = [mark for words in (draft.content, quote) if words for mark in of_sentence(words)]
    if ws.store.forgotten.among([*said, digest(REJECTED, draft.content)], draft.scope_id):
        return None
    for memory in ws.store.memories.add([draft]):
        detail = {"session": draft.session} | ({"quote": quote[:1000]} if quote else {})
        ws.store.memories.note(memory.id, Change(ws.now, "extracted", draft.source, detail))
        if memory.status == "active":
            _take_effect(ws, memory)
        return memory
    return None


def pending(ws: Workspace, limit: int = 50, offset: int = 0) -> list[Memory]:
    """The repository's notes that wait for approval, and then candidates, the surest first."""
    limit, shared = whole_number("limit", limit, 1, MAX_PAGE), approval.waiting(ws)
    ids = ws.store.overview.candidates(ws.scope_ids(), limit, max(0, offset - len(shared)))
    return [*shared[offset:], *ws.visible(ids).values()][:limit]


def approve(ws: Workspace, memory_id: IdLike, content: str | None = None) -> Memory:
    """It becomes an ordinary note, on trial. With `content`, it is reworded first."""
    with ws.store.write():
        memory = ws.require(memory_id)
        is_in_effect = memory.status == "active" and not _is_held_back(memory)
        if is_in_effect and not content and guarding.approve(ws, memory):
            return memory
        editing.require_own_rule(ws, memory)
        approval.require_the_user(ws, memory, "approve")
        if memory.status not in ("candidate", "rejected") and not _is_held_back(memory):
            raise InputError(f"{memory.label} is {memory.status}, not a candidate.")
        ws.store.forgotten.lift(memory)
        if content:
            memory = editing.update(ws, memory.id, content=content)
        ledger.grant(ws, memory, "promoted" if memory.is_talk else "trial")
        source = {MODEL: "capture", REPOSITORY: APPROVED}.get(memory.source, memory.source)
        pinned = memory.pinned or (source == APPROVED and approval.replaces_a_pin(ws, memory))
        values = {"status": "active", "trust": 1.0, "source": source, "pinned": pinned}
        memory = editing.change(ws, memory, "approved", None, **values)
        guarding.approve(ws, memory)
        disputes.check(ws, memory.id)
        return memory


def approve_repository(ws: Workspace, *, confirmed: bool) -> list[Memory]:
    """Its present notes. Unless `confirmed`, they are only returned, for the user to read."""
    if not confirmed:
        previews.keep(ws, "approve", [note.id for note in approval.waiting(ws)])
        return approval.waiting(ws)
    with ws.store.write():
        shown, notes = previews.take(ws, "approve"), approval.waiting(ws)
        return [approve(ws, note.id) for note in notes if shown is None or note.id in shown]


def reject(ws: Workspace, memory_id: IdLike) -> Memory:
    """It is no lasting note. It is kept out of sight, so that it is not proposed again."""
    with ws.store.write():
        memory = ws.require(memory_id)
        editing.require_own_rule(ws, memory)
        captured = memory.source in ("capture", MODEL, REPOSITORY) and memory.status == "active"
        if memory.status != "candidate" and not (captured and memory.memory_type != "conversation"):
            raise InputError(f"{memory.label} is not a candidate or a captured rule.")
        guarding.require_not_strict(ws, memory)
        marks = (digest(REJECTED, each) for each in (memory.uid, memory.content))
        ws.store.forgotten.add(Mark(mark, memory.scope_id, ws.now) for mark in marks)
        return editing.change(ws, memory, "rejected", status="rejected", pinned=False)


def said_again(ws: Workspace, note: Memory) -> None:
    """Once a session. Where rules outnumber the slots, those said most often come first."""
    with ws.store.write(durable=False):
        if known := ws.visible([note.id]).get(note.id):
            _repeat(ws, known, known._replace(session=ws.session, created_at=ws.now))


def doubt(ws: Workspace, rule: Memory) -> None:
    """Send a captured rule back for review, unless someone has vouched for it. Call in a write."""
    history = ws.store.memories.history(rule.id)
    if not (rule.pinned or rule.guard) and all(change.source == "capture" for change in history):
        editing.change(ws, rule, "doubted", status="candidate", trust=FIRST_CONFIDENCE)
        ws.store.memories.flag(rule.id, UNTOLD)


def _take_effect(ws: Workspace, rule: Memory) -> None:
    ws.store.memories.flag(rule.id, UNTOLD)
    disputes.check(ws, rule.id)


def _is_held_back(memory: Memory) -> bool:
    return memory.source in (MODEL, REPOSITORY) and memory.status == "active"


def _may_be_alike(draft: Memory, other: Memory) -> bool:
    """A cheap test that spares a hook from stemming hundreds of notes."""
    ours, theirs = (m.content[:1000].partition("\n")[0].lower() for m in (draft, other))
    if not ours.isascii():
        return len(set(ours) & set(theirs)) > len(set(ours)) / 2
    words = ours.split()
    return sum(word.strip("`.,!")[:4] in theirs for word in words) >= len(words) / 2


def _repeat(ws: Workspace, known: Memory, draft: Memory) -> None:
    origin = {"session": draft.session, "said_at": draft.created_at}
    if known.status == "candidate" and draft.status == "active":
        stated = {
            "status": "active",
            "trust": 1.0,
            "content": draft.content,
            "source": draft.source,
        }
        earlier = {"content": known.content} if known.content != draft.content else {}
        _take_effect(ws, editing.change(ws, known, "stated", origin | earlier, **stated))
        return
    sessions = {
        known.session,
        *(c.detail.get("session") for c in ws.store.memories.history(known.id)),
    }
    if known.status != "rejected" and draft.session not in sessions:
        gain = _GAP_CLOSED * (1 - known.trust) if known.status == "candidate" else 0
        values = {"repeats": known.repeats + 1, "trust": round(known.trust + gain, 3)}
        editing.change(ws, known, "repeated", origin, **values)
