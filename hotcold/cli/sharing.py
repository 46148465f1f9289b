"""Commands that share notes through the repository, and talk on a shared database."""

from typing import Annotated

import typer

from hotcold.cli import common, completion
from hotcold.core.errors import InputError
from hotcold.history import switches
from hotcold.notes.sharing import following, standing, writing
from hotcold.reports import listing
from hotcold.transfer.exporter import memory_record
from hotcold.workspace import Workspace

Ids = Annotated[
    list[str] | None, typer.Argument(help="Such as m42.", autocompletion=completion.memory_ids)
]
Conversations = Annotated[
    bool,
    typer.Option(
        "--conversations", help="On PostgreSQL: your captured turns and episodes in this project."
    ),
]


def share(
    ctx: typer.Context,
    ids: Ids = None,
    personal: Annotated[
        bool, typer.Option("--personal", help="Allow a copy of a global or an agent's note.")
    ] = False,
    conversations: Conversations = False,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Write notes under .hotcold/notes/, for you to commit. With no id, list what is shared.

    Example: hotcold share m42 m43
    """
    ws = common.workspace(ctx, project)
    if conversations:
        return _share_talk(ws, ids, as_json, shared=True)
    if not ids:
        problems, found, lines = following.follow(ws), standing.of_notes(ws), []
        for note, state, advice, _ in found:
            lines.append(listing.line(ws, note, None, note.shared_as))
            lines += [f"    {state.capitalize()}. {advice}"] if state else []
        lines += standing.without_a_note(ws, found, problems)
        notes = [memory_record(each.note) | {"file_state": each.state} for each in found]
        data = {"notes": notes, "problems": problems}
        return common.emit(
            as_json, data, "\n".join(lines + problems) or "No notes are shared here."
        )
    written = writing.share(ws, ids, personal=personal)
    files = [
        {"id": w.memory.label, "path": writing.path_of(w.memory), "text": w.text} for w in written
    ]
    return common.emit(as_json, files, writing.told(ws, written, with_text=True))


def unshare(
    ctx: typer.Context,
    ids: Ids = None,
    conversations: Conversations = False,
    project: common.Project = None,
    as_json: common.Json = False,
) -> None:
    """Remove shared notes' files. The notes stay in your own store.

    Example: hotcold unshare m42
    """
    ws = common.workspace(ctx, project)
    if conversations:
        return _share_talk(ws, ids, as_json, shared=False)
    if not ids:
        raise InputError("Name the notes to unshare. `hotcold share` lists them.")
    done = writing.unshare(ws, ids)
    data = [{"id": m.label, "removed": writing.path_of(m) if gone else None} for m, gone in done]
    return common.emit(as_json, data, writing.told_of_unsharing(done))


def _share_talk(ws: Workspace, ids: list[str] | None, as_json: bool, *, shared: bool) -> None:
    if ids:
        raise InputError("Give ids or --conversations, not both.")
    switches.share_talk(ws, shared=shared)
    who = "Your teammates can" if shared else "Only you can"
    said = f"{who} read your turns and episodes in {ws.project.name}, earlier ones too."
    common.emit(as_json, {"conversations_shared": shared}, said)


COMMANDS = {"share": share, "unshare": unshare}
