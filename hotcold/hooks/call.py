"""One event, in Claude Code's terms. Any of its fields may be missing, or of any type."""

import os
from collections.abc import Mapping
from typing import Any

from hotcold.core.model import CLAUDE_CODE
from hotcold.core.text import well_formed
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

Json = dict[str, Any]
Environment = Mapping[str, str]


class Call:
    """`until` is when, on the monotonic clock, open-ended reading should stop."""

    def __init__(
        self,
        event: Json,
        env: Environment,
        home: Home,
        until: float,
        host: str = CLAUDE_CODE,
        *,
        tells_the_user: bool = True,
    ) -> None:
        self.event, self.env, self.home, self.until, self.host = event, env, home, until, host
        # Whether the host shows a hook's `systemMessage`.
        self.tells_the_user = tells_the_user
        self.name = self.text("hook_event_name")
        # `cwd` follows the model's `cd`; the variable stays where the session began. Another host
        # only has it by being started from Claude Code.
        began_in = env.get("CLAUDE_PROJECT_DIR") if host == CLAUDE_CODE else None
        self.cwd = self.text("cwd") or began_in or os.getcwd()
        self.folder = began_in or self.cwd
        self._workspace: Workspace | None = None

    def text(self, name: str) -> str:
        value = self.event.get(name)
        return well_formed(value) if isinstance(value, str) else ""

    @property
    def transcripts(self) -> list[str]:
        return list(filter(None, map(self.text, ("transcript_path", "agent_transcript_path"))))

    @property
    def arguments(self) -> Json:
        given = self.event.get("tool_input")
        return given if isinstance(given, dict) else {}

    @property
    def printed(self) -> str:
        response = self.event.get("tool_response")
        streams = response if isinstance(response, dict) else {"stdout": response}
        parts = map(streams.get, ("stdout", "stderr"))
        return well_formed("\n".join(part for part in parts if isinstance(part, str)))

    @property
    def is_switched_off(self) -> bool:
        return self.env.get("HOTCOLD_HOOKS", "").lower() == "off"

    def workspace(self) -> Workspace:
        self._workspace = self._workspace or Workspace(
            self.home,
            source="capture",
            folder=self.folder,
            session=self.text("session_id")[:200] or None,
            host=self.host,
        )
        return self._workspace

    def output(self, context: str, notices: list[str | None] | None = None) -> Json:
        output: Json = {}
        if context:
            output["hookSpecificOutput"] = {
                "hookEventName": self.name,
                "additionalContext": context,
            }
        if notices and any(notices):
            output["systemMessage"] = " ".join(filter(None, notices))
        return output
