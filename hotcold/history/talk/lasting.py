"""Notices a sentence that may outlast its task: a rule, a correction, a decision or work put off.

It is the sum of two logistic regressions, one over the whole prompt and one over its likeliest
sentence, which `benchmarks/noticing.py` fits and measures. It only decides whether to ask the
assistant, who understands the conversation.
"""

import json
import re
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

from hotcold.core import paths
from hotcold.history.talk import speech

WEIGHTS_FILE = "noticing.json"
_ALIKE = 0.4
_LONGEST, _MOST_SENTENCES = 400, 16
# A range of CJK characters would take a hook 2 ms to compile.
_TOKEN = r"[a-z]+|[?？!,，]|(?![\x00-\xff])\w|`[^`\n]*`|@[\w./-]+|\d+"
# Words that do the same work share a weight, since a few hundred examples cannot teach each one.
_KINDS = {
    "ALWAYS": "always never ever whenever every everywhere anytime wherever forward generally",
    "MUST": "should shouldnt must mustnt supposed",
    "NOT": "dont not no stop avoid instead rather 不 别 別 勿",
    "WE": "we our us weve",
    "YOU": "you your youre youve yourself 你",
    "RULE": "rule rules convention conventions policy standard principle directive preference",
    "MIND": "remember mind forgot forget told didnt doesnt",
    "LATER": "later defer postpone backlog someday eventually tomorrow followup future separate",
    "WANT": "want prefer hate",
    "WHY": "because since purpose reason explicitly",
    "USE": "use using uses keep only",
    "WHEN": "when before while after",
    "ASK": "can could how what whats which where is are does",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}


class Model(NamedTuple):
    """Each feature has a weight in a sentence, and one in the whole prompt."""

    weights: dict[str, list[float]]
    threshold: float


class Noticed(NamedTuple):
    """`margin` is the score less the threshold."""

    sentence: str
    margin: float


@cache
def shipped() -> Model:
    stored = json.loads(paths.resource(WEIGHTS_FILE))
    return Model(stored["weights"], stored["threshold"])


def best(prompt: str, model: Model | None = None) -> Noticed | None:
    """The likeliest of the person's own sentences, however unlikely."""
    if not (sentences := featured(prompt)):
        return None
    weights, threshold = model or shipped()

    def score(features: set[str], column: int) -> float:
        return scale(features) * sum(weights[f][column] for f in features if f in weights)

    sentence = max(sentences, key=lambda sentence: score(sentences[sentence], 0))
    whole = score(set[str]().union(*sentences.values()), 1)
    return Noticed(sentence, score(sentences[sentence], 0) + whole - threshold)


def featured(prompt: str) -> dict[str, set[str]]:
    """The features of each sentence that has more than a word."""
    sentences = [s for s in speech.sentences(speech.own_words(prompt)) if len(s) <= _LONGEST]
    found = {sentence: _features(sentence) for sentence in sentences[:_MOST_SENTENCES]}
    return {sentence: features for sentence, features in found.items() if len(features) > 5}


def scale(features: set[str]) -> float:
    """Length counts for something, though not for much."""
    return float(len(features) ** -0.25)


def gist(sentence: str) -> set[str]:
    """What it says, less the paths and code, which many different requests share."""
    return speech.topic(
        re.sub(r"`[^`]*`|(?<![\w@.-])[\w@.-]*[/@][\w@./-]+", " ", sentence, flags=re.ASCII)
    )


def are_alike(ours: set[str], theirs: set[str]) -> bool:
    """Whether two gists say much the same."""
    return len(ours & theirs) >= max(2, _ALIKE * len(ours | theirs))


def _features(sentence: str) -> set[str]:
    plain = sentence.lower().replace("’", "").replace("'", "")
    words = [_word(token) for token in re.findall(_TOKEN, plain)]
    kinds = [_KIND_OF.get(word, word) for word in words]
    # Only at its start does such a word make a sentence a question.
    kinds[2:] = [word if kind == "ASK" else kind for word, kind in zip(words, kinds, strict=True)][
        2:
    ]
    pairs = (*pairwise(["^", *words, "$"]), *pairwise(["^", *kinds]))
    present = sorted({kind for kind in kinds if kind.isupper() or kind == "?"})
    return {*words, *kinds, *map(" ".join, pairs), *map(" & ".join, combinations(present, 2))}


def _word(token: str) -> str:
    if token[0] in "`@":
        return token[0]
    return "0" if token.isdigit() else {"？": "?", "，": ","}.get(token, token)
