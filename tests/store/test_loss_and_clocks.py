import sqlite3

import pytest

from hotcold.workspace import backups
from tests.support import DAY, context_of

TURN = "Why does the quokka importer skip blank rows?"


def notice(world):
    return world.session(real=True).fire("SessionStart", source="startup").get("systemMessage", "")


@pytest.mark.sqlite_only
@pytest.mark.parametrize("how", ["truncated", "deleted"])
def test_a_store_that_lost_its_contents_is_noticed_and_its_snapshot_kept(world, how):
    old = world.save("Prices are in cents.")
    backups.daily(world.ws())
    world.home.close()
    file = world.path / "hotcold.db"
    file.write_bytes(b"") if how == "truncated" else file.unlink()
    assert "lost its contents" in notice(world)
    assert "lost its contents" in world.cli("doctor", status=1)
    new = world.save("Deploys are on Fridays.")
    for day in range(1, 17):
        world.ahead = 1.01 * day * DAY
        backups.daily(world.ws())
    assert "kept 1 memory saved since" in world.cli("doctor", "--fix")
    assert world.find("cents") == [old] and len(world.find("deploys")) == 1 and new > old
    assert notice(world) == ""


@pytest.mark.sqlite_only
def test_with_no_snapshot_it_is_said_once(world):
    world.save("Prices are in cents.")
    world.home.close()
    (world.path / "hotcold.db").write_bytes(b"")
    assert "was empty or missing" in notice(world) and notice(world) == ""


@pytest.mark.parametrize("days_off", [100, 365])
def test_a_day_with_a_wrong_clock_deletes_nothing_and_stops_no_time(world, days_off):
    world.configure("turn_retention_days = 90")
    world.talk(TURN)
    world.ahead = days_off * DAY
    world.work(times=5)
    assert world.find("quokka")
    days = []
    for day in (1, 2):
        world.ahead = day * DAY
        world.work()
        days.append(world.home.store.scopes.clock(world.ws().project_id()).work_days)
    assert days[1] - days[0] == pytest.approx(1, abs=0.01) and world.find("quokka")


@pytest.mark.parametrize(("setting", "kept"), [("", True), ("turn_retention_days = 90", False)])
def test_after_a_real_year_talk_is_kept_unless_a_retention_is_set(world, setting, kept):
    world.configure(setting)
    world.talk(TURN)
    world.work_on_days(365, 366, 367)
    assert bool(world.find("quokka")) == kept


@pytest.mark.sqlite_only
def test_a_snapshot_dated_ahead_neither_stops_the_others_nor_is_preferred(world):
    world.save("Prices are in cents.")
    world.ahead = 365 * DAY
    backups.daily(world.ws())
    world.ahead = 0
    later = world.save("Deploys are on Fridays.")
    backups.daily(world.ws())
    world.cli("restore")
    assert world.find("deploys") == [later]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE Cache SET filename = :file, mode = 2, expire_time = 1",
        "UPDATE Cache SET filename = :file",
        "UPDATE Settings SET value = 'none such' WHERE key = 'eviction_policy' AND :file != ''",
        "INSERT INTO Settings VALUES ('disk_surprise', :file)",
    ],
)
def test_no_row_of_the_cache_deletes_a_file_or_breaks_anything(world, statement):
    (file := world.folder / "thesis.txt").write_text("Years of work")
    world.save("Prices are in cents.")
    world.session().start()
    with sqlite3.connect(world.path / "cache" / "cache.db") as cache:
        cache.execute(statement, {"file": str(file)})
    for state in world.path.glob("cache/state/*"):
        state.write_text(state.read_text().replace(", [[", ", [7, [", 1))
    world.save("Deploys are on Fridays.")
    assert "Fridays" in context_of(world.session(real=True).fire("SessionStart", source="startup"))
    world.cli("forget", "m1")
    assert "Rebuilt the cache" in world.cli("doctor", "--fix") and file.exists()
