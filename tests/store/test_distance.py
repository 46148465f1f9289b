"""PostgreSQL as a team has it: far away, slow at times, and behind a pooler."""

import os
import shutil
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from hotcold.core.errors import StoreBusyError, StoreUnreachableError
from hotcold.core.filters import Filters
from hotcold.history import capture, catch_up
from hotcold.home import faults
from hotcold.hooks import runner
from hotcold.notes import remember
from hotcold.store.postgres.database import PostgresDatabase
from hotcold.workspace import Workspace, ledger
from hotcold.workspace.home import Home
from tests.network import PGBOUNCER, Distance, Pooler
from tests.postgres import AS_ROOT, Postgres
from tests.support import context_of, ids_in, on_postgres

pytestmark = on_postgres
_SESSION_STATE = (
    "SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN"
    " ('application_name', 'client_encoding') UNION ALL SELECT name FROM pg_prepared_statements"
    " UNION ALL SELECT mode FROM pg_locks WHERE locktype = 'advisory'"
)


@pytest.fixture
def far(world, postgres, monkeypatch):
    with closing(Distance(postgres.port)) as distance:
        url = distance.before(os.environ["HOTCOLD_DATABASE_URL"])
        monkeypatch.setenv("HOTCOLD_DATABASE_URL", url)
        yield distance
        world.home.close()


def backlog(world, exchanges):
    session = world.session()
    session.start()
    for n in range(exchanges):
        session.prompt(f"Why does the importer{n} reject invoice{n} from warehouse{n}?")
        session.reply(f"The importer{n} rounds the totals of invoice{n} before it adds the tax.")
    return session


def turns(world):
    found = world.home.store.memories.each(Filters(world.ws().scope_ids(), ("conversation",)))
    return [turn.content for turn in found]


@pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed")
@pytest.mark.parametrize("size", [1, 3])
def test_a_pooler_in_transaction_mode_works_and_is_left_clean(world, postgres, monkeypatch, size):
    with closing(Pooler(postgres, size)) as pooler:
        monkeypatch.setenv("HOTCOLD_DATABASE_URL", pooler.url)
        others = [psycopg.connect(pooler.url) for _ in range(size)]
        for step in (lambda other: other.execute("SELECT 1"), psycopg.Connection.commit):
            list(map(step, others))
        with world.client() as call:
            for n in range(8):
                call("remember", content=f"Queue{n} drains on port {6000 + n}.")
                assert ids_in(call("recall", query=f"queue{n}")) == [n + 1]
            call("forget", memory_id=8)
        world.work(1)
        assert world.uses(1) == 1 and world.home.store.index.is_sound()
        world.home.store.db.settle()
        # Each is in a transaction of its own, so together they hold all of the pool.
        assert [other.execute(_SESSION_STATE).fetchall() for other in others] == [[]] * size
        for other in others:
            other.close()


@pytest.mark.skipif(not shutil.which("openssl"), reason="OpenSSL's command is not installed")
def test_the_manuals_url_trusts_the_systems_roots_and_no_others(world, monkeypatch):
    with closing(Postgres()) as server:
        certificate, key = server.folder / "data/server.crt", server.folder / "data/server.key"
        request = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=db -addext subjectAltName=IP:127.0.0.1"
        )
        command = ["openssl", *request.split(), "-out", certificate, "-keyout", key]
        subprocess.run(command, check=True, capture_output=True, user="nobody" if AS_ROOT else None)
        with server.connect() as connection:
            connection.execute("ALTER SYSTEM SET ssl = on")
        server.stop()
        server.start()
        url = f"{server.url()}?sslmode=verify-full&sslrootcert=system"
        with pytest.raises(StoreUnreachableError, match="certificate"):
            PostgresDatabase(url, 1)
        paths = ssl.get_default_verify_paths()._replace(cafile=str(certificate))
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
        with closing(PostgresDatabase(url, 1)) as db:
            assert db.value("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


def test_a_write_waits_only_for_those_to_its_own_project(world):
    def save(home, project):
        return remember.remember(
            Workspace(home, source="user", project=project), "Tills use cents."
        )

    with closing(Home(str(world.path), wait=0.05)) as other:
        for project in ("shop", "depot"):
            save(other, project)
        with world.ws(project="shop").writing_here():
            world.home.store.memories.highest_id()  # The locks go with the first query.
            assert save(other, "depot").repeated
            with pytest.raises(StoreBusyError):
                save(other, "shop")
            with pytest.raises(StoreBusyError), other.store.write():
                pass


def test_writers_at_once_lose_no_note_and_no_use(world):
    rule = world.save("Use tabs for indentation.", memory_type="preference")

    def work(number):
        with closing(Home(str(world.path))) as home:
            for n in range(6):
                place = {"project": f"project{number % 3}", "session": f"{number}-{n}"}
                ws = Workspace(home, source="assistant", **place)
                # One in three takes the whole store, and counts ids in its own way.
                scope = None if n % 3 else "project"
                yield remember.remember(ws, f"Desk{number} has till{n}.", scope=scope).memory.id
                ledger.note_shown(ws, "listed", {rule: 0})
                ledger.note_used(ws, "cited", [rule])

    with ThreadPoolExecutor(4) as pool:
        ids = set().union(*pool.map(lambda number: list(work(number)), range(4)))
    assert len(world.home.store.memories.get(ids)) == 24 == world.uses(rule)
    assert world.home.store.index.is_sound()


def test_a_start_catches_up_a_step_even_if_asking_took_all_its_time(world):
    backlog(world, 10)
    catch_up.read_recent(world.ws(source="capture"), until=0)
    assert 0 < len(turns(world)) < 20


def test_what_a_start_had_no_time_for_is_finished_however_many_sessions_follow(world):
    backlog(world, 30)
    catch_up.read_recent(world.ws(source="capture"), until=0)
    for _ in range(5):
        catch_up.watch(world.ws(source="capture", session=world.session().id), "elsewhere.jsonl")
    assert len(turns(world)) < 60
    world.session().start()
    world.session().start()
    assert len(turns(world)) == 60


def test_a_backlog_is_read_in_steps_that_each_commit(world, far):
    session = backlog(world, 60)
    ws, path, counts = world.ws(source="capture", session=session.id), session.transcript, [0]
    while counts[-1] < 120:
        far.round_trips = 0
        capture.read_new(ws, str(path), until=0)
        # At 60 ms each, well inside a hook's deadline.
        assert far.round_trips <= 40
        counts.append(len(turns(world)))
        assert 0 < counts[-1] - counts[-2] <= 8
    session.stop()
    assert len(turns(world)) == len(set(turns(world))) == 120


def test_a_slow_database_is_left_alone_for_longer_and_longer(world, far, monkeypatch):
    number = world.save("The staging database listens on port 6543.")
    asked = {"hook_event_name": "UserPromptSubmit", "session_id": "s"}
    asked["prompt"] = "Which port does the staging database listen on?"
    key = f"rest:{world.home.database}"
    with closing(runner.Runner(str(world.path))) as hooks:
        for rest in (60, 120):
            far.delay = 0
            hooks.answer(asked | {"hook_event_name": "SubagentStop", "agent_type": "x"}, {})
            with monkeypatch.context() as patch:
                patch.setattr(runner, "OFFER_SECONDS", 0.5)
                patch.setattr(runner, "_UNWINDING_SECONDS", 30)
                far.delay = 1
                assert hooks.answer(asked, {}) == {}
            since, seconds = world.home.state.get(key)
            far.delay = 0
            assert seconds == rest and hooks.answer(asked, {}) == {}
            world.home.state.set(key, [since - rest, seconds])
        assert ids_in(context_of(hooks.answer(asked, {}))) == [number]
    assert not world.home.state.get(key) and "did not answer" in faults.pending(str(world.path))
