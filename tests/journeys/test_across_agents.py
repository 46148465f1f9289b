"""One project passes through the real Codex, Gemini, OpenCode, Copilot and Claude Code in turn."""

import json

from tests.clients import Agents, call
from tests.npm import drive, program
from tests.support import git, make_repository

# Over Codex's usual limit on a hook's context, which is 10,000 bytes.
PINS = [
    f"规则{n}：" + "".join(chr(0x4E00 + (n * 997 + i * 131) % 20_000) for i in range(200))
    for n in range(18)
]


def test_each_agent_starts_with_the_work_and_the_note_that_the_last_one_left(world, scratch_home):
    make_repository(world.project)
    for name in ("app.py", "cart.py", "tax.py", "post.py"):
        (world.project / name).write_text("VALUE = 1\n")
    git(world.project, "add", ".")
    git(world.project, "commit", "--message=Add the shop")
    world.configure("semantic = false\ntreat_scripts_as_user = true\n")
    agents = Agents(world, scratch_home, "claude", "codex", "gemini", "opencode", "copilot")
    pins = [world.save(pin, pin=True) for pin in PINS]
    error = "ls: cannot access 'migrations': No such file or directory"
    fix, *_ = world.load(
        {"content": f"{error}. Run the generator first.", "memory_type": "bugfix"},
        {"content": "Rates stay out of code.", "memory_type": "decision", "files": ["tax.py"]},
    )

    patch = "*** Begin Patch\n*** Update File: app.py\n@@\n-VALUE = 1\n+VALUE = 80\n*** End Patch\n"
    note = "Build the shop with `make 2>&1`."
    turns = [
        call("exec_command", {"cmd": "ls migrations"}),
        call("apply_patch", patch) | {"text": f"The generator was not run [m{fix}]."},
        call("remember", {"content": note}, namespace="mcp__hotcold"),
        {"text": "I moved the web server to port 80 in app.py."},
    ]
    first, after_error, *_ = agents.run("codex", "Move the web server to port 80", turns)
    assert [pin for pin in PINS if pin not in first] == []
    assert "Run the generator first" in after_error and "Run the generator first" not in first
    assert world.uses(fix) == 1
    world.cli("forget", *(f"m{number}" for number in pins), "--yes")

    change = {"file_path": "cart.py", "old_string": "1", "new_string": "9", "instruction": "Raise"}
    turns = [
        call("replace", change),
        call("mcp_hotcold_remember", {"content": "A cart expires after nine days."}),
        {"text": "I raised the cart limit to nine items in cart.py."},
    ]
    first, *_ = agents.run("gemini", "Raise the cart limit to nine items", turns)
    assert "Move the web server to port 80" in first and "Left uncommitted: app.py" in first
    assert "`make 2&gt;&1`" in first and "&gt; stand for" in first and "&lt;hotcold" not in first
    assert "mcp_hotcold_recall" in first and "mcp_hotcold_forget" not in first

    change = {"filePath": str(world.project / "tax.py"), "oldString": "1", "newString": "20"}
    turns = [
        call("read", {"filePath": change["filePath"]}),
        call("edit", change),
        call("bash", {"command": "ls migrations", "description": "List"}),
        call("hotcold_remember", {"content": "Tax is rounded for each line of an invoice."})
        | {"text": f"The generator again [m{fix}]."},
        {"text": "I set the sales tax to twenty percent in tax.py."},
    ]
    first, after_read, *_ = agents.run("opencode", "Set the sales levy to twenty percent", turns)
    assert "Raise the cart limit to nine items" in first and "Left uncommitted: cart.py" in first
    assert first.count("A cart expires after nine days.") == first.count(note) == 1
    assert "Rates stay out of code" in after_read and "Rates stay out of code" not in first
    assert world.uses(fix) == 2

    change = {"path": str(world.project / "post.py"), "old_str": "1", "new_str": "5"}
    turns = [
        call("bash", {"command": "ls migrations", "description": "List"}),
        call("edit", change),
        {"text": f"I raised the postage to five euros in post.py, without the generator [m{fix}]."},
    ]
    first, *_ = agents.run("copilot", "Raise the postage to five euros", turns)
    assert "Set the sales levy to twenty percent" in first and "Left uncommitted: tax.py" in first
    assert first.count("Tax is rounded for each line") == 1

    run = drive(world, scratch_home, program("claude"), "Hello.", [{"text": "Hello."}])
    (first,) = (json.dumps(r["body"]) for r in run["requests"] if r["turn"] is not None)
    assert "Raise the postage to five euros" in first and "Left uncommitted: post.py" in first
    assert first.count("Tax is rounded for each line") == 1
    # Only now, since Copilot may write its last lines after its last hook.
    assert world.uses(fix) == 3

    # What the hooks have read is not read again, and another store learns it from the files.
    assert world.json("backfill")["memories"] == 0
    elsewhere = {"HOTCOLD_HOME": str(world.folder / "other"), "HOTCOLD_TREAT_SCRIPTS_AS_USER": "1"}
    assert world.json("backfill", env=elsewhere)["read"] == 5
    found = world.cli("recall", "web server port, cart limit", env=elsewhere)
    assert "port 80 in app.py" in found and "nine items in cart.py" in found
