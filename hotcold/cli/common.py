"""Options and output shared by the commands."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, NamedTuple

import typer

from hotcold.cli import completion
from hotcold.core import fields, filters, model, text
from hotcold.core.errors import InputError
from hotcold.core.options import Option, spelt_out
from hotcold.home import locate
from hotcold.notes import sync
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home, to_stderr

if TYPE_CHECKING:
    from rich.progress import Progress

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Project = Annotated[
    str | None,
    typer.Option(
        "--project",
        "-p",
        help="A project's name or folder. Default: the one here.",
        autocompletion=completion.projects,
    ),
]
User = Annotated[str | None, typer.Option("--user", help="Act as this user. Default: you.")]
MemoryId = Annotated[
    str, typer.Argument(metavar="ID", help="Such as m42.", autocompletion=completion.memory_ids)
]
MemoryIds = Annotated[
    list[str], typer.Argument(help="Such as m42.", autocompletion=completion.memory_ids)
]
ForgottenToo = Annotated[
    bool, typer.Option("--include-forgotten", help="Also bring back what you have forgotten.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen; change nothing.")]


def one_of(options: Sequence[str], about: str = "") -> dict[str, Any]:
    """The help and the completion of a value from a short list."""
    listed = f"{', '.join(options[:-1])} or {options[-1]}. {about}".strip()
    return {"help": listed, "autocompletion": completion.among(options)}


def _flag(name: str, option: Option) -> tuple[Any, Any]:
    shown: dict[str, Any] = (
        one_of(option.choices, option.about) if option.choices else {"help": option.about}
    )
    kinds = {"text": str | None, "guard": str | None, "number": int | None}
    kind = kinds.get(option.kind, list[str] | None)
    if option.kind == "list":
        shown["help"] = f"Repeat, or separate by commas. {option.about}"
        shown["callback"] = lambda given: (
            given and (fields.items(name, joined(given), model.MAX_TAGS) or [""])
        )
    elif option.kind == "paths":
        shown["callback"] = _from_here
    return Annotated[kind, typer.Option(*option.flags, **shown)], None


def _from_here(files: list[str] | None) -> list[str] | None:
    """In a shell, a path is relative to the current folder, not to the project's top."""
    paths = fields.items("files", joined(files), model.MAX_FILES) or [""]
    return files and [os.path.abspath(path) if os.path.exists(path) else path for path in paths]


with_filters = spelt_out(filters.OPTIONS, _flag)
with_fields = spelt_out(fields.OPTIONS, _flag)


class Given(NamedTuple):
    """The options that came before the command."""

    project: str | None
    user: str | None


def workspace(ctx: typer.Context, project: str | None = None) -> Workspace:
    """With what has arrived taken in."""
    sync.take_in(ws := untouched(ctx, project))
    return ws


def untouched(ctx: typer.Context, project: str | None = None) -> Workspace:
    """It has not opened the store. `--project` may come before the command or after it."""
    given: Given = ctx.obj
    name = model.user_name(given.user) if given.user else None
    home = ctx.with_resource(closing(Home(locate(), user=name, progress=to_stderr)))
    return Workspace(home, source="user", project=project or given.project)


def joined(values: list[str] | None) -> str | None:
    return None if values is None else ",".join(values)


def typed(argument: str) -> str:
    """The argument, or stdin for `-`."""
    return decoded(sys.stdin.buffer, "The text on stdin") if argument == "-" else argument


def decoded(file: BinaryIO, name: str) -> str:
    data = file.read(4 * model.MAX_CONTENT + 1)
    if len(data) > 4 * model.MAX_CONTENT:
        raise InputError(f"content is over the limit of {model.MAX_CONTENT:,} characters.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8.") from error


def emit(as_json: bool, data: Any, plain: str) -> None:
    print(json.dumps(data, indent=2, ensure_ascii=False) if as_json else plain)


def warn(message: str) -> None:
    print(text.indented(message), file=sys.stderr)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table(
        *(Column(name, overflow="fold") for name in columns),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )
    for row in rows:
        # As Text, or rich would read a memory's square brackets as markup.
        grid.add_row(*(Text(text.one_line(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(grid)


def progress() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
