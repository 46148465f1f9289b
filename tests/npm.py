"""The programs that scripts/check.py installs from npm."""

import functools
import os
import shutil
import subprocess

import pytest

from tests.hosts.drive_claude import client_env, namespace_prefix
from tests.support import CHECKOUT

MODULES = CHECKOUT / ".client" / "node_modules"
_namespace = functools.cache(namespace_prefix)


def program(name):
    if not (path := MODULES / ".bin" / name).exists():
        _lacking(f"{name} is absent; scripts/check.py installs it where there is Node")
    return path


def node_version():
    if not shutil.which("node"):
        return 0
    return int(subprocess.check_output(["node", "--version"], text=True)[1:].split(".")[0])


def claude_command(home, *arguments):
    """A command of the client's that needs no model, isolated as drive_claude.py isolates it."""
    if not (prefix := _namespace()):
        _lacking("the client is only run in a network namespace, and there is none here")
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


def _lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
