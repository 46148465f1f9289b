"""Queries that name what they want, and the timeline."""

from datetime import datetime, timedelta

import pytest

from tests.support import DAY, ids_in


def on(weekday, hour=10):
    """The last such day before today, with Monday as 0."""
    today = datetime.now().replace(hour=hour, minute=0, second=0, microsecond=0)
    return (today - timedelta((today.weekday() - weekday) % 7 or 7)).isoformat()


@pytest.mark.parametrize("query", ["m2", "[m2]", "M2", "what does [m2] say"])
def test_an_id_finds_its_memory_first(world, query):
    world.load("What the docs say is out of date", "Invoices are rounded per line")
    assert world.find(query)[0] == 2


def test_in_a_sentence_an_id_that_memories_use_as_a_word_is_that_word(world):
    world.load("Invoices are rounded per line", "The build is slow on the M1 laptops")
    assert (world.find("slow on m1"), world.find("m1")[0]) == ([2], 1)


def test_an_id_does_not_reach_into_another_project(world):
    world.load({"content": "The vault is in the basement", "project": "bank"})
    assert world.find("m1") == []


@pytest.mark.parametrize("query", ["🚀", "⚠", "⚠️", "⚠️ 🚀"])
def test_a_symbol_finds_the_memories_that_have_it(world, query):
    world.load("Plain words", "⚠️ Tag a release with 🚀")
    assert world.find(query) == [2]


@pytest.mark.parametrize("tag", ["billing", "#billing", "#Billing"])
def test_a_tag_may_be_typed_with_its_sign(world, tag):
    world.save("Invoices are rounded per line", tags="#api #billing")
    world.save("Invoices are mailed on the first")
    assert world.find("invoices", tags=[tag]) == [1]


def test_a_path_finds_only_what_mentions_that_file(world):
    world.load(
        "The cart and its total are in src, as py modules",
        "Rounding is done in total.py",
        {"content": "Tax comes after the discount", "files": ["src/cart/total.py"]},
        "See src/report/total.py and src/cart/subtotal.py",
    )
    assert world.find("src/cart/total.py") == [3, 2]
    assert world.find(str(world.project / "src/cart/total.py")) == [3, 2]
    nothing = world.search("src/cart/refund.py")
    assert (nothing.hits, nothing.notices) == ([], ["No memory mentions src/cart/refund.py."])
    assert world.find("tax/discount") == [3]


@pytest.mark.parametrize(
    "query", ["what did we do last Tuesday", "Tuesday", "what happened tuesday?"]
)
def test_a_period_alone_gets_that_periods_work_in_order(world, query):
    world.load(
        {"content": "What we did about the queue", "created_at": on(0)},
        {"content": "Refunds now go through the ledger", "created_at": on(1, 16)},
        {"content": "Coupons no longer stack", "created_at": on(1, 9)},
    )
    assert world.find(query) == [3, 2]


def test_the_timeline_lists_sessions_in_order_with_titles(world):
    world.talk("Move the coupon checks into the cart service", "Moved the coupon checks there.")
    world.ahead = 3 * DAY
    world.talk("Add a retry to the refund webhook handler", "Added the retry, with a backoff.")
    titles = [entry["title"] for entry in world.json("timeline")]
    assert titles == [
        "Move the coupon checks into the cart service",
        "Add a retry to the refund webhook handler",
    ]
    with world.client() as call:
        told = call("episodes", action="timeline", since="7d")
        assert told.index("coupon checks") < told.index("refund webhook")
        assert call("episodes", action="timeline", until="30d") == "No sessions found."


def test_a_search_prints_the_same_with_and_without_options(world):
    world.load("Invoices are rounded per line", "Invoices are mailed on the first")
    plain = world.cli("recall", "invoices", "rounded")
    assert ids_in(plain)[0] == 1 and plain == world.cli("recall", "invoices rounded", "--limit=10")
    assert "the limit is" in world.cli("recall", "long " * 5000, status=1)
