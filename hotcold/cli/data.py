"""Commands that move and rebuild the stored data."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from hotcold.cli import common, completion
from hotcold.cold import recall, semantic
from hotcold.core import text
from hotcold.core.errors import InputError, ProviderError
from hotcold.core.filters import Wanted
from hotcold.transfer import adoption, restoring
from hotcold.workspace import backups

if TYPE_CHECKING:
    from hotcold.transfer.interchange import Report


@common.with_filters
def export(
    ctx: typer.Context,
    project: Annotated[
        str | None, typer.Option("--project", "-p", help="Only this project. Default: everything.")
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Active memories only, to read.")
    ] = False,
    notes: Annotated[
        bool, typer.Option("--notes", help="No turns, episodes or sections of documents.")
    ] = False,
    superseded: Annotated[
        bool, typer.Option("--superseded", help="With a filter: include superseded memories.")
    ] = False,
    **wanted: Unpack[Wanted],
) -> None:
    """Write the store to stdout. With --notes or a filter, only those of this project's memories.

    Example: hotcold export --notes > for-a-teammate.jsonl
    """
    from hotcold.transfer import interchange

    ws = common.workspace(ctx, project)
    only = bool(project or ctx.obj.project)
    part = None
    if notes or any(value is not None for value in wanted.values()):
        # What is personal goes only if it is asked for.
        wanted["scope"] = wanted.get("scope") or "project"
        part = interchange.Part(recall.narrowed(ws, wanted, superseded=superseded), notes)
    read = interchange.as_markdown if markdown else interchange.export
    # Closed before the store is, even if whoever reads the output stops early.
    with closing(read(ws, only_project=only, part=part)) as items:
        for item in items:
            line = item if isinstance(item, str) else _json_line(item)
            sys.stdout.buffer.write(line.encode() + b"\n")


def _json_line(record: object) -> str:
    # Some readers split lines at more than a newline.
    return json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS)


def backup(
    ctx: typer.Context,
    path: Annotated[
        Path | None,
        typer.Argument(help="A new file, or a folder. Default: a snapshot in the home."),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the snapshots instead.")] = False,
    purge: Annotated[
        bool,
        typer.Option("--purge", help="Replace all snapshots and damaged copies with a new one."),
    ] = False,
    as_json: common.Json = False,
) -> None:
    """Copy the store, safely, while it is in use.

    Example: hotcold backup ~/backups
    """
    ws = common.untouched(ctx)
    if purge:
        backups.purge(ws, backups.holding(ws, None))
    if listing or purge:
        paths = backups.listed(ws)
        common.emit(as_json, paths, "\n".join(paths) or "There are no snapshots.")
    else:
        written = backups.back_up(ws, str(path) if path else None)
        common.emit(as_json, {"path": written}, f"Wrote {written}.")


def restore(
    ctx: typer.Context,
    path: Annotated[
        Path | None, typer.Argument(help="A backup. Default: the newest snapshot.")
    ] = None,
    forgotten_too: common.ForgottenToo = False,
) -> None:
    """Go back to a backup. The store as it is now is kept.

    Example: hotcold restore ~/backups/hotcold.db
    """
    ws = common.untouched(ctx)
    restored, (kept, removed) = restoring.restore(
        ws, str(path) if path else None, forgotten_too=forgotten_too
    )
    print(f"Restored {restored}. The store as it was is kept in {kept}.")
    if removed:
        print(f"Left out {text.memories(removed)} that you had forgotten since.")


def import_file(
    ctx: typer.Context,
    path: Annotated[
        Path, typer.Argument(help="JSON Lines (- for stdin), Markdown, or another service's store.")
    ],
    mapped: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="OLD=NEW", help="Put a project's notes in another."),
    ] = None,
    dry_run: common.DryRun = False,
    forgotten_too: common.ForgottenToo = False,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Add memories from a file. Importing it again adds nothing.

    Example: hotcold import memories.jsonl --dry-run
    """
    from hotcold.transfer import interchange

    ws = common.untouched(ctx, project)
    renamed = {old: new for old, _, new in (pair.partition("=") for pair in mapped or ())}
    if not all(renamed.values()):
        raise InputError("--map takes OLD=NEW, such as /old/shop=.")
    with common.progress() as bar:
        source = None if str(path) == "-" else interchange.recognise(ws, path)
        if source:
            items = bar.track(source.items, description="Importing")
        else:
            file = sys.stdin.buffer if str(path) == "-" else ctx.with_resource(path.open("rb"))
            if str(path) != "-" and path.is_file():
                file = bar.wrap_file(file, path.stat().st_size, description="Importing")
            items = interchange.json_lines(file)
        report = interchange.import_records(
            ws, items, dry_run=dry_run, renamed=renamed, forgotten_too=forgotten_too
        )
    name = source.name if source else "JSON Lines"
    common.emit(
        as_json, {"format": name, **vars(report)}, f"Read as {name}. {_summary(report, dry_run)}"
    )
    for problem in report.problems:
        common.warn(f"hotcold: {path}, {problem}")
    raise typer.Exit(1 if report.skipped else 0)


def adopt(
    ctx: typer.Context,
    old: Annotated[
        str,
        typer.Argument(
            help="The other project's name, folder or git remote.",
            autocompletion=completion.projects,
        ),
    ],
    project: common.Project = None,
) -> None:
    """Move all of another project into this one, after its folder or its remote has changed.

    Example: hotcold adopt ~/old-place/shop
    """

    ws = common.workspace(ctx, project)
    moved = adoption.adopt(ws, old)
    print(
        text.one_line(
            f"Moved {text.memories(moved.memories)} from {moved.address} to {ws.project.name}."
        )
    )


def reindex(
    ctx: typer.Context, project: common.Project = None, as_json: common.Json = False
) -> None:
    """Rebuild the search index if it needs it, and compute any embeddings that are missing.

    Example: hotcold reindex
    """
    from hotcold.transfer import repair as indexing

    ws, embedded, reason = common.untouched(ctx, project), 0, None
    indexed = indexing.rebuild_if_needed(ws)
    if ws.settings.rerank_provider == "local":
        from hotcold.cold import deep

        try:
            deep.local_scores(ws, download=True)
        except InputError as error:
            common.warn(f"The reranker is not set up. {error}")
    try:
        with common.progress() as bar:
            task = bar.add_task("Embedding", total=semantic.pending(ws))
            for done in semantic.embed_pending(ws, download=True):
                embedded += done
                bar.advance(task, done)
    except (InputError, ProviderError) as error:
        reason = str(error)
    outcome = (
        f"No {'more ' if embedded else ''}embeddings. {reason}"
        if reason
        else "The embeddings are complete."
    )
    data = {"indexed": indexed, "embedded": embedded, "no_embeddings_because": reason}
    common.emit(as_json, data, f"The index is {'rebuilt' if indexed else 'sound'}. {outcome}")


def _summary(report: "Report", dry_run: bool) -> str:
    counts = {
        "updated": report.updated,
        "already here": report.unchanged,
        "given a new id": report.renumbered,
        "other records added": report.records.total(),
        **{f"left out ({reason})": number for reason, number in report.omitted.items()},
        "skipped": report.skipped,
    }
    parts = [f"{'Would import' if dry_run else 'Imported'} {text.memories(report.imported)}"]
    parts += [f"{number:,} {what}" for what, number in counts.items() if number]
    summary = "; ".join(parts) + "."
    if report.forgotten:
        summary += f" Left out {text.memories(report.forgotten)} that you had forgotten;"
        summary += " --include-forgotten brings them back."
    if report.projects:
        summary += f" Projects: {', '.join(report.projects[:10])}."
    if report.ignored_fields:
        summary += f" Unknown fields were left out: {', '.join(report.ignored_fields)}."
    return "\n".join(map(text.one_line, [summary, *report.notices]))


_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}

COMMANDS = {
    "export": export,
    "import": import_file,
    "adopt": adopt,
    "backup": backup,
    "restore": restore,
    "reindex": reindex,
}
