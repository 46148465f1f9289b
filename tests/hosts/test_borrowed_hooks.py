"""VS Code, Cursor and Devin can run the hooks that were installed for Claude Code as well."""

import pytest

from hotcold.hosts.install import changes
from tests.hosts.agents import Copilot
from tests.support import context_of

TASK = "Make the customs report run again, with the new tariff tables"
CURSORS_NAMES = {
    "SessionStart": "sessionStart",
    "UserPromptSubmit": "beforeSubmitPrompt",
    "Stop": "afterAgentResponse",
}


class Editor:
    def __init__(self, world, host, monkeypatch):
        self.world, self.host, self.copilot = world, host, Copilot(world)
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(world.project))
        if host == "devin":
            monkeypatch.setenv("DEVIN_PROJECT_DIR", str(world.project))

    def payload(self, event, text=""):
        said = dict.fromkeys(("prompt", "text", "last_assistant_message"), text)
        if self.host == "vscode":
            return self.copilot.payload(event, prompt=text)
        if self.host == "devin":
            return {"hook_event_name": event, "session_id": "one", **said}
        place = {"workspace_roots": [str(self.world.project)], "transcript_path": "/t/one.jsonl"}
        names = {"conversation_id": "one", "session_id": "one", "cursor_version": "3"}
        return {"hook_event_name": CURSORS_NAMES[event], **names, **place, **said}

    def session(self, commands, reply):
        """Return the output of each command at the start."""
        outputs = [self.world.run_hook(self.payload("SessionStart"), *c) for c in commands]
        self.copilot.prompt(TASK)
        self.copilot.reply(reply)
        for event, text in (("UserPromptSubmit", TASK), ("Stop", reply)):
            for command in commands:
                self.world.run_hook(self.payload(event, text), *command)
        assert not (self.world.path / "fault.json").exists()
        return outputs


@pytest.mark.parametrize("host", ["vscode", "cursor", "devin"])
def test_beside_a_hosts_own_hooks_claude_codes_do_nothing(host, world, monkeypatch):
    changes.apply(changes.hosts()[host], removing=False, dry_run=False)
    number = world.save("Deploy on Fridays.", pin=True)
    commands = [(), ("--plugin",), ("--host", host)]
    *borrowed, own = Editor(world, host, monkeypatch).session(commands, f"Friday [m{number}].")
    assert borrowed == [{}, {}] and "Deploy on Fridays." in str(own)
    assert world.kinds(number) == ["cited", "injected"] and len(world.find("tariff")) == 1


@pytest.mark.parametrize("host", ["vscode", "devin"])
def test_alone_they_serve_that_host(host, world, monkeypatch):
    number = world.save("Deploy on Fridays.", pin=True)
    (output,) = Editor(world, host, monkeypatch).session([()], f"Friday [m{number}].")
    assert "Deploy on Fridays." in context_of(output)
    assert world.kinds(number) == ["cited", "injected"] and len(world.find("tariff")) == 1


def test_claude_code_in_devins_terminal_is_still_claude_code(world, monkeypatch):
    changes.apply(changes.hosts()["devin"], removing=False, dry_run=False)
    monkeypatch.setenv("DEVIN_PROJECT_DIR", str(world.folder))
    world.save("Deploy on Fridays.", pin=True)
    assert "Deploy on Fridays." in world.session(real=True).start()
