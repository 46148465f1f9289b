"""Routes requests to pages and actions, and turns their errors into answers."""

import os
import re
import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from hotcold.core.errors import HotcoldError, InputError, NotFoundError, StoreError
from hotcold.core.model import MAX_CONTENT, Memory, whole_number
from hotcold.home import logs
from hotcold.notes import sync
from hotcold.reports import browsing
from hotcold.web import actions, pages, templating
from hotcold.web.access import Gate, Keys
from hotcold.web.forms import Done, Undo
from hotcold.web.paging import by_label
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

# The longest memory, were every character four bytes and every byte escaped, and its labels.
_MAX_FORM_BYTES = 16 * MAX_CONTENT
# Someone is watching, and would rather be told that the store is busy.
_WAIT_SECONDS = 5
_UNDOS_KEPT = 100
_STATUSES = {NotFoundError: 404, InputError: 400, StoreError: 503}


class Dashboard:
    def __init__(self, home: str, project: str | None, keys: Keys) -> None:
        self._home = Home(home, _WAIT_SECONDS)
        self._project, self._folder, self._keys = project, os.getcwd(), keys
        self._lock = threading.Lock()
        self._undos: dict[str, Undo] = {}

    def application(self) -> ASGIApp:
        routes = [
            Mount("/static", StaticFiles(directory=templating.STATIC)),
            Route("/do/{action}", self._post, methods=["POST"]),
            Route("/{page}/{id}", self._get),
            Route("/{page:path}", self._get),
        ]
        return Gate(Starlette(routes=[Mount(self._keys.prefix, routes=routes)]), self._keys)

    def check(self) -> None:
        """Fail in the terminal, rather than in the browser, on bad settings or a bad project."""
        with self._workspace({}) as ws:
            ws.project_id()

    def close(self) -> None:
        with self._lock:
            self._home.close()

    def _get(self, request: Request) -> Response:
        query = {**request.query_params, **request.path_params}
        url = templating.Urls(self._keys.prefix, query.get("project"))
        try:
            with self._workspace(query) as ws:
                try:
                    if (there := pages.own_project(ws, query)) is not ws:
                        ws, url = there, templating.Urls(self._keys.prefix, str(there.project_id()))
                    template, values = pages.build(ws, query)
                    status = 200
                except (InputError, NotFoundError) as error:
                    status, problem = self._explained(error)
                    template, values = "problem", {"problem": problem}
                frame = pages.frame(ws, self._at_start().project)
            html = templating.render(template, url=url, query=query, **frame, **values)
        except Exception as error:  # noqa: BLE001 - the boundary of a request
            status, problem = self._explained(error)
            url = templating.Urls(self._keys.prefix, None)
            html = templating.render("problem", url=url, project=None, problem=problem)
        return HTMLResponse(html, status)

    async def _post(self, request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            # Read to the end, or the browser would report a broken connection, not the reason.
            if len(body) <= _MAX_FORM_BYTES:
                body += chunk
        if len(body) > _MAX_FORM_BYTES:
            message = f"That is too long. A memory may have {MAX_CONTENT:,} characters."
            return self._answer(request, Done(message), 413)
        return await run_in_threadpool(self._act, request, body.decode(errors="replace"))

    def _act(self, request: Request, body: str) -> Response:
        name, form = request.path_params["action"], dict(parse_qsl(body, keep_blank_values=True))
        try:
            with self._workspace(request.query_params) as ws:
                done = self._undo(ws, form) if name == "undo" else actions.perform(ws, name, form)
                token = self._keep(done.undo) if done.undo else None
                # A button in the answer is for these as they are now.
                known = by_label(ws, re.findall(r"\bm[1-9]\d{0,11}\b", done.message))
        except Exception as error:  # noqa: BLE001 - the boundary of a request
            status, message = self._explained(error)
            return self._answer(request, Done(message), status)
        return self._answer(request, done, 200, token, known)

    def _answer(
        self,
        request: Request,
        done: Done,
        status: int,
        undo: str | None = None,
        known: Mapping[str, Memory] | None = None,
    ) -> Response:
        url = templating.Urls(self._keys.prefix, request.query_params.get("project"))
        values = {"message": done.message, "calls": done.calls, "known": known or {}}
        html = templating.render("answer", url=url, undo=undo, **values)
        answer = {"message": done.message, "html": html, "is_a_trial": done.is_a_trial}
        return JSONResponse(answer | {"location": done.path and url(done.path)}, status)

    def _keep(self, undo: Undo) -> str:
        token = secrets.token_hex(8)
        self._undos = dict([*self._undos.items(), (token, undo)][-_UNDOS_KEPT:])
        return token

    def _undo(self, ws: Workspace, form: Mapping[str, str]) -> Done:
        if (token := form.get("id", "")) not in self._undos:
            raise InputError("That can no longer be undone.")
        done = self._undos[token](ws)
        del self._undos[token]
        return done

    @contextmanager
    def _workspace(self, query: Mapping[str, str]) -> Iterator[Workspace]:
        """Requests share one connection, so they take turns. Having no session, they are never
        entered in the ledger as showings."""
        with self._lock:
            self._home.close_if_replaced()
            try:
                ws = self._at_start()
                if chosen := query.get("project"):
                    ws = browsing.in_project(ws, whole_number("project", chosen, 1, 10**12))
                sync.take_in(ws)
                yield ws
            except StoreError:
                self._home.close()  # The file may have been repaired or replaced by next time.
                raise

    def _at_start(self) -> Workspace:
        return Workspace(self._home, source="user", project=self._project, folder=self._folder)

    def _explained(self, error: Exception) -> tuple[int, str]:
        if isinstance(error, HotcoldError):
            status = next((n for kind, n in _STATUSES.items() if isinstance(error, kind)), 500)
            return status, str(error)
        logs.log_failure(self._home.path, "dashboard", error)
        return 500, f"Something went wrong. {logs.LOG_NAME} in the hotcold home says where."
