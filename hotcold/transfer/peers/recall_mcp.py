"""recall-mcp. Its schema is not published, so the table and columns are found by their names."""

from collections.abc import Iterator

from hotcold.transfer.importer import Item
from hotcold.transfer.peers import values
from hotcold.transfer.peers.database import Database
from hotcold.transfer.peers.stream import Stream, each, omitted
from hotcold.transfer.peers.values import Row

NAME = "recall-mcp"
_SPELLINGS = {
    "id": ("id", "uuid", "memoryid"),
    "content": ("content", "text", "memory", "body", "note", "fact"),
    "tags": ("tags", "tagsjson", "tag", "labels"),
    "importance": ("importance", "priority"),
    "created": ("createdat", "created", "savedat", "saved", "timestamp"),
    "updated": ("updatedat", "updated", "modifiedat", "modified"),
    "deleted": ("deletedat", "deleted", "isdeleted"),
}


def matches(db: Database) -> bool:
    return _table(db) is not None


def read(db: Database) -> Iterator[Item]:
    stream, table = Stream(NAME), _table(db) or ""
    columns = _columns(db, table)

    def memory(found: Row) -> Row:
        row = {role: found[column] for role, column in columns.items()}
        if row.get("deleted"):
            return omitted("deleted")
        fields = {
            "tags": values.listed(row.get("tags")),
            "importance": row["importance"],
            "created_at": values.utc(row["created"]),
            "updated_at": values.utc(row.get("updated")),
        }
        return stream.memory(row.get("id"), row["content"], fields)

    yield from each(db.rows(table), memory)
    yield from stream.links()


def _table(db: Database) -> str | None:
    """Text alone is not enough, or any program's database would pass for this one."""
    for table in sorted(db.tables, key=lambda name: "memor" not in name.lower()):
        columns = _columns(db, table)
        likely = "memor" in table.lower() or columns.get("importance") == "importance"
        if likely and {"content", "importance", "created"} <= columns.keys():
            return table
    return None


def _columns(db: Database, table: str) -> dict[str, str]:
    present = {name.lower().replace("_", ""): name.lower() for name in db.columns(table)}
    found = {
        role: [present[n] for n in names if n in present] for role, names in _SPELLINGS.items()
    }
    return {role: names[0] for role, names in found.items() if names}
