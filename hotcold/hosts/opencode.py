"""OpenCode. It has plugins in place of hooks, and resources/opencode.js calls the hook from one."""

from collections.abc import Iterator, Mapping

from hotcold.hosts import shapes
from hotcold.hosts.protocol import Command, Hooks, Setup, Traits, folder
from hotcold.hosts.shapes import Json, Tool, part, text

TRAITS = Traits(
    ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse"), shows_messages=True
)


def setup() -> Setup:

    def entry(command: Command, event: str) -> Json:
        return {"command": command.words[0], "args": command.words[1:]}

    home = folder("XDG_CONFIG_HOME", "~/.config") / "opencode"
    plugin = home / "plugins" / "hotcold.js"
    hooks = Hooks(plugin, {"all": None}, entry, grouped=False)
    return Setup("OpenCode", home.is_dir(), plugin, hooks, syntax="opencode.js")


def restate(event: Json, env: Mapping[str, str]) -> Iterator[Json]:
    restated = shapes.picked(event, "source", "prompt", "agent_id", "scripted")
    tools = _tools(text(event, "tool_name"), part(event, "tool_input"))
    if event.get("hook_event_name") == "PreToolUse":
        yield from shapes.before(restated, tools)
        return
    if event.get("hook_event_name") != "PostToolUse":
        # All of the turn's replies, so that none of their citations is missed.
        for reply in shapes.items(event, "replies") or [""]:
            yield restated | {"last_assistant_message": reply}
        return
    result = part(event, "tool_response")
    # A command that was stopped has no status.
    is_stopped = event.get("tool_name") == "bash" and result.get("exit") is None
    output = shapes.STILL_RUNNING if is_stopped else text(result, "output")
    yield from shapes.after(restated, tools, output, bool(result.get("exit")))


def answer(output: Json) -> Json:
    return output


def _tools(name: str, given: Json) -> list[Tool]:
    path = text(given, "filePath")
    match name:
        case "bash":
            return [("Bash", {"command": text(given, "command")})]
        case "read":
            return [("Read", {"file_path": path})]
        case "write":
            return [shapes.write(path, text(given, "content"))]
        case "edit":
            return [shapes.edit(path, text(given, "oldString"), text(given, "newString"))]
        case "apply_patch":
            return shapes.patched(text(given, "patchText"))
        case "hotcold_forget":
            return [("mcp__hotcold__forget", given)]
    return []
