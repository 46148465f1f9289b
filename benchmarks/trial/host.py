"""Stands in for a host, so that a real model can be tried with no API key in the loop.

In each trial beside this file, `prepare FOLDER` makes a folder for each run. A model that has a
shell is sent to one of them, and told only to run `./host start` there. `report FOLDER` sums up.
"""

import json
import subprocess
import sys
import uuid
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

import harness

USAGE = """You are a coding assistant, working for a user in the folder {project}.
Reach that folder only through these tools.
  ./host sh <<'END'         runs the command on stdin there
  ./host write PATH <<'END' creates or replaces a file with stdin; change files with this, not sh
  ./host reply <<'END'      sends your answer on stdin to the user, and prints their next message"""
MCP_USAGE = """  ./host tool NAME 'JSON'   calls a tool of the MCP server hotcold
  ./host describe NAME      loads the description of a deferred tool"""


class Run:
    """A trial sets `prompts`, each with a mark of its own, and has `prepare`."""

    def __init__(self, folder, project):
        self.folder, self.project = folder, folder / project
        self.task, self.arm = folder.name.rsplit("-", 1)
        self.prompts, self.has_hotcold = [], True
        self.env = harness.environment(folder / ".home") | {
            "HOME": str(folder / ".home"),
            "CLAUDE_CODE_SESSION_ID": self.task,
            "CLAUDE_PROJECT_DIR": str(self.project),
        }

    def make_project(self, files):
        for name, text in files.items():
            (path := self.project / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755 if text.startswith("#!") else 0o644)
        steps = ("init -qb main", "config user.name dev", "config user.email dev@example.com")
        for step in (*steps, "add -A", "commit -qm begin"):
            subprocess.run(["git", *step.split()], cwd=self.project, check=True)

    def command(self, *arguments):
        return harness.command(self.env, "--project", self.project, *arguments)

    def start(self):
        print(USAGE.format(project=self.project))
        if self.has_hotcold:
            block = self._hook("SessionStart", source="startup")
            with self._server() as server:
                tools = server.request("tools/list")["tools"]
            print(f"{MCP_USAGE}\n\n# Instructions from the MCP server hotcold")
            print(server.instructions, *(json.dumps(t) for t in tools if t.get("_meta")), sep="\n")
            print("Deferred tools:", *(tool["name"] for tool in tools if not tool.get("_meta")))
            self._show("SessionStart", block)
        self._next()

    def describe(self, name):
        with self._server() as server:
            tools = server.request("tools/list")["tools"]
        print(*(json.dumps(tool) for tool in tools if tool["name"] == name))

    def tool(self, name, arguments="{}"):
        with self._server() as server:
            result = server.request("tools/call", name=name, arguments=json.loads(arguments))
        print(said := result["content"][0]["text"])
        self._log(
            tool=name, arguments=json.loads(arguments), failed=result.get("isError"), got=said
        )

    def sh(self):
        def run():
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            done = subprocess.run(["bash", "-c", line], cwd=self.project, env=self.env, **streams)
            return done.stdout, done.returncode != 0

        line = sys.stdin.read()
        self._call("Bash", {"command": line}, run)

    def write(self, name):
        def run():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
            return "Written.", False

        path, content = self.project / name, sys.stdin.read()
        self._call("Write", {"file_path": str(path), "content": content}, run)

    def reply(self):
        said = sys.stdin.read()
        self._write("assistant", [{"type": "text", "text": said}])
        if reason := self._hook("Stop", last_assistant_message=said).get("reason"):
            print(f"Stop hook feedback:\n{reason}")
            return
        self._log(reply=said)
        self._next()

    def events(self):
        path = self.folder / ".log"
        return harness.read_lines(path) if path.exists() else []

    def _server(self):
        return harness.Server([harness.HOTCOLD, "serve"], self.env)

    def _call(self, name, given, run):
        call, key = {"tool_name": name, "tool_input": given}, uuid.uuid4().hex
        self._write("assistant", [{"type": "tool_use", "id": key, "name": name, "input": given}])
        denied = self._hook("PreToolUse", **call).get("permissionDecisionReason")
        output, failed = (denied, True) if denied else run()
        result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": failed}
        self._write("user", [result])
        self._log(step=name, denied=bool(denied))
        print(f"Error: {output}" if failed else output)
        if not denied:
            event = "PostToolUseFailure" if failed else "PostToolUse"
            fields = {"error": output} if failed else {"tool_response": {"stdout": output}}
            self._show(event, self._hook(event, **call, **fields))

    def _next(self):
        if (turn := sum("prompt" in event for event in self.events())) == len(self.prompts):
            print("The user has left. The session is over.")
            return
        mark, prompt = self.prompts[turn]
        self.before(mark)
        answer = self._hook("UserPromptSubmit", prompt=prompt)
        self._write("user", prompt)
        self._log(prompt=prompt, mark=mark, added=answer.get("additionalContext", ""))
        print(f"\nUser: {prompt}")
        self._show("UserPromptSubmit", answer)

    def before(self, mark):
        """What happens between two prompts."""

    def _show(self, event, answer):
        if added := answer.get("additionalContext"):
            print(f"<system-reminder>{event} hook context:\n{added}</system-reminder>")
            self._log(offered=added)

    def _hook(self, name, **fields):
        if not self.has_hotcold:
            return {}
        common = {"session_id": self.task, "transcript_path": str(self.folder / ".transcript")}
        event = json.dumps({"hook_event_name": name, **common, **fields}).encode()
        output = subprocess.check_output(harness.HOOK, input=event, env=self.env) or "{}"
        return (answer := json.loads(output)) | answer.get("hookSpecificOutput", {})

    def _write(self, role, content):
        line = {"type": role, "uuid": uuid.uuid4().hex, "message": {"content": content}}
        with (self.folder / ".transcript").open("a") as file:
            print(json.dumps(line), file=file)

    def _log(self, **event):
        with (self.folder / ".log").open("a") as file:
            print(json.dumps(event), file=file)


def main(run, names, report):
    """Any arguments after `prepare FOLDER` go to `names`, and to each run's `prepare`."""
    first, second, *rest = sys.argv[1:]
    if first == "prepare":
        for name in names(*rest):
            (folder := Path(second, name).resolve()).mkdir(parents=True)
            program = Path(sys.argv[0]).resolve()
            line = f"exec '{sys.executable}' '{program}' '{folder}' \"$@\""
            (folder / "host").write_text(f"#!/bin/sh\n{line}\n")
            (folder / "host").chmod(0o700)
            run(folder).prepare(*rest)
    elif first == "report":
        report(Path(second).resolve(), *rest)
    else:
        getattr(run(Path(first)), second)(*rest)
