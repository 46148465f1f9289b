"""A scratch user with one project, and the ways that they and their hosts reach hotcold."""

import io
import json
import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from hotcold.cli import main as command_line
from hotcold.cold import recall
from hotcold.hooks import events
from hotcold.hooks.call import Call
from hotcold.hooks.runner import Runner
from hotcold.hot.block import Context
from hotcold.notes import remember
from hotcold.server.app import build
from hotcold.server.hook_tool import HookTool
from hotcold.server.runtime import StdioRuntime
from hotcold.transfer import interchange
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

CHECKOUT = Path(__file__).parent.parent
RECORDINGS = Path(__file__).parent / "recordings"
HOTCOLD = str(Path(sys.executable).parent / "hotcold")
HOOK = HOTCOLD + "-hook"
DAY = 86_400
on_both = pytest.mark.parametrize("world", ["sqlite", "postgres"], indirect=True)
on_postgres = pytest.mark.parametrize("world", ["postgres"], indirect=True)


def ids_in(text):
    return [int(number) for number in re.findall(r"(?m)^\s*(?:- )?\[m(\d+)\]", text)]


def context_of(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def denial(output):
    said = output.get("hookSpecificOutput", {})
    assert said.get("permissionDecision") in (None, "deny")
    return said.get("permissionDecisionReason", "")


def filled(template, payload):
    """A served hook's input, as Claude Code fills it in."""

    def value(name):
        found = payload
        for part in name[2:-1].split("."):
            found = found.get(part) if isinstance(found, dict) else None
        return found if isinstance(found, str) else "" if found is None else json.dumps(found)

    return {key: value(name) for key, name in template.items()}


def hook_for(hooks, payload):
    """The first of these installed hooks that Claude Code would run for an event."""
    subject = payload.get("tool_name") or payload.get("source") or ""
    groups = hooks.get(payload["hook_event_name"], ())
    for matcher, hook in ((group.get("matcher", ""), group["hooks"][0]) for group in groups):
        is_a_list = re.fullmatch(r"[\w|]+", matcher)
        if subject in matcher.split("|") if is_a_list else re.search(matcher, subject):
            return hook
    return None


def git(folder, *arguments):
    identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.com")
    subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True
    )


def make_repository(folder):
    """With a commit, which most tests do without."""
    git(folder, "init", "--initial-branch=main")
    git(folder, "commit", "--allow-empty", "--message=Begin")


def files_holding(folder, word):
    files = (path for path in folder.rglob("*") if path.is_file())
    # In a child process: closing a database file here would drop this process's locks on it.
    # A snapshot's draft may be renamed meanwhile.
    script = (
        "import contextlib, sys\nfor p in sys.argv[2:]:\n"
        " with contextlib.suppress(FileNotFoundError):\n"
        "  if sys.argv[1].encode() in open(p, 'rb').read().lower(): print(p)"
    )
    found = subprocess.check_output([sys.executable, "-c", script, word.lower(), *files], text=True)
    return [Path(line).name for line in found.splitlines()]


class World:
    def __init__(self, folder, home):
        self.folder, self.path, self.project = folder, home, folder / "shop"
        # The least that git takes for a repository.
        for name in ("objects", "refs"):
            (self.project / ".git" / name).mkdir(parents=True, exist_ok=True)
        self.branch("main")
        self.ahead = 0.0
        self.home = Home(str(home), clock=lambda: time.time() + self.ahead)

    def branch(self, name):
        (self.project / ".git" / "HEAD").write_text(f"ref: refs/heads/{name}\n")

    def configure(self, text):
        (self.path / "config.toml").write_text(text)

    def ws(self, **options):
        return Workspace(self.home, **{"source": "user", "folder": str(self.project), **options})

    def save(self, content, **fields):
        return remember.remember(self.ws(), content, **fields).memory.id

    def load(self, *records):
        """Import cold memories, and return their ids."""
        first = self.home.store.memories.highest_id() + 1
        lines = [r if isinstance(r, dict) else {"content": r} for r in records]
        report = interchange.import_records(self.ws(), (("line", line) for line in lines))
        assert not report.problems
        return list(range(first, first + report.imported))

    def search(self, query, mode=None, limit=10, offset=0, **filters):
        ws = self.ws()
        narrowed = recall.narrowed(ws, filters, superseded=filters.pop("include_superseded", False))
        return recall.recall(ws, query, narrowed, mode=mode, limit=limit, offset=offset)

    def find(self, *arguments, **options):
        return [hit.memory.id for hit in self.search(*arguments, **options).hits if hit.matched]

    def hot(self):
        return [contender.memory.id for contender in Context(self.ws()).hot]

    def block(self):
        return Context(self.ws()).block()

    def uses(self, memory_id):
        return self.home.store.ledger.usage(memory_id).uses

    def kinds(self, memory_id):
        return sorted(entry.kind for _, entry in self.home.store.ledger.of_memory(memory_id))

    def session(self, **options):
        return Session(self, **options)

    def work(self, *cited, times=1):
        """Whole sessions in which the user names these memories and the assistant cites them."""
        for _ in range(times):
            session = self.session()
            session.start()
            session.prompt(" ".join(["Go on", *(f"m{number}" for number in cited)]))
            session.reply(" ".join(["Done", *(f"[m{number}]" for number in cited)]))
            session.stop()

    def work_on_days(self, *days):
        for day in days:
            self.ahead = day * DAY
            self.work()

    def talk(self, *turns):
        """A whole session of prompts and replies, in turn."""
        session = self.session()
        for place, said in enumerate(turns):
            (session.reply if place % 2 else session.prompt)(said)
        session.stop()
        return session

    def cli(self, *arguments, stdin=b"", status=0, env=None, cwd=None):
        """In this process, unless it is to run a release's code."""
        if "PYTHONPATH" in (env or {}):
            return self.spawn(*arguments, stdin=stdin, status=status, env=env, cwd=cwd)
        streams = [
            io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace") for data in (stdin, b"", b"")
        ]
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.chdir(cwd or self.project)
            for name, value in (env or {}).items():
                patch.setenv(name, str(value))
            for name, stream in zip(("stdin", "stdout", "stderr"), streams, strict=True):
                patch.setattr(sys, name, stream)
            command_line.run(list(map(str, arguments)))
        output, errors = (stream.detach().getvalue().decode() for stream in streams[1:])
        assert (ended.value.code or 0) == status, errors
        return output + (errors if status else "")

    def spawn(self, *arguments, stdin=b"", status=0, env=None, cwd=None):
        done = subprocess.run(
            [HOTCOLD, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            env=os.environ | (env or {}),
            cwd=cwd or self.project,
            timeout=120,
        )
        errors = done.stderr.decode()
        assert done.returncode == status and "Traceback" not in errors, errors
        return done.stdout.decode() + (errors if status else "")

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options))

    def answer(self, payload, host="", env=None):
        """As the server or the program would, in this process."""
        with closing(Runner(str(self.path), host)) as runner:
            return runner.answer(payload, os.environ | (env or {}))

    def run_hook(self, payload, *arguments, env=None):
        """The real program. Whatever it is given, it must exit 0 and print JSON or nothing."""
        stdin = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        done = subprocess.run(
            [HOOK, *arguments],
            input=stdin,
            capture_output=True,
            env=os.environ | (env or {}),
            timeout=60,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout) if done.stdout else {}

    @contextmanager
    def client(self, stdio=False, env=None, **options):
        """A real MCP client, over stdio or to a server in this process."""
        runtime = StdioRuntime(str(self.path), None)
        hooks = HookTool(str(self.path), runtime.host)
        target = StdioServerParameters(
            command=HOTCOLD, args=["serve"], env=os.environ | (env or {}), cwd=self.project
        )
        with start_blocking_portal() as portal:
            opening = Client(target if stdio else build(runtime, hooks), **options)
            with portal.wrap_async_context_manager(opening) as client:
                yield McpClient(portal, client)
        runtime.close()
        hooks.close()


class McpClient:
    def __init__(self, portal, client):
        self.portal, self.raw = portal, client

    def ask(self, method, *arguments):
        return self.portal.call(getattr(self.raw, method), *arguments)

    def __call__(self, tool, failing=False, **arguments):
        result = self.ask("call_tool", tool, arguments)
        (part,) = result.content
        assert bool(result.is_error) == failing, part.text
        assert result.structured_content is None
        return part.text

    def read(self, name):
        return self.ask("read_resource", f"memory://{name}").contents[0].text


class Session:
    """Plays Claude Code: writes a transcript and fires the hooks, as processes if `real`.

    With a `server`, which is a client of one, it fires those that `install` has written.
    """

    def __init__(self, world, real=False, folder=None, server=None):
        self.server = server
        self.world, self.real, self.id = world, real, str(uuid.uuid4())
        self.folder = folder or world.project
        self.transcript = world.folder / f"{self.id}.jsonl"
        self.last_reply = ""
        self.prompt = partial(self._turn, "user")

    def fire(self, event, **fields):
        payload = {
            "hook_event_name": event,
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.folder),
            **fields,
        }
        if self.server:
            hook = hook_for(
                json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"], payload
            )
            if hook and hook["type"] == "mcp_tool":
                return json.loads(self.server(hook["tool"], **filled(hook["input"], payload)))
            return self.world.run_hook(payload) if hook else {}
        if self.real:
            return self.world.run_hook(payload)
        return events.dispatch(Call(payload, os.environ, self.world.home, time.monotonic() + 60))

    def start(self, source="startup"):
        block = context_of(self.fire("SessionStart", source=source))
        if block:
            attachment = {"type": "hook_additional_context", "content": [block]}
            self.write(type="attachment", attachment=attachment)
        return block

    def submit(self, prompt):
        offered = context_of(self.fire("UserPromptSubmit", prompt=prompt))
        self.prompt(prompt)
        return offered

    def reply(self, text):
        self.last_reply = text
        self._turn("assistant", [{"type": "text", "text": text}])

    def tool(self, name, output="", failed=False, **arguments):
        key = f"toolu_{uuid.uuid4().hex}"
        self._turn("assistant", [{"type": "tool_use", "id": key, "name": name, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": failed}
        self._turn("user", [result])

    def edit(self, name, **fields):
        with (self.folder / name).open("a") as file:
            file.write("changed\n")
        self.tool("Edit", file_path=str(self.folder / name), **fields)

    def run(self, command, output="", failed=False):
        """A shell command, with what its hook offered."""
        self.tool("Bash", output, failed, command=command)
        fields = {"error": output} if failed else {"tool_response": {"stdout": output}}
        event = "PostToolUseFailure" if failed else "PostToolUse"
        return context_of(
            self.fire(event, tool_name="Bash", tool_input={"command": command}, **fields)
        )

    def attempt(self, tool="Bash", output="", failed=False, **arguments):
        """A call that a guard may stop. Returns the hook's answer before it."""
        call = {"tool_name": tool, "tool_input": arguments}
        answer = self.fire("PreToolUse", **call)
        self.tool(tool, denial(answer) or output, failed or bool(denial(answer)), **arguments)
        if failed:
            self.fire("PostToolUseFailure", error=output, **call)
        elif not denial(answer):
            self.fire("PostToolUse", tool_response={"stdout": output}, **call)
        return answer

    def is_stopped(self, command, **more):
        return bool(denial(self.attempt(command=command, **more)))

    def change(self, name, old="a", new="b"):
        given = {"file_path": str(self.folder / name), "old_string": old, "new_string": new}
        return denial(self.attempt("Edit", **given))

    def stop(self):
        """Returns what the user is told. Anything else would make the model carry on."""
        output = self.fire("Stop", last_assistant_message=self.last_reply)
        assert output.keys() <= {"systemMessage"}
        return output.get("systemMessage", "")

    def compact(self):
        self.fire("PreCompact", trigger="manual")
        self.write(type="system", subtype="compact_boundary")
        return self.start("compact")

    def write(self, **line):
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"uuid": str(uuid.uuid4()), **line}) + "\n")

    def _turn(self, role, content, **fields):
        self.write(type=role, message={"role": role, "content": content}, **fields)
