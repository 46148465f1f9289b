"""The tool by which a host has its running server answer hooks. No list of tools has it."""

import json
import os
from typing import Any

import anyio.to_thread
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent

from hotcold.core.model import CLAUDE_CODE
from hotcold.hooks import open_sessions
from hotcold.hooks.runner import Runner
from hotcold.hosts import claude_code
from hotcold.hosts.protocol import HOOK_TOOL

_AT_ONCE = 8


class HookTool:
    def __init__(self, home: str, host: str, *, for_plugin: bool = False) -> None:
        self._host, self._runner = host, Runner(home, host, for_plugin=for_plugin)
        # Threads of its own, so that slow hooks cannot use up those of the model's calls.
        self._threads = anyio.CapacityLimiter(_AT_ONCE)

    async def call(self, given: dict[str, Any]) -> CallToolResult:
        output = await anyio.to_thread.run_sync(self._answer, given, limiter=self._threads)
        return CallToolResult(content=[TextContent(type="text", text=json.dumps(output))])

    def close(self) -> None:
        self._runner.close()

    def _answer(self, given: dict[str, Any]) -> dict[str, Any]:
        if self._host != CLAUDE_CODE:
            return self._runner.answer(given, os.environ)
        event = claude_code.filled_in(given)
        if event.get("hook_event_name") != "SessionStart":
            return self._runner.answer(event, os.environ)
        # A hook's process is told this, and it ties the tools' calls to the new session.
        env = {**os.environ, "CLAUDE_PID": str(open_sessions.host_process())}
        return self._runner.answer(event, env)


class Server(MCPServer[Any]):
    """Only a host on this machine has `hooks`."""

    hooks: HookTool | None = None

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        if self.hooks and name == HOOK_TOOL:
            return await self.hooks.call(arguments)
        return await super().call_tool(name, arguments, context)
