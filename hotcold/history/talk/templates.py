"""Finds the text that a launcher or a button puts around many different prompts."""

from typing import NamedTuple

from hotcold.core.filters import Filters
from hotcold.core.model import Memory
from hotcold.core.text.terms import STOP_WORDS, stem, tokenise
from hotcold.history.talk import speech
from hotcold.store.search import Expression, any_of
from hotcold.workspace import Workspace

# People say a sentence again, but do not retype this much word for word.
_TEMPLATE_CHARS, _TEMPLATE_SENTENCES = 120, 2
_PHRASE_WORDS, _COMPARED = 8, 6


class Split(NamedTuple):
    """A prompt's own words, and the template's sentences with the earlier turns that have them."""

    own: str
    template: frozenset[str] = frozenset()
    earlier: tuple[Memory, ...] = ()


def split(ws: Workspace, prompt: str) -> Split:
    """A template opens or closes prompts of other sessions that are otherwise different."""
    ours = (
        speech.sentences(prompt[: speech.MAX_TURN_CHARS]) if len(prompt) > _TEMPLATE_CHARS else []
    )
    if len(ours) <= _TEMPLATE_SENTENCES:
        return Split(prompt)
    template, earlier = set[str](), []
    for turn in _with_either_end(ws, ours):
        theirs = set(speech.sentences(turn.content))
        shared = theirs.intersection(ours)
        # A prompt that is only sent again, or added to, is still the person's.
        if (
            _TEMPLATE_SENTENCES <= len(shared) < min(len(theirs), len(set(ours)))
            and sum(map(len, shared)) >= _TEMPLATE_CHARS
        ):
            template |= shared
            earlier.append(turn)
    if template.issuperset(ours):
        return Split(prompt)
    return Split(without(template, prompt), frozenset(template), tuple(earlier))


def without(template: set[str] | frozenset[str], prompt: str) -> str:
    if not template:
        return prompt
    lines = []
    for line in prompt.splitlines():
        parts = speech.sentences(line)
        if template.isdisjoint(parts):
            lines.append(line)
        elif kept := [part for part in parts if part not in template]:
            lines.append(" ".join(kept))
    return "\n".join(lines).strip()


def _with_either_end(ws: Workspace, sentences: list[str]) -> list[Memory]:
    # The very first or last sentence may hold a branch's name, or be too short to look for.
    ends = (tokenise(s).words[:_PHRASE_WORDS] for s in (*sentences[:2], *sentences[-2:]))
    # Not as phrases, which would have the index read every place of their commonest words.
    telling = ([stem(w) for w in words if w not in STOP_WORDS] for words in ends if words[3:])
    phrases = [any_of(terms)._replace(operator="and") for terms in telling if terms[1:]]
    if not phrases:
        return []
    turns = Filters(ws.scope_ids("project"), ("conversation",))
    ids = ws.store.search.match(Expression("or", tuple(phrases)), turns, _COMPARED, 200)
    return [
        turn
        for turn in ws.store.memories.get(ids).values()
        if (turn.source, turn.author) == ("capture", "user") and turn.session != ws.session
    ]
