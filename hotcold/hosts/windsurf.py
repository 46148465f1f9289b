"""Windsurf's agent Cascade, as its reference describes it."""

import re
from collections.abc import Iterator, Mapping

from hotcold.hosts.protocol import ASK_FOR_CONTEXT, Command, Hooks, Setup, Traits, user
from hotcold.hosts.shapes import Json, part, text

TRAITS = Traits(is_editor=True)
_NAMES = {
    "pre_user_prompt": "UserPromptSubmit",
    "pre_mcp_tool_use": "PreToolUse",
    "post_cascade_response": "Stop",
}
# The response is Markdown, with a heading for each reply and a line for each action.
_MARKUP = r"(?m)^(?:### Planner Response|\*[^*\n]+\*|- \(.+\) Triggered Rule: .*)$"


def setup() -> Setup:

    def entry(command: Command, event: str) -> Json:
        return {"command": command.line} | ({"powershell": command.line} if command.windows else {})

    home = user(".codeium", "windsurf")
    return Setup(
        "Windsurf",
        home.is_dir(),
        home / "mcp_config.json",
        Hooks(home / "hooks.json", dict.fromkeys(_NAMES), entry, grouped=False),
        advice=f"Its hooks cannot add context: {ASK_FOR_CONTEXT}",
    )


def restate(event: Json, env: Mapping[str, str]) -> Iterator[Json]:
    """It names no folder, but runs the hook in the workspace."""
    details = part(event, "tool_info")
    yield {
        "hook_event_name": _NAMES.get(text(event, "agent_action_name")),
        "session_id": event.get("trajectory_id"),
        "prompt": text(details, "user_prompt"),
        "last_assistant_message": re.sub(_MARKUP, "", text(details, "response")).strip(),
    }


def answer(output: Json) -> Json:
    return {}
