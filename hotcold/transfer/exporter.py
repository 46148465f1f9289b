"""Writes a store as a stream of records. Each refers only to records before it."""

from collections.abc import Callable, Iterator
from typing import Any

from hotcold.core.filters import Filters
from hotcold.core.model import STATUSES, Memory
from hotcold.core.times import iso
from hotcold.store.journal import Episode, Task
from hotcold.store.links import Link
from hotcold.store.scopes import Scope
from hotcold.store.store import Store

Line = dict[str, Any]

_OWNER_OF_THE_FILE = "owner"


def memory_record(memory: Memory) -> Line:
    """A memory as JSON, for exports and for `--json`."""
    fields = memory._asdict() | {"guard": memory.guard and memory.guard.as_dict()}
    del fields["scope_id"]
    for name in Memory._fields[Memory._fields.index("owner") :]:
        if not fields[name]:
            del fields[name]
    times = {"created_at": iso(memory.created_at), "updated_at": iso(memory.updated_at)}
    return {"id": None} | fields | times | {"id": memory.label}


def journal_record(item: Episode | Task) -> Line:
    fields = {k: iso(v) if k.endswith("_at") and v else v for k, v in item._asdict().items()}
    del fields["scope_id"]
    if not fields.get("owner", True):
        del fields["owner"]
    return fields | {"id": f"{'d' if isinstance(item, Task) else 'e'}{item.id}"}


def records(store: Store, scope_ids: list[int]) -> Iterator[Line]:
    """What is the exporter's own has no `owner`, and so becomes the importer's."""
    for record in _records(store, scope_ids):
        if record.get("record") in (None, "episode", "session"):
            owner = record.pop("owner", "")
            if owner != store.db.viewer.user:
                record["owner"] = owner or _OWNER_OF_THE_FILE
        yield record


def selected(store: Store, filters: Filters, keep: Callable[[Memory], bool]) -> Iterator[Line]:
    """To give to someone else: memories and the links between them, with no pins or ledger."""
    uids, named = dict[int, str](), set[int]()
    for memory in filter(keep, store.memories.each(filters)):
        if memory.scope_id not in named and (scope := store.scopes.get(memory.scope_id)).remote:
            yield {"record": "project", "project": scope.address, "remote": scope.remote}
        named.add(memory.scope_id)
        uids[memory.id] = memory.uid
        given = memory._replace(pinned=False, owner="", shared_as="", shared_version=0)
        yield memory_record(given if memory.is_talk else given._replace(session=None))
    for link in store.links.touching(uids):
        if link.from_id in uids and link.to_id in uids:
            yield _link_record(link, uids[link.from_id], uids[link.to_id])


def _link_record(link: Link, from_uid: str, to_uid: str) -> Line:
    ends = {"from": from_uid, "relation": link.relation, "to": to_uid}
    return {"record": "link", **ends, "created_at": iso(link.created_at)}


def _records(store: Store, scope_ids: list[int]) -> Iterator[Line]:
    everything = Filters(scope_ids, statuses=STATUSES)
    scopes = sorted(map(store.scopes.get, scope_ids), key=lambda s: (s.kind, s.name, s.address))
    for scope in scopes:
        if scope.remote:
            yield {"record": "project", "project": scope.address, "remote": scope.remote}
    yield from map(memory_record, store.memories.each(everything))
    for scope in scopes:
        if (clock := store.scopes.clock(scope.id)).worked_at:
            yield {"record": "clock", **_place(scope), **clock._asdict()}
    for scope in scopes:
        yield from _sessions(store, scope, scope_ids)
        yield from _journal(store, scope, scope_ids)
    for memory in store.memories.each(everything):
        yield from _attached(store, memory, scope_ids)
    for scope in scopes:
        for mark in store.forgotten.of_scopes([scope.id]):
            yield {
                "record": "forgotten",
                **_place(scope),
                "digest": mark.digest,
                "at": iso(mark.at),
            }


def _place(scope: Scope) -> Line:
    name = {"project": scope.address, "agent": scope.name}.get(scope.kind)
    return {"scope": scope.kind, **({scope.kind: name} if name else {})}


def _sessions(store: Store, scope: Scope, scope_ids: list[int]) -> Iterator[Line]:
    for session in store.sessions.of_scope(scope.id):
        yield {
            "record": "session",
            "session": session.key,
            **_place(scope),
            "started_at": iso(session.started_at),
            "seen_at": iso(session.seen_at),
            "tick": session.tick,
            "branch": session.branch,
            "host": session.host,
            "files": session.files,
            "owner": session.owner,
        }
        entries = store.ledger.of_sessions([session.id])
        uids = store.memories.uids((entry.memory_id for entry in entries), scope_ids)
        for entry in entries:
            if entry.memory_id in uids:
                yield {
                    "record": "ledger",
                    "session": session.key,
                    "memory": uids[entry.memory_id],
                    "kind": entry.kind,
                    "at": iso(entry.at),
                    "chars": entry.chars,
                }


def _journal(store: Store, scope: Scope, scope_ids: list[int]) -> Iterator[Line]:
    if (mode := store.scopes.mode(scope.id)) != "on":
        yield {"record": "switch", **_place(scope), "mode": mode}
    episodes = sorted(store.journal.episodes(scope_id=scope.id), key=lambda episode: episode.id)
    for kind, items in (
        ("episode", episodes),
        ("deferred", store.journal.tasks(scope_id=scope.id)),
    ):
        for item in items:
            fields = journal_record(item)
            del fields["id"], fields["memory_id"]
            memory = store.memories.uids([item.memory_id or 0], scope_ids).get(item.memory_id or 0)
            yield {"record": kind, **_place(scope), **fields, "memory": memory}


def _attached(store: Store, memory: Memory, scope_ids: list[int]) -> Iterator[Line]:
    for change in store.memories.history(memory.id):
        yield {"record": "history", "memory": memory.uid, **change._asdict(), "at": iso(change.at)}
    for link in store.links.touching([memory.id]):
        if link.from_id == memory.id and (uid := store.memories.uids([link.to_id], scope_ids)):
            yield _link_record(link, memory.uid, uid[link.to_id])
    for usage in store.ledger.usages([memory.id]).values():
        fields = usage._replace(found_cold=bool(usage.found_cold))._asdict()
        yield {"record": "usage", "memory": memory.uid, **fields, "as_of": iso(memory.updated_at)}
