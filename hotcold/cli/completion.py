"""What the shell offers at Tab, beyond the names of commands and options."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import closing, suppress

from hotcold.core.errors import HotcoldError
from hotcold.home import locate
from hotcold.reports import browsing
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

_RECENT = 200


def among(options: Iterable[str]) -> Callable[[], list[str]]:
    return lambda: list(options)


def memory_ids() -> list[str]:
    return _stored(lambda ws: (memory.label for memory in browsing.newest(ws, _RECENT)))


def projects() -> list[str]:
    return _stored(lambda ws: (project.name for project in browsing.projects(ws)))


def _stored(read: Callable[[Workspace], Iterable[str]]) -> list[str]:
    if os.path.isdir(locate()):
        with suppress(HotcoldError), closing(Home(locate(), wait=0.5, upgrade_within=0)) as home:
            words = dict.fromkeys(read(Workspace(home, source="user")))
            # The shell evaluates what it is offered, so only plain words are.
            return [word for word in words if re.fullmatch(r"[\w.-]+", word)]
    return []
