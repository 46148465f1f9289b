"""Where work stopped, told to the right branch at the right moment."""

import time

import pytest

from hotcold.history import episodes
from hotcold.hot import injection
from tests.support import files_holding, git, make_repository, on_both

TASK = "Make the upload handler retry on timeouts."
DONE = "Added exponential backoff to the upload handler."
CONTINUE = "Continue where we left off"


@pytest.fixture(autouse=True)
def repository(world):
    make_repository(world.project)
    git(world.project, "switch", "--create", "uploads")


def work(world, task=TASK, name="upload.py", done=DONE, commit=False, folder=None):
    session = world.session(folder=folder)
    session.start()
    session.prompt(task)
    session.edit(name)
    session.reply(done)
    if commit:
        git(session.folder, "add", "--all")
        git(session.folder, "commit", "--message=By hand")
    session.stop()
    return session


def hotfix(world):
    git(world.project, "worktree", "add", "-b", "hotfix", folder := world.folder / "hotfix")
    return work(
        world, "Repair the login redirect.", "login.py", "Fixed the redirect.", folder=folder
    )


def handoff(text):
    return next((line for line in text.splitlines() if line.startswith("Last work")), "")


@on_both
def test_it_says_what_was_done_what_is_left_and_what_is_next(world):
    session = work(world)
    session.run("pytest", "FAILED test_up.py::test_jitter - assert 1 == 2", failed=True)
    session.prompt("Stopping here. Tomorrow the jitter tests first.")
    session.reply("Good night.")
    session.fire("SessionEnd")
    assert handoff(world.session().start()) == (
        f'Last work ({time.strftime("%Y-%m-%d")}, on uploads). Task: "{TASK}" Tried: {DONE} '
        "Left uncommitted: upload.py. Left failing: `pytest` (test_jitter: assert 1 == 2). "
        'Next, the user said: "Tomorrow the jitter tests first."'
    )


@on_both
def test_another_worktrees_later_work_is_not_this_branchs(world):
    work(world)
    other = hotfix(world)
    session = world.session()
    told = session.start() + session.submit(CONTINUE)
    assert told.count("Last work") == 1 and DONE in told and "redirect" not in told
    assert "login.py" in handoff(world.session(folder=other.folder).start())
    git(world.project, "switch", "--create", "fresh")
    session = world.session()
    assert handoff(session.start() + session.submit(CONTINUE)) == ""


def test_after_compaction_it_is_this_windows_own_work_or_nothing(world):
    idle, busy = world.session(), work(world, commit=True)
    idle.start()
    work(world, "Translate the pricing page.", "pricing.html", "Added the German prices.")
    assert DONE in handoff(busy.compact()) and "pricing" not in busy.compact()
    assert handoff(idle.compact() + idle.submit(CONTINUE)) == ""


@pytest.mark.parametrize(
    ("prompt", "told"),
    [
        (CONTINUE, True),
        ("hi, where were we?", True),
        ("The upload handler's backoff is too slow", True),
        ("Translate the pricing page into German", False),
    ],
)
def test_finished_work_waits_for_a_first_prompt_that_is_about_it(world, prompt, told):
    work(world, commit=True)
    session = world.session()
    assert handoff(session.start()) == ""
    line = handoff(session.submit(prompt))
    assert line.endswith(f"Done: {DONE} Changed: upload.py.") == told == bool(line)
    assert session.submit("continue") == ""


def test_a_commits_subject_says_what_was_done(world):
    session = work(world, done="Okay.", commit=True)
    session.run('git commit -am "$(cat <<\'EOF\'\nRetry uploads twice\n\nA 5" gap.\nEOF\n)"')
    session.stop()
    line = handoff(injection.read(world.ws(), "project-context"))
    assert line.endswith('Done: Committed "Retry uploads twice". Changed: upload.py.')


@pytest.mark.parametrize(
    ("rerun", "output", "failing"),
    [("pytest", "", False), ("pytest | tail -3", "", False), ("pytest | tail", "1 failed", True)],
)
def test_only_what_is_known_to_fail_is_said_to(world, rerun, output, failing):
    session = work(world)
    session.run("pytest", "1 failed", failed=True)
    session.edit("upload.py")
    session.run(rerun, output)
    session.stop()
    assert ("Left failing: `pytest`" in world.block()) == failing


def test_a_plan_can_come_in_a_later_session_and_goes_once_work_resumes(world):
    work(world, commit=True)
    world.talk("Next time we start with the checksum validation.")
    assert "start with the checksum validation" in handoff(world.block())
    world.cli("forget", "--turns", "--yes", "--purge")
    assert files_holding(world.path, "checksum") == []
    session = work(world, done=f"{DONE}\n\nNext steps:\n- Wire up the metrics")
    assert handoff(world.block()).endswith("Next: Wire up the metrics.")
    session.prompt("Wire up the metrics now")
    session.edit("metrics.py")
    session.stop()
    assert "Next" not in handoff(world.block())


def test_closing_an_old_episode_does_not_make_it_the_latest(world):
    work(world)
    (old,) = episodes.find(world.ws())
    world.ahead = 600
    work(world, "Translate the pricing page.", "pricing.html", "Added the German prices.")
    world.ahead = 900
    episodes.close(world.ws(), old.id)
    assert "German prices" in handoff(world.block())


def test_a_crashed_session_keeps_its_branch_when_another_worktree_reads_it(world):
    other, session = hotfix(world), world.session()
    session.start()
    session.prompt(TASK, cwd=str(world.project))
    session.edit("upload.py")
    assert "upload" not in world.session(folder=other.folder).start()
    assert "Left uncommitted: upload.py." in handoff(world.block())


def test_it_can_be_turned_off(world):
    work(world)
    world.cli("defer", "add", "Add jitter")
    world.configure("inject_handoff = false")
    session = world.session()
    told = session.start() + session.submit(CONTINUE)
    assert "Add jitter" in told and handoff(told) == ""


@pytest.mark.parametrize(
    ("command", "output", "failed", "made"),
    [
        ("git add -A && git commit -m Retry 2>&1 | tail -5", "ruff.....Failed", False, False),
        ("git add -A && git commit -qm Retry | tail", "", False, False),
        ("git add -A && git commit -m Retry | tail", "[uploads 1a2b3c4] Retry", False, True),
        ("git add -A && git commit -m Retry && git push", "[uploads 1a2b3c4] Retry", True, True),
    ],
)
def test_a_commit_counts_only_if_it_was_made(world, command, output, failed, made):
    session = work(world)
    session.run(command, output, failed)
    session.stop()
    line = handoff(injection.read(world.ws(), "project-context"))
    assert ('Committed "Retry"' in line) == made == ("Left uncommitted: upload.py" not in line)


@pytest.mark.parametrize("command", ["git add upload.py && git commit -m Up", "git commit -am Up"])
def test_what_a_commit_did_not_take_is_still_uncommitted(world, command):
    session = work(world, commit=True)
    session.edit("draft.py")
    session.run(command)
    session.stop()
    assert "Changed: upload.py. Left uncommitted: draft.py." in handoff(world.block())


@pytest.mark.parametrize(
    ("commands", "failing", "planned"),
    [
        (["sed -i s/1/2/ upload.py", "pytest", "git commit -am Jitter"], False, False),
        (["pytest -q"], False, True),
        (["pytest tests/test_other.py"], True, True),
        (["git status", "git commit -am Unfinished"], True, True),
    ],
)
def test_a_later_session_settles_loose_ends_from_the_shell(world, commands, failing, planned):
    first = work(world, commit=True)
    first.run("pytest", "1 failed", failed=True)
    first.prompt("Stopping here. Tomorrow the jitter tests first.")
    first.fire("SessionEnd")
    world.ahead = 600
    second = world.session()
    second.prompt("Sort out the jitter in the upload backoff.")
    for command in commands:
        second.run(command)
    second.stop()
    line = handoff(world.block())
    assert ("Left failing" in line, "Tomorrow" in line) == (failing, planned)


@pytest.mark.parametrize(
    "name",
    [
        *("CLAUDE.md", "CLAUDE.local.md", "web/AGENTS.md", "GEMINI.md", ".claude/rules/style.md"),
        *(".cursor/rules/style.mdc", ".claude/projects/shop/memory/MEMORY.md"),
    ],
)
def test_instructions_to_the_assistant_are_not_work(world, name):
    (world.project / name).parent.mkdir(parents=True, exist_ok=True)
    work(world, "Write down the naming style.", name, "Added the style.\n\nNext steps:\n- Restart")
    session = world.session()
    assert handoff(session.start() + session.submit(CONTINUE)) == ""
    session = work(world)
    session.edit(name)
    session.stop()
    assert handoff(world.block()).endswith(f"Done: {DONE} Left uncommitted: upload.py.")
