"""What was taken back, as digests: enough to know it again, and none of its text."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hotcold.core.model import HOST_LOADED_DOCUMENT, INSTALLED, Memory
from hotcold.core.paths import write_whole
from hotcold.core.text import hiding
from hotcold.store.database import Database, Row
from hotcold.store.rows import Verbatim, insert
from hotcold.store.sqlite.database import SqliteDatabase

# A record's `uid`, and its whole `text`.
UID, TEXT = "uid", "text"
# A sentence that capture and import must drop, and one that was `cut` from the record with a uid.
SAID, CUT = "sentence", "cut"
# Format 2's sentences, which it cut from all talk.
SAID_ANYWHERE = "said"
# A line of a document, and the name of a skill or of a shared note's file.
LINE, SECTION = "line", "section"
# The uid of an episode whose quotations were removed, and the uid or text of a rejected note.
QUOTES, REJECTED = "quotes", "rejected"


class Mark(NamedTuple):
    digest: str
    scope_id: int
    at: float


def plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。!")


def digest(kind: str, value: str) -> str:
    return hiding.digest(f"{kind} {plain(value)}", 8)


def digests_of(memory: Memory) -> list[str]:
    """Any of these shows that a memory was forgotten. A turn's words do not stand for a note's."""
    found = [digest(TEXT, memory.content), *of_shared_file(memory)]
    if memory.is_talk:
        found += of_sentence(memory.content)
    return found + of_skill(memory)


def liftable(memory: Memory) -> list[str]:
    """All that saving or approving it takes back."""
    by_uid = [digest(kind, memory.uid) for kind in (UID, QUOTES, REJECTED)]
    by_text = [*of_sentence(memory.content), digest(REJECTED, memory.content)]
    return [*digests_of(memory), *by_text, *by_uid]


def of_sentence(said: str) -> list[str]:
    return [digest(SAID, said), digest(SAID_ANYWHERE, said)]


def of_skill(memory: Memory) -> list[str]:
    """It is known by its name, since its description changes with each version."""
    is_skill = memory.source == HOST_LOADED_DOCUMENT and INSTALLED in memory.tags
    return [digest(SECTION, str(memory.ref))] if is_skill else []


def of_shared_file(memory: Memory) -> list[str]:
    """It hides the file's later texts too, and from this user alone."""
    return [digest(SECTION, f"{memory.owner}/{memory.shared_as}")] if memory.shared_as else []


class Forgotten:
    """A mark holds in its own scope. Where either scope is global, it holds in both."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, marks: Iterable[Mark]) -> None:
        rows = [mark._asdict() | {"digest": Verbatim(mark.digest)} for mark in marks]
        insert(self._db, "forgotten", rows, "ON CONFLICT DO NOTHING")
        if rows:
            self._changed()

    def any(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM forgotten LIMIT 1"))

    def among(self, digests: Iterable[str], scope_id: int | None) -> set[str]:
        """With no `scope_id`, in any scope."""
        digests = list(digests)
        where, values = self._holding_in(scope_id)
        sql = f"SELECT digest FROM forgotten WHERE digest IN ? AND {where}"
        return set(self._db.column(sql, digests, *values))

    def has_uid(self, uid: str, kind: str = UID) -> bool:
        return bool(uid and self.among([digest(kind, uid)], None))

    def has_in(self, value: str, scope_id: int, *, since: float) -> bool:
        sql = "SELECT 1 FROM forgotten WHERE digest = ? AND scope_id = ? AND at >= ?"
        return bool(self._db.value(sql, value, scope_id, since))

    def replace_all(self, marks: Iterable[Mark]) -> None:
        self._db.run("DELETE FROM forgotten")
        self.add(marks)

    def covers(self, memory: Memory) -> bool:
        where, values = self._holding_in(memory.scope_id)
        sql = (
            f"SELECT 1 FROM forgotten WHERE digest = ? AND {self._holding_in(None)[0]}"
            f" UNION ALL SELECT 1 FROM forgotten WHERE digest IN ? AND {where}"
        )
        by_uid = digest(UID, memory.uid) if memory.uid else ""
        return bool(self._db.rows(sql, by_uid, digests_of(memory), *values))

    def lift(self, memory: Memory) -> None:
        self.remove(liftable(memory), memory.scope_id)
        self.lift_uid(memory.uid)

    def lift_uid(self, uid: str) -> None:
        self.remove([digest(kind, uid) for kind in (UID, QUOTES, REJECTED)], None)

    def exchange(self, old: list[Row], new: list[Row]) -> None:
        """Rows of digest, scope and time."""
        if sorted(old) != sorted(new):
            sql = "DELETE FROM forgotten WHERE digest = ? AND scope_id = ?"
            self._db.run_each(sql, [row[:2] for row in old])
            self.add(map(Mark._make, new))
            self._changed()

    def purged(self) -> list[str]:
        """The marks of the values that were purged, which hold in every scope."""
        where, _ = self._holding_in(None)
        sql = f"SELECT digest FROM forgotten WHERE digest > ? AND {where}"
        return self._db.column(sql, hiding.PREFIX)

    def any_since(self, time: float) -> bool:
        where, _ = self._holding_in(None)
        return bool(self._db.value(f"SELECT 1 FROM forgotten WHERE at >= ? AND {where}", time))

    def of_scopes(self, scope_ids: Sequence[int]) -> list[Mark]:
        sql = "SELECT digest, scope_id, at FROM forgotten WHERE scope_id IN ? ORDER BY 2, 1"
        return list(map(Mark._make, self._db.rows(sql, list(scope_ids))))

    def remove(self, digests: list[str], scope_id: int | None) -> None:
        where, values = self._holding_in(scope_id)
        sql = f"DELETE FROM forgotten WHERE digest IN ? AND {where}"
        if self._db.changed(sql, digests, *values):
            self._changed()

    def _changed(self) -> None:
        if isinstance(self._db, SqliteDatabase):
            self._db.before_commit(self.save_copy)

    def save_copy(self) -> None:
        """Outside the file, so that a restore or a repair has them when the file is lost."""
        assert isinstance(self._db, SqliteDatabase)
        rows = self._db.rows(
            "SELECT kind, name, root, remote, digest, at, marker FROM forgotten f"
            " JOIN scopes s ON s.id = f.scope_id ORDER BY f.scope_id, digest"
        )
        write_whole(copy_beside(self._db.path), json.dumps(rows).encode())

    def _holding_in(self, scope_id: int | None) -> tuple[str, list[int]]:
        seen = self._db.viewer.reaches("forgotten.scope_id")
        if scope_id is None:
            return seen, []
        either = "EXISTS (SELECT 1 FROM scopes WHERE kind = 'global' AND id IN (scope_id, ?))"
        return f"{seen} AND (scope_id = ? OR {either})", [scope_id, scope_id]


def copy_beside(store_path: str) -> str:
    return os.path.join(os.path.dirname(store_path), "forgotten.json")
