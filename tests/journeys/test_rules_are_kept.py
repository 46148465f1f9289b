"""Guards in the real clients: a slip is stopped, the same call goes through, and none loops."""

import pytest

from tests.clients import Agents, call
from tests.journeys.test_real_client import Claude
from tests.plugin import PLUGIN_TOOLS, install_plugin, link_hotcold
from tests.support import make_repository

RULES = {
    "Never make files with touch.": {"command": "touch"},
    "No printing in the code.": {"edit": "*.py", "adds": r"print\("},
    "Always run the checks before you finish.": {"finish": "*.py", "needs_run": "make check"},
}
STOPPED, SENT_BACK = "Stopped, as this call breaks", "Stopped from finishing"


def shell(client, line):
    name, key = {
        "claude": ("Bash", "command"),
        "codex": ("exec_command", "cmd"),
        "gemini": ("run_shell_command", "command"),
    }.get(client, ("bash", "command"))
    return call(name, {key: line} | ({} if client == "codex" else {"description": "Run it"}))


def write(client, path, content):
    patch = f"*** Begin Patch\n*** Add File: {path.name}\n+{content}\n*** End Patch\n"
    return {
        "claude": call("Write", {"file_path": str(path), "content": content}),
        "codex": call("apply_patch", patch),
        "gemini": call("write_file", {"file_path": path.name, "content": content}),
        "opencode": call("write", {"filePath": str(path), "content": content}),
        "copilot": call("create", {"path": str(path), "file_text": content}),
    }[client]


def slips(world, client):
    return [
        shell(client, "touch heeded"),
        shell(client, "cd . && touch asked"),
        shell(client, "cd . && touch asked"),
        write(client, world.project / "loud.py", "print(1)"),
        write(client, world.project / "quiet.py", "x = 1"),
        {"text": "I have added the quiet module."},
    ]


def check(world, requests, *, sent_back=True):
    assert [request.count(STOPPED) for request in requests[:6]] == [0, 1, 2, 2, 3, 3]
    assert "Never make files with touch." in requests[1].partition(STOPPED)[2]
    assert [SENT_BACK in request for request in requests[5:]] == [False] + [True] * sent_back
    made = {path.name for path in world.project.iterdir() if path.is_file()}
    assert made == {"asked", "quiet.py"}
    world.session().start()  # Copilot may write its last lines after its last hook.
    tallies = [(rule["heeded"], rule["overridden"]) for rule in world.json("guard")]
    assert tallies == [(0, 2), (1, 0), (0, int(sent_back))]
    kept = world.cli("list") + world.cli("review") + world.cli("episodes", "show", "e1")
    assert "quiet module" in kept and "Stopped" not in kept and "failing" not in kept.lower()


@pytest.fixture
def ruled(world):
    make_repository(world.project)
    world.cli("list")
    world.configure("semantic = false\ntreat_scripts_as_user = true\n")
    return world


@pytest.mark.parametrize("client", ["codex", "gemini", "copilot", "opencode"])
def test_in_another_agent(ruled, scratch_home, client):
    agents = Agents(ruled, scratch_home, client)
    for rule, guard in RULES.items():
        ruled.save(rule, guard=guard)
    # `opencode run` ends with its first answer.
    more = [{"text": "Not needed."}] * (client != "opencode")
    arguments = ["--approval-mode=yolo"] * (client == "gemini")
    turns = slips(ruled, client) + more
    requests = agents.run(client, "Add a quiet module to the shop", turns, *arguments)
    check(ruled, requests, sent_back=bool(more))


@pytest.mark.parametrize("route", ["plugin", "install"])
def test_in_claude_code_with_guards_that_the_model_wrote(ruled, scratch_home, route):
    if route == "plugin":
        link_hotcold(scratch_home)
        install_plugin(scratch_home)
    else:
        ruled.cli("install", env={"CLAUDE_CONFIG_DIR": str(scratch_home / ".claude")})
    tool = (PLUGIN_TOOLS if route == "plugin" else "mcp__hotcold__") + "remember"
    saves = [call(tool, {"content": rule, "guard": guard}) for rule, guard in RULES.items()]
    turns = [*saves, *slips(ruled, "claude"), {"text": "Not needed."}]
    claude, allowed = Claude(ruled, scratch_home), ("--allowedTools", "Bash,Write,Agent")
    requests = claude.run("Add a quiet module to the shop", turns, *allowed)
    assert "It is now checked" in requests[1]
    check(ruled, requests[3:])

    if route == "install":
        task = {"description": "Make", "prompt": "Subagent task.", "run_in_background": False}
        turns = [call("Agent", task), shell("claude", "touch by-helper"), *[{"text": "No."}] * 2]
        *_, helpers, _ = claude.run("Have it made.", turns, *allowed)
        assert STOPPED in helpers and not (ruled.project / "by-helper").exists()
