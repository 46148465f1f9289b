"""Learning from git history and installed skills, and promoting the main sections."""

import json

import pytest

from hotcold.documents import bootstrap, git_log
from hotcold.notes import editing
from tests.documents.test_documents import stored, write
from tests.support import World, files_holding, git, ids_in, make_repository, on_postgres

WHY = "Round each line\n\nThe tax office adds up rounded lines,\nand totals were a cent out."


def commit(world, message, *names, more=()):
    for name in names:
        write(world.project / name, f"{name}\n{message}\n")
    git(world.project, "add", "--all")
    git(world.project, "commit", "--allow-empty", "--message", message, *more)


@pytest.fixture
def shop(world):
    make_repository(world.project)
    commit(world, f"{WHY}\n\nSigned-off-by: dev <dev@example.com>", "src/vat.py")
    commit(world, "Fix a typo", "src/cart.py")
    return world


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Pin the driver because 3.1 leaks", True),
        ("Pin it\n\n- otherwise it leaks", True),
        ("固定版本\n\n新的驱动程序在每次重新连接时都会泄漏内存。", True),
        ("Add the cart\n\n- add the model and its tests\n  and a page for it all as well", False),
        ("Add it\n\nCo-authored-by: One Two <a@example.com>\nReviewed-by: A B C <b@c.d>", False),
        ("Add it\n\n🤖 Generated with [a tool](https://example.com) for all of us", False),
        ("fixup! Pin the driver because 3.1 leaks", False),
        ("", False),
        ("fix(db): stop the leak\n\n- close each cursor", True),
        ("Fix the leak\n\nFixes #12", False),
    ],
)
def test_which_commits_give_a_reason(message, kept):
    assert bool(git_log.reason(git_log.Commit("0", 0, "dev", message, ()))) == kept
    assert not git_log.reason(git_log.Commit("0", 0, "updater[bot]", message, ()))


def test_a_reason_is_found_by_its_file_even_after_a_rename(shop):
    git(shop.project, "mv", "src/vat.py", "src/täx rules.py")
    commit(shop, "Rename")
    commit(shop, "Reformat, since a.py was unreadable", "a.py", *(f"{n}.py" for n in range(40)))
    assert +bootstrap.run(shop.ws()).commits == {"added": 2}
    assert {content: m.files for content, m in stored(shop).items()} == {
        WHY.replace(",\n", ", ").replace("\n\n", "\n"): ("src/täx rules.py",),
        "Reformat, since a.py was unreadable": ("a.py",),
    }
    with shop.client() as call:
        answer = call("recall", query="why is src/täx rules.py like this?")
    assert ids_in(answer)[0] == 1 and f"(commit {shop.ws().require(1).ref[:9]}," in answer


def test_a_commit_is_never_shown_unasked(shop):
    bootstrap.run(shop.ws())
    shop.work(1, times=3)
    session = shop.session()
    assert "tax office" not in session.start() + session.submit("Why round each line for tax?")
    editing.pin(shop.ws(), 1)
    assert shop.hot() == [1]


def test_a_start_reads_new_commits_only_once_asked_to(shop):
    shop.session().start()
    assert stored(shop) == {}
    bootstrap.run(shop.ws())
    commit(shop, "Retry, because the gateway drops calls", "pay.py")
    shop.session().start()
    first = shop.ws().require(2)
    message = "Retry, because the gateway drops calls\n\nOnly on Mondays."
    commit(shop, message, more=["--amend"])
    shop.session().start()
    assert shop.find("mondays") == shop.find("gateway") == [2]
    assert shop.ws().require(2).ref != first.ref

    shop.cli("bootstrap", "--no-history")
    commit(shop, "Cache, because the feed is slow")
    shop.session().start()
    assert shop.find("feed") == []


def test_what_was_taken_back_stays_out_of_the_history(shop):
    commit(shop, "Move it, because of damp\n\nThe key is behind the boiler. The door sticks.")
    secret = "ghp_" + "a1B2" * 9
    commit(shop, f"Rotate {secret} because it leaked")
    shop.cli("forget", shop.save("The key is behind the boiler."))
    bootstrap.run(shop.ws())
    assert shop.find("boiler") == [] and shop.find("door sticks")
    assert files_holding(shop.path, secret) == []
    shop.cli("forget", *shop.find("tax office"))
    editing.update(shop.ws(), shop.find("damp")[0], content="Moved because of rot.")
    git(shop.project, "rebase", "--root", "--force-rebase", "--signoff")
    shop.session().start()
    assert +bootstrap.run(shop.ws()).commits == {"left forgotten": 1, "unchanged": 2}
    assert shop.find("tax office damp") == []
    assert bootstrap.run(shop.ws(), forgotten_too=True).commits["added"] == 1


def test_a_partial_clone_fetches_nothing(shop, tmp_path):
    git(shop.project, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=tree:0", shop.project.as_uri(), "thin")
    packs = set((tmp_path / "thin/.git/objects/pack").iterdir())
    assert bootstrap.run(shop.ws(folder=str(tmp_path / "thin"))).commits["added"] == 1
    assert set((tmp_path / "thin/.git/objects/pack").iterdir()) == packs


@on_postgres
def test_a_commit_that_is_not_pushed_is_not_shown_to_a_teammate(shop, monkeypatch):
    git(shop.project, "remote", "add", "origin", "https://git.example/acme/shop")
    bootstrap.run(shop.ws())
    note = shop.save("The tax year ends in March.")
    monkeypatch.setenv("HOTCOLD_USER", "teammate")
    assert World(shop.folder, shop.path).find("tax") == [note]


def test_promoting_the_main_sections(world):
    write(world.project / "CLAUDE.md", "# Testing\nThe host loads this.")
    write(
        world.project / "README.md",
        "# Shop\nGarden tools.\n## Licence\nMIT.\n## Building\n`make`\n## Tests\n`make check`",
    )
    with world.client() as call:
        assert "Promoted m5: README.md > Shop > Tests" in call("bootstrap", promote=True)
    assert sorted(ids_in(world.session().start())) == [2, 4, 5]
    editing.demote(world.ws(), 4)
    assert list(world.json("bootstrap", "--promote")["promoted"]) == ["m2", "m5"]


def test_recall_finds_the_installed_skill_for_a_task(world, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(mine := tmp_path / "claude"))

    def describe(path, said):
        write(path, f"---\ndescription: {said}\n---\nA long body about llamas.")

    def install(version):
        plugins = {}
        for name, more in (("kit", {}), ("off", {}), ("theirs", {"projectPath": "/elsewhere"})):
            describe(mine / f"cache/{name}/{version}/skills/draw/SKILL.md", "Draws diagrams")
            plugins[f"{name}@m"] = [{"installPath": str(mine / f"cache/{name}/{version}"), **more}]
        write(mine / "plugins/installed_plugins.json", json.dumps({"plugins": plugins}))

    install(1)
    write(mine / "settings.json", '{"enabledPlugins": {"off@m": false}}')
    describe(pdf := mine / "skills/pdf/SKILL.md", "Fills in forms. Use when: a PDF is named")
    describe(world.project / ".claude/agents/auditor.md", "Reviews SQL migrations")
    write(world.project / ".claude/commands/git/ship.md", "# Tag and publish a release\nSteps.")
    write(world.project / ".gemini/commands/plan.toml", 'description = "Plans a sprint"')
    write(world.project / ".gemini/commands/bad.toml", "description = ")
    assert not bootstrap.run(world.ws()).skills
    assert "bad.toml was skipped" in world.cli("bootstrap", "--skills")
    assert {content: m.scope for content, m in stored(world).items()} == {
        "Skill pdf:\nFills in forms. Use when: a PDF is named": "global",
        "Skill kit:draw:\nDraws diagrams": "global",
        "Agent auditor:\nReviews SQL migrations": "project",
        "Command /git:ship:\nTag and publish a release": "project",
        "Command /plan:\nPlans a sprint": "project",
    }
    assert world.find("who can review this migration?")[0] == 3
    assert world.session().submit("Fill in the forms of this PDF") == ""

    install(2)
    pdf.unlink()
    world.cli("forget", 3)
    counts = bootstrap.run(world.ws(), with_skills=True).skills
    assert +counts == {"unchanged": 3, "retired": 1, "left forgotten": 1}
    assert "/kit/2/" in world.ws().require(2).files[0]


def test_a_submodule_sees_its_parents_notes_but_a_clone_does_not(world, tmp_path):
    make_repository(world.project)
    (library := tmp_path / "library").mkdir()
    make_repository(library)
    git(world.project, "-c", "protocol.file.allow=always", "submodule", "add", library, "v/my lib")
    git(world.project, "clone", library, "v/clone")
    inside, clone = world.project / "v/my lib", world.project / "v/clone"
    pin = world.save("Deploys go through the blue cluster.", pin=True)
    assert ids_in(world.session(folder=inside).start()) == [pin]
    assert ids_in(world.session(folder=clone).start()) == []
    session = world.session(folder=inside)
    session.start()
    session.reply(f"Deployed [m{pin}].")
    session.stop()
    assert world.uses(pin) == 1
    world.cli("remember", "The library is built with cmake.", cwd=inside)
    assert world.find("cmake") == []
    assert world.ws(folder=str(inside)).scope_ids("project") != world.ws().scope_ids("project")
    world.cli("switch", "off")
    assert "blue" not in world.session(folder=inside).start()
