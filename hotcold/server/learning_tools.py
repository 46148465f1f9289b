"""Tools for what builds up over time. The model reads each docstring as a description."""

from typing import Annotated

from hotcold.core import fields
from hotcold.core.errors import InputError
from hotcold.core.filters import Wanted
from hotcold.core.model import choice
from hotcold.documents import bootstrap
from hotcold.history import episodes, sessions
from hotcold.notes import deferred, lessons, review
from hotcold.reports import first_day, replies, rules, session_summary, tidy, timeline
from hotcold.server import arguments as a
from hotcold.server.runtime import Runtime

_REVIEW = ("list", "approve", "reject", "extract", "learn", "tidy", "try")
_HISTORY = ("list", "show", "open", "close", "sessions", "summary", "end_session", "timeline")
_TIMELINE_SESSIONS = 20
_DEFERRED = ("list", "add", "done", "drop", "reopen")
_LESSONS = ("review", "add", "skill", "reflect")


class LearningTools:
    def __init__(self, runtime: Runtime) -> None:
        self._open = runtime.workspace

    def review_candidates(
        self,
        action: Annotated[str | None, a.one_of(_REVIEW)] = None,
        memory_id: a.MaybeId = None,
        content: Annotated[a.Text, a.about("approve: better wording; extract: the text")] = "",
        guard: Annotated[a.Guard, a.about("try: as for remember")] = None,
        project: a.Project = "",
    ) -> str:
        """List captured notes that await review, or approve or reject one as the user decides.
        A rejected one is not proposed again. learn pages through what the user said most in past
        sessions. tidy lists conflicts, stale and unused notes, and deferred work that looks done.
        try tests a guard on past calls. extract has the configured model propose notes."""
        action = choice("action", action or "list", _REVIEW)
        with self._open(project) as ws:
            if action == "extract":
                from hotcold.assist import extraction, queue

                return replies.worked(ws, queue.run(ws, extraction.queue_text(ws, content)))
            if action == "learn":
                return first_day.next_step(ws)
            if action == "try":
                if not (wanted := fields.guard(guard or {})):
                    raise InputError("Give the guard to try.")
                return rules.tried(ws, wanted)
            if action == "tidy":
                return tidy.described(tidy.items(ws), for_model=True)
            if action == "approve":
                return replies.approved(ws, review.approve(ws, memory_id, content))
            if action == "reject":
                return f"Rejected {review.reject(ws, memory_id).label}."
            return replies.candidates(ws, review.pending(ws, 20))

    def episodes(
        self,
        action: Annotated[str | None, a.one_of(_HISTORY)] = None,
        id: Annotated[
            a.Text, a.about("An episode (e3) or a session; default: the current one")
        ] = "",
        text: Annotated[a.Text, a.about("list: words to search; open: title; close: outcome")] = "",
        project: a.Project = "",
        since: Annotated[a.Text, a.about("timeline: 2026-05-31, 7d or last Tuesday")] = "",
        until: a.Text = "",
        branch: a.Text = "",
    ) -> str:
        """Past work: episodes (request, files, commands, outcome) and sessions. Episodes open and
        close by themselves. timeline gives the sessions of a period in order. end_session proposes
        memories to promote."""
        action = choice("action", action or ("timeline" if since or until else "list"), _HISTORY)
        with self._open(project) as ws:
            if action == "timeline":
                wanted = Wanted(since=since, until=until, branch=branch)
                return timeline.described(
                    ws, timeline.find(ws, wanted, _TIMELINE_SESSIONS, words=text)
                )
            if action == "list":
                return (
                    "\n".join(map(episodes.headline, episodes.find(ws, text, branch=branch)))
                    or "No episodes."
                )
            if action == "show":
                shown = [episodes.get(ws, id)] if id else episodes.find(ws, limit=1)
                return "".join(map(episodes.in_full, shown)) or "No episodes."
            if action == "open":
                return f"Opened {episodes.headline(episodes.start(ws, text))}."
            if action == "close":
                return f"Closed {episodes.headline(episodes.close(ws, id, text))}."
            if action == "sessions":
                reports = (session_summary.of(ws, session) for session in sessions.recent(ws))
                return "\n".join(map(session_summary.headline, reports)) or "No sessions."
            report = session_summary.end if action == "end_session" else session_summary.of
            return session_summary.in_full(report(ws, sessions.resolve(ws, id)))

    def deferred_work(
        self,
        action: Annotated[str | None, a.one_of(_DEFERRED)] = None,
        text: Annotated[a.Text, a.about("add: the work; drop: the reason")] = "",
        id: Annotated[a.Text, a.about("Such as d3")] = "",
        project: a.Project = "",
    ) -> str:
        """Track work that the user puts off; open items show at session start. If settling one
        taught something, close it with remember's closes instead."""
        action = choice("action", action or "list", _DEFERRED)
        with self._open(project) as ws:
            if action == "list":
                return "\n".join(map(deferred.line, deferred.listed(ws))) or "Nothing is deferred."
            if action == "add":
                return deferred.line(deferred.add(ws, text))
            if action == "reopen":
                return deferred.line(deferred.reopen(ws, id))
            return deferred.line(
                deferred.drop(ws, id, text) if action == "drop" else deferred.close(ws, id)
            )

    def learning_log(
        self,
        action: Annotated[str | None, a.one_of(_LESSONS)] = None,
        lesson: a.Text = "",
        error: a.Text = "",
        ids: a.Strings = None,
        name: Annotated[a.Text, a.about("The skill's name")] = "",
        project: a.Project = "",
    ) -> str:
        """Record an error and its lesson, or review those that recur. skill returns a SKILL.md
        draft from ids, for you to write to the folder that the user names. reflect has the
        configured model propose rules from them, and compress old episodes."""
        action = choice("action", action or ("add" if lesson else "review"), _LESSONS)
        with self._open(project) as ws:
            if action == "add":
                return replies.saved(ws, lessons.log(ws, lesson, error))
            if action == "reflect":
                from hotcold.assist import queue, reflection

                return replies.worked(ws, queue.run(ws, reflection.queue(ws)))
            if action == "skill":
                return lessons.draft_skill(ws, ids, name)
            return replies.recurring(
                ws, [(lessons.occurrences(g), g) for g in lessons.recurring(ws)]
            )

    def bootstrap(
        self, project: a.Project = "", promote: bool = False, skills: bool = False
    ) -> str:
        """Index the project's docs and commits for recall. If the user asks, promote the main
        sections, or index installed skills."""
        with self._open(project) as ws:
            return bootstrap.run(ws, promote=promote, with_skills=skills).summary
