import random
import subprocess
import sys
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from hotcold import InputError
from hotcold.cold import reading, trigrams
from hotcold.core import dates
from hotcold.core.text import likeness
from hotcold.core.text.terms import tokenise
from hotcold.forgetting import forget
from hotcold.notes import consolidate, editing, linking, remember
from hotcold.transfer import repair
from tests.support import DAY, ids_in


@pytest.mark.parametrize(
    ("text", "words", "compounds"),
    [
        ("getUserById", "get user by id", "getuserbyid"),
        ("MAX_RETRY_COUNT", "max retry count", "maxretrycount"),
        ("HTTPServer URLs", "http server urls", "httpserver"),
        ("src/app.py:12", "src app py 12", ""),
        ("E0432 TS2345 ECONNREFUSED", "e0432 ts2345 econnrefused", ""),
        ("C++ C# c", "c++ c# c", ""),
        ("Café cafe\u0301 Đà ＡＢＣ Straße", "cafe cafe da abc strasse", ""),
        ("备份redis库", "备 份 redis 库", "备份"),
        ("हिन्दी भाषा", "हिन्दी भाषा", ""),
    ],
)
def test_tokens(text, words, compounds):
    assert tokenise(text) == (words.split(), compounds.split())


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"connection pool"', {1}),
        ("“connection pool” timeout", {1}),
        ('"pool timeout redis"', set()),
        ("redis AND pool", {2}),
        ("redis OR kafka", {2, 3, 4}),
        ("redis NOT pool", {3}),
        ("redis AND NOT pool", {3}),
        ("kafka AND pool", set()),
        ("(kafka OR postgres) AND timeout", {1}),
        ("NEAR(redis warm, 1)", {3}),
        ("redis NEAR/0 warm", set()),
        ("migrati*", {4}),
        ("post*", {1}),
        ("NOT kafka", {4}),
        ("kafka AND", {4}),
        ('why are "the kafka migrations" slow', {4}),
    ],
)
def test_operators(world, query, expected):
    world.load(
        "Postgres connection pool timeout is short",
        "Each redis pool connection is reused",
        "Keep redis caches warm",
        "Kafka migrations are manual",
    )
    assert set(world.find(query)) == expected


_PIECES = [
    '"',
    "(",
    ")",
    "*",
    " AND ",
    " OR ",
    " NOT ",
    "NEAR(",
    " NEAR ",
    ",",
    "3",
    "redis",
    " ",
    "备",
    "c++",
    "@",
]


def test_any_query_runs_and_pages_exactly(world):
    world.load(*(f"redis note {number} 备份" for number in range(5)))

    @given(st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=10).map("".join))
    def check(query):
        assert world.find(query, limit=2) + world.find(query, limit=2, offset=2) == world.find(
            query, limit=4
        )

    check()


@pytest.mark.parametrize("mode", ["precision", "balanced", "exploratory"])
@pytest.mark.parametrize("query", ["widget", '"widget"', ""])
def test_paging_is_exact_far_beyond_the_ranked_pool(world, mode, query):
    world.load(*(f"widget {number} " + "filler " * (number % 7) for number in range(230)))
    paged, offset = [], 0
    while offset is not None:
        results = world.search(query, mode, limit=37, offset=offset)
        paged, offset = paged + [hit.memory.id for hit in results.hits], results.next_offset
    assert paged == world.find(query, mode, limit=1000) and sorted(paged) == list(range(1, 231))


@pytest.mark.parametrize("query", ["deploy", ""])
@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"memory_type": "Bugfix"}, {1}),
        ({"tags": ["CI"]}, {1, 2}),
        ({"tags": "ci, db"}, {2}),
        ({"file": "app.py"}, {1}),
        ({"file": "./src"}, {1, 2}),
        ({"file": "pp.py"}, set()),
        ({"since": "2024-03-01"}, {2, 3}),
        ({"until": "2024-03-01"}, {1, 2}),
        ({"since": "1d"}, {3}),
        ({"min_importance": 4}, {2}),
        ({"scope": "global"}, {3}),
        ({"scope": "all"}, {1, 2, 3, 4}),
    ],
)
def test_filters(world, query, filters, expected):
    world.load(
        {
            "content": "deploy a",
            "type": "bugfix",
            "tags": "ci",
            "files": "src/app.py",
            "created_at": "2024-01-01",
        },
        {
            "content": "deploy b",
            "tags": "ci,db",
            "files": "src/db.py",
            "importance": 5,
            "created_at": "2024-03-01 23:59",
        },
        {"content": "deploy c", "scope": "global"},
        {"content": "deploy d", "project": "other"},
    )
    assert set(world.find(query, **filters)) == expected


def test_a_filter_finds_a_weak_match_behind_hundreds_of_better_ones(world):
    world.load(*(f"deploy {number}" for number in range(300)))
    (wanted,) = world.load({"content": "deploy " + "and more words " * 30, "tags": "rare"})
    assert world.find("deploy", tags="rare") == [wanted]


def test_modes(world):
    world.load("The cache is warmed at start", "Cache keys include the tenant", "Lunch is at noon")
    assert world.find("tenant cache", "precision") == [2]
    assert world.find("tenant cache", "balanced") == [2, 1]
    assert (
        world.find("chocolate cake recipe", "balanced")
        == world.find("chocolate", "precision")
        == []
    )
    hits = world.search("tenant", "exploratory").hits
    assert [(hit.memory.id, hit.matched) for hit in hits] == [(2, True), (3, False), (1, False)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("kuberntes", 1),
        ("migartion", 2),
        ("authent", 3),
        ("kubernetees", 1),
        ("dataframe", 4),
        ("data frame", 4),
        ("contaner", 5),
    ],
)
def test_misspelt_partial_and_joined_words(world, query, expected):
    world.load(
        "Kubernetes runs it",
        "Each migration is manual",
        "Authentication uses cookies",
        "Build the DataFrame lazily",
        "One container each",
        "The contanger is a made-up word",
    )
    assert expected in world.find(query)[:2]


def test_tfidf_prefers_the_closest_completion(world):
    world.load("Use postgresqlcluster here", "Use postgresql here")
    assert world.search("postgre").corrected == {"postgre": "postgresql"}


def test_a_short_word_is_not_bent_into_another(world):
    world.load("Run make test")
    assert world.find("cake") == []


def turns(session, *texts, **fields):
    return [
        {"content": text, "type": "conversation", "session": session, **fields} for text in texts
    ]


def test_an_answer_is_found_by_its_question(world):
    world.load(
        *turns("a", "Which queue do we use for billing?", "RabbitMQ, since March."),
        *turns("b", "Lunch at noon."),
    )
    assert set(world.find("billing queue")) == {1, 2}


def test_author_and_date_cues(world):
    now = world.home.clock()
    world.load(
        *turns("a", "The budget is tight", author="Ana", created_at="2023-05-10"),
        *turns("b", "The budget is fine", author="Bo", created_at=now - 7 * DAY),
        *turns("c", "The budget is gone", author="Bo", created_at="2022-01-10"),
    )
    assert world.find("what did Ana say about the budget")[0] == 1
    assert world.find("budget in May 2023")[0] == 1
    assert world.find("budget in January 2022")[0] == 3
    assert world.find("what happened last week") == [2]
    assert world.find("Ana") == [1]


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("in May", "2026-05-01", "2026-06-01"),
        ("on 7th July, 2023", "2023-07-07", "2023-07-08"),
        ("Dec 3 2025", "2025-12-03", "2025-12-04"),
        ("2024-02-29", "2024-02-29", "2024-03-01"),
        ("during 2021", "2021-01-01", "2022-01-01"),
        ("yesterday", "2026-06-09", "2026-06-10"),
        ("last week", "2026-06-01", "2026-06-08"),
        ("last month", "2026-05-01", "2026-06-01"),
        ("last Friday", "2026-06-05", "2026-06-06"),
        ("3 days ago", "2026-06-07", "2026-06-08"),
        ("it may fail on port 2020", None, None),
        ("on 31 February 2023", None, None),
    ],
)
def test_periods(text, start, end):
    spans = dates.find(tokenise(text).words, datetime(2026, 6, 10, 15).timestamp()).spans
    assert spans[:1] == (
        [tuple(datetime.fromisoformat(d).timestamp() for d in (start, end))] if start else []
    )


def test_a_note_outranks_a_turn_that_matches_equally(world):
    said = "We deploy to Frankfurt on Fridays after the long weekly review"
    note, *_ = world.load(said, *turns("a", said, "ok", "deploy done"), *turns("b", said))
    assert world.find("deploy Frankfurt")[0] == note


def test_importance_trust_and_use_break_ties(world):
    important, used, plain, doubted = world.load(
        {"content": "cache one", "importance": 5},
        *("cache two", "cache six"),
        {"content": "cache ten", "trust": 0.4},
    )
    world.work(used)
    assert world.find("cache") == [important, used, plain, doubted]
    explained = world.cli("recall", "cache", "--explain")
    assert all(
        signal in explained for signal in ("words +1.00", "importance +", "use +", "trust -")
    )


def test_a_write_from_another_process_is_found_at_once_even_misspelt(world):
    assert world.find("zeppelin") == []
    script = "from hotcold import Hotcold; Hotcold().remember('The zeppelin is moored')"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert world.find("zeppelin") == world.find("zepelin") == [1]


def test_the_end_of_a_long_text_is_found_and_shown(world):
    world.load(*(f"Short note {number}" for number in range(20)))
    number = world.save("Background sentence. " * 4000 + "The failover key is held by finance.")
    (hit,) = world.search("failover finance").hits
    assert hit.memory.id == number and "failover key is held by finance" in hit.snippet
    assert len(hit.snippet) <= 300


def test_the_index_after_edits_equals_a_rebuilt_one(world):
    world.load("alpha beta", "beta gamma", *turns("a", "one", "two", author="Ana"))
    editing.update(world.ws(), 1, content="delta beta", tags=["x"], scope="global")
    forget.forget(world.ws(), 2)

    def index():
        tables = ("terms", "words", "labels", "documents")
        rows = world.home.store.db.rows
        counts = rows("SELECT id, documents, length FROM scopes ORDER BY id")
        return [counts, *(rows(f"SELECT * FROM {table} ORDER BY 1, 2, 3") for table in tables)]

    before = index()
    assert repair.rebuild(world.home.store) == 3 and index() == before
    assert (world.find("alpha"), world.find("beta")) == ([], [1])


def test_saving_the_same_text_reinforces_it(world):
    number = world.save("Use pnpm here.", tags=["js"])
    again = remember.remember(world.ws(), "use  pnpm here", tags=["tools"], importance=5)
    memory = again.memory
    assert again.repeated and (memory.id, memory.repeats, memory.importance) == (number, 1, 5)
    assert memory.tags == ("js", "tools") and world.find("") == [number]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("The timeout is 30 seconds", "The timeout is 60 seconds", "conflict"),
        ("Indent Python with tabs", "Indent Python with spaces", "conflict"),
        ("Use the shared cache in tests", "Do not use the shared cache in tests", "conflict"),
        ("Prefer tabs over spaces", "Prefer spaces over tabs", "conflict"),
        ("Lint before committing code", "Lint after committing code", "conflict"),
        ("Tests run with make test", "Run the tests with `make test`", "same"),
        ("The API runs on port 80", "Invoices are kept for 7 years", None),
        ("Use tabs", "Use Postgres", None),
        ("Require numpy < 2.0", "Require numpy >= 2.0", "conflict"),
        ("The heap limit is 1.5 GB", "The heap limit is 5.1 GB", "conflict"),
        ("Billing depends on auth", "Auth depends on billing", "conflict"),
        ("Tabs in Go and spaces in Python", "Spaces in Go and tabs in Python", "conflict"),
    ],
)
def test_conflicts_and_restatements(first, second, verdict):
    claims = likeness.claim(first), likeness.claim(second)
    assert (likeness.conflicts(*claims), likeness.restates(*claims)) == (
        verdict == "conflict",
        verdict == "same",
    )


def test_consolidation_previews_and_keeps_the_originals(world):
    world.load(
        {"content": "Run database migrations with alembic upgrade", "tags": "db", "pinned": True},
        "Always run the database migrations with alembic upgrade",
        "Never run database migrations with alembic upgrade",
    )
    assert "Would fold 1 memory" in world.cli("consolidate") and len(world.find("alembic")) == 3
    consolidate.apply(world.ws(), consolidate.plan(world.ws()))
    kept = world.ws().require(2)
    assert sorted(world.find("alembic")) == [2, 3] and kept.pinned and kept.tags == ("db",)
    linking.unlink(world.ws(), 2, 1)
    assert len(world.find("alembic")) == 3


def test_the_graph(world):
    world.load("Billing service", "Ledger tables", "Schema notes", "Stray")
    with world.client() as call:
        call("link_memories", from_id=1, to_id=2, relation="depends_on")
        call("link_memories", from_id="m3", to_id="[m2]", relation="elaborates")
        assert ids_in(call("related_memories", memory_id=1)) == [2]
        assert ids_in(call("related_memories", memory_id=1, depth=2)) == [2, 3]
        expanded = call("recall", query="billing", expand_relations=True)
        assert ids_in(expanded) == [1, 2] and "m1 depends_on m2" in expanded
        assert "Links: depends_on 1, elaborates 1." in call("memory_stats")
        assert "itself" in call("link_memories", failing=True, from_id=1, to_id=1)
        call("unlink_memories", from_id=2, to_id=1)
        assert "no such link" in call("unlink_memories", failing=True, from_id=2, to_id=1)


def test_superseding_cannot_go_in_a_circle(world):
    world.save("New", supersedes=world.save("Old"))
    with pytest.raises(InputError, match="m1 is superseded"):
        linking.link(world.ws(), 1, 2, "supersedes")


def test_a_timeline_follows_the_conversation(world):
    world.load(*turns("a", "one"), *turns("b", "elsewhere"), *turns("a", "two", "three", "four"))
    (detail,) = reading.fetch(world.ws(), [3], around=1).details
    assert [memory.content for memory in detail.timeline] == ["one", "two", "three"]


def test_a_correction_of_case_is_kept_and_a_narrower_one_is_refused(world):
    assert world.save("Use git branch -d") != world.save("Use git branch -D")
    assert world.save("Use Yarn", supersedes=world.save("Use yarn")) == 4
    rule = world.save("Use tabs", memory_type="preference", scope="global")
    with pytest.raises(InputError, match="would be lost there"):
        world.save("Use spaces here", scope="project", supersedes=rule)


def test_choosing_between_spellings_loads_no_heavy_library(world):
    world.load("The border is thin", "The broker is down", "A broken pipe")
    script = (
        "import sys; from hotcold import Hotcold\n"
        "print(len(Hotcold().recall('brokem')), {'sklearn', 'scipy'} & sys.modules.keys())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=world.project, text=True)
    assert printed == "2 set()\n"


def test_words_side_by_side_rank_above_the_same_words_apart(world):
    world.load("The release train leaves weekly", "Train staff before each release")
    assert world.find("release train") == [1, 2]


def test_a_question_about_the_asker_prefers_what_they_said(world):
    said = ("I switched the invoice printer today", "The invoice printer is a fine printer")
    world.load(
        *(
            {"content": text, "memory_type": "conversation", "session": "one", "author": who}
            for text, who in zip(said, ("user", "assistant"), strict=True)
        )
    )
    assert world.find("what about my invoice printer")[0] == 1


def test_trigram_cosines_are_those_of_scikit_learn():
    chance = random.Random(3)
    words = ["haus", "hauses", "häuser", "ab", "x", "кошка", "кошки", "价格", "lagerhaus"]
    texts = [" ".join(chance.choices(words, k=chance.randint(1, 9))) for _ in range(30)]
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True)
    matrix = vectoriser.fit_transform(texts)
    expected = (matrix[1:] @ matrix[0].T).toarray().ravel()
    assert trigrams.cosines(texts[0], texts[1:]) == pytest.approx(expected)
