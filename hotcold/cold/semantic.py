"""Search by meaning, with the `semantic` extra's model or a hosted one. Never used by a hook."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, cast

from hotcold.core.errors import BadReplyError, HotcoldError, InputError, StoreError
from hotcold.core.filters import Filters
from hotcold.core.model import NOTE_TYPES, Memory
from hotcold.store.embeddings import Compared
from hotcold.workspace import Workspace

if TYPE_CHECKING:
    from hotcold.cold.encoder import Encoder
    from hotcold.cold.onnx_model import ModelFiles

_RETRY_SECONDS = 30
_BATCH = 16
# A search first embeds what has just been saved, if that is quick.
_INLINE_SECONDS = 0.5
_INLINE_CHARS = 5000
_SAME_SUBJECT = 0.4


def is_hosted(ws: Workspace) -> bool:
    return bool(ws.settings.semantic and ws.settings.embedding_model)


def located(ws: Workspace, name: str) -> str:
    return os.path.normpath(os.path.join(ws.home.path, name)) if name.startswith(".") else name


def model_name(ws: Workspace) -> str:
    """What its vectors are stored under, so that another model's are never compared with them."""
    if is_hosted(ws):
        return f"{ws.settings.embedding_model} at {ws.settings.embedding_url or 'OpenAI'}"
    return located(ws, ws.settings.semantic_model)


def model_files(name: str, *, download: bool) -> "ModelFiles":
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise InputError(
            "The `semantic` extra is not installed, or has no build for this Python and machine."
        )
    from hotcold.cold import onnx_model

    try:
        if download and not onnx_model.find(name):
            onnx_model.download(name)
        files = onnx_model.find(name)
    except HotcoldError:
        raise
    except ValueError as error:
        raise InputError(f"{name} is neither a model's name nor an absolute path.") from error
    if not files:
        raise InputError(f"The model {name} is not on this machine. Run `hotcold reindex`.")
    return files


def encoder(ws: Workspace, *, download: bool = False) -> "Encoder":
    """The local model. Raises an error that says why if there is none."""
    if not ws.settings.semantic:
        raise InputError("It is switched off by the setting `semantic`.")
    name = located(ws, ws.settings.semantic_model)
    encoders = ws.home.loaded.encoders
    if name not in encoders:
        files = model_files(name, download=download)
        from hotcold.cold.encoder import Encoder

        encoders[name] = Encoder(files)
    return cast("Encoder", encoders[name])


def encoder_if_any(ws: Workspace) -> "Encoder | None":
    name, missing_until = model_name(ws), ws.home.loaded.missing_until
    if (
        ws.settings.semantic
        and not is_hosted(ws)
        and time.monotonic() >= missing_until.get(name, 0)
    ):
        try:
            return encoder(ws)
        except InputError:
            missing_until[name] = time.monotonic() + _RETRY_SECONDS
    return None


def meaning(ws: Workspace, query: str) -> Callable[[str], Compared | None] | None:
    """Call before the search's transaction, since it may write, or wait for a provider."""
    model, asked = encoder_if_any(ws), None
    if is_hosted(ws):
        from hotcold.cold import hosted_vectors

        asked = hosted_vectors.of_query(ws, query)
    elif not model:
        return None
    from hotcold.cold.vectors import VectorIndex

    if not ws.home.loaded.is_embedding:
        with ws.waiting(0.2), suppress(StoreError, BadReplyError):
            _embed_batch(ws, searching=True)

    def compare(text: str) -> Compared | None:
        if (vector := model.query(text) if model else asked) is None:
            return None
        name = model_name(ws)
        if served := ws.store.embeddings.served(name, vector.tolist()):
            return served
        key = (name, len(vector))
        index: VectorIndex = ws.home.loaded.vectors.setdefault(key, VectorIndex(*key))
        return index.compare(ws.store, vector)

    return compare


def notes_like(ws: Workspace, note: Memory) -> list[Memory]:
    """The nearest by meaning, with the local model only: saving never waits for a provider."""
    others = Filters(ws.scope_ids(), NOTE_TYPES)
    if len(note.content) > _INLINE_CHARS or not ws.settings.semantic:
        return []
    if len(ws.store.memories.newest(others, 2)) < 2:
        return []
    compare = meaning(ws, note.content) if encoder_if_any(ws) else None
    if not (compared := compare and compare(note.content)):
        return []
    ids = [number for number in dict.fromkeys(compared.nearest(others, 6)) if number != note.id]
    cosines = compared.cosines(ids)
    return list(
        ws.store.memories.get(n for n in ids if cosines.get(n, 0) >= _SAME_SUBJECT).values()
    )


def spoken(memory: Memory) -> str:
    """A memory as a model reads it. The name of whoever saved it would only blur its meaning."""
    speaker = memory.author if memory.author != memory.owner else None
    return f"{speaker}: {memory.content}" if speaker else memory.content


def pending(ws: Workspace) -> int:
    return ws.store.embeddings.count_pending(model_name(ws), _scope_ids(ws))


def any_pending(ws: Workspace) -> bool:
    return bool(ws.store.embeddings.pending(model_name(ws), _scope_ids(ws), 1))


def embed_pending(ws: Workspace, *, download: bool = False) -> Iterator[int]:
    """Embed all that is waiting, and yield how many were done at each step."""
    if not is_hosted(ws):
        encoder(ws, download=download)
    while done := _embed_batch(ws, searching=False):
        yield done


def sendable_scopes(ws: Workspace) -> list[int]:
    """Nothing from a project in which hotcold is off is sent anywhere."""
    return [number for number in ws.scope_ids("all") if ws.store.scopes.mode(number) != "off"]


def _scope_ids(ws: Workspace) -> list[int]:
    return sendable_scopes(ws) if is_hosted(ws) else ws.scope_ids("all")


def _embed_batch(ws: Workspace, *, searching: bool) -> int:
    store, name = ws.store, model_name(ws)
    if not (waiting := store.embeddings.pending(name, _scope_ids(ws), _BATCH)):
        return 0
    memories = store.memories.get(waiting)
    vectors: dict[int, list[bytes] | None] = {
        n: None for n in memories if store.embeddings.has(name, n)
    }
    texts = {
        number: spoken(memory)
        for number, memory in memories.items()
        if number not in vectors and not (searching and len(memory.content) > _INLINE_CHARS)
    }
    if is_hosted(ws):
        from hotcold.cold import hosted_vectors

        vectors |= hosted_vectors.of_texts(ws, texts, searching)
    else:
        vectors |= _local(ws, texts, searching)
    if vectors:
        # The model ran outside the lock, so skip whatever changed in the meantime.
        with store.write(durable=False):
            for number, memory in store.memories.get(vectors).items():
                if memory == memories[number]:
                    store.embeddings.save(name, number, vectors[number])
    return len(vectors)


def _local(ws: Workspace, texts: dict[int, str], searching: bool) -> dict[int, list[bytes]]:
    model, until = encoder(ws), time.monotonic() + (_INLINE_SECONDS if searching else math.inf)
    return {n: model.passages(text) for n, text in texts.items() if time.monotonic() < until}
