"""Vectors from an embedding endpoint, for a query and for memories."""

from itertools import islice

from hotcold.cold.vectors import Vectors, packed
from hotcold.core.errors import BadReplyError
from hotcold.core.text.redact import redact
from hotcold.providers import calls
from hotcold.providers.embeddings import windows
from hotcold.workspace import Workspace

_WINDOWS_IN_A_CALL = 64


def of_query(ws: Workspace, query: str) -> Vectors | None:
    parts = windows(redact(query))[:1]
    return calls.embed(ws, parts, searching=True)[0] if parts else None


def of_texts(ws: Workspace, texts: dict[int, str], searching: bool) -> dict[int, list[bytes]]:
    """Only as many as one call takes, so that what has been paid for is saved before the next."""
    parts: list[tuple[int, str]] = []
    for number, text in texts.items():
        more = [(number, part) for part in windows(text)[:_WINDOWS_IN_A_CALL]]
        if len(parts) + len(more) <= _WINDOWS_IN_A_CALL:
            parts += more
    vectors: dict[int, list[bytes]] = {number: [] for number, _ in parts}
    if not parts:
        return {}
    try:
        found = calls.embed(ws, [part for _, part in parts], searching=searching)
    except BadReplyError as error:
        if searching or error.billed:
            raise
        if len(vectors) > 1:
            return of_texts(ws, dict(islice(texts.items(), 1)), searching)
        # If the provider takes another text, it is this one that it will never take.
        calls.embed(ws, ["note"], searching=False)
        return vectors
    for (number, _), vector in zip(parts, packed(found), strict=True):
        vectors[number].append(vector)
    return vectors
