"""Commands that find and show memories. None of them counts as using one."""

import json
from typing import Annotated, Any, Unpack

import typer

from hotcold.cli import common
from hotcold.cold import graph, reading
from hotcold.cold import recall as recalling
from hotcold.core import model, text, times
from hotcold.core.filters import Wanted
from hotcold.reports import listing, replies, status, timeline
from hotcold.transfer.exporter import memory_record

Limit = Annotated[int, typer.Option("--limit", "-n", help="How many to show.")]
Offset = Annotated[int, typer.Option(help="How many to skip.")]
Superseded = Annotated[bool, typer.Option("--superseded", help="Include superseded memories.")]


@common.with_filters
def recall(
    ctx: typer.Context,
    query: Annotated[list[str] | None, typer.Argument(help="Words or a question.")] = None,
    mode: Annotated[str | None, typer.Option(**common.one_of(model.MODES))] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", help="Default: a page.")] = None,
    offset: Offset = 0,
    superseded: Superseded = False,
    expand_relations: Annotated[
        bool, typer.Option("--expand-relations", help="Add linked memories.")
    ] = False,
    deep: Annotated[
        bool, typer.Option("--deep", help="Rewrite and rerank with the configured models.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each signal of each score.")
    ] = False,
    project: common.Project = None,
    as_json: common.Json = False,
    **wanted: Unpack[Wanted],
) -> None:
    """Search the memories.

    Example: hotcold recall why is the cache slow --since 30d --explain
    """
    ws = common.workspace(ctx, project)
    filters = recalling.narrowed(ws, wanted, superseded=superseded)
    results = recalling.recall(
        ws,
        " ".join(query or ()),
        filters,
        mode=mode,
        limit=10 if limit is None else limit,
        offset=offset,
        expand_relations=expand_relations,
        deep=deep,
    )
    data = [
        memory_record(hit.memory)
        | {"score": round(hit.score, 4), "matched": hit.matched, "via": hit.via}
        | ({"signals": hit.signals or {}} if explain else {})
        for hit in results.hits
    ]
    common.emit(
        as_json, data, listing.recalled(ws, results, offset, fitted=limit is None, explain=explain)
    )
    for notice in (*results.notices, *results.hints) if as_json else ():
        common.warn(notice)


@common.with_filters
def list_memories(
    ctx: typer.Context,
    limit: Limit = 50,
    offset: Offset = 0,
    superseded: Superseded = False,
    project: common.Project = None,
    as_json: common.Json = False,
    **wanted: Unpack[Wanted],
) -> None:
    """List memories, newest first.

    Example: hotcold list --type decision --scope all
    """
    ws = common.workspace(ctx, project)
    filters = recalling.narrowed(ws, wanted, superseded=superseded)
    results = recalling.recall(ws, "", filters, limit=limit, offset=offset)
    if as_json or not results.hits:
        common.emit(
            as_json,
            [memory_record(hit.memory) for hit in results.hits],
            " ".join(["No memories here.", *results.hints]),
        )
        return
    common.table(
        ("Id", "Type", "Saved", "Memory"),
        (
            (
                memory.label,
                memory.memory_type,
                times.day(memory.created_at),
                listing.qualified(ws, memory, snippet),
            )
            for memory, snippet, *_ in results.hits
        ),
    )
    if results.next_offset:
        print(f"More with --offset {results.next_offset}.")


def show(
    ctx: typer.Context,
    ids: common.MemoryIds,
    around: Annotated[int, typer.Option(help="Timeline neighbours to add on each side.")] = 0,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Show memories in full, with their links and history.

    Example: hotcold show m42 --around 3
    """
    ws = common.workspace(ctx, project)
    details = reading.fetch(ws, [ws.require(memory_id).id for memory_id in ids], around).details
    data: list[dict[str, Any]] = []
    lines = []
    for detail in details:
        history = reading.history(ws, detail.memory)
        data.append(
            memory_record(detail.memory)
            | {
                "links": [graph.sentence(related.link) for related in detail.related],
                "history": [change._asdict() | {"at": times.iso(change.at)} for change in history],
                "timeline": [memory.label for memory in detail.timeline],
            }
        )
        lines.append(replies.fetched(ws, reading.Fetched([detail], [], [])))
        for at, action, source, about in history:
            line = f"{times.minute(at)} {action} by {source}"
            if about := reading.for_people(about):
                line += "; was " if action == "edited" else " "
                line += json.dumps(about, ensure_ascii=False)
            lines.append("  " + text.one_line(line))
    common.emit(as_json, data if len(ids) > 1 else data[0], "\n".join(lines))


def related(
    ctx: typer.Context,
    memory_id: common.MemoryId,
    depth: Annotated[int, typer.Option(help="How many links to follow, up to 3.")] = 1,
    relation: Annotated[
        str | None, typer.Option(**common.one_of(model.RELATIONS, "Default: all."))
    ] = None,
    as_json: common.Json = False,
) -> None:
    """List the memories linked to one.

    Example: hotcold related m42 --depth 2
    """
    ws = common.workspace(ctx)
    found = graph.related(ws, [ws.require(memory_id).id], depth, relation)
    data = [memory_record(item.memory) | {"via": graph.sentence(item.link)} for item in found]
    common.emit(as_json, data, replies.related(ws, found))


def show_timeline(
    ctx: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(help="Only sessions about this.")] = None,
    branch: Annotated[str | None, typer.Option(help="Only on this branch.")] = None,
    file: Annotated[str | None, typer.Option(help="Only those that changed this.")] = None,
    since: Annotated[str | None, typer.Option(help="On or after: 2026-05-31, or 7d.")] = None,
    until: Annotated[str | None, typer.Option(help="On or before.")] = None,
    limit: Limit = 20,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """List past sessions in order, each with a title and what came of it.

    Example: hotcold timeline --since 7d
    """

    ws = common.workspace(ctx, project)
    wanted = Wanted(since=since, until=until, branch=branch, file=file)
    found = timeline.find(ws, wanted, limit, words=" ".join(words or ()))
    common.emit(as_json, found.entries, timeline.described(ws, found))


def stats(ctx: typer.Context, project: common.Project = None, as_json: common.Json = False) -> None:
    """Count memories, links and projects.

    Example: hotcold stats --project shop --json
    """

    statistics = status.statistics(common.workspace(ctx, project))
    common.emit(as_json, statistics, replies.statistics(statistics))


COMMANDS = {
    "recall": recall,
    "list": list_memories,
    "show": show,
    "related": related,
    "timeline": show_timeline,
    "stats": stats,
}
