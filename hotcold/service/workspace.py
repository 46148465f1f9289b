"""Who is asking, and from where: one project, perhaps an agent, and perhaps a session."""

import os
from collections.abc import Iterable

from hotcold import project as projects
from hotcold.errors import InputError, NotFoundError
from hotcold.model import IdLike, Memory, parse_id
from hotcold.service.home import Home, stamp
from hotcold.store.store import Store


class Workspace:
    """Made afresh for each request, so that it sees the settings and the time of that request."""

    def __init__(
        self,
        home: Home,
        *,
        source: str,
        project: str | None = None,
        folder: str | None = None,
        agent: str | None = None,
        session: str | None = None,
    ) -> None:
        self.home = home
        self.settings, self.policy = home.configuration()
        self.source = source
        self.agent = agent or self.settings.agent or None
        self.session = session
        self._project_id: int | None = None
        self.now = round(home.clock(), 6)
        name = (project or "").strip() or self.settings.project
        if name:
            self._project = projects.named(name)
        else:
            self._project = projects.containing(folder or os.getcwd())

    @property
    def store(self) -> Store:
        return self.home.store

    @property
    def project(self) -> projects.Project:
        """A project given by name gains its folder here, if the store knows one."""
        if not self._project.root and (found := self.store.scopes.find_project(self._project)):
            self._project = projects.named(found[1]) if found[1] else self._project
        return self._project

    def in_session(self, session: str | None) -> "Workspace":
        other = object.__new__(Workspace)
        vars(other).update(vars(self), session=session)
        return other

    def beside(self, memory: Memory) -> "Workspace":
        """This workspace, or one in the memory's own project if that is another."""
        if memory.scope_id in self.scope_ids():
            return self
        return Workspace(self.home, source=self.source, project=memory.project, agent=self.agent)

    def in_scope(self, scope_id: int) -> "Workspace":
        """A fresh workspace, in that scope if it is a project."""
        scope = self.store.scopes.get(scope_id)
        other = self.in_session(None)
        other.now = round(self.home.clock(), 6)
        if scope.kind == "project":
            other._project = (
                projects.named(scope.root) if scope.root else projects.Project(scope.name)
            )
            other._project_id = scope_id
        return other

    def project_id(self) -> int | None:
        if not self._project_id and (found := self.store.scopes.find_project(self._project)):
            self._project_id = found[0]
        return self._project_id

    @property
    def mode(self) -> str:
        return self.store.scopes.mode(self.project_id())

    @property
    def capturing(self) -> bool:
        return self.settings.capture and self.mode == "on"

    def stamp_of(self, path: str) -> str:
        """Changes when one of the project's files does. Empty if there is no such file."""
        return ":".join(map(str, stamp(os.path.join(self.project.checkout or "", path))))

    def scope_ids(self, scope: str | None = None) -> list[int]:
        """The scopes that can be seen from here, or one of them, or `all` projects' too."""
        scopes = self.store.scopes
        if scope == "all":
            return [s.id for s in scopes.all() if s.kind != "agent" or s.name == self.agent]
        found = {
            "project": self.project_id(),
            "global": scopes.find("global"),
            "agent": scopes.find("agent", self.agent) if self.agent else None,
        }
        return [number for kind, number in found.items() if number and scope in (None, kind)]

    def ensure_scope(self, scope: str) -> int:
        """Call inside a write."""
        if scope == "project":
            return self.store.scopes.ensure_project(self._project)
        if scope == "global":
            return self.store.scopes.ensure("global")
        if not self.agent:
            raise InputError("The agent scope needs an agent's name. Set HOTCOLD_AGENT.")
        return self.store.scopes.ensure("agent", self.agent)

    def visible(self, ids: Iterable[int]) -> dict[int, Memory]:
        """An id reaches into any project, but never into another agent's notes."""
        found = self.store.memories.get(ids)
        return {n: memory for n, memory in found.items() if memory.agent in (None, self.agent)}

    def require(self, memory_id: IdLike) -> Memory:
        number = parse_id(memory_id)
        if not (memory := self.visible([number]).get(number)):
            raise NotFoundError(f"There is no memory m{number}.")
        return memory
