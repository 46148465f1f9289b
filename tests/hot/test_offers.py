"""What a prompt or a command brings from notes and from old talk, and when it brings nothing."""

import pytest

from tests.support import context_of, ids_in, on_both

REPORT = "Refunds of partly shipped orders credit the customer the shipping fee twice."
SETTLED = "Settled: the shipping fee is refunded once, with the last parcel of an order."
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
def test_a_conversation_that_is_surely_on_the_subject_is_told_by_how_it_ended(world):
    world.talk(
        REPORT,
        "Let me look at the refund code. I could split the shipping fee between the parcels.",
        "No, the shipping fee is only refunded with the last parcel.",
        SETTLED,
    )
    (line,) = offered(
        world, "Customers get the shipping fee twice on refunds of partly shipped orders"
    )
    assert f'the user said: "{REPORT}"' in line and line.endswith(f'It ended: "{SETTLED}"')
    assert "I could split" not in line


def test_a_later_amendment_comes_with_what_it_amends(world):
    world.talk(REPORT, SETTLED)
    world.talk(
        "Finance wants the shipping fee of partly shipped orders handled otherwise",
        "Amended rule: the shipping fee is refunded with the first parcel instead.",
    )
    *_, last = offered(world, f"Again: {REPORT}")
    assert "with the first parcel" in last


def test_an_earlier_conversation_on_the_same_matter_is_pointed_to(world):
    earlier = "Settled: partly shipped orders get no refund of the shipping fee."
    world.talk("Do partly shipped orders get the shipping fee refunded?", earlier)
    world.talk(REPORT, SETTLED)
    pointer, ending = offered(world, f"Again: {REPORT}")
    assert "was on the same matter" in pointer and SETTLED in ending


def test_a_conversation_that_is_only_likely_gets_a_pointer_that_can_be_followed(world):
    suggest_lodash(world)
    (line,) = offered(world, "can I add lodash?")
    assert "may bear on this" in line and "I'd add lodash" in line and len(line) < 220
    with world.client() as call:
        thread = call("get_memories", ids=ids_in(line), around=20)
    assert "User: No, the package keeps zero runtime dependencies." in thread


@pytest.mark.parametrize("replies", [[], ["The refund code has a fault in this step. " * 30]])
def test_a_request_or_a_report_that_came_to_nothing_is_not_offered(world, replies):
    world.talk(f"{REPORT} Rebuild the customer credits.", *replies)
    assert offered(world, f"Again: {REPORT}") == []


def test_what_the_code_already_holds_is_left_to_recall(world):
    session = world.session()
    session.prompt(REPORT)
    session.edit("refunds.py")
    session.reply(SETTLED)
    session.stop()
    world.talk("Which font do the labels use?", "They are set in Inter.")
    assert offered(world, f"Again: {REPORT}") == []
    assert "with the last parcel" in world.cli("recall", "shipping fee refunds")


@on_both
def test_a_note_outranks_the_talk_that_it_came_from(world):
    world.talk(REPORT, SETTLED)
    (number,) = world.load("Refunds of partly shipped orders credit the shipping fee once.")
    assert ids_in("\n".join(offered(world, f"Again: {REPORT}"))) == [number]


def test_a_documents_sections_do_not_crowd_out_the_conversation(world):
    (world.project / "README.md").write_text(f"# Refunds\n\n{REPORT}\n")
    world.cli("bootstrap")
    world.talk(REPORT, SETTLED)
    (line,) = offered(world, f"Again: {REPORT}")
    assert ids_in(line) == [3] and "README" not in line


@pytest.mark.parametrize(
    "reply",
    [
        "test_vat_rounding fails because the fixture builds its prices from floats.",
        "The fixture builds its prices from floats, not from decimals.",
    ],
)
def test_a_failing_tests_name_is_reason_enough(world, reply):
    world.talk("Why does test_vat_rounding break on the build server?", reply)
    (line,) = offered(world, "test_vat_rounding")
    assert ids_in(line) == [2] and offered(world, "test_vat_totals is red again") == []


def test_a_plain_question_gets_the_answer_that_was_given(world):
    world.talk("Describe the staging database setup", "The staging database listens on port 6543.")
    (line,) = offered(world, "Which port does the staging database listen on?")
    assert "6543" in line


def test_reading_a_file_that_a_conversation_settled_something_about_points_to_it(world):
    world.talk(
        "How should refunds.py treat the shipping fee?",
        "I could split the shipping fee between the parcels in refunds.py.",
        "No, we only refund the shipping fee with the last parcel, never with the first.",
        SETTLED,
    )
    session = world.session()

    def read(name):
        arguments = {"file_path": str(world.project / name)}
        return context_of(session.fire("PostToolUse", tool_name="Read", tool_input=arguments))

    assert read("labels.py") == "" and "went into this file" in read("refunds.py")
    assert read("refunds.py") == ""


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
