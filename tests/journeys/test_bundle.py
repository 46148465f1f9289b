"""The Claude Desktop bundle: packed, unpacked, and started as its manifest says."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from hotcold import __version__
from tests.npm import MODULES, program
from tests.support import CHECKOUT, McpClient

# mcpb's own code fills in the manifest's variables and defaults.
RESOLVE = """
const [library, folder] = process.argv.slice(1);
const mcpb = await import(library);
const manifest = JSON.parse((await import("node:fs")).readFileSync(`${folder}/manifest.json`));
console.log(JSON.stringify(await mcpb.getMcpConfigForManifest(
  {manifest, extensionPath: folder, systemDirs: {}, userConfig: {}, pathSeparator: "/"})));
"""


def output_of(*command):
    return subprocess.check_output(command, text=True, timeout=120)


def test_the_bundle_serves_the_store_that_claude_code_uses(world, tmp_path):
    mcpb, bundle, folder = program("mcpb"), tmp_path / "hotcold.mcpb", tmp_path / "An Extension"
    built = output_of(sys.executable, CHECKOUT / "scripts" / "bundle.py", bundle)
    assert "validation passes" in built
    output_of(mcpb, "unpack", bundle, folder)
    assert json.loads((folder / "manifest.json").read_text())["version"] == __version__
    ours, bundled = (
        tomllib.loads((place / "pyproject.toml").read_text())["project"]["dependencies"]
        for place in (CHECKOUT, folder)
    )
    assert bundled == ours
    # A mark by which the bundle's copy of hotcold can be told from the installed one.
    with (folder / "hotcold" / "resources" / "prompts" / "recall.md").open("a") as prompt:
        prompt.write("From the bundle.")

    library = MODULES / "@anthropic-ai" / "mcpb" / "dist" / "shared" / "config.js"
    config = json.loads(output_of("node", "--input-type=module", "-e", RESOLVE, library, folder))
    # Dependencies are borrowed from this environment, to save installing them.
    borrowed = {"UV_PROJECT_ENVIRONMENT": sys.prefix, "UV_NO_SYNC": "1", "UV_OFFLINE": "1"}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    server = StdioServerParameters(
        command=config["command"],
        args=config["args"],
        env={"PATH": path, **borrowed, **config["env"]},
        cwd="/",
    )
    world.save("Deploy on Fridays.")
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as opened,
    ):
        client = McpClient(portal, opened)
        assert "From the bundle." in client.ask("get_prompt", "recall").messages[0].content.text
        assert "[m1] Deploy on Fridays." in client("get_context", project="shop")
        rule = {"memory_type": "preference", "scope": "global"}
        client("remember", content="Answer in British English.", **rule)
        client("remember", content="The holiday is in June.", project="chat")
        client("remember", content="Releases are tagged by date.")
    block = world.session().start()
    assert "[m2] Answer in British English." in block and "holiday" not in block
    assert world.home.store.memories.get([3])[3].project == "chat"
    assert "Releases are tagged by date." in block
