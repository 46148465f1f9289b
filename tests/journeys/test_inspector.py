"""The server as the MCP inspector's command line sees it. Each call starts a server of its own."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from hotcold.core import catalog
from hotcold.notes import deferred
from tests.npm import program
from tests.support import HOTCOLD


def test_the_inspector_lists_and_calls_tools_and_reads_the_resources(world):
    inspector = program("mcp-inspector-cli").resolve()

    def ask(arguments):
        output = subprocess.check_output(
            [inspector, "--cli", HOTCOLD, "serve", "--method", *arguments],
            env=os.environ | {"HOTCOLD_PROJECT": str(world.project)},
            cwd=inspector.parent,  # It looks for its own package.json from the working folder.
            timeout=120,
        )
        return json.loads(output)

    world.save("Deploy on Fridays.", pin=True)
    world.branch("logging")  # What a branch's sessions used is its working set.
    world.work(*world.load("Logs are JSON."))
    deferred.add(world.ws(), "Rotate the signing keys")
    names = ("hot-cache", "working-set", "project-context")
    questions = [
        ["tools/list"],
        ["tools/call", "--tool-name", "remember", "--tool-arg", "content=Use UTC.", "importance=4"],
        *(["resources/read", "--uri", f"memory://{name}"] for name in names),
    ]
    with ThreadPoolExecutor(3) as pool:
        listed, saved, *read = pool.map(ask, questions)

    assert [tool["name"] for tool in listed["tools"]] == list(catalog.TOOLS)
    assert saved["content"][0]["text"].startswith("Saved as [m3]")
    assert world.home.store.memories.get([3])[3].importance == 4
    hot, working, context = (answer["contents"][0]["text"] for answer in read)
    assert "[m1] Deploy on Fridays." in hot
    assert "## Working set" in working and "[m2] Logs are JSON." in working
    assert "Rotate the signing keys" in context
