"""Memories and their history."""

import json
import math
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import length_hint
from typing import TYPE_CHECKING, Any, NamedTuple

from hotcold.filters import Filters
from hotcold.model import (
    APPROVED,
    DOCUMENT,
    HOST_LOADED_DOCUMENT,
    REPOSITORY,
    TALK_TYPES,
    Anchor,
    Record,
)
from hotcold.store import costs
from hotcold.store.database import Database, Row, listed
from hotcold.store.filters import condition
from hotcold.store.rows import insert, redacted

if TYPE_CHECKING:
    from hotcold.store.forgotten import Forgotten
    from hotcold.store.index import Index

_DERIVED = {
    "pinned": "EXISTS (SELECT 1 FROM pins WHERE memory_id = m.id AND owner = viewer())",
    "scope": "s.kind",
    "project": "CASE s.kind WHEN 'project' THEN coalesce(s.root, s.remote, s.name) END",
    "agent": "CASE s.kind WHEN 'agent' THEN s.name END",
}
_STORED = [field for field in Record._fields if field not in _DERIVED]
_SELECT = (
    f"SELECT {', '.join(_DERIVED.get(field, 'm.' + field) for field in Record._fields)}"
    " FROM memories m CROSS JOIN scopes s ON s.id = m.scope_id"
)
_ID, _TAGS, _FILES, _REF, _PINNED, _ANCHORS = map(
    Record._fields.index, ("id", "tags", "files", "ref", "pinned", "anchors")
)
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


def safe(memory: Record) -> Record:
    """A memory as it would be stored."""
    memory = memory._replace(**{f: redacted(v) for f in _STORED if (v := getattr(memory, f))})
    return memory._replace(anchors=tuple(map(Anchor._make, memory.anchors)))


def _normal(content: str) -> str:
    # Case matters in a flag or a name, such as -D, though not in a word.
    words = content.strip().rstrip(".。!").split()
    return " ".join([word.casefold() if word.rstrip(",;:.").isalpha() else word for word in words])


def _fingerprint(memory: Record) -> int:
    return zlib.crc32(_normal(memory.content).encode())


def _memory(row: Row) -> Record:
    fields = list(row)
    for position in (_TAGS, _FILES):
        fields[position] = () if row[position] == "[]" else tuple(json.loads(row[position]))
    fields[_REF] = None if row[_REF] == "null" else json.loads(row[_REF])
    fields[_ANCHORS] = (
        () if row[_ANCHORS] == "[]" else tuple(map(Anchor._make, json.loads(row[_ANCHORS])))
    )
    fields[_PINNED] = bool(row[_PINNED])
    return Record._make(fields)


def _ref(memory: Record) -> str:
    return json.dumps(memory.ref, ensure_ascii=False)


def _values(memory: Record) -> Row:
    encoded = {name: listed(getattr(memory, name)) for name in ("tags", "files", "anchors")}
    encoded["ref"] = _ref(memory)
    return (*(encoded.get(f) or getattr(memory, f) for f in _STORED), _fingerprint(memory))


class Memories:
    """Reads return only what the database's viewer may see."""

    def __init__(
        self, db: Database, index: "Callable[[], Index]", forgotten: "Callable[[], Forgotten]"
    ) -> None:
        self._db = db
        self._index, self._forgotten = index, forgotten

    def add(self, memories: Iterable[Record], *, deliberately: bool = False) -> list[Record]:
        """Store and index memories. One with no id gets the next; one with no uid gets one.

        One that was forgotten is left out, unless it is added `deliberately`. Each is stored before
        the next is asked for, so that an import can see its own repeats.
        """
        added, highest = list[Record](), 0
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
            self._index().add(added)
        return added

    def _not_forgotten(self, memories: Iterable[Record], deliberately: bool) -> Iterator[Record]:
        has_marks = None
        for memory in map(safe, memories):
            has_marks = self._forgotten().any() if has_marks is None else has_marks
            if has_marks and deliberately:
                self._forgotten().lift(memory)
            elif has_marks and self._forgotten().covers(memory):
                continue
            yield memory

    def replace(self, old: Record, new: Record) -> Record:
        new = safe(new)
        self._db.run(
            f"UPDATE memories SET ({', '.join(_STORED)}, fingerprint)"
            f" = ({'?, ' * len(_STORED)}?) WHERE id = ?",
            *_values(new),
            old.id,
        )
        if new.pinned != old.pinned:
            self._set_pin(new)
        self._index().update(old, new)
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

    def flagged(self, flag: str, scope_ids: list[int]) -> list[Record]:
        """The viewer's own, oldest first."""
        return self._where(
            "m.id IN (SELECT memory_id FROM flags WHERE flag = ?) AND +m.scope_id IN ?"
            " AND m.owner = viewer() ORDER BY m.id",
            *(flag, scope_ids),
        )

    def release(self, memory: Record) -> None:
        """Take it out of other users' pins and promotions."""
        for table in ("pins", "standing"):
            self._db.run(
                f"DELETE FROM {table} WHERE memory_id = ? AND owner != viewer()", memory.id
            )

    def delete(self, memories: Sequence[Record]) -> None:
        self.delete_unshown(memories)
        if memories:
            self._db.note_withdrawal()

    def delete_unshown(self, memories: Sequence[Record]) -> None:
        """For routine expiry, which must not cost an outage its last good block."""
        self._index().remove(memories)
        if memories:
            costs.keep(self._db, [memory.id for memory in memories])
        self._db.run_each("DELETE FROM memories WHERE id = ?", [(m.id,) for m in memories])

    def get(self, ids: Iterable[int]) -> dict[int, Record]:
        """The memories that exist among `ids`, in that order."""
        ids = list(ids)
        rows = self._db.rows_for(self._select("m.id IN ?"), ids, _ID)
        found = {row[_ID]: _memory(row) for row in rows}
        return {number: found[number] for number in ids if number in found}

    def existing(self, ids: Iterable[int]) -> list[int]:
        return [row[0] for row in self._db.rows_for("SELECT id FROM memories WHERE id IN ?", ids)]

    def uids(self, ids: Iterable[int], scope_ids: list[int]) -> dict[int, str]:
        sql = "SELECT id, uid FROM memories m WHERE id IN ? AND +m.scope_id IN ?"
        return dict(self._db.rows(f"{sql} AND {self._readable}", list(ids), list(scope_ids)))

    def by_uid(self, uid: str) -> Record | None:
        return next(iter(self._where("m.uid = ?", uid)), None)

    def same_text(self, memory: Record) -> Record | None:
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

    def copy_of(self, memory: Record) -> Record | None:
        """A stored memory with this text and ref, and with its time, session and author if any."""
        known = {name: getattr(memory, name) for name in ("created_at", "session", "author")}
        known = {name: value for name, value in known.items() if value}
        found = self._where(
            "m.id = (SELECT id FROM memories INDEXED BY memories_fingerprint"
            " WHERE fingerprint = ? AND scope_id = ? AND ref = ? AND content = ?"
            + "".join(f" AND {name} = ?" for name in known)
            + " LIMIT 1)",
            *(_fingerprint(memory), memory.scope_id, _ref(memory), memory.content, *known.values()),
        )
        return next(iter(found), None)

    def newest(self, filters: Filters, limit: int, offset: int = 0) -> list[Record]:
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

        found = chain(*self._db.gather(of_scope, filters.scope_ids))
        page = sorted(found, reverse=True)[offset : offset + limit]
        return list(self.get(number for _, number in page).values())

    def around(self, memory: Record, radius: int) -> list[Record]:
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
        before, after = self._db.gather(lambda side: self._where(side, *values), sides)
        return [*reversed(before), memory, *after]

    def said_after(self, turn: Record, limit: int) -> list[Record]:
        """The turns and the notes that its session went on to, in order."""
        return self._where(
            "m.session = ? AND (m.created_at, m.id) > (?, ?) AND +m.status = 'active'"
            " AND +m.memory_type != 'episodic' ORDER BY m.created_at, m.id LIMIT ?",
            *(turn.session, turn.created_at, turn.id, limit),
        )

    def exchange(self, session: str, at: float) -> list[Record]:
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

    def each(self, filters: Filters) -> Iterator[Record]:
        """In id order, a page at a time."""
        where, values = condition(self._db, filters, by_index=False)
        last = 0
        while page := self._where(
            f"m.id > ? AND {where} ORDER BY m.id LIMIT {_PAGE}", last, *values
        ):
            yield from page
            last = page[-1].id

    def everyones(self) -> Iterator[list[Record]]:
        """Pages of all that is stored, whoever may see it. Only for rebuilding the index."""
        last = 0
        while rows := self._db.rows(f"{_SELECT} WHERE m.id > ? ORDER BY m.id LIMIT 2000", last):
            yield (page := list(map(_memory, rows)))
            last = page[-1].id

    def about_files(self, filters: Filters, paths: Iterable[str], limit: int) -> list[Record]:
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
    ) -> list[Record]:
        """Memories of a type: the most important first, and then the newest."""
        clause = (
            "m.scope_id = ? AND m.memory_type = ? AND m.status = ?"
            " ORDER BY m.importance DESC, m.id DESC LIMIT ?"
        )
        found = chain(
            *self._db.gather(
                lambda n: self._where(clause, n, memory_type, status, limit), scope_ids
            )
        )
        return sorted(found, key=lambda memory: (-memory.importance, -memory.id))[:limit]

    def rules_for_files(self, scope_ids: list[int]) -> list[Record]:
        return self._where(
            "m.scope_id IN ? AND m.memory_type = 'preference' AND m.status = 'active'"
            " AND m.files != '[]' ORDER BY m.importance DESC, m.id DESC",
            scope_ids,
        )

    def files_named(self, scope_ids: list[int], types: Sequence[str]) -> dict[str, set[str]]:
        """For each of these types that any memory has, whatever its status, the files named."""
        sql = (
            "SELECT DISTINCT memory_type, files FROM memories"
            " WHERE scope_id IN ? AND memory_type IN ?"
        )
        named: dict[str, set[str]] = {}
        for memory_type, files in self._db.rows(sql, scope_ids, list(types)):
            named.setdefault(memory_type, set()).update(json.loads(files))
        return named

    def from_document(self, scope_id: int, path: str) -> list[Record]:
        return self._where(
            "m.id IN (SELECT memory_id FROM labels WHERE kind = 'file' AND value = ?)"
            " AND +m.scope_id = ? AND m.source IN (?, ?)",
            *(path, scope_id, DOCUMENT, HOST_LOADED_DOCUMENT),
        )

    def shared(self, scope_id: int | None) -> list[Record]:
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

    def expired_turns(self, before: float, limit: int) -> list[Record]:
        """The viewer's captured turns from before a time, which nobody has pinned or used."""
        return self._where(
            "m.source = 'capture' AND m.memory_type = 'conversation' AND m.owner = viewer()"
            f" AND m.updated_at < ? AND {_UNWANTED} ORDER BY m.updated_at LIMIT ?",
            before,
            limit,
        )

    def expired_episodes(self, before: float, limit: int) -> list[Record]:
        """The same for episodes that still quote someone."""
        return self._where(
            "m.id IN (SELECT memory_id FROM episodes WHERE owner = viewer() AND unquoted = 0"
            f" AND quotes_since < ?) AND m.updated_at < ? AND {_UNWANTED} ORDER BY m.id LIMIT ?",
            *(before, before, limit),
        )

    def unwanted(self, ids: Iterable[int]) -> list[Record]:
        return self._where(f"m.id IN ? AND {_UNWANTED}", list(ids))

    def pins(self, scope_ids: list[int]) -> list[Record]:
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

    def _set_pin(self, memory: Record) -> None:
        if memory.pinned:
            sql = "INSERT INTO pins (memory_id, owner) VALUES (?, viewer()) ON CONFLICT DO NOTHING"
            self._db.run(sql, memory.id)
        else:
            self._db.run("DELETE FROM pins WHERE memory_id = ? AND owner = viewer()", memory.id)

    def _where(self, clause: str, *values: Any) -> list[Record]:
        return [_memory(row) for row in self._db.rows(self._select(clause), *values)]

    def _select(self, clause: str) -> str:
        return f"{_SELECT} WHERE {self._db.viewer.sees('s')} AND {self._readable} AND {clause}"
