import io
import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold import InputError
from hotcold.core import model
from hotcold.core.times import parse_time
from hotcold.forgetting import forget
from hotcold.notes import editing, linking
from hotcold.transfer import interchange
from tests.support import World


def exported(world):
    return json.loads(json.dumps(list(interchange.export(world.ws()))))


def load(world, data, **options):
    if not isinstance(data, bytes):
        data = "".join(json.dumps(record) + "\n" for record in data).encode()
    return interchange.import_records(
        world.ws(), interchange.json_lines(io.BytesIO(data)), **options
    )


@pytest.fixture
def other(world, tmp_path):
    """A second machine, with the project in the same place."""
    return World(tmp_path, tmp_path / "other")


@pytest.mark.usefixtures("separate_stores")
def test_a_round_trip_loses_nothing(world, other):
    forget.forget(world.ws(), world.save("Gone"))
    old = world.save("Port 80\u2028", tags=["a"], files=["x.py"], pin=True)
    new = world.save("Port 81", supersedes=old)
    rule = world.save("Use tabs", memory_type="preference")
    editing.update(world.ws(), new, content="Port 82")
    linking.link(world.ws(), rule, new, "refines")
    editing.rate(world.ws(), rule, "useful", "kept")
    world.work(*world.load({"content": "Earned", "ref": 7}), times=3)
    text = world.cli("export")
    world.cli("import", "-", stdin=text.encode(), env={"HOTCOLD_HOME": str(other.path)})
    assert exported(other) == exported(world) and other.block() == world.block()
    records = [json.loads(line) for line in text.splitlines()]
    assert {r.get("record") for r in records} >= {None, "link", "ledger", "history", "usage"}
    assert all(("content" in record) != ("record" in record) for record in records)

    again = load(other, records)
    assert (again.imported, again.updated, again.records.total(), again.skipped) == (0, 0, 0, 0)


@pytest.mark.usefixtures("separate_stores")
def test_two_machines_merge(world, other):
    shared = world.save("Shared note")
    world.work(shared)
    load(other, exported(world))
    world.save("Only here")
    other.save("Only there")
    editing.update(world.ws(), shared, content="Edited here")
    editing.update(other.ws(), shared, content="Edited there")
    other.work(shared, times=2)
    for _ in range(2):
        load(world, exported(other))
    assert world.ws().require(shared).content == "Edited there" and world.uses(shared) == 3
    assert "Edited here" in str(world.home.store.memories.history(shared))
    assert [world.ws().require(number).content for number in (2, 3)] == ["Only here", "Only there"]


_RECORD = st.fixed_dictionaries(
    {"content": st.text(min_size=1).map("x{}".format)},
    optional={
        "tags": st.lists(st.text(max_size=5), max_size=3),
        "memory_type": st.sampled_from(model.MEMORY_TYPES),
        "created_at": st.floats(1e9, 2e9).map(lambda moment: round(moment, 3)),
        "ref": st.text(max_size=4) | st.integers(0, 9),
        "author": st.text(max_size=4),
        "id": st.integers(1, 5),
        "pinned": st.booleans(),
    },
)


@given(st.lists(_RECORD, max_size=5))
def test_any_import_is_idempotent_and_exports_again_the_same(tmp_path_factory, records):
    folder = tmp_path_factory.mktemp("trip")
    first, second = World(folder, folder / "a"), World(folder, folder / "b")
    assert load(first, records).skipped == 0 and load(first, records).imported == 0
    load(second, exported(first))
    assert exported(second) == exported(first)
    first.home.close()
    second.home.close()


def test_refs_keep_memories_apart_and_verbatim(world):
    report = load(world, [{"content": "ok", "ref": ref} for ref in ("a", " a", 1, "1", "a")])
    assert (report.imported, report.unchanged) == (4, 1)
    assert [record["ref"] for record in exported(world)] == ["a", " a", 1, "1"]


def test_imported_text_starts_cold_except_pins_and_preferences(world):
    world.load(
        "Cold", {"content": "Pin", "pinned": "Yes"}, {"content": "Rule", "type": "preference"}
    )
    assert world.hot() == [2, 3]


def test_an_id_that_was_ever_used_is_not_given_again(world):
    forget.forget(world.ws(), world.save("Gone"))
    assert load(world, [{"content": "New", "id": "m1"}]).renumbered == 1 and world.find("") == [2]


@pytest.mark.usefixtures("separate_stores")
def test_a_file_as_people_save_it_reads_like_a_clean_one(world, other):
    clean = (
        b'{"content": "A", "memory_type": "bugfix", "tags": ["x", "y"], "importance": 4,'
        b' "created_at": "2024-05-31", "uid": "u"}\n'
    )
    messy = (
        b'\xef\xbb\xbf\r\n {"Content": "A", "Memory Type": "BugFix", "TAGS": "x, y", "uid": "u",'
        b' "importance": "4", "created_at": "May 31st, 2024", "author": ""} \r\n\r\n'
    )
    load(world, clean)
    load(other, messy)
    assert exported(world) == exported(other) != []


def test_bad_lines_are_named_and_the_rest_go_in(world, tmp_path):
    lines = [
        b'{"content": "Good", "colour": 1}',
        b"{oops",
        b'{"tags": []}',
        b'{"content": "x", "created_at": "01/02/2024"}',
        b'{"content": "caf\xe9"}',
        b'"' + b"x" * 3_000_000 + b'"',
        b'{"content": "Also good"}',
    ]
    (path := tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    output = world.cli("import", path, status=1)
    for part in (
        "Imported 2 memories; 5 skipped",
        "left out: colour",
        "line 2: The line is not one JSON",
        'line 3: The line has no "content"',
        "day first or month first",
        "line 5: The line is not UTF-8",
        "line 6: The line is over the limit",
    ):
        assert part in output
    with pytest.raises(InputError, match="UTF-16"):
        load(world, lines[0].decode().encode("utf-16"))


def test_a_dry_run_reports_the_same_and_changes_nothing(world):
    world.save("Here")
    records = [{"content": "Here"}, {"content": "New"}]
    preview = load(world, records, dry_run=True)
    assert world.find("") == [1] and preview == load(world, records)


@pytest.mark.parametrize(
    ("spelling", "meaning"),
    [
        ("2024-05-31T10:00:00Z", "2024-05-31T10:00+00:00"),
        ("2024-05-31 12:00:00.5+0200", "2024-05-31T10:00:00.5+00:00"),
        ("Fri, 31 May 2024 10:00:00 GMT", "2024-05-31T10:00+00:00"),
        (1717149600, "2024-05-31T10:00+00:00"),
        ("1717149600000", "2024-05-31T10:00+00:00"),
        ("5/31/2024 1:05 PM", "2024-05-31T13:05"),
        *((day, "2024-05-31") for day in ("2024/5/31", "31.05.2024", "31-May-2024", "20240531")),
    ],
)
def test_times(spelling, meaning):
    assert parse_time("time", spelling, 0) == datetime.fromisoformat(meaning).timestamp()


def test_owners_ids_and_secret_refs_keep_lines_apart(world):
    lines = [{"content": "Same", "id": 50}, {"content": "Same", "id": 51}]
    lines += [{"content": "Same", "ref": f"token={value}1234efgh"} for value in ("abcd", "wxyz")]
    lines += [{"content": "Private", "agent": "scout"}]
    assert (load(world, lines).imported, load(world, lines).imported) == (5, 0)
    assert world.find("private") == []
    with pytest.raises(InputError, match="JSON array"):
        load(world, json.dumps(lines, indent=1).encode())


def test_a_project_from_another_machine_can_be_mapped(world):
    line = b'{"content": "Moved", "project": "/elsewhere/store"}'
    world.cli("import", "-", "--map", "/elsewhere/store=.", stdin=line)
    assert world.find("moved") == [1]


@pytest.mark.usefixtures("separate_stores")
def test_a_merge_never_hides_both_versions_or_reopens_a_private_note(world, other):
    world.load("Port 80", "Port 81", {"content": "Plan", "scope": "global"})
    load(other, exported(world))
    linking.link(other.ws(), 2, 1, "supersedes")
    linking.link(world.ws(), 1, 2, "supersedes")
    editing.update(world.ws(agent="scout"), 3, scope="agent")
    ours, theirs = exported(world), exported(other)
    load(other, ours)
    load(world, theirs)
    assert world.find("") == other.find("") == [1]


def test_importing_again_keeps_a_restoration_and_a_pin_made_here(world):
    notes = [{"content": uid, "uid": uid, "source": "import:markdown"} for uid in ("old", "new")]
    link = {"record": "link", "from": "new", "relation": "supersedes", "to": "old"}
    load(world, [*notes, link])
    linking.unlink(world.ws(), 2, 1)
    editing.pin(world.ws(), 2)
    load(world, [notes[1] | {"content": "newer", "updated_at": "2999-01-01"}, link])
    assert sorted(world.find("")) == [1, 2] and world.hot() == [2]


def test_a_teammate_gets_only_the_notes_and_finds_them_in_her_clone(world, separate_stores):
    other = World(world.folder / "hers", world.folder / "other")
    for person, url in (
        (world, "git@git.example.com:a/shop"),
        (other, "https://git.example.com/a/shop.git"),
    ):
        (person.project / ".git/config").write_text(f'[remote "origin"]\nurl = {url}\n')
    (world.project / "README.md").write_text("# Shop\n\nRefunds are explained at some length here.")
    world.cli("bootstrap")
    world.talk("Why do refunds take so long to arrive?", "Refunds wait for the bank to settle.")
    world.save("Refunds bore me", scope="global")
    world.save("Refunds take five days", tags="money")
    world.save("Refunds need a reason", memory_type="decision")

    def texts(*options):
        lines = map(json.loads, world.cli("export", *options).splitlines())
        return [line["content"] for line in lines if "content" in line]

    assert texts("--notes") == ["Refunds take five days", "Refunds need a reason"]
    assert texts("--tag", "money") == ["Refunds take five days"]
    assert texts("--notes", "--scope", "global") == ["Refunds bore me"]
    assert "five days" not in world.cli("export", "--markdown", "--type", "decision")
    sent = world.cli("export", "--notes").encode()
    other.cli("import", "-", stdin=sent, env={"HOTCOLD_HOME": str(other.path)})
    assert len(other.find("refunds")) == 2 and b"so long" not in sent
    other.home.close()
