import os

import pytest

from tests.support import context_of, git, ids_in, make_repository

CODE = "RATE = 3\n\n\ndef net_total(cart):\n    return sum(cart)\n\n\ndef other():\n    pass\n"
NOTE = "`net_total` leaves out the tax."


@pytest.fixture
def code(world):
    make_repository(world.project)
    (world.project / "src").mkdir()
    (file := world.project / "src" / "cart.py").write_text(CODE)
    commit(world)
    return file


def commit(world):
    git(world.project, "add", "--all")
    git(world.project, "commit", "--message=Change")


def entry(world):
    return next(line for line in world.session().start().splitlines() if line.startswith("[m1]"))


@pytest.mark.parametrize(
    ("changed", "mark"),
    [
        ("# A new header\n" + CODE.replace("pass", "return 1"), ""),
        (CODE.replace("sum(cart)", "sum(\n        cart,\n    )"), ""),
        (
            CODE.replace("sum(cart)", "sum(cart) * 1.2"),
            " (possibly stale: `net_total` has changed since)",
        ),
        (CODE.replace("net_total", "gross"), " (possibly stale: `net_total` is gone)"),
    ],
)
def test_a_note_is_marked_when_its_own_code_changes(world, code, changed, mark):
    world.save(NOTE)
    (saved,) = world.json("list")
    assert saved["anchors"][0][:2] == ["src/cart.py", "net_total"] and len(saved["at_commit"]) == 40
    assert entry(world) == f"[m1] {NOTE}"
    code.write_text(changed)
    assert entry(world) == f"[m1] {NOTE}{mark}"
    assert [item["kind"] for item in world.json("tidy")] == (["stale"] if mark else [])
    world.cli("rate", "m1", "confirmed")
    assert entry(world) == f"[m1] {NOTE}"


def test_named_lines_are_followed_up_and_down(world, code):
    world.save("The rate at src/cart.py:1 is per parcel.")
    code.write_text("import os\n" + CODE)
    assert "stale" not in entry(world)
    code.write_text(CODE.replace("= 3", "= 40"))
    assert "src/cart.py:1 has changed" in entry(world)


@pytest.mark.parametrize("committed", [False, True])
def test_git_mv_is_followed(world, code, committed):
    world.save(NOTE, files=["src/cart.py"], memory_type="decision")
    git(world.project, "mv", "src/cart.py", "src/basket.py")
    if committed:
        commit(world)
    session = world.session()
    assert "src/cart.py has moved to src/basket.py" in session.start()
    session.stop()
    given = {"file_path": str(world.project / "src" / "basket.py")}
    offer = context_of(world.session().fire("PostToolUse", tool_name="Read", tool_input=given))
    assert ids_in(offer) == [1] and "stale" not in offer


def test_another_branch_is_not_a_deletion_but_a_deletion_there_is(world, code):
    git(world.project, "switch", "--create", "tax")
    (world.project / "tax.py").write_text("def vat_rate():\n    return 20\n")
    world.save("`vat_rate` is per cent.", files=["tax.py"], pin=True)
    world.save(NOTE, pin=True)
    commit(world)
    git(world.project, "switch", "main")
    assert "stale" not in world.block()
    code.unlink()
    commit(world)
    assert world.block().count("stale") == 1 and "`net_total` is gone" in world.block()


def test_a_gone_file_stays_on_a_confirmed_note(world, code):
    world.save("Totals were rounded twice.", files=["src/cart.py"])
    code.unlink()
    assert "src/cart.py is gone" in entry(world)
    for _ in range(2):
        assert world.json("rate", "m1", "confirmed")["files"] == ["src/cart.py"]
        assert "stale" not in entry(world)


def test_a_tools_path_is_resolved_from_the_folder_it_works_in(world, code, monkeypatch):
    monkeypatch.chdir(code.parent)
    with world.client() as call:
        assert "stale" not in call("remember", content="Totals are net.", files=["cart.py"])
    assert world.json("show", "m1")["files"] == ["src/cart.py"]


def test_a_start_runs_no_git_for_what_was_checked_and_never_waits_for_it(world, code, monkeypatch):
    world.save(NOTE)
    code.write_text("")
    assert "is gone" in entry(world)
    (fake := world.folder / "bin" / "git").parent.mkdir()
    fake.write_text("#!/bin/sh\nexec sleep 600\n")
    fake.chmod(0o700)
    monkeypatch.setenv("PATH", f"{fake.parent}:{os.environ['PATH']}")
    assert "is gone" in entry(world)
    code.write_text("# Changed again\n")
    assert entry(world) == f"[m1] {NOTE}"


def test_anchors_survive_an_export(world, code):
    world.save(NOTE)
    exported = world.cli("export")
    world.cli("forget", "m1")
    world.cli("import", "-", "--include-forgotten", stdin=exported.encode())
    assert world.json("list")[0]["anchors"][0][1] == "net_total"
    bad = b'{"content": "x", "anchors": [["a", ":9-x", 1]]}'
    assert "anchors must be" in world.cli("import", "-", stdin=bad, status=1)
