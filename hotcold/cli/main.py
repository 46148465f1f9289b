"""The `hotcold` command, and the one place where errors become messages."""

import gc
import io
import os
import sys
from typing import NoReturn

from hotcold.cli.app import app
from hotcold.core import text
from hotcold.core.errors import HotcoldError


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Whatever the locale: cp1252 cannot hold what people save.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Most commands make many small objects and few cycles.
    gc.set_threshold(20_000)
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    try:
        app(arguments, prog_name="hotcold")
    except HotcoldError as error:
        _fail(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}.")


def _fail(message: str) -> NoReturn:
    print(text.indented(f"hotcold: {message}"), file=sys.stderr)
    sys.exit(1)
