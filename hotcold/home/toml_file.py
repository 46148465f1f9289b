"""Reads a TOML file as people write one: keys in any case, with dashes or spaces."""

import tomllib
from pathlib import Path
from typing import Any

from hotcold.core.errors import InputError


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return _plain_keys(tomllib.loads(path.read_text("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def read_settings(home: str) -> dict[str, Any]:
    return read_toml(path) if (path := Path(home, "config.toml")).exists() else {}


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_").replace(" ", "_")
        if name in plain:
            raise InputError(f"{name} is set twice")
        plain[name] = _plain_keys(value) if isinstance(value, dict) else value
    return plain
