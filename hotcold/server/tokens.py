"""Makes, checks and revokes the tokens that HTTP clients hold."""

import hashlib
import secrets
from typing import Any

from hotcold.core import fields, text, times
from hotcold.core import project as projects
from hotcold.core.errors import InputError, NotFoundError
from hotcold.core.model import IdLike, parse_id, user_name
from hotcold.store.database import Viewer
from hotcold.store.tokens import Token
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

_PREFIX = "hotcold_"


def create(
    ws: Workspace,
    names: list[str],
    *,
    user: str | None = None,
    all_projects: bool = False,
    writes: bool = True,
    agent: str | None = None,
    label: str | None = None,
) -> tuple[str, Token]:
    """Return the secret, which is not kept, and its record. No names means this project."""
    if names and all_projects:
        raise InputError("Name projects, or give --all-projects, but not both.")
    secret = _PREFIX + secrets.token_hex(32)
    with ws.store.write():
        granted = None
        if not all_projects:
            wanted = [projects.named(name) for name in names] or [ws.project]
            granted = list(dict.fromkeys(map(ws.store.scopes.ensure_project, wanted)))
        details = fields.label("agent", agent), fields.label("label", label)
        token = Token(user_name(user) if user else ws.user, writes, ws.now, granted, *details)
        return secret, ws.store.tokens.add(token, _digest(secret))


def revoke(ws: Workspace, token_id: IdLike) -> int:
    number = parse_id(token_id, "t")
    with ws.store.write():
        if all(token.id != number for token in ws.store.tokens.all()):
            raise NotFoundError(f"There is no token t{number}.")
        ws.store.tokens.revoke([number], ws.now)
    return number


def listed(ws: Workspace) -> list[Token]:
    return ws.store.tokens.all()


def empty_projects(ws: Workspace, token: Token) -> list[str]:
    """Those granted that hold nothing, and so may be misspelt."""
    granted = map(ws.store.scopes.get, token.projects or ())
    return [scope.address for scope in granted if not scope.memories]


def holder(home: Home, secret: str) -> Viewer | None:
    token = home.store.tokens.valid(_digest(secret))
    return viewer_of(token) if token else None


def viewer_of(token: Token) -> Viewer:
    return Viewer(
        token.owner,
        f"t{token.id}",
        by_token=True,
        agent=token.agent,
        projects=token.projects,
        writes=token.writes,
    )


def record(ws: Workspace, token: Token) -> dict[str, Any]:
    known = {scope.id: scope.address for scope in ws.store.scopes.all()}
    return {
        "id": f"t{token.id}",
        "user": token.owner or None,
        "access": "write" if token.writes else "read",
        "projects": token.projects and [known.get(n, "(private)") for n in token.projects],
        "agent": token.agent,
        "label": token.label,
        "created_at": times.iso(token.created_at),
        "revoked_at": token.revoked_at and times.iso(token.revoked_at),
    }


def line(facts: dict[str, Any]) -> str:
    who = " as ".join(filter(None, [facts["user"] or "the store's owner", facts["agent"]]))
    where = ", ".join(facts["projects"] or ["all projects"])
    notes = "".join(f" ({n})" for n in (facts["label"], facts["revoked_at"] and "revoked") if n)
    return text.one_line(f"{facts['id']} {who} may {facts['access']} in {where}{notes}")


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
