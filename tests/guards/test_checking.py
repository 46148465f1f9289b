"""What a guard takes for a breach, and which guards are refused."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold.core import fields
from hotcold.core.errors import InputError
from hotcold.core.model import Act
from hotcold.guards import checking, drafts
from hotcold.history.commands.programs import run_by


def breaks(guard, line):
    return bool(checking.breach(fields.guard(guard), Act(runs=tuple(run_by(line))), set()))


PUSHES = [
    "git push",
    "cd x && A=1 /usr/bin/git -C . push",
    "bash -c 'git push'",
    'sh -euo pipefail -c "cd a; git push"',
    "bash -lc 'bash -c \"git push\"'",
    "env -u X A=1 timeout -k 5 30s git --no-pager -c a=b push origin",
    "sudo -u ci nohup git --git-dir=.git push &",
    "time git push",
    "(git add . ; git push) | tee log",
    "if true; then git push; fi",
    "for r in a b; do git push $r; done",
    'echo "$(git push)"',
    "out=$(git push 2>&1)",
    "echo a | xargs -n 1 git push",
    "eval 'git push'",
    "git \\\n  push",
    "'git' \"push\"",
    "git.exe push",
    "cat <<'E' > f\nhello\nE\ngit push",
]
OTHERS = [
    "grep 'git push' notes",
    "echo git push",
    "cat <<E\ngit push\nE",
    "git commit -m 'git push later'",
    "git commit -m \"$(cat <<'E'\ngit push\nE\n)\"",
    "git stash push",
    "# git push",
    "command -v git push",
    "bash deploy.sh -c 'git push'",
    "f() { git push; }",
    "ssh host git push",
    "git push 'unclosed",
]


@pytest.mark.parametrize("line", PUSHES + OTHERS)
def test_a_command_is_parsed_and_not_searched(line):
    assert breaks({"command": "git push"}, line) == (line in PUSHES)


WRAPS = ["bash -c {quoted}", "true && {}", "( {} )", "cd a; {}", "env sh -c {quoted}", "{} | cat"]


@given(st.lists(st.sampled_from(WRAPS), max_size=4), st.booleans())
def test_a_push_is_one_however_it_is_wrapped_and_its_quotation_never_is(wraps, quoted):
    line = "git push"
    for wrap in wraps:
        line = wrap.format(line, quoted=shlex.quote(line))
    assert (
        breaks({"command": "git push"}, f"echo {shlex.quote(line)}" if quoted else line) != quoted
    )


@given(st.text("git push$()`'\"\\;&|<>\n{}=-c", max_size=40))
def test_any_line_can_be_read(line):
    assert all(run.since <= place for place, run in enumerate(run_by(line)))


@pytest.mark.parametrize(
    ("line", "broken"),
    [
        ("make check && gh pr create", False),
        ("make check 2>&1 | tail && git push && gh pr create", False),
        ("make check && url=$(gh pr create)", False),
        ("make check; gh pr create", True),
        ("make check || gh pr create", True),
        ("make check || true && gh pr create", True),
        ("gh pr create && make check", True),
        ("gh pr create --draft", False),
    ],
)
def test_a_needed_run_counts_earlier_in_the_same_chain(line, broken):
    guard = {"command": "gh pr create", "needs_run": "make check", "unless": "--draft"}
    assert breaks(guard, line) == broken


def test_an_expression_reaches_across_the_lines_of_a_message_and_may_be_about_sudo():
    line = "git commit -m \"$(cat <<'E'\nFix\n\nCo-Authored-By: x\nE\n)\""
    assert breaks({"command": "git commit.*Co-Authored-By"}, line)
    assert breaks({"command": "sudo"}, "sudo ls")


@pytest.mark.parametrize(
    ("guard", "cause"),
    [
        ({"command": "git (push"}, "no regular expression: missing \\)"),
        ({"command": "(a{500}){500}"}, "counted repeats"),
        ({"command": ".*"}, "matches anything"),
        ({"command": "npm|"}, "matches anything"),
        ('{"command": "npm\\b"}', "control character"),
        ({"command": ["npm"]}, "must be text"),
        ({"command": "x" * 501}, "limit is 500"),
        ({"command": "a", "edit": "b"}, "has command and edit"),
        ({"needs_run": "a"}, "has none"),
        ({"command": "a", "adds": "b"}, "adds goes only with edit"),
        ({"edit": "a", "unless": "b"}, "unless goes only with command"),
        ({"command": "a", "strict": True}, "no key 'strict'"),
        ({"edit": ["../a"]}, "from the project's root"),
        ({"edit": ["!a"]}, "matches none"),
        ({"edit": [3]}, "must be text"),
        ("npm", "not JSON"),
        (["npm"], "one object"),
    ],
)
def test_a_bad_guard_is_refused_with_its_cause(guard, cause):
    with pytest.raises(InputError, match=cause):
        fields.guard(guard)


def test_a_guard_is_the_same_however_it_is_spelt():
    assert fields.guard('{"edit": "./db/**", "adds": ""}') == fields.guard({"edit": ["/db/**"]})


@pytest.mark.parametrize(
    ("rule", "broken", "kept"),
    [
        ("Use pnpm, never npm.", "npm i", "pnpm i"),
        ("Always use uv instead of pip", "pip install a", "pipx run a"),
        ("Don't run `git add -A` or `git add .`", "git add -A", "git add a.py"),
        ("Never push directly to main", "git push origin main", "git push origin main-fix"),
        ("Run `make check` before every commit.", "git commit", "make check && git commit"),
        ("Before opening a PR, run `just ci`", "gh pr create", "gh pr view"),
    ],
)
def test_a_plain_rule_yields_a_draft(rule, broken, kept):
    guards = [guard.as_dict() for guard in drafts.of(rule)]
    assert any(breaks(guard, broken) for guard in guards)
    assert not any(breaks(guard, kept) for guard in guards)


def test_a_rule_for_some_cases_forbids_nothing():
    assert drafts.forbidden("Never run `go test` without the race detector.") == []
