from shlex import split

from hotcold.notes import deferred
from tests.support import ids_in


def test_each_kind_is_listed_and_its_first_remedy_settles_it(world):
    assert world.cli("tidy") == "Nothing needs tidying.\n"
    world.save("The timeout is 30 seconds.")
    world.save("The timeout is 60 seconds.")
    world.save("Totals are net.", files=["gone.py"])
    ignored = world.save("The office has two printers.")
    world.save("Sign every tag.", memory_type="preference")
    world.cli("promote", ignored)
    for title in ("Add backoff to failed uploads", "Translate the receipts"):
        deferred.add(world.ws(), title)
    world.work(times=8)
    session = world.session()
    session.prompt("Now add the backoff for uploads that failed")
    session.edit("upload.py")
    session.stop()
    session.fire("SessionEnd")

    found = world.json("tidy")
    assert [(item["kind"], item["ids"]) for item in found] == [
        ("conflict", ["m2", "m1"]),
        ("stale", ["m3"]),
        ("unused", ["m4"]),
        ("done", ["d1"]),
    ]
    with world.client() as call:
        assert ids_in(call("review_candidates", action="tidy")) == [2, 1, 3, 4]
        for item in found:
            world.cli(*split(item["remedies"][0]["command"])[1:])
        assert world.json("tidy") == []
        assert "open" in call("deferred_work", action="reopen", id="d1")
    assert "Add backoff" in world.block()
