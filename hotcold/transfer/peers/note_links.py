"""Resolves the links between notes, by any name that a note goes by."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hotcold.core.text import markdown
from hotcold.transfer.importer import Item
from hotcold.transfer.peers.stream import omitted
from hotcold.transfer.peers.values import Row, listed, text

# Auto memory puts a note's type before its name, and its links have it or lack it at will.
_TYPE = r"^(?:user|feedback|project|reference)-"


class Links:
    """A link goes from the section that holds it to the first section of its note."""

    def __init__(self) -> None:
        self._notes: dict[str, tuple[int, str]] = {}
        self._wanted: list[tuple[Path, str, str]] = []

    def add(self, file: Path, front: Row, memory: Row) -> None:
        parts = Path(os.path.abspath(file)).with_suffix("").parts
        paths = [os.path.join(*parts[start:]) for start in range(len(parts))]
        names = [text(front.get("name")), text(front.get("title")), *listed(front.get("aliases"))]
        loose = [re.sub(_TYPE, "", _plain(name)) for name in (file.stem, names[0])]
        for rank, some in enumerate((paths, names, loose)):
            for name in filter(None, map(_plain, some)):
                if name not in self._notes or rank < self._notes[name][0]:
                    self._notes[name] = rank, memory["uid"]
        self._wanted += [(file, memory["uid"], name) for name in markdown.links(memory["content"])]

    def records(self) -> Iterator[Item]:
        seen = set[tuple[str, str]]()
        for file, origin, name in self._wanted:
            place, plain = f"link from {file.name} to {name}", _plain(name)
            beside = _plain(os.path.abspath(file.parent / name.strip()))
            ways = (beside, plain.lstrip("/"), re.sub(_TYPE, "", plain))
            target = next((self._notes[way][1] for way in ways if way in self._notes), "")
            if target == origin or (origin, target or plain) in seen:
                continue
            seen.add((origin, target or plain))
            link = {"record": "link", "from": origin, "relation": "relates_to", "to": target}
            yield place, link if target else omitted("dangling link")


def _plain(name: str) -> str:
    from_top = name.strip().casefold().replace("\\", "/").rstrip("/").removesuffix(".md")
    return re.sub(r"[\s_-]+", "-", from_top)
