"""Finds, fetches and runs a transformer with ONNX Runtime. Part of the `semantic` extra."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hotcold.core.errors import InputError

# The 8-bit ones first, under the names that Xenova's and Sentence Transformers' models use.
_WEIGHTS = (
    *("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx"),
    *("model_quantized.onnx", "model.onnx"),
)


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
    """Shows a progress bar."""
    from huggingface_hub import errors, hf_hub_download

    if Path(name).expanduser().is_absolute():
        raise InputError(f"The folder {name} needs a tokenizer.json and a model.onnx.")
    try:
        hf_hub_download(name, "tokenizer.json")
        for file in _WEIGHTS[:2]:
            with suppress(errors.EntryNotFoundError):
                hf_hub_download(name, file)
                return
        hf_hub_download(name, _WEIGHTS[2])
    except Exception as error:
        raise InputError(f"{name} could not be downloaded ({type(error).__name__}).") from error


class OnnxModel:
    """Safe to share between threads."""

    def __init__(self, files: ModelFiles) -> None:
        # Its builds report to their maker unless told otherwise, the first time as they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(4, os.cpu_count() or 1)
        options.log_severity_level = 4
        # Threads that spin as they wait start sooner, but starve the search beside them.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
            self._session = onnxruntime.InferenceSession(files.weights, options)
        except Exception as error:
            raise InputError(
                f"{files.weights} could not be loaded ({type(error).__name__})."
            ) from error
        self._inputs = {found.name for found in self._session.get_inputs()}

    def tokens(self, text: str | tuple[str, str]) -> tuple[list[int], list[int]]:
        """Their ids, and which text of a pair each is from."""
        encoding = self._tokenizer.encode(text, padding=None, truncation=None)
        return encoding.ids, encoding.type_ids

    def vocabulary(self, step: int) -> list[str]:
        """One token in each `step`."""
        numbers = range(0, self._tokenizer.get_vocab_size(), step)
        return list(filter(None, map(self._tokenizer.id_to_token, numbers)))

    def run(self, ids: list[int], types: list[int] | None = None) -> NDArray[np.float32]:
        tokens = np.array([ids], dtype=np.int64)
        feed = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.array([types], np.int64) if types else np.zeros_like(tokens),
        }
        return np.asarray(
            self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        )
