"""Commands for what hotcold learns by itself: candidates, documents, old transcripts, switches."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from hotcold.cli import common, completion
from hotcold.core import model, text
from hotcold.core.errors import InputError
from hotcold.guards import proposals
from hotcold.history import backfill as backfilling
from hotcold.history import learn as shortlist
from hotcold.history import sources, switches
from hotcold.notes import editing, remember, review
from hotcold.reports import browsing, first_day, replies
from hotcold.transfer.exporter import memory_record
from hotcold.workspace import Workspace


def list_candidates(
    ctx: typer.Context,
    limit: int = 50,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """List the candidates that capture has proposed, surest first.

    Example: hotcold review --limit 10
    """
    ws = common.workspace(ctx, project)
    found = review.pending(ws, limit)
    common.emit(
        as_json,
        [memory_record(m) | {"confidence": m.trust} for m in found],
        replies.candidates(ws, found),
    )


def approve(
    ctx: typer.Context,
    memory_id: Annotated[
        str | None,
        typer.Argument(metavar="ID", help="Such as m42.", autocompletion=completion.memory_ids),
    ] = None,
    content: Annotated[str | None, typer.Argument(help="Better wording, if it needs it.")] = None,
    repository: Annotated[
        bool, typer.Option("--repository", help="Show all of the repository's notes, and ask.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Approve those that were shown.")
    ] = False,
    project: common.Project = None,
) -> None:
    """Make a candidate an ordinary memory, or let the repository's notes into your sessions.

    Example: hotcold approve m42 "Indent with tabs"
    """
    if repository == bool(memory_id):
        raise InputError("Give an id, or --repository.")
    ws = common.workspace(ctx, project)
    if memory_id:
        print(replies.approved(ws, review.approve(ws, memory_id, content)))
        return
    if not yes:
        print(replies.candidates(ws, shown := review.approve_repository(ws, confirmed=False)))
        if not shown:
            return
        if not (sys.stdin.isatty() and typer.confirm("Approve them all?")):
            print("Nothing has been approved. Add --yes to approve those.")
            return
    notes = review.approve_repository(ws, confirmed=True)
    lines = [replies.candidates(ws, notes)] if yes and notes else []
    print("\n".join([*lines, f"Approved {text.count(len(notes), 'note')}."]))


def reject(ctx: typer.Context, ids: common.MemoryIds) -> None:
    """Turn down candidates or captured rules. They are not proposed again.

    Example: hotcold reject m42 m43
    """
    ws = common.workspace(ctx)
    with ws.together():
        rejected = [review.reject(ws, memory_id).id for memory_id in ids]
    print(f"Rejected {replies.labels(rejected)}.")


def bootstrap(
    ctx: typer.Context,
    promote: Annotated[bool, typer.Option("--promote", help="Make the main sections hot.")] = False,
    skills: Annotated[
        bool, typer.Option("--skills", help="Also index installed skills, agents and commands.")
    ] = False,
    history: Annotated[
        bool, typer.Option(help="Read the commits that give a reason, now and as they come.")
    ] = True,
    forgotten_too: common.ForgottenToo = False,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Learn from the project's README, rules and docs, and from its git history.

    Example: hotcold bootstrap --project ~/code/shop
    """
    from hotcold.documents.bootstrap import run

    learnt = run(
        common.workspace(ctx, project),
        promote=promote,
        with_skills=skills,
        with_history=history,
        forgotten_too=forgotten_too,
    )
    common.emit(as_json, learnt._asdict(), learnt.summary)


def backfill(
    ctx: typer.Context,
    path: Annotated[
        Path | None,
        typer.Argument(help="A transcript, or a folder of them. Default: the hosts' own."),
    ] = None,
    project: Annotated[
        str | None, typer.Option("--project", "-p", help="Only this project. Default: all.")
    ] = None,
    as_json: common.Json = False,
) -> None:
    """Learn from past sessions in your agents' histories. If stopped, it goes on from there.

    Example: hotcold backfill --project .
    """

    ws = common.workspace(ctx, project)
    read, kept, passed_over = _read(ws, sources.find(path), bool(project or ctx.obj.project))
    total = read + sum(map(len, passed_over.values()))
    summary = (
        f"Read {read} of {text.count(total, 'transcript')} and kept {text.memories(kept)}. "
        "In a project, `hotcold review` lists the rules among them, which wait for your approval, "
        "and `hotcold learn` what you said most often."
    )
    reasons = {reason: len(paths) for reason, paths in passed_over.items()}
    data = {"transcripts": total, "read": read, "memories": kept, "passed_over": reasons}
    common.emit(as_json, data, "\n".join([summary, *_passed_over(passed_over)]))


def learn(
    ctx: typer.Context,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many to show.")] = 8,
    proposed_too: Annotated[
        bool, typer.Option("--all", help="Include what your assistant has been through.")
    ] = False,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Read past sessions: which of your rules they broke, and what you said most often.

    Example: hotcold learn --limit 10
    """

    ws = common.workspace(ctx, project)
    passed_over = _read(ws, sources.of_hosts(), bool(project or ctx.obj.project))[2]
    usual = (backfilling.KNOWN, backfilling.OF_ANOTHER_PROJECT)
    for line in _passed_over(
        {why: paths for why, paths in passed_over.items() if why not in usual}
    ):
        common.warn(line)
    found = shortlist.themes(ws, proposed_too=proposed_too)
    broken = proposals.find(ws)[0][:limit]
    data: list[dict[str, Any]] = [
        {"rule": rule.words, "from": rule.place, "guard": guard.as_dict()}
        | {"sessions": len({hit.session for hit in tried.stops}), "said": []}
        | {"would_have_stopped": len(tried.stops), "of": tried.calls}
        for rule, guard, tried in broken
    ]
    data += [
        {
            "sessions": theme.sessions,
            "said": [{"id": s.turn.label, "text": s.sentence} for s in theme.sayings],
        }
        for theme in found[:limit]
    ]
    advice = (
        f"That is {len(found[:limit])} of {len(found):,}. To turn them into notes, type"
        " /mcp__hotcold__learn in Claude Code, or /hotcold:learn with the plugin."
    )
    if broken and not as_json:
        print("Rules that your past sessions broke:")
        for proposal in broken:
            _offer_guard(ws, proposal)
        print()
    plain = f"What you said most:\n{shortlist.described(found[:limit])}\n\n{advice}"
    nothing = f"Nothing new stands out in what you said in {text.one_line(ws.project.name)}."
    common.emit(as_json, data, plain if found else nothing)


def _offer_guard(ws: Workspace, proposal: proposals.Proposal) -> None:
    print("\n".join(first_day.proposed(proposal)))
    rule, guard, _ = proposal
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        print(f"   To check it from now on: {first_day.command(proposal)}")
    elif typer.confirm("   Check it from now on?"):
        if rule.note and rule.note.status == "candidate":
            review.approve(ws, rule.note.id)
        if rule.note:
            note = editing.update(ws, rule.note.id, guard=guard)
        else:
            note = remember.remember(ws, rule.words, guard=guard).memory
        print(f"   {note.label} is now checked. `hotcold guard off {note.label}` turns that off.")


def _read(
    ws: Workspace, found: list[sources.Source], only_project: bool
) -> tuple[int, int, dict[str, list[str]]]:
    """How many had anything new, how many memories came of them, and the others by reason."""
    first, read, passed_over = browsing.highest_id(ws), 0, dict[str, list[str]]()
    with common.progress() as bar:
        task = bar.add_task("Reading transcripts", total=sum(source.size for source in found))
        for source, reason in backfilling.learn(ws, found, only_project=only_project):
            bar.advance(task, source.size)
            read += not reason
            if reason and reason != backfilling.OF_A_SUBAGENT:
                passed_over.setdefault(reason, []).append(source.path)
    return read, browsing.highest_id(ws) - first, passed_over


def _passed_over(by_reason: dict[str, list[str]]) -> list[str]:
    return [
        text.one_line(f"Passed over {len(paths):,}, such as {paths[0]}: {reason}.")
        for reason, paths in by_reason.items()
    ]


def switch(
    ctx: typer.Context,
    mode: Annotated[
        str | None,
        typer.Argument(**common.one_of(model.PROJECT_MODES, "Default: say which it is.")),
    ] = None,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Turn capture, or all of hotcold, off or on for this project.

    Example: hotcold switch no-capture
    """
    ws = common.workspace(ctx, project)
    if mode:
        switches.set_mode(ws, model.choice("The mode", mode, model.PROJECT_MODES))
    common.emit(as_json, {"mode": ws.mode, "capturing": ws.capturing}, switches.describe(ws))


COMMANDS = {
    "review": list_candidates,
    "approve": approve,
    "reject": reject,
    "bootstrap": bootstrap,
    "backfill": backfill,
    "learn": learn,
    "switch": switch,
}
