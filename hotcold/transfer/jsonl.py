"""Reads JSON Lines one at a time, so that a bad line costs only itself, and indented JSON whole."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from hotcold.core.errors import InputError

MAX_LINE_BYTES = 2 * 2**20
MAX_INDENTED_BYTES = 50 * 2**20
_LINES_TO_TRY = 100
_BOM = b"\xef\xbb\xbf"

Numbered = tuple[int, dict[str, Any] | InputError]


def objects(file: BinaryIO, *, arrays: bool = False) -> Iterator[Numbered]:
    """Yield each line's number with its object, keys in lower case, or with what is wrong."""
    start, said = list[bytes](), list[bytes]()
    while len(start) < _LINES_TO_TRY and (line := file.readline(MAX_LINE_BYTES + 1)):
        start.append(line)
        said += filter(None, [line.removeprefix(_BOM).strip()])
        if len(line) > MAX_LINE_BYTES or (said[1:] and said[-1].startswith(b"{")):
            break
    if start and b"\0" in start[0]:
        raise InputError("This is not UTF-8 text. If it is UTF-16, save it as UTF-8.")
    if said and said[0].startswith(b"[") and not arrays:
        raise InputError(
            "This is a JSON array. JSON Lines has one object a line, and no commas between."
        )
    if said and (said[0].startswith(b"[") or _opens_an_indented_object(said)):
        yield from _indented(b"".join(start) + file.read(MAX_INDENTED_BYTES + 1))
    elif said[1:] and not any(line.startswith(b"{") for line in said):
        raise InputError(
            "This is not JSON Lines, which has one object a line. If it is Markdown or plain"
            " text, give it a name that ends in .md."
        )
    else:
        yield from _by_line(start, file)


def keyed(value: object) -> dict[str, Any] | InputError:
    if not isinstance(value, dict):
        return InputError("The line is not a JSON object. Put one object on each line.")
    return {key.strip().lower().replace("-", "_").replace(" ", "_"): v for key, v in value.items()}


def _opens_an_indented_object(said: list[bytes]) -> bool:
    """Unlike a first line that was cut short, which another object follows."""
    if said[-1] == b"{" and not said[0].startswith(b"{"):
        return True  # After a comment or a fence, which is then the one error.
    goes_on = said[1:] and (said[1].startswith(b'"') or said[0].endswith(b"["))
    return bool(goes_on) and said[0].startswith(b"{") and said[0].endswith((b"{", b"[", b","))


def _indented(whole: bytes) -> Iterator[Numbered]:
    if len(whole) > MAX_INDENTED_BYTES:
        raise InputError(f"Indented JSON is limited to {MAX_INDENTED_BYTES:,} bytes.")
    decoder, number, start, end = json.JSONDecoder(strict=False), 1, 0, 0
    try:
        text = whole.decode("utf-8-sig")
        while following := re.compile(r"\S").search(text, end):
            number += text.count("\n", start, start := following.start())
            value, end = decoder.raw_decode(text, start)
            for each in value if isinstance(value, list) else [value]:
                yield number, keyed(each)
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        yield (
            error.lineno,
            InputError(
                f"The JSON is not valid from here on ({error.msg} at column {error.colno})."
            ),
        )
    except (ValueError, RecursionError):
        yield number, InputError("The JSON is nested too deeply, or has too long a number.")


def _by_line(start: list[bytes], file: BinaryIO) -> Iterator[Numbered]:
    number = 0
    while line := start.pop(0) if start else file.readline(MAX_LINE_BYTES + 1):
        number += 1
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
    return keyed(value)
