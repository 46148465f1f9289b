"""Markdown notes and auto memory, as people and other tools write them."""

import json
import os
import re

import pytest

from hotcold.core.text import front_matter, markdown
from hotcold.store.formats import format_1_notes
from hotcold.transfer import interchange
from hotcold.transfer.peers import notes
from tests.transfer.test_peers import MAY, bring, write


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("title: VAT: two\ntags:\n  - a\n  - b", {"title": "VAT: two", "tags": ["a", "b"]}),
        (
            'title: "VAT"\nnote: `x`: y\ntags: [a]',
            {"title": "VAT", "note": "`x`: y", "tags": ["a"]},
        ),
        ("tags:\n\t- a\nglobs: *.ts, *.js", {"tags": ["a"], "globs": "*.ts, *.js"}),
        ("metadata:\n  type: user\n  why: a: b", {"type": "user", "why": "a: b"}),
        ("about: Use it: now\n  and later", {"about": "Use it: now and later"}),
        ("about: >\n  a: b\n  c\nx: @y", {"about": "a: b c\n", "x": "@y"}),
        ("tags:\n  - #a\n  - #b", {"tags": ["#a", "#b"]}),
    ],
)
def test_one_bad_line_of_front_matter_costs_no_other(typed, expected):
    assert front_matter.split(f"---\n{typed}\n---\nBody") == (expected, "Body")


def test_values_of_other_tools_become_tags(world, tmp_path):
    front = "scope: backend\nimportance: high\npinned: 2024\ndate: '{{now}}'\nproject: [a, b]"
    path = write(tmp_path / "notes/a.md", f"---\n{front}\ntags: #x #y\n---\nFree returns.")
    os.utime(path, (MAY, MAY))
    (note,) = bring(world, path, "markdown")[1].values()
    assert (note.project, note.created_at, note.pinned) == (str(world.project), MAY, False)
    assert " ".join(note.tags) == (
        "x y importance:high pinned:2024 project:a project:b scope:backend date:{{now}}"
    )


def test_a_files_name_is_its_title_where_it_adds_a_word(world, tmp_path):
    for name, said in {
        "Redis.md": "Port 6380.\n# Backups\nNightly.",
        "0007-use-postgres.md": "# Use Postgres\nFor the orders.",
        "README.md": "Start here.",
        "vat.md": "---\ntitle: Tax\n---\nAt checkout.",
        "db.mdc": "---\nglobs: **/*.sql,db/*\nalwaysApply: false\n---\nNo DB triggers.",
    }.items():
        write(tmp_path / "vault" / name, said)
    _, found, _ = bring(world, tmp_path / "vault", "markdown")
    assert set(found) == {
        "Redis\nPort 6380.",
        "Redis > Backups\nNightly.",
        "Use Postgres\nFor the orders.",
        "Start here.",
        "Tax\nAt checkout.",
        "No DB triggers.",
    }
    assert found["No DB triggers."].files == ("**/*.sql", "db/*")


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    "link",
    [
        "[[redis-hosts]]",
        "[[Redis Hosts|the hosts]]",
        "[[reference_cache_hosts.md]]",
        "[[cache-hosts#Ports]]",
        "[[ops/reference_cache_hosts]]",
        "[[Cluster]]",
        "[hosts](ops/reference_cache_hosts.md#ports)",
    ],
)
def test_a_link_finds_a_note_by_any_of_its_names(world, tmp_path, link, index):
    folder, said = tmp_path / "notes", f"See {link}, not `[[other]]` or [[gone]]."
    write(folder / "a.md", f"---\nname: a\n---\n{said}")
    write(folder / "other.md", "The other.")
    front = "name: redis-hosts\naliases: [cluster]"
    write(folder / "ops/reference_cache_hosts.md", f"---\n{front}\n---\nCache hosts reference.")
    if index:
        write(folder / "MEMORY.md", "- [A](a.md)\n")
    report, _, links = bring(world, folder, "claude-code" if index else "markdown")
    assert links == {(said, "relates_to", "Cache hosts reference.")}
    assert report.omitted == {"dangling link": 1}


@pytest.mark.sqlite_only  # A shared database lets no folder without a remote adopt a named project.
def test_auto_memory_goes_to_the_folder_that_it_is_from(world, tmp_path):
    (other := tmp_path / "pay/api").mkdir(parents=True)
    (mine := tmp_path / "pay-api").mkdir()
    slug = re.sub("[^A-Za-z0-9]", "-", str(mine))
    folder = tmp_path / "projects" / slug
    write(folder / "memory/a.md", "The retainer is due in spring.")
    assert f"hotcold adopt {slug[1:]}`" in world.cli("import", folder)
    assert "spring" not in world.cli("recall", "retainer", cwd=other)
    world.cli("adopt", slug[1:], cwd=mine)
    assert "spring" in world.cli("recall", "retainer", cwd=mine)

    write(folder / "s.jsonl", '{"type": "summary"}\n' + json.dumps({"cwd": str(mine)}))
    report = world.json("import", folder)
    assert (report["projects"], report["notices"]) == ([str(mine)], [])


@pytest.mark.parametrize(
    "said",
    [
        "# Ports\nSix.\n\nKeys\n----\nUnder the mat.",
        "# Ports\nSix.\n## Keys ##\nUnder the mat.",
        "# Ports\n<!--\n# Keys\nUnder the mat.\n-->",
        '---\ntitle: "Keys"\nabout: a: b\n---\nUnder the mat.',
        "Under the mat.",
    ],
)
@pytest.mark.parametrize("forgets", [False, True])
def test_what_the_release_imported_is_not_doubled_or_revived(
    world, tmp_path, monkeypatch, said, forgets
):
    def run():
        ws = world.ws()
        return interchange.import_records(ws, interchange.recognise(ws, path).items)

    path = write(tmp_path / "Office.md", said)
    with monkeypatch.context() as release:
        release.setattr(front_matter, "split", lambda text: ({}, text))
        release.setattr(markdown, "sections", format_1_notes.sections)
        release.setattr(notes, "titled", lambda file, content, *_: content)
        run()
    (number,) = world.find("mat")
    if forgets:
        world.cli("forget", number)
    assert run().imported == run().updated == 0
    assert world.find("mat") == ([] if forgets else [number])
    assert forgets or "title:" in said or number in world.find("office")


def test_one_folder_typed_two_ways_is_imported_once(world):
    write(world.project / "notes/a.md", "Ports\n=====\nSix.")
    assert world.json("import", "notes")["imported"] == 1
    assert world.json("import", world.project / "notes")["unchanged"] == 1
