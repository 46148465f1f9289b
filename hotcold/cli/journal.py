"""`hotcold episodes`, `sessions`, `defer` and `lessons`."""

from pathlib import Path
from typing import Annotated

import typer

from hotcold.cli import common
from hotcold.history import episodes, sessions
from hotcold.notes import deferred, lessons
from hotcold.reports import replies, session_summary
from hotcold.transfer.exporter import journal_record

GROUPS = {
    name: typer.Typer(help=about, no_args_is_help=True)
    for name, about in {
        "episodes": "Related work, batched by task and time.",
        "sessions": "List, sum up and end sessions.",
        "defer": "Work put off for later.",
        "lessons": "Errors, what they taught, and skills drawn from them.",
    }.items()
}
Words = Annotated[list[str], typer.Argument(metavar="TEXT")]
SessionKey = Annotated[
    str | None, typer.Argument(help="Its id, or the start of it. Default: the latest.")
]
TaskId = Annotated[str, typer.Argument(metavar="ID", help="Such as d3.")]


@GROUPS["episodes"].command("list")
def list_episodes(
    ctx: typer.Context,
    query: Annotated[list[str] | None, typer.Argument(help="Words to search for.")] = None,
    limit: int = 20,
    branch: Annotated[str, typer.Option(help="Only this branch's.")] = "",
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """List or search episodes.

    Example: hotcold episodes list upload retries
    """
    found = episodes.find(common.workspace(ctx, project), " ".join(query or ()), limit, branch)
    common.emit(
        as_json,
        list(map(journal_record, found)),
        "\n".join(map(episodes.headline, found)) or "No episodes.",
    )


@GROUPS["episodes"].command("show")
def show_episode(
    ctx: typer.Context,
    episode_id: Annotated[str, typer.Argument(help="Such as e3.")],
    as_json: common.Json = False,
) -> None:
    """Show an episode's request, files, commands and outcome.

    Example: hotcold episodes show e3
    """
    episode = episodes.get(common.workspace(ctx), episode_id)
    common.emit(as_json, journal_record(episode), episodes.in_full(episode))


@GROUPS["episodes"].command("open")
def open_episode(ctx: typer.Context, title: Words, project: common.Project = None) -> None:
    """Open an episode by hand. The project's work goes into it until it is closed.

    Example: hotcold episodes open Move billing to Stripe
    """
    episode = episodes.start(common.workspace(ctx, project), " ".join(title))
    print(f"Opened {episodes.headline(episode)}.")


@GROUPS["episodes"].command("close")
def close_episode(
    ctx: typer.Context,
    episode_id: Annotated[str | None, typer.Argument(help="Default: the latest.")] = None,
    outcome: Annotated[str | None, typer.Option(help="How it ended.")] = None,
    project: common.Project = None,
) -> None:
    """Close an open episode.

    Example: hotcold episodes close --outcome "Done, but for refunds"
    """
    episode = episodes.close(common.workspace(ctx, project), episode_id, outcome)
    print(f"Closed {episodes.headline(episode)}.")


@GROUPS["sessions"].command("list")
def list_sessions(
    ctx: typer.Context,
    limit: int = 20,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """List this project's sessions, latest first.

    Example: hotcold sessions list --limit 5
    """
    ws = common.workspace(ctx, project)
    reports = [session_summary.of(ws, session) for session in sessions.recent(ws, limit)]
    common.emit(
        as_json, reports, "\n".join(map(session_summary.headline, reports)) or "No sessions."
    )


@GROUPS["sessions"].command("show")
def show_session(
    ctx: typer.Context,
    key: SessionKey = None,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Sum up a session.

    Example: hotcold sessions show 3f2a
    """
    ws = common.workspace(ctx, project)
    report = session_summary.of(ws, sessions.resolve(ws, key))
    common.emit(as_json, report, session_summary.in_full(report))


@GROUPS["sessions"].command("end")
def end_session(
    ctx: typer.Context,
    key: SessionKey = None,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Close a session's episodes, and propose its best memories for promotion.

    Example: hotcold sessions end
    """
    ws = common.workspace(ctx, project)
    report = session_summary.end(ws, sessions.resolve(ws, key))
    common.emit(as_json, report, session_summary.in_full(report))


@GROUPS["defer"].command("add")
def add_task(
    ctx: typer.Context, title: Words, project: common.Project = None, as_json: common.Json = False
) -> None:
    """Put work off. It shows at the start of each session until it is done or dropped.

    Example: hotcold defer add Retry failed uploads
    """
    task = deferred.add(common.workspace(ctx, project), " ".join(title))
    common.emit(as_json, journal_record(task), deferred.line(task))


@GROUPS["defer"].command("list")
def list_tasks(
    ctx: typer.Context,
    closed_too: Annotated[
        bool, typer.Option("--all", help="Include done and dropped items.")
    ] = False,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """List deferred work.

    Example: hotcold defer list --all
    """
    tasks = deferred.listed(common.workspace(ctx, project), closed_too=closed_too)
    common.emit(
        as_json,
        list(map(journal_record, tasks)),
        "\n".join(map(deferred.line, tasks)) or "Nothing is deferred.",
    )


@GROUPS["defer"].command("done")
def finish_task(ctx: typer.Context, task_id: TaskId) -> None:
    """Mark an item done. `hotcold remember --closes d3` also keeps what settled it.

    Example: hotcold defer done d3
    """
    print(deferred.line(deferred.close(common.workspace(ctx), task_id)))


@GROUPS["defer"].command("drop")
def drop_task(
    ctx: typer.Context, task_id: TaskId, reason: Annotated[str, typer.Option(help="Why.")]
) -> None:
    """Give an item up.

    Example: hotcold defer drop d3 --reason "uploads were removed"
    """
    print(deferred.line(deferred.drop(common.workspace(ctx), task_id, reason)))


@GROUPS["defer"].command("reopen")
def reopen_task(ctx: typer.Context, task_id: TaskId) -> None:
    """Put an item that was done or dropped back on the list.

    Example: hotcold defer reopen d3
    """
    print(deferred.line(deferred.reopen(common.workspace(ctx), task_id)))


@GROUPS["lessons"].command("add")
def add_lesson(
    ctx: typer.Context,
    lesson: Words,
    error: Annotated[str | None, typer.Option(help="The error that taught it.")] = None,
    project: common.Project = None,
) -> None:
    """Record a lesson.

    Example: hotcold lessons add Run migrations first --error "no such table"
    """
    ws = common.workspace(ctx, project)
    print(replies.saved(ws, lessons.log(ws, " ".join(lesson), error)))


@GROUPS["lessons"].command("review")
def review_lessons(
    ctx: typer.Context, project: common.Project = None, as_json: common.Json = False
) -> None:
    """List the lessons and fixes that recur.

    Example: hotcold lessons review
    """
    ws = common.workspace(ctx, project)
    groups = lessons.recurring(ws)
    data = [{"occurrences": lessons.occurrences(g), "ids": [m.label for m in g]} for g in groups]
    common.emit(as_json, data, replies.recurring(ws, [(lessons.occurrences(g), g) for g in groups]))


@GROUPS["lessons"].command("skill")
def write_skill(
    ctx: typer.Context,
    ids: Annotated[list[str], typer.Argument(help="Lessons; one id stands for its whole group.")],
    name: Annotated[str, typer.Option(help="Such as fix-migrations.")],
    folder: Annotated[Path, typer.Option(help="Where to put NAME/SKILL.md.")],
    project: common.Project = None,
) -> None:
    """Draft a skill from recurring lessons. An existing file is never replaced.

    Example: hotcold lessons skill m42 --name fix-migrations --folder .claude/skills
    """
    print(f"Wrote {lessons.write_skill(common.workspace(ctx, project), ids, name, folder)}.")
