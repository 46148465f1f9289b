import json
import os
import re
import subprocess

import pytest

from hotcold.hosts.install.changes import hosts
from hotcold.hosts.install.launch import Launch
from tests.support import HOOK, HOTCOLD

THEIRS = {
    "model": "opus",
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "other-tool start"}]}]},
    "permissions": {"allow": ["Bash(ls)"], "deny": ["Read(.env)"]},
}
NO_CLAUDE = {"PATH": "/nowhere"}


@pytest.fixture
def settings(scratch_home):
    (scratch_home / ".claude").mkdir()
    path = scratch_home / ".claude" / "settings.json"
    path.write_text(json.dumps(THEIRS, indent=4) + "\n")
    return path


def test_install_twice_and_uninstall_restores_the_file(world, settings, scratch_home):
    before = settings.read_bytes()
    world.cli("install", env=NO_CLAUDE)
    once = settings.read_bytes()
    assert "already connected" in world.cli("install") and settings.read_bytes() == once

    data = json.loads(once)
    hooks = [hook for group in data["hooks"]["SessionStart"] for hook in group["hooks"]]
    assert [hook.get("command") for hook in hooks] == ["other-tool start", HOOK, None]
    allowed = data["permissions"]["allow"]
    assert {"Bash(ls)", "mcp__hotcold__recall", "mcp__hotcold__remember"} <= set(allowed)
    assert "mcp__hotcold__forget" not in allowed
    server = json.loads((scratch_home / ".claude.json").read_text())["mcpServers"]["hotcold"]
    assert (server["command"], server["args"]) == (HOTCOLD, ["serve"])

    world.cli("uninstall")
    assert settings.read_bytes() == before
    assert json.loads((scratch_home / ".claude.json").read_text()) == {}


@pytest.mark.parametrize(
    "broken", ['{"hooks": {,}', "[]", '{"hooks": []}', '{"permissions": {"allow": "x"}}']
)
@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_settings_that_cannot_be_read_are_left_alone(
    world, settings, scratch_home, broken, command
):
    settings.write_text(broken)
    message = world.cli(command, status=1)
    assert str(settings) in message and "left alone" in message
    assert settings.read_text() == broken and not (scratch_home / ".claude.json").exists()


def test_a_dry_run_writes_nothing(world, settings, scratch_home):
    before = sorted(scratch_home.rglob("*")), settings.read_bytes()
    assert "would change" in world.cli("install", "--dry-run", "--host", "all")
    assert (sorted(scratch_home.rglob("*")), settings.read_bytes()) == before


def test_a_symlink_its_mode_and_its_line_endings_survive(world, settings, tmp_path):
    real = tmp_path / "dotfile.json"
    real.write_bytes(b"\xef\xbb\xbf" + settings.read_bytes().replace(b"\n", b"\r\n"))
    real.chmod(0o640)
    settings.unlink()
    settings.symlink_to(real)
    world.cli("install")
    assert settings.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert b"hotcold-hook" in real.read_bytes() and b"}\r\n" in real.read_bytes()


def test_an_old_install_is_replaced_and_a_hook_beside_it_is_kept(world, settings):
    group = {
        "hooks": [
            {"type": "command", "command": c}
            for c in ("'/old place/hotcold-hook'", "echo hotcold-hook")
        ]
    }
    settings.write_text(json.dumps({"hooks": {"Stop": [group]}}))
    world.cli("install")
    groups = json.loads(settings.read_text())["hooks"]["Stop"]
    theirs, ours = (hook for group in groups for hook in group["hooks"])
    assert (theirs["command"], ours["type"]) == ("echo hotcold-hook", "mcp_tool")


def test_moved_folders_are_honoured_by_both_the_server_and_the_hook(world, tmp_path, scratch_home):
    config, home = tmp_path / "config", tmp_path / "Zoë's $home"
    world.cli("install", env={"CLAUDE_CONFIG_DIR": str(config), "HOTCOLD_HOME": str(home)})
    assert not (scratch_home / ".claude").exists()
    server = json.loads((config / ".claude.json").read_text())["mcpServers"]["hotcold"]
    assert server["env"]["HOTCOLD_HOME"] == str(home)
    world.cli("remember", "Kept elsewhere", env=server["env"])
    hook = json.loads((config / "settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][
        0
    ]
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(world.project)})
    assert "Kept elsewhere" in subprocess.check_output(
        ["sh", "-c", hook["command"]], input=event, text=True
    )


def test_claude_code_is_not_called_connected_until_it_is_there(world, scratch_home):
    for _ in range(2):
        output = world.cli("install", env=NO_CLAUDE)
        assert "Claude Code: not found here" in output and "connected" not in output
    (scratch_home / ".claude" / "projects").mkdir()
    assert "Claude Code: already connected" in world.cli("install", env=NO_CLAUDE)


def test_on_windows_claude_codes_hook_needs_no_shell():
    folder = "C:\\Users\\Zoë Ng\\"
    launch = Launch(
        f"{folder}hotcold.exe", f"{folder}hotcold-hook.exe", {"HOTCOLD_HOME": f"{folder}m"}
    )
    host = hosts()["claude-code"]
    for file in host.connected(launch):
        file.save()
    (hook,) = json.loads(host.hooks.file.read_text())["hooks"]["SessionEnd"][0]["hooks"]
    assert hook["command"] == host.programs()["SessionEnd"] == "C:/Users/Zoë Ng/hotcold-hook.exe"
    assert hook["args"] == ["--home", "C:/Users/Zoë Ng/m"]
    assert [file.data for file in host.connected(None)] == [{}, {}]


def test_desktop_is_connected_when_it_is_found(world):
    path = hosts()["claude-desktop"].server_file
    path.parent.mkdir(parents=True)
    path.write_text('{"mcpServers": {"other": {"command": "x"}}}')
    assert [outcome["host"] for outcome in world.json("install", env=NO_CLAUDE)] == [
        "Claude Desktop"
    ]
    servers = json.loads(path.read_text())["mcpServers"]
    assert servers["other"] == {"command": "x"} and os.path.isabs(servers["hotcold"]["command"])
    assert "claude-code, claude-desktop" in world.cli("install", "--host", "emacs", status=1)


def test_doctor_runs_the_loop_in_a_scratch_store_and_leaves_no_litter(world):
    world.cli("install")
    output = world.cli("doctor")
    assert (
        "ok     Claude Code" in output and "[m1] The demo service listens on port 8443." in output
    )
    assert "switched off" in output
    assert world.home.store.memories.highest_id() == 0
    assert [path.name for path in world.project.iterdir()] == [".git"]


def test_doctor_notices_a_hook_that_misses_shell_commands(world, settings):
    world.cli("install")
    settings.write_text(re.sub(r'("Read[^"]*)\|Bash\|PowerShell', r"\1", settings.read_text()))
    assert "Its hook for PostToolUse misses some tools" in world.cli("doctor")


def test_doctor_fails_on_a_stale_install_and_bad_settings(world, settings):
    world.cli("install")
    settings.write_text(settings.read_text().replace(HOOK, "/gone/hotcold-hook"))
    world.configure("hot_slot = 3")
    output = world.cli("doctor", status=1)
    assert (
        "/gone/hotcold-hook, which is not there" in output and "Did you mean hot_slots?" in output
    )
