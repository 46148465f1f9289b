"""Memories that arrive at a prompt, a file or an error."""

import pytest

from hotcold.history.commands import milestones
from hotcold.notes import editing
from tests.support import context_of, ids_in

MISSING_YAML = """Exit code 1
Traceback (most recent call last):
  File "/a/b.py", line 3
ModuleNotFoundError: No module named 'yaml'"""


@pytest.fixture
def session(world):
    (world.project / "src").mkdir()
    for name in ("src/pay.py", "pay.py"):
        (world.project / name).touch()
    world.load(
        "Invoices are rounded half up, per line, in the billing worker",
        {
            "content": "Retries doubled charges; use the idempotency key",
            "type": "bugfix",
            "files": "src/pay.py",
        },
        {"content": "A note on the file", "type": "reference", "files": "src/pay.py"},
        {
            "content": "ModuleNotFoundError: No module named 'yaml' means pip install pyyaml",
            "type": "bugfix",
        },
        {"content": "ECONNREFUSED on connect: start docker compose first", "type": "bugfix"},
        *(f"Deploy step {number} uses the blue cluster" for number in range(6)),
    )
    return world.session()


def on_file(session, path, tool="Read", **fields):
    arguments = {"file_path": str(session.world.project / path)}
    return ids_in(
        context_of(session.fire("PostToolUse", tool_name=tool, tool_input=arguments, **fields))
    )


def on_error(session, error, **fields):
    return ids_in(
        context_of(session.fire("PostToolUseFailure", tool_name="Bash", error=error, **fields))
    )


def test_a_prompt_brings_at_most_three_once_and_they_can_be_cited(world, session):
    assert ids_in(session.submit("How are invoices rounded in billing?")) == [1]
    assert session.submit("And how are invoices rounded in billing now?") == ""
    world.load(*(f"Before you deploy, drain worker pool {name}" for name in "abcde"))
    assert len(ids_in(session.submit("deploy it"))) == 3
    assert world.uses(1) == 0
    session.reply("Half up [m1].")
    session.stop()
    assert world.uses(1) == 1


@pytest.mark.parametrize(
    "prompt",
    ["ok", "carry on", "Write a poem about a worker bee", "/compact invoices rounded", "deploy"],
)
def test_silence_is_the_usual_answer(session, prompt):
    assert session.submit(prompt) == ""


def test_what_is_hot_or_discredited_is_not_offered(world, session):
    editing.pin(world.ws(), 1)
    editing.rate(world.ws(), 2, "wrong")
    session.start()
    assert (
        session.submit("How are invoices rounded in billing?") == ""
        and on_file(session, "src/pay.py") == []
    )


def test_a_file_brings_its_fixes_once_for_each_conversation(world, session):
    world.load(*({"content": f"Remark {n}", "files": "src/pay.py"} for n in range(60)))
    assert on_file(session, "pay.py") == []
    assert on_file(session, "src/pay.py") == [2]
    assert on_file(session, "src/pay.py", "Edit") == []
    assert on_file(session, "src/pay.py", agent_id="helper") == [2]


@pytest.mark.parametrize(
    ("error", "fields", "expected"),
    [
        (MISSING_YAML, {}, [4]),
        (
            "Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:5432\n    at TCP (node:net:1)",
            {},
            [5],
        ),
        (MISSING_YAML.replace("yaml", "redis"), {}, []),
        ("Exit code 1", {}, []),
        (MISSING_YAML, {"is_interrupt": True}, []),
        (
            "Permission to use Bash with command pip install pyyaml yaml module has been denied.",
            {},
            [],
        ),
    ],
)
def test_an_error_brings_only_its_own_fix(session, error, fields, expected):
    assert on_error(session, error, **fields) == expected


@pytest.mark.parametrize("off", ["prompt", "file", "error"])
def test_each_has_its_own_switch(world, session, off):
    world.configure(f"inject_on_{off} = false")
    spoke = {
        "prompt": session.submit("How are invoices rounded in billing?"),
        "file": on_file(session, "src/pay.py"),
        "error": on_error(session, MISSING_YAML),
    }
    assert [name for name, output in spoke.items() if not output] == [off]


@pytest.mark.parametrize(
    ("note", "step", "governs"),
    [
        ("`Batch::commit` must be called, or the writes are lost", "a commit", False),
        ("Always call `flush` to commit the transaction", "a commit", False),
        ("Rows are locked before the session commits.", "a commit", False),
        ("The `Feed` pushes prices to its listeners", "a push", False),
        ("`Pool` releases idle connections", "a release", False),
        ("Run the linter before committing", "a commit", True),
        ("Always sign with `git commit -S`", "a commit", True),
        ("Commit messages start with `feat:` or `fix:`", "a commit", True),
        ("Never push to `main`", "a push", True),
        ("Releases are cut with `just ship`", "a release", True),
        ("Deploy with `fab`", "a deployment", True),
        ("提交前先跑检查", "a commit", True),
    ],
)
def test_a_note_on_code_that_commits_or_pushes_is_not_about_the_step(note, step, governs):
    assert milestones.governs(note, step) == governs
