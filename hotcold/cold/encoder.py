"""Local sentence embeddings with ONNX Runtime. Part of the `semantic` extra."""

import unicodedata
from collections import Counter
from functools import cached_property

import numpy as np

from hotcold.cold.onnx_model import ModelFiles, OnnxModel
from hotcold.cold.vectors import Vectors, packed
from hotcold.core.errors import InputError

_WINDOW = 254
_QUERY_TOKENS = 64
# A passage shorter than this at the end of a text says too little to have its own vector.
_SHORTEST_TAIL = 24
# Above this share of letters in scripts that the model does not know, a text gets no vector.
_FOREIGN = 0.5
# An English model has under 500 tokens of any other script, and a multilingual one over 1,500.
_KNOWN_TOKENS, _SAMPLED = 1000, 10


class Encoder:
    """Safe to share between threads."""

    def __init__(self, files: ModelFiles) -> None:
        self._model = OnnxModel(files)
        self.dimensions = len(self._vector(self._tokens("a")))

    def query(self, text: str) -> Vectors | None:
        ids = self._tokens(text[:1000])
        if not self._knows(text[:1000]):
            return None
        return self._vector([*ids[: min(_QUERY_TOKENS, len(ids) - 1)], ids[-1]])

    def passages(self, text: str) -> list[bytes]:
        """One vector for each window of the text, as signed bytes."""
        first, *body, last = self._tokens(text)
        if not self._knows(text):
            return []
        starts = range(0, max(1, len(body) - _SHORTEST_TAIL), _WINDOW)
        return packed(
            self._vector([first, *body[start : start + _WINDOW], last]) for start in starts
        )

    def _tokens(self, text: str) -> list[int]:
        return self._model.tokens(text)[0]

    def _knows(self, text: str) -> bool:
        letters = [char for char in text[:2000] if char.isalpha()]
        foreign = sum(not (char.isascii() or _script(char) in self._scripts) for char in letters)
        return bool(letters) and foreign <= _FOREIGN * len(letters)

    @cached_property
    def _scripts(self) -> set[str]:
        """By the vocabulary, since a short text has too few tokens to tell by."""
        tokens = self._model.vocabulary(_SAMPLED)
        counts = Counter(_script(token[-1]) for token in tokens if not token.isascii())
        return {"LATIN", *(name for name, n in counts.items() if n * _SAMPLED >= _KNOWN_TOKENS)}

    def _vector(self, ids: list[int]) -> Vectors:
        states = self._model.run(ids)
        mean = states.mean(axis=0) if states.ndim == 2 else states
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


def _script(letter: str) -> str:
    name = unicodedata.name(letter, "").partition(" ")[0]
    return "KANA" if name.startswith(("HIRAGANA", "KATAKANA")) else name


_TOKENS = 256


class CrossEncoder:
    def __init__(self, files: ModelFiles) -> None:
        self._model = OnnxModel(files)
        if self._model.run(*self._model.tokens(("a", "b"))).shape != (1,):
            raise InputError(f"{files.weights} is not a cross-encoder: it gives no single score.")

    def scores(self, query: str, texts: list[str]) -> list[float]:
        # One at a time: on a CPU, padding a batch costs more than batching saves.
        pairs = (self._model.tokens((query, text)) for text in texts)
        return [float(self._model.run(*(_cut(part) for part in pair))[0]) for pair in pairs]


def _cut(tokens: list[int]) -> list[int]:
    return tokens[:-1][: _TOKENS - 1] + tokens[-1:]
