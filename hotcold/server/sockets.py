"""Opens the port that a server listens on."""

import errno
import socket

from hotcold.core.errors import InputError


def listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Choose another with --port.") from error
        raise InputError(f"Port {port} cannot be opened on {address}: {error.strerror}.") from error
    # asyncio sets this only on sockets that it made. Without it a reply can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
