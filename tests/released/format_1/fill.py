"""Uses every part of the store a little. `make.py` runs it against the release's own code."""

import os
import shutil
import sys
from pathlib import Path

from hotcold.service import deferred, editing, episodes, forget, graph, switches

from hotcold.store.jobs import Job, Spending
from tests.support import World


def notes(world):
    pinned = world.save("Prices are stored in cents", memory_type="decision", pin=True)
    world.save("Prefer tabs to spaces", memory_type="preference")
    old = world.save("The staging port is 6543", tags=["staging", "部署"], files=["deploy.py"])
    new = world.save("The staging port is 7654", supersedes=old, importance=5)
    pattern = world.save("Handlers return early", memory_type="pattern")
    fix = world.save("The flaky upload test needed a longer timeout", memory_type="bugfix")
    (manual,) = world.load({"content": "See the runbook", "memory_type": "reference", "ref": 7})
    ws = world.ws()
    editing.update(ws, pattern, content="Handlers return early, and never raise")
    editing.rate(ws, fix, "useful", "It saved an hour")
    editing.promote(ws, manual)
    editing.demote(ws, pattern)
    graph.link(ws, fix, new, "depends_on")
    deferred.add(ws, "Add jitter to the retries")
    deferred.close(ws, deferred.add(ws, "Mend the upload test").id, memory_id=fix)
    deferred.drop(ws, deferred.add(ws, "Rewrite the cart").id, "Not worth it")
    world.cli("remember", "Review migrations first", "--scope=agent", env={"HOTCOLD_AGENT": "ci"})
    world.cli("remember", "Posts are in Markdown", "--project", "blog")
    switches.set_mode(world.ws(project="blog"), "off")
    (world.project / "README.md").write_text(
        "# Shop\n\n## Building\n\nRun `make build` to compile the shop, and `make test` after it.\n"
    )
    world.cli("bootstrap")
    return pinned


def work(world, branch, prompt, path, reply, *, ended=True):
    world.branch(branch)
    session = world.session(real=True)
    session.start()
    session.submit(prompt)
    session.tool("Bash", "Exit code 1\nKeyError: 'sku'", failed=True, command="pytest")
    session.tool("Edit", file_path=str(world.project / path), old_string="a", new_string="b")
    session.tool("Bash", "3 passed", command="pytest")
    session.reply(reply)
    session.stop()
    if ended:
        session.fire("SessionEnd")


def turns(world, pinned):
    """One captured turn is hot only by being reused, and one is really cited."""
    said = "The warehouse ledger reconciles pallets nightly through the zephyr conveyor manifest."
    work(world, "main", "Explain how the warehouse stock gets counted", "stock.py", said)
    asked = "The invoice exporter must round half to even before it totals the quarterly tax"
    work(world, "invoices", asked, "invoice.py", "It rounds that way now.")
    reused = world.find("zephyr conveyor", memory_type="conversation")[0]
    cited = world.find("invoice exporter", memory_type="conversation")[0]
    world.branch("main")
    for _ in range(4):
        session = world.session(real=True)
        session.start()
        session.prompt("Go on")
        found = f"[m{reused}] {said}\n[m{cited}] {asked}"
        session.tool("mcp__hotcold__recall", found, query="stock")
        session.reply(f"{said}\nTotals are rounded as agreed [m{cited}], in cents [m{pinned}].")
        session.stop()
    assert {reused, cited} <= set(world.hot())
    assert "reused" in world.kinds(reused) and "cited" not in world.kinds(reused)
    assert "cited" in world.kinds(cited)
    print(f"m{reused} is reused, and m{cited} is cited")


def the_rest(world, pinned):
    episodes.start(world.ws(), "Plan the spring sale")
    episodes.close(world.ws(), outcome="Ten per cent off")
    request = "Make the basket remember its coupons between visits"
    work(world, "coupons", request, "basket.py", "Coupons are kept now.", ended=False)
    for _ in range(2):
        world.cli("token", "create")
    world.cli("token", "revoke", "t1")
    forget.forget(world.ws(), world.save("Its id is never given again"))
    # What a model or a provider would have left.
    store, ws = world.home.store, world.ws()
    store.embeddings.pending("tiny", ws.scope_ids(), 1)
    with store.write():
        store.embeddings.save("tiny", pinned, [b"\x01\x00\x7f\xff"])
        store.jobs.add(Job("episode", ws.project_id(), ws.now, episodes.find(ws)[-1].memory_id))
        store.jobs.spend(Spending("2026-01-02", "extraction", 1, 900, 40))


def main(target):
    world = World(Path.home(), Path.home() / ".hotcold")
    os.chdir(world.project)
    pinned = notes(world)
    turns(world, pinned)
    the_rest(world, pinned)
    target.with_suffix(".jsonl").write_text(world.cli("export"), encoding="utf-8")
    shared = world.home.shared
    world.home.close()
    if not shared:
        shutil.copyfile(world.path / "hotcold.db", target.with_suffix(".db"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
