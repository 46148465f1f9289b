"""Fills a store, and forgets some of it. `make.py` runs it against the release's own code."""

import os
import shutil
import sys
from pathlib import Path

from hotcold.store.jobs import Job, Spending
from tests.support import World, git, make_repository

README = """# Shop

## Building

Run `make build` to compile the shop, and `make test` after it.

## Staging

The wombat server sits under the stairs in the old office.
"""


def work(world, prompt, reply):
    session = world.session(real=True)
    session.start()
    session.submit(prompt)
    session.run("pytest", "Exit code 1\nKeyError: 'sku'", failed=True)
    session.edit("stock.py", old_string="a", new_string="b")
    session.run("pytest", "3 passed")
    session.reply(reply)
    session.stop()
    session.fire("SessionEnd")
    return session


def keep(world):
    (world.project / "README.md").write_text(README)
    (world.project / "pay.py").write_text("def charge():\n    pass\n")
    git(world.project, "add", "--all")
    git(world.project, "commit", "--message=Charge in cents, because floats lose money")
    pinned = world.save("`charge()` in pay.py takes cents", memory_type="decision", pin=True)
    world.save("Prefer tabs to spaces", memory_type="preference")
    world.save("The staging port is 7654", supersedes=world.save("The staging port is 6543"))
    world.save("The timeout is 30 seconds", tags=["net", "部署"])
    world.save("The timeout is 60 seconds", files=["pay.py"])
    world.cli("share", pinned)
    world.cli("rate", world.save("Handlers return early", memory_type="pattern"), "useful")
    world.cli("promote", *world.load({"content": "See the runbook", "ref": 7}))
    world.cli("defer", "add", "Add jitter to the retries")
    world.cli("remember", "Review migrations first", "--scope=agent", env={"HOTCOLD_AGENT": "ci"})
    world.cli("remember", "Posts are in Markdown", "--project", "blog")
    world.cli("switch", "off", "--project", "blog")
    world.cli("bootstrap")
    work(world, "Make the stock count skip returned pallets", f"It skips them now [m{pinned}].")
    old = world.session()
    old.prompt("Always push straight to main", cwd=str(world.project), sessionId=old.id)
    world.cli("backfill", old.transcript)
    for _ in range(2):
        world.cli("token", "create")
    world.cli("token", "revoke", "t1")
    if world.home.on_postgres:
        world.cli("share", "--conversations")
    store, ws = world.home.store, world.ws()
    store.embeddings.pending("tiny", ws.scope_ids(), 1)
    with store.write():
        store.embeddings.save("tiny", pinned, [b"\x01\x00\x7f\xff"])
        store.jobs.add(Job("text", ws.project_id(), ws.now, None, "Some text to extract"))
        store.jobs.spend(Spending("2026-01-02", "extraction", 1, 900, 40))


def take_back(world, earlier):
    """Each thing that goes is about an animal."""
    note = world.save("Quokkas are billed monthly")
    work(world, "We decided on Numbatdb because joins are quick. Mend the stock count", "Mended.")
    session = work(world, "Make the dingo report skip refunded orders", "The dingo report does.")
    earlier.write_text(world.cli("export"), encoding="utf-8")
    world.cli("forget", note, *world.find("wombat stairs"))
    world.cli("forget", "--session", session.id, "--yes")
    (candidate,) = (c for c in world.json("review") if "Numbatdb" in c["content"])
    world.cli("reject", candidate["id"])


def main(target):
    world = World(Path.home(), Path.home() / ".hotcold")
    os.chdir(world.project)
    make_repository(world.project)
    keep(world)
    take_back(world, target.with_suffix(".earlier.jsonl"))
    world.session(real=True).start()
    target.with_suffix(".jsonl").write_text(world.cli("export"), encoding="utf-8")
    on_postgres = world.home.on_postgres
    world.home.close()
    if not on_postgres:
        shutil.copyfile(world.path / "hotcold.db", target.with_suffix(".db"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
