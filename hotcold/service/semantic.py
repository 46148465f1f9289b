"""Search by meaning, where the `semantic` extra and its model are present. Never used by a hook."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from hotcold.cold.search import Nearness
from hotcold.errors import HotcoldError, InputError, StoreError
from hotcold.service.workspace import Workspace

if TYPE_CHECKING:
    from hotcold.cold.encoder import Encoder

_RETRY_SECONDS = 30
_BATCH = 16
# A search first embeds what has just been saved, if that is quick.
_INLINE_SECONDS = 0.5
_INLINE_CHARS = 5000


def model_name(ws: Workspace) -> str:
    name = ws.settings.semantic_model
    return os.path.normpath(os.path.join(ws.home.path, name)) if name.startswith(".") else name


def encoder(ws: Workspace, *, download: bool = False) -> "Encoder":
    """Raises an error that says why if there is none."""
    if not ws.settings.semantic:
        raise InputError("It is switched off by the setting `semantic`.")
    name, loaded = model_name(ws), ws.home.loaded
    if f"encoder:{name}" not in loaded:
        if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
            raise InputError("The `semantic` extra is not installed.")
        from hotcold.cold import encoder as models

        try:
            if download and not models.find(name):
                models.download(name)
            files = models.find(name)
        except HotcoldError:
            raise
        except ValueError as error:
            raise InputError(f"{name} is neither a model's name nor an absolute path.") from error
        if not files:
            raise InputError(f"The model {name} is not on this machine. Run `hotcold reindex`.")
        loaded[f"encoder:{name}"] = models.Encoder(files)
    found: Encoder = loaded[f"encoder:{name}"]
    return found


def encoder_if_any(ws: Workspace) -> "Encoder | None":
    key = f"no encoder:{model_name(ws)}"
    if ws.settings.semantic and time.monotonic() >= ws.home.loaded.get(key, 0):
        try:
            return encoder(ws)
        except InputError:
            ws.home.loaded[key] = time.monotonic() + _RETRY_SECONDS
    return None


def meaning(ws: Workspace) -> Callable[[str], Nearness | None] | None:
    """Call before the search's transaction, since it may write."""
    if not (model := encoder_if_any(ws)):
        return None
    from hotcold.cold.vectors import VectorIndex

    name = model_name(ws)
    if not ws.home.loaded.get("embedding in background"):
        with ws.store.db.waiting(0.2), suppress(StoreError):
            _embed_batch(ws, model, _INLINE_CHARS, time.monotonic() + _INLINE_SECONDS)
    if f"vectors:{name}" not in ws.home.loaded:
        ws.home.loaded[f"vectors:{name}"] = VectorIndex(name, model.dimensions)
    index: VectorIndex = ws.home.loaded[f"vectors:{name}"]

    def compare(text: str) -> Nearness | None:
        vector = model.query(text)
        return None if vector is None else index.compare(ws.store, vector)

    return compare


def pending(ws: Workspace) -> int:
    return ws.store.embeddings.count_pending(model_name(ws))


def embed_pending(ws: Workspace, model: "Encoder") -> Iterator[int]:
    """Embed all that is waiting, and yield how many were done at each step."""
    while done := _embed_batch(ws, model):
        yield done


def _embed_batch(
    ws: Workspace, model: "Encoder", longest: float = float("inf"), until: float = float("inf")
) -> int:
    store, name, vectors = ws.store, model_name(ws), {}
    memories = store.memories.get(store.embeddings.pending(name, _BATCH))
    for number, memory in memories.items():
        if len(memory.content) <= longest and time.monotonic() < until:
            text = f"{memory.author}: {memory.content}" if memory.author else memory.content
            vectors[number] = None if store.embeddings.has(name, number) else model.passages(text)
    if vectors:
        # The model ran outside the lock, so skip whatever changed in the meantime.
        with store.write(durable=False):
            for number, memory in store.memories.get(vectors).items():
                if memory == memories[number]:
                    store.embeddings.save(name, number, vectors[number])
    return len(vectors)
