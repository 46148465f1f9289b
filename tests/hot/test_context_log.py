"""`hotcold log`: exactly what each session was given."""

from hotcold.workspace import ledger
from tests.support import context_of, files_holding, on_both

NOTE = "Invoices are rounded half up, per line, in the billing worker"


@on_both
def test_it_has_each_injection_verbatim_with_its_moment_and_reasons(world):
    world.save("Deploy on Fridays.", pin=True)
    world.load(NOTE, {"content": "KeyError: 'currency' means an old fixture", "type": "bugfix"})
    session = world.session(real=True)
    given = {
        "start": session.start(),
        "prompt": session.submit("How are invoices rounded in billing?"),
        "error": session.run("pytest", "KeyError: 'currency'", failed=True),
        "subagent start": context_of(session.fire("SubagentStart", agent_id="helper")),
        "compaction": session.compact(),
    }
    session.submit("thanks")
    world.cli("edit", "m1", "Deploy on Mondays.")
    (report,) = world.json("log")
    assert [(i["moment"], i["text"]) for i in report["injections"]] == list(given.items())
    assert report["chars"] == sum(map(len, given.values()))
    assert "[m1] Deploy on Fridays.\n      why: It is pinned." in world.cli("log", session.id[:8])
    assert report["injections"][1]["entries"] == [
        {"id": "m2", "reason": "It closely matches the prompt.", "text": f"[m2] {NOTE}"}
    ]


def test_what_is_forgotten_leaves_only_a_gap(world):
    number = world.save("The zeppelin hangar code is on the whiteboard.", pin=True)
    session = world.session()
    session.prompt("Repaint the gondola fleet. Tomorrow the propellers first.")
    session.edit("paint.py")
    session.stop()
    assert "gondola" in world.session().start()
    world.cli("forget", number)
    world.cli("forget", "--session", session.id, "--yes", "--purge")
    assert world.cli("log").count("(removed by forget)") == 2
    assert files_holding(world.path, "zeppelin") == files_holding(world.path, "gondola") == []


def test_it_keeps_only_recent_sessions_and_says_when_there_is_nothing(world, monkeypatch):
    assert "Nothing has been injected" in world.cli("log")
    assert "has no session nope" in world.cli("log", "nope", status=1)
    monkeypatch.setattr(ledger, "LOGGED_SESSIONS", 4)
    world.save(NOTE, pin=True)
    world.work(times=7)
    assert (len(world.json("log")), len(world.json("log", "--limit", 50))) == (3, 4)
