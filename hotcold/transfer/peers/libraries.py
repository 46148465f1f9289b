"""Loads the optional libraries that some stores need, and words their failures."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hotcold.core.errors import InputError


def load(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"Reading this store needs {module} ({error})."
            f" In hotcold's clone, run: {sys.executable} -m pip install '.[{extra}]'"
        ) from error


@contextmanager
def reading(path: Path, module: str) -> Iterator[None]:
    try:
        yield
    except (InputError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    # Both libraries are Rust inside: their errors share no base, and a panic is no Exception.
    except BaseException as error:
        raise InputError(
            f"{module} cannot read {path} ({error}). If the store is not damaged, install the"
            f" version of {module} that wrote it."
        ) from error
