"""Old talk is kept whole, and told by conversation."""

import re

import pytest

from hotcold.core.times import DAY
from hotcold.history import learn
from hotcold.reports import timeline
from tests.support import ids_in, on_both

ASKED = "Should we pack the parcels with paper or with foam?"
CHOSEN = "Switched the packing of parcels from paper to foam, since paper tears."
REVERSED = "Switched the packing of parcels back to paper, since the carrier refuses foam."


def recalled(world, query, **more):
    with world.client() as call:
        return call("recall", query=query, **more)


def worked(world, request, reply, name="pack.py"):
    session = world.session()
    session.start()
    session.prompt(request)
    session.edit(name)
    session.reply(reply)
    session.stop()
    return session


@on_both
def test_a_group_has_its_heading_the_correction_and_the_ending(world):
    world.branch("fix/packing")
    session = world.talk(
        ASKED,
        "I would pack the parcels with paper, which is cheaper.",
        "No, paper tears on the parcels with sharp corners.",
        CHOSEN,
    )
    heading, *lines = recalled(world, "packing parcels").splitlines()
    assert re.match(r"Conversation of \d{4}-\d\d-\d\d \d\d:\d\d, on fix/packing", heading)
    assert session.id in heading and f"Asked: {ASKED}" in lines[0]
    assert "User: No, paper tears" in lines[2] and lines[3].endswith(f"Ended: {CHOSEN}")
    flat = recalled(world, "packing parcels", mode="exploratory")
    assert "Conversation of" not in flat


@on_both
def test_what_came_later_is_shown_after_what_it_overturned(world):
    world.talk(ASKED, CHOSEN)
    world.ahead = DAY
    world.talk("The carrier complains about the foam packing in our parcels", REVERSED)
    told = recalled(world, "paper tears, so foam packing")
    assert told.index(CHOSEN) < told.index("Later, on the same matter") < told.index(REVERSED)


def test_a_reversal_is_told_though_the_talk_then_drifts(world):
    drift = [
        line
        for n in range(12)
        for line in (f"And the labels of parcels of size {n}?", f"Parcels of size {n} get labels.")
    ]
    world.talk(ASKED, CHOSEN, "The carrier refuses foam in parcels", REVERSED, *drift)
    assert REVERSED in recalled(world, "packing with foam or paper")


def test_a_page_is_short_and_ends_no_conclusion_in_mid_sentence(world):
    for n in range(12):
        steps = " ".join(f"Step {k} of packing crate {n} takes one worker." for k in range(60))
        world.talk(f"How is crate {n} packed for the harbour?", steps)
    told = recalled(world, "packing crate")
    endings = [line for line in told.splitlines() if "Ended: " in line]
    assert len(told) <= 3500 and endings and all(re.search(r"\.( …)?$", e) for e in endings)


@on_both
def test_a_branch_narrows_and_its_name_finds_its_work(world):
    worked(world, "Pack the parcels with paper", "The parcels are packed with paper now.")
    world.branch("try/zq-41")
    session = worked(world, "Pack the parcels with foam", "The parcels are packed with foam now.")
    for told in (recalled(world, "parcels", branch="try/zq-41"), recalled(world, "try/zq-41")):
        assert "foam" in told and "paper" not in told
    (entry,) = world.json("timeline", "--branch", "try/zq-41")
    assert entry["session"] == session.id
    assert f"claude --resume {session.id}" in world.cli("sessions", "show", session.id)


@pytest.mark.parametrize("said", ["prices are in cents", "tabs not spaces", "only patch releases"])
def test_a_short_statement_is_kept_and_an_acknowledgement_is_not(world, said):
    world.talk(said, "Got it.", "ok thanks", "Sure.")
    assert ids_in(recalled(world, said)) and not world.find("thanks")
    (entry,) = timeline.find(world.ws(), {}).entries
    assert entry["title"] == said


def test_an_answer_that_cites_a_note_keeps_its_outcome(world):
    number = world.save("Parcels are packed with paper")
    worked(world, "Fix the packing step", f"The parcels are now packed with paper [m{number}].")
    (entry,) = timeline.find(world.ws(), {}).entries
    assert entry["outcome"].startswith("The parcels are now packed with paper")


def test_a_hosts_error_is_no_outcome(world):
    session = worked(world, "Pack the parcels with foam", "The parcels are packed with foam now.")
    message = {"role": "assistant", "content": [{"type": "text", "text": "Prompt is too long"}]}
    session.write(type="assistant", message=message, isApiErrorMessage=True)
    session.stop()
    assert "too long" not in world.cli("timeline") + world.block()


@pytest.mark.parametrize("prompt", ["where did I leave off?", "where were we?"])
def test_looking_back_gets_the_handoff(world, prompt):
    world.talk(ASKED, CHOSEN)
    worked(world, "Pack the parcels with foam", "The parcels are packed with foam now.")
    session = world.session()
    assert "packed with foam" in session.start() + session.submit(prompt)


def test_a_chore_that_was_repeated_on_one_day_does_not_open_learn(world):
    for item in ("one", "two", "three", "four"):
        world.talk(f"you should mark item {item} as done in the review table")
    rule = "you should add a changeset to each pull request"
    for day, said in enumerate((rule, f"again, {rule}", f"as I said, {rule}")):
        world.ahead = (1 + day) * DAY
        world.talk(said)
    first = learn.themes(world.ws())[0]
    assert first.days == 3 and "changeset" in first.sayings[0].sentence
