"""What a host's module provides. `known.py` lists them, and so has mypy check each."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from hotcold.hosts import shapes
from hotcold.hosts.installed import NAME
from hotcold.hosts.shapes import Json

# Set in the server's entry: the host, and each window's folder where the host can fill that in.
CLIENT_VARIABLE, FOLDER_VARIABLE = "HOTCOLD_CLIENT", "HOTCOLD_WORKSPACE"
# The server's tool that answers hooks. It is in no list of tools.
HOOK_TOOL = "hook"
HOOK_SECONDS = 10
ASK_FOR_CONTEXT = 'add the rule "Call hotcold\'s get_context first".'


class Command(NamedTuple):
    """The hook, as a `line` for the host's shell and as `words` for none."""

    line: str
    words: list[str]
    windows: bool


def usual_entry(command: Command, event: str) -> dict[str, Any]:
    return {"type": "command", "command": command.line, "timeout": HOOK_SECONDS}


def served_entry(fields: Sequence[str], server: str = NAME) -> Json:
    """A hook that the server answers. It is told these fields of the event, `a.b` for a part."""
    names = ("hook_event_name", "session_id", "transcript_path", "cwd", *fields)
    given = {name: f"${{{name}}}" for name in names}
    call = {"server": server, "tool": HOOK_TOOL, "input": given}
    return {"type": "mcp_tool", **call, "timeout": HOOK_SECONDS}


class Served(NamedTuple):
    matcher: str | None
    hook: Json


class Hooks(NamedTuple):
    """`events` run `hotcold-hook`, each for the tools that it is limited to. The server answers
    those that are `served`.

    If `grouped`, an event lists groups of hooks, and otherwise the hooks themselves. `header` is
    what the file needs beside them. An older install works without the events `added` since.
    """

    file: Path
    events: Mapping[str, str | None]
    entry: Callable[[Command, str], dict[str, Any]] = usual_entry
    grouped: bool = True
    header: Mapping[str, object] = {}
    added: Sequence[str] = ()
    served: Mapping[str, Served] = {}


class Setup(NamedTuple):
    """`server_file` has its servers under the key `servers`, each with these `fields` too.

    `syntax` is json, jsonc, toml, or the name of a script in resources/ that the file is made from.
    `allowed` is where the host lists the tools that need no approval, and how it begins our names.
    `advice` is what is left to the user. If `only_prepared`, hotcold made all of its files.
    `other_files` are where an earlier install may have put the server. With a file for its
    `policy`, tools are allowed there and no longer at `allowed`. `more` is for a second program.
    """

    title: str
    present: bool
    server_file: Path
    hooks: Hooks | None = None
    syntax: str = "json"
    servers: str = "mcpServers"
    fields: Mapping[str, str | list[str]] = {}
    env: Mapping[str, str] = {}
    allowed: tuple[tuple[str, ...], str] | None = None
    advice: str = ""
    only_prepared: bool = False
    other_files: Sequence[Path] = ()
    policy: Path | None = None
    more: Sequence[Any] = ()


class Traits(NamedTuple):
    # Its own names of the events at which the model can be given context.
    listens: Sequence[str] = ()
    # Its server's own folder says nothing about the project.
    is_editor: bool = False
    # The user sees a hook's `systemMessage`.
    shows_messages: bool = False
    # Claude Code's hooks, if it runs them, tell hotcold enough.
    borrows_hooks: bool = True
    # It may send its first request before the start's hook has answered.
    may_miss_the_block: bool = False
    # What it expects even from a hook with nothing to say.
    always: Mapping[str, object] = {}


class Host(Protocol):
    def setup(self) -> Setup:
        """What `hotcold install` writes."""


class HookedHost(Host, Protocol):
    """One with hooks that are not Claude Code's."""

    @property
    def TRAITS(self) -> Traits: ...

    def restate(self, event: Json, env: Mapping[str, str]) -> Iterator[Json]:
        """The event in Claude Code's terms: none, one, or one for each file."""

    def answer(self, output: Json) -> Json:
        """What Claude Code would be told, in this host's terms."""


class TranscriptWriter(Protocol):
    """One whose transcripts are read, and are not in Claude Code's format."""

    def wrote(self, first: Json) -> bool:
        """Whether a transcript that has this first line is its own."""

    def opening(self, first: Json, path: str) -> Json:
        """The fields of a `transcript.Opening`."""

    def events(self, line: Json, first: Json) -> Iterator[Json]:
        """The fields of each `transcript.Event` in a line."""


class Archive(Protocol):
    def transcripts(self) -> tuple[str, str]:
        """A folder, and a pattern in it, at which `hotcold backfill` finds them."""


def folder(variable: str, usual: str) -> Path:
    return Path(shapes.folder(variable, usual))


def user(*names: str) -> Path:
    return Path.home().joinpath(*names)


def application_data() -> Path:
    if sys.platform == "darwin":
        return user("Library", "Application Support")
    if sys.platform == "win32":
        return folder("APPDATA", "~/AppData/Roaming")
    return folder("XDG_CONFIG_HOME", "~/.config")
