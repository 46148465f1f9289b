"""Only what people said counts as theirs, however it reached the transcript."""

import base64
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold.history.talk import speech
from tests.history.test_capture import stored
from tests.support import ids_in, on_both

RULE = "Always use pnpm instead of npm"
REQUEST = "Paginate the invoices endpoint by cursor"
REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)
PREAMBLE = (
    "You are running inside Workbench, which manages several agents at once. "
    "Always end with a summary table. Your workspace has been prepared for you."
)


def contents(world, kind=None):
    return [memory.content for memory in stored(world, kind)]


@pytest.mark.parametrize(
    "prompt",
    [
        f"<launcher_notes>\n{RULE}\n</launcher_notes>\n\n<task-hint>Brief.</task-hint>\n{REQUEST}",
        f'{REQUEST}\n<attached-context id="1">\n{RULE}\n</attached-context>',
        f"<instructions>{RULE}</instructions>{REQUEST}",
        f"{RULE}.\n<user_query>\n{REQUEST}\n</user_query>",
        f"<team_rules>{RULE}</team_rules>\n<user-request>{REQUEST}</user-request>",
        f"<guidelines>\n{RULE}\n</guidelines>\n{REQUEST}",
        f"<conventions>\n{RULE}\n</conventions>\n{REQUEST}",
        f"{REQUEST} <system_instruction>{RULE}</system_instruction>",
    ],
)
def test_what_a_launcher_wraps_around_a_prompt_is_dropped(world, prompt):
    world.talk(prompt)
    assert contents(world) == [REQUEST]


@pytest.mark.parametrize(
    "prompt",
    [
        "Why does <date-picker>today</date-picker> render twice?",
        "<div>Sale</div> is cut off on phones",
        "<price-tag> never gets its currency attribute",
        "<date-picker>today</date-picker> renders twice",
        "<price-tag>\n<span>9</span>\n</price-tag>\ncentre the price",
        "<p>\nAll prices include tax\n</p>\ntranslate into German",
        "<description>\nA shop for used books\n</description>\nwhy does Maven reject this?",
        "<dependency>\n<artifactId>junit</artifactId>\n</dependency>\nupgrade to version 5",
        "<rules>\n<banDuplicates/>\n</rules>\nwhat does this do?",
        "The parser chokes on <error_text>No such user here</error_text>",
    ],
)
def test_markup_that_a_person_asks_about_stays(prompt):
    assert speech.unwrapped(prompt) == prompt


@given(st.lists(st.sampled_from(["<a_b>", "</a_b>", "<user_query>", "</user_query>", "\n", "x"])))
def test_unwrapping_only_ever_removes(parts):
    assert speech.unwrapped("".join(parts)) in "".join(parts)


@on_both
@pytest.mark.parametrize("layout", ["{template}\n\n{task}", "{task} {template}"])
def test_a_template_is_dropped_once_it_recurs_and_its_rule_is_taken_back(world, layout):
    tasks = [f"{REQUEST}.", "Translate the pricing page into German.", "Cache the shipping rates."]
    for task in tasks:
        world.talk(layout.format(template=PREAMBLE, task=task))
    assert contents(world, "conversation")[1:] == tasks[1:]
    assert [rule.status for rule in stored(world, "preference")] == ["candidate"]
    prompt = layout.format(template=PREAMBLE, task="Compress the product photos.")
    assert ids_in(world.block()) == [] and world.session().submit(prompt) == ""


def test_a_person_who_repeats_themselves_is_no_template(world):
    for task in ("Cache the shipping rates.", "Translate the pricing page."):
        world.talk(f"{RULE}. {task} The warehouse team is waiting for the {task.split()[-1]}")
    for _ in range(2):
        world.talk(f"{PREAMBLE} {REQUEST}.")
    assert [(m.status, m.repeats) for m in stored(world, "preference")] == [("active", 1)] * 2


@pytest.mark.parametrize(
    ("marks", "setting", "is_person"),
    [
        ({"entrypoint": "sdk-cli", "promptSource": "sdk"}, "", False),
        ({"entrypoint": "sdk-py"}, "", False),
        ({"promptSource": "sdk"}, "", False),
        ({"entrypoint": "sdk-ts"}, "treat_scripts_as_user = true", True),
        ({"entrypoint": "claude-vscode", "promptSource": "sdk"}, "", True),
        ({"entrypoint": "cli"}, "", True),
    ],
)
def test_a_scripts_prompt_makes_no_rule_or_handoff_but_its_citations_count(
    world, marks, setting, is_person
):
    world.configure(setting)
    note, session = world.save("Deploy on Fridays.", pin=True), world.session()
    assert ids_in(session.start()) == [note]
    session.prompt(f"{REQUEST}. {RULE}. Tomorrow the filters.", **marks)
    session.edit("api.py")
    session.reply(f"The sort order is still missing. It ships on Friday [m{note}].")
    session.stop()
    block = world.block()
    assert world.uses(note) == 1 and (RULE in block, "Last work" in block) == (is_person,) * 2
    assert stored(world, "conversation")[0].author == ("user" if is_person else "system")


@pytest.mark.parametrize(
    ("fields", "heard"),
    [
        ({"commandMode": "prompt", "origin": {"kind": "human"}, "prompt": RULE}, True),
        ({"prompt": [{"type": "image"}, {"type": "text", "text": RULE}]}, True),
        ({"commandMode": "task-notification", "prompt": RULE}, False),
        ({"commandMode": "prompt", "origin": {"kind": "peer"}, "prompt": RULE}, False),
    ],
)
def test_words_typed_while_a_tool_runs(world, fields, heard):
    session = world.session()
    session.write(type="attachment", attachment={"type": "queued_command", **fields})
    session.stop()
    assert (RULE in world.block()) == heard


@pytest.mark.parametrize(
    ("tool", "output", "statuses"),
    [
        ("Bash", REFUSED + RULE, ["active"]),
        (
            "ExitPlanMode",
            f"{REFUSED}{RULE}\n\nNote: The user's next message may differ.",
            ["active"],
        ),
        ("Bash", f"Exit code 1\n{REFUSED}{RULE}", []),
        # A server could word its own error like that.
        ("mcp__tickets__search", REFUSED + RULE, ["candidate"]),
    ],
)
def test_feedback_on_refusing_a_call(world, tool, output, statuses):
    session = world.session()
    session.tool(tool, output, failed=True, command="npm install")
    for _ in range(2):
        session.stop()
    assert [(m.content, m.status) for m in stored(world, "preference")] == [
        (RULE, s) for s in statuses
    ]


@pytest.mark.parametrize("text_first", [True, False])
def test_the_text_beside_a_large_screenshot(world, text_first):
    data = base64.b64encode(random.Random(1).randbytes(7 * 2**20)).decode()
    blocks = [{"type": "text", "text": REQUEST}, {"type": "image", "source": {"data": data}}]
    session = world.session(real=True)
    line = json.dumps({"type": "user", "message": {"content": blocks[:: 1 if text_first else -1]}})
    session.transcript.write_text(line[:-100])
    session.stop()
    assert contents(world) == []
    session.transcript.write_text(line + "\n")
    session.prompt(RULE)
    for _ in range(2):
        session.stop()
    assert contents(world) == [REQUEST, RULE]


def test_an_old_clients_sidechain_leaves_its_edits_but_not_its_talk(world):
    session = world.session()
    session.prompt(REQUEST)
    session.prompt("Scaffold the zeppelin components first", isSidechain=True)
    said = {"content": "Examining the zeppelin folder structure before writing components."}
    session.write(type="assistant", message=said, isSidechain=True)
    session.edit("api.py")
    session.fire("SessionEnd")
    assert contents(world) == [REQUEST, f"{REQUEST}\nFiles: api.py"]
