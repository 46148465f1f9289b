"""The command line says what a newcomer needs to go on."""

import json
import subprocess

import pytest

from tests.support import HOTCOLD, git, make_repository


@pytest.mark.parametrize("options", [(), ("--notes",), ("--markdown",)])
def test_an_export_whose_reader_stops_early_ends_quietly(world, options):
    world.load(*(f"Parcel {number} is " + "heavy " * 200 for number in range(300)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([HOTCOLD, "export", *options], cwd=world.project, **pipes) as export:
        assert export.stdout.readline()
        export.stdout.close()
        assert export.stderr.read() == b""


@pytest.mark.sqlite_only
def test_an_export_names_a_remote_that_came_after_the_last_save(world):
    make_repository(world.project)
    world.save("Prices are in cents")
    git(world.project, "remote", "add", "origin", "https://git.example.com/acme/shop.git")
    first = json.loads(world.cli("export", "--notes").splitlines()[0])
    assert first["remote"] == "git.example.com/acme/shop"


def test_an_import_says_how_to_reach_a_project_whose_folder_is_not_here(world, tmp_path):
    line = {"content": "Prices are in cents", "project": str(tmp_path / "absent")}
    said = world.cli("import", "-", stdin=json.dumps(line).encode())
    assert f"`hotcold adopt {line['project']}`" in said
    world.cli("adopt", line["project"])
    assert world.find("cents") == [1]


def test_a_forgotten_notes_file_is_still_listed_as_shared(world):
    world.save("Prices are in cents")
    world.cli("share", "m1")
    assert "hidden" not in world.cli("share")
    world.cli("forget", "m1")
    assert "You have forgotten it" in world.cli("share")


def test_a_preview_counts_what_it_does_not_list(world):
    world.load(*(f"Parcel {number}" for number in range(13)))
    assert "And 3 more." in world.cli("forget", "--everything")


def test_a_captured_rule_is_listed_as_a_rule(world):
    world.talk("Always write docstrings in the imperative.", "Understood.")
    assert "(preference, " in world.cli("recall", "docstrings")
