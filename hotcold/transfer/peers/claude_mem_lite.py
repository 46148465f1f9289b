"""claude-mem-lite: claude-mem's tables, with superseding, captured events and deferred work."""

from collections.abc import Iterator

from hotcold.core import model
from hotcold.transfer.importer import Item
from hotcold.transfer.peers import claude_mem, values
from hotcold.transfer.peers.database import Database
from hotcold.transfer.peers.stream import Stream, each, omitted
from hotcold.transfer.peers.values import Row, listed, text

NAME = "claude-mem-lite"
_IMPORTANCE = {"1": 2, "2": 3, "3": 4}
_HIDDEN, _PURGED = -1, -2
_RETIRED = ("superseded_at", "superseded_by", "compressed_into", "hidden_at")


def matches(db: Database) -> bool:
    marked = "schema_version" in db.tables or "lesson_learned" in db.columns("observations")
    return claude_mem.matches(db) and marked


def read(db: Database) -> Iterator[Item]:
    stream = Stream(NAME)
    projects = values.folder_names(claude_mem.project_names(db), "--")
    db.prepare_lookup("observation_files", "obs_id")

    def observation(row: Row) -> Row:
        key, absorber = row.get("id"), row.get("compressed_into")
        if absorber == _PURGED:
            return omitted("deleted")
        stream.link(row.get("superseded_by"), "supersedes", key)
        if absorber and absorber != _HIDDEN:
            stream.link(absorber, "supersedes", key)
        for other in listed(row.get("related_ids")):
            stream.link(key, "relates_to", other)
        content, fields = claude_mem.observation(row, projects)
        fields["files"] += listed(db.lookup("observation_files", "filename", "obs_id", key))
        fields["importance"] = _IMPORTANCE.get(text(row.get("importance")))
        fields["status"] = "superseded" if any(map(row.get, _RETIRED)) else None
        return stream.memory(key, content, fields)

    def event(row: Row) -> Row:
        key, successor = f"event {row.get('id')}", row.get("superseded_by_id")
        if successor:
            stream.link(f"event {successor}", "supersedes", key)
        fields = values.typed(row.get("event_type")) | {
            **claude_mem.origin(row, projects),
            "files": listed(row.get("file_paths")),
            "importance": _IMPORTANCE.get(text(row.get("importance"))),
            "status": "superseded" if successor or row.get("superseded_at_epoch") else None,
        }
        return stream.memory(key, values.joined(row.get("title"), row.get("body")), fields)

    yield from each(db.rows("observations"), observation)
    yield from each(db.rows("events"), event)
    yield from claude_mem.sessions(db, stream, projects)
    yield from each(db.rows("session_handoffs"), lambda _: omitted("session handoff"))
    for place, row in db.rows("deferred_work"):
        yield from _deferred(place, row, stream, claude_mem.origin(row, projects))
    yield from stream.links()


def _deferred(place: str, row: Row, stream: Stream, origin: Row) -> Iterator[Item]:
    key, files = f"deferred {row.get('id')}", ", ".join(listed(row.get("files")))
    parts = (text(row.get("title")), text(row.get("detail")), files)
    title = " - ".join(filter(None, parts))
    if len(title) > model.MAX_LABEL:
        # Deferred work here is one line, so a long description becomes a memory.
        fields = values.typed("project", ["deferred"]) | origin
        yield from each([(place, row)], lambda _: stream.memory(key, values.joined(*parts), fields))
        title = (parts[0] or title)[: model.MAX_LABEL]
    status = row.get("status") or "open"
    closed_at = row.get("closed_at_epoch") or origin["created_at"]
    task = {
        "record": "deferred",
        "uid": stream.uid("task", key, row.get("project"), origin["created_at"], parts[0]),
        "title": title,
        "status": status,
        "reason": text(row.get("drop_reason"))[: model.MAX_LABEL],
        "closed_at": None if status == "open" else closed_at,
        "memory": next(iter(stream.uids(row.get("closed_by_obs_id"))), None),
    }
    yield place, task | origin
