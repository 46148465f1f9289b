"""`hotcold policy`: list, compare and fit salience policies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hotcold.cli import common
from hotcold.core import model
from hotcold.workspace import Workspace

if TYPE_CHECKING:
    from hotcold.reports.policies import History

app = typer.Typer(help="List, compare and fit salience policies.", no_args_is_help=True)

Trace = Annotated[Path | None, typer.Argument(help="A trace file. Default: this project's ledger.")]


@app.command("list")
def list_policies(ctx: typer.Context, as_json: common.Json = False) -> None:
    """List the policies that can be named.

    Example: hotcold policy list
    """
    from hotcold.reports import policies

    ws, rows = common.workspace(ctx), []
    for name, path in policies.available(ws).items():
        policy = policies.named(ws, name)
        rows.append(
            {
                "name": name,
                "active": policy == ws.policy,
                "description": policy.description,
                "path": str(path),
            }
        )
    if as_json:
        common.emit(True, rows, "")
    else:
        cells = ((row["name"], "yes" if row["active"] else "", row["description"]) for row in rows)
        common.table(("Policy", "In use", "Description"), cells)


@app.command()
def show(
    ctx: typer.Context,
    name: Annotated[str | None, typer.Argument(help="Default: the one in use.")] = None,
) -> None:
    """Print a policy's file, to copy and change.

    Example: hotcold policy show default > mine.toml
    """
    from hotcold.reports import policies

    ws = common.workspace(ctx)
    print(policies.source(ws, name or ws.settings.policy), end="")


@app.command()
def replay(
    ctx: typer.Context,
    trace: Trace = None,
    policy: Annotated[
        list[str] | None, typer.Option(help="A name or a file; repeat to compare. Default: all.")
    ] = None,
    slots: Annotated[int | None, typer.Option(help="Places in the hot tier.")] = None,
    cite_rate: Annotated[
        float, typer.Option(min=0, max=1, help="Chance that a needed hot memory is cited.")
    ] = 1,
    find_rate: Annotated[
        float, typer.Option(min=0, max=1, help="Chance that a needed cold memory is found.")
    ] = 1,
    seed: Annotated[int, typer.Option(help="For those chances.")] = 0,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Measure how often each policy would have had the needed memory hot.

    Example: hotcold policy replay trace.jsonl --policy lru --slots 20 --json
    """
    from hotcold.reports import policies

    ws = common.workspace(ctx, project)
    chosen = [policies.named(ws, name) for name in policy or policies.available(ws)]
    if not policy:
        chosen = [ws.policy, *(other for other in chosen if other != ws.policy)]
    places = (
        ws.settings.hot_slots if slots is None else model.whole_number("--slots", slots, 1, 400)
    )
    history, noise = _history(ws, trace), policies.Noise(cite_rate, find_rate, seed)
    results = [policies.measure(history, each, places, noise) for each in chosen]
    if as_json:
        common.emit(True, results[0] | {"policies": results}, "")
        return
    print(
        f"{history.name}: {len(history.steps):,} sessions, "
        f"{results[0]['needed']:,} needs, {places} slots."
    )
    common.table(
        ("Policy", "Hit rate", "Hits", "Slots filled"),
        ((r["policy"], f"{r['hit_rate']:.3f}", r["hits"], r["mean_slots_filled"]) for r in results),
    )


@app.command()
def fit(
    ctx: typer.Context,
    trace: Trace = None,
    dry_run: common.DryRun = False,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Refit the weights on earlier sessions, and adopt them only if they win on the later ones.

    Example: hotcold policy fit --dry-run
    """
    from hotcold.reports import policies

    ws = common.workspace(ctx, project)
    result = policies.fit(ws, _history(ws, trace), adopt=not dry_run)
    if result["adopted"]:
        verdict = f"Adopted. Delete {result['path']} to go back."
    elif result["path"]:
        verdict = f'Saved as {result["path"]}. Your settings name another policy; set it to "auto".'
    else:
        verdict = "It would be adopted." if result["wins"] else "Not adopted: it does not win."
    summary = (
        f"Fitted on {result['fitted_on_sessions']} sessions. On the {result['tested_on_sessions']} "
        f"after them its hit rate is {result['fitted_hit_rate']:.3f}, against "
        f"{result['current_hit_rate']:.3f} for {result['current_policy']}. {verdict}"
    )
    common.emit(as_json, result, summary)


def _history(ws: Workspace, trace: Path | None) -> "History":
    from hotcold.reports import policies

    return policies.from_trace(trace, ws.now) if trace else policies.from_ledger(ws)
