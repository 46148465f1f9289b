"""Notices a home on a network or in a synced folder, where SQLite files get corrupted."""

import os
import re
from pathlib import Path

_SYNCED = r"(?i)dropbox.*|onedrive.*|google ?drive.*|my drive|icloud ?drive|mobile documents|cloudstorage|nextcloud|owncloud|syncthing"
_MARKERS = (".stfolder", ".dropbox", ".dropbox.cache")
_REMOTE = (
    "nfs",
    "cifs",
    "smb",
    "9p",
    "afs",
    "ceph",
    "lustre",
    "fuse.sshfs",
    "fuse.rclone",
    "vboxsf",
)


def hazard(home: str, mounts: Path = Path("/proc/mounts")) -> str | None:
    path = Path(os.path.realpath(home))
    for folder in (path, *path.parents):
        # Dropbox keeps its own settings in ~/.dropbox, which says nothing about the rest of ~.
        marked = folder != Path.home() and any(os.path.exists(folder / name) for name in _MARKERS)
        if marked or re.fullmatch(_SYNCED, folder.name):
            return f"a synced folder ({folder})"
    if path.drive.startswith("\\\\"):
        return "a network share"
    rows = (
        [line.split() for line in mounts.read_text(errors="replace").splitlines()]
        if mounts.exists()
        else []
    )
    kinds = {Path(row[1].replace("\\040", " ")): row[2] for row in rows}
    kind = next((kinds[folder] for folder in (path, *path.parents) if folder in kinds), "")
    return f"a network file system ({kind})" if kind.startswith(_REMOTE) else None
