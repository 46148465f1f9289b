"""`hotcold guard`: check the assistant's calls against your rules."""

from typing import Annotated

import typer

from hotcold.cli import common
from hotcold.core import fields, times
from hotcold.core.errors import InputError
from hotcold.core.model import Guard
from hotcold.guards import trial
from hotcold.notes import editing
from hotcold.reports import rules

app = typer.Typer(
    help="""Check the assistant's calls against your rules. By itself, it lists the guards.

    A guard is a JSON object with one of: command (a regular expression, matched at the start of
    each command that the shell would run), edit (gitignore paths), or finish (paths: the turn
    ends having changed one). It may also have adds, unless, needs_run or needs_edit.

    Example: hotcold guard set m42 '{"command": "gh pr create", "needs_run": "make test"}'
    """
)


@app.callback(invoke_without_command=True)
def _listed(
    ctx: typer.Context, project: common.Project = None, as_json: common.Json = False
) -> None:
    if not ctx.invoked_subcommand:
        list_guards(ctx, project, as_json)


@app.command("list")
def list_guards(
    ctx: typer.Context, project: common.Project = None, as_json: common.Json = False
) -> None:
    """List the rules that have a guard, with their stops and overrides.

    Example: hotcold guard list
    """
    found = rules.guarded(common.workspace(ctx, project))
    common.emit(as_json, found, rules.listed(found))


@app.command("set")
def set_guard(
    ctx: typer.Context,
    memory_id: common.MemoryId,
    guard: Annotated[str, typer.Argument(help="JSON, or - for stdin. {} removes the guard.")],
    as_json: common.Json = False,
) -> None:
    """Give a rule a guard, and try that on the project's past.

    Example: hotcold guard set m42 '{"command": "npm (install|i|add)( |$)"}'
    """
    ws = common.workspace(ctx)
    note = editing.set_guard(ws, memory_id, common.typed(guard))
    plain = "\n".join(rules.on_guard(ws, note)) or f"{note.label} has no guard now."
    common.emit(as_json, rules.records(ws, [note])[0], plain)


@app.command("try")
def try_guard(
    ctx: typer.Context,
    guard: Annotated[str, typer.Argument(help="A rule's id, a guard as JSON, or - for stdin.")],
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, help="How many to list.")] = 10,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Show the past calls that a guard would have stopped. Nothing is changed.

    Example: hotcold guard try '{"edit": ["db/migrations/**"]}'
    """
    ws, given = common.workspace(ctx, project), common.typed(guard)
    wanted: Guard | None = fields.guard(given) if "{" in given else ws.require(given).guard
    if not wanted:
        raise InputError("There is no guard to try.")
    tried = trial.of(wanted, trial.history(ws))
    stops = [hit._asdict() | {"at": times.iso(hit.at)} for hit in tried.stops]
    lines = [trial.described(wanted, tried, 1), *map(trial.line, tried.stops[:limit])]
    common.emit(as_json, tried._asdict() | {"stops": stops}, "\n".join(lines))


@app.command()
def on(ctx: typer.Context, ids: common.MemoryIds) -> None:
    """Check these rules: approve a guard from elsewhere, turn one back on, or make it not strict.

    Example: hotcold guard on m42
    """
    _set_mode(ctx, ids, "on")


@app.command()
def strict(ctx: typer.Context, ids: common.MemoryIds) -> None:
    """Always deny what breaks these rules, even if the assistant makes the call again.

    Example: hotcold guard strict m42
    """
    _set_mode(ctx, ids, "strict")


@app.command()
def off(ctx: typer.Context, ids: common.MemoryIds) -> None:
    """Stop checking these rules, for you. The notes and their guards stay.

    Example: hotcold guard off m42
    """
    _set_mode(ctx, ids, "off")


def _set_mode(ctx: typer.Context, ids: list[str], mode: str) -> None:
    ws = common.workspace(ctx)
    with ws.together():
        notes = [editing.set_guard_mode(ws, memory_id, mode) for memory_id in ids]
    print(rules.listed(rules.records(ws, notes)))
