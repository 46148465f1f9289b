"""The list of commands, and the options that come before one."""

from typing import Annotated

import typer

from hotcold import __version__
from hotcold.cli import (
    common,
    data,
    guards,
    journal,
    learning,
    models,
    notes,
    policy,
    search,
    setup,
    sharing,
    tidying,
    tier,
    tokens,
    ui,
)

# Each heading of the help, and the module that has its commands.
_PANELS = {
    "Set up": setup,
    "Find": search,
    "Save and change": notes,
    "The hot tier": tier,
    "Learning": learning,
    "Share": sharing,
    "Tidy up": tidying,
    "Model help": models,
    "Dashboard": ui,
    "Data": data,
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hotcold {__version__}")
        raise typer.Exit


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


app = typer.Typer(
    help="Memory for Claude Code and other MCP clients that earns its place in context.",
    epilog="Try: hotcold remember 'We deploy on Fridays', then hotcold recall deploy.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback()(_options)
for panel, module in _PANELS.items():
    for name, command in module.COMMANDS.items():
        app.command(name, rich_help_panel=panel)(command)
for name, group in journal.GROUPS.items():
    app.add_typer(group, name=name, rich_help_panel="Learning")
app.add_typer(guards.app, name="guard", rich_help_panel="Save and change")
app.add_typer(tokens.app, name="token", rich_help_panel="Set up")
app.add_typer(policy.app, name="policy", rich_help_panel="The hot tier")
