"""Embeddings from an OpenAI-compatible endpoint."""

import numpy as np
from numpy.typing import NDArray

from hotcold.providers.chat import openai_client
from hotcold.providers.endpoint import Answer, Endpoint

# In bytes, so that a window of any script fits a model that takes 512 tokens.
_WINDOW_BYTES = 1200


def windows(text: str) -> list[str]:
    data = text.encode()
    starts = range(0, len(data), _WINDOW_BYTES)
    parts = (data[start : start + _WINDOW_BYTES].decode(errors="ignore") for start in starts)
    return [part for part in parts if part.strip()]


def embed(endpoint: Endpoint, texts: list[str]) -> Answer[NDArray[np.float32]]:
    """A unit vector for each text."""
    url = endpoint.url.removesuffix("/embeddings")
    with openai_client(endpoint, url) as sdk:
        reply = sdk.embeddings.create(model=endpoint.model, input=texts)
        # Gemini leaves out an index of 0, and some servers every index.
        places = [item.index for item in reply.data]
        places = [n or 0 for n in places] if any(places) else list(range(len(places)))
        found = {place: item.embedding for place, item in zip(places, reply.data, strict=True)}
        vectors = np.array([found[place] for place in range(len(texts))], dtype=np.float32)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not (np.isfinite(lengths).all() and lengths.all()):
            raise ValueError("a vector has no direction")
        return Answer(vectors / lengths, int(getattr(reply.usage, "total_tokens", 0) or 0))
