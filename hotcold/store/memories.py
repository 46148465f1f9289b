"""Memories and their history."""

import json
import math
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import length_hint
from typing import Any, NamedTuple

from hotcold.core.filters import Filters
from hotcold.core.model import (
    APPROVED,
    DOCUMENT,
    HOST_LOADED_DOCUMENT,
    REPOSITORY,
    TALK_TYPES,
    Anchor,
    Guard,
    Memory,
)
from hotcold.store import costs
from hotcold.store.database import Database, Row, as_json
from hotcold.store.filters import condition
from hotcold.store.forgotten import Forgotten
from hotcold.store.index import Index
from hotcold.store.rows import insert, redacted

_DERIVED = {
    "pinned": "EXISTS (SELECT 1 FROM pins WHERE memory_id = m.id AND owner = viewer())",
    "scope": "s.kind",
    "project": "CASE s.kind WHEN 'project' THEN coalesce(s.root, s.remote, s.name) END",
    "agent": "CASE s.kind WHEN 'agent' THEN s.name END",
}
_STORED = [field for field in Memory._fields if field not in _DERIVED]
_SELECT = (
    f"SELECT {', '.join(_DERIVED.get(field, 'm.' + field) for field in Memory._fields)}"
    " FROM memories m CROSS JOIN scopes s ON s.id = m.scope_id"
)
_ID, _PINNED = map(Memory._fields.index, ("id", "pinned"))
# The fields that are stored as JSON, each with what makes its value from that.
_FROM_JSON: dict[str, Callable[[Any], Any]] = {
    "tags": tuple,
    "files": tuple,
    "ref": lambda ref: ref,
    "anchors": lambda anchors: tuple(map(Anchor._make, anchors)),
    "guard": Guard.of,
}
_DECODED = [(Memory._fields.index(name), make) for name, make in _FROM_JSON.items()]
_EMPTY = {"[]": (), "null": None}
_PAGE = 500
# Nobody has pinned, promoted or used it.
_UNWANTED = (
    "NOT EXISTS (SELECT 1 FROM pins WHERE memory_id = m.id)"
    " AND NOT EXISTS (SELECT 1 FROM usage WHERE memory_id = m.id AND uses > 0)"
    " AND NOT EXISTS (SELECT 1 FROM standing WHERE memory_id = m.id AND grace IS NOT NULL)"
)


class Change(NamedTuple):
    """One entry of a memory's history. For an edit, `detail` holds the earlier values."""

    at: float
    action: str
    source: str
    detail: dict[str, Any]


def safe(memory: Memory) -> Memory:
    """A memory as it would be stored."""
    memory = memory._replace(**{f: redacted(v) for f in _STORED if (v := getattr(memory, f))})
    guard = Guard._make(memory.guard) if memory.guard else None
    return memory._replace(anchors=tuple(map(Anchor._make, memory.anchors)), guard=guard)


@lru_cache(maxsize=512)
def _normal(content: str) -> str:
    # Case matters in a flag or a name, such as -D, though not in a word.
    words = content.strip().rstrip(".。!").split()
    return " ".join([word.casefold() if word.rstrip(",;:.").isalpha() else word for word in words])


def _fingerprint(memory: Memory) -> int:
    return zlib.crc32(_normal(memory.content).encode())


def _memory(row: Row) -> Memory:
    fields = list(row)
    for place, make in _DECODED:
        stored = row[place]
        fields[place] = _EMPTY[stored] if stored in _EMPTY else make(json.loads(stored))
    fields[_PINNED] = bool(row[_PINNED])
    return Memory._make(fields)


def _values(memory: Memory) -> Row:
    fields = memory._asdict() | {"guard": memory.guard and memory.guard.as_dict()}
    values = (as_json(fields[name]) if name in _FROM_JSON else fields[name] for name in _STORED)
    return (*values, _fingerprint(memory))


class Memories:
    """Reads return only what the database's viewer may see."""

    def __init__(self, db: Database, index: Index, forgotten: Forgotten) -> None:
        self._db, self._index, self._forgotten = db, index, forgotten

    def add(self, memories: Iterable[Memory], *, deliberately: bool = False) -> list[Memory]:
        """Store and index memories. One with no id gets the next; one with no uid gets one.

        One that was forgotten is left out, unless it is added `deliberately`. Each is stored before
        the next is asked for, so that an import can see its own repeats.
        """
        added, highest = list[Memory](), 0
        drawn: list[int] | None = []
        for memory in self._not_forgotten(memories, deliberately):
            if drawn == []:
                drawn = self._db.new_memory_ids(length_hint(memories) or 1)
                highest = highest if drawn else self.highest_id()
            memory = memory._replace(
                id=memory.id or (drawn.pop(0) if drawn else highest + 1),
                uid=memory.uid or f"{int(memory.created_at * 1000):012x}{os.urandom(10).hex()}",
                owner=memory.owner or self._db.viewer.user,
            )
            highest = max(highest, memory.id)
            self._db.run(
                f"INSERT INTO memories ({', '.join(_STORED)}, fingerprint)"
                f" VALUES ({'?, ' * len(_STORED)}?)",
                *_values(memory),
            )
            if memory.pinned:
                self._set_pin(memory)
            added.append(memory)
        if added:
            self._db.reserve_memory_ids(highest)
            self._index.add(added)
        return added

    def _not_forgotten(self, memories: Iterable[Memory], deliberately: bool) -> Iterator[Memory]:
        has_marks = None
        for memory in map(safe, memories):
            has_marks = self._forgotten.any() if has_marks is None else has_marks
            if has_marks and deliberately:
                self._forgotten.lift(memory)
            elif has_marks and self._forgotten.covers(memory):
                continue
            yield memory

    def replace(self, old: Memory, new: Memory) -> Memory:
        new = safe(new)
        self._db.run(
            f"UPDATE memories SET ({', '.join(_STORED)}, fingerprint)"
            f" = ({'?, ' * len(_STORED)}?) WHERE id = ?",
            *_values(new),
            old.id,
        )
        if new.pinned != old.pinned:
            self._set_pin(new)
        self._index.update(old, new)
        changed = (new.content, new.scope_id) != (old.content, old.scope_id)
        if old.status == "active" and (changed or new.discredited or new.status != "active"):
            self._db.note_withdrawal()
        return new

    def pinned_by(self, memory_id: int) -> list[str]:
        return self._db.column("SELECT owner FROM pins WHERE memory_id = ? ORDER BY 1", memory_id)

    def set_pins(self, memory_id: int, owners: Iterable[str]) -> None:
        self._db.run("DELETE FROM pins WHERE memory_id = ?", memory_id)
        rows = [(memory_id, owner) for owner in sorted(set(owners))]
        self._db.run_each("INSERT INTO pins (memory_id, owner) VALUES (?, ?)", rows)

    def flag(self, memory_id: int, flag: str) -> None:
        sql = "INSERT INTO flags (memory_id, flag) VALUES (?, ?) ON CONFLICT DO NOTHING"
        self._db.run(sql, memory_id, flag)

    def unflag(self, ids: list[int], *flags: str) -> None:
        self._db.run("DELETE FROM flags WHERE memory_id IN ? AND flag IN ?", ids, list(flags))

    def flagged(self, flag: str, scope_ids: list[int]) -> list[Memory]:
        """The viewer's own, oldest first."""
        return self._where(
            "m.id IN (SELECT memory_id FROM flags WHERE flag = ?) AND +m.scope_id IN ?"
            " AND m.owner = viewer() ORDER BY m.id",
            *(flag, scope_ids),
        )

    def release(self, memory: Memory) -> None:
        """Take it out of other users' pins and promotions."""
        for table in ("pins", "standing"):
            self._db.run(
                f"DELETE FROM {table} WHERE memory_id = ? AND owner != viewer()", memory.id
            )

    def delete(self, memories: Sequence[Memory]) -> None:
        self.delete_unshown(memories)
        if memories:
            self._db.note_withdrawal()

    def delete_unshown(self, memories: Sequence[Memory]) -> None:
        """For routine expiry, which must not cost an outage its last good block."""
        self._index.remove(memories)
        if memories:
            costs.keep(self._db, [memory.id for memory in memories])
        self._db.run_each("DELETE FROM memories WHERE id = ?", [(m.id,) for m in memories])

    def get(self, ids: Iterable[int]) -> dict[int, Memory]:
        """The memories that exist among `ids`, in that order."""
        ids = list(ids)
        rows = self._db.rows_for(self._select("m.id IN ?"), ids)
        found = {row[_ID]: _memory(row) for row in rows}
        return {number: found[number] for number in ids if number in found}

    def existing(self, ids: Iterable[int]) -> list[int]:
        return [row[0] for row in self._db.rows_for("SELECT id FROM memories WHERE id IN ?", ids)]

    def uids(self, ids: Iterable[int], scope_ids: list[int]) -> dict[int, str]:
        sql = "SELECT id, uid FROM memories m WHERE id IN ? AND +m.scope_id IN ?"
        return dict(self._db.rows(f"{sql} AND {self._readable}", list(ids), list(scope_ids)))

    def by_uid(self, uid: str) -> Memory | None:
        return next(iter(self._where("m.uid = ?", uid)), None)

    def same_text(self, memory: Memory) -> Memory | None:
        """An active memory in its scope that differs only in case, spacing or a final stop.

        A note is never the same as a turn of conversation, or as one that is the repository's.
        Nothing is the same as someone else's preference or talk.
        """
        alike = self._where(
            "m.fingerprint = ? AND m.scope_id = ? AND +m.status = 'active'"
            f" AND m.memory_type {'=' if memory.memory_type == 'conversation' else '!='} ?"
            f" AND m.source NOT IN {(REPOSITORY, APPROVED)!r} AND (m.owner = viewer()"
            f" OR 'preference' NOT IN (m.memory_type, ?) AND m.memory_type NOT IN {TALK_TYPES!r})"
            " LIMIT 10",
            *(_fingerprint(memory), memory.scope_id, "conversation", memory.memory_type),
        )
        return next((m for m in alike if _normal(m.content) == _normal(memory.content)), None)

    def new_turns(self, turns: list[Memory]) -> list[Memory]:
        """Of one scope's turns, those that `same_text` would find nothing for."""
        alike = turns and self._where(
            "m.fingerprint IN ? AND +m.scope_id = ? AND +m.status = 'active'"
            " AND +m.memory_type = 'conversation' AND m.owner = viewer()",
            *(list(map(_fingerprint, turns)), turns[0].scope_id),
        )
        known = {_normal(memory.content) for memory in alike}
        return [turn for turn in turns if _normal(turn.content) not in known] if known else turns

    def copy_of(self, memory: Memory) -> Memory | None:
        """A stored memory with this text and ref, and with its time, session and author if any."""
        known = {name: getattr(memory, name) for name in ("created_at", "session", "author")}
        known = {name: value for name, value in known.items() if value}
        found = self._where(
            "m.id = (SELECT id FROM memories INDEXED BY memories_fingerprint"
            " WHERE fingerprint = ? AND scope_id = ? AND ref = ? AND content = ?"
            + "".join(f" AND {name} = ?" for name in known)
            + " LIMIT 1)",
            *(_fingerprint(memory), memory.scope_id, as_json(memory.ref), memory.content),
            *known.values(),
        )
        return next(iter(found), None)

    def newest(self, filters: Filters, limit: int, offset: int = 0) -> list[Memory]:
        # One scope at a time, so that each is read in index order rather than sorted.
        def of_scope(scope_id: int) -> list[Row]:
            # A session's own index is far narrower than its scope's.
            narrowed, by_scope = filters._replace(scope_ids=[scope_id]), filters.session is None
            where, values = condition(self._db, narrowed, by_index=by_scope)
            return self._db.rows(
                f"SELECT m.created_at, m.id FROM memories m WHERE {where}"
                " ORDER BY m.created_at DESC, m.id DESC LIMIT ?",
                *values,
                offset + limit,
            )

        found = chain(*map(of_scope, filters.scope_ids))
        page = sorted(found, reverse=True)[offset : offset + limit]
        return list(self.get(number for _, number in page).values())

    def around(self, memory: Memory, radius: int) -> list[Memory]:
        """Its timeline: the turns of its conversation, or else what was saved near it in time."""
        turn = memory.memory_type == "conversation" and memory.session
        same = [memory.session] if turn else []
        near = (
            f"m.scope_id = ? AND m.status = 'active'{' AND m.session = ?' if turn else ''}"
            " AND (m.created_at, m.id) {} (?, ?)"
            " ORDER BY m.created_at {order}, m.id {order} LIMIT ?"
        )
        values = (memory.scope_id, *same, memory.created_at, memory.id, radius)
        sides = (near.format("<", order="DESC"), near.format(">", order="ASC"))
        before, after = (self._where(side, *values) for side in sides)
        return [*reversed(before), memory, *after]

    def exchange(self, session: str, at: float) -> list[Memory]:
        """The captured turns of a session from the prompt at or before a time until the next."""
        turns = (
            "m.session = ? AND +m.memory_type = 'conversation' AND +m.source = 'capture'"
            " AND m.owner = viewer()"
        )
        prompts = f"FROM memories m WHERE {turns} AND m.author != 'assistant' AND m.created_at"
        start = self._db.value(f"SELECT max(m.created_at) {prompts} <= ?", session, at)
        end = self._db.value(f"SELECT min(m.created_at) {prompts} > ?", session, at)
        return self._where(
            f"{turns} AND m.created_at >= ? AND m.created_at < ? ORDER BY m.created_at, m.id",
            *(session, start or 0.0, end or math.inf),
        )

    def each(self, filters: Filters) -> Iterator[Memory]:
        """In id order, a page at a time."""
        where, values = condition(self._db, filters, by_index=False)
        last = 0
        while page := self._where(
            f"m.id > ? AND {where} ORDER BY m.id LIMIT {_PAGE}", last, *values
        ):
            yield from page
            last = page[-1].id

    def everyones(self) -> Iterator[list[Memory]]:
        """Pages of all that is stored, whoever may see it. Only for rebuilding the index."""
        last = 0
        while rows := self._db.rows(f"{_SELECT} WHERE m.id > ? ORDER BY m.id LIMIT 2000", last):
            yield (page := list(map(_memory, rows)))
            last = page[-1].id

    def about_files(self, filters: Filters, paths: Iterable[str], limit: int) -> list[Memory]:
        """Those that name one of these paths: the most important first, and then the newest."""
        where, values = condition(self._db, filters, by_index=False)
        return self._where(
            "m.id IN (SELECT memory_id FROM labels WHERE kind = 'file'"
            f" AND value IN ?) AND {where}"
            " ORDER BY m.importance DESC, m.id DESC LIMIT ?",
            list(paths),
            *values,
            limit,
        )

    def leading(
        self, scope_ids: list[int], memory_type: str, limit: int, status: str = "active"
    ) -> list[Memory]:
        """Memories of a type: the most important first, and then the newest."""
        # One scope at a time, so that each is read in index order rather than sorted.
        of_one = (
            "SELECT id FROM (SELECT id FROM memories m WHERE scope_id = ? AND memory_type = ?"
            f" AND status = ? AND {self._readable} ORDER BY importance DESC, id DESC LIMIT ?) best"
        )
        values = (value for n in scope_ids for value in (n, memory_type, status, limit))
        ids = " UNION ALL ".join([of_one] * len(scope_ids))
        found = self._where(f"m.id IN ({ids})", *values) if scope_ids else []
        return sorted(found, key=lambda memory: (-memory.importance, -memory.id))[:limit]

    def rules_for_files(self, scope_ids: list[int]) -> list[Memory]:
        return self._where(
            "m.scope_id IN ? AND m.memory_type = 'preference' AND m.status = 'active'"
            " AND m.files != '[]' ORDER BY m.importance DESC, m.id DESC",
            scope_ids,
        )

    def from_document(self, scope_id: int, path: str) -> list[Memory]:
        return self._where(
            "m.id IN (SELECT memory_id FROM labels WHERE kind = 'file' AND value = ?)"
            " AND +m.scope_id = ? AND m.source IN (?, ?)",
            *(path, scope_id, DOCUMENT, HOST_LOADED_DOCUMENT),
        )

    def shared(self, scope_id: int | None) -> list[Memory]:
        """The viewer's notes that stand for a version of a file, present or not, oldest first."""
        return self._where(
            "m.id IN (SELECT id FROM memories WHERE scope_id = ? AND owner = viewer()"
            " AND shared_as != '') ORDER BY m.id",
            scope_id,
        )

    def count_shared(self, scope_id: int | None) -> tuple[int, int]:
        """How many of those are active, and the sum of their versions."""
        ((number, total),) = self._db.rows(
            "SELECT count(*), coalesce(sum(shared_version), 0) FROM memories"
            " WHERE scope_id = ? AND owner = viewer() AND shared_as != '' AND status = 'active'",
            scope_id,
        )
        return number, int(total)

    def expired_turns(self, before: float, limit: int) -> list[Memory]:
        """The viewer's captured turns from before a time, which nobody has pinned or used."""
        return self._where(
            "m.source = 'capture' AND m.memory_type = 'conversation' AND m.owner = viewer()"
            f" AND m.updated_at < ? AND {_UNWANTED} ORDER BY m.updated_at LIMIT ?",
            before,
            limit,
        )

    def expired_episodes(self, before: float, limit: int) -> list[Memory]:
        """The same for episodes that still quote someone."""
        return self._where(
            "m.id IN (SELECT memory_id FROM episodes WHERE owner = viewer() AND unquoted = 0"
            f" AND quotes_since < ?) AND m.updated_at < ? AND {_UNWANTED} ORDER BY m.id LIMIT ?",
            *(before, before, limit),
        )

    def unwanted(self, ids: Iterable[int]) -> list[Memory]:
        return self._where(f"m.id IN ? AND {_UNWANTED}", list(ids))

    def pins(self, scope_ids: list[int]) -> list[Memory]:
        mine = "m.id IN (SELECT memory_id FROM pins WHERE owner = viewer())"
        return self._where(f"{mine} AND +m.scope_id IN ?", scope_ids)

    def counts(self, scope_ids: list[int]) -> list[tuple[str, str, str, int]]:
        """How many memories there are of each scope, type and status."""
        return self._db.rows(
            "SELECT s.kind, m.memory_type, m.status, count(*)"
            " FROM memories m JOIN scopes s ON s.id = m.scope_id"
            f" WHERE m.scope_id IN ? AND {self._readable}"
            " GROUP BY m.scope_id, m.memory_type, m.status, s.kind",
            list(scope_ids),
        )

    def count_said(self, session: str, author: str) -> int:
        sql = "SELECT count(*) FROM memories WHERE session = ? AND author = ?"
        return int(self._db.value(sql, session, author))

    def highest_id(self) -> int:
        return self._db.highest_memory_id()

    def erase_history(self, memory_id: int) -> None:
        self._db.run("DELETE FROM history WHERE memory_id = ? AND detail != '{}'", memory_id)

    def note(self, memory_id: int, change: Change) -> bool:
        """Add to a memory's history, unless that very entry is there."""
        row = {"memory_id": memory_id, **change._asdict()}
        return bool(insert(self._db, "history", [row], "ON CONFLICT DO NOTHING RETURNING 1"))

    def history(self, memory_id: int) -> list[Change]:
        rows = self._db.rows(
            "SELECT at, action, source, detail FROM history WHERE memory_id = ? ORDER BY 1, 2",
            memory_id,
        )
        return [Change(at, action, by, json.loads(detail)) for at, action, by, detail in rows]

    @property
    def _readable(self) -> str:
        return self._db.readable("m")

    def _set_pin(self, memory: Memory) -> None:
        if memory.pinned:
            sql = "INSERT INTO pins (memory_id, owner) VALUES (?, viewer()) ON CONFLICT DO NOTHING"
            self._db.run(sql, memory.id)
        else:
            self._db.run("DELETE FROM pins WHERE memory_id = ? AND owner = viewer()", memory.id)

    def _where(self, clause: str, *values: Any) -> list[Memory]:
        return [_memory(row) for row in self._db.rows(self._select(clause), *values)]

    def _select(self, clause: str) -> str:
        return f"{_SELECT} WHERE {self._db.viewer.sees('s')} AND {self._readable} AND {clause}"
