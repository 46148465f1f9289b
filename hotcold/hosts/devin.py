"""Devin's command line, and the same agent in Devin Desktop, as its reference describes them."""

import sys
from collections.abc import Iterator, Mapping

from hotcold.hosts import shapes
from hotcold.hosts.protocol import Hooks, Setup, Traits, application_data, user
from hotcold.hosts.shapes import Json, Tool, part, text

TRAITS = Traits(
    ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostCompaction"), is_editor=True
)


def setup() -> Setup:
    home = (application_data() if sys.platform == "win32" else user(".config")) / "devin"
    events: dict[str, str | None] = dict.fromkeys((*TRAITS.listens, "Stop", "SessionEnd"))
    events["PostToolUse"] = "^(read|write|edit|apply_patch|exec|mcp__hotcold__forget)$"
    hooks = Hooks(home / "config.json", events)
    return Setup("Devin", home.is_dir(), home / "mcp_config.json", hooks, syntax="jsonc")


def restate(event: Json, env: Mapping[str, str]) -> Iterator[Json]:
    restated = shapes.picked(event, "source", "prompt", "last_assistant_message")
    restated["cwd"] = env.get("DEVIN_PROJECT_DIR") or event.get("cwd")
    if event.get("hook_event_name") == "PostCompaction":
        yield restated | {"hook_event_name": "SessionStart", "source": "compact"}
    elif event.get("hook_event_name") == "PostToolUse":
        result = part(event, "tool_response")
        output = f"{text(result, 'output')}\n{text(result, 'error')}".strip()
        tools = _tools(text(event, "tool_name"), part(event, "tool_input"))
        yield from shapes.after(restated, tools, output, result.get("success") is False)
    elif not event.get("tool_name"):
        yield restated


def answer(output: Json) -> Json:
    return output


def _tools(name: str, given: Json) -> list[Tool]:
    path = text(given, "file_path")
    match name:
        case "exec":
            # Its `success` is the tool's, and is not documented to be the command's.
            return [("Bash", {"command": text(given, "command"), "no_status": True})]
        case "read":
            return [("Read", {"file_path": path})]
        case "write" | "edit":
            return [shapes.edit(path, text(given, "old_string"), text(given, "new_string"))]
        case "apply_patch":
            return shapes.patched("\n".join(text(given, field) for field in given))
    return [(name, given)]
