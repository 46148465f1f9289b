"""Indexes installed skills, agents and commands, so that recall finds the one for a task."""

from collections import Counter

from hotcold.core import text
from hotcold.core.filters import Filters
from hotcold.core.model import HOST_LOADED_DOCUMENT, INSTALLED, STATUSES, Memory
from hotcold.core.paths import relative_path
from hotcold.core.text.redact import redact
from hotcold.documents import aligning
from hotcold.documents.skill_files import Finder, Installed
from hotcold.workspace import Workspace

_DESCRIPTION_CHARS = 1500


def learn(ws: Workspace, *, forgotten_too: bool) -> tuple[Counter[str], list[str]]:
    """The user's own are global. None is injected, since hosts list them for the model."""
    finder, counts = Finder(ws.project.checkout or ""), Counter[str]()
    for scope, found in (("global", [*finder.personal()]), ("project", [*finder.of_project()])):
        with ws.store.write():
            scope_id, current = ws.ensure_scope(scope), dict[object, Memory]()
            for memory in (_memory(ws, scope_id, each) for each in found):
                current.setdefault(memory.ref, memory)
            indexed = ws.store.memories.each(
                Filters([scope_id], tags=(INSTALLED,), statuses=STATUSES)
            )
            stored = [memory for memory in indexed if memory.source == HOST_LOADED_DOCUMENT]
            # Each version of a plugin has a folder of its own.
            for old in stored:
                if (new := current.get(old.ref)) and new.files != old.files:
                    ws.store.memories.replace(old, old._replace(files=new.files))
            known = dict[object, Memory]()
            for old in ws.store.memories.get(old.id for old in stored).values():
                if not (wordings := aligning.overruled_wordings(ws, old)):
                    known[old.ref] = old
                elif old.ref in current and current[old.ref].content in wordings:
                    del current[old.ref]
                    counts["unchanged"] += 1
            pairs = [(known.get(ref), memory) for ref, memory in current.items()]
            counts.update(aligning.align(ws, known.values(), pairs, forgotten_too=forgotten_too))
    return counts, list(dict.fromkeys(finder.problems))


def _memory(ws: Workspace, scope_id: int, found: Installed) -> Memory:
    name = text.clip(text.one_line(redact(found.name)), 200)
    title = f"{found.kind.capitalize()} {'/' if found.kind == 'command' else ''}{name}:"
    return Memory(
        f"{title}\n{text.clip(text.one_line(redact(found.description)), _DESCRIPTION_CHARS)}",
        memory_type="reference",
        tags=(INSTALLED, found.kind),
        files=(relative_path(text.well_formed(found.file), ws.project.checkout),),
        source=HOST_LOADED_DOCUMENT,
        ref=title,
        scope_id=scope_id,
        created_at=ws.now,
        updated_at=ws.now,
    )
