"""The one way out to a provider: all text is redacted here, and every call is budgeted."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hotcold.core import times
from hotcold.core.errors import BudgetError, InputError, ProviderError
from hotcold.core.text.redact import redact
from hotcold.providers import chat, claude_command, embeddings, rerankers
from hotcold.providers.answers import Shape
from hotcold.providers.endpoint import Answer, Endpoint
from hotcold.store.jobs import Spending
from hotcold.workspace import Workspace

_Shape = TypeVar("_Shape", bound=Shape)
_Value = TypeVar("_Value")
# Work that nobody is waiting for leaves the rest of the budget to searches.
_BACKGROUND_SHARE = 0.9
_SEARCH_SECONDS = 20.0
_LEAST_ROOM_TOKENS = 2000


def require_model(ws: Workspace) -> None:
    provider = ws.settings.llm_provider
    if provider == "off":
        raise InputError("No model is set up. Set llm_provider in config.toml.")
    if provider == "openai" and not ws.settings.llm_model:
        raise InputError("Set llm_model to the name of one of the endpoint's models.")
    if provider == "anthropic" and not ws.home.secret("llm_key"):
        raise InputError("Set llm_key or HOTCOLD_LLM_KEY. No other key is ever used.")
    if provider != "claude":
        _require_extra(provider)


def ask(ws: Workspace, shape: type[_Shape], text: str, *, searching: bool = False) -> _Shape:
    require_model(ws)
    settings, question = ws.settings, shape.question(redact(text))
    # The limit is booked before the call, and must leave a small budget room for one.
    most = min(question.most_tokens, max(settings.daily_token_budget // 4, _LEAST_ROOM_TOKENS))
    question = question._replace(most_tokens=most)
    if settings.llm_provider == "claude":
        model, timeout = settings.llm_model or "haiku", _timeout(ws, searching)
        call = partial(claude_command.ask, settings.llm_command, model, timeout, question)
    elif settings.llm_provider == "anthropic":
        endpoint = _endpoint(ws, "llm", searching, chat.ANTHROPIC_URL, "claude-haiku-4-5")
        call = partial(chat.ask_anthropic, endpoint, question)
    else:
        call = partial(chat.ask_openai, _endpoint(ws, "llm", searching, chat.OPENAI_URL), question)
    sent = [question.instructions, question.text]
    return shape.read(_paid(ws, shape.purpose, call, sent, searching, question.most_tokens))


def rerank(ws: Workspace, query: str, texts: list[str]) -> list[float]:
    style, query, texts = ws.settings.rerank_provider, redact(query), list(map(redact, texts))
    endpoint = _endpoint(ws, "rerank", True, *rerankers.DEFAULTS[style])
    call = partial(rerankers.scores, style, endpoint, query, texts)
    return _paid(ws, "reranking", call, [query + text for text in texts], True)


def embed(ws: Workspace, texts: list[str], *, searching: bool) -> NDArray[np.float32]:
    _require_extra("openai")
    texts = list(map(redact, texts))
    call = partial(embeddings.embed, _endpoint(ws, "embedding", searching, chat.OPENAI_URL), texts)
    return _paid(ws, "embedding", call, texts, searching)


def _require_extra(package: str) -> None:
    if not find_spec(package):
        raise InputError("The `llm` extra is not installed.")


def _timeout(ws: Workspace, searching: bool) -> float:
    allowed = ws.settings.provider_timeout_seconds
    return min(allowed, _SEARCH_SECONDS) if searching else allowed


def _endpoint(ws: Workspace, name: str, searching: bool, url: str, model: str = "") -> Endpoint:
    return Endpoint(
        name,
        getattr(ws.settings, f"{name}_url") or url,
        getattr(ws.settings, f"{name}_model") or model,
        ws.home.secret(f"{name}_key"),
        _timeout(ws, searching),
    )


def _paid(
    ws: Workspace,
    purpose: str,
    call: Callable[[], Answer[_Value]],
    texts: list[str],
    searching: bool,
    most_received: int = 0,
) -> _Value:
    """The most that it can cost is booked first, so that two processes cannot both overspend."""
    jobs, day, budget = ws.store.jobs, times.day(ws.now), ws.settings.daily_token_budget
    # Three bytes to a token errs high for English and for Chinese.
    estimate = sum(len(text.encode()) // 3 + 1 for text in texts)
    with ws.store.write(durable=False):
        wanted = estimate + most_received + sum(s.sent + s.received for s in jobs.spent(day))
        if wanted > budget * (1 if searching else _BACKGROUND_SHARE):
            raise BudgetError(f"Too little is left of daily_token_budget ({budget:,} tokens).")
        jobs.spend(Spending(day, purpose, 1, estimate, most_received))
    sent, received = estimate, most_received
    try:
        answer = call()
        if answer.sent > 0:
            sent, received = answer.sent, max(0, answer.received)
        return answer.value
    except ProviderError as error:
        if not error.billed:
            sent = received = 0
        raise
    finally:
        with ws.store.write(durable=False):
            jobs.spend(Spending(day, purpose, 0, sent - estimate, received - most_received))
