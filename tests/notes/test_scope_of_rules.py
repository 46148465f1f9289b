import pytest

from hotcold.core.model import NOTE_TYPES
from hotcold.core.patterns import matches
from tests.support import context_of, ids_in


@pytest.fixture
def elsewhere(world):
    (folder := world.folder / "blog").mkdir()
    return lambda: world.session(folder=folder)


def touched(session, name):
    given = {"file_path": str(session.folder / name)}
    return ids_in(context_of(session.fire("PostToolUse", tool_name="Read", tool_input=given)))


def test_a_rule_said_in_two_projects_stays_in_each_and_tidy_offers_to_widen_it(world, elsewhere):
    world.talk("Always use pnpm")
    assert "pnpm" in world.block() and "pnpm" not in elsewhere().start()
    there = elsewhere()
    there.prompt("always use pnpm.")
    there.stop()
    rules = world.json("list", "--type", "preference", "--scope", "all")
    assert [rule["scope"] for rule in rules] == ["project"] * 2
    assert "hotcold edit m1 --scope global" in world.cli("tidy")


@pytest.mark.parametrize(
    ("rule", "is_global"),
    [
        ("Always answer in French", False),
        ("Never mention the layoffs in your answers", False),
        ("never add emoji in any of my projects", True),
    ],
)
def test_a_typed_rule_is_global_only_if_it_says_so(world, elsewhere, rule, is_global):
    session = world.session()
    session.prompt(rule)
    assert ("in every project" if is_global else "a rule here") in session.stop()
    assert session.stop() == "" and (rule in elsewhere().start()) == is_global


@pytest.mark.parametrize("memory_type", NOTE_TYPES)
def test_every_type_stays_in_its_project_by_every_way_in(world, memory_type):
    world.save("In this one use yarn", memory_type=memory_type)
    world.load({"content": "The hourly rate is 90", "memory_type": memory_type})
    assert [note["scope"] for note in world.json("list")] == ["project"] * 2


def test_a_rule_for_paths_arrives_with_those_files_only(world):
    (world.project / "db").mkdir()
    with world.client() as call:
        call("remember", content="Write a down step.", memory_type="preference", files=["db"])
    world.talk("When editing *.proto, never change field numbers")
    session = world.session()
    assert ids_in(session.start()) == [] and touched(session, "app.py") == []
    assert touched(session, "db/001/up.sql") == [1] and touched(session, "db/002.sql") == []
    assert touched(session, "api/cart.proto") == [2]
    assert "arrives with those files" in world.cli("why", "m1")


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("src/**/*.ts", "src/a.ts", True),
        ("src/**", "mysrc/a.ts", False),
        ("app/[id]/**", "app/[id]/page.tsx", True),
        ("*.sql", "db/a.sqlite", False),
        ("**/test.py", "src/latest.py", False),
        ("*.[ch]", "lib/a.c", True),
        ("!", "a.c", False),
    ],
)
def test_patterns(pattern, path, expected):
    assert matches([pattern], path) == expected


def test_a_note_moves_to_another_project_in_one_step(world):
    world.load({"content": "Posts are Markdown.", "project": "journal"}, "Drafts are private.")
    assert "Did you mean journal?" in world.cli(
        "edit", "m2", "--scope", "project", "-p", "jornal", status=1
    )
    assert "moved it to journal" in world.cli("edit", "m2", "--scope", "project", "-p", "journal")
    assert world.find("drafts") == [] and ids_in(
        world.cli("recall", "drafts", "-p", "journal")
    ) == [2]


def test_an_empty_recall_points_to_a_near_name_and_to_other_projects(world):
    world.load({"content": "Posts are written in Markdown.", "project": "journal"})
    with world.client() as call:
        reply = call("recall", query="posts markdown")
        assert "have matches: journal" in reply and "Markdown" not in reply
        assert "Did you mean journal?" in call("recall", query="x", project="journl")
        assert call("recall", query="football") == "No relevant memories found."
        world.cli("switch", "off", "-p", "journal")
        assert call("recall", query="posts markdown") == "No relevant memories found."
