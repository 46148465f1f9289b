"""Plays the hosts whose transcripts are read: writes lines as each does, and fires its hooks."""

import json
import os
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

from hotcold.hooks import other_hosts
from hotcold.hooks.call import Call


def new_id():
    return uuid.uuid4().hex


class Agent:
    def __init__(self, world, folder=None, **about):
        self.world, self.folder, self.id = world, folder or world.project, str(uuid.uuid4())
        self.transcript = Path.home() / self.place.format(id=self.id)
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        self.open(**about)

    def write(self, **line):
        line = {"timestamp": datetime.now(UTC).isoformat(), **line}
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line, ensure_ascii=False) + "\n")

    def payload(self, event, **fields):
        place = {"cwd": str(self.folder), "transcript_path": str(self.transcript)}
        return {"hook_event_name": event, "session_id": self.id, **place, **fields}

    def fire(self, event, **fields):
        payload, until = self.payload(event, **fields), time.monotonic() + 60
        return other_hosts.respond(self.host, Call(payload, os.environ, self.world.home, until))

    def edit(self, name):
        (self.folder / name).write_text("changed\n")
        self.changed(str(self.folder / name))


class Codex(Agent):
    host, place = "codex", ".codex/sessions/2026/01/02/rollout-{id}.jsonl"

    def open(self, **about):
        known = {"id": self.id, "cwd": str(self.folder), "history_mode": "paginated"}
        self.write(type="session_meta", payload=known | {"git": {"branch": "main"}} | about)

    def item(self, kind, **fields):
        item = {"type": kind, "id": new_id(), "status": "completed", **fields}
        self.write(type="event_msg", payload={"type": "item_completed", "item": item})

    def aside(self, text):
        message = {"type": "message", "role": "user", "content": [{"text": text}]}
        self.write(type="response_item", payload=message)

    def prompt(self, text):
        self.aside(text)
        self.item("UserMessage", content=[{"type": "text", "text": text}])

    def reply(self, text):
        self.item("AgentMessage", content=[{"type": "Text", "text": text}])

    def run(self, command, output, code):
        result = {"aggregated_output": output, "exit_code": code, "cwd": self.folder.as_uri()}
        status = "failed" if code else "completed"
        self.item("CommandExecution", command=["bash", "-lc", command], status=status, **result)

    def changed(self, path):
        self.item("FileChange", changes={path: {"type": "update", "unified_diff": "-a\n+b\n"}})

    def call(self, tool, answer, **arguments):
        result = {"content": [{"type": "text", "text": answer}]}
        self.item("McpToolCall", server="hotcold", tool=tool, arguments=arguments, result=result)


class OlderCodex(Codex):
    def open(self, **about):
        super().open(history_mode=None, **about)

    def prompt(self, text):
        self.aside(text)
        self.write(type="event_msg", payload={"type": "user_message", "message": text})

    def reply(self, text):
        self.write(type="event_msg", payload={"type": "agent_message", "message": text})

    def exchange(self, kind, output, **call):
        key = {"call_id": new_id()}
        self.write(type="response_item", payload={"type": kind, **key, **call})
        self.write(
            type="response_item", payload={"type": f"{kind}_output", **key, "output": output}
        )

    def run(self, command, output, code):
        result = f"Process exited with code {code}\nOutput:\n{output}"
        arguments = json.dumps({"cmd": command})
        self.exchange("function_call", result, name="exec_command", arguments=arguments)

    def changed(self, path):
        done = f"Success. Updated the following files:\nM {path}\n"
        result = json.dumps({"output": done, "metadata": {"exit_code": 0}})
        self.exchange("custom_tool_call", result, name="apply_patch")

    def call(self, tool, answer, **arguments):
        named = {"name": f"mcp__hotcold__{tool}", "arguments": json.dumps(arguments)}
        self.exchange("function_call", answer, **named)


class Gemini(Agent):
    host, place = "gemini", ".gemini/tmp/{id}/chats/session-1.jsonl"

    def payload(self, event, **fields):
        names = {"UserPromptSubmit": "BeforeAgent", "Stop": "AfterAgent"}
        return super().payload(names.get(event, event), **fields)

    def open(self, **about):
        (self.transcript.parents[1] / ".project_root").write_text(str(self.folder))
        self.write(sessionId=self.id, projectHash="0", **about)

    def aside(self, text):
        self.prompt(f"<session_context>\n{text}\n</session_context>")
        self.prompt(f"<hook_context>{text}</hook_context>")

    def prompt(self, text):
        self.write(id=new_id(), type="user", content=[{"text": text}])

    def reply(self, text):
        line = {"id": new_id(), "type": "gemini", "content": text}
        self.write(**line)
        self.write(**line, tokens={"total": 1})

    def tool(self, name, output, **arguments):
        line = {"id": new_id(), "type": "gemini", "content": ""}
        call = {"id": "1", "name": name, "args": arguments}
        result = [{"functionResponse": {"response": {"output": output}}}]
        self.write(**line, toolCalls=[call | {"status": "scheduled"}])
        self.write(**line, toolCalls=[call | {"status": "success", "result": result}])
        self.write(id=new_id(), type="user", content=result)

    def run(self, command, output, code):
        status = f"\nExit Code: {code}" if code else ""
        result = f"Output: {output}{status}\nProcess Group PGID: 7"
        self.tool("run_shell_command", result, command=command)

    def changed(self, path):
        self.tool("replace", "", file_path=Path(path).name, old_string="a", new_string="b")

    def call(self, tool, answer, **arguments):
        wrapped = f"<untrusted_context>\n{answer}\n</untrusted_context>"
        self.tool(f"mcp_hotcold_{tool}", wrapped, **arguments)


class Copilot(Agent):
    host, place = "vscode", ".copilot/session-state/{id}/events.jsonl"

    def open(self):
        place = {"cwd": str(self.folder), "branch": "main"}
        self.event("session.start", sessionId=self.id, context=place)

    def payload(self, event, **fields):
        unnamed = {} if event == "Stop" else {"transcript_path": None}
        return super().payload(event, timestamp="2026-01-02T03:04:05Z", **unnamed | fields)

    def event(self, kind, **data):
        self.write(type=kind, data=data, id=new_id(), parentId=None)

    def aside(self, text):
        self.event("user.message", content=text, source="skill-style")
        self.write(type="user.message", data={"content": text}, agentId="helper")

    def prompt(self, text):
        self.event("user.message", content=text)

    def reply(self, text):
        self.event("assistant.message", content=text)

    def tool(self, name, output, **arguments):
        key = {"toolCallId": new_id()}
        self.event("tool.execution_start", **key, toolName=name, arguments=arguments)
        self.event("tool.execution_complete", **key, success=True, result={"content": output})

    def run(self, command, output, code):
        self.tool(
            "bash", f"{output}\n<shellId: 0 completed with exit code {code}>", command=command
        )

    def changed(self, path):
        self.tool("edit", "", path=path, old_str="a", new_str="b")

    def call(self, tool, answer, **arguments):
        self.tool(f"hotcold-{tool}", answer, **arguments)
