"""`hotcold share` says how each note stands to its file."""

import pytest

from tests.support import make_repository

FACT = "Invoices are archived every night"


@pytest.fixture
def file(world):
    make_repository(world.project)
    world.cli("share", world.save(FACT))
    return next((world.project / ".hotcold" / "notes").iterdir())


def states(world):
    return {note["id"]: note["file_state"] for note in world.json("share")["notes"]}


@pytest.mark.parametrize(
    "change", [["Invoices are archived every hour"], ["--guard", '{"command": "rm"}'], ["-t", "x"]]
)
def test_an_edit_is_out_of_date_until_it_is_shared(world, file, change):
    before = file.read_text()
    world.cli("edit", 1, *change)
    assert "Out of date" in world.cli("share") and "hotcold share m1" in world.cli("share")
    world.cli("share", 1)
    assert states(world) == {"m1": ""} and file.read_text() != before


def test_a_pull_does_not_hide_an_unsent_edit(world, file):
    world.cli("edit", 1, "Invoices are archived every hour")
    file.write_text(theirs := "Invoices are archived every week\n")
    assert states(world) == {"m1": "out of date", "m2": "waits for your approval"}
    assert "every hour" in world.block()
    world.cli("unshare", 1)
    assert file.read_text() == theirs and "every hour" in world.block()


@pytest.mark.sqlite_only
def test_an_edit_that_was_taken_back_is_not_unsent(world, file):
    world.cli("edit", 1, "Invoices are archived every hour")
    world.cli("edit", 1, FACT)
    file.unlink()
    assert states(world) == {"m1": "hidden here"} and FACT not in world.block()


def test_a_superseded_or_rejected_note_is_listed_while_its_file_goes_to_the_team(world, file):
    world.save("Invoices are archived weekly", supersedes=1)
    file.with_name("tabs.md").write_text("Indent with tabs\n")
    world.cli("share")
    world.cli("reject", 3)
    assert states(world) == {"m1": "superseded", "m3": "rejected"}
    assert "`hotcold share m2` passes the correction on" in world.cli("share")
    world.cli("unshare", 1, 3)
    assert list(file.parent.iterdir()) == []


@pytest.mark.parametrize("approved", [False, True])
def test_a_file_that_comes_back_after_unshare_is_recalled_once(world, file, approved):
    (theirs := file.with_name("tabs.md")).write_text("Indent with tabs\n")
    world.cli(*(["approve", 2] if approved else ["share"]))
    world.cli("unshare", 2)
    assert not theirs.exists()
    theirs.write_text("Indent with tabs\n")
    assert "tabs.md" in world.cli("share") and world.find("tabs") == [2]


def test_review_shows_the_text_that_a_changed_file_replaces(world, file):
    for often in ("hour", "week"):
        file.write_text(f"Invoices are archived every {often}\n")
        listed = world.cli("review")
    assert f"It replaces m1: {FACT}" in listed and "every hour" not in listed
