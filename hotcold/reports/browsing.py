"""What a person looks through: projects, the review queue, one memory, and the web of links.

None of it enters the ledger, since it is not the assistant that is being shown anything.
"""

import re
from typing import Any, NamedTuple

from hotcold.cold import graph
from hotcold.core.errors import NotFoundError
from hotcold.core.filters import Filters
from hotcold.core.model import STATUSES, IdLike, Memory
from hotcold.core.project import Project
from hotcold.notes import approval
from hotcold.notes.doubts import Doubts
from hotcold.reports import trends, why
from hotcold.store.links import Link
from hotcold.store.memories import Change
from hotcold.store.scopes import Scope
from hotcold.workspace import Workspace

MAX_NODES = 60
_MAX_LINKS = 120
# As many as can be taken in at a glance.
_FEW_LINKS = 16


class Listed(NamedTuple):
    """A project, by a name that no other has. One with nothing saved yet has no `id`."""

    id: int | None
    name: str
    memories: int


class Profile(NamedTuple):
    """`history` is newest first. `place` is what `why.explain` says."""

    memory: Memory
    doubts: list[str]
    place: dict[str, Any]
    history: list[Change]
    related: list[graph.Related]
    salience: list[trends.Score]


class LinkMap(NamedTuple):
    """`partial` says that there are more links than these. `depth` is how far they reach."""

    memories: dict[int, Memory]
    links: list[Link]
    partial: bool
    depth: int | None


def in_project(ws: Workspace, scope_id: int) -> Workspace:
    for scope in ws.store.scopes.projects():
        if scope.id == scope_id:
            return ws.in_scope(scope.id)
    raise NotFoundError("There is no such project in this store.")


def menu(ws: Workspace, start: Project) -> list[Listed]:
    """Every project, with its active memories counted, and `start` even if it is not stored."""
    scopes = projects(ws)
    active = ws.store.overview.count_active([scope.id for scope in scopes])
    known: list[tuple[int | None, str, str]] = [(s.id, s.name, s.address) for s in scopes]
    if not start.scope_id:
        known.insert(0, (None, start.name, start.root or start.remote or start.name))
    listed = []
    for number, name, address in known:
        others = [theirs for n, called, theirs in known if called == name and n != number]
        name = _telling_end(address, others) if others else name
        listed.append(Listed(number, name, active.get(number or 0, 0)))
    return listed


def _telling_end(address: str, others: list[str]) -> str:
    """The least of a path that tells it from the others, such as `work/shop`."""
    ends = (address[found.end() :] for found in re.finditer(r"[/\\]", address))
    telling = [end for end in ends if not any(other.endswith(end) for other in others)]
    return telling[-1] if telling else address


def count_waiting(ws: Workspace) -> int:
    """All that `review.pending` lists."""
    return len(approval.waiting(ws)) + ws.store.overview.count_candidates(ws.scope_ids())


def profile(ws: Workspace, memory_id: IdLike) -> Profile:
    with ws.store.read():
        memory = ws.require(memory_id)
        return Profile(
            memory,
            Doubts(ws.beside(memory)).of(memory),
            why.explain(ws, memory.id),
            ws.store.memories.history(memory.id)[::-1],
            graph.related(ws, [memory.id], everywhere=True),
            trends.salience_of(ws, memory),
        )


def link_map(ws: Workspace, centre: Memory | None = None, depth: int | None = None) -> LinkMap:
    """The links around one memory, by default as far as they are few, or else the newest."""
    with ws.store.read():
        if centre:
            walks = {
                n: graph.related(ws, [centre.id], n)
                for n in ([depth] if depth else range(1, graph.MAX_DEPTH + 1))
            }
            depth = max((n for n in walks if len(walks[n]) <= _FEW_LINKS), default=min(walks))
            near = {centre.id, *(found.memory.id for found in walks[depth])}
            around = ws.store.links.touching(near)
            # The links by which they were reached come first, so that a cut strands nothing.
            links = [found.link for found in walks[depth]]
            links += [k for k in around if k.from_id in near and k.to_id in near]
        else:
            around = links = ws.store.overview.latest_links(
                ws.project_id() or 0, ws.scope_ids(), _MAX_LINKS + 1
            )
        links = list(dict.fromkeys(links))[:_MAX_LINKS]
        known = ws.visible({end for link in links for end in (link.from_id, link.to_id)})
    memories: dict[int, Memory] = {}
    kept = []
    for link in links:
        ends = {link.from_id, link.to_id}
        if ends <= known.keys() and len(ends | memories.keys()) <= MAX_NODES:
            memories |= {end: known[end] for end in sorted(ends)}
            kept.append(link)
    return LinkMap(memories, kept, len(kept) < len(around), depth)


def projects(ws: Workspace) -> list[Scope]:
    return ws.store.scopes.projects()


def newest(ws: Workspace, limit: int) -> list[Memory]:
    """Of any status."""
    return ws.store.memories.newest(Filters(ws.scope_ids(), statuses=STATUSES), limit)


def highest_id(ws: Workspace) -> int:
    return ws.store.memories.highest_id()
