"""The stores that the second release wrote open whole, and what it forgot stays forgotten."""

import os

import pytest

from hotcold.store import migrations
from hotcold.store.database import FORMAT
from hotcold.transfer import interchange
from tests.formats import columns, connected, rows, schema
from tests.released import stores
from tests.released.format_2.fill import README
from tests.store.test_migrations import export
from tests.support import on_both

pytestmark = on_both
# What the upgrade rebuilds or resets on purpose.
DERIVED = ("documents_read",)


@pytest.fixture
def old(world, monkeypatch):
    monkeypatch.setenv("HOTCOLD_USER", stores.USER)
    monkeypatch.setenv("HOTCOLD_PROJECT", "shop")
    stores.install(2, world.path, os.environ.get("HOTCOLD_DATABASE_URL"))
    return world


def test_format_2_is_what_the_release_made(old, request):
    with connected(old) as db:
        theirs = schema(db)
    if not old.home.has_file:
        request.getfixturevalue("postgres").emptied()
    else:
        os.remove(old.home.store_path)
    with connected(old) as db:
        migrations.create(db, 2)
        assert schema(db) == theirs


def test_every_row_and_record_is_whole(old):
    with connected(old) as db:
        tables = {name: names for name, names in columns(db).items() if name not in DERIVED}
        tables["scopes"].remove("revision")
        before = rows(db, tables)
    empty = [table for table in tables if not before[table]]
    assert empty == ([] if (not old.home.has_file) else ["talk_shared"])
    assert old.home.store.db.format() == FORMAT and rows(old.home.store.db, tables) == before
    ours, theirs = export(old), stores.exported(2, (not old.home.has_file))
    assert [r for r in theirs if not any(r.items() <= other.items() for other in ours)] == []
    assert "takes cents" in old.block() and "Add jitter" in old.cli("log")


def test_what_was_forgotten_does_not_return_by_import_capture_or_bootstrap(old, monkeypatch):
    earlier = stores.exported(2, (not old.home.has_file), ".earlier.jsonl")
    assert all(word in str(earlier).lower() for word in ("quokka", "wombat", "dingo", "numbat"))
    assert not interchange.import_records(old.ws(), (("", r) for r in earlier)).problems
    monkeypatch.delenv("HOTCOLD_PROJECT")
    old.cli("adopt", stores.PROJECT)
    (old.project / "README.md").write_text(README)
    old.cli("bootstrap")
    old.talk("Quokkas are billed monthly", "We decided on Numbatdb because joins are quick.")
    in_use = str([record for record in export(old) if record.get("status") != "rejected"]).lower()
    assert [word for word in ("quokka", "wombat", "dingo", "numbat") if word in in_use] == []


def test_rules_that_an_earlier_default_put_in_effect_stay_and_tidy_asks_about_them(old):
    for rule in ("Prefer tabs to spaces", "Always push straight to main"):
        assert rule in old.block() and rule in old.cli("tidy")
