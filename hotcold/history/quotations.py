"""Takes a forgotten memory's words out of the talk that is recorded as its source or its copy."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any, NamedTuple

from hotcold.core import text
from hotcold.core.model import Memory
from hotcold.core.text import likeness
from hotcold.core.text.terms import content_terms
from hotcold.history import episodes
from hotcold.history.talk import phrases, speech
from hotcold.store.forgotten import CUT, QUOTES, SAID, SAID_ANYWHERE, UID, Mark, digest, plain
from hotcold.store.journal import FROM_FILES, QUOTING_FIELDS, Episode
from hotcold.store.store import Store
from hotcold.workspace import Workspace

Test = Callable[[str], bool]
_EARLIER_WORK = "Earlier work"
_SENTENCES = 20
# The fields of an episode that quote each speaker.
_FROM_THE_ASSISTANT = ("outcome", "next_step", "summary")
_FROM_THE_USER = ("title", "request", "next_step", "summary")


class Origin(NamedTuple):
    """An exchange, by its session and a time within it."""

    session: str
    at: float


class _Removed(NamedTuple):
    """Words that were said at a time. `author` is None for a note's own."""

    words: str
    author: str | None
    at: float


def origins(ws: Workspace, memory: Memory) -> list[Origin]:
    """The exchanges that it was saved or captured from."""
    found = [Origin(memory.session, memory.created_at)] if memory.session else []
    for change in [] if memory.is_talk else ws.store.memories.history(memory.id):
        session, at = change.detail.get("session"), change.detail.get("said_at")
        if isinstance(session, str) and isinstance(at, int | float):
            found.append(Origin(session, at))
    return found


class Cutter:
    """Use it inside a write. `cut` has the labels of the records that lost a sentence."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self.cut: dict[str, None] = {}
        self._removed: defaultdict[str, list[_Removed]] = defaultdict(list)

    def take_note(self, note: Memory, wordings: list[str], sources: Iterable[Origin]) -> None:
        # "Yes." is everybody's.
        parts = (s for said in wordings for s in speech.sentences(said)[:_SENTENCES])
        sentences = [s for s in parts if len(content_terms(s)) > (s not in wordings)]
        marks = (Mark(digest(SAID, s), note.scope_id, self._ws.now) for s in sentences)
        self._ws.store.forgotten.add(marks)
        for session, at in sources:
            removed = self._removed[session]
            removed += [_Removed(sentence, None, at) for sentence in sentences]
            for turn in self._ws.store.memories.exchange(session, at):
                own = _its_sentences(sentences, speech.sentences(turn.content))
                removed += [_Removed(s, turn.author or "user", turn.created_at) for s in own]
                self.cut_turn(turn, own.__contains__)

    def take_turn(self, turn: Memory) -> None:
        if turn.session:
            said = _Removed(turn.content, turn.author or "user", turn.created_at)
            self._removed[turn.session].append(said)

    def finish(self) -> None:
        """Episodes quote the turns of their session."""
        store = self._ws.store
        for session, removed in self._removed.items():
            found = store.journal.episodes(session=session, owner=self._ws.user)
            for episode in found:
                theirs = [r for r in removed if _has_its_words(episode, r.at, found)]
                self.cut_episode(episode, partial(_is_quotation, theirs))
            if known := store.sessions.find(session):
                self._cut_plans(known.scope_id, session, removed)
            notes = [plain(r.words) for r in removed if not r.author]
            for past in store.calls.of_session(session) if notes else ():
                if any(words in plain(run.text) for run in past.act.runs for words in notes):
                    store.calls.drop(session, past.at, past.at)
        store.sessions.drop_commands(self._removed)

    def cut_turn(self, turn: Memory, is_gone: Test) -> None:
        is_gone, before = self._marking(turn.uid, turn.scope_id, is_gone), turn.content
        if (kept := without(before, is_gone)) != before:
            if not kept:
                self._ws.store.forgotten.add(
                    [Mark(digest(UID, turn.uid), turn.scope_id, self._ws.now)]
                )
            _rewrite(self._ws, turn, kept)
            self.cut[turn.label] = None

    def cut_episode(self, episode: Episode, is_gone: Callable[[str, str], bool]) -> None:
        """`is_gone` is given a field's name, and a sentence or a command in it."""
        tests = {
            name: self._marking(episode.uid, episode.scope_id, partial(is_gone, name))
            for name in (*QUOTING_FIELDS, "commands")
        }
        kept: dict[str, Any] = {n: without(getattr(episode, n), tests[n]) for n in QUOTING_FIELDS}
        kept["commands"] = tuple(c for c in episode.commands if not tests["commands"](c))
        if (after := episode._replace(**kept)) != episode:
            _save(self._ws, after._replace(title=after.title or _plain_title(after)))
            self._ws.store.db.note_withdrawal()
            self.cut[f"e{episode.id}"] = None

    def _cut_plans(self, scope_id: int, session: str, removed: list[_Removed]) -> None:
        """A session of talk alone leaves its plan, word for word, on the last work before it."""
        for episode in self._ws.store.journal.planning(scope_id):
            later = [plain(r.words) for r in removed if r.author and r.at >= episode.active_at]
            if episode.session != session and any(_bare(episode.next_step) in s for s in later):
                self.cut_episode(episode, lambda name, _: name == "next_step")

    def _marking(self, uid: str, scope_id: int, is_gone: Test) -> Test:
        def test(sentence: str) -> bool:
            if gone := is_gone(sentence):
                digests = (digest(CUT, f"{uid} {sentence}"), digest(SAID, sentence))
                self._ws.store.forgotten.add(Mark(d, scope_id, self._ws.now) for d in digests)
            return gone

        return test


def taken_back(store: Store, scope_id: int, texts: Iterable[str]) -> Test:
    """A test for those sentences of these texts that must not come in again."""
    kinds = (SAID, SAID_ANYWHERE)
    return _among(
        store, scope_id, texts, lambda s: [digest(k, f) for k in kinds for f in _forms(s)]
    )


def cut_before(store: Store, scope_id: int, uid: str, texts: Iterable[str]) -> Test:
    """The same for those that were cut from one record, of which this is an earlier copy."""

    def digests(sentence: str) -> list[str]:
        anywhere = (digest(SAID_ANYWHERE, form) for form in _forms(sentence))
        return [digest(CUT, f"{uid} {sentence}"), *anywhere]

    return _among(store, scope_id, texts, digests)


def without(said: str, is_gone: Test) -> str:
    lines = []
    for line in said.splitlines():
        parts = speech.sentences(line)
        kept = [part for part in parts if not is_gone(part)]
        if kept or not parts:
            lines.append(line if kept == parts else " ".join(kept))
    return "\n".join(lines).strip() if lines != said.splitlines() else said


def unquote(ws: Workspace, episode: Episode, *, for_good: bool = False) -> None:
    """It keeps its files, its commands and what was written for it. Call inside a write."""
    if for_good:
        memories = ws.visible([episode.memory_id or 0]).values()
        digests = [
            digest(QUOTES, episode.uid),
            *(digest(SAID, m.content) for m in memories if episode.request or episode.outcome),
        ]
        ws.store.forgotten.add(Mark(each, episode.scope_id, ws.now) for each in digests)
    if not episode.by_hand:
        episode = episode._replace(title=_plain_title(episode), outcome="")
    episode = episode._replace(request="", next_step="", failing="")
    _save(ws, episode)
    ws.store.journal.save_unquoted(episode)


def _its_sentences(notes: Collection[str], said: list[str]) -> set[str]:
    """For each of a note's sentences, that very one, or else those that say it with a lead-in."""
    found = set[str]()
    for ours in notes:
        same = {s for s in said if plain(ours) in map(plain, _forms(s))}
        found |= same or {s for s in said if _says(s, ours)}
    return found


def _says(sentence: str, note: str) -> bool:
    ours, theirs = likeness.claim(note), likeness.claim(sentence)
    is_inside = re.search(rf"(?<![a-z0-9]){re.escape(plain(note))}(?![a-z0-9])", plain(sentence))
    return likeness.restates(ours, theirs) or bool(is_inside and ours.negations == theirs.negations)


def _has_its_words(episode: Episode, at: float, of_session: list[Episode]) -> bool:
    """Whether it was under way then, or took its title from the one that was."""
    begun = [each for each in of_session if each.opened_at <= at]
    last = max(begun, key=lambda each: (each.opened_at, each.id), default=None)
    if not last:
        return False
    is_heir = episode.opened_at > last.opened_at and episode.title == last.title
    return episode.opened_at == last.opened_at or is_heir


def _is_quotation(removed: list[_Removed], field: str, piece: str) -> bool:
    """An episode clips what it quotes, and drops its markup."""
    bare = _bare(piece)
    terms = content_terms(bare.rpartition(" ")[0] if piece.rstrip('"').endswith("…") else bare)
    for words, author, _ in removed:
        if not author:
            is_gone = plain(words) in plain(piece) if field == "commands" else bare == plain(words)
        else:
            fields = _FROM_THE_ASSISTANT if author == "assistant" else _FROM_THE_USER
            claim = likeness.claim(bare).negations <= likeness.claim(words).negations
            is_gone = field in fields and claim and bool(terms) and terms <= content_terms(words)
        if is_gone:
            return True
    return False


def _bare(piece: str) -> str:
    return plain(re.sub(r"^\w+: ", "", piece).strip('"…'))


def _among(
    store: Store, scope_id: int, texts: Iterable[str], digests: Callable[[str], list[str]]
) -> Test:
    forms = {s: digests(s) for said in texts for s in (said, *speech.sentences(said))}
    found = store.forgotten.among((d for some in forms.values() for d in some), scope_id)
    return lambda sentence: not found.isdisjoint(forms.get(sentence, ()))


def _forms(sentence: str) -> set[str]:
    """A rule is stored without its "also," or "please", and an episode labels what it quotes."""
    core = re.sub(phrases.FILLER, "", sentence.replace("’", "'"))
    return {sentence, core, re.sub(r"^\w+: ", "", sentence)}


def _plain_title(episode: Episode) -> str:
    return text.clip(FROM_FILES + episode.files[0], 140) if episode.files else _EARLIER_WORK


def _save(ws: Workspace, episode: Episode) -> None:
    ws.store.journal.save_episode(episode)
    ws.store.injected.drop_quoting([episode.uid])
    for memory in ws.visible([episode.memory_id or 0]).values():
        if (described := episodes.describe(episode)) != memory.content:
            _rewrite(ws, memory, described)


def _rewrite(ws: Workspace, memory: Memory, content: str) -> None:
    """With no trace of the old words, so not as an edit."""
    store = ws.store
    if content:
        store.memories.replace(memory, memory._replace(content=content))
        store.memories.erase_history(memory.id)
        store.injected.drop_showings_of([memory.id])
    else:
        store.memories.delete([memory])
    store.injected.drop_quoting([memory.uid])
    store.index.scrub([memory])
