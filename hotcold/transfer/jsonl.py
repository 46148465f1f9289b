"""Reads JSON Lines one at a time, so that a bad line costs only itself."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from hotcold.errors import InputError

MAX_LINE_BYTES = 2 * 2**20


def objects(file: BinaryIO) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """Yield each line's number with its object, keys in lower case, or with what is wrong."""
    number = 0
    while line := file.readline(MAX_LINE_BYTES + 1):
        number += 1
        if number == 1 and b"\0" in line:
            raise InputError("This is not UTF-8 text. If it is UTF-16, save it as UTF-8.")
        if number == 1 and line.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"["):
            raise InputError(
                "This is a JSON array. JSON Lines has one object a line, and no commas between."
            )
        if len(line) > MAX_LINE_BYTES:
            while line and not line.endswith(b"\n"):
                line = file.readline(MAX_LINE_BYTES)
            yield number, InputError(f"The line is over the limit of {MAX_LINE_BYTES:,} bytes.")
        elif (parsed := _parsed(line)) is not None:
            yield number, parsed


def _parsed(line: bytes) -> dict[str, Any] | InputError | None:
    try:
        text = line.decode("utf-8-sig").strip()
        if not text:
            return None
        value = json.loads(text, strict=False)
    except UnicodeDecodeError:
        return InputError("The line is not UTF-8 text. Save the file as UTF-8.")
    except (ValueError, RecursionError) as error:
        detail = (
            f"{error.msg} at column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else "too large"
        )
        return InputError(f"The line is not one JSON object ({detail}).")
    if not isinstance(value, dict):
        return InputError("The line is not a JSON object. Put one object on each line.")
    return {key.strip().lower().replace("-", "_").replace(" ", "_"): v for key, v in value.items()}
