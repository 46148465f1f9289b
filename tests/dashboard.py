"""A real `hotcold ui` process, and a project to look at through it."""

import html
import http.client
import http.server
import json
import os
import re
import subprocess
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from hotcold.core.model import Memory
from tests.support import HOTCOLD, World


class Reply(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage


class Server:
    """Signs in as a browser would, and then sends only what it is told to."""

    def __init__(self, process, home):
        self.process, self.home = process, home
        self.link = re.search(r"http://\S+", process.stdout.readline())[0]
        self.port = urlsplit(self.link).port
        self.origin = f"http://127.0.0.1:{self.port}"
        self.welcome = self.request(self.link.removeprefix(self.origin))
        self.root = self.welcome.headers["location"]
        self.cookie = self.welcome.headers["set-cookie"].partition(";")[0]

    def request(self, path, form=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            body = None if form is None else urlencode(form)
            connection.request("GET" if form is None else "POST", path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.read().decode(), response.headers)


@contextmanager
def running(folder, *arguments):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("HOTCOLD_", "CLAUDE"))}
    home = folder / "home"
    env = kept | {"HOME": str(folder), "HOTCOLD_HOME": str(home), "HOTCOLD_SEMANTIC": "off"}
    command = [HOTCOLD, "ui", "--no-open", *arguments]
    with subprocess.Popen(command, env=env, cwd=folder, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield Server(child, home)
        finally:
            child.kill()
    assert not (home / "hotcold.log").exists(), (home / "hotcold.log").read_text()


class Site(World):
    """A project of its own in the store that the one server shows."""

    def __init__(self, folder, server):
        super().__init__(folder, server.home)
        self.server = server
        with self.home.store.write():
            self.scope_id = self.ws().ensure_scope("project")

    def address(self, path="", **query):
        return f"{self.server.root}{path}?{urlencode({'project': self.scope_id} | query)}"

    def get(self, path="", status=200, /, **query):
        reply = self.server.request(self.address(path, **query), Cookie=self.server.cookie)
        assert reply.status == status, reply.text
        return html.unescape(reply.text)

    def do(self, action, status=200, **form):
        server = self.server
        address = self.address(f"do/{action}")
        reply = server.request(address, form, Cookie=server.cookie, Origin=server.origin)
        assert reply.status == status, reply.text
        return json.loads(reply.text)["message"]

    def visit(self, page, path="", **query):
        assert page.goto(self.server.origin + self.address(path, **query)).ok

    def memory(self, number):
        return self.home.store.memories.get([number]).get(number)

    def propose(self, content, **fields):
        fields = {"trust": 0.5, "scope_id": self.scope_id} | fields
        with self.home.store.write():
            draft = Memory(content, status="candidate", source="capture", **fields)
            return self.home.store.memories.add([draft])[0].id
