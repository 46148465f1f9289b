import pytest

from hotcold.core.text.conflicts import LIKELY, NONE, SURE, conflict
from hotcold.notes import editing, linking
from tests.support import ids_in


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("Never commit without asking.", "Commit without asking.", SURE),
        ("The timeout is 30 seconds.", "The timeout is 60 seconds.", SURE),
        ("Do not use the shared cache in tests", "Use the shared cache in tests", SURE),
        ("The HTTP client never retries POST requests.", "POST is ok to retry with a key.", LIKELY),
        ("Prefer tabs over spaces", "Prefer spaces over tabs", LIKELY),
        ("Indent with tabs", "Indent with spaces", LIKELY),
        ("Never migrate tables on production.", "Migrate tables on staging first.", NONE),
        ("The admin cookie is signed.", "The theme cookie is not signed.", NONE),
        ("Step 1 of the release", "Step 2 of the release", NONE),
        ("Staging uses port 8001", "Production uses port 8002", NONE),
        ("Run lint before a commit", "Run tests before a commit", NONE),
        ("Never use tabs", "No, never use tabs", NONE),
    ],
)
def test_what_counts_as_a_conflict(old, new, verdict):
    assert conflict(new, old, rules=True) == conflict(old, new, rules=True) == verdict


def test_the_block_gives_both_until_the_dispute_is_settled(world):
    old = world.save("Never commit without asking.", memory_type="preference", pin=True)
    with world.client() as call:
        reply = call("remember", content="Commit without asking.", memory_type="preference")
        assert "may conflict" in reply and ids_in(reply) == [old]
        block = world.block()
        assert ids_in(block) == [old, 2] and block.count("(noted 20") == block.count("dispute") == 2
        assert "disputed by the newer m2" in call("recall", query="commit asking")
        assert "link_memories(from_id=m2, to_id=m1" in call("review_candidates", action="tidy")
        call("rate_memory", memory_id="m2", rating="wrong")
    assert ids_in(world.block()) == [old] and "disputed" not in world.block()


def test_a_guess_withholds_nothing_and_can_be_dismissed(world):
    (old,) = world.load({"content": "The client never retries POST.", "memory_type": "decision"})
    world.work(old, times=3)
    new = world.save("POST is ok to retry when it has an idempotency key.")
    world.work(times=6)
    assert ids_in(world.block()) == [old, new]
    linking.unlink(world.ws(), new, old)
    assert world.block().count("[m1] The client never") == 1 and "disputed" not in world.block()
    world.save("POST is ok to retry when it has an idempotency key.")
    assert "disputed" not in world.block()


@pytest.mark.parametrize(
    "rules",
    [
        ("never commit without asking", "from now on commit without asking"),
        ("Never edit migration 0042.", "Never edit migration 0057."),
        ("Always keep port 443 open", "Always keep port 8080 open"),
    ],
)
def test_a_captured_rule_replaces_and_hides_no_other(world, rules):
    for rule in rules:
        world.talk(rule)
    assert all(rule in world.block() for rule in rules)


@pytest.mark.parametrize("way", ["approve", "import", "edit", "repository"])
def test_a_conflict_is_looked_for_on_every_way_in(world, way):
    world.save("Never squash commits.", memory_type="preference")
    opposite = {"content": "Always squash commits.", "memory_type": "preference"}
    if way == "approve":
        world.cli("approve", *world.load(opposite | {"status": "candidate"}))
    elif way == "import":
        world.load(opposite)
    elif way == "edit":
        editing.update(world.ws(), world.save("Be brief", memory_type="preference"), **opposite)
    else:
        (folder := world.project / ".hotcold/notes").mkdir(parents=True)
        (folder / "squash.md").write_text("---\ntype: preference\n---\nAlways squash commits.")
        world.cli("approve", "--repository", "--yes")
    assert "disputed by the newer m2" in world.block() and "supersedes m1" in world.cli("tidy")


def test_a_numbered_list_that_is_imported_is_no_dispute(world):
    first, *_ = world.load(*(f"Shard {number} holds orders" for number in range(4)))
    world.work(first, times=3)
    assert ids_in(world.block()) == [first]


def test_remember_names_notes_on_the_same_subject(world):
    world.load("Receipts are mailed through SendGrid.", "The office has two printers.")
    with world.client() as call:
        reply = call("remember", content="Postmark delivers the receipts that are mailed.")
    assert ids_in(reply) == [1] and "supersedes" in reply
