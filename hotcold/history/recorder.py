"""Turns a transcript's new events into turns, episodes, rules, fixes and checks."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from hotcold.core import project, text
from hotcold.core.filters import Filters
from hotcold.core.model import DELIBERATE_SOURCES, NOTE_TYPES, SCRIPT, Act, Memory
from hotcold.core.text import hiding
from hotcold.core.text.conflicts import rewords
from hotcold.core.text.redact import redact
from hotcold.history import quotations
from hotcold.history.activity import forgets
from hotcold.history.commands.calls import touched_file
from hotcold.history.commands.fixes import Fixed
from hotcold.history.commands.work import Committed, Done, Edited, Proposed, Ran, Work
from hotcold.history.episode_tracker import EpisodeTracker
from hotcold.history.rewinding import Exchanges
from hotcold.history.talk import citations, speech, statements, templates
from hotcold.history.talk.retractions import is_request_to_forget
from hotcold.history.transcript import Event
from hotcold.notes import review
from hotcold.store import texts
from hotcold.store.checks import UNKNOWN, Check
from hotcold.store.forgotten import of_sentence
from hotcold.store.memories import Change
from hotcold.workspace import Workspace
from hotcold.workspace.ledger import Account

# How many terms beyond the routine make a turn worth keeping.
_PROMPT_TERMS, _REPLY_TERMS, _UNPROMPTED_REPLY_TERMS = 3, 4, 12
_CLOCK_SLACK_SECONDS = 60


class Recorder:
    """Make one inside a write, for one run of events. `state` goes with the transcript's cursor.

    Only what is typed in a `live` session takes effect unreviewed.
    """

    def __init__(self, ws: Workspace, page: Account, state: dict[str, Any], *, live: bool) -> None:
        self._live = live
        marks = ws.store.sessions.private_marks(page.session.key)
        self._masked = hiding.masker([*marks, *ws.store.forgotten.purged()])
        self._ws, self._page, self._scope_id = ws, page, page.session.scope_id
        self._state = state
        self._episodes = EpisodeTracker(ws, self._scope_id, state)
        self._engaged = bool(state.get("engaged"))
        self._forgetting = bool(state.get("forgetting"))
        self._asked_to_forget_at = float(state.get("asked_to_forget_at", 0))
        # Each with the list that its id is to go in.
        self._turns: dict[str, tuple[Memory, list[int]]] = {}
        self._exchanges = Exchanges(ws, state)
        self._sent_back: int = state.get("sent_back", 0)
        self._fixes: list[Fixed] = []
        self._acts: list[tuple[float, Act]] = []
        shown = ws.store.search.terms_of(n for n, kinds in page.kinds.items() if kinds)
        self._shown = [
            terms for joined in shown.values() if (terms := speech.without_stop_words(joined))
        ]

    def record(self, events: list[Event], saves: dict[str, list[int]]) -> dict[str, Any]:
        """Return the state to go on from. `saves` are the notes that each call saved."""
        work = Work(self._state, self._checkout(events))
        cleared = self._clearing()
        kept = set(map(id, self._without_forgetting(events)))
        for event in events:
            if not self._is_to_be_read(event, work) or id(event) not in kept:
                continue
            self._place(event)
            # A subagent's talk is a draft of its report, but its edits and fixes are real work.
            if event.kind in ("prompt", "feedback", "reply") and not event.aside:
                said = speech.without_injections(redact(event.text[: 8 * speech.MAX_TURN_CHARS]))
                said = self._masked(cleared(said))
                if event.kind == "reply":
                    self._reply(said, work)
                elif said := speech.unwrapped(said):
                    self._acts += [(self._episodes.at, Act())] * (event.kind == "prompt")
                    self._prompt(said, vouched=not work.is_foreign(event.key))
            elif event.kind == "call" and not event.aside:
                self._episodes.went_on()
            elif event.kind == "result" and event.key in saves:
                self._note_origin(saves[event.key])
            for step in work.follow(event):
                self._step(step)
        self._propose_fixes("")
        self._add_turns()
        acts = int(self._state.get("acts", 0))
        self._ws.store.calls.add(self._page.session.id, acts, self._acts)
        # A subagent's own state knows nothing of what its parent left open.
        self._episodes.save(None if all(event.aside for event in events) else work, self._masked)
        return {
            **texts.throughout(work.state, self._masked),
            **self._episodes.state,
            **self._exchanges.state,
            "sent_back": self._sent_back,
            "acts": acts + len(self._acts),
            "engaged": self._engaged,
            "forgetting": self._forgetting,
            "asked_to_forget_at": self._asked_to_forget_at,
        }

    def _is_to_be_read(self, event: Event, work: Work) -> bool:
        """Follows what the user took back, and what only looks like their words."""
        if event.kind == "sent_back":
            self._sent_back = zlib.crc32(event.text.strip().encode(errors="replace"))
        if event.kind == "feedback" and not event.text.startswith(">"):
            return not (work.is_foreign(event.key) and "\n> Asked: " in event.text)
        if event.kind not in ("prompt", "rewound") or event.aside:
            return True
        if count := self._exchanges.rewound_by(event):
            self._add_turns()
            self._exchanges.rewind(count)
            self._episodes.went_on()
        if event.kind == "prompt":
            self._exchanges.begin(event)
        reason, self._sent_back = self._sent_back, 0
        return not reason or reason != zlib.crc32(event.text.strip().encode(errors="replace"))

    def _add_turns(self) -> None:
        memories = self._ws.store.memories
        for turn in memories.add(memories.new_turns([turn for turn, _ in self._turns.values()])):
            if turn.content in self._turns:
                self._turns[turn.content][1].append(turn.id)
        self._turns = {}

    def _without_forgetting(self, events: list[Event]) -> list[Event]:
        """An exchange in which something was forgotten names it, so none of its talk is kept."""
        exchanges: list[list[Event]] = [[]]
        for event in events:
            if event.kind == "prompt":
                exchanges.append([])
            exchanges[-1].append(event)
        kept = []
        for exchange in filter(None, exchanges):
            if (first := exchange[0]).kind == "prompt":
                self._forgetting = False
                self._asked_to_forget_at = self._time(first) * is_request_to_forget(first.text)
            since = self._asked_to_forget_at - _CLOCK_SLACK_SECONDS
            self._forgetting |= any(map(forgets, exchange)) or (
                bool(self._asked_to_forget_at) and self._ws.store.forgotten.any_since(since)
            )
            # A host that reports each prompt by itself has yet to say what came of it.
            if not (self._asked_to_forget_at and len(events) == 1 and first.kind == "prompt"):
                # Files that it also changed are still work.
                kept += [e for e in exchange if not self._forgetting or _is_an_edit(e)]
        return kept

    def _note_origin(self, ids: list[int]) -> None:
        """So that `forget` knows the exchange, whatever the host told the server of its session."""
        at = self._episodes.at
        detail = {"session": self._ws.session, "said_at": at}
        for note in self._ws.visible(ids).values():
            self._ws.store.memories.note(note.id, Change(at, "said", "capture", detail))
            self._exchanges.made.extend([note.id] * (note.source == "assistant"))

    def _time(self, event: Event) -> float:
        with suppress(ValueError, OverflowError, OSError):
            return max(1.0, min(self._ws.now, datetime.fromisoformat(event.at).timestamp()))
        return self._episodes.at

    def _clearing(self) -> Callable[[str], str]:
        """Drops what was forgotten, whether it is said again or only read again."""
        if not (forgotten := self._ws.store.forgotten).any():
            return lambda said: said

        def cleared(said: str) -> str:
            whole = text.clip(speech.unwrapped(said), speech.MAX_TURN_CHARS)
            if forgotten.among(of_sentence(whole), self._scope_id):
                return ""
            return quotations.without(
                said, quotations.taken_back(self._ws.store, self._scope_id, [said])
            )

        return cleared

    def _checkout(self, events: list[Event]) -> str | None:
        """The session's own worktree. A crashed session may be finished from another."""
        ours = self._ws.project
        folder = next((event.folder for event in events if event.folder), None)
        theirs = project.containing(folder) if folder and folder != ours.checkout else ours
        return theirs.checkout if theirs.root == ours.root else ours.checkout

    def _place(self, event: Event) -> None:
        tracker = self._episodes
        tracker.at = self._time(event)
        # The host calls a detached head HEAD.
        tracker.branch = (
            (event.branch or self._page.session.branch) if event.branch != "HEAD" else None
        )
        if event.kind == "prompt" or event.scripted:
            tracker.scripted = event.scripted and not self._ws.settings.treat_scripts_as_user

    def _prompt(self, prompt: str, *, vouched: bool) -> None:
        """Words that are not `vouched` for may be a tool's, and so make no rule by themselves."""
        split = templates.split(self._ws, prompt)
        self._retract(split)
        said, scripted = split.own, self._episodes.scripted
        found = [] if scripted else statements.statements(said)
        unsaved = [statement for statement in found if not self._was_saved(statement.text)]
        for statement in unsaved:
            draft = self._memory(
                statement.text, statement.memory_type, author="user", files=statement.files
            )
            if statement.scope == "global":
                draft = draft._replace(scope_id=self._ws.ensure_scope("global"))
            self._propose(draft, is_sure=statement.is_sure and vouched and self._live)
        terms = speech.substance(said)
        only_a_rule = any(s.is_sure and len(s.text) > 0.7 * len(said) for s in found)
        is_request = not only_a_rule and bool(len(terms) >= _PROMPT_TERMS or (found and terms))
        # The reply to a rule merely agrees to it, and "carry on" continues whatever was under way.
        is_said = not (only_a_rule or speech.is_acknowledgement(said))
        self._engaged = is_said or (self._engaged and not only_a_rule)
        # The words of a rule are kept as talk unless they are in effect just as they were said.
        if is_said or (only_a_rule and not (self._live and vouched and unsaved == found)):
            self._keep(SCRIPT if scripted else "user", said)
        self._episodes.prompted(said, is_request=is_request)

    def _was_saved(self, said: str) -> bool:
        """The assistant's wording stands by itself, and so is the one to keep."""
        notes = Filters(self._ws.scope_ids(), NOTE_TYPES, session=self._ws.session or "")
        saved = [n for n, kinds in self._page.kinds.items() if "saved" in kinds]
        found = [*self._ws.store.memories.newest(notes, 50), *self._ws.visible(saved).values()]
        return any(m.source in DELIBERATE_SOURCES and rewords(m.content, said) for m in found)

    def _retract(self, split: templates.Split) -> None:
        """A template passed for the user's words at first. Its rules go back to review."""
        for session in {turn.session for turn in split.earlier}:
            rules = Filters(self._ws.scope_ids(), ("preference",), session=session)
            for rule in self._ws.store.memories.newest(rules, 20):
                said_there = any(rule.content in sentence for sentence in split.template)
                if said_there and rule.source == "capture":
                    review.doubt(self._ws, rule)

    def _reply(self, whole: str, work: Work) -> None:
        said = speech.without_echoes(whole, self._shown)
        # Most replies have enough in their first lines.
        if (
            terms := len(speech.substance(said[:160].rpartition(" ")[0]))
        ) < _UNPROMPTED_REPLY_TERMS:
            terms = len(speech.substance(said))
        if terms >= (_REPLY_TERMS if self._engaged else _UNPROMPTED_REPLY_TERMS):
            self._keep("assistant", said)
        if terms >= 2:
            work.failures.heard(said)
            self._propose_fixes(said)
        # Where it changed files by a note, to say so is no mere echo.
        told = citations.removed(whole) if self._episodes.has_edited else said
        if len(speech.substance(told[:400])) >= 2 or terms >= 2:
            self._episodes.replied(told)

    def _step(self, step: Done) -> None:
        if isinstance(step, Fixed):
            self._fixes.append(step)
        elif isinstance(step, Edited):
            self._episodes.edited(step.path)
            self._acts += [] if os.path.isabs(step.path) else [(self._episodes.at, Act(step.path))]
        elif isinstance(step, Act):
            runs = tuple(run._replace(text=self._masked(run.text)) for run in step.runs)
            self._acts.append((self._episodes.at, step._replace(runs=runs)))
        elif isinstance(step, Ran):
            self._episodes.ran(self._masked(step.command), failed=step.failed)
        elif isinstance(step, Proposed):
            self._episodes.proposed(self._masked(step.title))
        elif isinstance(step, Committed):
            self._episodes.committed(self._masked(step.subject))
        elif self._masked(step.command) == step.command:
            passed = UNKNOWN if step.passed is None else int(step.passed)
            check = Check(
                self._page.session.id, step.command, step.purpose, passed, self._episodes.at
            )
            self._ws.store.checks.add(check)

    def _keep(self, author: str, said: str) -> None:
        said = text.clip(said, speech.MAX_TURN_CHARS)
        turn = self._memory(said, "conversation", author=author)
        self._turns.setdefault(said, (turn, self._exchanges.made))

    def _propose_fixes(self, reply: str) -> None:
        """The reply that follows a pass can only be taken to be about the last error."""
        for fix in self._fixes:
            if note := fix.explained(reply if fix is self._fixes[-1] else "").note():
                draft = self._memory(self._masked(note), "bugfix", files=tuple(fix.files))
                self._propose(draft, is_sure=False)
        self._fixes = []

    def _propose(self, draft: Memory, *, is_sure: bool) -> None:
        if not is_sure:
            draft = draft._replace(status="candidate", trust=review.FIRST_CONFIDENCE)
        if proposed := review.propose(self._ws, draft):
            self._exchanges.made.append(proposed.id)

    def _memory(self, content: str, memory_type: str, **fields: Any) -> Memory:
        return Memory(
            content,
            memory_type=memory_type,
            source="capture",
            session=self._ws.session,
            created_at=self._episodes.at,
            updated_at=self._ws.now,
            scope_id=self._scope_id,
            **fields,
        )


def _is_an_edit(event: Event) -> bool:
    """A result by itself says nothing, as it is only read beside its call."""
    return event.kind == "result" or (
        event.kind == "call" and bool(touched_file(event.tool, event.arguments))
    )
