"""What lives in the home folder: settings, policies, the cache and logs."""

import os


def locate(path: str | os.PathLike[str] | None = None) -> str:
    chosen = path or os.environ.get("HOTCOLD_HOME") or "~/.hotcold"
    return os.path.abspath(os.path.expanduser(chosen))
