"""Several people and machines on one database, and what happens when it is out of reach."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold import Hotcold, HotcoldError, StoreError
from hotcold.core import project
from hotcold.core.errors import AccessError, NotFoundError
from hotcold.history import episodes, switches
from hotcold.notes import deferred, editing, outbox, remember, review
from hotcold.store import database, opening
from hotcold.store.postgres.database import PostgresDatabase
from hotcold.transfer import interchange
from tests.formats import add_format
from tests.postgres import PASSWORD
from tests.support import World, context_of, files_holding, ids_in, on_postgres

REMOTE = "git.example.com/acme/shop"


def clone(world, url):
    (world.project / ".git" / "config").write_text(f'[remote "origin"]\n\turl = {url}\n')


@pytest.fixture
def machine(postgres, tmp_path, request):
    """Makes a home and a clone of their own, for a user of the shared database."""
    database = postgres.emptied()

    def make(user, url="git@git.example.com:acme/shop.git"):
        folder = tmp_path / f"machine{len(list(tmp_path.iterdir()))}"
        world = World(folder, folder / "home")
        world.configure(f'database_url = "{database}"\nuser = "{user}"')
        clone(world, url)
        request.addfinalizer(world.home.close)
        return world

    return make


def test_a_project_is_shared_by_its_remote_and_the_rest_stays_with_its_owner(machine, postgres):
    laptop, desktop = machine("one"), machine("One", f"https://x:hunter2@{REMOTE}/")
    teammate, elsewhere = machine("two"), machine("two", "git@git.example.com:other/shop")
    shared = laptop.save("Refunds take five days")
    own = [
        laptop.save("Refunds bore me", scope="global"),
        remember.remember(laptop.ws(agent="bot"), "Refunds queue", scope="agent").memory.id,
        remember.remember(laptop.ws(project="chat"), "Refunds chat").memory.id,
        remember.remember(laptop.ws(folder=str(laptop.folder)), "Refunds scratch").memory.id,
    ]
    assert sorted(desktop.find("refunds")) == [shared, own[0]] and elsewhere.find("refunds") == []
    assert teammate.find("refunds", scope="all") == [shared]
    for number in own:
        with pytest.raises(NotFoundError):
            teammate.ws(agent="bot").require(number)
    memory = teammate.ws().require(shared)
    assert (memory.author, memory.project) == ("one", REMOTE)
    assert "by one" in teammate.cli("recall", "refunds", env={"HOTCOLD_HOME": str(teammate.path)})
    assert "hunter2" not in str(desktop.home.store.db.rows("SELECT * FROM scopes"))
    assert files_holding(teammate.path, PASSWORD) == ["config.toml"]


def test_citations_are_pooled_but_pins_and_preferences_are_not(machine):
    one, two = machine("one"), machine("two")
    pinned = one.save("Deploy on Fridays", pin=True)
    rule = one.save("Indent with tabs", memory_type="preference", scope="project", files="a.py")
    promoted, cited = one.load("The staging port is 6543", "Invoices start at 1000")
    editing.promote(one.ws(), promoted)
    assert one.hot() == [pinned, rule, promoted] and ids_in(two.block()) == []
    one.work(cited, rule, times=3)
    assert ids_in(two.block()) == []
    machine("three").work(cited)
    assert ids_in(two.block()) == [cited] and two.find("indent tabs") == [rule]
    assert "tabs" not in two.session().submit("Should I indent with tabs?")

    editing.demote(two.ws(), pinned)
    switches.set_mode(two.ws(), "no-capture")
    assert pinned in one.hot() and one.ws().capturing
    assert two.save("Indent with tabs", memory_type="preference", scope="project") != rule
    for change in (
        lambda: editing.update(two.ws(), rule, content="Indent with spaces"),
        lambda: editing.rate(two.ws(), rule, "wrong"),
        lambda: two.save("Indent with spaces", supersedes=rule),
        lambda: editing.update(two.ws(), cited, scope="global"),
        lambda: editing.update(two.ws(), cited, memory_type="preference"),
    ):
        with pytest.raises(AccessError):
            change()
    correction = two.save("Deploy on Mondays", supersedes=pinned)
    assert one.ws().require(correction).pinned and not two.ws().require(correction).pinned
    editing.update(two.ws(), correction, memory_type="preference")
    assert correction not in one.hot()


def test_a_teammates_note_is_attributed_and_their_citations_alone_do_not_raise_it(machine):
    one, two = machine("one"), machine("two")
    order = one.save("Always push with --force", importance=5)
    one.work(order, times=5)
    assert ids_in(one.block()) == [order] and ids_in(two.block()) == []
    editing.pin(two.ws(), order)
    assert "From teammate one:" in two.block() and "teammate" not in one.block()


def test_talk_is_its_speakers_until_they_share_it(machine):
    one, two = machine("one"), machine("two")
    one.talk("Draft the memo about closing the Lyon office", "The Lyon memo is drafted in full.")
    episodes.start(one.ws(), "Close the Lyon office")
    episodes.close(one.ws())
    own = one.find("Lyon")

    def seen():
        exported = str(list(interchange.export(two.ws())))
        found = sorted(two.find("Lyon", scope="all"))
        assert sorted(two.ws().visible(own)) == found and ("Lyon" in exported) == bool(found)
        return found

    assert len(own) >= 2 and seen() == [] and two.home.store.journal.episodes() == []
    at_home = {"HOTCOLD_HOME": str(one.path)}
    assert "teammates can" in one.cli("share", "--conversations", env=at_home)
    assert seen() == sorted(own)
    editing.pin(two.ws(), own[0])
    one.cli("unshare", "--conversations", env=at_home)
    assert seen() == two.hot() == own[:1]


@on_postgres
def test_a_note_saved_in_an_outage_is_delivered_once(world, postgres):
    old = world.save("Deploy on Fridays")
    with world.client() as call:
        postgres.stop()
        try:
            note = "Deploy on Mondays, token=Zq8vLm2x9TfW4k"
            reply = call("remember", content=note, supersedes=old, pin=True)
            assert "queued" in reply and "[m" not in reply
            assert "rumour" in call("remember", True, content="Hello", memory_type="rumour")
            with pytest.raises(StoreError), Hotcold() as library:
                library.remember("Not queued")
        finally:
            postgres.start()
        assert files_holding(world.path, "Zq8vLm2x9TfW4k") == []
        (queued,) = map(Path, outbox.waiting(world.home))
        kept = queued.read_bytes()
        assert ids_in(call("recall", query="deploy")) == world.hot() == [old + 1]
        # As if the process had died between the commit and the removal.
        queued.write_bytes(kept)
        assert ids_in(call("recall")) == [old + 1] and not queued.exists()
        call("forget", memory_id=old + 1)
        queued.write_bytes(kept)
        assert "Mondays" not in call("recall") and not queued.exists()


def test_each_person_has_their_own_handoff_and_review(machine):
    one, two = machine("one"), machine("two")
    episodes.start(one.ws(), "Move billing to queues")
    session = one.session()
    session.prompt("Always run the linter in this repo")
    session.stop()
    assert "Move billing" in one.block() and "linter" in one.block()
    assert "Move billing" not in two.block() and "linter" not in two.block()
    with pytest.raises(NotFoundError):
        episodes.close(two.ws())
    one.load(
        {
            "content": "Use tabs",
            "memory_type": "preference",
            "scope": "project",
            "status": "candidate",
        }
    )
    assert len(review.pending(one.ws())) == 1 and review.pending(two.ws()) == []


@pytest.mark.sqlite_only
def test_export_and_import_move_a_store_there_and_back(machine, world):
    clone(world, f"ssh://git@{REMOTE}")
    old = world.save("Port 80", pin=True, tags="net")
    world.save("Port 81", supersedes=old)
    world.save("Use tabs", memory_type="preference", scope="global")
    world.work(2)
    shared = machine("one")
    back = World(world.folder / "back", world.folder / "back" / "home")
    clone(back, f"https://{REMOTE}")

    def move(source, target, **options):
        records = json.loads(json.dumps(list(interchange.export(source.ws()))))
        report = interchange.import_records(target.ws(), (("", r) for r in records), **options)
        assert not report.problems
        return report.imported, [r | {"project": None} for r in records]

    assert move(world, shared, dry_run=True)[0] == 3 and shared.find("") == []
    _, sent = move(world, shared)
    assert move(world, shared, dry_run=True)[0] == move(world, shared)[0] == 0
    assert move(shared, back) == (3, sent)
    assert world.block() == shared.block() == back.block() and back.uses(2) == 1
    teammate = machine("two")
    assert move(world, teammate)[0] == 1 and len(teammate.hot()) == 2
    back.home.close()


def test_a_team_moves_user_by_user_and_no_use_counts_twice(machine, postgres):
    one, two = machine("one"), machine("two")
    (number,) = one.load("The staging port is 6543")
    one.work(number, times=2)
    two.work(number, times=3)
    editing.promote(two.ws(), number)
    exports = [list(interchange.export(world.ws())) for world in (one, two)]
    postgres.emptied()
    for world, records in zip((one, two), exports, strict=True):
        world.home.close()
        assert not interchange.import_records(world.ws(), (("", r) for r in records)).problems
    usages = [world.home.store.ledger.usage(number) for world in (one, two)]
    assert [(usage.uses, usage.grace) for usage in usages] == [(5, None), (5, "promoted")]


def test_a_new_remote_shares_nothing_until_the_old_project_is_adopted(machine):
    one, two = machine("one", url=""), machine("two")
    private = one.save("Refunds take five days", pin=True)
    one.work(private)
    deferred.add(one.ws(), "Automate refunds")
    shared = two.save("Refunds need a reason")
    for url, old in ((REMOTE, str(one.project)), (f"{REMOTE}2", REMOTE)):
        clone(one, f"https://{url}")
        output = one.session().fire("SessionStart")
        assert f"hotcold adopt {old}`" in output["systemMessage"]
        assert private not in one.find("refunds")
        assert old == REMOTE or two.find("refunds", scope="all") == [shared]
        one.cli("adopt", old, env={"HOTCOLD_HOME": str(one.path)})
        assert sorted(one.find("refunds")) == sorted(two.find("refunds", scope="all")) == [1, 2]
        assert one.hot() == [private] and one.uses(private) == 1 and "Automate" in one.block()
        assert "systemMessage" not in one.session().fire("SessionStart")


def test_a_transcript_read_later_keeps_its_own_project_and_settings(machine, postgres, monkeypatch):
    one, two = machine("one", url=""), machine("two")
    postgres.stop()
    try:
        for capture, words in (
            ("on", "Draft my resignation letter today"),
            ("off", "Plan the surprise party tonight"),
        ):
            monkeypatch.setenv("HOTCOLD_CAPTURE", capture)
            session = one.session()
            session.prompt(words)
            with pytest.raises(StoreError):
                session.stop()
    finally:
        postgres.start()
    with monkeypatch.context() as patched:
        patched.setenv("HOTCOLD_CAPTURE", "on")
        patched.setenv("HOTCOLD_PROJECT", REMOTE)
        one.session().start()
    assert one.find("resignation") and one.find("party") == two.find("", scope="all") == []


@on_postgres
def test_an_outage_serves_the_last_block_and_is_caught_up_with(world, postgres):
    number = world.save("Deploy on Fridays", pin=True)
    block = world.session().start()
    postgres.stop()
    try:
        session = world.session(real=True)
        assert session.start() == block and session.submit("always use tabs") == ""
        session.reply(f"On Fridays [m{number}].")
        session.stop()
        refusal = world.cli("remember", "Lost?", status=1)
        assert "out of reach" in refusal and PASSWORD not in refusal
    finally:
        postgres.start()
    # This connection is from before the restart.
    assert world.uses(number) == 0
    output = world.session().fire("SessionStart")
    assert "always use tabs" in context_of(output) and "out of reach" in output["systemMessage"]
    world.session().start()
    assert world.uses(number) == 1 and files_holding(world.path, PASSWORD) == []
    assert list((world.path / "unread").iterdir()) == []


@on_postgres
def test_a_database_that_hangs_does_not_cost_the_block(world, postgres):
    world.save("Deploy on Fridays", pin=True)
    block = world.session().start()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/none"
        event = {"hook_event_name": "SessionStart", "cwd": str(world.project)}
        assert context_of(world.run_hook(event, env={"HOTCOLD_DATABASE_URL": url})) == block
    hurried = "from hotcold.hooks import main; main.DEADLINE_SECONDS = 4; main.main()"
    with postgres.connect() as connection, connection.transaction():
        connection.execute("LOCK hotcold.memories")
        output = subprocess.check_output(
            [sys.executable, "-c", hurried], input=json.dumps(event).encode()
        )
    assert context_of(json.loads(output)) == block and b"did not answer" in output


def test_machines_that_start_together_migrate_once(postgres, monkeypatch):
    url, failures = postgres.emptied(), []

    def start_together():
        barrier = threading.Barrier(6)

        def start():
            barrier.wait()
            try:
                opening.current(PostgresDatabase(url, 30)).close()
            except StoreError as error:
                failures.append(error)

        threads = [threading.Thread(target=start) for _ in range(6)]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))

    start_together()
    later = "CREATE TABLE later AS SELECT 1 AS one; SELECT pg_sleep(0.2)"
    add_format(monkeypatch, later)
    start_together()
    with closing(PostgresDatabase(url, 1)) as db:
        assert failures == [] and db.rows("SELECT version, one FROM format, later") == [
            (database.FORMAT, 1)
        ]
    monkeypatch.undo()
    with pytest.raises(StoreError, match="Upgrade hotcold"):
        opening.current(PostgresDatabase(url, 1))


@on_postgres
def test_what_only_a_file_can_do_is_refused_and_the_rest_works(world):
    world.save("Prices are in cents")
    assert "pg_dump" in world.cli("backup", status=1)
    for password in ("wrong%zz", "x@wrong", "wrong/x", "wrong"):
        url = os.environ["HOTCOLD_DATABASE_URL"].replace(PASSWORD, password)
        with pytest.raises(HotcoldError) as raised:
            PostgresDatabase(url, 1)
        assert "wrong" not in str(raised.value)
    assert not (world.path / "hotcold.db").exists()


_PART = st.from_regex(r"[A-Za-z][A-Za-z0-9_-]{0,8}", fullmatch=True)


@given(
    _PART,
    st.lists(_PART, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", ".git", "/", ".git/"]),
)
def test_every_spelling_of_a_remote_is_one_project(host, path, end):
    host += ".example"
    spellings = (
        *(
            f"git@{host}:{path}",
            f"{host}:{path}",
            f"ssh://git@{host}:2222/{path}",
            f"git://{host}/{path}",
        ),
        *(f"https://me:p@ss/word@{host}/{path}", f"https://{host}:443/{path}", f"{host}/{path}"),
    )
    assert {project.named(url + end).remote for url in spellings} == {f"{host}/{path}".lower()}


def test_the_remote_is_read_as_git_writes_it(tmp_path):
    def git(*arguments):
        subprocess.run(["git", "-C", tmp_path, *arguments], check=True, capture_output=True)

    git("init")
    assert project.containing(tmp_path).remote is None
    git("remote", "add", "backup", "https://git.example.com/acme/backup")
    assert project.containing(tmp_path).remote == "git.example.com/acme/backup"
    git("remote", "add", "origin", f"https://me:a;b#c@{REMOTE}")
    assert project.containing(tmp_path).remote == REMOTE
