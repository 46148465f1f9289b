"""Reads another program's SQLite file, from a private copy.

Even a read-only connection leaves -shm and -wal files beside a database in WAL mode, and an
immutable one misses what is still in the log.
"""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import apsw

from hotcold.core.errors import InputError
from hotcold.transfer.peers.values import Row

_COPY_ATTEMPTS = 5


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        folder = tempfile.mkdtemp(prefix="hotcold-")
        self._opened: list[apsw.Connection] = []
        self.close = weakref.finalize(self, _discard, self._opened, folder)
        _copy(path.resolve(), copy := Path(folder, "copy.db"))
        self._opened.append(apsw.Connection(str(copy)))
        # Virtual tables are indexes, and some cannot be read without an extension.
        plain = "type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%' AND name NOT LIKE 'sqlite%'"
        self.tables: dict[str, list[str]] = {
            table: [name for (name,) in self._run("SELECT name FROM pragma_table_info(?)", table)]
            for (table,) in self._run(f"SELECT name FROM sqlite_master WHERE {plain}")
        }
        self._encoding = next(self._run("PRAGMA encoding"))[0]

    def columns(self, table: str) -> list[str]:
        return self.tables.get(table, [])

    def rows(self, table: str) -> Iterator[tuple[str, Row]]:
        """Each row with its place. A table that this version lacks has none."""
        if not (columns := self.columns(table)):
            return
        query = f"SELECT {', '.join(map(_as_bytes, columns))} FROM {_quoted(table)}"
        for position, values in enumerate(self._run(query), 1):
            row = dict(zip(map(str.lower, columns), map(self._decoded, values), strict=True))
            yield f"{table} row {row.get('id', position)}", row

    def distinct(self, table: str, column: str) -> list[Any]:
        if column not in self.columns(table):
            return []
        query = f"SELECT DISTINCT {_as_bytes(column)} FROM {_quoted(table)}"
        return [self._decoded(value) for (value,) in self._run(query)]

    def lookup(self, table: str, column: str, where: str, value: object) -> list[Any]:
        """One column of the rows in which another has this value."""
        if not {column, where} <= set(self.columns(table)):
            return []
        query = f"SELECT {_as_bytes(column)} FROM {_quoted(table)} WHERE {_quoted(where)} = ?"
        return [self._decoded(found) for (found,) in self._run(query, value)]

    def prepare_lookup(self, table: str, where: str) -> None:
        """Index the copy, or a lookup for each memory would scan the table each time."""
        if where in self.columns(table):
            name = _quoted(f"hotcold {table} {where}")
            list(self._run(f"CREATE INDEX {name} ON {_quoted(table)} ({_quoted(where)})"))

    def _decoded(self, value: object) -> object:
        if not isinstance(value, bytes):
            return value
        return value.decode(self._encoding, "surrogateescape")

    def _run(self, query: str, *values: Any) -> Iterator[tuple[Any, ...]]:
        try:
            yield from self._opened[0].execute(query, values)
        except apsw.Error as error:
            raise InputError(
                f"{self._path} is damaged or incomplete ({error}). Import a backup of it, or"
                " rebuild it with the sqlite3 command .recover."
            ) from error


def _copy(path: Path, copy: Path) -> None:
    """A database and its log agree only if neither changed while they were copied."""
    for _ in range(_COPY_ATTEMPTS):
        before = _stamps(path)
        for stale in copy.parent.iterdir():
            stale.unlink()
        try:
            for suffix in before:
                shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
            if _stamps(path) == before:
                return
        except FileNotFoundError:
            continue
    raise InputError(f"{path} keeps changing. Stop the program that writes it, and try again.")


def _stamps(path: Path) -> dict[str, tuple[int, int]]:
    files = {suffix: Path(f"{path}{suffix}") for suffix in ("", "-wal", "-journal")}
    stats = {suffix: file.stat() for suffix, file in files.items() if file.exists()}
    return {suffix: (stat.st_size, stat.st_mtime_ns) for suffix, stat in stats.items()}


def _discard(connections: list[apsw.Connection], folder: str) -> None:
    for connection in connections:
        connection.close(True)
    shutil.rmtree(folder, ignore_errors=True)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _as_bytes(column: str) -> str:
    """Text is decoded here, since one bad byte would otherwise end the whole query."""
    name = _quoted(column)
    return f"iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})"
