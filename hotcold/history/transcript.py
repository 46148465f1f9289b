"""Reads the new part of a transcript as a few kinds of event.

The format is the host's own and changes between versions, so anything unexpected is passed over.
Claude Code's is read here, and any other by the host's module in `hosts`.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from hotcold.core.model import CLAUDE_CODE
from hotcold.core.paths import open_transcript
from hotcold.hosts import known
from hotcold.hosts.protocol import TranscriptWriter

# A line that is longer even without its images is a request dump, and not something that was said.
MAX_LINE = 4 * 2**20
_REFUSAL = "The user doesn't want to proceed with this tool use."
_FEEDBACK = "To tell you how to proceed, the user said:\n"
_ANSWERED = (
    r"User has answered your questions?:|Your questions have been answered|The user answered"
)
_MOST_BETWEEN = 8
# What the host itself puts in the feedback's place, or after it.
_HOST_FEEDBACK = r"(?s)\AThe user wants to clarify .*|\nNote: The user's next message .*"


class Event(NamedTuple):
    """`kind` is prompt, reply, call, result, feedback, context, compacted, rewound or sent_back.

    `key` is the line's uuid, which a fork keeps; for a call, its result and the feedback given on
    refusing it, it is the call's id. `aside` marks a subagent's line, and `scripted` one from a
    session that a program drives. `folder` is where the assistant's shell stood. A prompt, or a
    rewinding, goes on from its `parents`; or the latter takes back so many `turns`. A hook that has
    `sent_back` the assistant has its reason repeated as the next prompt.
    """

    kind: str
    key: str = ""
    text: str = ""
    at: str = ""
    tool: str = ""
    arguments: Any = None
    failed: bool = False
    aside: bool = False
    scripted: bool = False
    branch: str = ""
    folder: str = ""
    parents: tuple[str, ...] = ()
    turns: int = 0


class Opening(NamedTuple):
    """What holds for a whole transcript. `folder` and `branch` are where the session began."""

    session: str
    folder: str
    branch: str = ""
    scripted: bool = False
    aside: bool = False
    host: str = CLAUDE_CODE
    remote: str = ""
    commit: str = ""


def opening(path: str) -> Opening:
    with open_transcript(path) as file:
        if client := _writer(first := _next_entry(file)):
            return _opened(client, first, path)
        file.seek(0)
        folders = (_folder(_next_entry(file).get("cwd")) for _ in range(200))
        name = os.path.splitext(os.path.basename(path))[0]
        return Opening(name, next(filter(None, folders), ""), aside=name.startswith("agent-"))


def restated(fields: dict[str, Any], folder: str) -> Event:
    """Another host's event. It may name a file from the `folder` that it works in."""
    event = Event(**fields)
    event = event._replace(folder=_folder(event.folder) or folder)
    if event.kind == "call" and (path := _string(event.arguments.get("file_path"))):
        return event._replace(arguments=event.arguments | {"file_path": os.path.join(folder, path)})
    return event


def read(path: str, offset: int, budget: int, turns: int = 0) -> tuple[list[Event], int]:
    """Return the events in about `budget` bytes from `offset`, and the offset to go on from.

    With `turns`, it stops at the first prompt after that many, or else at four times as many.
    """
    events: list[Event] = []
    said = 0
    with open_transcript(path) as file:
        events_of = _reader(path, _next_entry(file))
        file.seek(offset)
        end = offset + budget
        while offset < end and (line := file.readline(MAX_LINE)):
            if len(line) == MAX_LINE and not line.endswith(b"\n"):
                line = _without_images(file, line)
            entry = _parsed(line)
            if entry is None and not line.endswith(b"\n"):
                break  # The host is still writing this line.
            more = list(events_of(entry or {}))
            kinds = [event.kind for event in more if event.kind in ("prompt", "reply")]
            if turns and kinds and said >= (turns if "prompt" in kinds else 4 * turns):
                break
            offset, said = file.tell(), said + len(kinds)
            events += more
            if any(event.kind == "rewound" for event in more):
                break  # What follows is compared with what has been read, once this is undone.
    return events, offset


def _next_entry(file: BinaryIO) -> dict[str, Any]:
    return _parsed(file.readline(MAX_LINE)) or {}


def _writer(first: dict[str, Any]) -> TranscriptWriter | None:
    """The host whose transcript begins so, unless that is Claude Code."""
    if "type" in first and ("sessionId" in first or "uuid" in first):
        return None
    return next((host for host in known.WRITERS.values() if host.wrote(first)), None)


def _opened(client: TranscriptWriter, first: dict[str, Any], path: str) -> Opening:
    began = Opening(**client.opening(first, path))
    host = next(name for name, writer in known.WRITERS.items() if writer is client)
    return began._replace(folder=_folder(began.folder), host=host)


def _reader(path: str, first: dict[str, Any]) -> Callable[[dict[str, Any]], Iterator[Event]]:
    if not (client := _writer(first)):
        return partial(_placed, {})
    first = first | {"path": path}
    began, seen = _opened(client, first, path), set()

    def events_of(entry: dict[str, Any]) -> Iterator[Event]:
        at = _string(entry.get("timestamp")) or _string(first.get("timestamp"))
        for fields in client.events(entry, first):
            event = restated(fields, began.folder)
            # A line may be written again. The store knows of those that an earlier read met.
            if not event.key or (event.kind, event.key) not in seen:
                seen.add((event.kind, event.key))
                yield event._replace(
                    at=event.at or at, aside=event.aside or began.aside, scripted=began.scripted
                )

    return events_of


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        return _object(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return None


def _without_images(file: BinaryIO, part: bytes) -> bytes:
    """Read the rest of a long line, cutting its runs of base64 short as they come."""
    line = b""
    while part:
        if len(line) < MAX_LINE:
            # A run's start stays, since it may end an escape such as \n.
            line += re.sub(rb"[\w+/]{64,}", lambda run: run[0][:4096], part)
        if part.endswith(b"\n"):
            return line + b"\n"
        part = file.readline(MAX_LINE)
    return line


def _placed(between: dict[str, str], entry: dict[str, Any]) -> Iterator[Event]:
    """`between` has the parent of each of the host's own lines, which may precede a prompt."""
    parents = [_string(entry["parentUuid"]) or "root"] if "parentUuid" in entry else []
    while parents and parents[-1] in between and len(parents) < _MOST_BETWEEN:
        parents.append(between[parents[-1]])
    if parents and entry.get("type") == "system" and entry.get("subtype") != "compact_boundary":
        between[_string(entry.get("uuid"))] = parents[0]
    # Editors and the desktop app drive the client through the SDK too, under names of their own.
    entrypoint = _string(entry.get("entrypoint")) or _string(entry.get("promptSource"))
    for event in _events(entry):
        yield event._replace(
            aside=bool(entry.get("isSidechain")),
            scripted=entrypoint.startswith("sdk"),
            branch=_string(entry.get("gitBranch")),
            folder=_folder(entry.get("cwd")),
            parents=tuple(parents) if (event.kind, entry.get("type")) == ("prompt", "user") else (),
        )


def _events(entry: dict[str, Any]) -> Iterator[Event]:
    kind, uuid, at = entry.get("type"), _string(entry.get("uuid")), _string(entry.get("timestamp"))
    content = _object(entry.get("message")).get("content")
    blocks = [_object(block) for block in content] if isinstance(content, list) else []
    is_the_hosts = _object(entry.get("message")).get("model") == "<synthetic>"
    if kind == "assistant" and not (entry.get("isApiErrorMessage") or is_the_hosts):
        if text := _text(content):
            yield Event("reply", uuid, text, at)
        for block in blocks:
            if block.get("type") == "tool_use":
                key, name = _string(block.get("id")), _string(block.get("name"))
                yield Event("call", key, at=at, tool=name, arguments=_object(block.get("input")))
    elif kind == "user":
        for block in blocks:
            if block.get("type") == "tool_result":
                key, text = _string(block.get("tool_use_id")), _text(block.get("content"))
                yield Event("result", key, text, at, failed=bool(block.get("is_error")))
                if block.get("is_error") and (feedback := _feedback(text)):
                    yield Event("feedback", key, feedback, at)
                elif answers := _answers(entry, text):
                    yield Event("feedback", key, answers, at)
        # Summaries, the host's own notes and a subagent's brief all arrive as user lines.
        typed = not any(map(entry.get, ("isMeta", "isCompactSummary", "isSidechain")))
        if typed and _from_a_person(entry) and (text := _text(content)):
            yield Event("prompt", uuid, text, at)
    elif kind == "attachment":
        attachment = _object(entry.get("attachment"))
        if attachment.get("type") == "hook_additional_context":
            yield Event("context", uuid, _text(attachment.get("content")), at)
        elif _is_typed_meanwhile(attachment):
            yield Event("prompt", uuid, _text(attachment.get("prompt")), at)
    elif kind == "system" and entry.get("subtype") == "compact_boundary":
        yield Event("compacted", uuid, at=at)


def _is_typed_meanwhile(attachment: dict[str, Any]) -> bool:
    """The same queue carries the reports of background tasks, and other agents' messages."""
    return (
        attachment.get("type") == "queued_command"
        and attachment.get("commandMode", "prompt") == "prompt"
        and not attachment.get("isMeta")
        and _from_a_person(attachment)
    )


def _from_a_person(message: dict[str, Any]) -> bool:
    return bool(_object(message.get("origin")).get("kind", "human") == "human")


def _feedback(result: str) -> str:
    said = result.partition(_FEEDBACK)[2] if result.startswith(_REFUSAL) else ""
    return re.sub(_HOST_FEEDBACK, "", said).strip() if said else ""


def _answers(entry: dict[str, Any], result: str) -> str:
    """Each with its question, which is quoted since those are not the user's words."""
    if not re.match(_ANSWERED, result):
        return ""
    pairs = _object(_object(entry.get("toolUseResult")).get("answers")).items()
    found = pairs or re.findall(r'(?s)"(.{1,1000}?)"="(.{1,4000}?)"(?=, "|\. | )', result[:20_000])
    return "\n".join(f"{answer}\n> Asked: {' '.join(asked.split())}" for asked, answer in found)


def _text(content: object) -> str:
    if not isinstance(content, list):
        return _string(content)
    parts = [
        _string(part.get("text") if _object(part).get("type") == "text" else part)
        for part in content
    ]
    return "\n".join(filter(None, parts))


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _folder(value: object) -> str:
    """One that the system refuses would stop every later reading at this line."""
    return value if isinstance(value, str) and "\0" not in value else ""


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""
