"""Lists what wants a decision, each thing with the one step that settles it."""

from collections.abc import Iterator
from typing import NamedTuple

from hotcold.core import text, times
from hotcold.core.filters import Filters
from hotcold.core.model import GLOBAL_UNASKED, NOTE_TYPES, RULE_FROM_BACKFILL, Memory, parse_id
from hotcold.core.text import likeness
from hotcold.history.talk import speech
from hotcold.hot.block import Context
from hotcold.notes import deferred
from hotcold.notes.doubts import Doubts
from hotcold.reports.rules import guarded
from hotcold.store.search import any_of
from hotcold.workspace import Workspace

KINDS = {
    "conflict": "Conflicts",
    "overridden": "Guards that are mostly overridden",
    "everywhere": "The same rule in several projects",
    "global": "Rules that became global without being asked to",
    "old": "Rules that were taken from old transcripts",
    "stale": "Notes whose code has changed",
    "unused": "Shown often, and never used",
    "done": "Deferred work that looks done",
}
_NOTES_CHECKED, _CHECK_SECONDS = 2000, 20
_OFTEN = 8
_SHOWN = 20


class Remedy(NamedTuple):
    """The same step for a person's `command` and for a model's tool `call`."""

    when: str
    command: str
    call: str


class Item(NamedTuple):
    """`ids` are the memories or the deferred item that it is about, with their `texts`."""

    kind: str
    ids: list[str]
    texts: list[str]
    reason: str
    remedies: list[Remedy]


def items(ws: Workspace) -> list[Item]:
    doubts = Doubts(ws, _CHECK_SECONDS)
    found = [*_conflicts(doubts), *_overridden(ws), *_everywhere(ws), *_unconfirmed(ws)]
    return [*found, *_stale(ws, doubts), *_unused(ws), *_done(ws)]


def described(found: list[Item], *, for_model: bool) -> str:
    lines = []
    for kind, title in KINDS.items():
        some = [item for item in found if item.kind == kind]
        lines += [f"{title}:"] if some else []
        for item in some[:_SHOWN]:
            for label, said in zip(item.ids, item.texts, strict=True):
                brief = text.clip(text.one_line(said[:800]), 200)
                lines.append(f"[{label}] {brief}" if label[0] == "m" else f"{label} {brief}")
            lines.append(f"    {text.one_line(item.reason)}")
            lines += [f"    {r.when}: {r.call if for_model else r.command}" for r in item.remedies]
        lines += [f"({len(some) - _SHOWN:,} more.)"] if some[_SHOWN:] else []
    return "\n".join(lines) or "Nothing needs tidying."


def _conflicts(doubts: Doubts) -> Iterator[Item]:
    for newer, older in doubts.disputes:
        new, old = newer.label, older.label
        replace = Remedy(
            f"If {new} replaces {old}",
            f"hotcold link {new} supersedes {old}",
            f"link_memories(from_id={new}, to_id={old}, relation=supersedes)",
        )
        # A project's own rule cannot hide a global one from the other projects.
        if newer.scope_id != older.scope_id and newer.scope != "global":
            replace = _rating(f"If {old} holds nowhere", old, "outdated")
        both = Remedy(
            "If both hold",
            f"hotcold unlink {new} {old}",
            f"unlink_memories(from_id={new}, to_id={old})",
        )
        reason = f"Sessions get both, marked, until this is settled. {new} is the newer."
        remedies = [replace, _rating(f"If {old} is right", new, "wrong"), both]
        yield Item("conflict", [new, old], [newer.content, older.content], reason, remedies)


def _overridden(ws: Workspace) -> Iterator[Item]:
    for rule in guarded(ws):
        label = rule["id"]
        # A guard that was changed since has a clean slate.
        history = ws.store.memories.history(parse_id(label))
        since = max(
            (c.at for c in history if "guard" in c.detail or c.action == "guard on"), default=0
        )
        outcomes = [stop["outcome"] for stop in rule["stops"] if stop["at"] > times.iso(since)]
        overridden = outcomes.count("overridden")
        if rule["mode"] == "on" and overridden >= 2 and 2 * overridden > len(outcomes):
            remedies = [
                Remedy(when, command, f"ask the user to run `{command}`")
                for when, command in (
                    ("If it stops the wrong calls", f"hotcold guard off {label}"),
                    ("If the rule must hold", f"hotcold guard strict {label}"),
                )
            ]
            reason = f"{overridden} of its {len(outcomes)} stops were. It stops {rule['checks']}."
            yield Item("overridden", [label], [rule["content"]], reason, remedies)


def _everywhere(ws: Workspace) -> Iterator[Item]:
    def rules(scope_ids: list[int]) -> list[tuple[Memory, likeness.Claim]]:
        found = ws.store.memories.newest(Filters(scope_ids, ("preference",)), _NOTES_CHECKED)
        own = (m for m in found if m.owner == ws.user and not (m.files or m.shared_as))
        return [(rule, likeness.claim(rule.content)) for rule in own if ws.may_inject(rule)]

    others = rules([s.id for s in ws.store.scopes.projects() if s.id != ws.project_id()])
    settled = [claim for _, claim in rules(ws.scope_ids("global"))]
    for rule, ours in rules(ws.scope_ids("project")):
        twins = [other for other, theirs in others if likeness.same(ours, theirs)]
        if twins and not any(likeness.same(ours, theirs) for theirs in settled):
            reason = f"It also stands in {', '.join(sorted({str(m.project) for m in twins}))}."
            remedy = _moving("If it holds in every project", rule.label, "global")
            yield Item("everywhere", [rule.label], [rule.content], reason, [remedy])


def _unconfirmed(ws: Workspace) -> Iterator[Item]:
    for rule in ws.store.memories.flagged(GLOBAL_UNASKED, ws.scope_ids("global")):
        remedies = [
            _moving(f"If it is only for {ws.project.name}", rule.label, "project"),
            _moving("If it holds in every project", rule.label, "global"),
        ]
        if ws.may_inject(rule):
            reason = "It opens every project's sessions, by an earlier default or by its wording."
            yield Item("global", [rule.label], [rule.content], reason, remedies)
    for rule in ws.store.memories.flagged(RULE_FROM_BACKFILL, ws.scope_ids()):
        remedies = [
            _rating("If it still holds", rule.label, "confirmed"),
            _rating("If not", rule.label, "outdated"),
        ]
        if ws.may_inject(rule):
            reason = f"It was said on {times.day(rule.created_at)}, and has been in effect unasked."
            yield Item("old", [rule.label], [rule.content], reason, remedies)


def _moving(when: str, label: str, scope: str) -> Remedy:
    return Remedy(
        when,
        f"hotcold edit {label} --scope {scope}",
        f"update_memory(memory_id={label}, scope={scope})",
    )


def _stale(ws: Workspace, doubts: Doubts) -> Iterator[Item]:
    for note in ws.store.memories.newest(Filters(ws.scope_ids(), NOTE_TYPES), _NOTES_CHECKED):
        is_own = not note.is_section and ws.may_inject(note)
        if is_own and any(verdict for _, verdict, _ in doubts.code.findings(note)):
            remedies = [
                _rating("If it still holds", note.label, "confirmed"),
                _rating("If not", note.label, "outdated"),
            ]
            yield Item(
                "stale",
                [note.label],
                [note.content],
                f"It is {doubts.code.doubts(note)[0]}.",
                remedies,
            )


def _unused(ws: Workspace) -> Iterator[Item]:
    """Rules and pins are left out, since they work without being cited."""
    context = Context(ws)
    showings = ws.store.overview.shown_and_unused(ws.scope_ids(), _OFTEN)
    usages = ws.store.ledger.usages(showings)
    for note in ws.visible(n for n in showings if n in context.sizes()).values():
        if not (
            note.pinned
            or note.memory_type == "preference"
            or (note.id in usages and usages[note.id].uses)
        ):
            remedies = [
                Remedy(when, f"hotcold {verb} {note.label}", f"{verb}(memory_id={note.label})")
                for when, verb in (("To leave it to recall", "demote"), ("To keep it", "pin"))
            ]
            reason = f"It was given to {showings[note.id]} sessions."
            yield Item("unused", [note.label], [note.content], reason, remedies)


def _done(ws: Workspace) -> Iterator[Item]:
    for task in deferred.listed(ws):
        if work := _work_on(ws, speech.topic(task.title), task.created_at):
            title = text.clip(work.content.splitlines()[0], 140)
            reason = f'On {times.day(work.created_at)}: "{title}" ({work.label}).'
            remedy = Remedy(
                "If that settled it",
                f"hotcold defer done d{task.id}",
                f"deferred_work(action=done, id=d{task.id})",
            )
            yield Item("done", [f"d{task.id}"], [task.title], reason, [remedy])


def _work_on(ws: Workspace, terms: set[str], since: float) -> Memory | None:
    later = Filters(ws.scope_ids("project"), ("episodic", "bugfix"), since=since)
    ids = ws.store.search.match(any_of(sorted(terms)), later, 5) if terms else []
    for work in ws.store.memories.get(ids).values():
        # The request that put it off names it too.
        began_later = all(e.opened_at > since for e in ws.store.journal.episodes(memory_id=work.id))
        changed = work.files or work.memory_type == "bugfix"
        if (
            began_later
            and changed
            and len(terms & speech.topic(work.content))
            >= max(min(2, len(terms)), 0.65 * len(terms))
        ):
            return work
    return None


def _rating(when: str, label: str, rating: str) -> Remedy:
    return Remedy(
        when, f"hotcold rate {label} {rating}", f"rate_memory(memory_id={label}, rating={rating})"
    )
