"""What `why`, `status` and the replies say is what then happens."""

import pytest

from hotcold.core import fields
from hotcold.forgetting import forget
from hotcold.history import episodes
from hotcold.notes import editing, linking, remember
from hotcold.reports import replies, status, trends, why
from tests.support import ids_in, on_both

FACT = "Invoices are archived in the ledger bucket every night"


def test_a_key_decision_is_hot_and_its_showings_count(world):
    number = world.save("Prices are kept in cents", memory_type="decision", importance=4)
    world.work(times=7)
    report, tier = why.explain(world.ws(), number), status.hot_tier(world.ws())
    assert ids_in(world.block()) == [number]
    assert (report["tier"], report["reason"]) == ("hot", "It is a key decision.")
    assert report["showings"] == 7
    assert report["moves"] == [f"`hotcold demote m{number}` makes it cold now."]
    assert ([e["reason"] for e in tier["hot"]], tier["slots_used"]) == (["decision"], 0)
    editing.demote(world.ws(), number)
    assert ids_in(world.block()) == []


@pytest.mark.parametrize("way", ["promote", "pin"])
@pytest.mark.parametrize("obstacle", ["none", "twin", "file", "slots", "chars", "dispute"])
def test_a_way_in_is_promised_only_if_it_works(world, obstacle, way):
    (number,) = world.load({"content": FACT, "importance": 1})
    if obstacle == "twin":
        world.save(f"{FACT} too", pin=True)
    elif obstacle == "file":
        (world.project / "CLAUDE.md").write_text(f"- {FACT}.\n")
    elif obstacle == "slots":
        world.configure("hot_slots = 1")
        world.save("Thumbnails are square", pin=True)
    elif obstacle == "chars":
        for place, words in enumerate((*[3] * 40, 600, 400)):
            world.save(f"Pin {place}{' word' * words}", pin=True, importance=5)
    elif obstacle == "dispute":
        world.ahead = 60
        linking.link(world.ws(), *world.load("Nothing is ever archived"), number, "contradicts")
    # From another folder, as the dashboard's project menu asks.
    elsewhere = world.ws(folder=str(world.folder))
    promised = f"hotcold {way} m{number}" in " ".join(why.explain(elsewhere, number)["moves"])
    getattr(editing, way)(world.ws(), number)
    assert promised == (number in ids_in(world.block()))
    gives_way = obstacle in ("none", "dispute") or (way == "pin" and obstacle in ("twin", "slots"))
    assert promised == gives_way


def test_a_near_duplicate_is_not_left_out_for_space(world):
    pinned = world.save(FACT, pin=True)
    saved = remember.remember(world.ws(), f"{FACT} too")
    assert f"It is not hot. It says much the same as m{pinned}" in replies.saved(world.ws(), saved)
    report = status.hot_tier(world.ws())
    assert (report["left_out"], report["restated"]) == ({}, {saved.memory.label: f"m{pinned}"})
    assert "left out" not in world.block()


@pytest.mark.parametrize("policy", ["default", "classic", "lru"])
def test_the_score_can_be_worked_out_from_its_table(world, policy):
    world.configure(f'policy = "{policy}"')
    number = world.save(FACT, importance=5)
    world.work(number, times=3)
    report, running = why.explain(world.ws(), number), 0.0
    for step in why.arithmetic(report):
        value = float(step.effect.lstrip("+×"))
        if step.effect[0] in "+×":
            assert step.meaning
            running = running + value if step.effect[0] == "+" else running * value
        else:
            running = running / (1 + running) if "/" in step.working else running
            assert value == pytest.approx(running, abs=0.005)
    assert value == round(report["score"], 3) > 0


@on_both
def test_past_spending_is_the_whole_text_and_stays_as_it_was(world):
    used, idle = world.save(FACT), world.save("Thumbnails are square")
    pinned = world.save("Deploys happen on Tuesdays", pin=True)
    given = len(world.block())
    world.work(used)
    (before,) = trends.spending(world.ws())
    assert (before.chars, before.uses, before.hits) == (given, 1, 1)
    assert before.idle_chars == len(f"[m{idle}] Thumbnails are square\n")
    assert before.silent_chars == len(f"[m{pinned}] Deploys happen on Tuesdays\n")

    editing.pin(world.ws(), idle)
    editing.unpin(world.ws(), pinned)
    assert trends.spending(world.ws()) == [before]
    for number in (used, idle, pinned):
        forget.forget(world.ws(), number)
    assert trends.spending(world.ws()) == [before]
    assert status.hot_tier(world.ws())["chars_spent"] == given


@on_both
def test_an_episode_counts_all_its_files_and_marks_what_failed(world):
    session = world.session()
    session.prompt("Rename the invoice helpers throughout the billing package")
    for number in range(45):
        session.edit(f"part{number}.py")
    for command, failed in (("make lint", True), ("make test", True), ("make lint", False)):
        session.run(command, "Exit code 1" if failed else "", failed)
    session.stop()
    (episode,) = episodes.find(world.ws())
    told = episodes.in_full(episode)
    assert "45 files" in told and "part0.py" in told
    assert "Commands: make lint; make test (failed)" in told


def test_a_correction_of_a_demoted_note_stays_cold_unless_it_is_pinned(world):
    old = world.save("Stock is held for 15 minutes")
    editing.demote(world.ws(), old)
    new = world.save("Stock is held for 30 minutes", supersedes=old)
    assert world.hot() == []
    assert [world.save("Stock is held for an hour", supersedes=new, pin=True)] == world.hot()


def test_unlinking_takes_one_direction_and_says_what_came_back(world):
    old = world.save("Stock is held for 15 minutes")
    new = world.save("Carts keep their items until midnight", supersedes=old)
    for ends in ((old, new), (new, old)):
        linking.link(world.ws(), *ends, "depends_on")
    said = world.cli("unlink", new, old, "--relation", "depends_on")
    assert said == f"Unlinked: m{new} depends_on m{old}.\n"
    assert f"Restored m{old}. It is in the hot tier." in world.cli("unlink", new, old)


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("\n \n    if a:\n        b()\n", "    if a:\n        b()"),
        ("\tfirst\n\tsecond", "\tfirst\n\tsecond"),
        ("   one line \n", "one line"),
    ],
)
def test_the_first_of_several_lines_keeps_its_indent(world, typed, kept):
    saved = remember.remember(world.ws(), typed)
    assert (saved.memory.content, saved.redacted) == (kept, False)
    assert fields.content(kept) == kept
