"""Files under `.hotcold/notes/` as people write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold.core import fields
from hotcold.core.model import Memory
from hotcold.notes.sharing import following, note_file, notes_folder
from hotcold.notes.sharing.note_file import NoteFile
from tests.support import files_holding

CLEAN = "---\ntype: decision\ntags: [money, no]\n---\nPrices are in cents.\n"


@pytest.fixture
def folder(world):
    (path := world.project / ".hotcold/notes").mkdir(parents=True)
    return path


def read(world):
    problems = following.follow(world.ws())
    return [hit.memory for hit in world.search("", limit=1000).hits], problems


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        b"\n" + CLEAN.replace("\n", "  \n").encode(),
        CLEAN.replace("[money, no]", "money, no").replace("type", "Type").encode(),
        CLEAN.replace("tags", "pinned: true\nscope: global\ntags").encode(),
    ],
)
def test_a_file_as_people_save_it_is_read_as_a_clean_one(world, folder, saved):
    (folder / "prices.md").write_bytes(saved)
    (note,), problems = read(world)
    found = (note.content, note.memory_type, note.tags, note.pinned, note.scope, problems)
    assert found == ("Prices are in cents.", "decision", ("money", "no"), False, "project", [])


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"---\ntype: decision\nText", "no closing ---"),
        (b"---\ntags: [a\n---\nText", "not valid YAML"),
        (b"---\ntype: rumour\n---\nText", "rumour"),
        (b"---\ntags: {a: b}\n---\nText", "tags"),
        (b"---\ndate: 01/02/2024\n---\nText", "date"),
        (b"---\ntype: decision\n---\n", "no text"),
        ("Text".encode("utf-16"), "not UTF-8"),
        (b"x" * (notes_folder.MAX_BYTES + 1), "16,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_the_rest_are_read(world, folder, saved, cause):
    (folder / "bad.md").write_bytes(saved)
    (folder / "plain.md").write_text("No front matter at all")
    (folder / "README.md").write_text("About this folder")
    (note,), (problem,) = read(world)
    assert note.content == "No front matter at all" and "bad.md" in problem and cause in problem


def test_no_link_is_followed_to_read_or_to_write(world, folder):
    (outside := world.folder / "outside").mkdir()
    (outside / "diary.md").write_text("Quokka")
    (folder / "link.md").symlink_to(outside / "diary.md")
    assert "links are not followed" in read(world)[1][0]
    (folder / "link.md").unlink()
    folder.rmdir()
    folder.symlink_to(outside)
    notes, (problem,) = read(world)
    assert notes == [] and "links are not followed" in problem
    assert "links are not followed" in world.cli("share", world.save("Ports"), status=1)
    assert len(list(outside.iterdir())) == 1 and files_holding(world.path, "quokka") == []


def test_only_so_many_are_read_and_a_hook_out_of_time_leaves_the_rest_for_the_next(world, folder):
    for number in range(notes_folder.MAX_FILES + 1):
        (folder / f"{number:03}.md").write_text(f"Shelf {number} holds returns")
    following.follow(world.ws(), until=0)
    assert 0 < len(world.find("", limit=1000)) < notes_folder.MAX_FILES
    notes, (problem,) = read(world)
    assert len(notes) == notes_folder.MAX_FILES and "501 notes" in problem


def test_a_renamed_or_retagged_file_is_the_same_note(world, folder):
    (folder / "a.md").write_text(CLEAN)
    (before,), _ = read(world)
    (folder / "a.md").unlink()
    (folder / "b.md").write_text(CLEAN.replace("money", "billing"))
    (after,), _ = read(world)
    assert (after.id, after.shared_as, after.tags) == (before.id, "b.md", ("billing", "no"))


def test_a_secret_in_a_file_is_not_stored(world, folder):
    (folder / "a.md").write_text("Log in with password=Zq8vLm2x9TfW4k")
    assert len(read(world)[0]) == 1 and files_holding(world.path, "Zq8vLm2x9TfW4k") == []


words = st.text(st.sampled_from("ab -:#[]{}'\"*&!|>%@`1.中é"), min_size=1, max_size=12)


@given(st.lists(st.sampled_from(["---", "", "a: b", "# 中", "..."]) | words), st.lists(words))
def test_a_note_is_read_back_as_it_was_written(lines, tags):
    content = fields.content("\n".join([*lines, "End"]))
    note = Memory(content, tags=fields.tags(tags), created_at=86_400.0, uid="u")
    back = note_file.parse(note_file.render(NoteFile(note)), now=1e9).note
    assert (back.content, back.tags) == (note.content, note.tags)
