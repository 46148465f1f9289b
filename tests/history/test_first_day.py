import re

from hotcold.history import learn

OFTEN = "you edited the generated client again, we dont touch that, change the schema instead"
ONCE = "we dont want emoji in the changelog, you should keep it plain"


def past(world, scratch_home, *prompts):
    session = world.session()
    session.transcript = scratch_home / ".claude" / "projects" / "shop" / f"{session.id}.jsonl"
    session.transcript.parent.mkdir(parents=True, exist_ok=True)
    for prompt in prompts:
        session.prompt(prompt, cwd=str(world.project))


def test_the_shortlist_leads_with_repeats_and_leaves_out_what_is_known(world, scratch_home):
    assert "Nothing new" in world.cli("learn")
    past(world, scratch_home, ONCE, "why is the export of invoices so slow?", OFTEN)
    past(world, scratch_home, "dont touch the generated client, you should change the schema")
    first, second = world.json("learn")
    assert first["sessions"] == 2 and [said["text"] for said in second["said"]] == [ONCE]
    assert "In 2 sessions" in world.cli("learn")
    world.save("Keep the changelog plain, with no emoji.")
    assert world.json("learn") == [first]


def test_the_assistant_gets_pages_and_nothing_twice(world, scratch_home):
    things = [f"{letter}lint" for letter in "abcdefghijklmno"]
    past(
        world,
        scratch_home,
        *(f"no, we dont keep {t} in {t[::-1]}, you should use {t}{t}" for t in things),
    )
    pages = []
    for _ in range(3):
        with world.client() as call:
            pages.append(call("review_candidates", action="learn"))
    quoted = [re.findall(r"dont keep (\w+)", page) for page in pages]
    assert list(map(len, quoted)) == [learn.PAGE, 3, 0] and "nothing more" in pages[2]
    assert sorted(quoted[0] + quoted[1]) == things and "only what they confirm" in pages[0]
    past(world, scratch_home, "no, we dont keep olint in tnilo, you should use olintolint please")
    assert world.json("learn") == [] and len(world.json("learn", "--all", "-n", 20)) == len(things)
