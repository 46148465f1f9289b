"""Plays recorded sessions to hotcold's hooks as Claude Code would, each event at its own time."""

import glob
import heapq
import json
import os
import re
import subprocess
import sys
import time
import uuid
from datetime import UTC, datetime
from typing import NamedTuple

import harness

from hotcold.hooks import events
from hotcold.hooks.call import Call
from hotcold.notes import deferred, remember
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home
from tests.support import hook_for

# User lines that the host writes without calling the prompt hook.
UNSUBMITTED = ("<local-command", "<bash-", "[Request interrupted", "<command-name>")
# For a project of which only the prompts are kept, and no dates.
FIRST_DAY = datetime(2026, 1, 5, 9, tzinfo=UTC).timestamp()
NOTE_TYPES = {"rule": "preference", "fact": "project"}


class Output(NamedTuple):
    """What one hook put in context. `occasion` is the prompt, the file or the error."""

    session: int
    at: float
    moment: str
    occasion: str
    typed: bool
    text: str
    kinds: dict[str, str]


class Repeat(NamedTuple):
    """A label whose topic was first said in an earlier session."""

    sure: bool
    was_saved: bool
    was_in_context: bool


def text_of(content):
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block.get("type") == "text")
    return content or ""


def submitted(line):
    """What the prompt hook is given for a user line, if it is called."""
    text = text_of(line["message"]["content"])
    if line.get("isMeta") or text.startswith(UNSUBMITTED):
        return ""
    if text.startswith("<command-message>"):
        return " ".join(re.findall(r"(?s)<command-(?:name|args)>(.*?)</", text)).strip()
    return text


def recorded(folder):
    """Each session's lines, by its number."""
    if paths := sorted(folder.glob("[0-9]*.jsonl")):
        return {int(path.stem): harness.read_lines(path) for path in paths}
    sessions = {}
    for prompt in harness.read_lines(folder / "prompts.jsonl"):
        lines = sessions.setdefault(prompt["session"], [])
        at = datetime.fromtimestamp(FIRST_DAY + 86_400 * prompt["session"] + 120 * len(lines), UTC)
        message = {"role": "user", "content": prompt["text"]}
        lines.append({"type": "user", "timestamp": at.isoformat(), "message": message})
    return sessions


def lay_out(folder, scratch):
    """Write the sessions as the transcripts of a checkout. Returns it, and their folder."""
    checkout, transcripts = scratch / folder.name, scratch / f"{folder.name}-transcripts"
    if not transcripts.exists():
        subprocess.run(["git", "init", "-q", checkout], check=True)
        transcripts.mkdir()
        for number, lines in recorded(folder).items():
            common = {"sessionId": f"session-{number}", "cwd": str(checkout)}
            text = "".join(
                json.dumps({"uuid": f"{number}-{place}", **line, **common}) + "\n"
                for place, line in enumerate(lines)
            )
            path = transcripts / f"session-{number}.jsonl"
            path.write_text(text.replace(f"/home/dev/{folder.name}", str(checkout)))
            os.utime(path, (FIRST_DAY + number,) * 2)
    return checkout, transcripts


class Player:
    """One user, with one checkout. Sessions that overlapped are played side by side."""

    def __init__(self, folder, scratch, *, saving=None, in_process=False, dirty=False):
        """An assistant is `saving` each labelled note: "always", or when "reminded"."""
        self.name, self.sessions, self.in_process = folder.name, recorded(folder), in_process
        self.typed = harness.read_lines(folder / "prompts.jsonl")
        self.labels = harness.read_lines(folder / "labels.jsonl") if saving else []
        self.scratch, self.checkout = scratch, scratch / folder.name
        subprocess.run(["git", "init", "-q", self.checkout], check=True)
        # No recording says what people committed by hand: everything, or if `dirty`, nothing.
        (self.checkout / ".git" / "info").mkdir(exist_ok=True)
        (self.checkout / ".git" / "info" / "exclude").write_text("" if dirty else "*")
        self.env = harness.environment(scratch / "home") | {"HOME": str(scratch), "TZ": "UTC"}
        self.hooks = self._install()
        self.saving, self.notes, self.repeats, self.first_said = saving, {}, [], {}
        self.now, self.outputs, self.prompts = 0.0, [], 0
        os.environ.clear()
        os.environ.update(self.env)
        time.tzset()
        self.home = Home(self.env["HOTCOLD_HOME"], clock=lambda: self.now)

    def play(self):
        # A session's generator yields the time of its next step, and takes it when resumed.
        queue = [(0.0, n, Session(self, n).steps(lines)) for n, lines in self.sessions.items()]
        while queue:
            at, number, steps = heapq.heappop(queue)
            self.now = max(self.now, at)
            if (following := next(steps, None)) is not None:
                heapq.heappush(queue, (following, number, steps))
        self.home.close()

    def run_hook(self, payload):
        """The context that the installed hook adds, if there is one for this event."""
        output = self._run(payload) if hook_for(self.hooks, payload) else {}
        if "systemMessage" in output:
            print(output["systemMessage"], file=sys.stderr)
        return output.get("hookSpecificOutput", {}).get("additionalContext", "")

    def prompted(self, session, key, prompt):
        """After the prompt's hook. `key` is None for what the host wrote."""

    def kinds(self, text):
        found = self.home.store.memories.get(harness.listed_ids(text)).values()
        return {memory.label: memory.memory_type for memory in found}

    def _install(self):
        config = self.scratch / ".claude"
        harness.command(self.env | {"CLAUDE_CONFIG_DIR": str(config)}, "install")
        return json.loads((config / "settings.json").read_text())["hooks"]

    def _run(self, payload):
        if self.in_process:
            return events.dispatch(Call(payload, self.env, self.home, time.monotonic() + 60))
        libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
        if not libraries:
            sys.exit("Install Debian's faketime, or use --in-process.")
        dated = {
            "LD_PRELOAD": libraries[0],
            "FAKETIME": f"{self.now - time.time():+.0f}",
            "NO_FAKE_STAT": "1",
        }
        stdin = json.dumps(payload).encode()
        output = subprocess.check_output([harness.HOOK], input=stdin, env=self.env | dated)
        return json.loads(output or "{}")


class Session:
    def __init__(self, player, number):
        self.player, self.number, self.id = player, number, str(uuid.uuid4())
        self.transcript = player.scratch / f"{self.id}.jsonl"
        self.branch, self.calls, self.reply, self.answering = "main", {}, "", False
        self.in_context = set()
        self.waiting = [prompt for prompt in player.typed if prompt["session"] == number]

    def steps(self, lines):
        self.branch = lines[0].get("gitBranch") or "main"
        for place, line in enumerate(lines):
            line = json.loads(
                json.dumps(line).replace(f"/home/dev/{self.player.name}", str(self.player.checkout))
            )
            prompt = submitted(line) if line["type"] == "user" else ""
            if prompt and not line.get("isCompactSummary"):
                self._stop()
            yield datetime.fromisoformat(line["timestamp"]).timestamp()
            if not place:
                self._fire("SessionStart", "start", source="startup")
            if line.get("isCompactSummary"):
                self._compact(line)
            elif prompt:
                self._submit(line, prompt)
            else:
                self._write(line)
                self._follow(line)
        self._stop()
        self._fire("SessionEnd", reason="other")

    def _submit(self, line, prompt):
        key = self._typed(prompt)
        self.player.prompts += bool(key)
        player, before = self.player, set(self.in_context)
        added = self._fire("UserPromptSubmit", "prompt", prompt, bool(key), prompt=prompt)
        self._write(line)
        self.answering = True
        player.prompted(self, key, prompt)
        for label in (label for label in player.labels if label["key"] == key):
            note = player.notes.get(label["topic"])
            if player.first_said.setdefault(label["topic"], self.number) != self.number:
                player.repeats.append(Repeat(label["sure"], note is not None, note in before))
            reminded = re.search(r"(?m)^hotcold:", added) and note not in self.in_context
            if player.saving == "always" or reminded:
                player.notes[label["topic"]] = saved = self._save(label)
                self.in_context.add(saved)

    def _typed(self, prompt):
        """The key of the person's prompt that this is or wraps. The host wrote the others."""
        prompt = prompt.replace(str(self.player.checkout), f"/home/dev/{self.player.name}")
        for typed in self.waiting:
            start = typed["text"].strip()[:60]
            if start in prompt and (len(start) > 20 or prompt.strip().endswith(start)):
                self.waiting.remove(typed)
                return typed["key"]
        return None

    def _save(self, label):
        folder = str(self.player.checkout)
        ws = Workspace(self.player.home, source="assistant", folder=folder, session=self.id)
        if label["kind"] == "later":
            return f"d{deferred.add(ws, label['note']).id}"
        kind = NOTE_TYPES[label["kind"]]
        return remember.remember(ws, label["note"], memory_type=kind, scope="project").memory.label

    def _compact(self, summary):
        self._fire("PreCompact", trigger="auto")
        self._write({"type": "system", "subtype": "compact_boundary"})
        self._write(summary)
        self.in_context.clear()
        self._fire("SessionStart", "start", "after compaction", source="compact")

    def _follow(self, line):
        content = line["message"]["content"]
        if line["type"] == "assistant":
            self.reply = text_of(content) or self.reply
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_use":
                self.calls[block["id"]] = block
            elif block["type"] == "tool_result" and block["tool_use_id"] in self.calls:
                self._finish(self.calls.pop(block["tool_use_id"]), block)

    def _finish(self, call, result):
        arguments, output = call["input"], text_of(result["content"])
        fields = {"tool_name": call["name"], "tool_input": arguments}
        path, command = arguments.get("file_path", ""), arguments.get("command", "")
        self._fire("PreToolUse", **fields)
        if result.get("is_error"):
            self._fire(
                "PostToolUseFailure", "tool", f"$ {command}\n{output}", **fields, error=output
            )
            return
        # Or every note that names a file would be marked as stale.
        if path.startswith(f"{self.player.checkout}/") and ".." not in path:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if not os.path.exists(path):
                open(path, "x").close()
        response = {"stdout": output, "stderr": ""}
        self._fire("PostToolUse", "tool", path or f"$ {command}", **fields, tool_response=response)

    def _stop(self):
        if self.answering:
            self._fire("Stop", last_assistant_message=self.reply)
        self.answering, self.reply = False, ""

    def _fire(self, event, moment="", occasion="", typed=False, **fields):
        player = self.player
        head, named = player.checkout / ".git" / "HEAD", f"ref: refs/heads/{self.branch}\n"
        if head.read_text() != named:
            head.write_text(named)
        common = {"session_id": self.id, "transcript_path": str(self.transcript)}
        payload = {"hook_event_name": event, "cwd": str(player.checkout), **common, **fields}
        if text := player.run_hook(payload):
            attachment = {"type": "hook_additional_context", "content": [text]}
            self._write({"type": "attachment", "attachment": attachment})
            occasion = occasion.replace(f"{player.checkout}/", "")
            player.outputs.append(
                Output(self.number, player.now, moment, occasion, typed, text, player.kinds(text))
            )
            self.in_context.update(re.findall(r"(?m)(?:^|^hotcold:.*)\[(m\d+)\]", text))
            self.in_context.update(re.findall(r"(?m)^Deferred (d\d+)", text))
        return text

    def _write(self, line):
        line = {"uuid": uuid.uuid4().hex, **line, "sessionId": self.id}
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line | {"cwd": str(self.player.checkout)}) + "\n")
