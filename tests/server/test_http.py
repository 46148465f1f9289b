"""`hotcold serve --http`: its gate, its sessions, and real clients."""

import asyncio
import json
import os
import shlex
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
import replicas
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from hotcold.server import tokens
from hotcold.server.http.gate import Allowance
from hotcold.server.http.main import MAX_REQUEST_BYTES
from hotcold.transfer import restoring
from hotcold.workspace import backups
from tests.npm import drive, node_version, program
from tests.serving import Holder, RefusedError, Replica
from tests.support import HOTCOLD, files_holding, ids_in

PING = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"})
# The rest need the conformance suite's own tools, resources and prompts, or features not offered.
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
)


@pytest.fixture
def replica(world):
    options = ("--allow-host=memory.example.com", "--rate-limit=60")
    with closing(Replica(os.environ, *options, cwd=world.folder)) as server:
        yield server


def token(world, **options):
    return tokens.create(world.ws(), [], **options)[0]


@pytest.mark.sqlite_only  # It ends by restoring a backup.
def test_the_gate(world, replica):
    secret = world.cli("token", "create", "--user", "CI", "--label", "nightly").strip()
    bearer = {"Authorization": f"bearer {secret}"}
    cases = [
        (200, bearer),
        (200, bearer | {"Host": "Memory.example.com", "Origin": "https://memory.example.com"}),
        (401, {}),
        (401, {"Authorization": f"Bearer {secret[:-1]}"}),
        (401, {"Authorization": f"Basic {secret}"}),
        (421, bearer | {"Host": "other.example.com"}),
        (421, bearer | {"Host": "[bad"}),
        (403, bearer | {"Origin": "http://127.0.0.1:1"}),
        (403, bearer | {"Origin": "null"}),
        (400, bearer | {"X-Hotcold-Session": "s" * 201}),
        (413, bearer | {"Content-Length": str(MAX_REQUEST_BYTES + 1)}),
    ]
    assert [replica.send(PING, headers)[0] for _, headers in cases] == [n for n, _ in cases]
    assert (
        replica.send(b"{", bearer)[0] == 400
        and replica.send(headers=bearer, method="GET")[0] == 405
    )
    assert replica.send(method="GET", path="/health")[::2] == (200, b'{"status":"ok"}')

    assert Holder(replica, secret).request("tools/call", name="hook", arguments={})["isError"]
    assert "[m1]" in Holder(replica, secret)(
        "remember", content=f"My token is {secret} " + "😀" * 99_000
    )
    refusals = (reply for _ in range(1000) if (reply := replica.send(PING, bearer))[0] != 200)
    status, headers, _ = next(refusals)
    assert (status, headers["Retry-After"]) == (429, "1")
    assert Holder(replica, token(world)).request("ping") == {}

    assert (
        "t1 ci may write in" in world.cli("token", "list")
        and files_holding(world.path, secret) == []
    )
    backup = backups.back_up(world.ws(), None)
    world.cli("token", "revoke", "t1")
    assert replica.send(PING, bearer)[0] == 401
    restoring.restore(world.ws(), backup)
    assert replica.send(PING, bearer)[0] == 401


def test_the_server_is_not_opened_by_accident(world):
    assert "--allow-host" in world.cli("serve", "--http", "--host=0.0.0.0", status=1)
    assert "go with --http" in world.cli("serve", "--port=1", status=1)


@given(st.lists(st.floats(0, 5), max_size=200), st.integers(1, 30))
def test_no_pattern_of_requests_beats_the_rate_limit(gaps, limit):
    allowance, now, passed = Allowance(limit), 0.0, 0
    for gap in gaps:
        now += gap
        passed += not allowance.wait("t1", now)
    assert min(limit, len(gaps)) <= passed <= limit + now * limit / 60 + 1e-6


def test_sessions_and_the_sdks_client(world, replica):
    (number,), secret = world.load("The staging port is 6543"), token(world)
    plain, named = Holder(replica, secret), Holder(replica, secret, session="one")
    assert "Not shown" in plain("mark_used", ids=[number])
    for call, uses in ((plain, 1), (plain, 1), (named, 2), (named, 2)):
        call("recall", query="staging port")
        assert "Recorded m1" in call("mark_used", ids=[number]) and world.uses(number) == uses
    assert ids_in(plain("get_context")) == [number]
    plain("mark_used", ids=[number])
    assert world.uses(number) == 3
    with pytest.raises(RefusedError, match="Its projects: shop"):
        Holder(replica, secret, project="other")("recall")

    async def through_the_sdk(mode):
        http = httpx2.AsyncClient(headers=plain.headers)
        async with (
            http,
            Client(streamable_http_client(replica.url, http_client=http), mode=mode) as client,
        ):
            return (await client.call_tool("recall", {"query": "port"})).content[0].text

    assert [ids_in(asyncio.run(through_the_sdk(mode))) for mode in ("auto", "legacy")] == [[1], [1]]


@pytest.mark.sqlite_only  # The client's network namespace cannot reach PostgreSQL.
def test_claude_code_saves_recalls_and_cites_over_http(world, scratch_home):
    world.load("The staging port is 6543")
    headers = {"Authorization": f"Bearer {token(world)}"}
    # The client's network namespace is new, so the server starts inside it, on any port.
    entry = {"type": "http", "url": "http://127.0.0.1:8765/mcp", "headers": headers}
    config = json.dumps({"mcpServers": {"hotcold": entry | {"alwaysLoad": True}}})
    both = world.folder / "both"
    both.write_text(
        f"#!/bin/sh\nmkfifo ready\n{shlex.quote(HOTCOLD)} serve --http >ready </dev/null &\n"
        f'read -r line <ready\n{shlex.quote(str(program("claude")))} "$@"\nkill $!\n'
    )
    both.chmod(0o700)
    calls = {
        "remember": {"content": "Deploy on Fridays"},
        "recall": {"query": "staging port"},
        "mark_used": {"ids": ["m1"]},
    }
    turns = [{"tools": [{"name": f"mcp__hotcold__{k}", "input": v}]} for k, v in calls.items()]
    turns.append({"text": "It is 6543 [m1]."})
    flags = (f"--mcp-config={config}", "--allowedTools=mcp__hotcold")
    run = drive(world, scratch_home, both, "Go.", turns, *flags, settings=["HOTCOLD_SEMANTIC=off"])
    assert (run["returncode"], run["timed_out"]) == (0, False)
    last = json.dumps([request for request in run["requests"] if request["turn"] == 3])
    assert (
        "Saved as [m2]" in last and "[m1] The staging port" in last and "server is remote" in last
    )
    assert world.uses(1) == 1


@pytest.mark.skipif(node_version() < 22, reason="the conformance suite needs Node 22")
def test_the_conformance_scenarios(world, replica):
    bearer = {"Authorization": f"Bearer {token(world)}"}

    class AddsTheToken(BaseHTTPRequestHandler):
        """The suite cannot be given a header."""

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            given = {name.title(): value for name, value in self.headers.items()}
            status, headers, body = replica.send(body, given | bearer, self.command, self.path)
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), AddsTheToken) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_port}/mcp"
        for scenario in SCENARIOS:
            command = [program("conformance"), "server", "--url", url, "--scenario", scenario]
            done = subprocess.run(command, cwd=world.folder, capture_output=True, text=True)
            assert done.returncode == 0 and " 0 failed" in done.stdout, done.stdout + done.stderr
        proxy.shutdown()


def test_two_replicas_outlast_a_kill_and_a_database_restart(postgres, tmp_path):
    outcome = replicas.run(postgres, tmp_path, clients=4, rounds=4)
    assert outcome.problems == [] and outcome.retries > 0
