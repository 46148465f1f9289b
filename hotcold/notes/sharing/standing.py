"""How each shared note stands to its file. The file is what the team gets."""

from typing import NamedTuple

from hotcold.core.errors import InputError
from hotcold.core.model import Memory
from hotcold.core.text import one_line
from hotcold.notes import editing
from hotcold.notes.sharing import note_file
from hotcold.notes.sharing.notes_folder import FOLDER, NotesFolder
from hotcold.workspace import Workspace


class Standing(NamedTuple):
    """`state` is empty where the two agree, and `advice` is then too."""

    note: Memory
    state: str
    advice: str
    has_file: bool


def of_notes(ws: Workspace) -> list[Standing]:
    """All that have a file here, and the user's own that have none."""
    found = (of(ws, note) for note in ws.store.memories.shared(ws.project_id()))
    return [each for each in found if each.has_file or each.state]


def of(ws: Workspace, note: Memory) -> Standing:
    label, written = note.label, in_its_file(ws, note)
    state = advice = ""
    if not written:
        if note.status == "active":
            state = "out of date"
            advice = (
                f"Its file has changed or gone. `hotcold share {label}` writes your text, "
                f"and `hotcold unshare {label}` keeps that to yourself."
            )
        elif note.status == "absent" and not note.is_the_repositorys:
            state = "hidden here"
            advice = (
                "Its file is changed or gone in this checkout, and it returns with that. "
                f"`hotcold unshare {label}` keeps it as your own."
            )
    elif note.status == "absent":
        state, advice = "replaced", "Another file supersedes it."
    elif note.status != "active" or note.discredited:
        state = str(note.verdict if note.status == "active" else note.status)
        later = editing.successor(ws, note)
        advice = "Its file still goes to the team. "
        advice += f"`hotcold share m{later}` passes the correction on, and " if later else ""
        advice += f"`hotcold unshare {label}` removes the file."
    elif note_file.said(written) != note_file.said(note):
        state = "out of date"
        advice = f"Its file does not have your edit. `hotcold share {label}` writes it."
    elif note.is_unapproved:
        state, advice = "waits for your approval", f"`hotcold approve {label}` lets it in."
    return Standing(note, state, advice, bool(written))


def in_its_file(ws: Workspace, note: Memory) -> Memory | None:
    """What its file says, if that is still the version which the note stands for."""
    if not (ws.project.checkout and note.shared_as):
        return None
    try:
        text = NotesFolder(ws.project.checkout).read(note.shared_as)
        is_its_version = note_file.version(text) == note.shared_version
        return note_file.parse(text, ws.now).note if is_its_version else None
    except InputError:
        return None


def without_a_note(ws: Workspace, found: list[Standing], problems: list[str]) -> list[str]:
    """A line for each sound file that no note stands for."""
    folder = NotesFolder(ws.project.checkout) if ws.project.checkout else None
    known = {each.note.shared_as for each in found if each.has_file}
    return [
        f"{FOLDER}/{one_line(name)} goes to the team too. You have forgotten it, or have the same "
        "as a note of your own. Delete the file to stop sharing it."
        for name in (folder.names() if folder and not folder.leads_out else ())
        if name not in known and not any(name in problem for problem in problems)
    ]
