"""Tells which service wrote a file or folder, by what it holds."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from hotcold.core.errors import InputError
from hotcold.transfer.importer import Item
from hotcold.transfer.peers import (
    auto_memory,
    chenxiaofie,
    claude_mem,
    claude_mem_lite,
    hot_memory,
    lancedb_pro,
    memory_service,
    notes,
    recall_mcp,
    server_memory,
)
from hotcold.transfer.peers.database import Database

# The more particular come first: claude-mem-lite has all of claude-mem's marks.
_SQLITE_PEERS = (hot_memory, memory_service, claude_mem_lite, claude_mem, recall_mcp)
_STORE_FILES = (
    "memory.db",
    "sqlite_vec.db",
    "claude-mem.db",
    "claude-mem-lite.db",
    "memories.db",
    "memory.jsonl",
    "memory.json",
    chenxiaofie.FILE,
    f"user_db/{chenxiaofie.FILE}",
    f"project_db/{chenxiaofie.FILE}",
)
_REMEDY = "docs/reference.md lists the stores that can be read; export any other as JSON Lines."


class Source(NamedTuple):
    name: str
    items: Iterator[Item]


def recognise(path: Path, met: notes.Met = lambda uid, said: False) -> Source | None:
    """None means hotcold's own JSON Lines. A pipe is not looked into, as that would drain it."""
    with _readable(path):
        source = (
            _folder(path, met) if path.is_dir() else _file(path, met) if path.is_file() else None
        )
    return source and Source(source.name, _guarded(path, source.items))


def _file(path: Path, met: notes.Met) -> Source | None:
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        return None
    if path.name == chenxiaofie.FILE:
        return Source(chenxiaofie.NAME, chenxiaofie.read(path.parent))
    if start == b"SQLite format 3\0":
        return _sqlite(path)
    if notes.is_note(path.name):
        return Source(notes.NAME, notes.read(path, met))
    if server_memory.matches(path):
        return Source(server_memory.NAME, server_memory.read(path))
    if path.suffix.lower() in (".db", ".sqlite", ".sqlite3") and b"{" not in start:
        raise InputError(f"{path} is not a SQLite file. If it is damaged, import a backup of it.")
    return None


def _sqlite(path: Path) -> Source:
    db = Database(path)
    for peer in _SQLITE_PEERS:
        if peer.matches(db):
            return Source(peer.NAME, _then_close(db, peer.read(db)))
    db.close()
    tables = ", ".join(list(db.tables)[:8]) or "none"
    raise InputError(f"{path} is a SQLite file of no known service (tables: {tables}). {_REMEDY}")


def _folder(path: Path, met: notes.Met) -> Source:
    for folder in (path, path.parent) if path.name == lancedb_pro.TABLE else (path,):
        if (folder / lancedb_pro.TABLE).is_dir():
            return Source(lancedb_pro.NAME, lancedb_pro.read(folder))
    stores = [name for name in _STORE_FILES if (path / name).is_file()]
    if len(stores) > 1:
        raise InputError(f"{path} holds several stores: {', '.join(stores)}. Name one of them.")
    if stores and (source := _file(path / stores[0], met)):
        return source
    if found := auto_memory.folders(path):
        return Source(auto_memory.NAME, auto_memory.read(found, met))
    if next(notes.files(path), None):
        return Source(notes.NAME, notes.read(path, met))
    raise InputError(f"{path} holds no known store and no Markdown files. {_REMEDY}")


def _then_close(db: Database, items: Iterator[Item]) -> Iterator[Item]:
    with closing(db):
        yield from items


def _guarded(path: Path, items: Iterator[Item]) -> Iterator[Item]:
    with _readable(path):
        yield from items


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}. Check its permissions, and the free space"
            " for temporary files."
        ) from error
