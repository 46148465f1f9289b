"""Tells a session where this branch's work stopped, and what was put off."""

import os
import re
import time
from typing import NamedTuple

from hotcold.core import text, times
from hotcold.core.git import TRUNKS, Git
from hotcold.core.model import Line
from hotcold.history.talk import remarks, speech
from hotcold.store.journal import COMMITTED, FROM_FILES, THEN, UNTITLED, Episode
from hotcold.workspace import Workspace

_TASKS_SHOWN, _FILES_SHOWN, _TASK_CHARS = 5, 3, 100
_EPISODES_CONSIDERED = 15
_GIT_SECONDS = 1
# On real sessions, a handoff less like the prompt than this was seldom judged useful.
_SAME_WORK = 0.4
# One line cannot sum up a session of more requests than this. The host's own summary does better.
_FEW_REQUESTS = 9
# What hosts load by themselves. Writing to these instructs the assistant, and is not the work.
_INSTRUCTIONS = (
    r"(?:^|/)(?:(?:CLAUDE(?:\.local)?|AGENTS|GEMINI)\.md$|\.cursor/rules/"
    r"|\.claude/(?:rules|agent-memory[\w-]*|projects/[^/]+/memory)/)"
)
_LOOKS_BACK = (
    r"(?i)\b(?:where (?:we|i|you)(?:'re| are)? (?:left|stopped|were|up to|at)"
    r"|where (?:were|did|are|was|am|had) (?:we|i|you)\b(?! (?:put|save|define|set|use))"
    r"|(?:last|previous) (?:session|time)|what (?:were|did) we"
    r"|we were working on|what'?s (?:left|next)|(?:pick|picking) (?:\w+ )?up)\b"
    r"|^\W*(?:(?:ok(?:ay)?|please|let'?s)\W+)*(?:continue|resume|carry on|keep going)\b"
    r"|^(?:继续|繼續)|上次"
)


class LastWork(NamedTuple):
    """One session's work on a branch. `last` is its latest episode, and holds the loose ends.

    `uids` are those of all its episodes.
    """

    last: Episode
    requests: list[str]
    outcome: str
    files: list[str]
    uids: tuple[str, ...]

    @property
    def task(self) -> str:
        """The latest request that reads as the name of a task. An old question tells nothing."""
        short = (request for request in self.requests if len(request) <= _TASK_CHARS)
        return next(filter(remarks.names_a_task, short), "")

    @property
    def says_something(self) -> bool:
        """A list of files is none."""
        return bool(self.requests or self.outcome or self.last.next_step or self.last.failing)

    @property
    def is_told(self) -> bool:
        """Whether more is known of it than some files' names."""
        return bool(self.files and (self.outcome or (self.task and len(set(self.requests)) == 1)))


def at_start(ws: Workspace, *, own: bool, finished_too: bool = False) -> list[Line]:
    """Finished work waits for a prompt that is about it, since most sessions start on another."""
    if not (work := last_work(ws, own=own)):
        return []
    last, uncommitted = work.last, _uncommitted(ws, work.last)
    if not work.says_something:
        return []
    if own and not (_is_short(ws) or last.next_step or uncommitted):
        return []
    if last.next_step or last.failing or uncommitted or (last.by_hand and not last.closed_at):
        return [_line(work, uncommitted, "The last work on this branch was left unfinished.")]
    if finished_too or (own and work.is_told):
        return [_line(work, uncommitted, "It is what this session has done so far.")]
    return []


def at_prompt(ws: Workspace, prompt: str, asked: set[str]) -> list[Line]:
    """For a session's opening prompt, whose topic is `asked`."""
    work = last_work(ws, own=False)
    if not (work and work.says_something) or work.last.session == ws.session:
        return []
    if re.search(_LOOKS_BACK, prompt[:300]):
        reason = "The prompt refers to earlier work."
    elif work.is_told and _is_about(ws, work, asked):
        reason = "The prompt is about the last work on this branch."
    else:
        return []
    return [_line(work, _uncommitted(ws, work.last), reason)]


def deferred(ws: Workspace) -> list[Line]:
    tasks = ws.store.journal.tasks(scope_id=ws.project_id(), status="open")
    found = [
        Line(
            text.one_line(f"Deferred d{task.id}: {text.clip(task.title, 200)}"),
            None,
            "It was put off, and is still open.",
            (task.uid,),
        )
        for task in tasks[-_TASKS_SHOWN:]
    ]
    if len(tasks) > _TASKS_SHOWN:
        found.append(
            Line(f"({len(tasks) - _TASKS_SHOWN} older deferred; deferred_work lists them.)")
        )
    return found


def last_work(ws: Workspace, *, own: bool) -> LastWork | None:
    """What a person last did on this branch, or with `own`, in this session."""
    if not ws.settings.inject_handoff:
        return None
    journal, branch = ws.store.journal, ws.project.branch
    ours = {"scope_id": ws.project_id(), "owner": ws.user, "scripted": False}
    if own:
        found = journal.episodes(_EPISODES_CONSIDERED, session=ws.session or "", **ours)
    elif branch in TRUNKS:
        # The trunk has moved on if much has been done on other branches since.
        found = [e for e in journal.episodes(_EPISODES_CONSIDERED, **ours) if e.branch == branch]
    else:
        found = journal.episodes(_EPISODES_CONSIDERED, branch=branch, **ours)
    found = list(filter(_left_work, found))
    if not found:
        return None
    last = found[0]
    sitting = [e for e in found if (e.session, e.branch) == (last.session, last.branch)]
    titles = [e.title for e in sitting if not e.title.startswith((UNTITLED, FROM_FILES))]
    results = [part for e in reversed(sitting) for part in e.outcome.split(THEN) if part]
    return LastWork(
        last,
        titles,
        THEN.join(dict.fromkeys(results[:1] + results[-1:])),
        list(dict.fromkeys(path for e in reversed(sitting) for path in _own_files(e))),
        tuple(episode.uid for episode in sitting),
    )


def _left_work(episode: Episode) -> bool:
    """Looking around is not work, and neither are plans, scratch files and instructions."""
    if episode.by_hand or episode.failing or _own_files(episode):
        return True
    if episode.files and all(re.search(_INSTRUCTIONS, path) for path in episode.files):
        return episode.next_step.startswith('"')  # The user's own plan still holds.
    # Changes made from the shell show only as a commit.
    return bool(episode.next_step or (COMMITTED in episode.outcome and not episode.files))


def _is_short(ws: Workspace) -> bool:
    return ws.store.memories.count_said(ws.session or "", "user") <= _FEW_REQUESTS


def _is_about(ws: Workspace, work: LastWork, asked: set[str]) -> bool:
    names = (os.path.splitext(os.path.basename(path))[0] for path in work.files[:10])
    theirs = speech.topic(" ".join([*work.requests[-1:], work.task, work.outcome, *names]))
    if len(asked & theirs) < min(2, len(asked)) or not asked:
        return False
    if len(asked & theirs) >= max(2, 0.7 * len(asked)):
        return True
    statistics = ws.store.search.statistics(ws.scope_ids("project"), asked | theirs)
    return statistics.cosine(asked, theirs) >= _SAME_WORK


def _uncommitted(ws: Workspace, episode: Episode) -> list[str]:
    """People also commit by hand, which no transcript shows, so only git can say what is left."""
    paths = list(filter(_is_own, episode.uncommitted))
    if not (paths and ws.project.checkout):
        return []

    git = Git(ws.project.checkout, time.monotonic() + _GIT_SECONDS)
    try:
        entries = git.listed("status", "--porcelain", "-z", "--untracked-files=all", "--", *paths)
    except TimeoutError:
        return []
    changed = {entry[3:] for entry in entries}
    return [path for path in paths if path in changed]


def _own_files(episode: Episode) -> list[str]:
    return list(filter(_is_own, episode.files))


def _is_own(path: str) -> bool:
    return not (os.path.isabs(path) or re.search(_INSTRUCTIONS, path))


def _line(work: LastWork, uncommitted: list[str], reason: str) -> Line:
    last = work.last
    where = f", on {text.clip(last.branch, 50)}" if last.branch else ""
    task = work.task or ("" if work.outcome else "".join(work.requests[:1]))
    parts = {
        "Task": task and f'"{task}"',
        "Tried" if last.failing else "Done": work.outcome,
        "Changed": _listed([path for path in work.files if path not in uncommitted]),
        "Left uncommitted": _listed(uncommitted),
        "Left failing": last.failing,
        "Next, the user said" if last.next_step.startswith('"') else "Next": last.next_step,
    }
    told = " ".join(f"{name}: {_stopped(part)}" for name, part in parts.items() if part)
    said = text.one_line(f"Last work ({times.day(last.active_at)}{where}). {told}")
    return Line(said, None, reason, work.uids)


def _stopped(part: str) -> str:
    return part if part.rstrip('"').endswith((*".!?…。！？",)) else f"{part}."


def _listed(paths: list[str]) -> str:
    more = f" and {len(paths) - _FILES_SHOWN} more" if paths[_FILES_SHOWN:] else ""
    return ", ".join(text.clip(path, 80) for path in paths[:_FILES_SHOWN]) + more
