"""Runs the HTTP server until it is interrupted."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings

from hotcold.core.errors import InputError
from hotcold.server import sockets
from hotcold.server.app import build
from hotcold.server.http.gate import LOOPBACK, Gate, host_name
from hotcold.server.http.runtime import HttpRuntime

# The longest memory, were every character escaped as a surrogate pair, and its labels.
MAX_REQUEST_BYTES = 2 * 2**20
_MOST_CONNECTIONS = 500
_SHUTDOWN_SECONDS = 10


def serve(home: str, address: str, port: int, names: Sequence[str], per_minute: int) -> None:
    known = [host_name(name.strip()) or "" for name in names]
    if not all(known) or any("*" in name for name in known):
        raise InputError("--allow-host takes one whole name, such as memory.example.com.")
    if address not in ("0.0.0.0", "::"):
        known.append(address.lower())
    elif not known:
        raise InputError("Give --allow-host with the name or address that clients will use.")
    runtime = HttpRuntime(home)
    runtime.check()
    app = build(runtime, None).streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=MAX_REQUEST_BYTES,
        # The gate checks these, and before the token, which the SDK's check would come after.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    config = uvicorn.Config(
        Gate(app, runtime, known, per_minute),
        access_log=False,
        log_level="error",
        ws="none",
        server_header=False,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with sockets.listen(address, port) as listener, suppress(KeyboardInterrupt):
        shown = f"[{address}]" if ":" in address else address
        print(f"Serving MCP at http://{shown}:{listener.getsockname()[1]}/mcp", flush=True)
        if address not in LOOPBACK:
            print("It is not encrypted: put a TLS proxy in front of it.", file=sys.stderr)
        runtime.background.watch_queue(for_tokens=True)
        uvicorn.Server(config).run([listener])
