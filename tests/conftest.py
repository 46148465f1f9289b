import os
import sys
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from hypothesis import HealthCheck, settings

from tests.postgres import Postgres, programs
from tests.providers import Provider
from tests.support import World

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# Read before any test moves the home, so that the model is downloaded only once.
MODEL_CACHE = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
REAL_ENVIRONMENT = dict(os.environ)
# Hooks start hundreds of times; without bytecode each would compile the package again.
sys.dont_write_bytecode = False


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="put every test's store in PostgreSQL")


def pytest_report_header():
    return f"SQLite {apsw.sqlite_lib_version()}"


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    hosts = ("CLAUDE", "ANTHROPIC_", "CODEX_", "GEMINI_")
    for name in list(os.environ):
        if name.startswith(("HOTCOLD_", *hosts, "XDG_", "GIT_", "PYTHONDONTWRITE")):
            monkeypatch.delenv(name)
    (home := tmp_path / "user").mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("HOTCOLD_SEMANTIC", "off")
    monkeypatch.setenv("HF_HOME", MODEL_CACHE)
    return home


@pytest.fixture
def world(tmp_path, scratch_home, monkeypatch, request):
    """On SQLite, unless the test is marked with `on_both` or `on_postgres`."""
    if getattr(request, "param", None) == "postgres" or request.config.getoption("--postgres"):
        monkeypatch.setenv("HOTCOLD_DATABASE_URL", request.getfixturevalue("postgres").emptied())
    world = World(tmp_path, scratch_home / ".hotcold")
    monkeypatch.chdir(world.project)
    yield world
    world.home.close()


@pytest.fixture
def provider():
    with closing(Provider()) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with closing(Postgres("fsync=off")) as server:
        yield server
