"""The compact text that tools answer in, and that the command line prints."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hotcold.assist import spending
from hotcold.cold import graph
from hotcold.cold.reading import Detail, Fetched
from hotcold.core import text, times
from hotcold.core.model import Guard, Memory
from hotcold.forgetting.forget import Forgotten, Preview
from hotcold.forgetting.purging import Purge
from hotcold.guards import wording
from hotcold.history import matters
from hotcold.hot.block import Context
from hotcold.notes import approval
from hotcold.notes.consolidate import Group
from hotcold.notes.remember import Saved
from hotcold.reports import conversations, rules, why
from hotcold.reports.listing import doubts_in, line
from hotcold.store.links import Link
from hotcold.workspace import Workspace

if TYPE_CHECKING:
    from hotcold.assist.queue import Report

_GROUPS_SHOWN, _THREAD_CHARS = 30, 16_000


def labels(ids: Iterable[int]) -> str:
    return ", ".join(f"m{number}" for number in ids)


def saved(ws: Workspace, result: Saved) -> str:
    memory = result.memory
    ours = memory.scope_id == ws.project_id()
    where = f"in {ws.project.name if ours else memory.project}" if memory.project else memory.scope
    facts = [memory.memory_type, text.one_line(where)]
    if memory.pinned:
        facts.append("pinned")
    facts += doubts_in(ws).of(memory)
    what = f"[{memory.label}] ({', '.join(facts)})"
    lines = [
        f"Already known as {what}, and reinforced." if result.repeated else f"Saved as {what}."
    ]
    if ws.source == "user" and memory.id not in (context := Context(ws.beside(memory))).hot_ids():
        lines.append(f"It is not hot. {why.reason(ws.beside(memory), context, memory)}")
    if result.superseded:
        back = f" `hotcold unlink {memory.label} m{result.superseded[0]}` takes that back."
        lines.append(f"It supersedes {labels(result.superseded)}.{back * (ws.source == 'user')}")
    for gone in result.unguarded:
        stopped = wording.described(gone.guard or Guard())
        lines.append(f"{gone.label} stopped {stopped}. If that still holds, give this one a guard.")
    if result.has_new_guard:
        lines += rules.on_guard(ws, memory)
    if result.corrects_shared:
        lines.append(f"That was shared: `hotcold share {memory.label}` passes the correction on.")
    if result.closed:
        lines.append(f"It closes {', '.join(f'd{number}' for number in result.closed)}.")
    if result.hint:
        lines.append(result.hint)
    if result.redacted:
        lines.append("A secret or a <private> span was removed first.")
    for heading, others in (
        ("may conflict with", result.conflicts),
        ("is much like", result.similar),
        ("is on the same subject as", result.near),
    ):
        if others:
            lines += [f"It {heading}:", *(line(ws, other) for other in others)]
    # To be near is too little for a button. An assistant can read both, and judge.
    if older := [*result.conflicts, *result.similar, *(result.near if ws.source != "user" else ())]:
        new, old = memory.label, older[0].label
        how = f"call link_memories(from_id={new}, to_id={old}, relation=supersedes)"
        if ws.source == "user":
            how = f"run `hotcold link {new} supersedes {old}`"
        lines.append(f"Both are kept. To supersede {old} with {new}, {how}.")
        if result.disputed:
            lines.append(
                "Until then sessions get both, marked as disputed. If both hold, unlink them."
            )
    return "\n".join([*lines, *_pin_warning(ws, memory)])


def updated(ws: Workspace, before: Memory, after: Memory) -> str:
    if before == after:
        return f"{after.label} is so already."
    place = after.project or f"the {after.scope} scope"
    moved = f", and moved it to {place}" if before.scope_id != after.scope_id else ""
    lines = [text.one_line(f"Updated {after.label}{moved}.")]
    if before.guard != after.guard:
        lines += rules.on_guard(ws, after) or ["It has no guard now."]
    elif after.guard and before.content != after.content:
        lines.append(f"Its guard is unchanged, and stops {wording.described(after.guard)}.")
    return "\n".join(lines)


def placed(ws: Workspace, verb: str, memory: Memory) -> str:
    """What was done, and where that leaves the memory."""
    ws = ws.beside(memory)
    context = Context(ws)
    if memory.id in context.hot_ids():
        state = "It is in the hot tier."
    elif memory.id in context.claims():
        state = why.reason(ws, context, memory)
    elif verb in ("Pinned", "Promoted", "Approved"):
        state = f"It is not shown, though. {why.reason(ws, context, memory)}"
    else:
        state = "It is in the cold tier, where recall finds it."
    warning = context.pin_warning() if memory.pinned else None
    return " ".join(filter(None, [f"{verb} {memory.label}.", state, warning]))


def unlinked(ws: Workspace, gone: list[Link]) -> str:
    """With what became of any memory that one of the links had hidden."""
    hidden = ws.visible(link.to_id for link in gone if link.relation == "supersedes")
    back = [placed(ws, "Restored", old) for old in hidden.values() if old.status == "active"]
    return "\n".join([f"Unlinked: {'; '.join(map(graph.sentence, gone))}.", *back])


def rated(memory: Memory, rating: str) -> str:
    reply = f"Rated {memory.label} {rating.lower()}; its trust is {memory.trust:g}."
    if memory.discredited:
        reply += " It is out of the hot tier and of search until corrected or confirmed."
    return reply


def forgotten(result: Forgotten) -> str:
    what = labels(result.ids) if 0 < len(result.ids) <= 10 else text.memories(len(result.ids))
    parts = [f"Forgot {what}."]
    if result.newer:
        parts.append(f"Kept {text.memories(result.newer)} that came after the preview.")
    if result.cut:
        parts.append(f"Its words were cut from where it was said: {_some(result.cut)}.")
    if result.purged and result.purged.reaches_others:
        parts.append(f"The value was masked in {_holders(result.purged)}.")
    if result.replaced:
        parts.append(
            f"What it had superseded ({labels(result.replaced[:10])}) is still stored, and hidden: "
            "forget that too, or rate it confirmed to restore it."
        )
    if result.files:
        names = text.one_line(", ".join(result.files[:10]))
        parts.append(f"It is hidden from you, and stays in .hotcold/notes/ for others: {names}.")
    if result.echoes:
        parts.append(f"These have much the same words, and were left: {labels(result.echoes)}.")
    if result.copies:
        parts.append(
            f"{text.count(result.copies, 'snapshot')} may hold it until they age out; "
            "`hotcold backup --purge` removes it from them now."
        )
    if not result.erased:
        parts.append("Another process is using the store, so traces may remain on disk for now.")
    return " ".join(parts)


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if names[10:] else "")


def _holders(purge: Purge) -> str:
    others = (
        text.count(number, noun, noun.replace("y", "ies") if noun.endswith("y") else None)
        for noun, number in purge.others.items()
    )
    return ", ".join(filter(None, [_some([memory.label for memory in purge.memories]), *others]))


def approved(ws: Workspace, memory: Memory) -> str:
    rivals = doubts_in(ws).with_rivals(memory)[1:]
    if not rivals:
        return "\n".join([f"Approved {memory.label}.", *rules.on_guard(ws, memory)])
    said = f"Approved {memory.label}. Sessions get it beside these, which it may conflict with:"
    return "\n".join([said, *(line(ws, rival) for rival in rivals)])


def fetched(ws: Workspace, result: Fetched) -> str:
    threads = [d for d in result.details if d.timeline and matters.is_with_an_assistant(d.memory)]
    lines = [_in_full(ws, d) for d in result.details if d not in threads] + result.notes
    for *_, timeline in {d.memory.session: d for d in threads}.values():
        turns = [turn for turn in timeline if turn.memory_type == "conversation"]
        lines.append(conversations.heading(ws, turns[0]) + ":")
        lines += conversations.thread(turns, _THREAD_CHARS // len(threads))
    if result.missing:
        lines.append(f"There is no memory {labels(result.missing)}.")
    for memory, _, timeline in result.details:
        if timeline and not matters.is_with_an_assistant(memory):
            lines.append(f"Timeline around {memory.label}, oldest first:")
            lines += [line(ws, m) if m.id != memory.id else f"-- {m.label} --" for m in timeline]
    return "\n".join(lines)


def related(ws: Workspace, found: list[graph.Related]) -> str:
    return (
        "\n".join(line(ws, r.memory, None, graph.sentence(r.link)) for r in found)
        or "It has no such links."
    )


def consolidated(ws: Workspace, groups: list[Group], *, applied: bool) -> str:
    if not groups:
        return "No near-duplicates found."
    folded = text.memories(sum(len(group.folded) for group in groups))
    lines = [f"{'Folded' if applied else 'Would fold'} {folded} into {len(groups):,}."]
    for kept, others in groups[:_GROUPS_SHOWN]:
        lines.append(line(ws, kept, None, "kept"))
        lines += [f"  - {line(ws, other, None, f'into {kept.label}')}" for other in others[:5]]
    lines.append("The originals stay, superseded." if applied else "Nothing has been changed.")
    return "\n".join(lines)


def candidates(ws: Workspace, found: list[Memory]) -> str:
    lines = (
        line(
            ws,
            m._replace(author=None),
            # No one should approve a text of which they saw only the start.
            text.one_line(m.content) if m.shared_as else text.clip(text.one_line(m.content), 400),
            m.shared_as or f"confidence {m.trust:.2f}",
            m.guard and f"its guard stops {wording.described(m.guard)}",
        )
        + "".join(
            f"\n    It replaces {old.label}: {text.one_line(old.content)}"
            for old in approval.replaced(ws, m)
        )
        for m in found
    )
    return "\n".join(lines) or "No candidates are waiting."


def worked(ws: Workspace, report: "Report") -> str:
    """What a model made of some jobs."""
    lines = [f"Summary: {summary}" for summary in report.summaries[:_GROUPS_SHOWN]]
    lines += [line(ws, memory) for memory in report.memories[:_GROUPS_SHOWN]]
    if any(memory.status == "candidate" for memory in report.memories):
        lines.append("The unreviewed ones take effect once they are approved.")
    elif not report.memories and not report.errors:
        lines.append("Nothing new was found.")
    if report.unsupported:
        lines.append(
            f"Dropped {text.count(report.unsupported, 'claim')} that the source does not show."
        )
    if report.errors:
        lines += [*map(text.one_line, report.errors), "Nothing is lost: the rest stays queued."]
    return "\n".join(lines)


def recurring(ws: Workspace, groups: list[tuple[int, list[Memory]]]) -> str:
    lines = []
    for occurrences, group in groups[:_GROUPS_SHOWN]:
        lines += [f"{occurrences} times:", *(line(ws, memory) for memory in group[:8])]
    return "\n".join(lines) or "Nothing has recurred yet."


def would_forget(ws: Workspace, preview: Preview, how: str) -> str:
    selection, purge = preview
    counts = {"episodes": len(selection.episodes), "deferred items": len(selection.tasks)}
    counts["the words quoted in episodes"] = len(selection.quoting)
    extra = "".join(f", {name}: {number}" for name, number in counts.items() if number)
    where = f" in {text.one_line(ws.project.name)}" if selection.project_id else ""
    lines = [f"Would forget {text.memories(len(selection.memories))}{where}{extra}."]
    lines += [line(ws, memory) for memory in selection.memories[:10]]
    lines += [f"And {len(more):,} more."] if (more := selection.memories[10:]) else []
    if purge and purge.reaches_others:
        what = ", ".join(f'"{text.one_line(value)}"' for value in purge.values) or "its words"
        lines.append(f"Would mask {what} in {_holders(purge)}.")
        shown = ws.visible(memory.id for memory in purge.memories[:10]).values()
        lines += [line(ws, memory) for memory in shown]
        option = "--value" if ws.source == "user" else "value"
        lines += [f"If the secret is something else, give it as {option}."] if purge.notes else []
    return "\n".join([*lines, f"Nothing has been deleted. {how}"])


def hot_status(status: dict[str, Any], *, entries: bool = True) -> str:
    lines = [
        f"Hot tier of {text.one_line(status['project'])}: "
        f"{status['slots_used']} of {status['slots']} slots; "
        f"the block uses {status['used_chars']:,} of its budget of "
        f"{status['budget_chars']:,} characters. Policy: {status['policy']}."
    ]
    for entry in status["hot"] if entries else ():
        brief = text.clip(text.one_line(entry["content"]), 100)
        lines.append(f"[{entry['id']}] {brief} ({entry['reason']}, uses {entry['uses']:g})")
    if status["left_out"]:
        lines.append(f"Left out: {_counts(status['left_out'])}.")
    if restated := [f"{ours} (as {theirs})" for ours, theirs in status["restated"].items()]:
        lines.append(f"Said already: {text.clip(', '.join(restated), 200)}.")
    if (guards := status["guards"])["checked"] or guards["waiting"]:
        waiting = f" {guards['waiting']:,} more wait for approval." if guards["waiting"] else ""
        lines.append(f"Guards: {guards['checked']:,} in force; {rules.tally(guards)}.{waiting}")
    if status["uses"]:
        lines.append(
            f"Hit rate: {status['hit_rate']:.0%} ({status['hits']} of "
            f"{text.count(status['uses'], 'use')} in the last "
            f"{text.count(status['sessions'], 'session')} found the memory already hot)."
        )
    else:
        lines.append("Hit rate: no uses yet.")
    lines.append(
        f"Context spent: {status['chars_spent']:,} characters, of which "
        f"{status['chars_never_used']:,} on memories never used, "
        f"{status['chars_on_standing']:,} on uncited pins and rules, and "
        f"{status['chars_on_frame']:,} on headings, handoffs and repeats."
    )
    lines += [spending.describe(status["models"])] if status["models"] else []
    return "\n".join(filter(None, [*lines, status["warning"]]))


def statistics(stats: dict[str, Any]) -> str:
    projects = {project["name"]: project["memories"] for project in stats["projects"][:20]}
    rows = {
        "Types": stats["by_type"],
        "Scopes": stats["by_scope"],
        "Not active": {k: n for k, n in stats["by_status"].items() if k != "active"},
        "Links": stats["links"],
        "Projects": projects,
    }
    lines = [f"{text.memories(stats['memories'])} can be seen from {stats['project']}."]
    lines += [f"{name}: {_counts(counts)}." for name, counts in rows.items() if counts]
    if stats["store_bytes"]:
        lines.append(f"Store: {stats['store_bytes'] / 1e6:.1f} MB.")
    return "\n".join(map(text.one_line, lines))


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in counts.items())


def _in_full(ws: Workspace, detail: Detail) -> str:
    memory = detail.memory
    facts = [
        memory.memory_type,
        f"project {memory.project}" if memory.project else memory.scope,
        f"importance {memory.importance}",
        f"from {memory.source}",
        memory.author and f"by {memory.author}",
        memory.owner not in ("", memory.author) and f"saved by {memory.owner}",
        times.minute(memory.created_at),
        memory.pinned and "pinned",
        memory.guard and f"guard: {json.dumps(memory.guard.as_dict(), ensure_ascii=False)}",
        memory.tags and f"tags: {', '.join(memory.tags)}",
        memory.files and f"files: {', '.join(memory.files)}",
        *doubts_in(ws).of(memory),
        *(graph.sentence(found.link) for found in detail.related),
    ]
    about = text.one_line("; ".join(str(fact) for fact in facts if fact))
    return f"[{memory.label}] {text.indented(memory.content)}\n  ({about})"


def _pin_warning(ws: Workspace, memory: Memory) -> list[str]:
    return list(filter(None, [Context(ws).pin_warning()])) if memory.pinned else []
