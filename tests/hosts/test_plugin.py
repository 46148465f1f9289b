"""The plugin's files and scripts. test_real_client.py runs it in Claude Code."""

import json
import os
import re
import subprocess

import pytest

from hotcold import __version__
from hotcold.core import catalog
from hotcold.hosts import claude_code
from hotcold.hosts.install import changes
from hotcold.reports import doctor
from tests.npm import claude_command
from tests.plugin import PLUGIN, PLUGIN_TOOLS, link_hotcold
from tests.support import CHECKOUT, HOOK, context_of

HOOKS = json.loads((PLUGIN / "hooks" / "hooks.json").read_text())["hooks"]
SHORT_PATH = "/usr/bin:/bin"


def fire(world, event, root=PLUGIN, path=SHORT_PATH):
    payload = {"hook_event_name": event, "session_id": "a", "cwd": str(world.project)}
    done = subprocess.run(
        ["sh", "-c", HOOKS[event][0]["hooks"][0]["command"]],
        input=json.dumps(payload).encode(),
        env=os.environ | {"CLAUDE_PLUGIN_ROOT": str(root), "PATH": path},
        capture_output=True,
    )
    return done.returncode, json.loads(done.stdout or "{}")


def broken_programs(folder):
    folder.mkdir(parents=True)
    for name in ("hotcold", "hotcold-hook"):
        (folder / name).write_text("#!/bin/sh\necho ran >ran\nexit 2\n")
        (folder / name).chmod(0o755)


@pytest.mark.parametrize("folder", [PLUGIN, CHECKOUT], ids=["plugin", "marketplace"])
def test_the_client_finds_nothing_to_warn_of(folder, scratch_home):
    assert "passed" in claude_command(scratch_home, "plugin", "validate", "--strict", folder)


def test_the_plugin_keeps_step_with_the_package():
    manifest = json.loads((PLUGIN / ".claude-plugin" / "plugin.json").read_text())
    assert manifest["version"] == __version__
    for event, matcher in claude_code.COMMANDS.items():
        assert HOOKS[event][0].get("matcher") == matcher
    allowing = HOOKS["PreToolUse"][0]["matcher"]
    asked = [tool for tool in catalog.TOOLS if not re.search(allowing, PLUGIN_TOOLS + tool)]
    assert asked == [tool for tool, effect in catalog.TOOLS.items() if effect == catalog.DESTROYS]
    assert not re.search(allowing, "mcp__other__recall")

    commands = {path.stem: path.read_text() for path in (PLUGIN / "commands").iterdir()}
    assert set(commands) == {
        "remember",
        "recall",
        "pin",
        "promote",
        "status",
        "review",
        "defer",
        "learn",
    }
    for text in commands.values():
        assert re.search(r"hotcold's `(\w+)` tool", text)[1] in catalog.TOOLS


def test_it_gives_way_to_an_install_only_while_that_works(world, scratch_home):
    link_hotcold(scratch_home)
    world.save("Deploy on Fridays.", pin=True)
    changes.apply(changes.hosts()["claude-code"], removing=False, dry_run=False)
    assert fire(world, "SessionStart") == (0, {})
    settings = scratch_home / ".claude" / "settings.json"
    settings.write_text(settings.read_text().replace(HOOK, "/gone/hotcold-hook"))
    assert "Deploy on Fridays." in context_of(fire(world, "SessionStart")[1])


@pytest.mark.parametrize("left_behind", [False, True])
def test_without_the_package_it_says_so_once_and_blocks_nothing(world, scratch_home, left_behind):
    if left_behind:
        broken_programs(scratch_home / ".local" / "bin")
    status, output = fire(world, "SessionStart")
    assert status == 0 and "Install the package" in output["systemMessage"]
    assert fire(world, "SessionEnd") == (0, {})
    assert (world.project / "ran").exists() == left_behind


def test_a_plugin_folder_that_has_gone_blocks_nothing(world, tmp_path):
    assert fire(world, "SessionStart", root=tmp_path / "gone")[0] not in (0, 2)


def test_a_program_in_the_project_is_not_taken_for_hotcold(world):
    broken_programs(world.project / "bin")
    fire(world, "SessionEnd", path=f"bin:{SHORT_PATH}")
    assert not (world.project / "ran").exists()


def test_doctor_understands_the_plugin(world, scratch_home, monkeypatch):
    def verdict():
        checks = doctor.checks(str(world.path), world.ws)
        return next(f"{c.status}: {c.detail}" for c in checks if c.name == "Claude Code")

    monkeypatch.setenv("PATH", SHORT_PATH)
    (settings := scratch_home / ".claude" / "settings.json").parent.mkdir()
    settings.write_text('{"enabledPlugins": {"hotcold@hotcold": false}}')
    assert verdict().startswith("note: Not connected")
    settings.write_text('{"enabledPlugins": {"hotcold@hotcold": true}}')
    assert verdict().startswith("failed: The plugin is enabled, but cannot find hotcold")
    link_hotcold(scratch_home)
    assert verdict().startswith("ok: The plugin connects the server and hooks")
    changes.apply(changes.hosts()["claude-code"], removing=False, dry_run=False)
    assert verdict().endswith("The plugin adds only its commands and skill.")
