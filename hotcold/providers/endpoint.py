"""Where a provider is, how it is reached, and its failures in the user's terms."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import urlsplit

import httpx2

from hotcold.core import text
from hotcold.core.errors import BadReplyError, ProviderError
from hotcold.core.text.redact import redact

_Value = TypeVar("_Value")
# The SDKs add headers from the host's environment, which may hold another service's credentials.
_SENT_HEADERS = (
    "host",
    "accept",
    "content-type",
    "content-length",
    "user-agent",
    "anthropic-version",
)
_LONGEST_WAIT_SECONDS = 86_400
# OpenAI's comes with 429, as a rate limit does, and Anthropic's with 400.
_NO_CREDIT = ("insufficient_quota", "credit balance is too low")


class Answer(NamedTuple, Generic[_Value]):
    """`sent` and `received` are tokens as the provider counted them, or 0 if it did not say."""

    value: _Value
    sent: int = 0
    received: int = 0


class _Timed(httpx2.SyncByteStream):
    """httpx times each read, and a server can keep a reply alive with spaces for ever."""

    def __init__(self, stream: httpx2.SyncByteStream, until: float) -> None:
        self._stream, self._until = stream, until

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if time.monotonic() > self._until:
                raise httpx2.ReadTimeout("the reply took too long")
            yield chunk

    def close(self) -> None:
        self._stream.close()


@dataclass(frozen=True)
class Endpoint:
    """`setting` is how the names of its settings begin, such as `llm`."""

    setting: str
    url: str
    model: str
    key: str = field(repr=False)
    timeout: float

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    @contextmanager
    def client(self, headers: dict[str, str]) -> Iterator[httpx2.Client]:
        """For one call and the reading of its reply. It follows no redirect, so the key stays."""

        def only_ours(request: httpx2.Request) -> None:
            for name in set(request.headers).difference(_SENT_HEADERS):
                del request.headers[name]
            request.headers.update(headers)

        def in_time(response: httpx2.Response) -> None:
            assert isinstance(response.stream, httpx2.SyncByteStream)
            response.stream = _Timed(response.stream, until)

        until = time.monotonic() + self.timeout
        # A proxy cannot reach this machine's own server, and should not see what is meant for it.
        local = urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        try:
            with httpx2.Client(
                timeout=self.timeout,
                trust_env=not local,
                event_hooks={"request": [only_ours], "response": [in_time]},
            ) as client:
                yield client
        except ProviderError:
            raise
        except Exception as error:  # noqa: BLE001
            # Without its cause, which holds the request and so the key.
            raise self._explained(error) from None

    def quoting(self, status: int, said: str) -> str:
        said = redact(said.replace(self.key, "[key]") if self.key else said)
        return f"{self.host} answered {status}: {text.clip(text.one_line(said), 200)}"

    def _explained(self, error: BaseException) -> ProviderError:
        if isinstance(response := getattr(error, "response", None), httpx2.Response):
            return self._refusal(response)
        cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return ProviderError(f"{self.host} cannot be reached. Check {self.setting}_url.")
        if isinstance(cause, httpx2.TimeoutException):
            late = f"{self.host} did not answer within {self.timeout:g} s."
            return ProviderError(late, billed=True)
        if isinstance(cause, httpx2.HTTPError):
            return ProviderError(f"The reply from {self.host} was cut off.", billed=True)
        return BadReplyError(f"The reply from {self.host} was malformed.", billed=True)

    def _refusal(self, response: httpx2.Response) -> ProviderError:
        status = response.status_code
        if status < 300:
            return BadReplyError(f"The reply from {self.host} was malformed.", billed=True)
        if status in (401, 403):
            return ProviderError(
                f"{self.host} refused the key ({status}). Check {self.setting}_key."
            )
        if status == 402 or any(sign in response.text for sign in _NO_CREDIT):
            return ProviderError(
                f"The account at {self.host} is out of credit or past its limit ({status})."
            )
        if status == 429:
            asked = response.headers.get("retry-after", "")
            wait = min(float(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else 0
            return ProviderError(f"{self.host} is limiting requests (429).", wait=wait)
        kind = BadReplyError if status in (400, 413, 422) else ProviderError
        return kind(self.quoting(status, response.text))
