"""Hosted rerankers. Their APIs differ only in a few names."""

from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, FiniteFloat

from hotcold.providers.endpoint import Answer, Endpoint

# Each one's URL and default model.
DEFAULTS = {
    "jina": ("https://api.jina.ai/v1/rerank", "jina-reranker-v2-base-multilingual"),
    "voyage": ("https://api.voyageai.com/v1/rerank", "rerank-2.5-lite"),
    "siliconflow": ("https://api.siliconflow.com/v1/rerank", "Qwen/Qwen3-Reranker-8B"),
    "pinecone": ("https://api.pinecone.io/rerank", "bge-reranker-v2-m3"),
}
_TOKEN_COUNTS = AliasChoices(
    AliasPath("usage", "total_tokens"),
    AliasPath("meta", "tokens", "input_tokens"),
    AliasPath("tokens", "input_tokens"),
)


class _Score(BaseModel):
    index: int
    score: FiniteFloat = Field(validation_alias=AliasChoices("relevance_score", "score"))


class _Reply(BaseModel):
    results: list[_Score] = Field(validation_alias=AliasChoices("results", "data"))
    tokens: int = Field(0, validation_alias=_TOKEN_COUNTS)


def scores(style: str, endpoint: Endpoint, query: str, texts: list[str]) -> Answer[list[float]]:
    """How well each text answers the query."""
    headers = endpoint.bearer
    body: dict[str, Any] = {
        "model": endpoint.model,
        "query": query,
        "documents": texts,
        "top_k" if style == "voyage" else "top_n": len(texts),
        "return_documents": False,
    }
    if style == "pinecone":
        headers = {"Api-Key": endpoint.key, "X-Pinecone-API-Version": "2025-04"}
        body |= {"documents": [{"text": text} for text in texts], "parameters": {"truncate": "END"}}
    with endpoint.client(headers) as http:
        response = http.post(endpoint.url.removesuffix("/rerank") + "/rerank", json=body)
        reply = _Reply.model_validate_json(response.raise_for_status().content)
        found = {result.index: result.score for result in reply.results}
        return Answer([found[place] for place in range(len(texts))], reply.tokens)
