"""`hotcold serve --http` as a real process, and a plain client for it."""

import http.client
import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class RefusedError(Exception):
    """An HTTP error, or a tool's or a resource's."""


class Replica:
    def __init__(self, env, *arguments, port=0, cwd=None):
        command = [Path(sys.executable).parent / "hotcold", "serve", "--http", f"--port={port}"]
        self.process = subprocess.Popen(
            [*command, *arguments], env=env, cwd=cwd, stdout=subprocess.PIPE, text=True
        )
        self.url = self.process.stdout.readline().split()[-1]
        self.port = urlsplit(self.url).port

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def send(self, body=b"", headers=(), method="POST", path="/mcp"):
        """Return the status, the headers and the body of the reply."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, _HEADERS | dict(headers))
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read()
        finally:
            connection.close()


class Holder:
    """Someone with a token. Other arguments are `X-Hotcold-` headers."""

    def __init__(self, replica, token, **extra):
        self.replica = replica
        self.headers = {"Authorization": f"Bearer {token}"}
        self.headers |= {f"X-Hotcold-{name}": value for name, value in extra.items()}

    def request(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        status, _, body = self.replica.send(json.dumps(message), self.headers)
        if status != 200 or "error" in (reply := json.loads(body)):
            raise RefusedError(f"{status} {body.decode()}")
        return reply["result"]

    def __call__(self, tool, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RefusedError(result["content"][0]["text"])
        return result["content"][0]["text"]

    def read(self, name):
        return self.request("resources/read", uri=f"memory://{name}")["contents"][0]["text"]
