"""Memory that earns its place. The names in `__all__` are public; all else is private."""

from typing import TYPE_CHECKING, Any

from hotcold.core.errors import AccessError, HotcoldError, InputError, NotFoundError, StoreError
from hotcold.core.model import Memory

if TYPE_CHECKING:
    from hotcold.api import Hotcold

__version__ = "0.1.0"
__all__ = [
    "AccessError",
    "Hotcold",
    "HotcoldError",
    "InputError",
    "Memory",
    "NotFoundError",
    "StoreError",
]


def __getattr__(name: str) -> Any:
    # Every hook imports this package, and must not pay for the whole library.
    if name != "Hotcold":
        raise AttributeError(f"module 'hotcold' has no attribute {name!r}")
    from hotcold.api import Hotcold

    return Hotcold
