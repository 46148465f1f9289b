"""Commands that show and steer the hot tier."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated

import typer

from hotcold.cli import common
from hotcold.cold import other_projects
from hotcold.core import text, times
from hotcold.core.model import Memory
from hotcold.history import sessions
from hotcold.hot import context_log
from hotcold.hot.block import Context
from hotcold.notes import editing
from hotcold.reports import replies, rules
from hotcold.reports import status as reporting
from hotcold.reports import why as explaining
from hotcold.transfer.exporter import memory_record
from hotcold.workspace import Workspace


def context(
    ctx: typer.Context, project: common.Project = None, as_json: common.Json = False
) -> None:
    """Print the block that a new session would start with.

    Example: hotcold context --project shop
    """
    ws = common.workspace(ctx, project)
    composed = Context(ws)
    block = composed.block()
    data = {
        "text": block,
        "ids": [f"m{n}" for n in composed.sizes()],
        "left_out": len(composed.left_out),
    }
    common.emit(as_json, data, block or "Nothing has been saved for this project yet.")
    if question := other_projects.near_name(ws):
        common.warn(question)
    if warning := composed.pin_warning():
        common.warn(warning)
    if not ws.settings.inject_on_start:
        common.warn("No session gets this, since inject_on_start is false.")


def status(
    ctx: typer.Context, project: common.Project = None, as_json: common.Json = False
) -> None:
    """Show the hot tier, its budget, its hit rate and the context that it has cost.

    Example: hotcold status --json
    """
    report = reporting.hot_tier(common.workspace(ctx, project))
    common.emit(as_json, report, replies.hot_status(report, entries=False))
    if report["hot"] and not as_json:
        print()
        common.table(
            ("Id", "Why", "Score", "Uses", "Memory"),
            (
                (
                    e["id"],
                    e["reason"],
                    f"{e['score']:.3f}",
                    f"{e['uses']:g}",
                    text.clip(e["content"], 100),
                )
                for e in report["hot"]
            ),
        )


def log(
    ctx: typer.Context,
    session: Annotated[str | None, typer.Argument(help="A session's id, or its start.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many sessions.")] = 3,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Show exactly what was injected into recent sessions, at which moment, and why.

    Example: hotcold log --limit 1
    """
    ws = common.workspace(ctx, project)
    if session:
        reports = [context_log.of_session(ws, sessions.resolve(ws, session))]
    else:
        reports = context_log.recent(ws, limit)
    plain = "\n\n".join(map(context_log.in_full, reports))
    common.emit(as_json, reports, plain or "Nothing has been injected in this project yet.")


def why(
    ctx: typer.Context,
    memory_id: common.MemoryId,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Explain a memory's place: its score in parts, its ledger, and what would move it.

    Example: hotcold why m42
    """
    report = explaining.explain(common.workspace(ctx, project), memory_id)
    if as_json:
        common.emit(True, report, "")
        return
    print(f"[{report['id']}] {text.clip(text.one_line(report['content']), 200)}")
    print(f"{report['tier'].capitalize()}. {report['reason']}\n")
    if report["guard"]:
        print("Guard:", *rules.described(report["guard"], stops=True), "", sep="\n  ")
    meaning = " (the chance of a use next session)" if report["form"] == "odds" else ""
    scored = f"Score {report['score']:.3f} under the {report['policy']} policy{meaning}."
    print(scored if report["parts"] else "Score 0: a memory is scored once it has been used.")
    if report["parts"]:
        common.table(
            ("Signal", "Meaning", "Value × weight", "Effect"), explaining.arithmetic(report)
        )
    print(
        f"\nLedger: uses {report['uses']:g}, "
        f"injected in {text.count(report['showings'], 'session')}, "
        f"{report['ignored']} of them since its last use. Trust {report['trust']:g}."
    )
    if report["ledger"]:
        common.table(
            ("When", "Entry", "Session"),
            (
                (times.minute(datetime.fromisoformat(e["at"]).timestamp()), e["kind"], e["session"])
                for e in report["ledger"]
            ),
        )
    print("\nWhat would move it:", *report["moves"], sep="\n  ")


def _placing(
    action: Callable[[Workspace, str], Memory], verb: str, about: str
) -> Callable[..., None]:
    def command(
        ctx: typer.Context,
        memory_id: common.MemoryId,
        project: common.Project = None,
        as_json: common.Json = False,
    ) -> None:
        ws = common.workspace(ctx, project)
        memory = action(ws, memory_id)
        common.emit(as_json, memory_record(memory), replies.placed(ws, verb, memory))

    command.__doc__ = f"{about}\n\nExample: hotcold {action.__name__} m42"
    return command


COMMANDS = {
    "context": context,
    "status": status,
    "log": log,
    "why": why,
    "pin": _placing(editing.pin, "Pinned", "Show a memory in every session, used or not."),
    "unpin": _placing(
        editing.unpin, "Unpinned", "Let a pinned memory earn its place like the rest."
    ),
    "promote": _placing(
        editing.promote, "Promoted", "Make a memory hot until it goes unused for a while."
    ),
    "demote": _placing(
        editing.demote, "Demoted", "Make a memory cold until it is used in three more sessions."
    ),
}
