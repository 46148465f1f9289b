"""What a tool call was about."""

import os
from collections.abc import Mapping

from hotcold.history.commands import shell, verdicts

SHELLS = ("Bash", "PowerShell")
_FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")
_LARGE_BYTES = 20_000


def touched_file(tool: str, arguments: Mapping[str, object]) -> str | None:
    path = arguments.get("file_path") or arguments.get("notebook_path")
    return path if tool in _FILE_TOOLS and isinstance(path, str) and len(path) < 1000 else None


def reads_a_large_file_whole(tool: str, arguments: Mapping[str, object]) -> bool:
    is_paging = any(arguments.get(name) is not None for name in ("offset", "limit", "pages"))
    path = touched_file(tool, arguments) if tool == "Read" and not is_paging else None
    return bool(path and os.path.isfile(path) and os.path.getsize(path) >= _LARGE_BYTES)


def hides_a_failure(command: str, output: str) -> bool:
    """Whether a step failed, though a pipe or a later step made the command a success."""
    if not (output.strip() and ("|" in command or ";" in command)):
        return False

    if not verdicts.has_failed(output):
        return False

    return any(not (step.vouched or shell.only_looks(step.text)) for step in shell.steps(command))
