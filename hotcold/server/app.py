"""Puts the tools, resources and prompts on an MCP server."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp.server.mcpserver import Context, ListRoots, Resolve
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.server.mcpserver.tools import Tool
from mcp.types import ListRootsResult, ToolAnnotations

from hotcold import __version__
from hotcold.core import catalog, paths
from hotcold.core.errors import HotcoldError, StoreError
from hotcold.hot import injection
from hotcold.server.hook_tool import HookTool, Server
from hotcold.server.learning_tools import LearningTools
from hotcold.server.runtime import ROOTS, Runtime, StdioRuntime
from hotcold.server.tools import Tools


def build(runtime: Runtime, hooks: HookTool | None) -> Server:
    """Without `hooks`, none can be reading the model's citations, whatever the host."""
    tools, learning = Tools(runtime), LearningTools(runtime)
    methods = [getattr(tools if hasattr(tools, name) else learning, name) for name in catalog.TOOLS]
    server = Server(
        "hotcold",
        version=__version__,
        instructions=paths.resource("instructions.md")
        + ("" if hooks else f"\n\n{paths.resource('remote.md')}"),
        tools=[_tool(runtime, method) for method in methods],
        log_level="CRITICAL",
    )
    server.hooks = hooks
    for name, description in injection.DESCRIPTIONS.items():
        add = server.resource(
            f"memory://{name}", name=name, description=description, mime_type="text/plain"
        )
        add(_guarded(runtime, _reader(runtime, name), ResourceError))

    @server.prompt(description="Keep a memory in every session")
    def pin(memory: str) -> str:
        return paths.resource("prompts/pin.md").format(memory=memory)

    @server.prompt(description="Move a memory into the hot tier")
    def promote(memory: str) -> str:
        return paths.resource("prompts/promote.md").format(memory=memory)

    @server.prompt(description="Search memories")
    def recall(query: str = "") -> str:
        return paths.resource("prompts/recall.md").format(query=query)

    @server.prompt(description="Learn your rules from past sessions")
    def learn() -> str:
        return paths.resource("prompts/learn.md")

    return server


def serve(home: str, project: str | None, *, for_plugin: bool = False) -> None:
    """Run on stdio until the host closes it."""
    runtime = StdioRuntime(home, project)
    runtime.background.watch_queue()
    server = build(runtime, hooks := HookTool(home, runtime.host, for_plugin=for_plugin))
    runtime.background.upgrade()
    server.run()
    hooks.close()
    runtime.close()
    # Tearing down scikit-learn or ONNX Runtime can take longer than a host will wait.
    sys.stdout.flush()
    os._exit(0)


def _tool(runtime: Runtime, method: Callable[..., str]) -> Tool:
    name = method.__name__
    effect = catalog.TOOLS[name]
    guarded = _guarded(runtime, method, ToolError)
    tool = Tool.from_function(
        _with_roots(guarded) if runtime.is_editors else guarded,
        description=" ".join((method.__doc__ or "").split()),
        annotations=ToolAnnotations(
            read_only_hint=effect == catalog.READS,
            destructive_hint=effect in (catalog.REPLACES, catalog.DESTROYS),
            open_world_hint=False,
        ),
        meta={"anthropic/alwaysLoad": True} if name in catalog.ALWAYS_LOADED else None,
        # With structured output, Claude Code shows the model escaped JSON in place of the text.
        structured_output=False,
    )
    for schema in tool.parameters["properties"].values():
        schema.pop("default", None)
    return tool


def _ask_for_roots(ctx: Context[Any, Any]) -> ListRoots | ListRootsResult:
    can_say = ctx.client_capabilities and ctx.client_capabilities.roots is not None
    return ListRoots() if can_say else ListRootsResult(roots=[])


def _with_roots(action: Callable[..., str]) -> Callable[..., str]:
    """The SDK fills in the added argument, and leaves it out of the tool's schema."""

    def rooted(roots: ListRootsResult, **arguments: Any) -> str:
        urls = (urlsplit(str(root.uri)) for root in roots.roots)
        ROOTS.set(tuple(url2pathname(url.path) for url in urls if url.scheme == "file"))
        return action(**arguments)

    signature, kind = inspect.signature(action), inspect.Parameter.KEYWORD_ONLY
    asked = Annotated[ListRootsResult, Resolve(_ask_for_roots)]
    parameters = [
        *signature.parameters.values(),
        inspect.Parameter("roots", kind, annotation=asked),
    ]
    rooted.__name__, rooted.__annotations__ = action.__name__, {"roots": asked, "return": str}
    vars(rooted)["__signature__"] = signature.replace(parameters=parameters)
    return rooted


def _reader(runtime: Runtime, name: str) -> Callable[[], str]:
    def read() -> str:
        with runtime.workspace() as ws:
            return injection.read(ws, name)

    return read


def _guarded(
    runtime: Runtime, action: Callable[..., str], refusal: type[Exception]
) -> Callable[..., str]:
    """The SDK hides an exception's text from the model unless it is one of its own."""

    @functools.wraps(action)
    def guarded(**arguments: Any) -> str:
        try:
            return action(**arguments)
        except Exception as error:
            if isinstance(error, StoreError) or not isinstance(error, HotcoldError):
                from hotcold.home import logs

                logs.log_failure(runtime.home_path, f"{action.__name__}_failed", error)
            known = isinstance(error, HotcoldError | OSError)
            reason = (
                str(error) if known else f"Unexpected {type(error).__name__}. Run `hotcold doctor`."
            )
            raise refusal(reason) from error

    # Or a method's `self` would come along with a signature that a decorator gave it.
    vars(guarded)["__signature__"] = inspect.signature(action)
    return guarded
