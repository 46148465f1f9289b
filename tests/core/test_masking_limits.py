"""A mask is longer than a short secret. That must not put text past a limit, or go unsaid."""

import pytest

from hotcold.core import fields
from hotcold.core.errors import InputError
from hotcold.core.model import MAX_CONTENT, MAX_LABEL, Memory
from hotcold.core.text.redact import MASK, redact
from hotcold.notes import deferred
from hotcold.web import actions, forms

SECRET = "zq" + "7x"
LINE = f"password={SECRET} "


def filled(limit, times):
    return (LINE * times + "and so on " * limit)[: limit - 1] + "."


@pytest.mark.parametrize("times", [1, 3, 70])
def test_masks_shrink_to_fit_and_no_word_is_lost(times):
    for limit, check in (
        (MAX_CONTENT, fields.content),
        (MAX_LABEL, lambda v: fields.label("x", v)),
    ):
        given = filled(limit, times)
        kept = check(given)
        assert len(kept) <= limit and check(kept) == redact(kept) == kept
        assert kept.replace(MASK, "█") == given.replace(SECRET, "█")


def test_text_that_is_too_long_by_itself_is_still_refused():
    with pytest.raises(InputError, match="100,010 characters"):
        fields.content("a" * MAX_CONTENT + MASK)


def test_a_full_note_exports_and_imports(world):
    world.save(filled(MAX_CONTENT, 50), tags=[filled(MAX_LABEL, 5)])
    (exported,) = [line for line in world.cli("export").splitlines() if '"content"' in line]
    assert SECRET not in exported
    world.cli("import", "-", stdin=exported.encode())


def test_a_note_that_masks_once_took_past_the_limit_imports_again(world):
    ws, grown = world.ws(), redact(filled(MAX_CONTENT, 50))
    assert len(grown) > MAX_CONTENT
    with ws.store.write():
        old = Memory(
            grown, tags=(redact(filled(MAX_LABEL, 5)),), scope_id=ws.ensure_scope("project")
        )
        ws.store.memories.add([old._replace(created_at=ws.now, updated_at=ws.now)])
    exported = world.cli("export").encode()
    world.cli("import", "-", stdin=exported)
    assert len(world.json("list")) == 1
    elsewhere = {"HOTCOLD_HOME": str(world.path.parent / "other-home"), "HOTCOLD_DATABASE_URL": ""}
    world.cli("import", "-", stdin=exported, env=elsewhere)
    assert "and so on" in world.cli("export", env=elsewhere)


@pytest.mark.parametrize(
    ("action", "field"),
    [
        *(("remember", field) for field in ("content", "tags")),
        *(("edit", field) for field in ("content", "tags", "files")),
        ("supersede", "content"),
        ("approve", "content"),
        ("rate", "reason"),
        ("defer", "title"),
        ("drop", "reason"),
    ],
)
@pytest.mark.parametrize(
    ("typed", "times"), [(f"use {LINE}", 1), ("a <private>b</private>", 1), (" plain\r\n", 0)]
)
def test_each_form_says_once_that_it_masked(world, action, field, typed, times):
    world.load({"content": "Old", "status": "candidate" if action == "approve" else "active"})
    deferred.add(world.ws(), "Later")
    version = forms.version(world.ws().require(1))
    form = {"id": "1", "version": version, "content": "New", "rating": "wrong", field: typed}
    assert actions.perform(world.ws(), action, form).message.count("was removed") == times
