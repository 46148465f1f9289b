"""Batches a session's requests, edits and commands into episodes, and notes what is left open."""

import re
from collections.abc import Callable
from typing import Any

from hotcold.core import text
from hotcold.core.model import MAX_FILES
from hotcold.core.text.terms import content_terms
from hotcold.history import episodes
from hotcold.history.commands import shell
from hotcold.history.commands.work import Work
from hotcold.history.talk import excerpts, remarks, speech
from hotcold.store.journal import COMMITTED, FROM_FILES, THEN, UNTITLED, Episode
from hotcold.workspace import Workspace

_TITLE_CHARS, _REQUEST_CHARS, _OUTCOME_CHARS, _NEXT_CHARS = 140, 500, 200, 200
_COMMANDS, _EPISODES_SEARCHED = 10, 10
# How the host hands over a plan that the user has approved.
_PLAN = r"(?i)[^\n]{0,60}\bplan:\s+# (?:plan: )?(.+)"
_NEW_BRANCH = r"git (?:checkout -b|switch -c|branch -m) ([\w./-]+)(?: *$| &&|;)"


class EpisodeTracker:
    """Make one inside a write. Set `at`, `branch` and `scripted` as each event comes."""

    def __init__(self, ws: Workspace, scope_id: int, state: dict[str, Any]) -> None:
        self._ws, self._scope_id = ws, scope_id
        self.at, self.scripted = ws.now, False
        self.branch: str | None = None
        # Whether files were edited since the last prompt, and whether that prompt planned ahead.
        self._edited, self._planned = bool(state.get("edited")), bool(state.get("planned"))
        # Whether anything but git was run.
        self._worked = bool(state.get("worked"))
        self._next_step: str | None = None
        self._closing = ""
        ours = [
            e for e in episodes.still_open(ws, scope_id) if e.by_hand or e.session == ws.session
        ]
        self._episode = max(ours, key=lambda episode: episode.by_hand, default=None)

    @property
    def state(self) -> dict[str, Any]:
        return {"edited": self._edited, "planned": self._planned, "worked": self._worked}

    @property
    def has_edited(self) -> bool:
        return self._edited

    def prompted(self, said: str, *, is_request: bool) -> None:
        self._conclude()
        own = " ".join(speech.own_words(said).replace(speech.QUOTE_MARK, "…").split())
        # The handoff quotes these, so they must be the user's own words.
        typed = speech.looks_typed(said) and not self.scripted
        plan = remarks.users_plan(own, _NEXT_CHARS) if typed else ""
        self._edited, self._planned = False, bool(plan)
        if plan:
            self._next_step = f'"{plan}"'
        if not is_request:
            return
        follows, earlier = bool(plan or remarks.leans_on_context(said)), self._episode
        if earlier:
            new_topic = speech.topic(said).isdisjoint(content_terms(episodes.describe(earlier)))
            new_task = not follows and (new_topic or not earlier.is_work)
            self._end_if(paused=not new_task or earlier.by_hand)
        if not self._episode:
            self._episode = self._new(earlier.title if earlier and follows else _title(said, own))
        self._touch(request=self._episode.request or text.clip(own, _REQUEST_CHARS))

    def replied(self, said: str) -> None:
        self._closing = said

    def went_on(self) -> None:
        """A reply that a tool call follows was only said along the way."""
        self._closing = ""

    def proposed(self, title: str) -> None:
        if self._episode:
            self._report(f'Opened a pull request, "{title}".')

    def committed(self, subject: str) -> None:
        """Nothing says better what was done."""
        # Files may be changed from the shell. With git alone, it only commits earlier work.
        if self._episode and (self._episode.files or self._worked):
            if not (self._episode.files or COMMITTED in self._episode.outcome):
                self._touch(outcome="")  # So far it was only talk.
            self._report(f'{COMMITTED}{subject}".')
            self._edited = False

    def edited(self, path: str) -> None:
        earlier = self._episode
        if earlier and earlier.files and earlier.branch != self.branch and not earlier.by_hand:
            self._end_if(paused=False)
        self._resume()
        self._episode = episode = self._episode or self._new(UNTITLED)
        if not episode.files:
            self._touch(outcome="")  # So far it was only talk.
        if episode.title == UNTITLED:
            self._touch(title=text.clip(FROM_FILES + path, _TITLE_CHARS))
        self._touch(
            files=tuple(dict.fromkeys((*episode.files, path)))[-MAX_FILES:], branch=self.branch
        )
        self._edited = True
        if not self._planned:
            self._next_step = ""

    def ran(self, command: str, *, failed: bool) -> None:
        self._resume()
        self._worked = self._worked or any(
            not (step.words[0] == "git" or shell.only_looks(step.text))
            for step in shell.steps(command)
        )
        if episode := self._episode:
            commands = tuple(dict.fromkeys((*episode.commands, command)))[-_COMMANDS:]
            fails = dict.fromkeys(episode.failed_commands, True) | {command: failed}
            self._touch(commands=commands, failed_commands=tuple(filter(fails.get, commands)))
            if "git " in command and (renamed := re.search(_NEW_BRANCH, command)):
                self._touch(branch=renamed[1])

    def save(self, work: Work | None, masked: Callable[[str], str]) -> None:
        self._conclude()
        journal, current = self._ws.store.journal, self._episode
        if work and work.passed:
            self._settle(work.passed)
        if work and (last := self.last_work()):
            after = last if self._next_step is None else last._replace(next_step=self._next_step)
            if last.session == self._ws.session:
                failing = masked(work.failures.still_failing())
                after = after._replace(failing=failing, uncommitted=tuple(work.uncommitted))
            if last is current:
                current = after
            elif after != last:
                journal.save_episode(after)
        if current:
            journal.leave_episode(current)

    def _settle(self, passed: set[str]) -> None:
        """What earlier work on this branch left failing has now passed, whoever mended it."""
        journal = self._ws.store.journal
        for episode in journal.episodes(
            _EPISODES_SEARCHED, scope_id=self._scope_id, owner=self._ws.user, branch=self.branch
        ):
            is_current = self._episode and self._episode.id == episode.id
            if episode.failing and episode.active_at <= self.at and not is_current:
                steps = episode.failing[1:].partition("`")[0].split(" && ")
                if all(any(shell.covers(ours, step) for ours in passed) for step in steps):
                    journal.save_episode(episode._replace(failing=""))

    def _conclude(self) -> None:
        said, episode, self._closing = self._closing, self._episode, ""
        if not (said and episode):
            return
        # What follows the edits tells of them. Later replies are about pushes and the like.
        if self._edited or not (episode.files or COMMITTED in episode.outcome):
            done = remarks.outcome(said, _OUTCOME_CHARS, first=not episode.outcome)
            if self._edited and not (done or episode.outcome):
                done = excerpts.of(said, _OUTCOME_CHARS, {})
            self._report(done)
        # The user's plan, which is in quotation marks, outranks the assistant's.
        known = episode.next_step if self._next_step is None else self._next_step
        if episode.is_work and not known.startswith('"'):
            self._next_step = remarks.loose_ends(said, _NEXT_CHARS) or known

    def _report(self, done: str) -> None:
        """The first result is mostly the task's, and the last is where it stopped."""
        assert self._episode
        first = self._episode.outcome.partition(THEN)[0]
        self._touch(
            outcome=THEN.join(dict.fromkeys(filter(None, (first, done))))
            if done
            else self._episode.outcome
        )

    def last_work(self) -> Episode | None:
        """What the loose ends belong to. A session of talk alone can leave a plan."""
        if self._episode and self._episode.is_work:
            return self._episode
        if self.scripted:
            return None
        found = self._ws.store.journal.episodes(
            _EPISODES_SEARCHED,
            scope_id=self._scope_id,
            owner=self._ws.user,
            branch=self.branch,
            scripted=False,
        )
        worked = [episode for episode in found if episode.is_work]
        own = [episode for episode in worked if episode.session == self._ws.session]
        return next(iter(own or (worked if self._next_step else ())), None)

    def _resume(self) -> None:
        """Work that goes on after a pause, with no new request, is still the same task."""
        earlier = self._episode
        self._end_if(paused=True)
        if earlier and not self._episode and not earlier.by_hand:
            self._episode = self._new(earlier.title)

    def _end_if(self, *, paused: bool) -> None:
        """End the episode: only after a pause, or else at once."""
        if self._episode and (not paused or episodes.is_over(self._episode, self.at)):
            episodes.finish(self._ws, self._episode)
            self._episode = None

    def _new(self, title: str) -> Episode:
        return Episode(
            text.clip(title, _TITLE_CHARS),
            *(self._scope_id, self.at, self.at),
            session=self._ws.session,
            branch=self.branch,
            scripted=self.scripted,
        )

    def _touch(self, **changes: Any) -> None:
        assert self._episode
        at = max(self.at, self._episode.active_at)
        self._episode = self._episode._replace(active_at=at, session=self._ws.session, **changes)


def _title(said: str, own: str) -> str:
    if plan := re.match(_PLAN, said):
        return plan[1]
    if not (own and speech.looks_typed(said)):
        return UNTITLED
    # With its quotations, which often name the subject, but not with what was pasted after it.
    opening = speech.sentences(said.partition("\n")[0])
    typed = opening if opening and own[:8] == opening[0][:8] else speech.sentences(own)
    start = next((n for n, s in enumerate(typed) if len(speech.topic(s)) > 1), 0)
    return (
        typed[start].rstrip(":") if len(typed[start]) > 60 else " ".join(typed[start : start + 2])
    )
