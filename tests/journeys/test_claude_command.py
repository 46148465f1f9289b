"""`claude -p` as the model: the real client, started by hotcold, against a scripted model."""

import json
import shlex

import pytest

from hotcold.assist import extraction, queue
from tests.assist.test_providers import ANSWER, TEXT
from tests.npm import drive, program
from tests.support import HOTCOLD


def test_the_client_gets_no_tools_hooks_or_files_and_its_failures_are_told(world, scratch_home):
    world.cli("install", env={"CLAUDE_CONFIG_DIR": str(scratch_home / ".claude")})
    world.save("Deploy on Fridays.", pin=True, scope="global")
    (scratch_home / ".claude" / "CLAUDE.md").write_text("Speak like a pirate.")
    (private := scratch_home / "diary.txt").write_text("The safe opens at 4711.")
    world.configure(f"llm_provider = 'claude'\nllm_command = '{program('claude')}'")
    for text in (f"/clear {TEXT} See @{private} too.", "A second text."):
        extraction.queue_text(world.ws(), text)

    # The driver isolates whatever it takes for the client, and here that is hotcold.
    maintain = world.folder / "maintain"
    maintain.write_text(f"#!/bin/sh\nexec {shlex.quote(HOTCOLD)} maintain --retry --json\n")
    maintain.chmod(0o700)
    turns = [{"when": "Postgres", "text": json.dumps(ANSWER)}, {"when": "second", "status": 429}]
    run = drive(world, scratch_home, maintain, "", [turn | {"toolless": True} for turn in turns])
    report, seen = json.loads(run["stdout"]), json.dumps(run["requests"])
    assert [memory["status"] for memory in report["memories"]] == ["candidate"]
    assert "claude failed" in report["errors"][0] and "429" in report["errors"][0]
    assert report["models"]["tokens_today"] == 110 and report["models"]["jobs_waiting"] == 1
    assert [request["body"].get("tools", []) for request in run["requests"]] == [[], []]
    assert not any(words in seen for words in ("Fridays", "pirate", "safe opens"))
    assert world.home.store.db.value("SELECT count(*) FROM sessions") == 0
    assert not list(scratch_home.glob(".claude/projects/*/*.jsonl"))


@pytest.mark.parametrize(
    ("behaviour", "complaint"),
    [
        ("exec sleep 30", "did not answer within"),
        ("echo 'unknown option' >&2; exit 1", "unknown option"),
        ("""echo '{"is_error": false, "resu'""", "malformed"),
        ("""echo '{"is_error": true, "result": "Please run /login"}'; exit 1""", "/login"),
    ],
)
def test_a_client_that_hangs_or_breaks_loses_nothing(world, behaviour, complaint):
    (broken := world.folder / "claude").write_text(f"#!/bin/sh\n{behaviour}\n")
    broken.chmod(0o700)
    seconds = 0.3 if "sleep" in behaviour else 30
    world.configure(
        f"llm_provider = 'claude'\nllm_command = '{broken}'\nprovider_timeout_seconds = {seconds}"
    )
    (error,) = queue.run(world.ws(), extraction.queue_text(world.ws(), TEXT)).errors
    assert complaint in error and [job.text for job in world.home.store.jobs.all()] == [TEXT]


def test_a_hook_that_is_switched_off_does_nothing(world):
    world.save("Deploy on Fridays.", pin=True)
    event = {"hook_event_name": "SessionStart", "session_id": "a", "cwd": str(world.project)}
    assert world.run_hook(event, env={"HOTCOLD_HOOKS": "off"}) == {} != world.run_hook(event)
