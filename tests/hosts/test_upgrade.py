"""What the released version wrote in the hosts' settings goes on working, and can be replaced."""

import json
import subprocess
import sys
from itertools import islice

import pytest

from hotcold.hosts.install import changes
from hotcold.reports import doctor
from tests.hosts.agents import Codex
from tests.released import stores

RELEASED = ("claude-code", "claude-desktop", "codex", "cursor", "gemini", "windsurf")
TASK = "Make the customs report run again, with the new tariff tables"


@pytest.fixture
def release(tmp_path, world):
    """Its programs are given today's paths, as they are after an upgrade in place."""
    if not stores.unpack(1, folder := tmp_path / "release"):
        pytest.skip("the git history does not have the release")

    def run(module, *arguments, stdin=""):
        program = f"from hotcold.{module} import main; main()"
        command = [sys.executable, "-c", program, *arguments]
        subprocess.run(command, cwd=folder, input=stdin, text=True, check=True, capture_output=True)

    return run


def settings():
    files = (file for key in RELEASED for file in changes.hosts()[key].connected(None))
    return {file.path: json.dumps(type(file)(file.path).data, sort_keys=True) for file in files}


def apply(removing):
    for key in RELEASED:
        assert changes.apply(changes.hosts()[key], removing=removing, dry_run=False).error is None


def test_its_entries_work_and_are_upgraded_or_removed(release, world):
    def verdicts():
        titles = {changes.hosts()[key].title: key for key in RELEASED}
        checks = (c for c in doctor.checks(str(world.path), world.ws) if c.name in titles)
        return {titles[check.name]: check.status for check in islice(checks, len(titles))}

    release("cli.main", "install", "--host", "all")
    older = {path: path.read_bytes() for path in settings() if path.exists()}
    outdated = dict.fromkeys(("claude-code", "codex", "cursor", "gemini"), "note")
    assert verdicts() == dict.fromkeys(RELEASED, "ok") | outdated

    world.save("Deploy on Fridays.", pin=True)
    start = {"session_id": "a", "cwd": str(world.project), "workspace_roots": [str(world.project)]}
    for key in outdated:
        hooks = json.loads(changes.hosts()[key].hooks.file.read_text())["hooks"]
        name = "sessionStart" if key == "cursor" else "SessionStart"
        (hook,) = hooks[name][0].get("hooks", hooks[name])
        event = json.dumps(start | {"hook_event_name": name})
        output = subprocess.check_output(["sh", "-c", hook["command"]], input=event, text=True)
        assert "Deploy on Fridays." in output, key

    apply(removing=False)
    upgraded = settings()
    assert set(verdicts().values()) == {"ok"}
    for path, data in older.items():
        path.write_bytes(data)
    apply(removing=True)
    assert not any("hotcold" in text for text in settings().values())
    apply(removing=False)
    assert settings() == upgraded


@pytest.mark.parametrize("capture", ["true", "false"])
def test_what_its_hooks_heard_is_not_read_again(capture, release, world):
    agent = Codex(world)
    world.configure(f"capture = {capture}")
    event = json.dumps(agent.payload("UserPromptSubmit", prompt=TASK))
    release("hooks.main", "--host", "codex", stdin=event)
    agent.prompt(TASK)
    world.configure("")
    assert world.json("backfill")["memories"] == 0
    assert len(world.find("tariff")) == (capture == "true")
