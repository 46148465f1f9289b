"""Commands that keep the notes few and true."""

from pathlib import Path
from typing import Annotated

import typer

from hotcold.cli import common
from hotcold.core import text
from hotcold.notes import rules as handing
from hotcold.reports import tidy as tidying
from hotcold.transfer.exporter import memory_record


def tidy(ctx: typer.Context, project: common.Project = None, as_json: common.Json = False) -> None:
    """List conflicts, stale and unused notes, and deferred work that looks done, with remedies.

    Example: hotcold tidy
    """

    found = tidying.items(common.workspace(ctx, project))
    data = [item._asdict() | {"remedies": [r._asdict() for r in item.remedies]} for item in found]
    common.emit(as_json, data, tidying.described(found, for_model=False))


def rules(
    ctx: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(help="Default: the proven rules.")] = None,
    append: Annotated[Path | None, typer.Option(help="Add them to this file.")] = None,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Print rules ready for CLAUDE.md or AGENTS.md, or add them there.

    Example: hotcold rules m42 --append CLAUDE.md
    """

    ws = common.workspace(ctx, project)
    found = [ws.require(memory_id) for memory_id in ids] if ids else handing.proven(ws)
    plain = "\n".join(map(handing.as_markdown, found))
    if not found:
        plain = "No rule has been repeated, pinned or much used yet. Name one by its id."
    elif append:
        found = handing.append(found, append)
        added = f"Added {text.count(len(found), 'rule')} to {append}."
        plain = (
            "\n".join([added, *map(handing.as_markdown, found)])
            if found
            else f"{append} already says that."
        )
    common.emit(
        as_json, [memory_record(r) | {"markdown": handing.as_markdown(r)} for r in found], plain
    )


COMMANDS = {"tidy": tidy, "rules": rules}
