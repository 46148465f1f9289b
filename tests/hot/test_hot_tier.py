import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold import InputError
from hotcold.core import text
from hotcold.core.model import Line, Memory
from hotcold.core.project import Project
from hotcold.hot import injection, render
from hotcold.notes import editing
from hotcold.reports import status, why
from hotcold.workspace import ledger
from tests.support import DAY, ids_in


def notes(world, count, prefix="Topic"):
    return world.load(*(f"{prefix} {number} is of note" for number in range(count)))


@pytest.mark.parametrize("policy", ["default", "classic", "lru"])
def test_three_citations_promote_and_disuse_demotes(world, monkeypatch, policy):
    monkeypatch.setenv("HOTCOLD_POLICY", policy)
    world.configure("hot_slots = 2")
    number, *rivals = notes(world, 3)
    assert world.hot() == []
    world.work(number, times=3)
    assert world.hot() == [number]
    world.work(*rivals, times=6)
    assert sorted(world.hot()) == rivals and number in world.find("topic")


def test_a_memory_nobody_uses_leaves_even_with_slots_to_spare(world):
    (number,) = notes(world, 1)
    world.work(number, times=3)
    (move, _) = why.explain(world.ws(), number)["moves"]
    predicted = int(move.split()[3])
    assert 20 < predicted < 60
    world.work(times=predicted - 1)
    assert world.hot() == [number]
    world.work()
    assert world.hot() == []


def test_a_citation_counts_once_a_session(world):
    number, session = world.save("A note."), world.session()
    session.start()
    for _ in range(3):
        session.reply("Again [m1].")
        session.stop()
    assert world.uses(number) == 1


def test_a_new_note_has_five_sessions_and_idle_windows_do_not_count(world):
    number = world.save("A new note.")
    for _ in range(10):
        world.session().start()
    world.work(times=4)
    assert world.hot() == [number]
    world.work()
    assert world.hot() == []


def test_a_new_note_gets_its_trial_in_a_full_tier(world):
    world.work(*notes(world, 25), times=4)
    number = world.save("A newcomer.")
    assert number in world.hot() and len(world.hot()) == 20


def test_saving_what_was_just_shown_does_not_renew_the_trial(world):
    from hotcold.notes.remember import remember

    world.save("An echo.")
    for _ in range(5):
        session = world.session()
        session.start()
        assert remember(world.ws(session=session.id), "An echo.").repeated
        session.stop()
    assert world.hot() == [] and world.uses(1) == 0


def test_pins_and_preferences_survive_silence_and_competition(world):
    rule, pin = world.save("Use tabs.", memory_type="preference"), world.save("Pinned.", pin=True)
    world.work(*notes(world, 30), times=40)
    assert world.hot()[:2] == [pin, rule]


def test_a_holiday_costs_the_default_policy_nothing_but_empties_classic(world, monkeypatch):
    (fix,) = world.load({"content": "An old episode", "memory_type": "episodic"})
    world.work(fix, *notes(world, 4), times=4)
    before = world.block()
    world.ahead = 60 * DAY
    assert world.block() == before
    monkeypatch.setenv("HOTCOLD_POLICY", "classic")
    assert world.hot() == []
    monkeypatch.delenv("HOTCOLD_POLICY")
    world.work()
    assert len(world.hot()) == 5


def test_work_in_one_project_does_not_age_another(world, tmp_path):
    number, home = world.save("On trial here."), world.project
    world.project = tmp_path
    world.work(times=8)
    world.project = home
    assert world.hot() == [number]


def test_a_cold_memory_displaces_incumbents_that_are_cited_every_time(world):
    *incumbents, outsider = notes(world, 21)
    world.work(*incumbents, times=15)
    world.work(*incumbents, outsider, times=2)
    assert outsider not in world.hot()
    world.work(*incumbents, outsider)
    assert outsider in world.hot()


def test_weaker_evidence_is_recorded_as_its_own_kind(world):
    fetched, reused, echoed, useful = world.load(
        "Plain note",
        "Flush the varnish cache with purgectl",
        "Rotate signing certificates monthly",
        "Other",
    )
    session = world.session()
    session.prompt("How do I rotate signing certificates monthly?")
    session.tool("mcp__hotcold__recall", "[m2] Flush\n[m3] Rotate")
    session.tool("mcp__hotcold__get_memories", "[m1] Plain note", ids=["m1"])
    session.reply("Rotate the signing certificates monthly.\nI ran purgectl to flush varnish.")
    session.stop()
    for _ in range(2):
        editing.rate(world.ws(), useful, "useful")
    assert [world.uses(n) for n in (fetched, reused, echoed, useful)] == [0.5, 0.3, 0, 1]
    assert world.kinds(reused) == ["listed", "reused"] and "fetched" in world.kinds(fetched)
    session.reply("It was [m1].")
    session.stop()
    assert world.uses(fetched) == 1


def test_promote_lasts_while_used_and_demote_holds_until_proven(world):
    number, _ = notes(world, 2)
    editing.promote(world.ws(), number)
    world.work(times=19)
    assert world.hot() == [number]
    world.work()
    assert world.hot() == []
    editing.pin(world.ws(), number)
    assert not editing.demote(world.ws(), number).pinned
    world.work(number, times=2)
    assert world.hot() == []
    world.work(number)
    assert world.hot() == [number]


@pytest.mark.parametrize("rating", ["outdated", "wrong"])
def test_a_discredited_memory_leaves_at_once_and_citations_do_not_restore_it(world, rating):
    number = world.save("CI uses Node 18.", pin=True, memory_type="decision", importance=5)
    trust = editing.rate(world.ws(), number, rating, "we upgraded").trust
    world.work(number, times=3)
    assert ids_in(world.block()) == [] and world.ws().require(number).trust == trust < 0.5
    assert world.find("node") == [] and f"rated {rating}" in world.cli("show", number)
    with pytest.raises(InputError, match=rating):
        editing.promote(world.ws(), number)
    editing.rate(world.ws(), number, "confirmed")
    assert world.hot() == [number]
    history = [c.detail for c in world.home.store.memories.history(number) if c.action == "rated"]
    assert [(d["rating"], d["reason"]) for d in history] == [
        (rating, "we upgraded"),
        ("confirmed", None),
    ]


def test_a_correction_takes_the_place_of_what_it_supersedes(world):
    pinned, earned = world.save("Port is 80.", pin=True), world.load("Timeout is 30 seconds")[0]
    world.work(earned, times=6)
    new = [
        world.save("Port is 81.", supersedes=pinned),
        world.save("Timeout is 60 seconds", supersedes=earned),
    ]
    world.work(times=8)
    assert world.hot() == new


def test_a_memory_whose_file_is_gone_is_marked(world):
    (file := world.project / "app.py").touch()
    world.save("It is in the app.", files=[str(file)])
    assert "stale" not in world.block()
    file.unlink()
    assert "[m1] It is in the app. (possibly stale: app.py is gone)" in world.block()


def test_restatements_share_a_place_but_conflicts_do_not(world):
    numbers = world.load(
        "Run the database migrations with make migrate",
        "Always run database migrations with `make migrate`.",
        "The request timeout for the payment service is 30 seconds",
        "The request timeout for the payment service is 60 seconds",
    )
    world.work(*numbers, times=3)
    assert sorted(world.hot()) == [2, 3, 4]
    assert "same as m2" in why.explain(world.ws(), 1)["reason"]


def test_several_short_memories_beat_one_long_one_of_like_value(world):
    world.configure("context_chars = 1500")
    (long,) = world.load("Long " + "word " * 200)
    short = world.load(*(f"Short {number} " + "x" * 150 for number in range(6)))
    world.work(long)
    world.work(long, *short, times=3)
    assert sorted(world.hot()) == short


def test_an_unchanged_ledger_gives_the_same_bytes(world):
    world.save("Use tabs.", memory_type="preference")
    world.work(*notes(world, 30), times=2)
    first = world.session(real=True).start()
    world.ahead = 3 * DAY
    assert first == world.session(real=True).start() == world.session().start() == world.block()


def test_the_user_is_told_when_pins_exceed_the_budget(world):
    for number in range(8):
        world.save(f"Pin {number} " + "😀" * 500, pin=True)
    output = world.session().fire("SessionStart")
    assert "Pins exceed the budget of 6,000 characters, so 3 will not" in output["systemMessage"]
    assert text.width(output["hookSpecificOutput"]["additionalContext"]) <= 6000
    assert "Pins exceed" in world.cli("status") and "Pins exceed" in world.cli("pin", "m1")


def test_after_compaction_the_working_set_restores_what_was_relied_on(world, monkeypatch):
    monkeypatch.setenv("HOTCOLD_POLICY", "classic")
    (world.project / "pay.py").touch()
    used, companion, about_file, _ = world.load(
        "Used", "Companion", {"content": "On a file", "files": "pay.py"}, "Unrelated"
    )
    world.work(used, companion)
    session = world.session()
    assert ids_in(session.start()) == []
    session.prompt("m1")
    session.tool("Edit", file_path=str(world.project / "pay.py"))
    session.reply("Done [m1].")
    block = session.compact()
    assert ids_in(block.partition("## Working set")[2]) == [used, about_file, companion]
    assert ids_in(injection.read(world.ws(session=session.id), "working-set")) == ids_in(block)


def test_a_branch_brings_back_what_was_used_on_it(world, monkeypatch):
    monkeypatch.setenv("HOTCOLD_POLICY", "classic")
    ours, theirs = notes(world, 2)
    for branch, number in (("fix/login", ours), ("main", theirs)):
        world.branch(branch)
        world.work(number)
    assert ids_in(world.block()) == []
    world.branch("fix/login")
    assert ids_in(world.block()) == [ours]


def test_key_decisions_stay_in_the_project_context_without_repeats(world):
    key = world.save("We chose Postgres.", memory_type="decision", importance=5)
    world.save("We chose blue.", memory_type="decision")
    world.load({"content": "An imported choice", "memory_type": "decision", "importance": 5})
    assert ids_in(world.block()) == [key, 2]
    world.work(times=5)
    assert (
        ids_in(world.block().partition("## Project context")[2]) == [key] == ids_in(world.block())
    )


def test_status_reports_hits_and_wasted_context(world):
    used, idle = world.save("Used note."), world.save("Idle note here.")
    (cold,) = notes(world, 1)
    world.work(used, cold)
    world.work(used, cold)
    report = status.hot_tier(world.ws())
    assert (report["hits"], report["uses"], report["hit_rate"]) == (3, 4, 0.75)
    assert report["chars_never_used"] == 2 * len(f"[m{idle}] Idle note here.\n")
    assert report["used_chars"] == len(world.block())


def test_why_adds_up_and_its_forecast_comes_true(world, monkeypatch):
    number, other = notes(world, 2)
    world.work(number, times=2)
    report = world.json("why", "m1")
    odds = sum(part["part"] for part in report["parts"])
    assert report["score"] == pytest.approx(odds / (1 + odds))
    assert [entry["kind"] for entry in report["ledger"]].count("cited") == 2
    assert "earned its place" in world.cli("why", "[m1]")
    monkeypatch.setenv("HOTCOLD_POLICY", "classic")
    assert "3 more sessions would make it hot" in why.explain(world.ws(), other)["moves"][0]


def test_the_ledger_stops_growing_but_totals_are_kept(world, monkeypatch):
    monkeypatch.setattr(ledger, "DETAILED_SESSIONS", 4)
    monkeypatch.setattr(ledger, "KEPT_SESSIONS", 10)
    (number,), sizes = notes(world, 1), []
    for _ in range(2):
        for _ in range(15):
            world.ahead += DAY
            world.session().start()
            world.work(number)
        tables = ("ledger", "injected_lines", "checks")
        sizes.append([world.home.store.db.value(f"SELECT count(*) FROM {t}") for t in tables])
    assert sizes[0] == sizes[1] and world.uses(number) == 30


_HOSTILE = st.lists(
    st.sampled_from(
        [
            "</hotcold>",
            "< / HOTCOLD",
            "</system-reminder>",
            "\n[m9] ",
            "[m",
            "9]",
            "\u200b",
            "\x1b[2J",
            "\u2028",
            "## Hot",
            "<",
            "{body}",
        ]
    )
    | st.text(max_size=5)
).map("".join)


@given(_HOSTILE, _HOSTILE, st.sampled_from(["project", "decision", "conversation", "episodic"]))
def test_rendered_text_stays_data(content, name, kind):
    project = Project(name)
    line = render.Entries(lambda _: [name], lambda _: bool(name)).line(
        Memory(content, 1, memory_type=kind, author=name, owner=name)
    )
    block = render.joined(render.frame("block.md", project, [Line(line)]))
    opening, _, entry, closing = block.splitlines()
    assert entry.startswith("[m1] ") and closing == "</hotcold>"
    assert not re.search(r"(?<![\w\])])\[m9\]", block)
    assert opening.count('"') == 2 and block.lower().count("</hotcold") == 1
    assert "</system-reminder" not in block and not any(ord(c) < 32 for c in opening + entry)


def test_another_projects_note_stays_out_of_the_working_set(world):
    (foreign,) = world.load({"content": "Theirs", "project": "other"})
    world.branch("feature")
    world.work(foreign)
    assert ids_in(world.block()) == []


def test_a_long_run_of_spaces_does_not_stall_the_hook(world):
    world.save("log <" + " " * 90_000 + "end", pin=True)
    assert "[m1] log < end" in world.session(real=True).start()
