"""Turns `Filters` into a condition on `memories m`."""

from typing import Any

from hotcold.core.filters import Filters
from hotcold.store.database import Database

# PostgreSQL cannot index more than about 2,700 bytes.
LABEL_CHARS = 600


def tag_label(tag: str) -> str:
    return tag.casefold().removeprefix("#")


def condition(db: Database, filters: Filters, *, by_index: bool = True) -> tuple[str, list[Any]]:
    """Without `by_index`, the planner must check rows that something else has found."""
    scopes = ", ".join(str(int(scope_id)) for scope_id in filters.scope_ids) or "NULL"
    clauses = [f"{'' if by_index else '+'}m.scope_id IN ({scopes})", db.readable("m")]
    values: list[Any] = []

    def require(clause: str, *parameters: Any) -> None:
        clauses.append(clause)
        values.extend(parameters)

    require(f"+m.status IN ({', '.join('?' * len(filters.statuses))})", *filters.statuses)
    if "superseded" not in filters.statuses:
        require("coalesce(m.verdict, '') NOT IN ('outdated', 'wrong')")
    if filters.memory_types:
        require("+m.memory_type IN ?", list(filters.memory_types))
    labelled = f"{'' if by_index else '+'}m.id IN (SELECT memory_id FROM labels WHERE kind = "
    for tag in filters.tags:
        require(labelled + "'tag' AND value = ?)", tag_label(tag)[-LABEL_CHARS:])
    if filters.file:
        # The file itself, a path that ends with it, or anything in the folder of that name.
        require(
            labelled + "'file' AND instr('/' || value || '/', ?) > 0)",
            f"/{filters.file.strip('/')[-LABEL_CHARS:]}/",
        )
    if filters.branch:
        require(
            "(m.on_branch = ? OR m.session IN (SELECT key FROM sessions WHERE branch = ?"
            " UNION SELECT session FROM episodes WHERE branch = ?))",
            *[filters.branch] * 3,
        )
    for clause, value in (
        ("m.created_at >= ?", filters.since),
        ("m.created_at < ?", filters.until),
        ("m.importance >= ?", filters.min_importance),
        ("m.session = ?", filters.session),
        ("m.author = ?", filters.author),
    ):
        if value is not None:
            require(clause, value)
    return " AND ".join(clauses), values
