"""Builds one store's records: memories as they are read, and then the links between them."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

import apsw

from hotcold.core import model
from hotcold.core.errors import InputError
from hotcold.transfer.importer import Item
from hotcold.transfer.peers.values import Row, text


def omitted(reason: str) -> Row:
    return {"record": "omitted", "reason": reason}


def notice(said: str) -> Row:
    """For the user, about memories that went where they might not look."""
    return {"record": "notice", "text": said}


def each(rows: Iterable[tuple[str, Row]], convert: Callable[[Row], Row]) -> Iterator[Item]:
    """A row that cannot be read costs only itself."""
    for place, row in rows:
        try:
            yield place, convert(row)
        except InputError as error:
            yield place, error


class Stream:
    """A `key` is what the peer's own links call a record. Several memories may share one."""

    def __init__(self, service: str) -> None:
        self._service = service
        # A nameless database spills to disk, so memory stays flat however large the store is.
        self._db = apsw.Connection("")
        self._db.execute(
            "CREATE TABLE uids (key, uid); CREATE INDEX by_key ON uids (key);"
            " CREATE TABLE links (origin, relation, target, UNIQUE (origin, relation, target));"
            " BEGIN"
        )

    def uid(self, *identity: object) -> str:
        return hashlib.sha256(ascii((self._service, *identity)).encode()).hexdigest()[:32]

    def memory(
        self, key: object, content: object, fields: Row, identity: tuple[object, ...] = ()
    ) -> Row:
        """Row numbers recur in every store, so by default the time and text are in the uid too."""
        if not isinstance(content, str) or not content.strip():
            raise InputError("The record has no text.")
        if re.search("[\ud800-\udfff]", f"{content}{''.join(fields.get('tags', ()))}"):
            raise InputError("The record is not UTF-8 text.")
        uid = self.uid(key, *(identity or (fields.get("created_at"), content)))
        self._db.execute("INSERT INTO uids VALUES (?, ?)", (_key(key), uid))
        record = {"content": content, "uid": uid, "source": f"import:{self._service}", **fields}
        for name, limit in (("tags", model.MAX_TAGS), ("files", model.MAX_FILES)):
            record[name] = list(dict.fromkeys(fields.get(name, ())))[:limit]
        return {name: value for name, value in record.items() if value is not None}

    def uids(self, key: object) -> list[str]:
        rows = self._db.execute("SELECT uid FROM uids WHERE key = ? ORDER BY rowid", (_key(key),))
        return [uid for (uid,) in rows]

    def link(self, origin: object, relation: object, target: object) -> None:
        if text(origin) and text(target):
            link = (_key(origin), known_relation(relation) or "relates_to", _key(target))
            self._db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", link)

    def links(self) -> Iterator[Item]:
        """Ends the stream."""
        with closing(self._db) as db:
            for origin, relation, target in db.execute("SELECT * FROM links ORDER BY rowid"):
                place = f"link from {origin} to {target}"
                origins, targets = self.uids(origin), self.uids(target)
                if not origins or not targets or origin == target:
                    yield place, omitted("dangling link")
                    continue
                for uid in targets if relation == "supersedes" else targets[:1]:
                    link = {"from": origins[0], "relation": relation, "to": uid}
                    yield place, {"record": "link", **link}


def known_relation(name: object) -> str | None:
    spelt = re.sub(r"[\s-]+", "_", text(name).lower())
    if spelt in ("", "related", "related_to"):
        return "relates_to"
    return spelt if spelt in model.RELATIONS else None


def relation_tags(names: Iterable[object]) -> list[str]:
    """Keeps the names of relations that become plain `relates_to` links."""
    return [f"relation:{text(name)}" for name in names if not known_relation(name)]


def _key(key: object) -> str:
    return text(key).encode(errors="backslashreplace").decode()
