"""A project is its repository, wherever that is."""

import json
import shutil
import subprocess

import pytest
from mcp.types import ListRootsResult, Root

from tests.support import HOTCOLD, git, ids_in, make_repository

SAID = "The quokka importer must skip blank rows in the supplier feed"


def talk_in(world, folder):
    session = world.session(folder=folder)
    session.start()
    session.prompt(SAID, cwd=str(folder), sessionId=session.id)
    session.stop()
    return session


def is_captured(world):
    return "quokka" in world.cli("export")


@pytest.mark.parametrize("remote", [False, True])
def test_memory_and_switch_follow_a_move_and_a_newcomer_gets_neither(world, remote):
    make_repository(world.project)
    if remote:
        git(world.project, "remote", "add", "origin", "git@git.example.com:acme/shop.git")
    number = world.save("Prices are in cents")
    world.cli("switch", "no-capture")
    old, world.project = world.project, world.project.rename(world.folder / "storefront")
    old.mkdir()
    git(old, "init")
    assert "cents" not in world.session(folder=old).start()
    assert "capture are on" in world.cli("switch", cwd=old)
    talk_in(world, world.project)
    assert world.hot() == [number] and not is_captured(world)


def test_a_switch_covers_submodules_and_removed_worktrees(world):
    make_repository(world.project)
    (library := world.folder / "library").mkdir()
    make_repository(library)
    git(world.project, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor")
    git(world.project, "worktree", "add", tree := world.folder / "tree")
    world.cli("switch", "no-capture")
    talk_in(world, world.project / "vendor")
    unheard = world.session(folder=tree)
    unheard.prompt(SAID, cwd=str(tree), sessionId=unheard.id)
    git(world.project, "worktree", "remove", "--force", tree)
    world.cli("backfill", unheard.transcript)
    assert not is_captured(world)


def test_plain_folders_under_a_home_that_is_a_repository_stay_apart(world, scratch_home):
    make_repository(scratch_home)
    for name in ("taxes", "novel"):
        (scratch_home / name).mkdir()
    world.cli("remember", "The refund is due in May", cwd=scratch_home / "taxes")
    assert world.json("list", cwd=scratch_home / "novel") == []


@pytest.fixture
def two_windows(world):
    """Both have spoken to the hooks, the blog's last."""
    (blog := world.folder / "blog").mkdir()
    world.save("Prices are in cents")
    world.cli("remember", "Posts are Markdown", cwd=blog)
    for name, folder in (("a", world.project), ("b", blog)):
        event = {"hook_event_name": "sessionStart", "conversation_id": name}
        world.run_hook(event | {"workspace_roots": [str(folder)]}, "--host", "cursor")
    return blog


@pytest.mark.parametrize("told_by", ["variable", "roots"])
def test_a_server_takes_its_project_from_its_own_window(world, two_windows, told_by):
    async def roots(context):
        return ListRootsResult(roots=[Root(uri=world.project.as_uri())])

    env, options = {"HOTCOLD_CLIENT": "cursor"}, {"list_roots_callback": roots}
    if told_by == "variable":
        env, options = env | {"HOTCOLD_WORKSPACE": str(world.project)}, {}
    with world.client(stdio=True, env=env, **options) as call:
        assert ids_in(call("forget", whole_project=True)) == [1]
        call("forget", whole_project=True, confirm=True)
    assert [m["content"] for m in world.json("list", "--scope", "all")] == ["Posts are Markdown"]


def test_a_server_that_cannot_know_its_window_asks(world, two_windows):
    with world.client(stdio=True, env={"HOTCOLD_CLIENT": "cursor"}) as call:
        assert str(two_windows) in call("remember", content="Drafts are private", failing=True)
        assert "in blog" in call("remember", content="Drafts are private", project="blog")


def test_a_transcript_that_is_rewritten_larger_loses_no_turn(world):
    session = world.talk("Explain how the nightly importer deduplicates suppliers")
    session.transcript.unlink()
    words = ["alpaca", "badger", "camel", "dingo", "ermine", "ferret", "gecko", "heron"]
    for word in words:
        session.prompt(f"Explain how the {word} exporter batches invoices")
    session.stop()
    assert [word for word in words if not world.find(word)] == []


def test_a_session_that_could_write_nothing_is_caught_up(world):
    talk = world.session()
    talk.start()
    missed = world.session()
    missed.prompt(SAID, cwd=str(world.project), sessionId=missed.id)
    world.session().start()
    assert is_captured(world)


@pytest.mark.sqlite_only
@pytest.mark.skipif(not shutil.which("unshare"), reason="this needs Linux")
def test_a_read_only_home_can_be_searched_and_exported(world):
    world.save("Prices are in cents")
    world.home.close()
    script = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && exec "$@"'
    confined = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, world.path, HOTCOLD]
    assert "cents" in subprocess.check_output([*confined, "recall", "prices"], text=True)
    exported = subprocess.check_output([*confined, "export"], text=True)
    assert json.loads(exported.splitlines()[0])["content"] == "Prices are in cents"


def test_code_that_looks_like_ids_stays_as_it_is(world):
    number = world.save("Index it as grid[m1][m2]", memory_type="preference")
    world.cli("rules", number, "--append", "CLAUDE.md")
    with world.client() as call:
        assert "grid[m1][m2]" in call("get_memories", ids=[number])
    assert "grid[m1][m2]" in (world.project / "CLAUDE.md").read_text()
