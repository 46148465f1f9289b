"""Remember, cite, promote and inject, through the real server and hook, in a scratch store."""

import asyncio
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import CallToolRequest, CallToolRequestParams, CallToolResult, TextContent

from hotcold.core.errors import HotcoldError
from hotcold.hosts import claude_code
from hotcold.hosts.install.launch import Launch
from hotcold.hosts.protocol import HOOK_TOOL, served_entry
from hotcold.workspace.usage import PROVEN_USES

NOTE = "The demo service listens on port 8443."
_PATIENCE_SECONDS = 90


def run(launch: Launch) -> str:
    """Return the block that the last session was given, or raise an error that says what failed."""
    with tempfile.TemporaryDirectory(prefix="hotcold-doctor-") as scratch:
        trip = _Trip(launch, Path(scratch))
        try:
            return asyncio.run(asyncio.wait_for(trip.run(), _PATIENCE_SECONDS))
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            raise HotcoldError(
                f'It failed at "{trip.step}": {cause or type(cause).__name__}'
            ) from error


class _Trip:
    def __init__(self, launch: Launch, scratch: Path) -> None:
        self.step = "start the server"
        self._launch, self._scratch = launch, scratch
        self._project = scratch / "demo"
        (self._project / ".git").mkdir(parents=True)
        ours = ("HOTCOLD_", "CLAUDE_")
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self._env |= {"HOTCOLD_HOME": str(scratch / "home"), "HOTCOLD_SEMANTIC": "off"}

    async def run(self) -> str:
        server = StdioServerParameters(
            command=self._launch.server, args=["serve"], env=self._env, cwd=self._project
        )
        async with Client(server) as client:
            reply = await self._call(client, "remember", content=NOTE)
            label = re.findall(r"m\d+", reply)[0]
            # A new note is shown on trial, which would prove nothing about citations.
            await self._call(client, "demote", memory_id=label)
            for session in range(PROVEN_USES):
                _expect(NOTE not in self._hook("SessionStart", session), "it was hot too early")
                found = await self._call(client, "recall", query="which port does the demo use")
                _expect(f"[{label}] {NOTE}" in found, "the note was not found")
                self._write_transcript(session, found)
                await self._stop(client, session, f"It is 8443 [{label}].")
        output = self._hook("SessionStart", PROVEN_USES)
        _expect(
            NOTE in output, f"a note cited in {PROVEN_USES} sessions was not injected. {output}"
        )
        return str(json.loads(output)["hookSpecificOutput"]["additionalContext"])

    async def _call(self, client: Client, tool: str, **arguments: str) -> str:
        self.step = tool
        result = await client.call_tool(tool, arguments)
        reply = "".join(part.text for part in result.content if isinstance(part, TextContent))
        _expect(not result.is_error, reply)
        return reply

    async def _stop(self, client: Client, session: int, reply: str) -> None:
        """As Claude Code calls the server."""
        event = self._event("Stop", session) | {"last_assistant_message": reply}
        names = served_entry(claude_code.SERVED["Stop"][1])["input"]
        given = CallToolRequestParams(
            name=HOOK_TOOL, arguments={n: event.get(n, "") for n in names}
        )
        # `call_tool` would warn the user that no list has this tool.
        result = await client.session.send_request(CallToolRequest(params=given), CallToolResult)
        _expect(not result.is_error, "the server did not answer it")

    def _event(self, name: str, session: int) -> dict[str, str]:
        self.step = f"the {name} hook"
        return {
            "hook_event_name": name,
            "session_id": f"doctor-{session}",
            "transcript_path": str(self._scratch / f"{session}.jsonl"),
            "cwd": str(self._project),
        }

    def _hook(self, event: str, session: int) -> str:
        payload = self._event(event, session)
        done = subprocess.run(
            [self._launch.hook],
            input=json.dumps(payload).encode(),
            env=self._env,
            capture_output=True,
            timeout=30,
        )
        _expect(done.returncode == 0, done.stderr.decode(errors="replace")[-300:])
        return done.stdout.decode()

    def _write_transcript(self, session: int, found: str) -> None:
        call = {"type": "tool_use", "id": f"call-{session}", "name": "mcp__hotcold__recall"}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": found}
        turns = (("assistant", call), ("user", result))
        lines = [
            json.dumps({"type": role, "message": {"content": [block]}}) for role, block in turns
        ]
        (self._scratch / f"{session}.jsonl").write_text("\n".join(lines) + "\n", "utf-8")


def _expect(condition: bool, problem: str) -> None:
    if not condition:
        raise HotcoldError(problem)
