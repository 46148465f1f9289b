"""What may be in the start block, how its entries read, and what counts as a use."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold.history.talk import citations
from hotcold.notes import editing
from hotcold.reports import status, trends, why
from hotcold.workspace import ledger
from tests.support import context_of, ids_in, on_both

TODAY = time.strftime("%Y-%m-%d")
ANSWER = "Tenant quotas reset at midnight in the ledger worker, which rebuilds every counter."


def shown_and(world, number, reply, times=4):
    for _ in range(times):
        session = world.session()
        session.start()
        session.prompt(f"Look at m{number}")
        session.reply(reply)
        session.stop()


@on_both
@pytest.mark.parametrize("kind", ["conversation", "episodic"])
def test_shared_words_earn_talk_nothing_but_still_earn_a_note_something(world, kind):
    talk, note = world.load({"content": ANSWER, "type": kind}, f"Note: {ANSWER}")
    for number in (talk, note):
        shown_and(world, number, ANSWER)
    assert (world.uses(talk), world.uses(note)) == (0, 1.2)
    assert ids_in(world.block()) == [note]
    assert "only a pin, a promotion or citations" in why.explain(world.ws(), talk)["reason"]


@on_both
def test_talk_that_is_only_fetched_or_saved_stays_out_of_both_sections(world):
    world.branch("quotas")
    number = world.save(ANSWER, memory_type="conversation")
    for _ in range(4):
        session = world.session()
        ledger.note_used(world.ws(session=session.id), "fetched", [number])
    assert world.uses(number) == 2 and ids_in(session.compact()) == []


@pytest.mark.parametrize("way", ["pin", "promote", "cite"])
def test_talk_that_was_placed_is_a_short_dated_excerpt_with_its_speaker(world, way):
    turn = {"content": ANSWER * 30, "type": "conversation", "author": "assistant"}
    (number,) = world.load(turn | {"created_at": "2025-03-04T12:00"})
    if way == "cite":
        world.work(number, times=3)
    else:
        getattr(editing, way)(world.ws(), number)
    (entry,) = [line for line in world.block().splitlines() if line.startswith("[m")]
    assert entry.startswith('[m1] "Tenant quotas') and len(entry) < 360
    assert entry.endswith('…" (said by the assistant, 2025-03-04)')


def test_decisions_fixes_and_episodes_are_dated_and_rules_are_not(world):
    world.save("Prices are in cents", memory_type="decision")
    world.save("Clear the cache", memory_type="bugfix")
    world.save("Use tabs", memory_type="preference")
    world.save("Retry uploads\nFiles: a.py\nOutcome: It retries", memory_type="episodic", pin=True)
    assert sorted(line for line in world.block().splitlines() if line.startswith("[m")) == [
        f"[m1] Prices are in cents (decided {TODAY})",
        f"[m2] Clear the cache (fixed {TODAY})",
        "[m3] Use tabs",
        f"[m4] Retry uploads Outcome: It retries (an episode of {TODAY})",
    ]


def test_with_nothing_worth_saying_the_block_is_one_line(world):
    world.talk("Which queue suits the billing events?", "RabbitMQ keeps each tenant's order.")
    assert world.session().start() == (
        '<hotcold project="shop">No notes to start with. '
        "The recall tool searches earlier sessions.</hotcold>"
    )


@pytest.mark.parametrize(
    ("reply", "cited"),
    [
        ("[m1] is outdated, ignore it.", []),
        ("Note that [m1] seems to be out of date now.", []),
        ("[m1] and [m2] are both wrong.", []),
        ("[m1] no longer applies, so I followed [m2].", [2]),
        ("I'm ignoring [m1], and using port 80 [m2].", [2]),
        ("Contrary to [m1], the port is 80.", []),
        ("[m1] says port 90, but that's stale.", []),
        ("The memory [m1] (port 90) isn't accurate.", []),
        ("I didn't use [m1].", []),
        ("[m1] 已经过时了。", []),
        ("Per [m1], the old endpoint is outdated.", [1]),
        ("[m1] says that version 2 is obsolete.", [1]),
        ("The port is 80 [m1]. That is wrong in the README.", [1]),
        ("I use tabs instead of spaces [m1].", [1]),
        ("We ignore lock files [m1].", [1]),
    ],
)
def test_naming_a_memory_to_reject_it_is_no_citation(reply, cited):
    assert citations.cited(reply) == cited


@given(st.lists(st.sampled_from(["[m1]", "[m2]", " is wrong", "ignore ", ". ", "\n", "`", " x"])))
def test_only_what_is_named_is_ever_cited(parts):
    assert set(citations.cited("".join(parts))) <= {n for n in (1, 2) if f"[m{n}]" in parts}


def test_a_rejected_note_earns_nothing_by_the_words_quoted_from_it(world):
    (number,) = world.load(ANSWER)
    shown_and(world, number, f"The note [m1] is outdated. It claims: {ANSWER}", times=1)
    assert world.uses(number) == 0


def test_the_hit_rate_leaves_out_shared_words(world):
    number = world.save(ANSWER, pin=True)
    shown_and(world, number, ANSWER, times=2)
    assert world.uses(number) == 0.6 and status.hot_tier(world.ws())["hit_rate"] is None
    world.work(number)
    report = status.hot_tier(world.ws())
    assert (report["hits"], report["uses"]) == (1, 1)
    assert [session.uses for session in trends.spending(world.ws())] == [0, 0, 1]


def test_the_start_block_can_be_turned_off_and_its_notes_are_then_offered(world):
    number = world.save("Invoices are rounded half up in the billing worker", pin=True)
    world.configure("inject_on_start = false")
    session = world.session()
    assert session.start() == context_of(session.fire("SubagentStart", agent_id="helper")) == ""
    assert world.kinds(number) == []
    assert ids_in(session.submit("How are invoices rounded in billing?")) == [number]
    with world.client() as call:
        assert "switched off" in call("get_context")
