"""Upgrades: of the stores that the release wrote, beside its servers, and under hooks."""

import json
import os
import subprocess
import threading
import time
from contextlib import closing

import pytest

from hotcold.core.errors import MigrationPendingError, StoreError
from hotcold.history import episodes
from hotcold.reports import health
from hotcold.store import database, migrations
from hotcold.store.database import FORMAT
from hotcold.transfer import interchange, repair, restoring
from hotcold.workspace.home import Home
from tests.formats import add_format, columns, connected, format_of, overwrite_page, rows, schema
from tests.released import stores
from tests.support import HOTCOLD, context_of, files_holding, ids_in, on_both, on_postgres

BRANCHES = {
    "Explain how the warehouse stock gets counted": "main",
    "The invoice exporter must round half to even before it totals the quarterly tax": "invoices",
    "Plan the spring sale": None,
    "Make the basket remember its coupons between visits": "coupons",
}
REUSED_TURN, CITED_TURN = 13, 16


@pytest.fixture
def old(world, monkeypatch):
    """The world, with the release's store, and seen from that store's project."""
    monkeypatch.setenv("HOTCOLD_USER", stores.USER)
    monkeypatch.setenv("HOTCOLD_PROJECT", "shop")
    stores.install(1, world.path, os.environ.get("HOTCOLD_DATABASE_URL"))
    return world


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The variables with which our programs run the release's code."""
    if not stores.unpack(1, folder := tmp_path_factory.mktemp("release")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this needs the git history")
    return {"PYTHONPATH": str(folder)}


def released_export(world):
    return stores.exported(1, (not world.home.has_file))


def export(world):
    return json.loads(json.dumps(list(interchange.export(world.ws()))))


def lost(world):
    """The records of the release's export that ours lacks, in any field that they had."""
    ours = export(world)
    return [
        record
        for record in released_export(world)
        if not any(record.items() <= other.items() for other in ours)
    ]


def branches(world):
    return {e.request or e.title: e.branch for e in episodes.find(world.ws())}


def copies(world):
    return [path.name.partition("Z-")[2] for path in world.path.glob("snapshots/*-format-*")]


def enlarge(world):
    """Past what a hook takes on, as a database in PostgreSQL always is."""
    with connected(world) as db:
        if not db.is_postgres:
            db.script("CREATE TABLE filler AS SELECT zeroblob(3000000); DROP TABLE filler")


def hook(world, name, **fields):
    """In this process, where a made-up format holds."""
    event = {"hook_event_name": name, "session_id": "s", "cwd": str(world.project), **fields}
    return world.answer(event)


def test_the_number_that_hooks_compare_is_that_of_the_steps():
    assert len(migrations.STEPS) == FORMAT


@on_both
def test_format_1_is_what_the_release_made_and_an_upgraded_store_is_like_a_new_one(old, request):
    def empty():
        old.home.close()
        if not old.home.has_file:
            request.getfixturevalue("postgres").emptied()
        else:
            os.remove(old.home.store_path)

    with connected(old) as db:
        theirs = schema(db)
    upgraded = schema(old.home.store.db)
    empty()
    with connected(old) as db:
        migrations.create(db, 1)
        assert schema(db) == theirs
    empty()
    assert schema(old.home.store.db) == upgraded != theirs


@on_both
def test_a_turn_that_the_release_made_hot_by_shared_words_is_cold_and_still_there(old):
    assert old.uses(REUSED_TURN) > 0 and REUSED_TURN not in ids_in(old.block())
    assert CITED_TURN in old.hot() and old.ws().require(REUSED_TURN).status == "active"


@on_postgres
def test_the_releases_talk_becomes_its_speakers_unless_a_teammate_has_pinned_it(old):
    with connected(old) as db:
        db.script(f"INSERT INTO pins (memory_id, owner) VALUES ({CITED_TURN}, 'two')")
        db.script("UPDATE scopes SET open = 1 WHERE name = 'shop'")
    with closing(Home(str(old.path), user="two")) as home:
        assert list(home.store.memories.get([4, REUSED_TURN, CITED_TURN])) == [4, CITED_TURN]
    assert len(old.ws().visible([REUSED_TURN, CITED_TURN])) == 2


@on_both
def test_the_releases_store_is_upgraded_with_every_record_whole(old):
    with connected(old) as db:
        tables = columns(db)
        before = rows(db, tables)
    assert [table for table in tables if not before[table]] == []
    store = old.home.store
    assert store.db.format() == FORMAT and rows(store.db, tables) == before
    assert {record.get("record") for record in released_export(old)} == {
        *(None, "clock", "session", "ledger", "history", "link", "usage"),
        *("episode", "deferred", "switch"),
    }
    assert lost(old) == [] and branches(old) == BRANCHES
    assert "reused" in old.kinds(REUSED_TURN) and "cited" not in old.kinds(REUSED_TURN)
    assert "cited" in old.kinds(CITED_TURN) and "Prices are stored in cents" in old.block()
    assert old.find("staging port")[0] == 4 and "written and searched" in health.examine(old.ws())
    assert [bool(token.revoked_at) for token in store.tokens.all()] == [True, False]
    assert store.embeddings.since("tiny", 0, 5)[0][3] == b"\x01\x00\x7f\xff"
    # The last id that the release gave is that of a forgotten memory.
    assert old.save("Next") == max(row[0] for row in before["memories"]) + 2
    assert copies(old) == ([] if (not old.home.has_file) else ["format-1.db"])


@on_both
def test_an_export_carries_branches_and_one_without_them_still_imports(old, monkeypatch):
    ours, theirs = export(old), released_export(old)
    monkeypatch.delenv("HOTCOLD_DATABASE_URL", raising=False)
    for name, records in (("ours", ours), ("theirs", theirs)):
        env = {"HOTCOLD_HOME": str(old.folder / name)}
        old.cli("import", "-", stdin="\n".join(map(json.dumps, records)).encode(), env=env)
        again = map(json.loads, old.cli("export", env=env).splitlines())
        found = {r["request"] or r["title"]: r["branch"] for r in again if "request" in r}
        assert found == (BRANCHES if name == "ours" else dict.fromkeys(BRANCHES))


def test_an_older_export_closes_an_episode_without_erasing_its_branch(old):
    (record,) = (r for r in released_export(old) if "request" in r and not r["closed_at"])
    old.load(record | {"closed_at": record["active_at"]})
    assert episodes.find(old.ws())[0].closed_at and branches(old) == BRANCHES


@on_both
def test_a_step_runs_python_and_commits_with_its_version_or_not_at_all(old, monkeypatch):
    def rebuild(store, progress):
        seen.append(len(store.scopes.all()))
        store.db.run("UPDATE memories SET content = 'Zebras graze' WHERE id = 1")
        store.rebuild_index(progress)
        if len(seen) == 1:
            raise ZeroDivisionError

    seen = []
    add_format(monkeypatch, "CREATE TABLE later (id integer)", rebuild)
    with connected(old) as db:
        before = schema(db), rows(db, columns(db))
    with pytest.raises(ZeroDivisionError):
        old.home.upgrade()
    with connected(old) as db:
        assert db.format() == 1 and (schema(db), rows(db, columns(db))) == before
    assert old.find("zebras") == [1] and format_of(old) == FORMAT + 1
    assert seen == [len(before[1]["scopes"])] * 2 and len(copies(old)) == (old.home.has_file)


@on_both
def test_everything_is_written_and_read_with_a_column_added_to_every_table(old, monkeypatch):
    with connected(old) as db:
        added = [f"ALTER TABLE {table} ADD COLUMN extra text" for table in columns(db)]
    add_format(monkeypatch, ";".join(added))
    assert lost(old) == []
    old.work(old.save("Ports are closed", supersedes=4, tags=["net"], pin=True))
    with closing(Home(str(old.path))) as other:
        assert other.store.index.is_sound()
    assert not interchange.import_records(old.ws(), (("", r) for r in export(old))).problems


@on_both
@pytest.mark.parametrize("durable", [True, False])
@pytest.mark.parametrize(("change", "reason"), [(1, "Upgrade hotcold"), (-1, "gone back")])
def test_a_write_is_refused_once_the_format_has_changed(world, durable, change, reason):
    world.save("Before")
    with connected(world) as db, db.write_any_format():
        db.set_format(FORMAT + change)
    with pytest.raises(StoreError, match=reason), world.home.store.write(durable=durable):
        pytest.fail("it was let in")
    with pytest.raises(StoreError, match=reason):
        world.save("After")
    assert world.home.store.db.column("SELECT content FROM memories") == ["Before"]


@on_both
def test_secrets_that_the_release_stored_are_masked_everywhere(world, release):
    notes = ['setPassword("Tr0ub4dor-kq93")', "docker login -u ci -p Zx81-plume-77q registry"]
    for note in notes:
        world.cli("remember", note, "--pin", env=release)
    world.cli("edit", "m1", f"{notes[0]} in the fixture", env=release)
    assert "Tr0ub4dor" in (exported := world.cli("export", env=release)) and "Zx81" in exported
    shown = world.block() + world.cli("export") + world.cli("share", "m1", "m2")
    assert "Tr0ub4dor" not in shown and "Zx81" not in shown and len(world.hot()) == 2
    assert [name for name in files_holding(world.path, "zx81") if "Z" not in name] == []
    assert "Upgrade hotcold" in world.cli("list", env=release, status=1)


@pytest.mark.sqlite_only
def test_the_release_can_go_back_to_the_snapshot(old, release):
    old.home.upgrade()
    old.home.close()
    (old.path / "hotcold.db").rename(old.folder / "aside.db")
    old.cli("restore", *old.path.glob("snapshots/*-format-1.db"), env=release)
    exported = old.cli("export", env=release).splitlines()
    assert list(map(json.loads, exported)) == released_export(old)


@pytest.mark.sqlite_only
def test_a_hook_upgrades_a_small_file_but_not_at_the_sessions_end(old):
    session = old.session(real=True)
    assert session.fire("SessionEnd") == {} and (format_of(old), copies(old)) == (1, [])
    output = session.fire("SessionStart")
    assert "Prices are stored in cents" in context_of(output) and "systemMessage" not in output
    assert (format_of(old), copies(old)) == (FORMAT, ["format-1.db"])


@on_both
def test_a_hook_makes_a_new_store(world):
    assert world.session(real=True).fire("SessionStart") == {} and format_of(world) == FORMAT


@on_both
def test_hooks_leave_a_large_store_alone_and_lose_nothing(old, release):
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(old.project)}
    block = context_of(old.run_hook(start, env=release))
    enlarge(old)
    session, unannounced = old.session(real=True), old.session(real=True)
    output = session.fire("SessionStart")
    assert context_of(output) == block != ""
    assert "waiting to be upgraded" in output["systemMessage"]
    assert session.submit("Explain why the staging gateway drops idle websockets") == ""
    unannounced.prompt("Explain how the nightly importer deduplicates suppliers")
    for event in ("SubagentStart", "Stop", "PreCompact", "SessionEnd"):
        assert unannounced.fire(event) == {}
    assert (format_of(old), copies(old)) == (1, [])

    done = subprocess.run([HOTCOLD, "status", "--json"], capture_output=True, text=True)
    assert json.loads(done.stdout) and f"from format 1 to {FORMAT}" in done.stderr
    for _ in range(2):  # Each start has only so much time for reading.
        assert "systemMessage" not in old.session(real=True).fire("SessionStart")
    assert len(old.find("idle websockets")) == len(old.find("deduplicates suppliers")) == 1


@pytest.mark.sqlite_only
def test_a_hook_gives_up_a_slow_upgrade_and_no_other_tries_again(old, monkeypatch):
    def endless(store, progress):
        attempts.append(1)
        store.db.rows("WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n")

    attempts = []
    add_format(monkeypatch, "", endless)
    for _ in range(3):
        assert hook(old, "UserPromptSubmit", prompt="Which port is staging on?") == {}
    assert "waiting to be upgraded" in hook(old, "SessionStart")["systemMessage"]
    assert (attempts, format_of(old), copies(old)) == ([1], 1, ["format-1.db"])


@on_both
def test_hooks_do_not_wait_for_a_running_upgrade_and_a_command_does(old, monkeypatch):
    def hold(store, progress):
        runs.append(1)
        begun.set()
        assert finish.wait(60)

    def upgrade(progress):
        with closing(Home(str(old.path), progress=progress)) as home:
            home.upgrade()

    runs, told, begun, finish = [], [], threading.Event(), threading.Event()
    add_format(monkeypatch, "", hold)
    (first := threading.Thread(target=upgrade, args=[None])).start()
    try:
        assert begun.wait(60)
        assert "waiting to be upgraded" in hook(old, "SessionStart")["systemMessage"]
        assert hook(old, "Stop") == hook(old, "UserPromptSubmit", prompt="Which port?") == {}
        upgrade(lambda message: (told.append(message), finish.set()))
    finally:
        finish.set()
        first.join()
    assert runs == [1] and [message.split(",")[0] for message in told] == [
        "Waiting for another process"
    ]
    assert format_of(old) == database.FORMAT and len(copies(old)) == (old.home.has_file)


@pytest.mark.sqlite_only
def test_the_drafts_of_killed_upgrades_do_not_pile_up(old):
    (folder := old.path / "snapshots").mkdir()
    (folder / "2026-01-02T030405.000Z-format-1.db.draft7").write_bytes(b"half a copy")
    old.home.upgrade()
    assert copies(old) == ["format-1.db"]


@on_postgres
def test_no_deadline_is_long_enough_for_a_teams_database(old):
    home = Home(str(old.path), upgrade_within=60)
    with closing(home), pytest.raises(MigrationPendingError):
        home.upgrade()


@on_both
def test_the_server_upgrades_unasked_and_says_so_on_stderr(old):
    enlarge(old)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([HOTCOLD, "serve"], text=True, **pipes) as server:
        give_up_at = time.monotonic() + 60
        while format_of(old) < FORMAT and time.monotonic() < give_up_at:
            time.sleep(0.1)
        output, errors = server.communicate()
    assert output == "" and f"from format 1 to {FORMAT}" in errors and lost(old) == []


@pytest.mark.sqlite_only
def test_an_older_backup_is_restored_whole_and_left_as_it_is(world, monkeypatch):
    world.save("Saved since")
    stores.install(1, folder := world.folder / "backups")
    before = (folder / "hotcold.db").read_bytes()
    restoring.restore(world.ws(), str(folder / "hotcold.db"))
    monkeypatch.setenv("HOTCOLD_PROJECT", "shop")
    assert lost(world) == [] and branches(world) == BRANCHES and format_of(world) == FORMAT
    assert (folder / "hotcold.db").read_bytes() == before


@pytest.mark.parametrize("damaged", ["search_data", "terms", "memories_time"])
@pytest.mark.sqlite_only
def test_an_older_file_with_a_damaged_index_is_repaired_whole_and_upgraded(old, damaged):
    overwrite_page(old, damaged)
    assert "doctor --fix" in old.cli("list", status=1) and copies(old) == []
    count = sum("content" in record for record in released_export(old))
    assert f"{count} memories could be read, and nothing is lost" in repair.fix(old.ws())
    assert lost(old) == [] and branches(old) == BRANCHES and old.find("staging port")[0] == 4


@pytest.mark.parametrize("damaged", ["memories", "sessions", "ledger", "tasks", "sqlite_schema"])
@pytest.mark.sqlite_only
def test_repair_owns_up_to_what_it_could_not_read(old, damaged):
    overwrite_page(old, damaged)
    report = repair.fix(old.ws())
    assert "records are lost" in report and "nothing is lost" not in report and lost(old)
    assert old.home.store.db.rows("PRAGMA foreign_key_check") == []


@pytest.mark.parametrize("damaged", ["scopes", "episodes", "memories"])
@pytest.mark.sqlite_only
def test_the_snapshot_from_before_the_upgrade_fills_gaps(old, damaged):
    old.home.upgrade()
    overwrite_page(old, damaged)
    assert "format-1.db" in repair.fix(old.ws())
    assert lost(old) == [] and branches(old) == BRANCHES


@pytest.mark.sqlite_only
def test_a_damaged_page_of_scopes_costs_only_the_projects_names(old, monkeypatch):
    overwrite_page(old, "scopes")
    monkeypatch.delenv("HOTCOLD_PROJECT")
    report = repair.fix(old.ws())
    assert "recovered-1, recovered-2" in report and "nothing is lost" not in report
    ours, theirs = (
        [r["uid"] for r in rs if "uid" in r] for rs in (export(old), released_export(old))
    )
    assert sorted(ours) == sorted(theirs)
    old.cli("adopt", "recovered-1")
    assert "Prices are stored in cents" in old.block() and branches(old) == BRANCHES


@pytest.mark.sqlite_only
def test_repair_keeps_the_tables_and_columns_of_a_later_format(old, monkeypatch):
    add_format(
        monkeypatch,
        "ALTER TABLE tasks ADD COLUMN extra TEXT; UPDATE tasks SET extra = title;"
        " CREATE TABLE later (memory_id INTEGER REFERENCES memories, note TEXT);"
        " INSERT INTO later (memory_id, note) SELECT memory_id, title FROM tasks",
    )
    tables = {"tasks": ["id", "extra"], "later": ["memory_id", "note"]}
    before = rows(old.home.store.db, tables)
    overwrite_page(old, "terms")
    assert "nothing is lost" in repair.fix(old.ws()) and rows(old.home.store.db, tables) == before
