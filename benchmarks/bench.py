"""A large store to time a release on, and the timing of a process."""

import json
import random
import resource
import subprocess
import time
import uuid
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import harness

from tests.support import filled, hook_for

QUERIES = 300
MOST_IMPORTED = 100_000
ERROR = "Exit code 1\nOSError: [Errno 98] Address already in use"
# Sixty sessions of citations, so that the hot tier is full and has rivals. Any release can run it.
USE = """
import random, sys
from hotcold import Hotcold
chance = random.Random(2)
with Hotcold(project=sys.argv[1]) as memory:
    memory.remember(sys.argv[2] + " came from a second dev server; stop it.", memory_type="bugfix")
    memory.remember("Run `make check` before you commit.", memory_type="pattern")
    for _ in range(60):
        memory.start_session()
        for offset in (int(chance.expovariate(1 / 60)) for _ in range(6)):
            memory.cite(memory.recall(limit=1, offset=offset)[0].id)
"""


class Corpus:
    """Real sentences, recombined to any size, so that word frequencies stay realistic."""

    def __init__(self, data):
        def texts(name, file):
            return harness.read_lines(data / "retrieval" / name / f"{file}.jsonl")

        self._turns = texts("locomo", "corpus")
        self._notes = [
            r["text"][:200] for name in ("cosqa", "gitbugs") for r in texts(name, "corpus")
        ]
        asked = [q for name in ("locomo", "cosqa", "gitbugs") for q in texts(name, "queries")]
        self.queries = [q["text"] for q in random.Random(1).sample(asked, QUERIES)]

    def records(self, size, project):
        pick = random.Random(size).choice
        for number in range(size):
            extra = " ".join(pick(self._notes).split()[:4])
            record = {"project": project, "ref": number}
            if number % 100 < 50:
                turn = self._turns[number // 2 % len(self._turns)]
                yield record | {
                    "content": f"{turn['text']} {extra}",
                    "memory_type": "conversation",
                    "session": f"talk-{number // 25}",
                    "author": turn["speaker"],
                    "created_at": turn["time"],
                }
            else:
                yield record | {
                    "content": f"{pick(self._notes)} {extra}",
                    "memory_type": pick(("reference", "decision", "bugfix", "pattern")),
                    "files": [f"src/module{number % 997}.py"],
                }


class Bench:
    """A store, and the release that runs on it: this one, or the one installed in `venv`."""

    def __init__(self, folder, corpus, size, server=None, venv=None):
        self.size, self.corpus = size, corpus
        self.home = folder / f"home-{size}{f'-{venv.name}' if venv else ''}"
        self.programs = venv / "bin" if venv else harness.PROGRAMS
        self.project = folder / "project"
        if not self.project.exists():
            subprocess.run(["git", "init", "--quiet", self.project], check=True)
        self.env = harness.environment(self.home) | {"CLAUDE_PROJECT_DIR": str(self.project)}
        if not self.home.exists():
            harness.furnish(self.home, server)
            path, imported = folder / "corpus.jsonl", min(size, MOST_IMPORTED)
            with path.open("w") as file:
                file.writelines(
                    json.dumps(r) + "\n" for r in corpus.records(imported, str(self.project))
                )
            started = time.perf_counter()
            timed([self.programs / "hotcold", "import", path], self.env)
            print(f"Imported {imported:,} memories in {time.perf_counter() - started:.1f} s.\n")
            if size > imported:
                self.grow("multiply", imported, size // imported)
            timed([self.programs / "python", "-P", "-c", USE, self.project, ERROR], self.env)

    def grow(self, *arguments):
        script = Path(__file__).with_name("grow.py")
        timed([self.programs / "python", "-P", script, *map(str, arguments)], self.env)

    @cached_property
    def installed(self):
        """The hooks that its release writes for Claude Code."""
        env = self.env | {"CLAUDE_CONFIG_DIR": str(folder := self.home / "claude")}
        timed([self.programs / "hotcold", "install", "--host", "claude-code"], env)
        return json.loads((folder / "settings.json").read_text())["hooks"]

    @cached_property
    def server(self):
        return harness.Server([self.programs / "hotcold", "serve"], self.env)

    def hook(self, event, *, as_command=False, **fields):
        """Through whatever is installed for the event."""
        about = {"session_id": uuid.uuid4().hex, "cwd": str(self.project)}
        payload = {"hook_event_name": event, **about, **fields}
        if not (hook := hook_for(self.installed, payload)):
            return Run(0, 0, b"")
        if as_command or hook["type"] == "command":
            return timed([self.programs / "hotcold-hook"], self.env, json.dumps(payload).encode())
        given, server = filled(hook["input"], payload), self.server
        started = time.perf_counter()
        output = server.call(hook["tool"], **given)
        return Run(time.perf_counter() - started, 0, output.encode())


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    output: bytes


def timed(arguments, env, stdin=b"", cwd=None):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.perf_counter(), cpu()
    done = subprocess.run(arguments, env=env, input=stdin, cwd=cwd, capture_output=True, check=True)
    return Run(time.perf_counter() - started, cpu() - used, done.stdout)
