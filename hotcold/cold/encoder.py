"""Local sentence embeddings with ONNX Runtime. Part of the `semantic` extra."""

import numpy as np

from hotcold.cold.onnx_model import ModelFiles, OnnxModel
from hotcold.cold.vectors import Vectors, packed

_WINDOW = 254
_QUERY_TOKENS = 64
# A passage shorter than this at the end of a text says too little to have its own vector.
_SHORTEST_TAIL = 24
# Above this share of unknown or one-letter tokens, the model does not know the language.
_FOREIGN = 0.5


class Encoder:
    """Safe to share between threads."""

    def __init__(self, files: ModelFiles) -> None:
        self._model = OnnxModel(files)
        self.dimensions = len(self._vector(self._tokens("a")))

    def query(self, text: str) -> Vectors | None:
        ids = self._tokens(text[:1000])
        if not self._knows(text[:1000], ids):
            return None
        return self._vector([*ids[: min(_QUERY_TOKENS, len(ids) - 1)], ids[-1]])

    def passages(self, text: str) -> list[bytes]:
        """One vector for each window of the text, as signed bytes."""
        first, *body, last = ids = self._tokens(text)
        if not self._knows(text, ids):
            return []
        starts = range(0, max(1, len(body) - _SHORTEST_TAIL), _WINDOW)
        return packed(
            self._vector([first, *body[start : start + _WINDOW], last]) for start in starts
        )

    def _tokens(self, text: str) -> list[int]:
        return self._model.tokens(text)[0]

    def _knows(self, text: str, ids: list[int]) -> bool:
        letters = [char for char in text[:2000] if char.isalpha()]
        if sum(not char.isascii() for char in letters) <= _FOREIGN * len(letters):
            return bool(letters)
        # A model spells out a script that it does not know, one token for each letter.
        return len(ids) < 0.8 * sum(char.isalpha() for char in text)

    def _vector(self, ids: list[int]) -> Vectors:
        states = self._model.run(ids)
        mean = states.mean(axis=0) if states.ndim == 2 else states
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)
