"""Scopes: each project, the user's global notes and each agent's own. A memory is in one."""

from collections.abc import Iterable
from typing import NamedTuple

from hotcold.errors import InputError
from hotcold.model import Clock
from hotcold.project import Project
from hotcold.store.database import Database, listed

_SELECT = "SELECT id, kind, name, root, documents FROM scopes"


class Scope(NamedTuple):
    id: int
    kind: str
    name: str
    root: str | None
    memories: int


class Scopes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def find(self, kind: str, name: str = "") -> int | None:
        found: int | None = self._db.value(
            "SELECT id FROM scopes WHERE kind = ? AND name = ? AND root IS NULL", kind, name
        )
        return found

    def ensure(self, kind: str, name: str = "") -> int:
        return self.find(kind, name) or self._insert(kind, name, None)

    def find_project(self, project: Project) -> tuple[int, str | None] | None:
        """Return the scope's id and its folder.

        A bare name means the one folder of that name. A folder not seen before takes over a
        project that so far has only its name, so notes made in a chat host are found there.
        """
        if project.root:
            rows = self._db.rows(
                "SELECT id, root FROM scopes WHERE root = ?"
                " OR (kind = 'project' AND name = ? AND root IS NULL) ORDER BY root IS NULL",
                project.root,
                project.name,
            )[:1]
        else:
            rows = self._db.rows(
                "SELECT id, root FROM scopes WHERE kind = 'project' AND name = ?", project.name
            )
        if len(rows) > 1:
            folders = ", ".join(sorted(root for _, root in rows))
            raise InputError(f"Several projects are called {project.name}. Name one of: {folders}")
        return (rows[0][0], rows[0][1]) if rows else None

    def ensure_project(self, project: Project) -> int:
        found = self.find_project(project)
        if not found:
            return self._insert("project", project.name, project.root)
        if project.root and not found[1]:
            self._db.run("UPDATE scopes SET root = ? WHERE id = ?", project.root, found[0])
        return found[0]

    def get(self, scope_id: int) -> Scope:
        return Scope(*self._db.rows(f"{_SELECT} WHERE id = ?", scope_id)[0])

    def all(self) -> list[Scope]:
        """Most recently worked in first."""
        return [Scope(*row) for row in self._db.rows(f"{_SELECT} ORDER BY worked_at DESC, id")]

    def clocks(self, scope_ids: Iterable[int]) -> dict[int, Clock]:
        rows = self._db.rows(
            f"SELECT id, {', '.join(Clock._fields)} FROM scopes"
            " WHERE id IN (SELECT value FROM json_each(?))",
            listed(scope_ids),
        )
        return {row[0]: Clock(*row[1:]) for row in rows}

    def clock(self, scope_id: int) -> Clock:
        return self.clocks([scope_id])[scope_id]

    def set_clock(self, scope_id: int, clock: Clock) -> None:
        sql = f"UPDATE scopes SET ({', '.join(Clock._fields)}) = (?, ?, ?, ?) WHERE id = ?"
        self._db.run(sql, *clock, scope_id)

    def mode(self, scope_id: int | None) -> str:
        return str(self._db.value("SELECT mode FROM scopes WHERE id = ?", scope_id) or "on")

    def set_mode(self, scope_id: int, mode: str) -> None:
        self._db.run("UPDATE scopes SET mode = ? WHERE id = ?", mode, scope_id)

    def documents_read(self, scope_id: int | None) -> dict[str, str]:
        """Each document's stamp when it was last read."""
        return dict(
            self._db.rows("SELECT path, stamp FROM documents_read WHERE scope_id = ?", scope_id)
        )

    def note_document(self, scope_id: int, path: str, stamp: str) -> None:
        self._db.run(
            "INSERT OR REPLACE INTO documents_read VALUES (?, ?, ?)", scope_id, path, stamp
        )

    def forget_documents(self, scope_id: int) -> None:
        self._db.run("DELETE FROM documents_read WHERE scope_id = ?", scope_id)

    def _insert(self, kind: str, name: str, root: str | None) -> int:
        sql = "INSERT INTO scopes (kind, name, root) VALUES (?, ?, ?) RETURNING id"
        return int(self._db.value(sql, kind, name, root))
