"""Host and Origin checks, which keep other web pages away from a server on loopback."""

from starlette.datastructures import Headers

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
