"""The programs that scripts/check.py installs from npm."""

import functools
import json
import os
import shutil
import subprocess
import sys
import uuid

import pytest

from tests.drive_claude import client_env, namespace_prefix
from tests.support import CHECKOUT

MODULES = CHECKOUT / ".client" / "node_modules"
_namespace = functools.cache(namespace_prefix)


def program(name):
    if not (path := MODULES / ".bin" / name).exists():
        pytest.skip(f"{name} is absent; scripts/check.py --all installs it where there is Node")
    return path


def node_version():
    if not shutil.which("node"):
        return 0
    return int(subprocess.check_output(["node", "--version"], text=True)[1:].split(".")[0])


def claude_command(home, *arguments):
    """A command of the client's that needs no model, isolated as drive_claude.py isolates it."""
    if not (prefix := _namespace()):
        pytest.skip("the client is only run in a network namespace, and there is none here")
    (home / "tmp").mkdir(exist_ok=True)
    done = subprocess.run(
        [*prefix, program("claude"), *arguments],
        env=client_env(home, "http://127.0.0.1", {}),
        cwd=home,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def drive(world, home, client, prompt, turns, *arguments, settings=()):
    """Run the client, or a script in its place, against scripted turns. Return the recording."""
    script, out = (world.folder / f"{uuid.uuid4().hex}.json" for _ in range(2))
    script.write_text(json.dumps(turns))
    options = {"claude": client, "script": script, "project": world.project, "home": home}
    options |= {"prompt": prompt, "out": out}
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += [f"--env={setting}" for setting in settings]
    done = subprocess.run(
        [sys.executable, CHECKOUT / "tests" / "drive_claude.py", *flags, "--", *arguments],
        env=os.environ | {"HOME": str(world.folder)},
        capture_output=True,
        text=True,
    )
    if "no network namespace" in done.stderr:
        pytest.skip("the client is only run in a network namespace, and there is none here")
    assert out.exists(), done.stderr
    return json.loads(out.read_text())


def drive_other(client, project, home, prompt, turns, *arguments, env=(), model="gpt-5.5"):
    """Run Codex, Copilot, Gemini or OpenCode against scripted turns. Return the recording."""
    if not (prefix := _namespace()):
        pytest.skip("the client is only run in a network namespace, and there is none here")
    job = {"client": client, "program": str(program(client)), "arguments": arguments}
    job |= {"project": str(project), "home": str(home), "prompt": prompt, "turns": turns}
    if client == "codex" and model:
        # An older one, which is given its tools directly. The default calls them from JavaScript.
        job["arguments"] = [f"--model={model}", *arguments]
    job["env"] = {"PATH": os.environ["PATH"], **dict(env)}
    done = subprocess.run(
        [*prefix, sys.executable, CHECKOUT / "tests" / "drive_others.py"],
        input=json.dumps(job),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
