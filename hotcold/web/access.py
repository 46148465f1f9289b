"""Who may come in: the secrets of one run, and the gate that every request passes."""

import secrets
from urllib.parse import urlencode

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotcold.web import templating

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # What has been forgotten must not live on in the browser's cache.
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Outside the secret prefix, for the page that turns a visitor away.
_STYLESHEET = "/dashboard.css"
_NO_TOKEN = "Open the link that hotcold ui printed. Each run has a new one."


class Keys:
    """Browsers send a host's cookies to all of its ports. The pages and their cookie therefore
    live under a random `prefix`, which a server on another port cannot name."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.prefix = f"/{secrets.token_urlsafe(12)}"
        self.cookie_name = f"hotcold-{port}"
        self.cookie = secrets.token_urlsafe(32)
        self._token = secrets.token_urlsafe(32)
        self._ticket = ""

    def link(self) -> str:
        return self._link(self._token)

    def link_for_one_use(self) -> str:
        """For a browser's command line, which other users of the machine can read."""
        self._ticket = secrets.token_urlsafe(32)
        return self._link(self._ticket)

    def redeem(self, token: str) -> bool:
        if self._ticket and _same(token, self._ticket):
            self._ticket = ""
            return True
        return _same(token, self._token)

    def _link(self, token: str) -> str:
        return f"http://127.0.0.1:{self.port}/?{urlencode({'token': token})}"


class Gate:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app, self._keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._answer(Request(scope)) or self._app)(scope, receive, send_guarded)

    def _answer(self, request: Request) -> Response | None:
        """The gate's own answer, or None for a request that may pass."""
        keys = self._keys
        if reason := refusal(request.method, request.headers, keys.port):
            return PlainTextResponse(reason, 403)
        if request.scope["path"] == _STYLESHEET:
            return FileResponse(templating.STATIC / "dashboard.css")
        entering = (request.method, request.scope["path"]) == ("GET", "/")
        if entering and keys.redeem(request.query_params.get("token", "")):
            return self._welcome(request)
        if _same(request.cookies.get(keys.cookie_name, ""), keys.cookie):
            return None
        if request.method == "GET":
            return HTMLResponse(templating.render("locked", stylesheet=_STYLESHEET), 403)
        return PlainTextResponse(_NO_TOKEN, 403)

    def _welcome(self, request: Request) -> Response:
        keys = self._keys
        home = f"{keys.prefix}/"
        response: Response = RedirectResponse(home, 303)
        if request.headers.get("sec-fetch-site") == "cross-site":
            # Clicked in a terminal that is itself a web page. A redirect would still count as
            # cross-site and go without the cookie; a refresh starts here.
            response = HTMLResponse(f'<meta http-equiv="refresh" content="0; url={home}">')
        response.set_cookie(
            keys.cookie_name, keys.cookie, path=home, httponly=True, samesite="strict"
        )
        return response


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_READS = ("GET", "HEAD")


def refusal(method: str, headers: Headers, port: int) -> str | None:
    """Why a request must be refused, or None if it may go on."""
    hosts = [f"{name}:{port}" for name in _LOOPBACK_NAMES]
    if port == 80:
        hosts += _LOOPBACK_NAMES
    # A page whose own name has been pointed at 127.0.0.1 still sends that name.
    host = headers.get("host", "").lower()
    if host not in hosts:
        return f"This server answers only as {hosts[0]} or {hosts[1]}."
    # SameSite takes every port of a host for one site, so the whole origin has to match.
    origin = headers.get("origin")
    if origin != f"http://{host}" and (origin is not None or method not in _READS):
        return "The request did not come from this server's own pages."
    return None
