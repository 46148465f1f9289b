"""Reads a trace: one line a session, such as `{"date": "2019-05-04", "needs": [3, 17]}`."""

from pathlib import Path
from typing import Any

from hotcold.core.errors import InputError
from hotcold.core.model import quoted
from hotcold.core.times import parse_time
from hotcold.transfer import jsonl


def read(path: Path, now: float) -> list[tuple[float, list[str]]]:
    """Each session's time and the names of what it needed."""
    sessions: list[tuple[float, list[str]]] = []
    with path.open("rb") as file:
        for number, line in jsonl.objects(file):
            try:
                sessions.append(_session(line, now))
                if len(sessions) > 1 and sessions[-1][0] < sessions[-2][0]:
                    raise InputError("Its date is before the line above. Put the oldest first.")
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
    if not sessions:
        raise InputError(f"{path} has no sessions.")
    return sessions


def _session(line: dict[str, Any] | InputError, now: float) -> tuple[float, list[str]]:
    if isinstance(line, InputError):
        raise line
    needs = line.get("needs")
    if "date" not in line or not isinstance(needs, list):
        raise InputError('A session needs a "date" and a list of "needs".')
    for need in needs:
        if type(need) not in (int, str):
            raise InputError(f"A need is a whole number or a name; got {quoted(need)}.")
    return parse_time("date", line["date"], now), [str(need).strip() for need in needs]
