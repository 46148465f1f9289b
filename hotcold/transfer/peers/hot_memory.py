"""hot-memory-mcp. Its audit log keeps the start of each deleted memory, and is never read."""

from collections.abc import Iterator

from hotcold.transfer.importer import Item
from hotcold.transfer.peers import values
from hotcold.transfer.peers.database import Database
from hotcold.transfer.peers.stream import Stream, each, relation_tags
from hotcold.transfer.peers.values import Row, text

NAME = "hot-memory-mcp"
_LINKS = "memory_relationships"


def matches(db: Database) -> bool:
    return {"content", "content_hash", "is_hot"} <= set(db.columns("memories"))


def read(db: Database) -> Iterator[Item]:
    stream = Stream(NAME)
    projects = values.folder_names(db.distinct("memories", "project_id"))
    db.prepare_lookup("memory_tags", "memory_id")
    db.prepare_lookup(_LINKS, "from_memory_id")

    def memory(row: Row) -> Row:
        key, project = row.get("id"), text(row.get("project_id"))
        tags = values.listed(db.lookup("memory_tags", "tag", "memory_id", key))
        tags += [f"category:{row['category']}"] if row.get("category") else []
        tags += relation_tags(db.lookup(_LINKS, "relation_type", "from_memory_id", key))
        fields = values.typed(row.get("memory_type"), tags) | {
            "created_at": values.utc(row.get("created_at")),
            "importance": values.importance(row.get("importance_score")),
            "trust": row.get("trust_score"),
            "pinned": bool(row.get("is_pinned")),
            "project": projects.get(project),
            "scope": "global" if "project_id" in row and not project else "project",
        }
        identity = (project, row.get("created_at"), row["content"])
        return stream.memory(key, row["content"], fields, identity)

    yield from each(db.rows("memories"), memory)
    for _, link in db.rows(_LINKS):
        stream.link(link.get("from_memory_id"), link.get("relation_type"), link.get("to_memory_id"))
    yield from stream.links()
