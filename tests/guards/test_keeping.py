"""Guards in a session: what is stopped, what goes through, and what is learnt from it."""

import json
import shlex
import time

import pytest

from hotcold.home import faults
from hotcold.home.state import State
from tests.support import context_of, denial, files_holding, git, make_repository, on_postgres

PNPM, NPM = "Use pnpm, never npm.", {"command": r"npm\b"}
VERIFY = {"command": "gh pr create", "needs_run": "make check"}


def working(world, **options):
    session = world.session(**options)
    session.start()
    session.submit("Carry on.")
    return session


def test_a_slip_is_stopped_with_the_users_words_and_heeding_that_is_a_use(world):
    rule = world.save(PNPM, guard=NPM)
    world.cli("demote", rule)
    session = working(world)
    reason = denial(session.attempt(command="cd web && npm install"))
    assert reason.startswith("hotcold:") and f'[m{rule}] "{PNPM}"' in reason
    assert "only if the user has asked for just that" in reason
    assert session.attempt(command="pnpm install") == {}
    session.reply("Installed.")
    assert session.stop() == ""
    assert world.uses(rule) == 1 and "heeded" in world.kinds(rule)
    assert "1 stop, 1 heeded and 0 overridden" in world.cli("status")
    assert "heeded npm install" in world.cli("why", rule)
    assert reason in world.cli("log")
    assert "failing" not in world.block() and "0 of 1 command" in world.cli("guard", "try", rule)


def test_the_same_call_goes_through_and_a_guard_that_is_mostly_overridden_is_listed(world):
    rule = world.save(PNPM, guard=NPM)
    session = working(world)
    for _ in range(2):
        assert session.is_stopped("npm ci", description="Install")
        assert session.is_stopped("npm test")
        told = session.attempt(command="npm ci", description="As asked")
        assert list(told) == ["systemMessage"] and f"m{rule}" in told["systemMessage"]
        assert session.attempt(command="npm ci") == {}
        session.stop()
        session.submit("Thanks.")
        session.stop()
        session.submit("Go on.")
    assert world.uses(rule) == 0
    assert f"hotcold guard off m{rule}" in world.cli("tidy")
    assert "made the call again" in world.cli("log")
    world.cli("guard", "set", rule, '{"command": "npm install"}')
    assert "Nothing needs tidying" in world.cli("tidy")


def test_the_assistant_may_ask_first_but_a_stop_excuses_no_other_agent(world):
    world.save(PNPM, guard=NPM)
    session = working(world)
    assert session.is_stopped("npm ci")
    call = {"tool_name": "Bash", "tool_input": {"command": "npm ci"}}
    assert denial(session.fire("PreToolUse", agent_id="helper", **call))
    assert working(world).is_stopped("npm ci")
    session.stop()
    session.submit("Yes, npm this once.")
    assert not session.is_stopped("npm ci")


def test_only_the_user_makes_a_guard_strict_or_loosens_one(world):
    rule = world.save(PNPM, guard=NPM)
    world.cli("guard", "strict", rule)
    session = working(world)
    assert all(session.is_stopped("npm ci") for _ in range(3))
    with world.client() as call:
        for tool, given in [
            ("update_memory", {"memory_id": rule, "guard": {}}),
            ("update_memory", {"memory_id": rule, "guard": {"command": "git"}}),
            ("remember", {"content": PNPM, "guard": {"command": "git"}}),
            ("remember", {"content": "Use npm.", "supersedes": rule}),
            ("rate_memory", {"memory_id": rule, "rating": "wrong"}),
        ]:
            assert "only the user" in call(tool, failing=True, **given)
    world.cli("guard", "off", rule)
    assert not session.is_stopped("npm i")
    world.cli("guard", "on", rule)
    assert [session.is_stopped("npm add a") for _ in range(2)] == [True, False]


def test_a_needed_run_must_have_passed_since_the_last_edit(world):
    world.save("Check before a pull request.", guard=VERIFY)
    session, numbers = working(world), iter(range(99))

    def is_stopped():
        return session.is_stopped(f"gh pr create --title {next(numbers)}")

    assert "make check" in denial(session.attempt(command="gh pr create"))
    session.attempt(command="make check", output="Error 1", failed=True)
    session.attempt(command="make check | tail", output="3 failed")
    session.attempt(command="make check || true")
    session.attempt(command="make check", run_in_background=True)
    assert is_stopped()
    session.attempt(command="make check 2>&1 | tail", output="12 passed")
    session.change("../body.md")
    assert not is_stopped()
    session.change("cart.py")
    assert is_stopped()


def test_a_guard_made_in_the_middle_of_a_session_knows_its_earlier_turns(world):
    session = working(world)
    session.change("cart.py")
    session.attempt(command="make check")
    session.stop()
    world.save("Check before a pull request.", guard=VERIFY)
    assert not session.is_stopped("gh pr create")


@pytest.mark.sqlite_only
def test_a_needed_edit_may_be_of_this_session_or_this_branch(world):
    (world.project / "news").mkdir()
    (world.project / "news/old.md").write_text("old")
    make_repository(world.project)
    git(world.project, "add", ".")
    git(world.project, "commit", "-m", "Old news")
    git(world.project, "switch", "-c", "topic")
    world.save("Add news.", guard={"command": "gh pr create", "needs_edit": ["news/*.md"]})
    session = working(world)
    assert session.is_stopped("gh pr create")
    session.change("news/a.md")
    assert not session.is_stopped("gh pr create -f")
    (world.project / "news/b.md").write_text("by the shell")
    assert not working(world).is_stopped("gh pr create")
    git(world.project, "add", ".")
    git(world.project, "commit", "-m", "News")
    assert not working(world).is_stopped("gh pr create")
    git(world.project, "worktree", "add", ".trees/b", "main")
    world.save("Leave old news.", guard={"edit": ["news/old.md"]})
    assert "Leave old news" in session.change(".trees/b/news/old.md")


def test_an_edit_is_stopped_by_its_path_or_only_for_what_it_adds(world):
    world.save("Leave generated code.", guard={"edit": ["gen/", "!gen/README.md"]})
    world.save("No printing.", guard={"edit": ["*.py"], "adds": r"^\s*print\("})
    session = working(world)
    assert session.change("gen/deep/a.ts") and not session.change("regen/a.ts")
    assert session.change("a.py", "x", "x\n  print(x)")
    assert not session.change("a.py", "print(x)", "print(y)")
    assert not session.change("a.md", "x", "print(x)")
    (path := world.project / "b.py").write_text("print(1)\n")
    assert not denial(session.attempt("Write", file_path=str(path), content="x = 1\nprint(1)\n"))
    assert denial(session.attempt("Write", file_path=str(path), content="print(1)\nprint(2)\n"))


def test_finish_sends_the_assistant_back_once_a_turn(world):
    rule = world.save("Lint before you finish.", guard={"finish": "*.py", "needs_run": "ruff"})
    session = working(world)
    session.change("notes.md")
    assert session.stop() == ""
    session.submit("Now the code.")
    session.change("cart.py")
    back = session.fire("Stop")
    assert back["decision"] == "block" and f"[m{rule}]" in back["reason"]
    # As some hosts do: they say it in the user's name, and do not say that they have gone on.
    assert session.submit(back["reason"]) == ""
    assert "finished all the same" in session.stop()
    session.submit("What does it do?")
    assert session.stop() == ""
    session.submit("Once more.")
    session.change("cart.py")
    assert session.fire("Stop")["decision"] == "block"
    session.attempt(command="ruff check")
    assert session.stop() == "" and world.uses(rule) == 1
    assert "Stopped" not in world.cli("list", "--type", "conversation") + world.cli("review")
    assert "cannot be strict" in world.cli("guard", "strict", rule, status=1)


def test_a_stop_that_cannot_be_remembered_is_not_made(world, monkeypatch):
    world.save(PNPM, guard=NPM)
    world.save("Lint.", guard={"finish": "*.py"})
    session = working(world)
    session.change("cart.py")
    monkeypatch.setattr(State, "set", lambda *_: False)
    assert not session.is_stopped("npm ci") and session.stop() == ""


def test_a_slow_expression_lets_the_call_through_and_the_others_still_hold(world):
    slow = world.save("Slow.", guard={"command": r"echo (a|aa|a{2,3})+(?<!b)\1$"})
    world.save(PNPM, guard=NPM)
    session, line = working(world), f"echo {'a' * 200}!"
    assert not session.is_stopped(line)
    assert f"m{slow} took too long" in faults.pending(str(world.path))
    assert session.is_stopped(f"{line}; npm ci")


def test_guards_follow_their_rules_standing_and_the_projects_switch(world):
    rule = world.save(PNPM, guard=NPM)
    (other := world.folder / "other").mkdir()
    assert not working(world, folder=other).is_stopped("npm ci")
    (world.project / "CLAUDE.md").write_text(PNPM)
    assert PNPM not in world.block() and working(world).is_stopped("npm ci")
    world.cli("switch", "no-capture")
    assert working(world).is_stopped("npm i quokka") and not files_holding(world.path, "quokka")
    world.cli("switch", "off")
    assert not working(world).is_stopped("npm ci")
    world.cli("switch", "on")
    assert "give this one a guard" in world.cli("remember", "We use npm.", "--supersedes", rule)
    assert not working(world).is_stopped("npm ci")
    world.cli("unlink", rule + 1, rule)
    assert working(world).is_stopped("npm ci")
    world.cli("rate", rule, "outdated")
    assert not working(world).is_stopped("npm ci")


def test_a_new_guard_is_tried_on_the_past_and_the_user_is_told(world):
    for commands in (["gh pr create -t old"], ["make check", "gh pr create -t good"]):
        past = working(world)
        past.change("cart.py")
        for command in commands:
            past.attempt(command=command)
        past.stop()
    session = working(world)
    with world.client() as call:
        said = call("remember", content="Check before a pull request.", guard=VERIFY)
        assert f"stopped 1 of 2 such calls, the last on {time.strftime('%Y-%m-%d')}" in said
        assert "`gh pr create -t old`" in said and "(preference" in said
        broad = call("review_candidates", action="try", guard=json.dumps({"command": "gh|make"}))
        assert "3 of 3 commands" in broad
        assert "2 of 2 such turns" in call("review_candidates", action="try", guard={"finish": "*"})
        assert "is now checked; `hotcold guard off" in session.stop() and session.stop() == ""
    world.cli("forget", "--session", past.id, "--yes")
    assert "1 of 1 command" in world.cli("guard", "try", '{"command": "gh|make"}')


def test_an_imported_guard_waits_whatever_its_line_claims(world):
    (rule,) = world.load({"content": PNPM, "source": "user", "pinned": True, "guard": NPM})
    session = world.session()
    assert "until approved" in session.fire("SessionStart", source="startup")["systemMessage"]
    with world.client() as call:
        call("update_memory", memory_id=rule, guard=NPM)
        call("review_candidates", failing=True, action="approve", memory_id=rule)
    assert not session.is_stopped("npm ci")
    assert f"hotcold guard on m{rule}" in world.cli("guard")
    world.cli("approve", rule)
    assert session.is_stopped("npm ci")
    assert json.loads(world.cli("export").splitlines()[0])["guard"] == NPM


def test_a_repositorys_guard_is_approved_with_its_note_and_again_when_it_changes(world):
    (folder := world.project / ".hotcold/notes").mkdir(parents=True)
    (folder / "a.md").write_text(f"---\ntype: preference\nguard:\n  command: npm\n---\n{PNPM}\n")
    assert not working(world).is_stopped("npm ci")
    assert "stops a command that starts `npm`" in world.cli("approve", "--repository")
    world.cli("approve", "--repository", "--yes")
    assert working(world).is_stopped("npm ci")
    (folder / "a.md").write_text(f"---\ntype: preference\nguard: {{command: git}}\n---\n{PNPM}\n")
    assert not working(world).is_stopped("git status")
    own = world.save("Check first.", guard=VERIFY)
    assert "needs_run: make check" in world.cli("share", own)
    assert working(world).is_stopped("gh pr create")


@on_postgres
def test_a_teammates_guard_serves_whoever_approves_it_until_it_is_changed(world, monkeypatch):
    monkeypatch.setenv("HOTCOLD_PROJECT", "shop")
    world.cli("--user", "lead", "remember", PNPM, "--guard", json.dumps(NPM))
    assert not working(world).is_stopped("npm ci")
    world.cli("approve", "m1")
    assert working(world).is_stopped("npm ci")
    world.cli("--user", "lead", "guard", "set", "m1", '{"command": "git"}')
    assert not working(world).is_stopped("git status")


@pytest.mark.sqlite_only
def test_the_installed_hooks_carry_what_guards_need(world):
    world.cli("install", "--host", "claude-code")
    world.save("No printing.", guard={"edit": "*.py", "adds": "print"})
    world.save("Lint.", guard={"finish": "*.py", "needs_run": "ruff"})
    with world.client() as server:
        session, path = working(world, server=server), str(world.project / "a.py")
        edits = [{"old_string": "a", "new_string": "print(a)"}]
        assert denial(session.attempt("MultiEdit", file_path=path, edits=edits))
        assert denial(session.attempt("Write", file_path=path, content="print()"))
        assert not session.change("a.py")
        session.attempt(command="ruff check", run_in_background=True)
        assert session.fire("Stop", stop_hook_active=False)["decision"] == "block"


def test_learn_proposes_guards_for_the_rules_that_history_broke(world):
    (world.project / "CLAUDE.md").write_text(
        "# Rules\n- **Never** use `npm`.\n- Do not edit `dist/`.\n- Always sign your work.\n"
    )
    past = working(world)
    past.attempt(command="npm install")
    past.change("cart.py")
    past.stop()
    said = world.cli("learn")
    assert "Never use `npm`" in said and "1 of 1 command" in said and "dist" not in said
    with world.client() as call:
        page = call("review_candidates", action="learn")
        assert 'guard: {"command": "npm( |$)"}' in page and "Always sign your work" in page
        assert "npm" not in call("review_candidates", action="learn")
    world.cli(*shlex.split(said.partition("from now on: hotcold ")[2].splitlines()[0]))
    assert working(world).is_stopped("npm ci") and "npm" not in world.cli("learn")


@pytest.mark.parametrize(
    "prompt",
    ["you pushed to main again", "Why did you push to main?", "I told you: no pushing to main!"],
)
def test_a_complaint_brings_the_rule_back_and_asks_for_a_guard(world, prompt):
    rule = world.save("Never push to main.", memory_type="preference")
    said = working(world).submit(prompt)
    assert f"[m{rule}]" in said and "guard" in said and "supersed" not in said
    assert world.ws().require(rule).repeats == 1


def test_words_that_could_be_either_presume_neither(world):
    rule = world.save("Never push to main.", memory_type="preference")
    said = working(world).submit("We always push to main.")
    assert f"[m{rule}]" in said and "holding you to it" in said and "changing it" in said
    assert f"supersedes=m{rule}" in working(world).submit("From now on push to main directly.")


@pytest.mark.parametrize(
    "rule",
    [
        {"content": PNPM},
        {"content": "Always use pnpm."},
        {"content": "Mind the lock.", "guard": NPM},
    ],
)
def test_the_block_never_teaches_a_violation(world, rule):
    past = working(world)
    past.run("npm test")
    past.run("ruff check")
    past.stop()
    assert "`npm test`" in context_of(world.session().fire("SessionStart", source="startup"))
    world.save(**rule, memory_type="preference")
    assert "npm test" not in world.block() and "`ruff check`" in world.block()
