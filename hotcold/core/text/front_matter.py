"""Front matter as people type it, which is often not quite YAML."""

import json
import re
from typing import Any

import yaml

BLOCK = re.compile(r"\s*?---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
# A value, with the lines that continue it.
_VALUE = r"(?m)^(( *)(?:\w[\w -]*:|-) +)(\S.*(?:\n\2 +\S.*)*)"
_IS_YAML = r"""(?s)[>|].*|"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\[[^*#]*\]"""
_LONGEST = 100_000


def split(text: str) -> tuple[dict[str, Any], str]:
    """Its fields, each text or a list of text, and the rest. Prose between two rules is kept."""
    if not (block := BLOCK.match(text)) or block.end() > _LONGEST:
        return {}, text
    try:
        # Everything stays text, so that a tag such as "no" or "3.10" is not reinterpreted.
        typed = re.sub(_VALUE, _quoted, (block[1] or "").expandtabs(2))
        found = yaml.load(typed, yaml.BaseLoader) if typed.strip() else {}
    except (yaml.YAMLError, RecursionError):
        found = None
    if not isinstance(found, dict):
        return {}, text
    nested = found.get("metadata")
    merged = found | (nested if isinstance(nested, dict) else {})
    flat = {str(name).lower(): value for name, value in merged.items() if _is_flat(value)}
    return flat, text[block.end() :]


def _quoted(entry: re.Match[str]) -> str:
    """People leave a colon in a title, a glob or a #tag unquoted."""
    value = entry[3].strip()
    if not value.startswith("#") and not re.fullmatch(_IS_YAML, value):
        value = re.sub(r"\s+# .*", "", value)
    is_yaml = re.fullmatch(_IS_YAML, value)
    return entry[1] + (
        value if is_yaml else json.dumps(" ".join(value.split()), ensure_ascii=False)
    )


def _is_flat(value: object) -> bool:
    """Nested aliases can make a few lines of YAML enormous once they are spelt out."""
    return all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))
