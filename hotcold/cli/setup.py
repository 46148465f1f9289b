"""Commands that connect hotcold to its hosts."""

import gc
import os
from typing import Annotated

import typer

from hotcold.cli import common
from hotcold.cold import semantic
from hotcold.core.errors import HotcoldError, InputError
from hotcold.home import locate
from hotcold.hosts.install import changes as installer
from hotcold.hosts.install import plugin
from hotcold.hosts.known import HOSTS

Hosts = Annotated[
    list[str] | None,
    typer.Option(
        "--host",
        help=f"{', '.join(HOSTS)} or all. Default: those found.",
    ),
]


def serve(
    ctx: typer.Context,
    project: common.Project = None,
    for_plugin: Annotated[bool, typer.Option("--plugin", hidden=True)] = False,
    http: Annotated[
        bool, typer.Option("--http", help="Serve holders of tokens over HTTP.")
    ] = False,
    address: Annotated[
        str | None,
        typer.Option("--host", help="With --http, the address to listen on. Default: 127.0.0.1."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="With --http. Default: 8765.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(help="With --http, a name that clients reach it by; repeat for more."),
    ] = None,
    rate_limit: Annotated[
        int | None,
        typer.Option(min=1, help="With --http, requests a minute for each token. Default: 600."),
    ] = None,
) -> None:
    """Run the MCP server on stdio, as hosts do themselves, or over HTTP.

    Example: hotcold serve --http --port 8765
    """
    if ctx.obj.user or (http and (project or ctx.obj.project)):
        raise InputError(
            "A server's users and projects come from its tokens, or from the settings."
        )
    if http:
        from hotcold.server.http import main

        where = address or "127.0.0.1", 8765 if port is None else port
        main.serve(locate(), *where, allow_host or [], rate_limit or 600)
        return
    if address or allow_host or rate_limit or port is not None:
        raise InputError("--host, --port, --allow-host and --rate-limit go with --http.")
    # Claude Code waits about two seconds for a server, and collecting garbage slows the import.
    gc.disable()
    if for_plugin and plugin.server_is_installed():
        plugin.serve_nothing()
        return
    from hotcold.server import app

    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    app.serve(locate(), project or ctx.obj.project, for_plugin=for_plugin)


def install(
    ctx: typer.Context,
    host: Hosts = None,
    dry_run: common.DryRun = False,
    as_json: common.Json = False,
) -> None:
    """Connect hotcold to the hosts on this machine, and fetch the embedding model.

    Example: hotcold install --host claude-desktop --dry-run
    """
    _change(host, removing=False, dry_run=dry_run, as_json=as_json)
    if os.environ.get("HOTCOLD_DATABASE_URL"):
        common.warn("Hosts may not inherit HOTCOLD_DATABASE_URL. Put database_url in config.toml.")
    if not dry_run:
        try:
            ws = common.untouched(ctx)
            if ws.settings.semantic and not semantic.is_hosted(ws):
                semantic.encoder(ws, download=True)
        except HotcoldError as error:
            common.warn(f"Search by meaning is not set up. {error} Recall works by words alone.")


def uninstall(
    host: Hosts = None, dry_run: common.DryRun = False, as_json: common.Json = False
) -> None:
    """Take hotcold out of the hosts' settings. Your memories stay.

    Example: hotcold uninstall --host cursor
    """
    _change(host, removing=True, dry_run=dry_run, as_json=as_json)


def doctor(
    ctx: typer.Context,
    fix: Annotated[
        bool,
        typer.Option(
            "--fix", help="Rebuild derived data, and save what can be read of a damaged store."
        ),
    ] = False,
    forgotten_too: common.ForgottenToo = False,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Check the set-up, then run the whole loop in a scratch store.

    Example: hotcold doctor --fix
    """
    from hotcold.reports import doctor as examination

    results = []
    for check in examination.checks(
        locate(), lambda: common.untouched(ctx, project), fix=fix, forgotten_too=forgotten_too
    ):
        results.append(check)
        if not as_json:
            print(f"{check.status:<7}{check.name}: {check.detail}", flush=True)
            print(f"\n{check.block}\n" if check.block else "", end="")
    healthy = all(check.status != examination.FAILED for check in results)
    if as_json:
        common.emit(True, {"ok": healthy, "checks": [check._asdict() for check in results]}, "")
    raise typer.Exit(0 if healthy else 1)


def _change(names: list[str] | None, *, removing: bool, dry_run: bool, as_json: bool) -> None:
    hosts = installer.chosen(names or [], removing=removing)
    outcomes = [installer.apply(host, removing=removing, dry_run=dry_run) for host in hosts]
    lines = []
    for host, (title, files, error) in zip(hosts, outcomes, strict=True):
        if error:
            common.warn(f"hotcold: {title}: {error}")
        elif host.is_missing and not (removing or dry_run):
            where = f" in {' and '.join(files)}" if files else ""
            lines.append(f"{title}: not found here. Its settings are ready for it{where}.")
            lines += [f"  {host.advice}"] if host.advice and files else []
        elif not files:
            lines.append(f"{title}: {'not connected' if removing else 'already connected'}.")
        elif dry_run:
            lines.append(f"{title}: would change {' and '.join(files)}.")
        else:
            done = "disconnected" if removing else "connected"
            lines.append(f"{title}: {done} in {' and '.join(files)}. Restart it if it is running.")
            if host.advice and not removing:
                lines.append(f"  {host.advice}")
    if not (removing or dry_run) and any(outcome.files for outcome in outcomes):
        lines.append("`hotcold learn` finds what you have said most often in past sessions.")
    if lines or as_json:
        common.emit(as_json, [outcome._asdict() for outcome in outcomes], "\n".join(lines))
    if any(outcome.error for outcome in outcomes):
        raise typer.Exit(1)


COMMANDS = {"install": install, "uninstall": uninstall, "doctor": doctor, "serve": serve}
