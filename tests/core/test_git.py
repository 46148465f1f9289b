"""What only git can say about a checkout."""

import subprocess

import pytest

from hotcold.core import project
from tests.support import git, make_repository


def test_a_remote_is_read_as_git_rewrites_it(world):
    make_repository(world.project)
    git(world.project, "remote", "add", "origin", "work:acme/shop")
    git(world.project, "config", "--global", "url.git@git.example.com:.insteadOf", "work:")
    assert project.containing(str(world.project)).remote == "git.example.com/acme/shop"


def test_a_reftable_repository_has_its_branch_and_follows_a_switch(world):
    (folder := world.folder / "modern").mkdir()
    try:
        git(folder, "init", "--ref-format=reftable", "--initial-branch=refunds")
    except subprocess.CalledProcessError:
        pytest.skip("git is older than 2.45")
    assert project.containing(str(folder), world.home.state).branch == "refunds"
    git(folder, "switch", "--create", "coupons")
    assert project.containing(str(folder), world.home.state).branch == "coupons"


def test_without_git_a_repository_is_still_one_project(world, monkeypatch):
    (deep := world.project / "src").mkdir()
    monkeypatch.setenv("PATH", str(deep))
    assert project.containing(str(deep))[:4] == ("shop", *[str(world.project)] * 2, None)
