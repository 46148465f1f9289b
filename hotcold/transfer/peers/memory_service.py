"""mcp-memory-service, whose links name memories by the hash of their text."""

from collections.abc import Iterator

from hotcold.transfer.importer import Item
from hotcold.transfer.peers import values
from hotcold.transfer.peers.database import Database
from hotcold.transfer.peers.stream import Stream, each, omitted, relation_tags
from hotcold.transfer.peers.values import Row

NAME = "mcp-memory-service"
_LINKS = "memory_graph"


def matches(db: Database) -> bool:
    return {"content", "content_hash", "created_at_iso"} <= set(db.columns("memories"))


def read(db: Database) -> Iterator[Item]:
    stream = Stream(NAME)
    db.prepare_lookup(_LINKS, "source_hash")

    def memory(row: Row) -> Row:
        if row.get("deleted_at"):
            return omitted("deleted")
        key, metadata = row["content_hash"], values.mapping(row.get("metadata"))
        successor = row.get("superseded_by") or metadata.get("superseded_by")
        stream.link(successor, "supersedes", key)
        tags = [tag for tag in values.listed(row.get("tags")) if tag != "untagged"]
        tags += relation_tags(db.lookup(_LINKS, "relationship_type", "source_hash", key))
        fields = values.typed(row.get("memory_type"), tags) | {
            "created_at": row.get("created_at") or row["created_at_iso"],
            "updated_at": row.get("updated_at"),
            "importance": {"1": 4, "-1": 2}.get(values.text(metadata.get("user_rating"))),
            "status": "superseded" if successor else None,
        }
        return stream.memory(key, row["content"], fields)

    yield from each(db.rows("memories"), memory)
    for _, link in db.rows(_LINKS):
        stream.link(link.get("source_hash"), link.get("relationship_type"), link.get("target_hash"))
    yield from stream.links()
