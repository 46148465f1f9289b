"""Naming a memory is a citation only if the reply relies on it."""

import pytest

from hotcold.history.talk import citations


@pytest.mark.parametrize(
    "reply",
    [
        "I'm not going to follow [m1], the justfile says otherwise.",
        "We don't need [m1] for this.",
        "[m1] says port 70, but the config now uses 71.",
        "Although [m1] says port 70, the config has 71.",
        "Note [m1] predates the move, so I skipped it.",
        "[m1] has nothing to do with this task.",
        "The note [m1] mentions Node 16. That is outdated.",
        "[m1] isn't needed here.",
        "[m1] looks like it's out of date.",
        "This replaces [m1]",
        "I've superseded [m1] with [m2].",
        "[m1] was replaced by [m2].",
    ],
)
def test_setting_a_memory_aside_is_no_citation(reply):
    assert citations.mentioned(reply) and citations.cited(reply) == []


@pytest.mark.parametrize(
    "reply",
    [
        "Per [m1] I used httpx, since urllib3 is the one that is outdated.",
        "Per [m1] I used httpx, but the tests still need a mock.",
        "[m1] says the test is flaky, so I skipped it.",
        "[m1] doesn't allow new dependencies, so I wrote it by hand.",
        "I didn't add lodash [m1].",
        "I replaced npm with pnpm [m1].",
        "[m1] says port 70. The README is outdated.",
    ],
)
def test_doubt_about_something_else_leaves_it_a_citation(reply):
    assert citations.cited(reply) == [1]


@pytest.mark.parametrize(
    "command",
    [
        "cd /tmp && hotcold remember a && hotcold remember b",
        "hotcold recall tax; for n in a b; do uv run hotcold remember $n; done",
    ],
)
def test_reporting_a_save_is_no_citation_wherever_the_command_had_it(world, command):
    (known,) = world.load("Tax is rounded per line")
    notes = ("Prices are kept in cents", "The staging proxy listens on port 7443")
    saved = [world.cli("remember", note) for note in notes]
    session = world.session()
    session.run(command, "\n".join([f"[m{known}] Tax is rounded per line", *saved]))
    session.reply("Saved as [m2] and [m3]. I rounded per line [m1].")
    session.stop()
    assert [world.uses(number) for number in (1, 2, 3)] == [1, 0, 0]
