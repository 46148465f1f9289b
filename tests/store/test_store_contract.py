"""What the store promises the code above it, on SQLite and on PostgreSQL alike.

`pytest --postgres` also runs the other tests there, but for those of the SQLite file itself.
"""

import shutil
import threading
from contextlib import closing

import pytest

from hotcold.core.errors import StoreBusyError
from hotcold.core.filters import Filters
from hotcold.core.model import Memory, Usage
from hotcold.forgetting import forget
from hotcold.history import episodes
from hotcold.notes import deferred, editing, linking
from hotcold.reports import browsing, health, status
from hotcold.store.jobs import Job, Spending
from hotcold.transfer import adoption, repair
from hotcold.workspace import Workspace, ledger
from hotcold.workspace.home import Home
from tests.support import on_both

pytestmark = on_both


def test_every_field_comes_back_as_it_went_in(world):
    store = world.home.store
    awkward = "it's \"q\" \\ %s ? $1 {a,b} viewer() 'x':* & 部署 😀"
    drafts = [
        Memory(
            awkward,
            ref=ref,
            tags=(awkward, "长" * 1000),
            files=("a b.py",),
            author=awkward,
            session=awkward,
            pinned=True,
            trust=0.25,
            created_at=1.7e9 + 0.123456,
            verdict="confirmed",
            repeats=2,
        )
        for ref in (7, "7", "null", None)
    ]
    with store.write():
        scope_id = world.ws().ensure_scope("global")
        added = store.memories.add(d._replace(scope_id=scope_id, scope="global") for d in drafts)
    assert list(store.memories.get([1, 2, 3, 4]).values()) == added
    assert [store.memories.copy_of(memory) for memory in added] == added
    assert len(world.find(awkward)) == len(world.find("", tags=["长" * 1000])) == 4
    assert world.find(f"null\0byte {world.save('A null' + chr(0) + 'byte')}")[0] == 5


def test_ids_are_never_reused_or_wasted(world):
    assert "written and searched" in health.examine(world.ws())
    assert world.save("First") == 1
    world.load({"id": 40, "content": "Kept"}, "Next")
    forget.forget(world.ws(), 41)
    assert world.save("Last") == 42


def test_a_failed_write_leaves_nothing_and_a_read_sees_one_moment(world):
    store = world.home.store
    with pytest.raises(ZeroDivisionError), store.write():
        world.save("Undone")
        raise ZeroDivisionError
    assert world.find("") == [] and store.index.is_sound()
    with closing(Home(str(world.path))) as other, other.store.read():
        assert other.store.memories.highest_id() == 0
        world.save("Later")
        assert other.store.memories.get([1]) == {}


def test_writers_take_turns_and_no_count_is_lost(world):
    number = world.save("Shared")
    with closing(Home(str(world.path), wait=0.05)) as other, world.home.store.write():
        with pytest.raises(StoreBusyError), other.store.write():
            pass
        assert other.store.memories.get([number])

    def use(thread):
        with closing(Home(str(world.path))) as home:
            for session in range(5):
                for _ in range(2):
                    ws = Workspace(home, source="user", session=f"{thread % 2}-{session}")
                    ledger.note_shown(ws, "listed", {number: 0})
                    ledger.note_used(ws, "useful", [number])

    threads = [threading.Thread(target=use, args=[n]) for n in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert world.uses(number) == 10 * world.ws().policy.evidence["useful"]


def test_the_query_language(world):
    far = "red " + "filler " * 12 + "apple"
    world.load(
        "red apple pie",
        "apple that is red",
        far,
        "green apples",
        "C++ and snake_case",
        "部署之前先备份",
    )
    expected = {
        '"red apple"': [1],
        "red AND apple": [1, 2, 3],
        "apple NOT red": [4],
        "pie OR green": [1, 4],
        "red NEAR apple": [1, 2],
        "gre*": [4],
        "c++": [5],
        "snake case": [5],
        "备份": [6],
        "grean": [],
        "fillre": [3],
    }
    assert {query: sorted(world.find(query)) for query in expected} == expected


def test_candidates_are_chosen_by_rarity_and_pages_are_exact(world):
    rare, *_ = world.load("gateway timeout", *(f"timeout number {n}" for n in range(120)))
    assert world.find("timeout gateway")[0] == rare
    whole = world.find("timeout", limit=200)
    assert [
        n for page in range(3) for n in world.find("timeout", limit=50, offset=50 * page)
    ] == whole
    assert len(set(whole)) == 121
    long = world.save("Background sentence. " * 4000 + "The failover key is held by finance.")
    assert world.find("failover finance") == [long]


def test_filters_and_the_timeline(world):
    turns = [
        {
            "content": f"note turn {n}",
            "memory_type": "conversation",
            "session": f"s{n % 2}",
            "created_at": f"{9 - n}d",
        }
        for n in range(6)
    ]
    world.load(
        *turns, {"content": "note", "tags": ["A"], "files": ["src/db/x.py"], "importance": 5}
    )
    for filters in (
        {"tags": "a"},
        {"file": "db"},
        {"file": "x.py"},
        {"min_importance": 4},
        {"since": "1d"},
    ):
        assert world.find("note", **filters) == world.find("", **filters) == [7]
    assert world.find("", file="d") == world.find("note", scope="agent") == []
    assert world.find("", until="7d", memory_type="conversation")[-2:] == [2, 1]
    memories = world.home.store.memories
    assert [m.id for m in memories.around(world.ws().require(3), 1)] == [1, 3, 5]
    assert [
        m.id for m in memories.about_files(Filters(world.ws().scope_ids()), ["src/db/x.py"], 5)
    ] == [7]


def test_edits_links_and_forgetting_keep_everything_in_step(world):
    old = world.save("Port 80 is open", pin=True)
    new, other = world.save("Port 81 is open", supersedes=old), world.save("Use a firewall")
    linking.link(world.ws(), other, new, "depends_on")
    editing.update(world.ws(), other, content="Use a gateway", scope="global")
    assert (world.find("firewall"), world.find("gateway"), world.hot()) == (
        [],
        [other],
        [new, other],
    )
    assert status.statistics(world.ws())["links"] == {"depends_on": 1, "supersedes": 1}
    assert len(browsing.link_map(world.ws()).links) == 2
    assert [c.action for c in world.home.store.memories.history(old)] == ["pinned", "superseded"]
    assert forget.forget(world.ws(), new).replaced == [old]
    store = world.home.store
    assert store.links.touching([old, other]) == store.memories.pins(world.ws().scope_ids()) == []
    assert store.index.is_sound() and store.ledger.usage(new) == Usage()
    store.index.clear()
    assert not store.index.is_sound() and "index of 2 memories" in repair.fix(world.ws())
    assert world.find("gateway") == [other] and repair.rebuild(store) == 2


def test_the_loop_with_capture_and_expiry(world):
    (number,) = world.load("The staging port is 6543")
    world.work(number, times=3)
    assert world.hot() == [number] and browsing.profile(world.ws(), number).salience[-1].used
    session = world.session()
    session.prompt("Make the upload handler retry when the storage gateway drops")
    session.tool("Edit", file_path=str(world.project / "upload.py"), old_string="a", new_string="b")
    session.stop()
    session.fire("SessionEnd")
    deferred.add(world.ws(), "Add backoff")
    assert "Add backoff" in world.block()
    assert "upload handler retry" in world.session().submit("Where did we leave off?")
    assert episodes.find(world.ws())[0].files == ("upload.py",)
    assert world.find("", memory_type="conversation")
    world.configure("turn_retention_days = 90")
    world.work_on_days(100, 101, 102)
    assert world.find("", memory_type="conversation") == []


def test_a_copied_folders_project_is_adopted_whole(world):
    number = world.save("The staging port is 6543")
    world.work(number, times=4)
    before, place = world.block(), world.project
    world.project = shutil.copytree(place, world.folder / "copied" / "shop")
    assert world.block() == "" and adoption.adopt(world.ws(), str(place)).memories == 1
    assert world.block() == before and world.find("staging") == [number]
    assert status.hot_tier(world.ws())["hits"] == 4 and world.home.store.index.is_sound()


def test_jobs_and_spending(world):
    number, store = world.save("An episode"), world.home.store
    with store.write():
        job = Job("episode", world.ws().project_id(), 5.0, number)
        assert store.jobs.add(job) == store.jobs.add(job) == store.jobs.all()[0]
        for _ in range(2):
            store.jobs.spend(Spending("2026-01-02", "extraction", 1, 10, 3))
    assert store.jobs.spent("2026-01-01") == [Spending("2026-01-02", "extraction", 2, 20, 6)]
    forget.forget(world.ws(), number)
    assert store.jobs.all() == []


def test_embeddings_wait_for_each_model_and_again_after_an_edit(world):
    world.load("one", "two")
    embeddings, scopes = world.home.store.embeddings, world.ws().scope_ids()
    assert embeddings.pending("a", scopes, 5) == [2, 1] and embeddings.pending("a", [], 5) == []
    with world.home.store.write():
        embeddings.save("a", 1, [b"\x01\x00", b"\x00\xff"])
        embeddings.save("a", 2, [])
    assert (embeddings.count_pending("a", scopes), embeddings.count_pending("b", scopes)) == (0, 2)
    assert [row[1::2] for row in embeddings.since("a", 0, 5)] == [
        (1, b"\x01\x00\x00\xff"),
        (2, b""),
    ]
    editing.update(world.ws(), 1, content="three")
    assert embeddings.pending("a", scopes, 5) == [1] and not embeddings.has("a", 1)
