"""Deferred work, the learning log, and learning from a project's documents."""

import json

import pytest

from hotcold import NotFoundError
from hotcold.documents import mirror, sections
from hotcold.history import episodes
from hotcold.notes import deferred
from tests.support import World, ids_in
from tests.transfer.test_interchange import exported, load

README = """# Shop

An online shop for spare bicycle parts.

## Deploying

Releases go out through the canary cluster first.

```sh
# not a heading
make release
```

Testing
-------

Integration tests need a local Redis on port 6380.
"""


def test_deferred_work_shows_at_the_start_until_it_is_settled(world):
    with world.client() as call:
        for title in ("Add jitter", "Drop IE support", "Add jitter"):
            call("deferred_work", action="add", text=title)
        assert "Deferred d1: Add jitter\nDeferred d2: Drop IE" in world.session().start()
        assert "reason" in call("deferred_work", failing=True, action="drop", id="d2")
        call("deferred_work", action="drop", id="d2", text="Nobody uses it")
        assert "It closes d1." in call("remember", content="Jitter is 20%", closes=["d1"])
        assert call("deferred_work") == "Nothing is deferred." and "Deferred" not in world.block()
    done, dropped = world.json("defer", "list", "--all")
    assert (done["memory_id"], dropped["status"], dropped["reason"]) == (
        1,
        "dropped",
        "Nobody uses it",
    )


def test_closing_and_saving_succeed_or_fail_together(world):
    deferred.add(world.ws(), "Add jitter")
    with pytest.raises(NotFoundError, match="d9"):
        world.save("Jitter is 20%", closes="d1, d9")
    assert world.find("") == [] and len(deferred.listed(world.ws())) == 1


@pytest.mark.usefixtures("separate_stores")
def test_episodes_deferred_work_and_switches_travel_with_an_export(world, tmp_path):
    deferred.add(world.ws(), "Add jitter")
    episodes.start(world.ws(), "Reliability")
    other = World(tmp_path, tmp_path / "other")
    load(other, exported(world))
    world.save("Done", closes="d1")
    episodes.close(world.ws(), outcome="Shipped")
    world.cli("switch", "no-capture")
    assert load(other, exported(world)).skipped == 0 and exported(other) == exported(world)
    assert {"episode", "deferred", "switch"} <= {record.get("record") for record in exported(other)}


def test_recurring_lessons_become_a_skill(world, tmp_path):
    with world.client() as call:
        for table in ("orders", "users"):
            call(
                "learning_log",
                error=f'relation "{table}" <x> does not exist',
                lesson="Run alembic upgrade first",
            )
        call("learning_log", lesson="Screenshots need a display")
        assert sorted(ids_in(call("learning_log"))) == [1, 2]
        assert "hyphens" in call(
            "learning_log", failing=True, action="skill", ids=[1], name="../up"
        )
    arguments = (
        "lessons",
        "skill",
        "m1",
        "--name",
        "run-migrations",
        "--folder",
        tmp_path / "skills",
    )
    world.cli(*arguments)
    _, header, body = (tmp_path / "skills/run-migrations/SKILL.md").read_text().split("---\n")
    fields = {
        key: json.loads(value)
        for key, value in (line.split(": ", 1) for line in header.splitlines())
    }
    assert fields["name"] == "run-migrations" and "<" not in fields["description"]
    assert "orders" in body and "users" in body and "Screenshots" not in body
    assert "File exists" in world.cli(*arguments, status=1)


def test_sections():
    found = {sections.title(each): each for each in sections.cut("README.md", README)}
    assert list(found) == [
        "README.md > Shop",
        "README.md > Shop > Deploying",
        "README.md > Shop > Testing",
    ]
    assert "# not a heading\nmake release" in found["README.md > Shop > Deploying"]


def test_bootstrap_starts_cold_and_follows_the_files(world, tmp_path):
    (readme := world.project / "README.md").write_bytes(
        b"\xef\xbb\xbf" + README.replace("\n", "\r\n").encode()
    )
    (docs := world.project / "docs").mkdir()
    (docs / "latin.md").write_bytes(b"caf\xe9")
    (tmp_path / "outside.md").write_text("A private diary, kept outside the project.")
    (docs / "link.md").symlink_to(tmp_path / "outside.md")
    output = world.cli("bootstrap")
    assert "3 added" in output and "docs/latin.md was skipped: it is not UTF-8" in output
    assert world.find("redis port") == [3] and world.find("diary") == world.hot() == []

    readme.write_text(README.replace("6380", "7000").replace("## Deploying", "## Releasing"))
    world.session().start()
    assert "7000" in world.ws().require(3).content and world.find("releasing") == [2]
    assert mirror.learn(world.ws()).counts["unchanged"] == 3
    readme.unlink()
    readme.symlink_to(tmp_path / "outside.md")
    world.session().start()
    assert world.find("diary") == []


def test_what_the_host_loads_is_searchable_but_never_injected(world):
    (world.project / "CLAUDE.md").write_text("# Style\n\nInvoices are rounded half up per line.")
    with world.client() as call:
        call("bootstrap")
    assert world.session().submit("How are invoices rounded per line?") == ""
    world.work(1, times=3)
    assert world.find("invoices") == [1] and ids_in(world.block()) == []
