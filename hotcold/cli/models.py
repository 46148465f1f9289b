"""Commands that put a configured model to work."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hotcold.assist import spending
from hotcold.cli import common
from hotcold.core import text
from hotcold.reports import replies
from hotcold.transfer.exporter import memory_record
from hotcold.workspace import Workspace

if TYPE_CHECKING:
    from hotcold.assist.queue import Report


def extract(
    ctx: typer.Context,
    path: Annotated[Path, typer.Argument(help="A text file, or - for stdin.")],
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Have the model propose candidates from any text.

    Example: hotcold extract meeting.txt
    """
    from hotcold.assist import extraction, queue

    ws = common.workspace(ctx, project)
    if str(path) == "-":
        content = common.typed("-")
    else:
        content = common.decoded(ctx.with_resource(path.open("rb")), str(path))
    report = queue.run(ws, extraction.queue_text(ws, content))
    _finish(ws, report, as_json, replies.worked(ws, report))


def reflect(
    ctx: typer.Context, project: common.Project = None, as_json: common.Json = False
) -> None:
    """Have the model propose rules from lessons that recur, and compress old episodes.

    Example: hotcold reflect --project shop
    """
    from hotcold.assist import queue, reflection

    ws = common.workspace(ctx, project)
    report = queue.run(ws, reflection.queue(ws))
    _finish(ws, report, as_json, replies.worked(ws, report))


def maintain(
    ctx: typer.Context,
    retry: Annotated[
        bool, typer.Option("--retry", help="Also run the jobs that are waiting or have failed.")
    ] = False,
    drop: Annotated[bool, typer.Option("--drop", help="Empty the queue instead.")] = False,
    as_json: common.Json = False,
) -> None:
    """Run the queued jobs that are due, for every project. A running server does so too.

    Example: hotcold maintain --retry
    """
    from hotcold.assist import queue

    ws = common.workspace(ctx)
    if drop:
        dropped = queue.drop_all(ws)
        common.emit(as_json, {"dropped": dropped}, f"Dropped {text.count(dropped, 'job')}.")
        return
    report = queue.drain(ws, retry=retry)
    facts = spending.report(ws)
    lines = [
        f"Finished {text.count(report.done, 'job')}.",
        replies.worked(ws, report) if report.memories or report.errors else "",
        spending.describe(facts) if facts else "No model is set up, so nothing gets queued.",
    ]
    _finish(ws, report, as_json, "\n".join(filter(None, lines)))


def _finish(ws: Workspace, report: "Report", as_json: bool, plain: str) -> None:
    data = vars(report) | {"memories": list(map(memory_record, report.memories))}
    common.emit(as_json, data | {"models": spending.report(ws)}, plain)
    raise typer.Exit(1 if report.errors else 0)


COMMANDS = {"extract": extract, "reflect": reflect, "maintain": maintain}
