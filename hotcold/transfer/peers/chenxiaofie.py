"""chenxiaofie-memory-mcp, through the chromadb library."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from hotcold.core.errors import InputError
from hotcold.transfer.importer import Item
from hotcold.transfer.peers import libraries, values
from hotcold.transfer.peers.stream import Stream, each, omitted
from hotcold.transfer.peers.values import Row, listed

NAME = "chenxiaofie-memory-mcp"
FILE = "chroma.sqlite3"
_COLLECTIONS = ("user_memory", "project_memory")
_PAGE = 1000


def read(folder: Path) -> Iterator[Item]:
    return _items(folder.resolve(), libraries.load("chromadb", "chroma"))


def _items(folder: Path, chromadb: Any) -> Iterator[Item]:
    stream = Stream(NAME)
    in_project = folder.parts[-3:-1] == (".claude", "memory")
    project = {"project": str(folder.parents[2])} if in_project else {}
    with (
        tempfile.TemporaryDirectory(prefix="hotcold-", ignore_cleanup_errors=True) as copy,
        libraries.reading(folder, "chromadb"),
    ):
        # Chroma writes to a store as soon as it opens it, so the copy must be writable too.
        for file in filter(Path.is_file, folder.rglob("*")):
            (target := copy / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
        client = chromadb.PersistentClient(copy, chromadb.Settings(anonymized_telemetry=False))
        collections = [found for found in client.list_collections() if found.name in _COLLECTIONS]
        if not collections:
            raise InputError(
                f"{folder} is a Chroma database, but not {NAME}'s: it has no collection called"
                f" {' or '.join(_COLLECTIONS)}. Export its text as JSON Lines instead."
            )
        for collection in collections:
            place = {"scope": "global"} if collection.name == "user_memory" else project
            yield from each(_rows(collection), partial(_memory, stream, place))
    yield from _candidates(folder.parent / "pending_entities.json")
    yield from stream.links()


def _rows(collection: Any) -> Iterator[tuple[str, Row]]:
    for offset in count(0, _PAGE):
        page = collection.get(limit=_PAGE, offset=offset, include=["documents", "metadatas"])
        if not page["ids"]:
            return
        for key, document, metadata in zip(
            page["ids"], page["documents"], page["metadatas"], strict=True
        ):
            yield key, {**(metadata or {}), "id": key, "document": document}


def _memory(stream: Stream, place: Row, row: Row) -> Row:
    key = row["id"]
    stream.link(row.get("superseded_by"), "supersedes", key)
    for other in listed(row.get("related_ids")) + listed(row.get("episode_id")):
        stream.link(key, "relates_to", other)
    for entity in listed(row.get("entity_ids")):
        stream.link(entity, "relates_to", key)
    reason = f"Reason: {row['reason']}" if row.get("reason") else None
    fields = values.typed(row.get("type"), listed(row.get("tags"))) | {
        **place,
        "created_at": row.get("created_at"),
        "status": "superseded" if row.get("status") == "deprecated" else None,
    }
    return stream.memory(key, values.joined(row.get("title"), row["document"], reason), fields)


def _candidates(path: Path) -> Iterator[Item]:
    try:
        pending = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return  # They are only counted.
    for _ in pending if isinstance(pending, list) else ():
        yield path.name, omitted("unconfirmed")
