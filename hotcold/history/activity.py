"""Follows a transcript's events, and keeps what must be known when the next part is read."""

import re
from typing import Any, NamedTuple

from hotcold.history.commands.calls import SHELLS, touched_file
from hotcold.history.talk import citations
from hotcold.history.transcript import Event

_OUR_TOOL = r"mcp__.*(?:hotcold.*__(\w+)|__(remember|recall|get_memories|get_context))"
# Anywhere in a command, but not at the start of a quotation, as in a search for those words.
_REMEMBERS = r"(?<![\w.'\"`-])hotcold(?: -\S{1,200}(?: [^-\s]\S{0,200})?){0,4} remember\s"
_FORGET_COMMAND = r"\bhotcold (?:-\S+ \S+ ){0,2}forget\b"
_MAX_OPEN_CALLS = 50
_MAX_IN_CONTEXT = 2000


class Mention(NamedTuple):
    """A ledger entry that an event suggests."""

    kind: str
    memory_id: int


def our_tool(call: Event) -> str | None:
    """Which of hotcold's tools, resources or commands a call reaches, if any."""
    if call.tool.startswith("mcp__") and (found := re.fullmatch(_OUR_TOOL, call.tool)):
        return found[1] or found[2]
    if str(call.arguments.get("uri")).startswith("memory://"):
        return "resource"
    if call.tool in SHELLS and "hotcold " in (command := str(call.arguments.get("command"))):
        return "remember" if re.search(_REMEMBERS, command[:20_000]) else "command"
    return None


def forgets(event: Event) -> bool:
    if event.kind != "call":
        return False
    command = str(event.arguments.get("command"))[:5000]
    return our_tool(event) == "forget" or (
        "hotcold " in command and bool(re.search(_FORGET_COMMAND, command))
    )


def _saved(output: str) -> list[int]:
    """One command may save several notes, and list others before them."""
    own = "\n".join(line for line in output.splitlines() if not citations.listed(line))
    return list(citations.mentioned(own)) or list(citations.mentioned(output))[:1]


class Activity:
    """`state` is JSON, and is saved with the transcript's cursor."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._calls: dict[str, str] = dict(state.get("calls", {}))
        # The ids that each open call of get_memories asked for.
        self._asked: dict[str, list[int]] = dict(state.get("asked", {}))
        self._in_context: dict[int, None] = dict.fromkeys(state.get("in_context", ()))
        self.files: list[str] = []

    @property
    def state(self) -> dict[str, Any]:
        return {
            "calls": dict(list(self._calls.items())[-_MAX_OPEN_CALLS:]),
            "asked": dict(list(self._asked.items())[-_MAX_OPEN_CALLS:]),
            "in_context": list(self._in_context)[-_MAX_IN_CONTEXT:],
        }

    def follow(self, event: Event) -> list[Mention]:
        if event.kind == "reply":
            return [Mention("cited", number) for number in citations.cited(event.text)]
        if event.kind in ("prompt", "feedback"):
            return [Mention("typed", number) for number in citations.typed(event.text)]
        if event.kind == "context":
            return self._shown("listed", citations.listed(event.text))
        if event.kind == "call":
            if tool := our_tool(event):
                self._calls[event.key] = tool
                if tool == "get_memories":
                    given = str(event.arguments.get("ids"))[:10_000]
                    self._asked[event.key] = list(map(int, re.findall(r"[0-9]{1,12}", given)))
            elif path := touched_file(event.tool, event.arguments):
                self.files.append(path)
        elif event.kind == "result":
            asked = self._asked.pop(event.key, [])
            if (tool := self._calls.pop(event.key, None)) and not event.failed:
                return self._answered(tool, asked, event.text)
        elif event.kind == "compacted":
            self._in_context.clear()
        return []

    def _answered(self, tool: str, asked: list[int], text: str) -> list[Mention]:
        """It relies only on the public contract of the replies, never on their wording."""
        if tool == "resource":
            text = text.replace("\\n", "\n")  # The host hands the model a resource as JSON.
        listed = citations.listed(text)
        saved = _saved(text) if tool == "remember" else []
        return [
            *self._shown("saved", saved),
            *self._shown("listed", listed),
            *self._shown("fetched", [number for number in asked if number in listed]),
        ]

    def _shown(self, kind: str, ids: list[int]) -> list[Mention]:
        self._in_context.update(dict.fromkeys(ids))
        return [Mention(kind, number) for number in ids]
