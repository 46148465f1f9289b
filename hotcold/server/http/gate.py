"""What a request must pass before MCP sees it: Host and Origin, a token, and the rate limit."""

import math
import time
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from hotcold.core.errors import HotcoldError
from hotcold.home import logs
from hotcold.server.http.runtime import CALLER, Caller, HttpRuntime

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SESSION_CHARS = 200
_HEALTH_SECONDS = 1


class Allowance:
    """Each token may make `per_minute` requests at once, and earns them back over a minute."""

    def __init__(self, per_minute: int) -> None:
        self._most, self._left = per_minute, dict[str, tuple[float, float]]()

    def wait(self, token: str, now: float) -> float:
        """Take one request, and return 0; or return the seconds until there is one to take."""
        left, then = self._left.get(token, (self._most, now))
        left = min(self._most, left + (now - then) * self._most / 60)
        self._left[token] = (left - (left >= 1), now)
        return 0 if left >= 1 else (1 - left) * 60 / self._most


def host_name(url: str) -> str | None:
    try:
        return urlsplit(url if "//" in url else f"//{url}").hostname
    except ValueError:
        return None


class Gate:
    def __init__(
        self, app: ASGIApp, runtime: HttpRuntime, names: Sequence[str], per_minute: int
    ) -> None:
        self._app, self._runtime = app, runtime
        self._names, self._allowance = {*LOOPBACK, *names}, Allowance(per_minute)
        self._healthy_until = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            answer = await self._answer(Request(scope)) if scope["type"] == "http" else None
        except HotcoldError as error:
            # The caller is not known yet, so the details are for the log.
            logs.log_failure(self._runtime.home_path, "request_refused", error)
            answer = _refusal(503, "The store is out of reach. Nothing was changed.", wait=5)
        await (answer or self._app)(scope, receive, send)

    async def _answer(self, request: Request) -> Response | None:
        """The gate's own answer, or None for a request that may pass."""
        headers = request.headers
        # A load balancer asks by address, so this comes before the check of names.
        if request.scope["path"] == "/health":
            if time.monotonic() > self._healthy_until:
                await run_in_threadpool(self._runtime.check)
                self._healthy_until = time.monotonic() + _HEALTH_SECONDS
            return JSONResponse({"status": "ok"})
        host, origin = headers.get("host", ""), headers.get("origin")
        if host_name(host) not in self._names:
            return _refusal(421, "This server does not go by that name. See --allow-host.")
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            return _refusal(403, "Requests from web pages are refused.")
        scheme, _, secret = headers.get("authorization", "").strip().partition(" ")
        viewer = None
        if scheme.lower() == "bearer":
            viewer = await run_in_threadpool(self._runtime.holder, secret.strip())
        if not viewer:
            return _refusal(401, "Send `Authorization: Bearer TOKEN`, from `hotcold token create`.")
        if wait := self._allowance.wait(viewer.place, time.monotonic()):
            return _refusal(429, "This token has made too many requests.", wait=wait)
        if request.method != "POST":
            # The server has nothing to say unasked, so it keeps no stream open.
            return Response(status_code=405, headers={"Allow": "POST"})
        session = headers.get("x-hotcold-session", "")
        if len(session) > _SESSION_CHARS:
            return _refusal(400, f"X-Hotcold-Session may have {_SESSION_CHARS} characters.")
        project = headers.get("x-hotcold-project", "").encode("latin-1").decode(errors="replace")
        CALLER.set(Caller(viewer, project, session))
        return None


def _refusal(status: int, message: str, *, wait: float = 0) -> Response:
    headers = {"Retry-After": str(math.ceil(wait))} if wait else {}
    headers |= {"WWW-Authenticate": 'Bearer realm="hotcold"'} if status == 401 else {}
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": message}}
    return JSONResponse(error, status, headers)
