"""The hosts other than Claude Code: what is written for them, and what their hooks do."""

import json
import os
import shlex
import subprocess
import sys
import time
import tomllib

import pytest

from hotcold.hooks import other_hosts
from hotcold.hooks.call import Call
from hotcold.hosts.install import changes
from hotcold.hosts.install.connection import Connection
from hotcold.hosts.install.launch import Launch
from hotcold.hosts.installed import hook_program
from hotcold.reports import doctor
from tests.support import HOOK, HOTCOLD, context_of, make_repository

FILES = {
    "codex": (".codex/config.toml", ".codex/hooks.json"),
    "cursor": (".cursor/mcp.json", ".cursor/hooks.json"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json"),
    "windsurf": (".codeium/windsurf/mcp_config.json", ".codeium/windsurf/hooks.json"),
}
PROMPT_EVENTS = {
    "codex": "UserPromptSubmit",
    "cursor": "beforeSubmitPrompt",
    "gemini": "BeforeAgent",
    "windsurf": "pre_user_prompt",
}
each_host = pytest.mark.parametrize("host", FILES)


def change(host, removing=False):
    return changes.apply(changes.hosts()[host], removing=removing, dry_run=False)


def written(home, name, text):
    (path := home / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


# Codex's server answers its prompt hook.
COMMAND_EVENTS = PROMPT_EVENTS | {"codex": "SessionStart"}


def with_hooks(files):
    return next(file.data for file in files if "hooks" in file.data)


def prompt_hooks(host, settings):
    entries = settings["hooks"][COMMAND_EVENTS[host]]
    return entries if host in ("cursor", "windsurf") else [h for e in entries for h in e["hooks"]]


class Chat:
    """Plays a host, with payloads shaped as its reference gives them."""

    def __init__(self, world, host, session="one"):
        self.world, self.host, self.session = world, host, session

    def payload(self, event, **fields):
        folder = str(self.world.project)
        if self.host == "windsurf":
            return {"agent_action_name": event, "trajectory_id": self.session, "tool_info": fields}
        if self.host == "cursor":
            place = {"conversation_id": self.session, "workspace_roots": [folder]}
        else:
            place = {"session_id": self.session, "cwd": folder}
        return {"hook_event_name": event, "transcript_path": None, **place, **fields}

    def fire(self, event, **fields):
        payload = self.payload(event, **fields)
        return other_hosts.respond(
            self.host, Call(payload, os.environ, self.world.home, time.monotonic() + 60)
        )

    def start(self, source="startup"):
        return self.fire("sessionStart" if self.host == "cursor" else "SessionStart", source=source)

    def prompt(self, text):
        field = "user_prompt" if self.host == "windsurf" else "prompt"
        return self.fire(PROMPT_EVENTS[self.host], **{field: text})

    def reply(self, text):
        event, field = {
            "codex": ("Stop", "last_assistant_message"),
            "cursor": ("afterAgentResponse", "text"),
            "gemini": ("AfterAgent", "prompt_response"),
            "windsurf": ("post_cascade_response", "response"),
        }[self.host]
        assert self.fire(event, **{field: text}) == {}


@each_host
def test_install_keeps_what_is_there_and_uninstall_restores_it(host, world, scratch_home):
    hook = {"command": "other-tool check"}
    entry = hook if host in ("cursor", "windsurf") else {"hooks": [{"type": "command", **hook}]}
    servers = {"mcpServers": {"other": {"command": "x"}}}
    hooks = {"version": 1, "hooks": {COMMAND_EVENTS[host]: [entry]}}
    contents = [servers | hooks] * 2 if host == "gemini" else [servers, hooks]
    texts = [json.dumps(content, indent=2) + "\n" for content in contents]
    if host == "codex":
        texts[0] = '[mcp_servers.other]\ncommand = "x"\n'
    paths = [written(scratch_home, *pair) for pair in zip(FILES[host], texts, strict=True)]

    def verdict():
        checks = doctor.checks(str(world.path), world.ws)
        return next(c.status for c in checks if c.name == changes.hosts()[host].title)

    assert [found.key for found in changes.chosen([], removing=False)][-1] == host
    assert verdict() == "note"
    assert change(host).files and not change(host).files and verdict() == "ok"
    text = paths[0].read_text()
    found = (
        tomllib.loads(text)["mcp_servers"] if host == "codex" else json.loads(text)["mcpServers"]
    )
    assert found["hotcold"].pop("env")["HOTCOLD_CLIENT"] == host
    assert ("HOTCOLD_PROJECT" in found["hotcold"].pop("env_vars", ())) == (host == "codex")
    ours = {"command": HOTCOLD, "args": ["serve"]}
    assert found == {"other": {"command": "x"}, "hotcold": ours}
    commands = [h["command"] for h in prompt_hooks(host, json.loads(paths[1].read_text()))]
    assert [shlex.split(c)[:3] for c in commands] == [
        ["other-tool", "check"],
        [HOOK, "--host", host],
    ]

    paths[1].write_text(paths[1].read_text().replace(HOOK, "/gone/hotcold-hook"))
    assert verdict() == "failed"
    change(host, removing=True)
    assert [path.read_text().strip() for path in paths] == [text.strip() for text in texts]


@pytest.mark.parametrize(
    "text",
    [
        "# Nothing yet\n",
        'model = "x" # why\n\n[mcp_servers.a]\ncommand = "y"\n\n# On the TUI\n[tui]\nscale = 1.5\n',
        "# Mine\r\n[mcp_servers]\r\n# None yet\r\n",
        'mcp_servers = { a = {command = "y"} } # inline\n',
        'mcp_servers.a.command = "y" # dotted\n[tui]\nscale = nan\n',
        'notes = """\n[mcp_servers.hotcold]\ncommand = "quoted"\n"""\n',
    ],
)
def test_codex_comments_and_layout_survive(text, scratch_home):
    path = written(scratch_home, FILES["codex"][0], text)
    assert change("codex").error is None
    assert tomllib.loads(path.read_text())["mcp_servers"]["hotcold"]["command"] == HOTCOLD
    assert change("codex", removing=True).error is None
    assert filled_lines(path.read_bytes().decode()) == filled_lines(text)


def test_an_old_codex_entry_keeps_the_users_additions_and_its_neighbours_comment(scratch_home):
    after = "\n# On the TUI\n[tui]\nscale = 1\n"
    ours = '[mcp_servers.hotcold]\ncommand = "old"\ntool_timeout_sec = 1.5 # slow disk\n'
    path = written(scratch_home, FILES["codex"][0], ours + after)
    change("codex")
    assert path.read_text().startswith(ours.replace('old"', f'{HOTCOLD}"'))
    change("codex", removing=True)
    assert filled_lines(path.read_text()) == filled_lines(after)


def filled_lines(text):
    """Blank lines may come and go, and the servers' own heading."""
    return [line for line in text.split("\n") if line.strip() not in ("", "[mcp_servers]")]


@pytest.mark.parametrize(
    "text",
    [
        '// Mine\n{\n  "url": "http://a/*b*/" // not a comment\n}\n',
        '{\n\t"mcpServers": {\n\t\t/* first */ "a": {"command": "x"} // last\n\t}\n}\n',
        '{\r\n "hooks": {\r\n  "AfterAgent": [\r\n   {"hooks": []} // a\r\n  ]\r\n }\r\n}\r\n',
    ],
)
def test_gemini_comments_survive(text, scratch_home):
    path = written(scratch_home, FILES["gemini"][0], text)
    assert change("gemini").error is None and all(changes.hosts()["gemini"].programs().values())
    path.write_bytes(path.read_bytes().replace(HOTCOLD.encode(), b"/old/hotcold"))
    assert change("gemini").files and b"/old/" not in path.read_bytes()
    change("gemini", removing=True)
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(
    "text",
    [
        '{\n\t"servers": {\n\t\t"a": {"args": ["x,]",],}, // mine\n\t},\n\t"inputs": [],\n}\n',
        '{\n  "inputs": [], /* , */\n}\n',
    ],
)
def test_vs_codes_trailing_commas_survive_and_our_own_files_go(text, scratch_home):
    path = written(scratch_home, changes.hosts()["vscode"].server_file, text)
    for host in ("vscode", "opencode"):
        assert change(host).error is None and all(changes.hosts()[host].programs().values())
    assert '"type": "stdio"' in path.read_text() and ",," not in path.read_text()
    for host in ("vscode", "opencode"):
        change(host, removing=True)
    assert [p for p in scratch_home.rglob("*") if p.is_file()] == [
        path
    ] and path.read_text() == text


@pytest.mark.parametrize(
    ("host", "sign", "files"),
    [
        (
            "antigravity",
            ".gemini/antigravity-cli/settings.json",
            [".gemini/config/mcp_config.json"],
        ),
        (
            "devin",
            ".config/devin/AGENTS.md",
            [".config/devin/mcp_config.json", ".config/devin/config.json"],
        ),
        ("opencode", ".config/opencode/opencode.json", [".config/opencode/plugins/hotcold.js"]),
    ],
)
def test_a_host_is_found_by_its_folder_and_no_other_with_it(host, sign, files, world, scratch_home):
    written(scratch_home, sign, "")
    (outcome,) = world.json("install", env={"PATH": "/nowhere"})
    assert outcome["files"] == [str(scratch_home / name) for name in files]
    assert (
        changes.hosts()[host].server_program() == HOTCOLD and not changes.hosts()[host].outdated()
    )


def test_desktops_msix_package_gets_the_file_that_it_reads(monkeypatch, scratch_home):
    monkeypatch.setenv("LOCALAPPDATA", str(scratch_home / "Local"))
    name = "Claude/claude_desktop_config.json"
    usual, own = (
        scratch_home / name,
        scratch_home / "Local/Packages/Claude_x1/LocalCache/Roaming" / name,
    )

    def desktop(removing=False):
        with monkeypatch.context() as system:
            system.setattr(sys, "platform", "win32")
            host = Connection("claude-desktop")
        return changes.apply(host, removing=removing, dry_run=False).files

    own.parent.mkdir(parents=True)
    assert desktop() == [str(own)]
    usual.parent.mkdir()
    own.rename(usual)
    assert desktop() == []
    own.write_text("{}")
    assert desktop() == [str(own)]
    assert desktop(removing=True) == [str(own), str(usual)]


@pytest.mark.parametrize(
    ("host", "which", "text"),
    [
        ("codex", 0, "[mcp_servers\n"),
        ("codex", 0, "mcp_servers = 3\n"),
        ("codex", 1, "{"),
        ("cursor", 1, '{"hooks": {"sessionStart": {}}}'),
        ("gemini", 0, '{"a": 1 /* never closed }'),
        ("windsurf", 0, "[]"),
    ],
)
def test_a_file_that_cannot_be_read_stops_all_of_that_hosts_changes(
    host, which, text, scratch_home
):
    path = written(scratch_home, FILES[host][which], text)
    error = change(host).error
    assert str(path) in error and "left alone" in error
    assert list(path.parent.iterdir()) == [path] and path.read_text() == text


@each_host
def test_the_written_command_runs_and_once_hotcold_is_gone_blocks_nothing(host, world, tmp_path):
    (folder := tmp_path / "Application Support" / "Zoë's $bin").mkdir(parents=True)
    (folder / "hotcold-hook").symlink_to(HOOK)
    launch = Launch("", str(folder / "hotcold-hook"), {"HOTCOLD_HOME": str(folder / "home")})
    (hook,) = prompt_hooks(host, with_hooks(changes.hosts()[host].connected(launch)))
    event = json.dumps(Chat(world, host).payload(PROMPT_EVENTS[host]))

    def run():
        return subprocess.run(
            ["bash", "-c", hook["command"]], input=event, capture_output=True, text=True
        )

    assert run().stdout == ('{"continue": true}\n' if host == "cursor" else "")
    assert (folder / "home" / "cache").exists() and not (folder / "home" / "fault.json").exists()
    (folder / "hotcold-hook").unlink()
    gone = run()
    assert gone.returncode != 2 and not (host == "gemini" and gone.stderr + gone.stdout)


@each_host
@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ("zoe", "C:/Users/zoe/hotcold-hook.exe --host {} --home C:/Users/zoe/m"),
        (
            "Zoë O'Ng’s $x",
            "& 'C:/Users/Zoë O''Ng’’s $x/hotcold-hook.exe' --host {} "
            "--home 'C:/Users/Zoë O''Ng’’s $x/m'",
        ),
    ],
)
def test_windows_commands_are_written_for_powershell(host, user, expected):
    folder = f"C:\\Users\\{user}\\"
    launch = Launch(
        f"{folder}hotcold.exe", f"{folder}hotcold-hook.exe", {"HOTCOLD_HOME": f"{folder}m"}
    )
    for file in (files := changes.hosts()[host].connected(launch)):
        file.save()
    (hook,) = prompt_hooks(host, with_hooks(files))
    assert hook["powershell" if host == "windsurf" else "command"] == expected.format(host)
    assert hook_program(hook["command"]) == f"C:/Users/{user}/hotcold-hook.exe"
    assert changes.hosts()[host].programs()["server"] == launch.server
    assert not any(file.changed for file in changes.hosts()[host].connected(launch))


def test_folders_follow_the_system_and_the_hosts_variables(monkeypatch, scratch_home, tmp_path):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "c"))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "g"))
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    assert changes.hosts()["codex"].hooks.file == tmp_path / "c" / "hooks.json"
    assert changes.hosts()["gemini"].server_file == tmp_path / "g" / ".gemini" / "settings.json"
    (scratch_home / ".claude").mkdir()  # Saves a search of PATH, which would go by the platform.
    for platform, folder in (
        ("darwin", scratch_home / "Library" / "Application Support"),
        ("win32", tmp_path / "Roaming"),
    ):
        with monkeypatch.context() as system:
            system.setattr(sys, "platform", platform)
            found = changes.hosts()["claude-desktop"].server_file
        assert found == folder / "Claude" / "claude_desktop_config.json"


def test_each_host_gets_the_block_in_its_own_format(world, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    world.save("Deploy on Fridays.", pin=True)
    block = world.block()
    wrapped = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": block}}
    assert Chat(world, "codex").start() == wrapped
    assert Chat(world, "cursor").start() == {"additional_context": block}
    assert Chat(world, "codex").start("resume") == {}
    untagged = "\n".join(['hotcold, project="shop"', *block.splitlines()[1:-1]])
    for source in ("startup", "resume"):
        assert context_of(Chat(world, "gemini").start(source)) == untagged


@each_host
def test_a_memory_counts_as_offered_only_where_the_host_can_show_it(host, world):
    (number,) = world.load("Invoices are numbered per tenant, starting at 1000.")
    chat = Chat(world, host)
    output = chat.prompt("How are invoices numbered per tenant?")
    chat.reply(f"From 1000 [m{number}].")
    if host == "windsurf":
        assert output == {} and world.kinds(number) == []
    elif host == "cursor":
        assert "starting at 1000" in output["additional_context"] and world.uses(number) == 1
    else:
        assert output["hookSpecificOutput"]["hookEventName"] == PROMPT_EVENTS[host]
        assert "starting at 1000" in context_of(output) and world.uses(number) == 1


@each_host
def test_the_server_joins_the_hooks_session_so_a_use_counts_once(host, world, monkeypatch):
    cited, both = world.load("The staging port is 6543.", "The staging user is deploy.")
    chat = Chat(world, host)
    chat.prompt("Carry on.")
    monkeypatch.setenv("HOTCOLD_CLIENT", host)
    with world.client() as client, monkeypatch.context() as elsewhere:
        if host in ("cursor", "windsurf"):
            elsewhere.chdir(world.folder)  # An editor does not start its server in the project.
        assert "6543" in client("recall", query="")
        client("mark_used", ids=[both])
    chat.reply(f"Use 6543 [m{cited}] as deploy [m{both}].")
    assert (world.uses(cited), world.uses(both)) == (1, 1)


@each_host
def test_a_rule_said_in_any_host_reaches_claude_code(host, world):
    before = "<hook_context>Never use spaces.</hook_context>\n\n" if host == "gemini" else ""
    Chat(world, host).prompt(before + "always use tabs")
    block = world.session().start()
    assert "[m1] always use tabs" in block and "spaces" not in block


def test_a_subagents_brief_is_not_the_users_rule(world):
    Chat(world, "codex").fire("UserPromptSubmit", prompt="always use tabs", agent_id="a")
    assert world.home.store.memories.highest_id() == 0


def test_gemini_is_offered_memories_at_a_file_and_an_error(world):
    error = "ls: cannot access 'migrations'"
    world.load(
        {"content": "Keep the port out of code.", "memory_type": "decision", "files": ["app.py"]},
        {"content": f"{error}: run the generator first.", "memory_type": "bugfix"},
    )
    chat = Chat(world, "gemini")

    def after(tool, result="", **arguments):
        response = {"llmContent": result}
        output = chat.fire(
            "AfterTool", tool_name=tool, tool_input=arguments, tool_response=response
        )
        return context_of(output)

    assert "[m1] Keep the port" in after("read_file", file_path="app.py")
    assert after("run_shell_command", f"Output: {error}\nProcess Group PGID: 7") == ""
    assert "[m2]" in after("run_shell_command", f"Output: {error}\nExit Code: 2")
    number = world.save("Run `make verify` before you push.")
    assert f"[m{number}]" in after("run_shell_command", "Output: ", command="git commit -m Done")


def test_cursors_tool_hooks_teach_a_fix_and_offer_it(world):
    make_repository(world.project)
    error, path = "ModuleNotFoundError: No module named 'tariffs'", world.project / "tariffs.py"

    def shell(chat, code, output):
        result = json.dumps({"exitCode": code, "stdout": output})
        call = {"tool_name": "Shell", "tool_input": {"command": "python report.py"}}
        return chat.fire("postToolUse", **call, tool_output=result)

    chat = Chat(world, "cursor")
    chat.prompt("Make the customs report run again")
    assert shell(chat, 1, error) == {}
    path.touch()
    chat.fire("afterFileEdit", file_path=str(path), edits=[{"old_string": "a", "new_string": "b"}])
    chat.reply("It failed because the tariffs module was never written.")
    shell(chat, 0, "Done")
    assert "Left uncommitted: tariffs.py" in world.block()
    offer = shell(Chat(world, "cursor", "two"), 1, error)["additional_context"]
    assert "Fixed by changing tariffs.py" in offer


def test_devin_is_offered_a_files_notes_and_gets_the_block_again_after_compaction(world):
    make_repository(world.project)
    world.save("Deploy on Fridays.", pin=True)
    world.load({"content": "No host in code.", "memory_type": "decision", "files": ["app.py"]})
    (path := world.project / "app.py").touch()
    chat = Chat(world, "devin")
    assert "Fridays" in context_of(chat.start())
    chat.fire("UserPromptSubmit", prompt="Move the web server to port 80")
    call = {"tool_name": "edit", "tool_input": {"file_path": str(path)}}
    output = chat.fire("PostToolUse", **call, tool_response={"success": True})
    assert "No host in code." in context_of(output)
    again = chat.fire("PostCompaction")["hookSpecificOutput"]
    assert again["hookEventName"] == "PostCompaction" and "Fridays" in again["additionalContext"]
    assert "Left uncommitted: app.py" in world.block()


def test_claude_codes_hook_does_nothing_when_cursor_borrows_it(world):
    world.save("Deploy on Fridays.", pin=True)
    payload = Chat(world, "cursor").payload("sessionStart")
    assert world.run_hook(payload) == {}
    assert "Fridays" in world.run_hook(payload, "--host", "cursor")["additional_context"]


@each_host
def test_fields_of_the_wrong_type_are_passed_over(host, world):
    for junk in (None, 3, [None], {"a": []}):
        payload = dict.fromkeys(
            ("tool_info", "workspace_roots", "prompt", "cwd", "tool_name"), junk
        )
        for name in (PROMPT_EVENTS[host], "AfterTool", junk):
            payload |= {"hook_event_name": name, "agent_action_name": name}
            assert other_hosts.respond(host, Call(payload, os.environ, world.home, 0)) == {}


@pytest.mark.parametrize("name", ["emacs", "claude-desktop"])
def test_an_unknown_host_is_a_fault_and_no_refusal(name, world):
    assert world.run_hook({"hook_event_name": "Stop"}, "--host", name) == {}
    assert name in (world.path / "fault.json").read_text()
