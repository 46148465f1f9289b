"""Imports from small stores built to each service's documented format."""

import json
import os
import re
import sys
import tempfile
import time

import apsw
import pytest

from hotcold.core.errors import InputError
from hotcold.transfer import interchange
from hotcold.transfer.peers.recognise import recognise

MAY = 1_746_100_800  # 2025-05-01 12:00:00 UTC
MS = MAY * 1000


def build(path, **tables):
    """Returns the open connection: until it is closed, every row is in the log alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    db = apsw.Connection(str(path))
    db.pragma("journal_mode", "wal")
    db.pragma("synchronous", "off")
    for table, rows in tables.items():
        columns = dict.fromkeys(column for row in rows for column in row)
        db.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        for row in rows:
            marks = ", ".join("?" * len(row))
            db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])
    return db


def numbered(*rows, **shared):
    return [{"id": number, **shared, **row} for number, row in enumerate(rows, 1)]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def snapshot(path):
    folder = path if path.is_dir() else path.parent
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def run(world, path):
    return interchange.import_records(world.ws(), recognise(path).items)


def bring(world, path, name, problems=0):
    """Import twice, and return the first report, the memories by text, and the links."""
    before = snapshot(path)
    assert recognise(path).name == name
    report, again = run(world, path), run(world, path)
    assert len(report.problems) == problems and not report.ignored_fields
    assert (again.imported, again.updated, again.records) == (0, 0, {})
    assert snapshot(path) == before
    store = world.home.store
    found = store.memories.get(range(1, store.memories.highest_id() + 1))
    assert {memory.source for memory in found.values()} == {f"import:{name}"}
    links = {
        (found[link.from_id].content, link.relation, found[link.to_id].content)
        for link in store.links.touching(list(found))
    }
    return report, {memory.content: memory for memory in found.values()}, links


@pytest.fixture
def peer(tmp_path):
    (folder := tmp_path / "peer").mkdir()
    return folder


@pytest.fixture
def far_east():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        getattr(time, "tzset", int)()
        yield
    getattr(time, "tzset", int)()


@pytest.mark.sqlite_only  # A shared database never matches a folder to a project by name.
def test_hot_memory_with_its_rows_still_in_the_log(world, peer, far_east):
    link = ("from_memory_id", "relation_type", "to_memory_id")
    db = build(
        peer / "memory.db",
        memories=numbered(
            {"content": "Deploy by hand.", "importance_score": 0.0},
            {"content": "Deploy from CI.", "is_pinned": 1, "importance_score": 0.9},
            {"content": "Use UTC.", "project_id": None, "trust_score": 0.5},
            {"content": "One API.", "project_id": "git.example/a/api"},
            {"content": "Another API.", "project_id": "git.example/b/api"},
            content_hash="",
            is_hot=1,
            memory_type="pattern",
            created_at="2025-05-01 12:00:00",
            project_id="git.example/acme/shop",
        ),
        memory_tags=[{"memory_id": 2, "tag": "deploy"}, {"memory_id": 2, "tag": "部署"}],
        memory_relationships=[
            dict(zip(link, row, strict=True))
            for row in ((2, "supersedes", 1), (3, "inspired", 2), (1, "refines", 9))
        ],
        audit_log=[{"details": '{"content": "A deleted note."}'}],
    )
    report, found, links = bring(world, peer, "hot-memory-mcp")
    db.close()
    old, new, shared = found["Deploy by hand."], found["Deploy from CI."], found["Use UTC."]
    assert (len(found), report.omitted) == (5, {"dangling link": 1})
    assert (old.status, old.importance, new.importance) == ("superseded", 1, 5)
    assert (new.pinned, new.created_at, new.memory_type) == (True, MAY, "pattern")
    assert set(new.tags) == {"deploy", "部署"}
    assert (shared.scope, shared.trust, shared.tags) == ("global", 0.5, ("relation:inspired",))
    assert report.projects == ["shop", "git.example/a/api", "git.example/b/api"]
    assert links == {
        (new.content, "supersedes", old.content),
        (shared.content, "relates_to", new.content),
    }
    assert world.hot() == [new.id]


def test_memory_service(world, peer):
    build(
        peer / "sqlite_vec.db",
        memories=numbered(
            {"content_hash": "a", "content": "Old.", "superseded_by": "b", "tags": "untagged"},
            {"content_hash": "b", "content": "New.", "tags": "x, y", "memory_type": "bug"},
            {"content_hash": "c", "content": "Gone.", "deleted_at": MAY},
            {"content_hash": "d", "content": "Orphan.", "superseded_by": "c", "metadata": "{"},
            created_at=MAY + 0.5,
            created_at_iso="",
            metadata='{"user_rating": 1}',
        ),
        memory_graph=[{"source_hash": "b", "target_hash": "d", "relationship_type": "contradicts"}],
    ).close()
    report, found, links = bring(world, peer / "sqlite_vec.db", "mcp-memory-service")
    assert {text: m.status for text, m in found.items()} == {
        "Old.": "superseded",
        "New.": "active",
        "Orphan.": "superseded",
    }
    new = found["New."]
    assert (new.tags, new.memory_type, new.importance) == (("type:bug", "x", "y"), "bugfix", 4)
    assert (new.created_at, new.project, found["Old."].tags) == (MAY + 0.5, str(world.project), ())
    assert links == {("New.", "supersedes", "Old."), ("New.", "contradicts", "Orphan.")}
    assert report.omitted == {"deleted": 1, "dangling link": 1}


def test_server_memory(world, peer):
    lines = [
        {"type": "entity", "name": "db", "entityType": "preference", "observations": ["A", "B"]},
        {"type": "entity", "name": "pg", "entityType": "decision", "observations": ["C"]},
        {"type": "entity", "name": "api", "entityType": "service", "observations": []},
        {"type": "relation", "from": "pg", "to": "db", "relationType": "supersedes"},
        {"type": "relation", "from": "api", "to": "pg", "relationType": "reads from"},
        {"type": "entity"},
    ]
    path = write(peer / "memory.json", "\ufeff" + "\r\n".join([*map(json.dumps, lines), "{"]))
    report, found, links = bring(world, path, "server-memory", problems=2)
    assert set(found) == {"db: A", "db: B", "pg: C", "api (service)", "api reads from pg"}
    assert (found["db: B"].memory_type, found["db: B"].tags) == ("project", ("type:preference",))
    assert links == {
        ("pg: C", "supersedes", "db: A"),
        ("pg: C", "supersedes", "db: B"),
        ("api (service)", "relates_to", "pg: C"),
    }
    assert [problem[:6] for problem in report.problems] == ["line 6", "line 7"]


def test_claude_mem(world, peer):
    shared = {"project": "old", "merged_into_project": "shop", "created_at_epoch": MS}
    build(
        peer / "claude-mem.db",
        schema_versions=[{"version": 1}],
        observations=numbered(
            {
                "title": "Retry",
                "narrative": "Froze the clock.",
                "facts": '["Three tries, at most"]',
                "concepts": '["how it works"]',
                "files_read": '["b.py"]',
                "files_modified": '["a.py"]',
            },
            {"text": "From an old version."},
            type="bugfix",
            **shared,
        ),
        session_summaries=numbered({"request": "Fix it", "next_steps": "Ship"}, {}, **shared),
        user_prompts=numbered({"prompt_text": "Fix it"}),
    ).close()
    report, found, _ = bring(world, peer, "claude-mem")
    fix = found["Retry\nFroze the clock.\n- Three tries, at most"]
    assert (fix.tags, fix.files, fix.created_at) == (("how it works",), ("a.py", "b.py"), MAY)
    assert found["Request: Fix it\nNext steps: Ship"].memory_type == "episodic"
    assert "From an old version." in found and report.projects == ["shop"]
    assert report.omitted == {"empty summary": 1, "raw prompt": 1}
    assert world.hot() == []


def test_claude_mem_worktrees_join_their_parent(world, peer):
    names = ("shop", "shop/fix-vat", "blog.io/fix-vat")
    rows = ({"project": name, "title": f"In {name}"} for name in names)
    build(peer / "a.db", observations=numbered(*rows, type="bugfix", created_at_epoch=MS)).close()
    _, found, _ = bring(world, peer / "a.db", "claude-mem")
    assert [memory.project for memory in found.values()] == ["shop", "shop", "blog.io"]


@pytest.mark.parametrize("shape", ["graph", "graph on a line", "array", "objects"])
def test_server_memory_as_other_programs_save_it(world, peer, shape):
    entities = [{"name": n, "entityType": "host", "observations": ["Up"]} for n in ("a", "b")]
    relations = [{"from": "a", "to": "b", "relationType": "depends_on"}]
    graph = {"entities": entities, "relations": relations}
    typed = [*({"type": "entity"} | e for e in entities), {"type": "relation"} | relations[0]]
    said = {
        "graph": json.dumps(graph, indent=2),
        "graph on a line": json.dumps(graph),
        "array": json.dumps(typed, indent="\t"),
        "objects": "\n".join(json.dumps(each, indent=1) for each in typed),
    }[shape]
    _, _, links = bring(world, write(peer / "memory.json", said), "server-memory")
    assert links == {("a: Up", "depends_on", "b: Up")}


def test_a_file_of_another_kind_gets_one_message(world, peer):
    broken = json.dumps({"entities": [{"name": str(n)} for n in range(50)]}, indent=2)[:-9]
    for name, said, cause in (
        ("memory.json", broken, "not valid from here on"),
        ("memory.json", f"// Saved by hand\n{broken}", "line 1: The JSON is not valid"),
        ("todo.txt", "Buy milk.\n" * 500, "ends in .md"),
    ):
        output = world.cli("import", write(peer / name, said), status=1)
        assert output.count("hotcold:") == 1 and cause in output


def test_claude_mem_lite(world, peer):
    shared = {"project": "acme--shop", "created_at_epoch": MS}
    build(
        peer / "claude-mem-lite.db",
        observations=numbered(
            {"title": "Old", "superseded_by": 2},
            {"title": "New", "lesson_learned": "Lock first", "concepts": "a b", "importance": 3},
            {"title": "Absorbed", "compressed_into": 2},
            {"title": "Hidden", "compressed_into": -1, "related_ids": "[1]"},
            {"title": "Purged", "compressed_into": -2},
            type="decision",
            **shared,
        ),
        observation_files=[{"obs_id": 2, "filename": "lock.py"}],
        events=numbered({"title": "E1", "superseded_by_id": 2}, {"body": "E2"}, **shared),
        deferred_work=numbered(
            {"title": "Index", "detail": "orders", "status": "open"},
            {"title": "Lock", "status": "done", "closed_by_obs_id": 2},
            {"title": "Port", "detail": "why " * 300, "status": "dropped", "drop_reason": "Late"},
            **shared,
        ),
    ).close()
    report, found, links = bring(world, peer, "claude-mem-lite")
    new = found["New\nLesson: Lock first"]
    assert (new.tags, new.files, new.importance) == (("a", "b"), ("lock.py",), 4)
    hidden = {text for text, memory in found.items() if memory.status == "superseded"}
    assert hidden == {"Old", "Absorbed", "Hidden", "E1"}
    assert {("E2", "supersedes", "E1"), ("Hidden", "relates_to", "Old")} < links
    assert (report.projects, report.omitted) == (["shop"], {"deleted": 1})
    assert f"Port\n{'why ' * 300}".strip() in found
    tasks = world.home.store.journal.tasks(scope_id=new.scope_id)
    assert {(task.title, task.status, task.reason, task.memory_id) for task in tasks} == {
        ("Index - orders", "open", None, None),
        ("Lock", "done", None, new.id),
        ("Port", "dropped", "Late", None),
    }


@pytest.mark.parametrize(
    "row",
    [
        {"content": "Use UTC.", "tags": '["a", "b"]', "created_at": "2025-05-01 12:00:00"},
        {"Text": "Use UTC.", "tags": "a,b", "savedAt": MS},
    ],
)
def test_recall_mcp_columns_are_discovered(world, peer, far_east, row):
    db = build(peer / "memories.db", memories=numbered(row, importance=5))
    db.execute("CREATE VIRTUAL TABLE memories_fts USING fts5(content)")
    db.close()
    memory = bring(world, peer, "recall-mcp")[1]["Use UTC."]
    assert (memory.tags, memory.importance, memory.created_at) == (("a", "b"), 5, MAY)


def recall_store(path, *texts):
    rows = numbered(*({"content": text} for text in texts), importance=3, created_at=MAY)
    return build(path, memories=rows)


def test_two_stores_of_one_service_do_not_collide(world, peer):
    for name in ("one", "two"):
        recall_store(peer / name, f"Note {name}.").close()
        assert run(world, peer / name).imported == 1


def test_a_bad_row_costs_only_itself(world, peer):
    db = recall_store(peer / "memories.db", "Spoilt.", None, "Sound.")
    db.execute("UPDATE memories SET content = CAST(x'41ff' AS TEXT) WHERE id = 1")
    db.close()
    report, found, _ = bring(world, peer, "recall-mcp", problems=2)
    assert list(found) == ["Sound."]
    assert report.problems[0] == "memories row 1: The record is not UTF-8 text."


def test_the_copy_of_a_store_is_removed(world, peer, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    recall_store(peer / "memories.db", "A note.").close()
    source = recognise(peer)
    assert list(scratch.iterdir())
    list(source.items)
    assert not list(scratch.iterdir())


def test_markdown(world, peer):
    front = "\ufeff---\r\ntags: [no, 3.10]\r\ndate: 2025-05-01T12:00:00Z\r\npinned: yes\r\n---\r\n"
    write(peer / "a.md", front + "# Ops\r\n## Deploy\r\n```\r\n# comment\r\n```\r\n## Tag first")
    write(peer / "sub" / "b.md", "---\ntype: preference\n---\nBe brief.")
    write(peer / "c.md", "Wide".encode("utf-16"))
    write(peer / "d.md", "")
    write(peer / ".trash" / "e.md", "Binned.")
    report, found, _ = bring(world, peer, "markdown", problems=1)
    assert list(found) == ["Ops > Deploy\n```\n# comment\n```", "Ops > Tag first", "Be brief."]
    first = found["Ops > Tag first"]
    assert (first.tags, first.created_at, first.pinned) == (("no", "3.10"), MAY, True)
    assert found["Be brief."].memory_type == "preference"
    assert report.problems == ["c.md: The file is not UTF-8 text. Save it as UTF-8."]
    assert report.omitted == {"empty note": 1}


def test_an_edited_section_updates_its_memory(world, peer):
    path = write(peer / "a.md", "# Port\n8080")
    os.utime(path, (MAY, MAY))
    run(world, path)
    report = run(world, write(path, "# Port\n9090"))
    assert (report.imported, report.updated) == (0, 1)
    assert world.home.store.memories.get([1])[1].content == "Port\n9090"


def test_auto_memory(world, peer):
    (checkout := world.folder / "web-shop.v2").mkdir()
    folder = peer / re.sub("[^A-Za-z0-9]", "-", str(checkout)) / "memory"
    write(folder / "MEMORY.md", "# Index\n- [Tests](tests.md) - how\n# Loose\nPort 8080.")
    write(
        folder / "tests.md",
        "---\nname: tests\ndescription: Tests: run first\nmetadata:\n  type: feedback\n"
        "  modified: 2025-05-01T12:00:00Z\n---\nSee [[ci]].",
    )
    write(folder / "ci.md", "---\nname: ci\nmetadata:\n  type: reference\n---\nCI is slow.")
    write(peer / "-gone-api" / "memory" / "a.md", "Elsewhere.")
    _, found, links = bring(world, peer, "claude-code")
    fact = found["Tests: run first\nSee [[ci]]."]
    assert set(found) == {fact.content, "Loose\nPort 8080.", "CI is slow.", "Elsewhere."}
    assert (fact.tags, fact.created_at, fact.project) == (("type:feedback",), MAY, str(checkout))
    assert found["CI is slow."].memory_type == "reference"
    assert found["Elsewhere."].project == "gone-api"
    assert links == {(fact.content, "relates_to", "CI is slow.")}
    assert run(world, folder).unchanged == 3


def test_lancedb(world, peer):
    lancedb = pytest.importorskip("lancedb")
    rows = [
        ("a", "Old.", "project:acme/shop", {"superseded_by": "b"}),
        ("b", "New.", "project:acme/shop", {"l2_content": "New. In full."}),
        ("c", "Tabs.", "global", {"relations": [{"type": "supports", "targetId": "b"}]}),
        ("d", "Maybe.", "global", {"state": "pending"}),
        ("e", "Ops.", "agent:ops", {}),
        *((f"n{n}", f"Note {n}.", "agent:main", {}) for n in range(19)),
    ]
    shared = {"vector": [0.0, 1.0], "category": "preference", "importance": 1.0, "timestamp": MS}
    data = [
        {"id": key, "text": text, "scope": scope, "metadata": json.dumps(metadata), **shared}
        for key, text, scope, metadata in rows
    ]
    lancedb.connect(str(peer)).create_table("memories", data)
    report, found, links = bring(world, peer, "memory-lancedb-pro")
    tabs = found["Tabs."]
    assert (len(found), report.omitted, report.projects) == (23, {"unconfirmed": 1}, ["shop"])
    assert (tabs.scope, tabs.importance, tabs.created_at) == ("global", 5, MAY)
    assert tabs.tags == ("type:preference", "relation:supports") and world.hot() == []
    assert (found["Note 7."].scope, found["Ops."].agent) == ("global", "ops")
    assert report.notices == ["Some are found only with HOTCOLD_AGENT set to their agent: ops."]
    assert links == {
        ("New. In full.", "supersedes", "Old."),
        ("Tabs.", "relates_to", "New. In full."),
    }


def test_an_old_lancedb_table(world, peer):
    lancedb = pytest.importorskip("lancedb")
    data = [{"id": f"{n}", "text": f"{n}", "vector": [0.0], "importance": n} for n in (1, 4)]
    lancedb.connect(str(peer)).create_table("memories", data)
    _, found, _ = bring(world, peer / "memories.lance", "memory-lancedb-pro")
    assert {text: memory.importance for text, memory in found.items()} == {"1": 1, "4": 4}


def test_chroma(world):
    chromadb = pytest.importorskip("chromadb")
    folder = world.project / ".claude" / "memory"
    settings = chromadb.Settings(anonymized_telemetry=False)
    client = chromadb.PersistentClient(str(folder / "project_db"), settings)
    client.create_collection("project_memory", embedding_function=None).add(
        ids=["ent_1", "ent_2", "ep_1"],
        documents=["Old.", "New.", "Chose."],
        embeddings=[[0.0, 1.0]] * 3,
        metadatas=[
            {"type": "Decision", "status": "deprecated", "superseded_by": "ent_2"},
            {"type": "Decision", "reason": "Fast.", "created_at": "2025-05-01T12:00:00"},
            {"type": "Episode", "title": "DB", "tags": "a,b", "entity_ids": "ent_1"},
        ],
    )
    write(folder / "pending_entities.json", '[{"content": "Maybe."}]')
    report, found, links = bring(world, folder, "chenxiaofie-memory-mcp")
    new = found["New.\nReason: Fast."]
    assert (new.memory_type, new.project) == ("decision", str(world.project))
    assert time.localtime(new.created_at)[:4] == (2025, 5, 1, 12)
    assert found["DB\nChose."].tags == ("type:episode", "a", "b")
    assert links == {(new.content, "supersedes", "Old."), ("Old.", "relates_to", "DB\nChose.")}
    assert report.omitted == {"unconfirmed": 1}


@pytest.mark.parametrize(
    ("module", "extra", "file"),
    [("chromadb", "chroma", "chroma.sqlite3"), ("lancedb", "lancedb", "memories.lance/data")],
)
class TestLibraries:
    def test_a_missing_one_is_named(self, peer, monkeypatch, module, extra, file):
        monkeypatch.setitem(sys.modules, module, None)
        write(peer / file, "x")
        with pytest.raises(InputError, match=re.escape(f"pip install '.[{extra}]'")):
            recognise(peer)

    def test_a_damaged_store_is_refused(self, peer, module, extra, file):
        pytest.importorskip(module)
        write(peer / file, "x" * 5000)
        with pytest.raises(InputError, match=f"{module} cannot read"):
            list(recognise(peer).items)


@pytest.mark.parametrize("text", ["", '{"content": "A", "type": "entity"}', "[1]", "prose"])
def test_anything_else_is_left_to_the_json_lines_reader(peer, text):
    assert recognise(write(peer / "memory.jsonl", text)) is None


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_opened(peer):
    os.mkfifo(peer / "pipe")
    assert recognise(peer / "pipe") is None


def test_unknown_and_damaged_sources_are_refused(peer):
    with pytest.raises(InputError, match="no known store"):
        recognise(peer)
    build(peer / "shop.db", orders=[{"text": "Two teas"}]).close()
    with pytest.raises(InputError, match=r"no known service \(tables: orders\)"):
        recognise(peer / "shop.db")
    recall_store(path := peer / "memories.db", "long " * 9000).close()
    with pytest.raises(InputError, match="damaged"):
        list(recognise(write(path, path.read_bytes()[:9000])).items)
    with pytest.raises(InputError, match="not a SQLite file"):
        recognise(write(path, b"\0" * 100))
