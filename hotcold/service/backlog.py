"""Notes the transcripts that went unread while the store was out of reach, and reads them later.

The notes are plain files, since deleting the cache must lose nothing. Each says where its
transcript belongs, since the hook that reads it may be in another project, with other settings.
"""

import json
import os
import time
import zlib
from contextlib import suppress

from hotcold.project import Project
from hotcold.service.home import Home
from hotcold.service.workspace import Workspace


def note(ws: Workspace, transcript: str) -> None:
    if ws.session and transcript:
        facts = [ws.session, transcript, ws.asked_for, ws.agent, ws.settings.capture]
        with suppress(OSError):
            os.makedirs(_folder(ws.home), mode=0o700, exist_ok=True)
            name = f"{zlib.crc32(transcript.encode()):08x}{_ending(ws.home)}"
            path = os.path.join(_folder(ws.home), name)
            with open(draft := f"{path}.{os.getpid()}", "w", encoding="utf-8") as file:
                json.dump(facts, file)
            os.replace(draft, path)


def catch_up(home: Home, until: float) -> None:
    """Oldest first, until `until` on the monotonic clock."""
    names = os.listdir(_folder(home)) if os.path.isdir(_folder(home)) else []
    paths = [os.path.join(_folder(home), name) for name in names if name.endswith(_ending(home))]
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
        session, transcript, project, agent, capture = json.load(file)
    ws = Workspace(home, source="capture", project=Project(*project), session=session)
    ws.agent, ws.settings.capture = agent, capture
    harvest.harvest(ws, transcript, until)


def _folder(home: Home) -> str:
    return os.path.join(home.path, "unread")


def _ending(home: Home) -> str:
    """Marks the notes that are for this store and this user."""
    return f"-{zlib.crc32(f'{home.database} {home.viewer.user}'.encode()):08x}.json"
