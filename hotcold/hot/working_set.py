"""The memories for the work in hand."""

from collections import Counter

from hotcold.core.filters import Filters
from hotcold.core.git import TRUNKS
from hotcold.core.model import NOTE_TYPES, Memory
from hotcold.hot import salience, tier
from hotcold.store.sessions import Session
from hotcold.workspace import Workspace

SIZE = 10
_BRANCH_SESSIONS = 10
_USED, _SAVED, _FILE, _BRANCH, _COMPANY = 16.0, 8.0, 2.0, 1.5, 1.0


def choose(
    ws: Workspace, session: Session | None, recent: list[Session], uses: list[set[int]]
) -> list[Memory]:
    """`recent` are the project's last sessions, newest first, and `uses` is what each one used."""
    pull: Counter[int] = Counter()

    def add(memory_id: int, amount: float) -> None:
        pull[memory_id] += amount  # type: ignore[assignment]

    relied_on = ws.store.ledger.used([session.id])[0] if session else set()
    entries = ws.store.ledger.of_sessions([session.id]) if session else []
    latest = {e.memory_id: e for e in sorted(entries, key=lambda e: e.at)}
    for order, entry in enumerate(sorted(latest.values(), key=lambda e: e.at)):
        if entry.memory_id in relied_on:
            add(entry.memory_id, _USED + order)
    for entry in entries:
        if entry.kind == "saved":
            add(entry.memory_id, _SAVED)

    for_files = _for_last_files(ws, session, recent)
    for memory_id in for_files:
        add(memory_id, _FILE)

    if ws.project.branch not in TRUNKS:
        on_branch = [u for s, u in zip(recent, uses, strict=True) if s.branch == ws.project.branch]
        for age, used in enumerate(on_branch[:_BRANCH_SESSIONS]):
            for memory_id in used:
                add(memory_id, _BRANCH * 0.5 ** (age + 1))

    company = salience.company(relied_on, uses)
    strongest = max(company.values(), default=0)
    for memory_id, strength in company.items():
        if strength > 0:
            add(memory_id, _COMPANY * strength / strongest)

    best = sorted(pull, key=lambda number: (-pull[number], -number))[: 4 * SIZE]
    scope_ids = ws.scope_ids()
    held = {number for number, state in ws.store.ledger.usages(best).items() if state.hold}
    found = ws.visible(best).values()
    held |= tier.unproven(ws, [m for m in found if m.is_talk or m.id not in for_files])
    return [
        memory
        for memory in found
        if ws.may_inject(memory) and memory.scope_id in scope_ids and memory.id not in held
    ][:SIZE]


def _for_last_files(ws: Workspace, session: Session | None, recent: list[Session]) -> list[int]:
    files = next((s.files for s in (session, *recent[:1]) if s and s.files), ())
    notes = Filters(ws.scope_ids(), NOTE_TYPES)
    return [m.id for m in ws.store.memories.about_files(notes, files, 2 * SIZE)] if files else []
