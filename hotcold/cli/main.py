"""The `hotcold` command: its list of commands, and the one place where errors become messages."""

import io
import os
import sys
from typing import Annotated

import typer

from hotcold import __version__
from hotcold.cli import (
    common,
    data,
    journal,
    learning,
    models,
    notes,
    policy,
    search,
    setup,
    tier,
    tokens,
    ui,
)
from hotcold.errors import HotcoldError

app = typer.Typer(
    help="Memory for Claude Code and other MCP clients that earns its place in context.",
    epilog="Try: hotcold remember 'We deploy on Fridays', then hotcold recall deploy.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, module in {
    "Set up": setup,
    "Save and change": notes,
    "Find": search,
    "The hot tier": tier,
    "Learning": learning,
    "Model help": models,
    "Data": data,
    "Dashboard": ui,
}.items():
    for name, command in module.COMMANDS.items():
        app.command(name, rich_help_panel=panel)(command)
for name, group in journal.GROUPS.items():
    app.add_typer(group, name=name, rich_help_panel="Learning")
app.add_typer(tokens.app, name="token", rich_help_panel="Set up")
app.add_typer(policy.app, name="policy", rich_help_panel="The hot tier")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hotcold {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    ctx: typer.Context,
    project: common.Project = None,
    user: common.User = None,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    ctx.obj = common.Given(project, user)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Whatever the locale: cp1252 cannot hold what people save.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="hotcold")
    except HotcoldError as error:
        common.warn(f"hotcold: {error}")
        sys.exit(1)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        common.warn(f"hotcold: {place}{error.strerror or error}.")
        sys.exit(1)
