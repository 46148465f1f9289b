"""Reads quoted phrases, AND, OR, NOT, NEAR and `prefix*`. Anything ill formed is plain text."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from hotcold.core.text.terms import STOP_WORDS, stem, tokenise
from hotcold.store.search import Expression

_TOKEN = r'"[^"]*"|NEAR\(|NEAR/\d{1,4}\b|,\s*\d{1,4}\s*\)|[()]|[^\s()",]+|"'
_MAX_TOKENS = 80
_MAX_DEPTH = 10
# This many plain words in a row are a sentence, even one that happens to hold "NOT".
_SENTENCE = 3


class Structured(NamedTuple):
    """`text` is what is asked for, to rank by. A `loose` query may just be prose."""

    expression: Expression
    text: str
    loose: bool


class _IllFormedError(Exception):
    pass


def parse(query: str, completions: Callable[[str], Iterable[str]]) -> Structured | None:
    """`completions` gives the indexed words that start with a prefix."""
    if '"' not in query and not re.search(r"\b(AND|OR|NOT|NEAR)\b|\w\*|“", query):
        return None
    tokens = re.findall(_TOKEN, query.translate(str.maketrans("“”", '""')))
    parser = _Parser(tokens, completions)
    try:
        expression = parser.alternatives(0) if len(tokens) <= _MAX_TOKENS else None
    except _IllFormedError:
        return None
    if not expression or parser.tokens or not parser.special:
        return None
    return Structured(expression, " ".join(parser.wanted), parser.loose)


def _joined(operator: str, parts: list[Expression]) -> Expression:
    return parts[0] if len(parts) == 1 else Expression(operator, tuple(parts))


class _Parser:
    """OR binds least, then AND and NOT, then words side by side."""

    def __init__(self, tokens: list[str], completions: Callable[[str], Iterable[str]]) -> None:
        self.tokens = tokens[::-1]
        self.wanted: list[str] = []
        self.special = self.loose = False
        self._completions = completions
        self._boolean = not {"AND", "OR", "NOT"}.isdisjoint(tokens)

    def alternatives(self, depth: int) -> Expression:
        if depth > _MAX_DEPTH:
            raise _IllFormedError
        parts = [self._conjunction(depth)]
        while self._take("OR"):
            parts.append(self._conjunction(depth))
        return _joined("or", parts)

    def _conjunction(self, depth: int) -> Expression:
        required, excluded = [self._run(depth)], []
        while True:
            both = self._take("AND")
            if self._take("NOT"):
                kept = len(self.wanted)
                excluded.append(self._run(depth))
                del self.wanted[kept:]
            elif both:
                required.append(self._run(depth))
            else:
                return _joined("not", [_joined("and", required), *excluded])

    def _run(self, depth: int) -> Expression:
        """Beside an operator every word is required. Elsewhere, plain words only rank."""
        exact, plain, words = list[Expression](), list[Expression](), 0
        while self.tokens and self.tokens[-1] not in ("AND", "OR", "NOT", ")"):
            token = self.tokens.pop()
            if token == "(":
                inner = self.alternatives(depth + 1)
                self._expect(")")
                (exact if self.special else plain).append(inner)
            elif token == "NEAR(":
                exact.append(self._near_group())
            elif self.tokens and re.fullmatch(r"NEAR(/\d+)?", self.tokens[-1]):
                exact.append(self._near_pair(token))
            elif token[0] == '"' or re.fullmatch(r"[^*]*\w\*", token):
                exact.append(self._phrase(token))
            elif found := tokenise(token).words:
                words += 1
                self.wanted.append(token)
                if (self._boolean and not exact and not plain) or not STOP_WORDS.issuperset(found):
                    plain.append(Expression("phrase", terms=tuple(map(stem, found))))
        self.loose |= words >= _SENTENCE or (words > 0 and not self._boolean)
        parts = exact + plain if self._boolean else exact or plain
        if not parts:
            raise _IllFormedError
        return _joined("and", parts)

    def _near_group(self) -> Expression:
        parts = []
        while self.tokens and not self.tokens[-1].endswith(")"):
            parts.append(self._phrase(self.tokens.pop(), complete=False))
        if len(parts) < 2 or not self.tokens:
            raise _IllFormedError
        return self._near(parts, self.tokens.pop())

    def _near_pair(self, first: str) -> Expression:
        operator = self.tokens.pop()
        if not self.tokens:
            raise _IllFormedError
        parts = [self._phrase(token, complete=False) for token in (first, self.tokens.pop())]
        return self._near(parts, operator)

    def _near(self, parts: list[Expression], token: str) -> Expression:
        distance = re.search(r"\d+", token)
        return Expression("near", tuple(parts), distance=int(distance[0]) if distance else 10)

    def _phrase(self, token: str, *, complete: bool = True) -> Expression:
        words = tokenise(token).words
        if not words or token in ("AND", "OR", "NOT", "NEAR("):
            raise _IllFormedError
        self.special = True
        self.wanted.append(token.strip('"*'))
        terms = tuple(map(stem, words))
        if not token.endswith("*"):
            return Expression("phrase", terms=terms)
        # The index holds stems, and "migrati*" is no prefix of "migrat".
        endings = list(self._completions(words[-1])) if complete else []
        self.wanted += endings[:5]
        stems = dict.fromkeys(map(stem, endings))
        whole = [Expression("phrase", terms=(*terms[:-1], ending)) for ending in stems]
        return _joined("or", [Expression("prefix", terms=(*terms[:-1], words[-1])), *whole])

    def _take(self, token: str) -> bool:
        if found := bool(self.tokens) and self.tokens[-1] == token:
            self.tokens.pop()
            self.special |= token != ")"
        return found

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise _IllFormedError
