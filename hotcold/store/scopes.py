"""Scopes: each project, and each user's global notes and agents. A memory is in one."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from hotcold.core import project as projects
from hotcold.core.errors import InputError
from hotcold.core.model import CHAT_PROJECT, Clock
from hotcold.core.project import Project, at_remote
from hotcold.store.database import Database

_UNPLACED = "root IS NULL AND remote IS NULL"


class Scope(NamedTuple):
    id: int
    kind: str
    name: str
    root: str | None
    remote: str | None
    memories: int
    open: bool
    marker: str
    landmark: str

    @property
    def address(self) -> str:
        """What tells a project from its namesakes."""
        return self.root or self.remote or self.name


class Scopes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def find(self, kind: str, name: str = "") -> int | None:
        found: int | None = self._db.value(
            "SELECT id FROM scopes WHERE kind = ? AND name = ? AND owner = viewer()", kind, name
        )
        return found

    def personal(self, agent: str | None) -> dict[str, int]:
        """The viewer's global scope and this agent's, by kind, where they exist."""
        sql = (
            "SELECT kind, id FROM scopes WHERE owner = viewer()"
            " AND (kind = 'global' OR kind = 'agent' AND name = ?) ORDER BY kind DESC"
        )
        return dict(self._db.rows(sql, agent or ""))

    def ensure(self, kind: str, name: str = "") -> int:
        sql = "INSERT INTO scopes (kind, name, owner) VALUES (?, ?, viewer()) RETURNING id"
        return self.find(kind, name) or int(self._db.value(sql, kind, name))

    def find_project(self, project: Project) -> Scope | None:
        """A bare name means the one project of that name."""
        if project.scope_id:
            return self.get(project.scope_id)
        if project.root and not (self._db.is_multi_user and project.remote):
            return self._of_folder(project) or self._without_folder(project)
        if project.remote:
            return self._without_folder(project)
        if project.name == CHAT_PROJECT:
            return self._first(f"{_UNPLACED} AND name = ?", project.name)
        found = self._where("kind = 'project' AND (name = ? OR remote = ?)", *[project.name] * 2)
        found = [scope for scope in found if scope.address == project.name] or found
        if len(found) > 1:
            places = ", ".join(sorted(scope.address for scope in found))
            raise InputError(f"Several projects are called {project.name}. Name one of: {places}")
        return found[0] if found else None

    def ensure_project(self, project: Project) -> int:
        """One with a remote, or with only a name, is open to everyone. That never changes later."""
        name, root, remote = project.name, project.root, project.remote
        if self._db.is_multi_user and remote:
            name, root = at_remote(remote).name, None
        if not (found := self.find_project(project)):
            sql = "INSERT INTO scopes (kind, name, owner, open) VALUES ('project', ?, viewer(), ?)"
            is_open = bool(remote) or not (root or name == CHAT_PROJECT)
            found = self.get(self._db.value(f"{sql} RETURNING id", name, is_open))
        placed = found._replace(root=found.root or root, remote=found.remote or remote)
        if root and project.checkout and project.marker and not project.scope_id:
            if found.root and found.root != root and not _is_in_place(found):
                placed = placed._replace(name=name, root=root)
            landmark = found.landmark or projects.landmark(project)
            placed = placed._replace(
                remote=remote or found.remote, marker=project.marker, landmark=landmark
            )
        if placed != found:
            self._save(placed)
        if project.checkout and not project.scope_id:
            self.note_places(found.id, [project.checkout, *filter(None, [project.root])])
        return found.id

    def note_places(self, scope_id: int, folders: list[str]) -> None:
        self._db.run_each(
            "INSERT INTO places (folder, owner, scope_id) VALUES (?, viewer(), ?)"
            " ON CONFLICT DO NOTHING",
            [(folder, scope_id) for folder in dict.fromkeys(folders)],
        )

    def once_in(self, folder: str) -> list[tuple[Scope, str]]:
        """The repositories that have been checked out at or above it, and where: nearest first."""
        rows = self._db.rows(
            "SELECT scope_id, folder FROM places WHERE folder IN ? AND owner = viewer()"
            " ORDER BY length(folder) DESC, scope_id DESC",
            [folder, *projects.parents(folder)],
        )
        found = [(self.get(scope_id), place) for scope_id, place in rows]
        return [(s, place) for s, place in found if s.marker or s.remote or place == folder]

    def dissolve(self, old: int, new: int) -> None:
        """Give all but a project's memories to another, as long ago on that one's clock."""
        theirs, ours = self.clock(old), self.clock(new)
        ticks, days = ours.sessions - theirs.sessions, ours.work_days - theirs.work_days
        moves: dict[str, dict[str, float]] = {
            "usage": {"first_tick": ticks, "last_tick": ticks, "last_work_day": days},
            "standing": {"grace_tick": ticks},
            "sessions": {"tick": ticks},
            **{table: {} for table in ("episodes", "tasks", "jobs")},
        }
        for table, shifts in moves.items():
            moved = "".join(f", {column} = {column} + ?" for column in shifts)
            sql = f"UPDATE {table} SET scope_id = ?{moved} WHERE scope_id = ?"
            self._db.run(sql, new, *shifts.values(), old)
        self.set_clock(new, ours._replace(volume=ours.volume + theirs.volume))
        self._db.run(
            "INSERT INTO switches (scope_id, owner, mode)"
            " SELECT ?, owner, mode FROM switches WHERE scope_id = ? ON CONFLICT DO NOTHING",
            *(new, old),
        )
        self._db.run(
            "INSERT INTO forgotten (digest, scope_id, at)"
            " SELECT digest, ?, at FROM forgotten WHERE scope_id = ? ON CONFLICT DO NOTHING",
            *(new, old),
        )
        self.note_places(new, self._db.column("SELECT folder FROM places WHERE scope_id = ?", old))
        for table, column in (
            ("forgotten", "scope_id"),
            ("switches", "scope_id"),
            ("documents_read", "scope_id"),
            ("scopes", "id"),
        ):
            self._db.run(f"DELETE FROM {table} WHERE {column} = ?", old)
        self._db.note_withdrawal()

    def get(self, scope_id: int) -> Scope:
        return self._where("id = ?", scope_id)[0]

    def all(self) -> list[Scope]:
        """Those that the viewer may see, most recently worked in first."""
        return self._where("TRUE", order="worked_at DESC, id")

    def projects(self) -> list[Scope]:
        return [scope for scope in self.all() if scope.kind == "project"]

    def clocks(self, scope_ids: Iterable[int]) -> dict[int, Clock]:
        sql = f"SELECT id, {', '.join(Clock._fields)} FROM scopes WHERE id IN ?"
        return {row[0]: Clock(*row[1:]) for row in self._db.rows_for(sql, scope_ids)}

    def clock(self, scope_id: int) -> Clock:
        return self.clocks([scope_id])[scope_id]

    def set_clock(self, scope_id: int, clock: Clock) -> None:
        sql = f"UPDATE scopes SET ({', '.join(Clock._fields)}) = (?, ?, ?, ?) WHERE id = ?"
        self._db.run(sql, *clock, scope_id)

    def pruned_before(self, scope_id: int | None) -> float:
        return self._db.value("SELECT pruned_before FROM scopes WHERE id = ?", scope_id) or 0.0

    def mode(self, scope_id: int | None) -> str:
        return self.switches().get(scope_id, "on")

    def switches(self) -> dict[int | None, str]:
        return dict(self._db.rows("SELECT scope_id, mode FROM switches WHERE owner = viewer()"))

    def set_mode(self, scope_id: int, mode: str) -> None:
        self._db.run(
            "INSERT INTO switches (scope_id, owner, mode) VALUES (?, viewer(), ?)"
            " ON CONFLICT (scope_id, owner) DO UPDATE SET mode = excluded.mode",
            scope_id,
            mode,
        )
        self._db.note_withdrawal()

    def share_talk(self, scope_id: int, *, shared: bool) -> None:
        self._db.run("DELETE FROM talk_shared WHERE scope_id = ? AND owner = viewer()", scope_id)
        if shared:
            self._db.run("INSERT INTO talk_shared (scope_id, owner) VALUES (?, viewer())", scope_id)

    def documents_read(self, scope_id: int | None) -> dict[str, str]:
        """Each document's stamp when it was last read on this machine."""
        sql = "SELECT path, stamp FROM documents_read WHERE scope_id = ? AND place = ?"
        return dict(self._db.rows(sql, scope_id, self._db.viewer.place))

    def note_document(self, scope_id: int, path: str, stamp: str) -> None:
        self._db.run(
            "INSERT INTO documents_read (scope_id, place, path, stamp) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (scope_id, place, path) DO UPDATE SET stamp = excluded.stamp",
            *(scope_id, self._db.viewer.place, path, stamp),
        )

    def forget_documents(self, scope_id: int) -> None:
        self._db.run("DELETE FROM documents_read WHERE scope_id = ?", scope_id)

    def _of_folder(self, project: Project) -> Scope | None:
        """Its repository's project, wherever that was before. For a plain folder, its path's."""
        here = self._first("root = ?", project.root)
        if here and here.marker == project.marker:
            return here
        if not project.marker:
            # A folder that has gone keeps its project, but a new one in its place is another.
            return None if os.path.isdir(project.checkout or "") else here
        others = self._where("marker != '' AND owner = viewer()", order="worked_at DESC, id")
        for scope in others:
            if scope.marker == project.marker and (project.born or not _is_in_place(scope)):
                return scope
        if here and not here.marker and here.remote in (None, project.remote or here.remote):
            return here
        # Two clones that both exist stay two projects: one may only have begun as the other.
        left = [s for s in others if s != here and _has_left(s)]
        return _copy_among([*filter(None, [here]), *left], project)

    def _without_folder(self, project: Project) -> Scope | None:
        by_remote = self._first("remote = ?", project.remote) if project.remote else None
        if self._db.is_multi_user:
            # Nothing else is guessed at, since a wrong guess would show notes to other people.
            return by_remote
        if project.root and by_remote:
            by_remote = self._first("remote = ? AND root IS NULL", project.remote)
        # A new folder takes over a project that has none, such as one begun in a chat.
        return by_remote or self._first(f"{_UNPLACED} AND open = 1 AND name = ?", project.name)

    def _save(self, scope: Scope) -> None:
        """A project whose folder now holds another keeps its memories, under an address apart."""
        for other in self._where("root = ? AND owner = viewer() AND id != ?", scope.root, scope.id):
            sql = "UPDATE scopes SET root = ?, name = ? WHERE id = ?"
            names = (f"{name} (former {other.id})" for name in (other.root, other.name))
            self._db.run(sql, *names, other.id)
        self._db.run(
            "UPDATE scopes SET (name, root, remote, marker, landmark) = (?, ?, ?, ?, ?)"
            " WHERE id = ?",
            *(scope.name, scope.root, scope.remote, scope.marker, scope.landmark, scope.id),
        )

    def _first(self, clause: str, *values: Any) -> Scope | None:
        return next(iter(self._where(f"kind = 'project' AND {clause}", *values)), None)

    def _where(self, clause: str, *values: Any, order: str = "id") -> list[Scope]:
        rows = self._db.rows(
            "SELECT id, kind, name, root, remote, documents, open, marker, landmark FROM scopes"
            f" WHERE {clause} AND {self._db.viewer.sees('scopes')} ORDER BY {order}",
            *values,
        )
        return [Scope(*row) for row in rows]


def _is_in_place(scope: Scope) -> bool:
    there = projects.named(scope.root or scope.name)
    return there.root == scope.root and bool(there.marker and _copy_among([scope], there))


def _has_left(scope: Scope) -> bool:
    """One whose parent folder is missing too may only be on a disk that is not mounted."""
    return os.path.isdir(os.path.dirname(scope.root or "")) and not _is_in_place(scope)


def _copy_among(scopes: list[Scope], project: Project) -> Scope | None:
    """The first that this repository is a clone or a copy of."""
    inode, _, birth = project.marker.partition(":")
    unsure = [s for s in scopes if s.marker != project.marker and not (s.remote and project.remote)]
    known = projects.commits_among(project, [s.landmark for s in unsure if s.landmark])
    for scope in scopes:
        its_inode, _, its_birth = scope.marker.partition(":")
        if scope not in unsure:
            is_copy = scope.marker == project.marker or scope.remote == project.remote
        elif scope.landmark:
            is_copy = scope.landmark in known
        else:
            is_undated = "0" in (birth, its_birth)
            is_alike = its_inode == inode if is_undated else its_birth == birth
            is_copy = is_alike and scope.root == project.root
        if is_copy:
            return scope
    return None
