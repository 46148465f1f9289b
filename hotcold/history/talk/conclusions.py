"""Finds what an old conversation concluded about a prompt's subject, if it concluded anything."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hotcold.core import text
from hotcold.core.model import SCRIPT, Memory
from hotcold.core.text.terms import content_terms
from hotcold.history.talk import remarks, speech
from hotcold.store.search import Statistics

_CHARS = 300
_NEW_TERMS, _SHORT_PROMPT_TERMS = 3, 8
_CORRECTION = r"(?i)(?:no|nope|not|never|don'?t|actually|wait|but|right|exactly|yes|then)\b|不"
_TAKES_IT_IN = r"(?i)(?:understood|got it|noted|agreed) ?[:—–-] "

_TROUBLE = (
    r"(?i)\b(?:why|fail|error|bug|broke|wrong|crash|flak|slow|hang|again|still|doesn'?t|isn'?t|can'?t"
    r"|won'?t|red\b|fix)|为什么|為什麼|问题|問題|错|錯|失败"
)
# A question that can be understood without the conversation that it was asked in.
_PLAIN_QUESTION = (
    r"(?is)(?!.*\b(?:it|this|that|these|those|they|them|now|here|you|other|else)\b)"
    r"(?:(?:so|and|remind me|q)\W+)*(?:what|which|where|when|who|why|how)\b|[^\x00-\x7f].*[？?]"
)
# Cosines, chosen on real sessions: under these, most offers were judged to be beside the point.
_SAME_REQUEST, _SAME_NAME, _SAME_MATTER, _SAME_FAULT, _TOUCHES = 0.28, 0.2, 0.33, 0.45, 0.15
_ANSWERED = 0.85

# How firmly a passage concludes.
ANSWER, CAUSE, RULING, SETTLED = range(1, 5)


class Subject(NamedTuple):
    """What a prompt is about: its topic's `terms`, and the rare identifiers that it `names`."""

    prompt: str
    terms: set[str]
    names: Sequence[str]
    statistics: Statistics

    @property
    def is_particular(self) -> bool:
        """Whether it has a term that is not all over the project's talk."""
        documents, _, frequencies = self.statistics
        return any(frequencies.get(term, 0) <= max(10, documents / 50) for term in self.terms)

    def likeness(self, other: set[str]) -> float:
        return self.statistics.cosine(self.terms, other)

    def coverage(self, other: set[str]) -> float:
        return self.statistics.weight(self.terms & other) / self.statistics.weight(self.terms)


class Conclusion(NamedTuple):
    turn: Memory
    excerpt: str
    firmness: int


def exchange(turns: Sequence[Memory], subject: Subject) -> list[Memory]:
    """The first turn and what followed it, until the user changed the subject."""
    kept, about = [turns[0]], subject.terms | speech.topic(turns[0].content)
    for before, turn in pairwise(turns):
        terms = speech.topic(turn.content)
        is_prompt = turn.is_talk and turn.author != "assistant"
        answers = before.content.endswith("?") or re.match(_CORRECTION, turn.content)
        if is_prompt and not answers and len(terms & about) < 2:
            break
        kept.append(turn)
        about |= terms
    return kept


def after_suggestion(turns: Sequence[Memory], subject: Subject) -> Sequence[Memory]:
    """For a short question, what came right after it was raised in so many words."""
    if len(subject.terms) > _NEW_TERMS or "?" not in subject.prompt or not subject.is_particular:
        return ()
    raised = (n for n, turn in enumerate(turns[:2]) if subject.terms <= speech.topic(turn.content))
    return turns[start + 1 : start + 4] if (start := max(raised, default=-1)) >= 0 else ()


def best(turns: Sequence[Memory], subject: Subject) -> Conclusion | None:
    """The firmest conclusion of an exchange that bears on the subject, and of those the last."""
    names = [name for name in subject.names if any(name in turn.content for turn in turns)]
    likeness = [
        subject.likeness(speech.topic(turn.content))
        for turn in turns
        if names or turn.author == "user"
    ]
    specific = bool(names) or len(subject.terms) >= _NEW_TERMS
    same_request = specific and max(likeness, default=0) >= (_SAME_NAME if names else _SAME_REQUEST)
    troubled = [name for name in names if _is_the_trouble(name, subject)]
    replies = [turn for turn in after_suggestion(turns, subject) if turn.author == "user"][:1]
    found = [c for turn in replies for c in in_turn(turn) if c.firmness >= RULING]
    for before, turn in pairwise([turns[0], *turns]):
        answering = before.author == "user" and any(name in before.content for name in troubled)
        found += [
            c
            for c in in_turn(turn)
            if _bears(c, subject, same_request)
            or (turn.author != "user" and _accounts_for(c, troubled, answering=answering))
        ]
    # Of one turn's passages, the first.
    return max(found, key=lambda c: (c.firmness, c.turn.created_at, c.turn.id), default=None)


def amends(later: Conclusion, earlier: Conclusion) -> bool:
    ours, theirs = speech.topic(later.excerpt), speech.topic(earlier.excerpt)
    return remarks.amends(later.excerpt) and len(ours & theirs) >= max(2, 0.25 * len(theirs))


def _is_the_trouble(name: str, subject: Subject) -> bool:
    """Whether the prompt is about this identifier going wrong, and does not only mention it."""
    reports = len(subject.terms) <= _SHORT_PROMPT_TERMS and re.search(_TROUBLE, subject.prompt)
    is_a_file = re.search(rf"{name}\.[a-z]", subject.prompt)
    return bool(reports or (_is_a_test(name) and not is_a_file))


def _accounts_for(conclusion: Conclusion, names: Sequence[str], *, answering: bool) -> bool:
    """With `answering`, its turn is the reply to a prompt that had one of the names."""
    excerpt = conclusion.excerpt
    if len(speech.topic(excerpt) - speech.topic(" ".join(names))) < 2:
        return False
    named = [name for name in names if name in excerpt]
    short = len(conclusion.turn.content) <= _CHARS
    if any(map(_is_a_test, named)) and (short or remarks.diagnoses(excerpt)):
        return True
    if conclusion.firmness > ANSWER:
        return answering or bool(named)
    return short and answering


def _is_a_test(name: str) -> bool:
    return name.lower().startswith("test")


def _bears(conclusion: Conclusion, subject: Subject, same_request: bool) -> bool:
    """The less firm a conclusion is, the more closely it has to match by itself."""
    terms, firmness = speech.topic(conclusion.excerpt), conclusion.firmness
    shared, news = len(terms & subject.terms), len(terms - subject.terms)
    adds = content_terms(conclusion.excerpt) - content_terms(subject.prompt)
    answers = adds and shared >= 2 and subject.coverage(terms) >= _ANSWERED
    if answers and subject.is_particular and re.match(_PLAIN_QUESTION, subject.prompt):
        return True
    if news < _NEW_TERMS - 1 or firmness == ANSWER:
        return False
    if same_request and firmness == SETTLED:
        return True
    named, likeness = any(n in conclusion.excerpt for n in subject.names), subject.likeness(terms)
    close = shared >= min(_NEW_TERMS, len(subject.terms)) and likeness >= _SAME_MATTER
    if firmness == CAUSE:
        return (
            close
            and likeness >= _SAME_FAULT
            and shared > 1
            and bool(re.search(_TROUBLE, subject.prompt))
        )
    if close and (shared > 1 or subject.prompt.endswith("?")):
        return True
    return named or (same_request and shared >= 2 and likeness >= _TOUCHES)


def in_turn(turn: Memory) -> Iterator[Conclusion]:
    """Each passage that states something and can be read by itself."""
    if not turn.is_talk or turn.author == SCRIPT:
        return
    by_user = turn.author == "user"
    if by_user and turn.content.count("\n") > 8:
        return
    said = speech.own_words(turn.content) if by_user else turn.content
    # An assistant that takes a correction in goes on to restate it.
    restating = not by_user and bool(re.match(_TAKES_IT_IN, said))
    for number, paragraph in enumerate(remarks.paragraphs(said, items=False)):
        for start, sentence in enumerate(paragraph):
            settles = remarks.settles(sentence)
            if not settles and (
                not _can_open(sentence) or (by_user and remarks.is_order(sentence))
            ):
                continue
            passage = _passage(paragraph[start:])
            if speech.QUOTE_MARK in passage:
                continue
            if settles or (restating and number == start == 0 and sentence.count(" ") > 5):
                yield Conclusion(turn, passage, SETTLED)
            elif remarks.gives_ruling(sentence, by_user=by_user):
                yield Conclusion(turn, passage, RULING)
            else:
                yield Conclusion(turn, passage, CAUSE if remarks.gives_reason(passage) else ANSWER)


def _can_open(sentence: str) -> bool:
    return (
        remarks.is_statement(sentence)
        and remarks.stands_alone(sentence)
        and not remarks.tells_of_a_change(sentence)
    )


def _passage(sentences: list[str]) -> str:
    """The first sentence, and the statements after it that fit."""
    passage = sentences[0]
    for sentence in sentences[1:3]:
        if len(passage) + len(sentence) >= _CHARS or not remarks.is_statement(sentence):
            break
        passage += f" {sentence}"
    return text.clip(passage, _CHARS)
