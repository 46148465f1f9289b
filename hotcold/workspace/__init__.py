"""Who is asking, and from where: one project, perhaps an agent, and perhaps a session."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress

from hotcold.core import project as projects
from hotcold.core.errors import AccessError, InputError, NotFoundError
from hotcold.core.model import CHAT_PROJECT, PROJECT_MODES, IdLike, Memory, parse_id
from hotcold.core.paths import stamp
from hotcold.home.pauses import Switch
from hotcold.store.ledger import Entry
from hotcold.store.scopes import Scope
from hotcold.store.sessions import Session
from hotcold.store.store import Store
from hotcold.workspace.home import Home


class Workspace:
    """Made afresh for each request, so that it sees the settings and the time of that request."""

    def __init__(
        self,
        home: Home,
        *,
        source: str,
        project: str | projects.Project | None = None,
        folder: str | None = None,
        agent: str | None = None,
        session: str | None = None,
        host: str = "claude-code",
    ) -> None:
        self.home, self.host = home, host
        # Where the caller is working. A chat or a token's holder has no such place.
        self.folder = folder if source == "capture" else None
        self.settings, self.policy = home.configuration()
        self.viewer = home.viewer
        self.user = self.viewer.user
        self.source = source
        self.session = session
        self.now = round(home.clock(), 6)
        self.agent = (
            self.viewer.agent if self.viewer.by_token else agent or self.settings.agent or None
        )
        self._found: projects.Project | None = None
        self.captures_anywhere = self.settings.capture
        self._mode: str | None = None
        self._personal: dict[str, int] = {}
        self._superprojects: list[projects.Project] | None = None
        if isinstance(project, projects.Project):
            self.asked_for = project
        elif self.viewer.by_token:
            self.asked_for = self._granted((project or "").strip())
        elif name := (project or "").strip() or self.settings.project:
            self.asked_for = projects.named(name)
        else:
            self.folder = folder or os.getcwd()
            self.asked_for = projects.containing(self.folder, home.state)

    @property
    def store(self) -> Store:
        return self.home.store

    @property
    def project(self) -> projects.Project:
        """With its id if it is stored. One given by name gains any folder that the store knows."""
        if not self._found and (scope := self.store.scopes.find_project(self.asked_for)):
            known = self.asked_for if self.asked_for.root else self._opened(scope)
            self._found = known._replace(scope_id=scope.id)
        return self._found or self.asked_for

    def stored_session(self) -> Session | None:
        return self.store.sessions.find(self.session) if self.session else None

    def session_entries(self) -> list[Entry]:
        session = self.stored_session()
        return self.store.ledger.of_sessions([session.id]) if session else []

    def writing_here(self, *, durable: bool = True) -> AbstractContextManager[None]:
        """A write to this session and project, which need not wait for those to others.

        Any other scope must be given to `store.hold` before what is to change in it is read.
        """
        project_id = self.project_id()
        session = [f"session {self.user} {self.session}"] if self.session else []
        return self.store.write(
            durable=durable, parts=[*session, project_id] if project_id else None
        )

    def together(self) -> AbstractContextManager[None]:
        """Makes several use cases one transaction."""
        return self.store.write()

    def waiting(self, seconds: float) -> AbstractContextManager[None]:
        """Within it, a write gives up on a busy store after this long."""
        return self.store.db.waiting(seconds)

    def project_id(self) -> int | None:
        return self.project.scope_id

    def in_session(self, session: str | None) -> "Workspace":
        other = object.__new__(Workspace)
        vars(other).update(vars(self), session=session)
        return other

    def in_scope(self, scope_id: int) -> "Workspace":
        """A fresh workspace, in that scope if it is a project."""
        scope, other = self.store.scopes.get(scope_id), self.in_session(None)
        other.now = round(self.home.clock(), 6)
        if scope.kind == "project":
            other.asked_for = other._found = self._opened(scope)
            other.folder = other._superprojects = other._mode = None
        return other

    def beside(self, memory: Memory) -> "Workspace":
        """This workspace, or one in the memory's own project if that is another."""
        return self if memory.scope_id in self.scope_ids() else self.in_scope(memory.scope_id)

    @property
    def mode(self) -> str:
        """The strictest of its own and of those that it is inside."""
        if not self._mode:
            self._mode = max(self._own_mode(), self._local_mode(), key=PROJECT_MODES.index)
        return self._mode

    def _own_mode(self) -> str:
        """The stricter of the store's and this home's, which outlasts a restore or a new remote."""
        switch = self.store.scopes.switches().get(self.project_id())
        stored = switch or "on"
        if self.viewer.by_token:
            return stored
        local = self._switch(self.project) or Switch("on")
        # The same project may have been switched on from another machine.
        is_same_project = self.store.has_teammates and local.remote == (self.project.remote or "")
        is_stricter = PROJECT_MODES.index(stored) > PROJECT_MODES.index(local.mode)
        mode = local.mode
        if is_stricter or (is_same_project and switch):
            mode = stored
        if mode != local.mode or (mode != "on" and self.project.marker and not local.marker):
            with suppress(OSError):
                self.keep_mode(mode)
        return mode

    def _local_mode(self) -> str:
        """As far as can be told without the store. Switching on overrides an earlier outer off."""
        if self.viewer.by_token or not self.home.pauses.any_switched_off():
            return "on"
        own = self._switch(project := self._found or self.asked_for)
        outer = filter(None, map(self._switch, projects.enclosing(project)))
        holding = [s for s in outer if not own or own.mode != "on" or s.order > own.order]
        modes = [switch.mode for switch in (own, *holding) if switch]
        return max(modes, key=PROJECT_MODES.index, default="on")

    def _switch(self, project: projects.Project) -> Switch | None:
        return self.home.pauses.switch(self.user, project)

    @property
    def is_paused(self) -> bool:
        """Whether capture is off, as far as can be told without the store."""
        return not self.captures_anywhere or self._local_mode() != "on"

    def keep_mode(self, mode: str) -> None:
        self._mode = None
        self.home.pauses.set_switch(self.user, self._found or self.asked_for, mode)

    @property
    def capturing(self) -> bool:
        return self.captures_anywhere and self.mode == "on"

    def require_on(self, *, locally: bool = False) -> None:
        """`locally`, as far as can be told without the store."""
        if (self._local_mode() if locally else self.mode) == "off":
            raise InputError("hotcold is off in this project. `hotcold switch on` undoes that.")

    def stamp_of(self, path: str) -> str:
        """Changes when one of the project's files does. Empty if there is no such file."""
        return ":".join(map(str, stamp(os.path.join(self.project.checkout or "", path))))

    def stamp_of_head(self) -> str:
        """Changes with each commit, pull or switch of branch. Empty outside a repository."""
        git_dir = self.project.git_dir
        names = ("HEAD", "logs/HEAD", "reftable/tables.list", f"refs/heads/{self.project.branch}")
        return "/".join(self.stamp_of(f"{git_dir}/{name}") for name in names) if git_dir else ""

    def superproject_ids(self) -> list[int]:
        """Of the repositories that this one is a submodule of, unless they are switched off."""
        if self._superprojects is None:
            self._superprojects = projects.superprojects(self.project)
        found = filter(None, map(self.store.scopes.find_project, self._superprojects))
        return [
            s.id for s in found if s.id != self.project_id() and self.in_scope(s.id).mode != "off"
        ]

    def scope_ids(self, scope: str | None = None) -> list[int]:
        """The scopes that can be seen from here, or one of them, or `all` projects' too."""
        scopes = self.store.scopes
        if scope == "all":
            return [s.id for s in scopes.all() if s.kind != "agent" or s.name == self.agent]
        # A scope keeps its id once it exists, but one that is missing may be made at any time.
        if len(self._personal) < 1 + bool(self.agent):
            self._personal = scopes.personal(self.agent)
        found = {"project": self.project_id(), **self._personal}
        ids = [number for kind, number in found.items() if number and scope in (None, kind)]
        return ids if scope else ids + self.superproject_ids()

    def ensure_scope(self, scope: str) -> int:
        """Call inside a write."""
        if scope == "project":
            return self.store.scopes.ensure_project(self.asked_for)
        if scope == "global":
            return self.store.scopes.ensure("global")
        return self.store.scopes.ensure("agent", self.require_agent())

    def require_agent(self) -> str:
        if not self.agent:
            remedy = (
                "Use a token made with --agent." if self.viewer.by_token else "Set HOTCOLD_AGENT."
            )
            raise InputError(f"The agent scope needs an agent's name. {remedy}")
        return self.agent

    def visible(self, ids: Iterable[int]) -> dict[int, Memory]:
        """An id reaches into any project that the store lets it, but not another agent's notes."""
        found = self.store.memories.get(ids)
        return {n: memory for n, memory in found.items() if memory.agent in (None, self.agent)}

    def require(self, memory_id: IdLike) -> Memory:
        number = parse_id(memory_id)
        if not (memory := self.visible([number]).get(number)):
            raise NotFoundError(f"There is no memory m{number}.")
        return memory

    def may_inject(self, memory: Memory) -> bool:
        """A teammate's preference is found by `recall`, but is not obeyed unless it is pinned."""
        return memory.fit_to_inject and (memory.pinned or not memory.binds_another(self.user))

    def is_a_teammates(self, memory: Memory) -> bool:
        """In a SQLite file, what has no owner is the owner of the file's."""
        return memory.owner not in ("", self.user)

    def has_said(self, memory: Memory) -> bool:
        """Whether it comes from this session, which therefore has it in context already."""
        return bool(memory.session) and memory.session == self.session

    def _opened(self, scope: Scope) -> projects.Project:
        if scope.root and not self.viewer.by_token:
            there = projects.named(scope.root)
            # Its folder may by now hold another repository.
            if there.root == scope.root and (
                not there.checkout or self.store.scopes.find_project(there) == scope
            ):
                return there._replace(scope_id=scope.id)
        return projects.Project(scope.name, scope_id=scope.id)

    def _granted(self, name: str) -> projects.Project:
        """A token's holder is elsewhere, so nothing that they say is looked for on this disk."""
        scopes, granted = self.store.scopes, self.viewer.projects
        if granted is None:
            wanted = projects.afar(name or CHAT_PROJECT)
            found = scopes.find_project(wanted)
            if not found and projects.is_path(name):
                raise InputError(
                    "This server cannot see your folders. Give the project's name or git remote."
                )
            return self._opened(found) if found else wanted
        allowed = {s.id: s for s in scopes.all() if s.id in granted}
        first = next((allowed[number] for number in granted if number in allowed), None)
        if not (found := scopes.find_project(projects.afar(name)) if name else first):
            names = ", ".join(scope.name for scope in allowed.values())
            raise AccessError(f"This token is not for that project. Its projects: {names}.")
        return self._opened(found)
