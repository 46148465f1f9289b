"""Local sentence embeddings with ONNX Runtime. Part of the `semantic` extra."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hotcold.errors import InputError

Vectors = NDArray[np.float32]

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_WINDOW = 254
_QUERY_TOKENS = 64
# A passage shorter than this at the end of a text says too little to have its own vector.
_SHORTEST_TAIL = 24
# Above this share of unknown or one-letter tokens, the model does not know the language.
_FOREIGN = 0.5


class ModelFiles(NamedTuple):
    tokenizer: str
    weights: str


def find(name: str) -> ModelFiles | None:
    """The model's files if they are on this machine: in a folder, or in Hugging Face's cache."""
    folder = Path(name).expanduser()

    def local(file: str) -> str | None:
        if folder.is_absolute():
            return str(folder / file) if (folder / file).is_file() else None
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(name, file)
        return path if isinstance(path, str) else None

    tokenizer, weights = local("tokenizer.json"), next(filter(None, map(local, _WEIGHTS)), None)
    return ModelFiles(tokenizer, weights) if tokenizer and weights else None


def download(name: str) -> None:
    """Shows a progress bar. This is the only use of the network."""
    from huggingface_hub import errors, hf_hub_download

    if Path(name).expanduser().is_absolute():
        raise InputError(f"The folder {name} needs a tokenizer.json and a model.onnx.")
    try:
        hf_hub_download(name, "tokenizer.json")
        try:
            hf_hub_download(name, _WEIGHTS[0])
        except errors.EntryNotFoundError:
            hf_hub_download(name, _WEIGHTS[1])
    except Exception as error:
        raise InputError(f"{name} could not be downloaded ({type(error).__name__}).") from error


class Encoder:
    """Safe to share between threads."""

    def __init__(self, files: ModelFiles) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(4, os.cpu_count() or 1)
        options.log_severity_level = 4
        try:
            self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
            self._session = onnxruntime.InferenceSession(files.weights, options)
        except Exception as error:
            raise InputError(
                f"{files.weights} could not be loaded ({type(error).__name__})."
            ) from error
        self._inputs = {found.name for found in self._session.get_inputs()}
        self.dimensions = len(self._vector(self._tokens("a")))

    def query(self, text: str) -> Vectors | None:
        ids = self._tokens(text[:1000])
        if not self._knows(text[:1000], ids):
            return None
        return self._vector([*ids[: min(_QUERY_TOKENS, len(ids) - 1)], ids[-1]])

    def passages(self, text: str) -> bytes:
        """One vector for each window of the text, as signed bytes."""
        first, *body, last = ids = self._tokens(text)
        if not self._knows(text, ids):
            return b""
        starts = range(0, max(1, len(body) - _SHORTEST_TAIL), _WINDOW)
        vectors = [self._vector([first, *body[start : start + _WINDOW], last]) for start in starts]
        return b"".join(
            np.round(127 * v / np.abs(v).max()).astype(np.int8).tobytes() for v in vectors
        )

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, padding=None, truncation=None).ids)

    def _knows(self, text: str, ids: list[int]) -> bool:
        letters = [char for char in text[:2000] if char.isalpha()]
        if sum(not char.isascii() for char in letters) <= _FOREIGN * len(letters):
            return bool(letters)
        # A model spells out a script that it does not know, one token for each letter.
        return len(ids) < 0.8 * sum(char.isalpha() for char in text)

    def _vector(self, ids: list[int]) -> Vectors:
        tokens = np.array([ids], dtype=np.int64)
        feed = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        mean = states.mean(axis=0) if states.ndim == 2 else states
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)
