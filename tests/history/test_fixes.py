"""Which failures become fixes, and which later failures bring them back."""

import pytest

from hotcold.history.commands import failures
from tests.history.test_capture import stored
from tests.support import ids_in, on_both

CAUSE = "It failed because the yaml package was never declared."
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"


def under_a_runner(error):
    return f"Exit code 1\n[test] $ pytest\n[test] {error}\n[test] ERROR task failed\n1 failed in 2s"


def fix(world, said=CAUSE, command="just test", failed=True, passing="4 passed"):
    session = world.session()
    session.run(command, under_a_runner(NO_YAML), failed)
    session.reply(said)
    session.edit("requirements.txt")
    session.run(command, passing)
    session.reply("Everything is green.")
    session.stop()
    return [memory.content for memory in stored(world, "bugfix")]


@pytest.mark.parametrize(
    ("output", "lines"),
    [
        ("[lint] ERROR task failed\nmake: *** [Makefile:3: lint] Error 1", []),
        ('error: script "check" exited with code 2\n ELIFECYCLE  Command failed.', []),
        ("npm ERR! code 1\nnpm ERR! command failed\nnpm ERR! path /shop", []),
        ("FAIL\tshop/cart [build failed]\nFAIL\nerror: Recipe `test` failed on line 2", []),
        (
            "@shop/web:build: Error: Cannot find module 'left-pad'\n ERROR  run failed: exited (1)",
            ["Error: Cannot find module 'left-pad'"],
        ),
        (
            "cart/sum.go:9:2: undefined: tax\n[vet] ERROR task failed",
            ["cart/sum.go:9:2: undefined: tax"],
        ),
        (
            "2026/01/02 10:00:01 INFO error budget ok\n--- FAIL: TestSum (0.01s)\n"
            "    sum_test.go:7: got 3, want 4\nFAIL",
            ["TestSum: sum_test.go:7: got 3, want 4"],
        ),
    ],
)
def test_the_error_is_told_from_the_runners_banner(output, lines):
    assert failures.telling_lines(f"Exit code 1\n{output}") == lines


@on_both
def test_a_fix_comes_back_for_its_error_under_any_runner_and_for_no_other(world):
    assert fix(world) == [
        f"`just test` failed with: {NO_YAML}\n{CAUSE} Fixed by changing requirements.txt."
    ]
    assert CAUSE in world.session().run("make check", f"{NO_YAML}\nmake: *** Error 1", failed=True)
    for other in (NO_YAML.replace("yaml", "redis"), "KeyError: 'currency'", ""):
        assert world.session().run("just test", under_a_runner(other), failed=True) == ""


@pytest.mark.parametrize("said", ["Let me fix that in the requirements.", "Done, all green now."])
def test_a_fix_that_names_neither_cause_nor_remedy_is_not_kept(world, said):
    assert fix(world, said) == []


def test_one_that_an_earlier_release_kept_is_not_offered(world):
    how = "Fixed by changing a.py. All tests pass. Let me run the linter."
    old = {"content": f"`just test` failed with: {NO_YAML}\n{how}", "type": "bugfix"}
    world.load(old | {"status": "candidate", "source": "capture"})
    assert stored(world)[0].source == "capture"
    assert world.session().run("just test", NO_YAML, failed=True) == ""


def test_a_command_can_be_the_remedy(world):
    session = world.session()
    session.run("pytest", NO_YAML, failed=True)
    session.run("pip install pyyaml")
    session.run("pytest -q")
    session.stop()
    offer = world.session().run("pytest", NO_YAML, failed=True)
    assert "Fixed by running `pip install pyyaml`." in offer


def test_a_pipe_hides_neither_the_failure_nor_its_return(world):
    assert len(fix(world, command="just test 2>&1 | tail -20", failed=False)) == 1
    assert CAUSE in world.session().run("pytest | tail -5", NO_YAML)
    # Reading a log is no failure.
    assert world.session().run("cat old.log | tail -5", NO_YAML) == ""


def test_a_piped_run_with_no_output_is_no_pass(world):
    assert fix(world, command="just test | tail", failed=False, passing="") == []


def test_a_slip_in_one_file_is_not_offered_for_another(world):
    session = world.session()
    session.run("go vet ./...", "./cart.go:9:2: undefined: strings", failed=True)
    session.reply("The strings import is missing from the cart.")
    session.edit("cart.go")
    session.run("go vet ./...")
    session.stop()
    offers = [
        ids_in(world.session().run("go vet ./...", f"{name}:30:2: undefined: strings", failed=True))
        for name in ("cart.go", "tax.go")
    ]
    assert offers == [[stored(world, "bugfix")[0].id], []]


@pytest.mark.parametrize(
    ("passing", "failing"),
    [
        (
            "[INFO] Tests run: 9, Failures: 0, Errors: 0\n[INFO] BUILD SUCCESS",
            "[INFO] shop ..... SUCCESS\n[INFO] BUILD FAILURE",
        ),
        ("BUILD SUCCESS", "[ERROR] Tests run: 9, Failures: 0, Errors: 3\nshop ... SUCCESS"),
        ("BUILD SUCCESSFUL in 4s", "CartTest > addsSuccessfully() FAILED"),
        ("Passed!  - Failed:     0, Passed:    8", "Failed!  - Failed:     1, Passed:     7"),
        ("Build succeeded.\n    0 Error(s)", "    0 Warning(s)\n    2 Error(s)"),
        ("100% tests passed, 0 tests failed out of 5", "80% tests passed, 1 tests failed out of 5"),
        ("6 examples, 0 failures", "Finished in 2 seconds\nrspec ./spec/cart_spec.rb:4 # adds"),
        ("OK (5 tests, 9 assertions)", "ERRORS!\nTests: 5, Assertions: 9, Errors: 1."),
        ("5 tests, 0 failures", "Finished in 0.1 seconds\n5 tests, 1 failure"),
        ("Tasks: 4 successful, 4 total", "Tasks: 3 successful, 4 total\n ERROR  run failed"),
    ],
)
def test_a_piped_run_is_judged_by_its_runners_summary(passing, failing):
    assert (failures.verdict(passing), failures.verdict(failing)) == (True, False)


@pytest.mark.parametrize("output", ["[INFO] shop ..... SUCCESS", "Finished in 0.1 seconds"])
def test_a_line_that_failed_runs_print_too_is_no_pass(output):
    assert failures.verdict(output) is None


TIMEOUT = "error: failed to download `serde`: operation timed out"


@pytest.mark.parametrize(
    ("error", "said", "name", "kept"),
    [
        (TIMEOUT, "", "README.md", False),
        (TIMEOUT, "It failed because the registry was slow to answer.", "cart.rs", False),
        (TIMEOUT, "It failed because config.toml names a dead mirror.", "config.toml", True),
        (NO_YAML, "", "README.md", False),
        ("README.md:3:1: unknown word", "", "README.md", True),
    ],
)
def test_an_edit_that_cannot_have_helped_is_no_fix(world, error, said, name, kept):
    session = world.session()
    session.run("make test", error, failed=True)
    session.reply(said or "Okay.")
    session.edit(name, old_string="teh", new_string="the")
    session.run("make test")
    session.stop()
    assert bool(stored(world, "bugfix")) == kept


NO_RULE = "make: *** No rule to make target 'gone.h', needed by 'cart.o'.  Stop."
STALE = "The build fails because stale dependency files still name gone.h."


@pytest.mark.parametrize(
    ("said", "commands", "remedy"),
    [
        (STALE, ["make clean", "make"], "make clean"),
        (STALE, ["rm -r .deps", "make"], "rm -r .deps"),
        ("Okay.", ["rm -r .deps", "make"], None),
        (STALE, ["git stash", "make"], None),
        (STALE, ["make"], None),
        (STALE, ["NODEPS=1 make"], "NODEPS=1 make"),
        (STALE, ["export NODEPS=1 && make"], "export NODEPS=1 && make"),
        (STALE, ["VERBOSE=1 make"], None),
    ],
)
def test_a_command_or_a_variable_is_the_remedy_for_a_stated_cause(world, said, commands, remedy):
    session = world.session()
    session.run("make", NO_RULE, failed=True)
    session.reply(said)
    for command in commands:
        session.run(command)
    session.stop()
    offer = world.session().run("make", NO_RULE, failed=True)
    assert f"{STALE} Fixed by running `{remedy}`." in offer if remedy else offer == ""
