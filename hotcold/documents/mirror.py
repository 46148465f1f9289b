"""Learns from a project's own documents, and keeps up with them."""

import os
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from hotcold.core import text
from hotcold.core.errors import InputError
from hotcold.core.model import DOCUMENT, HISTORY, HOST_LOADED_DOCUMENT, Memory
from hotcold.core.text import hiding
from hotcold.core.text.redact import redact
from hotcold.documents import aligning, sections
from hotcold.documents import finding as files
from hotcold.notes.sharing import following
from hotcold.store.forgotten import LINE, Mark, digest
from hotcold.store.formats import format_3_sections
from hotcold.workspace import Workspace

MAX_FILES = 300
MAX_FILE_BYTES = 1_000_000
_GIT_SECONDS = 20


class Learnt(NamedTuple):
    """`counts` are of sections: added, updated, retired, unchanged and left forgotten."""

    files: list[str]
    counts: Counter[str]
    problems: list[str]


def learn(ws: Workspace, *, forgotten_too: bool = False) -> Learnt:
    checkout = ws.project.checkout
    if not checkout:
        raise InputError(f"The project {ws.project.name} has no folder on this machine.")
    paths, problems = files.find(checkout), list[str]()
    earlier = [p for p in ws.store.scopes.documents_read(ws.project_id()) if p != HISTORY]
    try:
        ignored = files.ignored(checkout, [*paths, *earlier], time.monotonic() + _GIT_SECONDS)
    except TimeoutError:
        raise InputError(f"git did not list the files within {_GIT_SECONDS} seconds.") from None
    if ignored is None and os.path.exists(os.path.join(checkout, ".gitignore")):
        problems.append("git could not say which files it ignores. See what `git status` says.")
    elif ignored:
        problems.append(f"Left out {text.count(len(ignored), 'file')} that git ignores.")
    ignored = ignored or set()
    paths = [path for path in paths if path not in ignored]
    if paths[MAX_FILES:]:
        problems.append(f"Only the first {MAX_FILES} of {len(paths)} files were read.")
    learnt = Learnt(paths[:MAX_FILES], Counter(), problems)
    with ws.store.write():
        scope_id = ws.ensure_scope("project")
    for path in dict.fromkeys([*learnt.files, *earlier]):
        _mirror(ws, scope_id, path, learnt, ignored=path in ignored, forgotten_too=forgotten_too)
    learnt.problems.extend(following.follow(ws, forgotten_too=forgotten_too))
    return learnt


def refresh(ws: Workspace, scope_id: int, paths: list[str], until: float) -> None:
    """Those that there is no time for, on the monotonic clock, wait for the next start."""
    try:
        ignored = files.ignored(ws.project.checkout or "", paths, until) or ()
    except TimeoutError:
        return
    for path in paths:
        _mirror(ws, scope_id, path, Learnt([], Counter(), []), ignored=path in ignored)
        if time.monotonic() >= until:
            break


def _mirror(
    ws: Workspace,
    scope_id: int,
    path: str,
    learnt: Learnt,
    *,
    ignored: bool,
    forgotten_too: bool = False,
) -> None:
    stamp, checkout = ws.stamp_of(path), ws.project.checkout or ""
    try:
        whole = _read(path, checkout) if stamp and not ignored else ""
    except (InputError, OSError) as error:
        learnt.problems.append(f"{path} was skipped: {error}")
        with ws.store.write():
            ws.store.scopes.note_document(scope_id, path, stamp)
        return
    blank = Memory(
        "",
        memory_type="reference",
        files=(path,),
        source=HOST_LOADED_DOCUMENT if files.is_loaded_by_a_host(path) else DOCUMENT,
        scope_id=scope_id,
        created_at=ws.now,
        updated_at=ws.now,
    )
    with ws.store.write():
        marks, stored, overruled = ws.store.forgotten, list[Memory](), set[str]()
        found = list(sections.cut(path, hiding.masker(marks.purged())(whole)))
        for content in format_3_sections.take_forgotten(marks, scope_id, path, whole, found):
            marks.add(Mark(digest(LINE, p), scope_id, ws.now) for p in sections.pieces(content))
        for memory in ws.store.memories.from_document(scope_id, path):
            wordings = aligning.overruled_wordings(ws, memory)
            overruled.update(*map(sections.pieces, wordings))
            stored += [] if wordings else [memory]
        current = []
        for old, content in _paired(stored, found):
            # What a section has kept all along is its own, though a forgotten one said it too.
            own = sections.pieces(old.content) if old and old.status == "active" else set()
            fresh = {digest(LINE, piece): piece for piece in sections.pieces(content) - own}
            marked = marks.among(fresh, scope_id) if fresh else set()
            if forgotten_too and marked:
                marks.remove(list(marked), scope_id)
                marked = set()
            gone = {piece for mark, piece in fresh.items() if mark in marked or piece in overruled}
            if kept := sections.without(content, gone) if gone else content:
                current.append((old, blank._replace(content=kept, ref=sections.title(kept))))
            else:
                learnt.counts["left forgotten" if marked else "unchanged"] += 1
        learnt.counts.update(aligning.align(ws, stored, current, forgotten_too=forgotten_too))
        ws.store.scopes.note_document(scope_id, path, stamp)


def _paired(stored: list[Memory], found: list[str]) -> list[tuple[Memory | None, str]]:
    """Each section with the memory that has its text, or most of it, or else its heading."""
    left = sorted(stored, key=lambda memory: (memory.status != "active", memory.id))
    pairs: dict[int, Memory] = {}
    tests: tuple[Callable[[str, str], bool], ...] = (
        lambda old, new: old == new,
        lambda old, new: sections.body(old) == sections.body(new),
        lambda old, new: (
            sections.title(old) == sections.title(new) and sections.is_version(old, new)
        ),
        sections.is_version,
        lambda old, new: sections.title(old) == sections.title(new),
    )
    for test in tests:
        for place, content in enumerate(found):
            matches = (memory for memory in left if test(memory.content, content))
            if place not in pairs and (old := next(matches, None)):
                pairs[place] = old
                left.remove(old)
    return [(pairs.get(place), content) for place, content in enumerate(found)]


def _read(path: str, checkout: str) -> str:
    file = os.path.join(checkout, path)
    if not os.path.realpath(file).startswith(checkout + os.sep):
        raise InputError("it is a link that leads out of the project.")
    if os.path.getsize(file) > MAX_FILE_BYTES:
        raise InputError(f"it is over the limit of {MAX_FILE_BYTES:,} bytes.")
    try:
        with open(file, encoding="utf-8-sig") as opened:
            whole = opened.read()
        if "\0" in whole:
            raise UnicodeError
    except UnicodeError as error:
        raise InputError("it is not UTF-8 text.") from error
    # Whole, since a private key or span can cross a section's edge.
    return redact(whole)
