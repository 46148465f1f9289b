"""Turns a transcript's new events into turns, episodes, rules and candidates."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from hotcold import text
from hotcold.capture import speech, statements
from hotcold.capture.transcript import Event
from hotcold.capture.work import Edited, Fixed, Ran, Work
from hotcold.model import Memory
from hotcold.redact import redact
from hotcold.service import episodes
from hotcold.service.ledger import Account
from hotcold.service.workspace import Workspace
from hotcold.store.journal import Episode
from hotcold.terms import content_terms

# How many terms beyond the routine make a turn worth keeping.
_PROMPT_TERMS, _REPLY_TERMS, _UNPROMPTED_REPLY_TERMS = 3, 4, 12
_TITLE_CHARS, _REQUEST_CHARS, _OUTCOME_CHARS = 100, 500, 320
_UNTITLED = "Work on a long request"
_FILES, _COMMANDS = 30, 10
_FOLLOW_UP = r"(?i)\W*(?:also|and|but|no|yes|ok|it|that|still|then|why|wait)\b|还|也|不对|然后"


class Recorder:
    """Make one inside a write, for one run of events. `state` goes with the transcript's cursor."""

    def __init__(self, ws: Workspace, page: Account, state: dict[str, Any]) -> None:
        self._ws, self._page, self._scope_id = ws, page, page.session.scope_id
        self._work = Work(state, ws.project.checkout)
        self._engaged = bool(state.get("engaged"))
        self._turns: dict[str, Memory] = {}
        self._fixes: list[Fixed] = []
        self._at = ws.now
        shown = ws.store.search.terms_of(n for n, kinds in page.kinds.items() if kinds)
        self._shown = [
            terms for joined in shown.values() if (terms := speech.without_stop_words(joined))
        ]
        ours = [
            e
            for e in episodes.still_open(ws, self._scope_id)
            if e.by_hand or e.session == ws.session
        ]
        self._episode = max(ours, key=lambda episode: episode.by_hand, default=None)

    @property
    def state(self) -> dict[str, Any]:
        return {**self._work.state, "engaged": self._engaged}

    def record(self, events: list[Event]) -> None:
        for event in events:
            with suppress(ValueError, OverflowError, OSError):
                self._at = max(1.0, min(self._ws.now, datetime.fromisoformat(event.at).timestamp()))
            if event.kind in ("prompt", "reply"):
                said = speech.without_injections(redact(event.text[: 8 * speech.MAX_TURN_CHARS]))
                (self._prompt if event.kind == "prompt" else self._reply)(said)
            for step in self._work.follow(event):
                self._step(step)
        self._propose_fixes("")
        known = self._ws.store.memories.same_text
        self._ws.store.memories.add([turn for turn in self._turns.values() if not known(turn)])
        if self._episode:
            self._ws.store.journal.save_episode(self._episode)

    def _prompt(self, said: str) -> None:
        found = statements.statements(said)
        for statement in found:
            draft = self._memory(statement.text, statement.memory_type, author="user")
            if statement.scope == "global":
                draft = draft._replace(scope_id=self._ws.ensure_scope("global"))
            self._propose(draft, standing=statement.standing)
        terms = speech.substance(said)
        only_a_rule = any(s.standing and len(s.text) > 0.7 * len(said) for s in found)
        # The reply to a rule merely agrees to it, and "carry on" continues whatever was under way.
        if only_a_rule:
            self._engaged = False
        elif len(terms) >= _PROMPT_TERMS or (found and terms):
            self._engaged = True
            self._keep("user", said)
            self._begin(said, terms)

    def _reply(self, said: str) -> None:
        said = speech.without_echoes(said, self._shown)
        terms = len(speech.substance(said))
        if terms >= (_REPLY_TERMS if self._engaged else _UNPROMPTED_REPLY_TERMS):
            self._keep("assistant", said)
        if terms >= 2:
            gist = _gist(said)
            self._propose_fixes(gist)
            if self._episode:
                self._touch(outcome=gist)

    def _step(self, step: Edited | Ran | Fixed) -> None:
        if isinstance(step, Fixed):
            self._fixes.append(step)
            return
        self._end_if(paused=True)
        if isinstance(step, Edited):
            self._episode = episode = self._episode or self._new(_UNTITLED)
            if episode.title == _UNTITLED:
                self._touch(title=text.clip(f"Changes to {step.path}", _TITLE_CHARS))
            self._touch(files=tuple(dict.fromkeys((*episode.files, step.path)))[-_FILES:])
        elif self._episode:
            self._touch(
                commands=tuple(dict.fromkeys((*self._episode.commands, step.command)))[-_COMMANDS:]
            )

    def _begin(self, said: str, terms: set[str]) -> None:
        own = " ".join(speech.own_words(said).replace(speech.QUOTE_MARK, "…").split())
        if episode := self._episode:
            new_topic = terms.isdisjoint(content_terms(episodes.describe(episode)))
            new_task = not episode.is_work or (new_topic and not re.match(_FOLLOW_UP, said))
            self._end_if(paused=not new_task or episode.by_hand)
        request = text.clip(own, _REQUEST_CHARS)
        if not self._episode:
            title = next((s for s in speech.sentences(own) if len(speech.substance(s)) > 1), own)
            # The title is injected at the next start, so it must be the user's own words.
            self._episode = self._new(title if title and speech.looks_typed(said) else _UNTITLED)
        self._touch(request=self._episode.request or request)

    def _end_if(self, *, paused: bool) -> None:
        """End the episode: only after a pause, or else at once."""
        if self._episode and (not paused or episodes.is_over(self._episode, self._at)):
            episodes.finish(self._ws, self._episode)
            self._episode = None

    def _new(self, title: str) -> Episode:
        return Episode(
            text.clip(title, _TITLE_CHARS),
            self._scope_id,
            self._at,
            self._at,
            session=self._ws.session,
        )

    def _touch(self, **changes: Any) -> None:
        assert self._episode
        at = max(self._at, self._episode.active_at)
        self._episode = self._episode._replace(active_at=at, session=self._ws.session, **changes)

    def _keep(self, author: str, said: str) -> None:
        said = text.clip(said, speech.MAX_TURN_CHARS)
        self._turns.setdefault(said, self._memory(said, "conversation", author=author))

    def _propose_fixes(self, explanation: str) -> None:
        for command, error, files, change in self._fixes:
            how = f"Fixed by changing {', '.join(files)}{f' ({change})' * bool(change)}."
            content = f"`{command}` failed with: {error}\n{how} {explanation}".strip()
            self._propose(self._memory(content, "bugfix", files=tuple(files)), standing=False)
        self._fixes = []

    def _propose(self, draft: Memory, *, standing: bool) -> None:
        from hotcold.service import candidates

        if not standing:
            draft = draft._replace(status="candidate", trust=candidates.FIRST_CONFIDENCE)
        candidates.propose(self._ws, draft)

    def _memory(self, content: str, memory_type: str, **fields: Any) -> Memory:
        return Memory(
            content,
            memory_type=memory_type,
            source="capture",
            session=self._ws.session,
            created_at=self._at,
            updated_at=self._ws.now,
            scope_id=self._scope_id,
            **fields,
        )


def _gist(reply: str) -> str:
    """A reply opens with what was done, and ends with what is left."""
    prose = " ".join("".join(reply.split("```")[::2]).split())
    if len(prose) <= _OUTCOME_CHARS:
        return prose
    first, *rest = speech.sentences(prose)
    return " … ".join(text.clip(part, _OUTCOME_CHARS // 2) for part in (first, *rest[-1:]))
