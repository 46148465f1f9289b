"""The folder of shared notes in a checkout. Anyone may have written what is in it."""

import os
import zlib
from contextlib import suppress

from hotcold.core.errors import InputError

FOLDER = ".hotcold/notes"
MAX_FILES, MAX_BYTES = 500, 16_000


class NotesFolder:
    def __init__(self, checkout: str) -> None:
        self._path = os.path.join(checkout, *FOLDER.split("/"))

    def stamp(self) -> int:
        """Changes when any of its files does. It is 0 if there are none."""
        seen: list[object] = []
        try:
            for entry in self._entries():
                with suppress(FileNotFoundError):
                    status = entry.stat(follow_symlinks=False)
                    seen.append((entry.path, status.st_size, status.st_mtime, status.st_ctime))
        except InputError as error:
            seen.append(error)
        return 1 + zlib.crc32(ascii(seen).encode()) if seen else 0

    def names(self) -> list[str]:
        return [entry.name for entry in self._entries()]

    def read(self, name: str) -> str:
        path = self._file(name)
        if not os.path.isfile(path):
            raise InputError("it is not a file. Notes go directly in the folder.")
        try:
            if os.path.getsize(path) > MAX_BYTES:
                raise InputError(f"it is over the limit of {MAX_BYTES:,} bytes.")
            with open(path, encoding="utf-8-sig") as file:
                return file.read()
        except UnicodeDecodeError as error:
            raise InputError("it is not UTF-8 text.") from error
        except OSError as error:
            raise InputError(f"it cannot be read: {error.strerror}.") from error

    def write(self, name: str, text: str) -> None:
        path = self._file(name)
        os.makedirs(self._path, exist_ok=True)
        with open(path, "w", encoding="utf-8", newline="\n") as file:
            file.write(text)

    def remove(self, name: str) -> None:
        os.remove(self._file(name))

    def _entries(self) -> list[os.DirEntry[str]]:
        self._refuse_links()
        try:
            entries = list(os.scandir(self._path))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise InputError(f"{FOLDER} cannot be read: {error.strerror}.") from error
        return sorted(filter(_may_be_a_note, entries), key=lambda entry: entry.name)

    def _file(self, name: str) -> str:
        self._refuse_links()
        path = os.path.join(self._path, name)
        if os.path.basename(path) != name or os.path.islink(path):
            raise InputError("it is a link, and links are not followed.")
        return path

    def _refuse_links(self) -> None:
        # Only if it is there: `~/.hotcold` may well be a link, and the home folder a project.
        if os.path.islink(self._path) or (
            os.path.islink(os.path.dirname(self._path)) and os.path.lexists(self._path)
        ):
            raise InputError(f"{FOLDER} is behind a link, and links are not followed.")

    @property
    def leads_out(self) -> bool:
        return os.path.islink(self._path) or os.path.islink(os.path.dirname(self._path))


def _may_be_a_note(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    is_markdown = name.endswith(".md") and name != "readme.md"
    return not name.startswith(".") and (is_markdown or entry.is_dir(follow_symlinks=False))
