"""Hands proven rules over to CLAUDE.md or a file like it."""

from pathlib import Path

from hotcold.core import text
from hotcold.core.errors import InputError
from hotcold.core.filters import Filters
from hotcold.core.model import MAX_PAGE, Memory
from hotcold.core.text.conflicts import covers
from hotcold.workspace import Workspace
from hotcold.workspace.usage import PROVEN_USES


def proven(ws: Workspace) -> list[Memory]:
    """Rules and conventions that were said again, pinned, or used in several sessions."""
    found = ws.store.memories.newest(Filters(ws.scope_ids(), ("preference", "pattern")), MAX_PAGE)
    used = {
        n
        for n, usage in ws.store.ledger.usages(m.id for m in found).items()
        if usage.uses >= PROVEN_USES
    }
    disputed = {number for pair in ws.store.links.disputes(ws.scope_ids()) for number in pair}
    return [
        rule
        for rule in reversed(found)
        if ws.may_inject(rule)
        and rule.id not in disputed
        and (rule.repeats or rule.pinned or rule.id in used)
    ]


def as_markdown(rule: Memory) -> str:
    paths = ", ".join(f"`{path}`" for path in rule.files) if rule.is_for_paths else ""
    return "- " + text.unbroken(f"In {paths}: {rule.content}" if paths else rule.content)


def append(rules: list[Memory], path: Path) -> list[Memory]:
    """Add those that the file lacks, with its own line ends, and return them."""
    try:
        before = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8. Nothing was added.") from error
    lines = before.splitlines()
    new = [
        r
        for r in rules
        if as_markdown(r) not in lines and not any(covers(n, r.content) for n in lines)
    ]
    if new:
        opening = "" if not before or before.endswith("\n") else "\n"
        if lines and lines[-1].strip() and not lines[-1].startswith("- "):
            opening += "\n"
        with path.open("a", encoding="utf-8", newline="\r\n" if "\r\n" in before else "\n") as file:
            file.write(opening + "".join(f"{as_markdown(rule)}\n" for rule in new))
    return new
