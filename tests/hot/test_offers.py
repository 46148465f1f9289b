"""What a prompt or a command brings from notes and from old talk, and when it brings nothing."""

import pytest

from hotcold.notes import remember
from tests.support import ids_in, on_both

DEPENDENCIES = "The package keeps zero runtime dependencies."
REPORT = "Refunds of partly shipped orders credit the customer the shipping fee twice."
VERIFY = "Run `make verify` before opening a pull request."


def offered(world, prompt):
    session = world.session()
    session.start()
    return [line for line in session.submit(prompt).splitlines() if line.startswith("[m")]


def suggest_lodash(world):
    return world.talk(
        "The settings merge drops nested keys",
        "I'd add lodash and use its deep merge for the nested settings.",
        "No, the package keeps zero runtime dependencies.",
    )


@pytest.mark.parametrize(
    "prompt",
    [
        "go ahead",
        "yes please",
        "Thanks, looks good",
        "run the tests",
        "commit and push",
        "好的，继续",
    ],
)
def test_an_acknowledgement_or_a_routine_request_brings_nothing(world, prompt):
    world.talk(
        "Go ahead, run the tests for the tax module, then commit and push",
        "Settled: the tests for the tax code run in the build, because it looks good to go ahead.",
    )
    world.load("The tests run in the build", "A push starts the nightly job")
    assert offered(world, prompt) == []


@on_both
def test_the_conclusion_is_offered_rather_than_the_question_or_the_first_idea(world):
    world.talk(
        REPORT,
        "Let me look at the refund code. I could split the shipping fee between the parcels.",
        "No, the shipping fee is only refunded with the last parcel.",
        "Settled: the shipping fee is refunded once, with the last parcel of an order.",
    )
    (line,) = offered(
        world, "Customers get the shipping fee twice on refunds of partly shipped orders"
    )
    assert '] "Settled: the shipping fee is refunded once, with the last parcel' in line
    assert "(said by the assistant, 20" in line


def test_a_later_amendment_takes_the_place_of_what_it_amends(world):
    world.talk(REPORT, "Settled: the shipping fee is refunded once, with the last parcel.")
    world.talk(
        "Finance wants the postage handled otherwise",
        "Amended rule: the shipping fee goes back with the first parcel instead.",
    )
    (line,) = offered(world, f"Again: {REPORT}")
    assert "with the first parcel" in line


@pytest.mark.parametrize(
    "reply",
    [
        "The refund change for the shipping fee is already committed, because you asked twice.",
        "Let me check why partly shipped orders credit the shipping fee twice.",
        "Should partly shipped orders credit the customer the shipping fee at all?",
        "Updated the refund of the shipping fee for partly shipped orders in three files.",
    ],
)
def test_a_passing_state_narration_or_the_old_request_is_not_offered(world, reply):
    world.talk(f"{REPORT} Delete the refund ledger and rebuild the customer credits.", reply)
    assert offered(world, REPORT) == []


@on_both
@pytest.mark.parametrize("saved", ["naming it", "in that session", "elsewhere"])
def test_a_note_outranks_the_suggestion_that_it_overruled(world, saved):
    session = suggest_lodash(world)
    if saved == "in that session":
        number = remember.remember(world.ws(session=session.id), "Ship no libraries.").memory.id
        world.cli("demote", number)
    else:
        (number,) = world.load(
            f"{DEPENDENCIES} Not even lodash." if saved == "naming it" else DEPENDENCIES
        )
    assert ids_in("\n".join(offered(world, "can I add lodash?"))) == [number]


def test_without_a_note_the_users_ruling_is_offered(world):
    suggest_lodash(world)
    (line,) = offered(world, "can I add lodash?")
    assert '"No, the package keeps zero runtime dependencies." (said by the user' in line


@pytest.mark.parametrize(
    "reply",
    [
        "test_vat_rounding fails because the fixture builds its prices from floats.",
        "The fixture builds its prices from floats, not from decimals.",
    ],
)
@pytest.mark.parametrize("prompt", ["test_vat_rounding", "ugh, test_vat_rounding is red again"])
def test_a_failing_tests_name_is_reason_enough(world, reply, prompt):
    world.talk("Why does test_vat_rounding break on the build server?", reply)
    (line,) = offered(world, prompt)
    assert reply in line and offered(world, "test_vat_totals is red again") == []


def test_a_plain_question_gets_the_answer_that_was_given(world):
    world.talk("Describe the staging database setup", "The staging database listens on port 6543.")
    (line,) = offered(world, "Which port does the staging database listen on?")
    assert "6543" in line


@on_both
@pytest.mark.parametrize(
    ("prompt", "due"),
    [
        ("Create a PR", True),
        ("looks good, open a pull request please", True),
        ("commit this and make a PR", True),
        ("The PR template has a typo", False),
        ("commit this", False),
    ],
)
def test_a_note_about_a_step_arrives_when_the_step_is_asked_for(world, prompt, due):
    world.load(VERIFY, "Pull requests were reviewed slowly last spring.")
    assert offered(world, prompt) == ([f"[m1] {VERIFY}"] if due else [])


def test_or_else_at_an_earlier_command_once_and_without_denying_it(world):
    world.load(VERIFY)
    session = world.session(real=True)
    assert session.run("make build") == ""
    arguments = {"tool_name": "Bash", "tool_input": {"command": "git add -A && git commit -m x"}}
    output = session.fire("PostToolUse", **arguments)["hookSpecificOutput"]
    assert VERIFY in output.pop("additionalContext") and output == {"hookEventName": "PostToolUse"}
    assert session.run("git push") == ""
