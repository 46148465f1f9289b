"""Asks a model for JSON, through the official SDKs. They do not retry: the job queue does."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from hotcold.core.errors import ProviderError
from hotcold.providers.endpoint import Answer, Endpoint

OPENAI_URL = "https://api.openai.com/v1"
ANTHROPIC_URL = "https://api.anthropic.com"
# The SDKs would look in the environment without one. `Endpoint.client` sends the real key.
_NO_KEY = "unused"


class Question(NamedTuple):
    """`text` is the whole of the user's message, so it has no delimiter to break out of."""

    instructions: str
    text: str
    schema: dict[str, Any]
    most_tokens: int


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    refused: bool = False


def ask_anthropic(endpoint: Endpoint, question: Question) -> Answer[Reply]:
    from anthropic import Anthropic

    url = endpoint.url.removesuffix("/messages").removesuffix("/v1")
    with endpoint.client({"x-api-key": endpoint.key}) as http:
        sdk = Anthropic(
            api_key=_NO_KEY, base_url=url, http_client=http, timeout=endpoint.timeout, max_retries=0
        )
        message = sdk.messages.create(
            model=endpoint.model,
            max_tokens=question.most_tokens,
            system=question.instructions,
            messages=[{"role": "user", "content": question.text}],
            output_config={"format": {"type": "json_schema", "schema": question.schema}},
        )
        said = "".join(block.text for block in message.content if block.type == "text")
        reply = Reply(said, message.stop_reason == "max_tokens", message.stop_reason == "refusal")
        return Answer(reply, int(message.usage.input_tokens), int(message.usage.output_tokens))


@contextmanager
def openai_client(endpoint: Endpoint, url: str) -> Iterator[Any]:
    from openai import OpenAI

    with endpoint.client(endpoint.bearer) as http:
        yield OpenAI(
            api_key=_NO_KEY, base_url=url, http_client=http, timeout=endpoint.timeout, max_retries=0
        )


def ask_openai(endpoint: Endpoint, question: Question) -> Answer[Reply]:
    url = endpoint.url.removesuffix("/chat/completions")
    # OpenAI's newer models refuse the old name, and Ollama knows only that one.
    limit: Any = {
        "max_completion_tokens" if url == OPENAI_URL else "max_tokens": question.most_tokens
    }
    with openai_client(endpoint, url) as sdk:
        from openai import BadRequestError, UnprocessableEntityError

        complete = partial(
            sdk.chat.completions.create,
            model=endpoint.model,
            messages=[
                {"role": "system", "content": question.instructions},
                {"role": "user", "content": question.text},
            ],
            **limit,
        )
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        try:
            completion = complete(response_format={"type": "json_schema", "json_schema": schema})
        except (BadRequestError, UnprocessableEntityError) as error:
            if not any(word in error.response.text for word in ("response_format", "json_schema")):
                raise
            # As DeepSeek does. The instructions spell the schema out, and a refusal costs nothing.
            completion = complete(response_format={"type": "json_object"})
        # OpenRouter reports some failures with status 200.
        if not completion.choices and (refusal := getattr(completion, "error", None)):
            raise ProviderError(endpoint.quoting(200, str(refusal)))
        choice = completion.choices[0]
        refused = bool(choice.message.refusal) or choice.finish_reason == "content_filter"
        said = choice.message.refusal or choice.message.content
        reply = Reply(str(said or ""), choice.finish_reason == "length", refused)
        counts = (
            getattr(completion.usage, f"{side}_tokens", 0) for side in ("prompt", "completion")
        )
        return Answer(reply, *(int(count or 0) for count in counts))
