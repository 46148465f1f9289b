"""The command that runs the dashboard."""

from contextlib import closing
from typing import Annotated

import typer

from hotcold.cli import common
from hotcold.core.errors import InputError
from hotcold.home import locate
from hotcold.workspace.home import Home, to_stderr


def ui(
    ctx: typer.Context,
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default=False, help="Default: any free port.")
    ] = 0,
    no_open: Annotated[
        bool, typer.Option("--no-open", help="Print the link without opening a browser.")
    ] = False,
    project: common.Project = None,
) -> None:
    """Open the dashboard: see what is remembered, why, and what it costs, and change it.

    Example: hotcold ui --port 8765 --no-open
    """
    from hotcold.web.server import serve

    if ctx.obj.user:
        raise InputError("The dashboard shows your own memory, so it takes no --user.")
    with closing(Home(locate(), progress=to_stderr)) as home:
        home.upgrade()
    serve(locate(), project or ctx.obj.project, port, open_browser=not no_open)


COMMANDS = {"ui": ui}
