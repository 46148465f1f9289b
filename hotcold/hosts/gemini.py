"""Gemini CLI."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from hotcold.core.errors import InputError
from hotcold.core.paths import open_transcript
from hotcold.core.project import parents
from hotcold.hosts import shapes
from hotcold.hosts.installed import NAME
from hotcold.hosts.protocol import HOOK_SECONDS, Command, Hooks, Setup, Traits, folder
from hotcold.hosts.shapes import Json, Tool, items, part, text, words

TRAITS = Traits(("SessionStart", "BeforeAgent", "AfterTool"), shows_messages=True)
_HOOK_CONTEXT = r"(?s)<hook_context>(.*?)</hook_context>"
_ESCAPED = "In these notes, &lt; and &gt; stand for the less-than and greater-than signs."
# What the host writes in the user's name.
_HOST_TEXT = ("<session_context>", "System: ", "Please continue.")
_SECRETS = [
    f"HOTCOLD_{name}" for name in ("LLM_KEY", "RERANK_KEY", "EMBEDDING_KEY", "DATABASE_URL")
]
_FILES_FOLLOW = "--- Content from referenced files ---"


def setup() -> Setup:

    def entry(command: Command, event: str) -> Json:
        # Gemini takes any text with a status above 1 for a refusal, so once hotcold is removed the
        # shell's "not found" would block every prompt.
        line = command.line + ("" if command.windows else " 2>/dev/null")
        return {"name": NAME, "type": "command", "command": line, "timeout": 1000 * HOOK_SECONDS}

    settings = folder("GEMINI_CLI_HOME", "~") / ".gemini" / "settings.json"
    events: dict[str, str | None] = dict.fromkeys((*TRAITS.listens, "AfterAgent", "SessionEnd"))
    events["BeforeTool"] = "^(write_file|replace|run_shell_command)$"
    events["AfterTool"] = "^(read_file|write_file|replace|run_shell_command)$"
    return Setup(
        "Gemini CLI",
        settings.exists() or settings.with_name("tmp").is_dir(),  # Antigravity has the folder too.
        settings,
        Hooks(settings, events, entry, added=("BeforeTool",)),
        syntax="jsonc",
        # It keeps from a server any variable that looks secret, unless that is named here.
        env={name: f"${name}" for name in _SECRETS},
        # With --prompt, it offers the model no tool that would need approval.
        policy=settings.with_name("policies") / f"{NAME}.toml",
        allowed=(("tools", "allowed"), f"mcp_{NAME}_"),
    )


def restate(event: Json, env: Mapping[str, str]) -> Iterator[Json]:
    # With no `source`, a resumed session gets the whole block: Gemini does not keep the old one.
    restated = shapes.picked(event)
    # Older versions rewrite one JSON document, which is not read. Their hooks are heard instead.
    if (path := text(event, "transcript_path")).endswith(".jsonl"):
        restated["transcript_path"] = path
    match event.get("hook_event_name"):
        case "BeforeAgent":
            # Run with --prompt, it puts the SessionStart context in front of the user's words.
            prompt = re.sub(_HOOK_CONTEXT, "", text(event, "prompt")).strip()
            yield restated | {"hook_event_name": "UserPromptSubmit", "prompt": prompt}
        case "AfterAgent":
            # Only this says that the last prompt in its transcript was a hook's reason.
            restated["fed_back"] = event.get("stop_hook_active")
            reply = text(event, "prompt_response")
            yield restated | {"hook_event_name": "Stop", "last_assistant_message": reply}
        case "BeforeTool":
            tool = _tool(text(event, "tool_name"), part(event, "tool_input"))
            yield from shapes.before(restated, [tool])
        case "AfterTool":
            tool = _tool(text(event, "tool_name"), part(event, "tool_input"))
            result = text(part(event, "tool_response"), "llmContent")
            output, failed = _outcome(tool, result)
            failed = failed or bool(part(event, "tool_response").get("error"))
            yield from shapes.after(restated, [tool], output, failed)
        case "SessionStart" | "SessionEnd":
            yield restated


def answer(output: Json) -> Json:
    """Gemini escapes every < and >, and puts tags of its own around the text."""
    if reason := shapes.denial(output):
        return {"decision": "deny", "reason": reason}
    if context := text(output.get("hookSpecificOutput"), "additionalContext"):
        context = re.sub(r'(?m)^<hotcold (project=".*")>$', r"hotcold, \1", context)
        context = re.sub(r"(?m)\n^</hotcold>$", "", context)
        note = f"\n{_ESCAPED}" if "<" in context or ">" in context else ""
        output["hookSpecificOutput"]["additionalContext"] = context + note
    return output


def transcripts() -> tuple[str, str]:
    home = os.path.join(shapes.folder("GEMINI_CLI_HOME", "~"), ".gemini", "tmp")
    return home, "*/chats/session-*.json*"


def as_lines(path: Path) -> bytes:
    """Older versions keep a session as one JSON document."""
    try:
        whole = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError, RecursionError):
        raise InputError("it is not a JSON object") from None
    first = {name: whole[name] for name in ("sessionId", "projectHash", "kind") if name in whole}
    return shapes.as_lines([first, *items(whole, "messages")])


def wrote(first: Json) -> bool:
    return "projectHash" in first


def opening(first: Json, path: str) -> Json:
    root = os.path.join(os.path.dirname(os.path.dirname(path)), ".project_root")
    folder = ""
    if os.path.isfile(root):
        with open(root, encoding="utf-8-sig", errors="replace") as file:
            folder = file.read(4096).strip()
    folder = folder or _hashed_to(text(first, "projectHash"), os.path.dirname(root))
    is_subagent = first.get("kind") == "subagent"
    return {"session": text(first, "sessionId"), "folder": folder, "aside": is_subagent}


def _hashed_to(digest: str, own: str) -> str:
    """Older versions name a folder only by its SHA-256. It may be this one, or one used since."""
    import hashlib  # It loads OpenSSL, which a start can do without.

    roots = (
        path.read_text("utf-8-sig").strip() for path in Path(own).parent.glob("*/.project_root")
    )
    known = (os.getcwd(), *parents(os.getcwd()), *roots)
    return next((f for f in known if hashlib.sha256(os.fsencode(f)).hexdigest() == digest), "")


def events(line: Json, first: Json) -> Iterator[Json]:
    if "$rewindTo" in line:
        yield {"kind": "rewound", "parents": (text(line, "$rewindTo"),)}
    elif snapshot := items(part(line, "$set"), "messages"):
        yield from _only_in(snapshot, first)
    for event in _message(line, first):
        is_a_prompt = event["kind"] == "prompt" and text(line, "id")
        yield event | {"parents": (text(line, "id"),)} if is_a_prompt else event


def _only_in(snapshot: list[Json], first: Json) -> Iterator[Json]:
    """Compaction copies turns under new ids, so they are told by their words."""
    spoken = [
        event | {"at": text(message, "timestamp")}
        for message in snapshot
        if isinstance(message, dict)
        for event in _message(message | {"content": words(message, "content")}, first)
        if event["kind"] in ("prompt", "reply")
    ]
    with open_transcript(first["path"]) as file:
        lines = (
            part({"it": raw.decode("utf-8-sig", "replace")}, "it")
            for raw in (file if spoken else ())
        )
        elsewhere = {event.get("text") for line in lines for event in _message(line, first)}
    for event in spoken:
        if event["text"] not in elsewhere:
            yield event | shapes.said(event["kind"], event["text"], text(first, "sessionId"))


def _message(line: Json, first: Json) -> Iterator[Json]:
    """A reply is written again as its calls go on."""
    if line.get("type") == "user":
        parts = [text(each, "text") for each in items(line, "content")] or [text(line, "content")]
        whole = "\n".join(parts)
        for context in re.findall(_HOOK_CONTEXT, whole):
            yield {"kind": "context", "text": context}
        prompt = re.sub(_HOOK_CONTEXT, "", whole).partition(_FILES_FOLLOW)[0].strip()
        is_a_result = any(part(each, "functionResponse") for each in items(line, "content"))
        is_the_hosts = prompt.startswith(_HOST_TEXT) or "<state_snapshot>" in prompt
        if prompt and not (is_a_result or is_the_hosts):
            yield shapes.said("prompt", prompt, text(first, "sessionId"))
    elif line.get("type") == "gemini":
        # A copy's content is a list, and is passed over.
        if reply := text(line, "content"):
            yield {"kind": "reply", "key": text(line, "id"), "text": reply}
        for call in items(line, "toolCalls"):
            if (status := text(call, "status")) in ("success", "error"):
                tool = _tool(text(call, "name"), part(call, "args"))
                result = next(iter(items(call, "result")), None)
                response = part(part(result, "functionResponse"), "response")
                output, failed = _outcome(tool, text(response, "output") or text(response, "error"))
                key = f"{text(line, 'id')}:{text(call, 'id')}"
                if status == "success" or tool[0] != "Bash":  # Or else it never ran.
                    yield from shapes.ended(key, [tool], output, failed or status == "error")


def _tool(name: str, given: Json) -> Tool:
    match name:
        case "run_shell_command":
            return "Bash", {**given, "run_in_background": given.get("is_background")}
        case "read_file":
            return "Read", {"file_path": text(given, "file_path")}
        case "write_file":
            return shapes.write(text(given, "file_path"), text(given, "content"))
        case "replace":
            return shapes.edit(*(text(given, n) for n in ("file_path", "old_string", "new_string")))
    return re.sub(r"^mcp_([^_]+)_", r"mcp__\1__", name), given


def _outcome(tool: Tool, result: str) -> tuple[str, bool]:
    result = re.sub(rf"{_HOOK_CONTEXT}|</?untrusted_context>", "", result).strip()
    if tool[0] != "Bash":
        return result, False
    output, *trailer = re.split(r"\n(?=Exit Code: -?\d|Signal: |Process Group PGID: )", result)
    failed = any(re.match(r"Exit Code: -?[1-9]|Signal: ", line) for line in trailer)
    return output.removeprefix("Output: "), failed
