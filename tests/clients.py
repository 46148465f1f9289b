"""The real clients of other agents, connected by `hotcold install` in a scratch home."""

import json

from tests.npm import drive_other, program


def call(name, given, **more):
    return {"tools": [{"name": name, "input": given, **more}]}


class Agents:
    def __init__(self, world, home, *clients):
        self.world, self.home, self.last = world, home, {}
        for client in clients:
            program(client)
        (home / ".gemini").mkdir(exist_ok=True)
        signed_in = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        edits = {"general": {"defaultApprovalMode": "auto_edit"}}
        (home / ".gemini" / "settings.json").write_text(json.dumps(signed_in | edits))
        hosts = [f"--host={'vscode' if client == 'copilot' else client}" for client in clients]
        world.cli("install", *hosts, env={"CLAUDE_CONFIG_DIR": str(home / ".claude")})
        if "codex" in clients:
            # It does not wait for a server that is not required, and the script needs no time.
            config, ours = home / ".codex" / "config.toml", "[mcp_servers.hotcold]\n"
            config.write_text(config.read_text().replace(ours, f"{ours}required = true\n"))

    def run(self, client, prompt, turns, *arguments, **options):
        """Return the text of each request that the model was sent."""
        place = self.world.project, self.home
        run = self.last = drive_other(client, *place, prompt, turns, *arguments, **options)
        outcome = run["returncode"], run["timed_out"], run["unused_turns"]
        assert outcome == (0, False, 0), run["stderr"][-2000:]
        assert not (self.world.path / "fault.json").exists()
        return [json.dumps(request, ensure_ascii=False) for request in run["requests"]]
