"""Commands that save and change memories."""

from typing import Annotated, Unpack

import typer

from hotcold.cli import common
from hotcold.cold import graph, recall
from hotcold.core import fields, model
from hotcold.core.errors import InputError
from hotcold.core.filters import Wanted
from hotcold.forgetting import forget as forgetting
from hotcold.forgetting import selecting
from hotcold.notes import consolidate as consolidation
from hotcold.notes import editing, linking
from hotcold.notes import remember as remembering
from hotcold.reports import replies
from hotcold.transfer.exporter import memory_record
from hotcold.workspace import backups


@common.with_fields
def remember(
    ctx: typer.Context,
    content: Annotated[list[str], typer.Argument(help="The text, or - to read it from stdin.")],
    supersedes: Annotated[
        str | None, typer.Option(help="The id of the memory that this corrects.")
    ] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Show it in every session.")] = False,
    closes: Annotated[str | None, typer.Option(help="Deferred work that this settles: d3.")] = None,
    project: common.Project = None,
    as_json: common.Json = False,
    **told: Unpack[fields.Given],
) -> None:
    """Save a note.

    Example: hotcold remember "Prices are stored in cents" --type decision --tag billing
    """
    ws = common.workspace(ctx, project)
    saved = remembering.remember(
        ws,
        common.typed(" ".join(content)),
        supersedes=supersedes,
        pin=pin,
        closes=closes,
        **told,
    )
    backups.daily(ws)
    notices = {
        "repeated": saved.repeated,
        "conflicts": [memory.label for memory in saved.conflicts],
        "similar": [memory.label for memory in saved.similar],
    }
    common.emit(as_json, memory_record(saved.memory) | notices, replies.saved(ws, saved))


@common.with_fields
def edit(
    ctx: typer.Context,
    memory_id: common.MemoryId,
    content: Annotated[str | None, typer.Argument(help="The new text, or - for stdin.")] = None,
    project: common.Project = None,
    as_json: common.Json = False,
    **told: Unpack[fields.Given],
) -> None:
    """Change a memory. The earlier values stay in its history.

    Example: hotcold edit m42 --scope project --project shop
    """
    ws = common.workspace(ctx, project)
    before = ws.require(memory_id)
    memory = editing.update(
        ws,
        memory_id,
        content=content and common.typed(content),
        **told,
    )
    common.emit(as_json, memory_record(memory), replies.updated(ws, before, memory))


def rate(
    ctx: typer.Context,
    memory_id: common.MemoryId,
    rating: Annotated[str, typer.Argument(**common.one_of(model.RATINGS))],
    reason: Annotated[str | None, typer.Option(help="Why. It is kept in the history.")] = None,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Say how a memory held up.

    Example: hotcold rate m42 outdated --reason "we moved to Node 22"
    """
    memory = editing.rate(common.workspace(ctx, project), memory_id, rating, reason)
    common.emit(as_json, memory_record(memory), replies.rated(memory, rating))


@common.with_filters
def forget(
    ctx: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(help="Such as m42.")] = None,
    session: Annotated[str | None, typer.Option(help="All that one session left.")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="All of this project.")] = False,
    turns: Annotated[bool, typer.Option("--turns", help="Captured turns only.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do what was previewed.")] = False,
    purge: Annotated[
        bool,
        typer.Option("--purge", help="For a secret: mask it in every record, and in snapshots."),
    ] = False,
    values: Annotated[
        list[str] | None, typer.Option("--value", help="With --purge, the secret itself.")
    ] = None,
    project: common.Project = None,
    as_json: common.Json = False,
    **wanted: Unpack[Wanted],
) -> None:
    """Delete memories for good: by id at once, or a set after a preview.

    Example: hotcold forget --turns --until 30d --yes
    """
    ws = common.workspace(ctx, project)
    if ids and any((session, everything, turns, *wanted.values())):
        raise InputError("Give ids or a filter, not both.")
    if ids:
        selection = selecting.by_id(ws, ids)
    else:
        filters = recall.narrowed(ws, wanted, session=session)
        selection = selecting.select(ws, filters, wanted, whole_project=everything, turns=turns)
    result = forgetting.order(ws, selection, confirmed=yes, purge=purge, values=values or ())
    if isinstance(result, forgetting.Preview):
        preview = {
            "would_forget": [memory.label for memory in selection.memories],
            "would_mask": [m.label for m in result.purge.memories] if result.purge else [],
        }
        common.emit(as_json, preview, replies.would_forget(ws, result, "Add --yes to do it."))
        return
    data = {
        "cut": result.cut,
        "masked": [memory.label for memory in result.purged.memories] if result.purged else [],
        "same_words": [f"m{number}" for number in result.echoes],
        "forgotten": [f"m{number}" for number in result.ids],
        "erased": result.erased,
        "snapshots_holding": result.copies,
    }
    common.emit(as_json, data, replies.forgotten(result))


def link(
    ctx: typer.Context,
    from_id: common.MemoryId,
    relation: Annotated[str, typer.Argument(**common.one_of(model.RELATIONS))],
    to_id: common.MemoryId,
) -> None:
    """Link two memories.

    Example: hotcold link m43 supersedes m42
    """
    print(
        f"Linked: {graph.sentence(linking.link(common.workspace(ctx), from_id, to_id, relation))}."
    )


def unlink(
    ctx: typer.Context,
    from_id: common.MemoryId,
    to_id: common.MemoryId,
    relation: Annotated[
        str | None, typer.Option(**common.one_of(model.RELATIONS, "Default: all."))
    ] = None,
) -> None:
    """Remove the links between two memories. This undoes superseding.

    Example: hotcold unlink m43 m42
    """
    ws = common.workspace(ctx)
    print(replies.unlinked(ws, linking.unlink(ws, from_id, to_id, relation)))


def consolidate(
    ctx: typer.Context,
    apply: Annotated[bool, typer.Option("--apply", help="Do it, rather than preview it.")] = False,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Fold near-duplicate notes into the fullest one. The originals stay, superseded.

    Example: hotcold consolidate --apply
    """
    ws = common.workspace(ctx, project)
    groups = consolidation.order(ws, confirmed=apply)
    data = [{"kept": kept.label, "folded": [m.label for m in folded]} for kept, folded in groups]
    common.emit(as_json, data, replies.consolidated(ws, groups, applied=apply))


COMMANDS = {
    "remember": remember,
    "edit": edit,
    "rate": rate,
    "link": link,
    "unlink": unlink,
    "consolidate": consolidate,
    "forget": forget,
}
