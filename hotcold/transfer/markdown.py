"""Writes a store as Markdown, to read. JSON Lines is the form that keeps everything."""

from collections.abc import Callable, Iterator

from hotcold.core import text, times
from hotcold.core.filters import Filters
from hotcold.core.model import MEMORY_TYPES, Memory
from hotcold.store.store import Store


def lines(store: Store, filters: Filters, keep: Callable[[Memory], bool] | None) -> Iterator[str]:
    """Memories by scope and type. With no `keep`, open deferred work too."""
    for scope in sorted(map(store.scopes.get, filters.scope_ids), key=lambda s: (s.kind, s.name)):
        title = [f"# {scope.kind.capitalize()} {_plain(scope.name)}".strip() + "\n"]
        for memory_type in filters.memory_types or MEMORY_TYPES:
            heading = [f"## {memory_type.capitalize()}\n"]
            of_type = filters._replace(scope_ids=[scope.id], memory_types=[memory_type])
            for memory in filter(keep, store.memories.each(of_type)):
                yield from (*title, *heading, _entry(memory))
                title = heading = []
        if not keep and (tasks := store.journal.tasks(scope_id=scope.id, status="open")):
            yield from (*title, "## Deferred\n")
            yield from (f"- [ ] {_plain(task.title)}" for task in tasks)
            yield ""


def _plain(words: str) -> str:
    return text.one_line(words).replace("<", "\\<")


def _entry(memory: Memory) -> str:
    facts = [
        times.day(memory.created_at),
        memory.author,
        "pinned" if memory.pinned else None,
        memory.verdict,
        None if memory.status == "active" else memory.status,
    ]
    about = _plain(", ".join(filter(None, [*facts, *memory.tags, *memory.files])))
    body = text.indented(memory.content)
    if "\n" in body or "<" in body or "![" in body:
        # As a code block, so that its own markup cannot become part of the page.
        return (
            f"- **{memory.label}** ({about})\n\n      " + body.replace("\n    ", "\n      ") + "\n"
        )
    return f"- **{memory.label}** {body} ({about})\n"
