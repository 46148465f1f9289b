"""Memories and their history. All text is written here, so this is where it is redacted."""

import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from hotcold.model import DOCUMENT, HOST_LOADED_DOCUMENT, Filters, Memory
from hotcold.redact import redact
from hotcold.store.database import Database, Row, listed
from hotcold.store.filters import condition

if TYPE_CHECKING:
    from hotcold.store.index import Index

_STORED = Memory._fields[: Memory._fields.index("scope")]
_SELECT = (
    f"SELECT {', '.join('m.' + field for field in _STORED)}, s.kind,"
    " iif(s.kind = 'project', coalesce(s.root, s.name), NULL), iif(s.kind = 'agent', s.name, NULL)"
    " FROM memories m CROSS JOIN scopes s ON s.id = m.scope_id"
)
_LISTS, _PINNED = (_STORED.index("tags"), _STORED.index("files")), _STORED.index("pinned")
_PAGE = 500


class Change(NamedTuple):
    """One entry of a memory's history. For an edit, `detail` holds the earlier values."""

    at: float
    action: str
    source: str
    detail: dict[str, Any]


def redacted(value: Any) -> Any:
    """Any stored value, with every string in it redacted."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {redact(key): redacted(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return tuple(map(redacted, value))
    return value


def safe(memory: Memory) -> Memory:
    """A memory as it would be stored."""
    fields = ("content", "tags", "files", "author", "session", "ref", "source", "uid")
    return memory._replace(**{f: redacted(v) for f in fields if (v := getattr(memory, f))})


def _normal(content: str) -> str:
    # Case matters in a flag or a name, such as -D, though not in a word.
    words = content.strip().rstrip(".。!").split()
    return " ".join([word.casefold() if word.rstrip(",;:.").isalpha() else word for word in words])


def _fingerprint(memory: Memory) -> int:
    return zlib.crc32(_normal(memory.content).encode())


def _memory(row: Row) -> Memory:
    fields = list(row)
    for position in _LISTS:
        fields[position] = () if row[position] == "[]" else tuple(json.loads(row[position]))
    fields[_PINNED] = bool(row[_PINNED])
    return Memory._make(fields)


def _values(memory: Memory) -> Row:
    stored = memory._replace(tags=listed(memory.tags), files=listed(memory.files))  # type: ignore[arg-type]
    return (*stored[: len(_STORED)], _fingerprint(memory))


class Memories:
    def __init__(self, db: Database, index: "Callable[[], Index]") -> None:
        self._db = db
        self._index = index

    def add(self, memories: Iterable[Memory]) -> list[Memory]:
        """Store and index memories. One with no id gets the next; one with no uid gets one."""
        added = []
        for memory in map(safe, memories):
            memory = memory._replace(
                id=memory.id or None,  # type: ignore[arg-type]
                uid=memory.uid or f"{int(memory.created_at * 1000):012x}{os.urandom(10).hex()}",
            )
            number = self._db.value(
                f"INSERT INTO memories ({', '.join(_STORED)}, fingerprint)"
                f" VALUES ({'?, ' * len(_STORED)}?) RETURNING id",
                *_values(memory),
            )
            added.append(memory._replace(id=number))
        self._index().add(added)
        return added

    def replace(self, old: Memory, new: Memory) -> Memory:
        new = safe(new)
        self._db.run(
            f"UPDATE memories SET ({', '.join(_STORED)}, fingerprint)"
            f" = ({'?, ' * len(_STORED)}?) WHERE id = ?",
            *_values(new),
            old.id,
        )
        self._index().update(old, new)
        return new

    def delete(self, memories: Sequence[Memory]) -> None:
        self._index().remove(memories)
        self._db.run_each("DELETE FROM memories WHERE id = ?", [(m.id,) for m in memories])

    def get(self, ids: Iterable[int]) -> dict[int, Memory]:
        """The memories that exist among `ids`, in that order."""
        ids = list(ids)
        found = {
            m.id: m for m in self._where("m.id IN (SELECT value FROM json_each(?))", listed(ids))
        }
        return {number: found[number] for number in ids if number in found}

    def existing(self, ids: Iterable[int]) -> list[int]:
        sql = "SELECT id FROM memories WHERE id IN (SELECT value FROM json_each(?))"
        return self._db.column(sql, listed(ids))

    def uids(self, ids: Iterable[int], scope_ids: list[int]) -> dict[int, str]:
        sql = (
            "SELECT id, uid FROM memories WHERE id IN (SELECT value FROM json_each(?))"
            " AND +scope_id IN (SELECT value FROM json_each(?))"
        )
        return dict(self._db.rows(sql, listed(ids), listed(scope_ids)))

    def by_uid(self, uid: str) -> Memory | None:
        return next(iter(self._where("m.uid = ?", uid)), None)

    def same_text(self, memory: Memory) -> Memory | None:
        """An active memory in its scope that differs only in case, spacing or a final stop.

        A note is never the same as a turn of conversation.
        """
        alike = self._where(
            "m.fingerprint = ? AND m.scope_id = ? AND +m.status = 'active'"
            " AND (m.memory_type = 'conversation') = ? LIMIT 10",
            _fingerprint(memory),
            memory.scope_id,
            memory.memory_type == "conversation",
        )
        return next((m for m in alike if _normal(m.content) == _normal(memory.content)), None)

    def copy_of(self, memory: Memory) -> Memory | None:
        """A stored memory with this text and ref, and with its time, session and author if any."""
        known = {name: getattr(memory, name) for name in ("created_at", "session", "author")}
        known = {name: value for name, value in known.items() if value}
        found = self._where(
            "m.id = (SELECT id FROM memories INDEXED BY memories_fingerprint"
            " WHERE fingerprint = ? AND scope_id = ? AND ref IS ? AND content = ?"
            + "".join(f" AND {name} = ?" for name in known)
            + ")",
            *(_fingerprint(memory), memory.scope_id, memory.ref, memory.content, *known.values()),
        )
        return next(iter(found), None)

    def newest(self, filters: Filters, limit: int, offset: int = 0) -> list[Memory]:
        # One scope at a time, so that each is read in index order rather than sorted.
        found: list[Row] = []
        for scope_id in filters.scope_ids:
            where, values = condition(filters._replace(scope_ids=[scope_id]))
            found += self._db.rows(
                f"SELECT m.created_at, m.id FROM memories m WHERE {where}"
                " ORDER BY m.created_at DESC, m.id DESC LIMIT ?",
                *values,
                offset + limit,
            )
        page = sorted(found, reverse=True)[offset : offset + limit]
        return list(self.get(number for _, number in page).values())

    def around(self, memory: Memory, radius: int) -> list[Memory]:
        """Its timeline: the turns of its conversation, or else what was saved near it in time."""
        turn = memory.memory_type == "conversation" and memory.session
        near = (
            "m.scope_id = ? AND m.status = 'active' AND (? IS NULL OR m.session = ?)"
            " AND (m.created_at, m.id) {} (?, ?)"
            " ORDER BY m.created_at {order}, m.id {order} LIMIT ?"
        )
        session = memory.session if turn else None
        values = (memory.scope_id, session, session, memory.created_at, memory.id, radius)
        before = self._where(near.format("<", order="DESC"), *values)
        return [*reversed(before), memory, *self._where(near.format(">", order="ASC"), *values)]

    def each(self, filters: Filters) -> Iterator[Memory]:
        """In id order, a page at a time."""
        where, values = condition(filters, by_index=False)
        last = 0
        while page := self._where(
            f"m.id > ? AND {where} ORDER BY m.id LIMIT {_PAGE}", last, *values
        ):
            yield from page
            last = page[-1].id

    def about_files(self, filters: Filters, paths: Iterable[str], limit: int) -> list[Memory]:
        """Those that name one of these paths: the most important first, and then the newest."""
        where, values = condition(filters, by_index=False)
        return self._where(
            "m.id IN (SELECT memory_id FROM labels WHERE kind = 'file'"
            f" AND value IN (SELECT value FROM json_each(?))) AND {where}"
            " ORDER BY m.importance DESC, m.id DESC LIMIT ?",
            listed(paths),
            *values,
            limit,
        )

    def leading(
        self, scope_ids: list[int], memory_type: str, limit: int, status: str = "active"
    ) -> list[Memory]:
        """Memories of a type: the most important first, and then the newest."""
        found = [
            memory
            for scope_id in scope_ids
            for memory in self._where(
                "m.scope_id = ? AND m.memory_type = ? AND m.status = ?"
                " ORDER BY m.importance DESC, m.id DESC LIMIT ?",
                scope_id,
                memory_type,
                status,
                limit,
            )
        ]
        return sorted(found, key=lambda memory: (-memory.importance, -memory.id))[:limit]

    def from_document(self, scope_id: int, path: str) -> list[Memory]:
        return self._where(
            "m.id IN (SELECT memory_id FROM labels WHERE kind = 'file' AND value = ?)"
            " AND +m.scope_id = ? AND +m.status = 'active' AND m.source IN (?, ?)",
            *(path, scope_id, DOCUMENT, HOST_LOADED_DOCUMENT),
        )

    def expired_turns(self, before: float, limit: int) -> list[Memory]:
        """Captured turns from before a time, which nobody has pinned, promoted or used."""
        return self._where(
            "m.source = 'capture' AND m.memory_type = 'conversation' AND m.updated_at < ?"
            " AND NOT m.pinned AND NOT EXISTS (SELECT 1 FROM usage WHERE memory_id = m.id"
            " AND (uses > 0 OR grace IS NOT NULL)) ORDER BY m.updated_at LIMIT ?",
            before,
            limit,
        )

    def pins(self, scope_ids: list[int]) -> list[Memory]:
        return self._where(
            "m.id IN (SELECT id FROM memories INDEXED BY memories_pinned WHERE pinned"
            " AND scope_id IN (SELECT value FROM json_each(?)))",
            listed(scope_ids),
        )

    def counts(self, scope_ids: list[int]) -> list[tuple[str, str, str, int]]:
        """How many memories there are of each scope, type and status."""
        return self._db.rows(
            "SELECT s.kind, m.memory_type, m.status, count(*)"
            " FROM memories m JOIN scopes s ON s.id = m.scope_id"
            " WHERE m.scope_id IN (SELECT value FROM json_each(?))"
            " GROUP BY m.scope_id, m.memory_type, m.status",
            listed(scope_ids),
        )

    def highest_id(self) -> int:
        """The highest id ever given, even if that memory is gone."""
        return int(self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'memories'") or 0)

    def note(self, memory_id: int, change: Change) -> bool:
        """Add to a memory's history, unless that very entry is there."""
        at, action, source, detail = redacted(tuple(change))
        values = (memory_id, at, action, source, json.dumps(detail, ensure_ascii=False))
        return bool(self._db.run("INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?)", *values))

    def history(self, memory_id: int) -> list[Change]:
        rows = self._db.rows(
            "SELECT at, action, source, detail FROM history WHERE memory_id = ? ORDER BY at, rowid",
            memory_id,
        )
        return [Change(at, action, by, json.loads(detail)) for at, action, by, detail in rows]

    def _where(self, clause: str, *values: Any) -> list[Memory]:
        return [_memory(row) for row in self._db.rows(f"{_SELECT} WHERE {clause}", *values)]
