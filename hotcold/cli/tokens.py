"""`hotcold token`: who may use `hotcold serve --http`."""

from typing import Annotated

import typer

from hotcold.cli import common, completion
from hotcold.server import tokens

app = typer.Typer(help="Tokens for `hotcold serve --http`.", no_args_is_help=True)


@app.command()
def create(
    ctx: typer.Context,
    user: Annotated[str | None, typer.Option(help="Whom it acts as. Default: you.")] = None,
    project: Annotated[
        list[str] | None,
        typer.Option(
            "--project",
            "-p",
            help="A name, folder or git remote; repeat for more. Default: the one here.",
            autocompletion=completion.projects,
        ),
    ] = None,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="All that the user can see, and new ones.")
    ] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="It changes nothing.")] = False,
    agent: Annotated[str | None, typer.Option(help="Whose `agent` scope it has.")] = None,
    label: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    as_json: common.Json = False,
) -> None:
    """Make a token, and print it this once.

    Example: hotcold token create --user reviewer --project shop --read-only
    """

    ws = common.untouched(ctx)
    secret, token = tokens.create(
        ws,
        project or [],
        user=user,
        all_projects=all_projects,
        writes=not read_only,
        agent=agent,
        label=label,
    )
    facts = tokens.record(ws, token)
    common.emit(as_json, facts | {"token": secret}, secret)
    if not as_json:
        common.warn(f"{tokens.line(facts)}. The token is not shown again.")
        for address in tokens.empty_projects(ws, token):
            common.warn(f"{address} has no memories yet. Is that the project you meant?")


@app.command("list")
def list_tokens(ctx: typer.Context, as_json: common.Json = False) -> None:
    """List everyone's tokens.

    Example: hotcold token list
    """

    ws = common.untouched(ctx)
    records = [tokens.record(ws, token) for token in tokens.listed(ws)]
    common.emit(as_json, records, "\n".join(map(tokens.line, records)) or "There are no tokens.")


@app.command()
def revoke(
    ctx: typer.Context, token_id: Annotated[str, typer.Argument(metavar="ID", help="Such as t3.")]
) -> None:
    """Refuse a token from its next request on.

    Example: hotcold token revoke t3
    """

    print(f"Revoked t{tokens.revoke(common.untouched(ctx), token_id)}.")
