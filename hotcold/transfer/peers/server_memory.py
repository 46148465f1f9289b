"""@modelcontextprotocol/server-memory: a graph, in which each observation becomes a memory."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from hotcold.core.errors import InputError
from hotcold.transfer import jsonl
from hotcold.transfer.importer import Item
from hotcold.transfer.peers import values
from hotcold.transfer.peers.stream import Stream, each, known_relation
from hotcold.transfer.peers.values import Row, text

NAME = "server-memory"
_LINES_TO_TRY = 20


def matches(path: Path) -> bool:
    with path.open("rb") as file, suppress(InputError):
        for _, line in islice(jsonl.objects(file, arrays=True), _LINES_TO_TRY):
            if isinstance(line, dict):
                is_ours = line.get("type") in ("entity", "relation") or _is_graph(line)
                return is_ours and "content" not in line
    return False


def read(path: Path) -> Iterator[Item]:
    stream = Stream(NAME)
    # With no ids or times, only its place tells one store from another.
    store = str(path.resolve())

    def memory(row: Row) -> Row:
        return stream.memory(row["key"], row["content"], row["fields"], (store, row["content"]))

    with path.open("rb") as file:
        for place, line in _lines(file):
            try:
                if isinstance(line, InputError):
                    raise line
                rows = _rows(line, stream)
            except InputError as error:
                yield place, error
            else:
                yield from each(((place, row) for row in rows), memory)
    yield from stream.links()


def _lines(file: BinaryIO) -> Iterator[Item]:
    for number, line in jsonl.objects(file, arrays=True):
        if isinstance(line, InputError) or not _is_graph(line):
            yield f"line {number}", line
            continue
        for kind, name in (("entity", "entities"), ("relation", "relations")):
            given = line.get(name) or []
            for position, one in enumerate(given if isinstance(given, list) else [given], 1):
                row = {"type": kind} | one if isinstance(one, dict) else {}
                yield f"{kind} {position}", jsonl.keyed(row)


def _is_graph(line: Row) -> bool:
    """The whole store as one object, as `read_graph` gives it."""
    return isinstance(line.get("entities"), list)


def _rows(line: Row, stream: Stream) -> list[Row]:
    if line.get("type") == "entity" and (name := text(line.get("name"))):
        fields = values.typed(line.get("entitytype"))
        # An observation often leaves out its subject, as in "Runs on port 8080".
        notes = [f"{name}: {note}" for note in values.listed(line.get("observations"), "\n")]
        notes = notes or [f"{name} ({text(line.get('entitytype')) or 'entity'})"]
        return [{"key": name, "content": note, "fields": fields} for note in dict.fromkeys(notes)]
    origin, relation, target = (text(line.get(key)) for key in ("from", "relationtype", "to"))
    if line.get("type") == "relation" and origin and target:
        stream.link(origin, relation, target)
        if known_relation(relation):
            return []
        # A free-text relation is a fact in itself, which a plain link would lose.
        content = f"{origin} {relation} {target}"
        return [{"key": None, "content": content, "fields": values.typed("relation")}]
    raise InputError("The line is neither an entity with a name nor a relation with two ends.")
