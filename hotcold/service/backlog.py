"""Notes the transcripts that went unread while the store was out of reach, and reads them later.

The notes are plain files, since deleting the cache must lose nothing.
"""

import json
import os
import time
import zlib
from contextlib import suppress

from hotcold.service.home import Home
from hotcold.service.workspace import Workspace


def note(home: Home, session: str, transcript: str, folder: str) -> None:
    if session and transcript:
        with suppress(OSError):
            os.makedirs(_folder(home), mode=0o700, exist_ok=True)
            path = os.path.join(_folder(home), f"{zlib.crc32(transcript.encode()):08x}.json")
            with open(draft := f"{path}.{os.getpid()}", "w", encoding="utf-8") as file:
                json.dump([session, transcript, folder, os.environ.get("HOTCOLD_PROJECT")], file)
            os.replace(draft, path)


def catch_up(home: Home, until: float) -> None:
    """Oldest first, until `until` on the monotonic clock."""
    names = os.listdir(_folder(home)) if os.path.isdir(_folder(home)) else []
    paths = [os.path.join(_folder(home), name) for name in names if name.endswith(".json")]
    with suppress(FileNotFoundError):  # Another hook is at the same work.
        for path in sorted(paths, key=os.path.getmtime):
            # A transcript that cannot be read now never will be. The store's own errors pass.
            with suppress(OSError, ValueError):
                _read(home, path, until)
            if time.monotonic() >= until:
                break
            os.remove(path)


def _read(home: Home, path: str, until: float) -> None:
    from hotcold.service import harvest

    with open(path, encoding="utf-8") as file:
        session, transcript, folder, project = json.load(file)
    ws = Workspace(home, source="capture", project=project, folder=folder, session=session)
    harvest.harvest(ws, transcript, until)


def _folder(home: Home) -> str:
    return os.path.join(home.path, "unread")
