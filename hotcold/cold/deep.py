"""Deep search: a model rewrites the query, and a reranker reorders the best of what is found."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from hotcold.cold import semantic
from hotcold.cold.search import Found
from hotcold.core import text
from hotcold.core.errors import InputError, ProviderError
from hotcold.core.model import Memory
from hotcold.core.text.redact import redact
from hotcold.providers import calls
from hotcold.providers.answers import Rewrites
from hotcold.workspace import Workspace

POOL = 30
_MOST_REWRITES = 3
_QUERY_CHARS, _TEXT_CHARS = 500, 1200
_LOCAL_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def deepen(
    ws: Workspace, query: str, found: list[Found], search: Callable[[str], list[Found]]
) -> tuple[list[Found], list[str]]:
    """Return the new order, and a notice for each step that failed and so changed nothing."""
    settings, notices = ws.settings, []
    if settings.llm_provider == settings.rerank_provider == "off":
        return found, ["Deep search needs llm_provider or rerank_provider; this is a plain search."]
    query, head = redact(query)[:_QUERY_CHARS], [item for item in found[:POOL] if item.matched]
    if settings.llm_provider != "off":
        try:
            rewrites = calls.ask(ws, Rewrites, query, searching=True).queries[:_MOST_REWRITES]
            others = [search(text.well_formed(other[:_QUERY_CHARS])) for other in rewrites]
            head = with_rewrites(head, [other[:POOL] for other in others])
        except (ProviderError, InputError) as error:
            notices.append(f"The query was not rewritten, so the local ranker answered. {error}")
    if settings.rerank_provider != "off" and len(head) > 1:
        memories = ws.store.memories.get(item.id for item in head[:POOL])
        sendable = semantic.sendable_scopes(ws)
        texts = {n: _shown(memory) for n, memory in memories.items() if memory.scope_id in sendable}
        try:
            scores = _scores(ws, query, list(texts.values())) if texts else []
            head = reranked(head[:POOL], dict(zip(texts, scores, strict=True))) + head[POOL:]
        except (ProviderError, InputError) as error:
            notices.append(f"Nothing was reranked, so the order is the local ranker's. {error}")
    placed = {item.id for item in head}
    return head + [item for item in found if item.id not in placed], notices


def local_scores(
    ws: Workspace, *, download: bool = False
) -> Callable[[str, list[str]], list[float]]:
    """Raises an error that says why if there is no local reranker."""
    name = semantic.located(ws, ws.settings.rerank_model or _LOCAL_MODEL)
    if name not in ws.home.loaded.rerankers:
        files = semantic.model_files(name, download=download)
        from hotcold.cold.encoder import CrossEncoder

        ws.home.loaded.rerankers[name] = CrossEncoder(files)
    scores: Callable[[str, list[str]], list[float]] = ws.home.loaded.rerankers[name].scores
    return scores


def _scores(ws: Workspace, query: str, texts: list[str]) -> list[float]:
    if ws.settings.rerank_provider == "local":
        return local_scores(ws)(query, texts)
    return calls.rerank(ws, query, texts)


def _shown(memory: Memory) -> str:
    return semantic.spoken(memory)[:_TEXT_CHARS]


_FLATNESS = 5
_REWRITE_WEIGHT = 0.5
_RERANKER_WEIGHT = 1.0


def with_rewrites(found: Sequence[Found], others: Sequence[Sequence[Found]]) -> list[Found]:
    matched = ([item for item in other if item.matched] for other in others)
    return _fused([("query", 1.0, found), *(("rewrites", _REWRITE_WEIGHT, m) for m in matched)])


def reranked(found: Sequence[Found], scores: Mapping[int, float]) -> list[Found]:
    """The local order keeps a vote: it knows of dates, nearby turns, trust and use."""
    order = sorted((item for item in found if item.id in scores), key=lambda item: -scores[item.id])
    return _fused([("local", 1.0, found), ("reranker", _RERANKER_WEIGHT, order)])


def _fused(rankings: Sequence[tuple[str, float, Sequence[Found]]]) -> list[Found]:
    signals: defaultdict[int, dict[str, float]] = defaultdict(dict)
    for name, weight, ranking in rankings:
        for place, item in enumerate(ranking):
            vote = weight * _FLATNESS / (_FLATNESS + place)
            signals[item.id][name] = signals[item.id].get(name, 0.0) + vote
    fused = (Found(number, sum(parts.values()), parts) for number, parts in signals.items())
    return sorted(fused, key=lambda item: -item.score)
