"""Crowds, kills, damage, backups, and forgetting that reaches the disk."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import stress

from hotcold.notes import deferred, editing
from hotcold.reports import disks
from hotcold.store.database import FORMAT
from hotcold.store.sqlite import snapshots
from hotcold.transfer import repair
from hotcold.workspace import backups
from tests.formats import overwrite_page
from tests.support import DAY, HOOK, HOTCOLD, files_holding, ids_in


def contents(world):
    return sorted(hit.memory.content for hit in world.search("", limit=1000).hits)


def test_a_crowd_on_a_new_store_loses_nothing(tmp_path):
    assert stress.crowd(tmp_path, 6, 2)[1] == []


@pytest.mark.parametrize(
    "part", [stress.killed_writes, stress.killed_imports, stress.killed_migrations]
)
def test_kills_lose_nothing(tmp_path, part):
    assert part(tmp_path, 3, random.Random(0))[1] == []


@pytest.mark.sqlite_only
def test_a_migration_keeps_a_snapshot_that_restores(world):
    world.save("Saved before")
    world.home.close()
    subprocess.run([sys.executable, "-c", stress.MIGRATOR], check=True, capture_output=True)
    assert "Upgrade hotcold" in world.cli("doctor", "--fix", status=1)
    assert "Upgrade hotcold" in world.cli("restore", status=1)
    (snapshot,) = world.path.glob(f"snapshots/*-format-{FORMAT}.db")
    elsewhere = {"HOTCOLD_HOME": str(world.folder / "elsewhere")}
    world.cli("restore", snapshot, env=elsewhere)
    assert [m["content"] for m in world.json("list", env=elsewhere)] == ["Saved before"]


def confined(*steps):
    """Run shell steps with mounts of their own, where this machine allows that."""
    command = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*command, "true"], capture_output=True).returncode
    ):
        pytest.skip("this needs a mount namespace")
    done = subprocess.run([*command, "\n".join(steps)], capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


START = (
    f"""echo '{{"hook_event_name": "SessionStart", "session_id": "s"}}' | {HOOK}; echo hook=$?"""
)


@pytest.mark.sqlite_only
def test_a_full_disk_is_named_and_loses_nothing(world):
    output = confined(
        f"mount -t tmpfs -o size=3m tmpfs {world.path}",
        f"{HOTCOLD} remember Before >/dev/null",
        f"cat /dev/zero > {world.path}/filler 2>/dev/null",
        f"{HOTCOLD} remember During; echo status=$?",
        START,
        f"rm {world.path}/filler; {HOTCOLD} remember After >/dev/null; {HOTCOLD} export",
    )
    saved = [json.loads(line)["content"] for line in output.splitlines() if '"content"' in line]
    assert saved == ["Before", "After"] and "status=1" in output and "hook=0" in output
    assert "free space" in output or "disk is full" in output


@pytest.mark.sqlite_only
def test_a_read_only_home_is_named_and_loses_nothing(world):
    world.save("Before")
    world.home.close()
    output = confined(
        f"mount --bind {world.path} {world.path} && mount -o remount,bind,ro {world.path}",
        f"{HOTCOLD} remember During; echo status=$?",
        START,
    )
    assert "status=1" in output and "hook=0" in output and "systemMessage" in output
    assert "cannot be written" in output and contents(world) == ["Before"]


@pytest.mark.parametrize("damage", ["page", "rows", "table"])
@pytest.mark.sqlite_only
def test_a_damaged_index_is_rebuilt_from_the_rows(world, damage):
    world.load(*(f"Note {number} about zebras" for number in range(300)))
    if damage == "page":
        overwrite_page(world, "search_data", 1)
    else:
        sql = {"rows": "DELETE FROM documents WHERE memory_id > 5", "table": "DROP TABLE search"}
        world.home.store.db.run(sql[damage])
    assert "doctor --fix" in world.cli("doctor", status=1)
    world.home.close()
    assert "ok     Repair" in world.cli("doctor", "--fix")
    assert len(world.find("zebras", limit=1000)) == 300


@pytest.mark.parametrize("with_snapshot", [False, True])
@pytest.mark.sqlite_only
def test_a_damaged_store_is_salvaged_and_kept(world, with_snapshot):
    notes = [f"Note {number} about zebras" for number in range(300)]
    world.load(*notes)
    editing.pin(world.ws(), 299)
    if with_snapshot:
        backups.daily(world.ws())
    world.load("Saved since")
    overwrite_page(world, "memories", 2)
    damaged = (world.path / "hotcold.db").read_bytes()
    report = repair.fix(world.ws())
    lost = {*notes, "Saved since"} - set(contents(world))
    assert (
        (len(lost) == 0) if with_snapshot else (0 < len(lost) < 60 and "records are lost" in report)
    )
    assert [path.read_bytes() for path in world.path.glob("damaged/*/hotcold.db")] == [damaged]
    assert world.hot() == [299] and world.save("Next") == 302 and "Saved since" in contents(world)


@pytest.mark.sqlite_only
def test_a_running_server_follows_a_restore_even_of_a_ruined_file(world, tmp_path):
    with world.client(stdio=True) as call:
        call("remember", content="Early")
        world.cli("backup", backup := tmp_path / "copy.db")
        before = backup.read_bytes()
        call("remember", content="Late")
        assert "already exists" in world.cli("backup", backup, status=1)
        world.cli("restore", backup)
        assert ids_in(call("recall")) == [1] and call("remember", content="New").startswith(
            "Saved as [m3]"
        )
    assert backup.read_bytes() == before and files_holding(world.path / "snapshots", "Late")
    (world.path / "hotcold.db").write_bytes(b"garbage" * 1000)
    (junk := tmp_path / "junk.db").write_bytes(b"junk" * 1000)
    assert f"{junk} is damaged" in world.cli("restore", junk, status=1)
    world.cli("restore", backup)
    assert contents(world) == ["Early"] and files_holding(world.path / "damaged", "garbage")


@pytest.mark.sqlite_only
def test_snapshots_are_daily_and_keep_to_their_budget(world):
    world.save("A note")
    world.work(times=3)
    (first,) = backups.listed(world.ws())
    world.configure("snapshot_budget_mb = 1")
    for _ in range(8):
        world.ahead += DAY + 1
        world.work()
    kept = backups.listed(world.ws())
    assert first not in kept and len(kept) == 10**6 // os.path.getsize(kept[0]) > 1
    assert snapshots.drafts(world.home.store_path) == []


@pytest.mark.sqlite_only
def test_forgotten_text_is_in_no_byte_of_the_home(world):
    world.load(*(f"Filler {number} of the usual kind" for number in range(500)))
    with world.client(stdio=True) as call:
        call(
            "remember",
            content="The codeword is xylophrax",
            tags=["quuxtag"],
            files=["zorbfile.py"],
            pin=True,
        )
        call("update_memory", memory_id=501, content="The codeword is now blorptang")
        call("rate_memory", memory_id=501, rating="useful", reason="vexwhy")
        world.session(real=True).start()
        world.cli("backup")
        words = ("xylophrax", "quuxtag", "zorbfile", "blorptang", "vexwhy")
        assert all(files_holding(world.path, word) for word in words)
        assert "snapshot" in call("forget", memory_id=501)
        held = {name for word in words for name in files_holding(world.path, word)}
        assert held and held <= {path.name for path in world.path.glob("snapshots/*")}
        world.cli("backup", "--purge")
        assert not any(files_holding(world.path, word) for word in words)


@pytest.mark.sqlite_only
def test_a_word_that_keys_an_index_page_is_erased_too(world):
    words = [f"uniq{number:05}" for number in range(3000)]
    world.load(*words)
    keys = world.home.store.db.column("SELECT CAST(substr(term, 2) AS TEXT) FROM search_idx")
    word = next(key for key in keys if key in words)
    backups.daily(world.ws())
    world.cli("forget", words.index(word) + 1, "--purge")
    assert files_holding(world.path, word) == [] and len(backups.listed(world.ws())) == 1


def test_network_and_synced_folders_are_noticed(tmp_path):
    (mounts := tmp_path / "mounts").write_text(
        "a / ext4 rw\nb /net\\040home nfs4 rw\nc /net\\040home/fast ext4 rw\n"
    )
    assert "nfs4" in disks.hazard("/net home/me/.hotcold", mounts)
    assert disks.hazard("/net home/fast/.hotcold", mounts) is None
    assert "synced" in disks.hazard(str(Path("/u/OneDrive - Work/.hotcold")), mounts)


def test_a_markdown_export_is_readable_and_its_text_stays_text(world):
    world.save("Prices are in cents", memory_type="decision", tags=["billing"], pin=True)
    world.save("First\n# Not a heading\n<script>")
    page = world.cli("export", "--markdown")
    assert "## Decision\n\n- **m1** Prices are in cents (" in page and "pinned, billing)" in page
    assert "\n      # Not a heading\n      <script>" in page


def test_an_oversized_hook_input_is_refused(world):
    assert world.run_hook(b" " * (16 * 2**20 + 1)) == {}
    assert "over the limit" in (world.path / "fault.json").read_text()


@pytest.mark.sqlite_only
def test_reindex_mends_an_emptied_index(world):
    world.load("A note about zebras")
    assert world.json("reindex")["indexed"] == 0
    world.home.store.db.run("INSERT INTO search (search) VALUES ('delete-all')")
    assert world.find("zebras") == []
    assert world.json("reindex")["indexed"] == 1 and world.find("zebras") == [1]


@pytest.mark.sqlite_only
def test_a_snapshot_fills_gaps_in_other_tables_too(world):
    world.save("A note")
    deferred.add(world.ws(), "Add jitter")
    backups.daily(world.ws())
    overwrite_page(world, "tasks")
    repair.fix(world.ws())
    assert [task.title for task in deferred.listed(world.ws())] == ["Add jitter"]
