"""The line that says how the project is tested, linted and built."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold.history.commands import shell
from tests.support import on_both


def ran(world, *runs):
    """Each run is a command, or one with its output and whether it failed."""
    session = world.session()
    for run in runs:
        session.run(*([run] if isinstance(run, str) else run))
    session.stop()
    world.ahead += 60
    return session


def told(world):
    return (
        world.block()
        .partition("How this project is run (each has passed here): ")[2]
        .partition(".\n")[0]
    )


@on_both
def test_it_names_the_usual_command_for_each_purpose(world):
    ran(world, "just fmt && just lint 2>&1", f"cd {world.project} && cargo build", "just test")
    ran(world, "just test", "cargo test")
    assert told(world) == "test with `just test`; lint with `just lint`; build with `cargo build`"


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("pytest | tail -5", ""),
        (("pytest 2>&1 | tail -5", "12 passed in 3s"), "test with `pytest`"),
        (("pytest | tail -5", "1 failed, 11 passed"), ""),
        (("go test ./... | head -3", "ok  shop/cart"), ""),
        ("set -o pipefail; pytest | tail", "test with `pytest`"),
        ("ruff check . && pytest | tail", "lint with `ruff check .`"),
        ("pytest || true", ""),
        ("pytest; echo done", ""),
        ("pytest &", ""),
        (("pytest", "Command running in background with ID: 7"), ""),
        (("npm test", "Missing script", True), ""),
        ("pytest tests/test_cart.py", ""),
        ("go test -run TestSum ./...", ""),
        ("pnpm --filter web test", ""),
        ("pip install pytest", ""),
        ('git commit -m "test the build" && rm -r build', ""),
        ("cd web && npm run test:unit", "test with `cd web && npm run test:unit`"),
        ("cd /elsewhere && npm test", ""),
        ("DATABASE=memory ./scripts/test.sh", "test with `DATABASE=memory ./scripts/test.sh`"),
    ],
)
def test_only_a_whole_check_that_is_known_to_have_passed_counts(world, run, expected):
    ran(world, run)
    assert told(world) == expected


def test_a_command_that_has_stopped_working_gives_way(world):
    for _ in range(4):
        ran(world, "npm test", "npm run lint")
    ran(world, ("npm run lint", "2 errors", True))
    assert told(world) == "test with `npm test`; lint with `npm run lint`"
    ran(world, ("npm test", "Use pnpm", True), "pnpm test", ("npm run lint", "Use pnpm", True))
    assert told(world) == "test with `pnpm test`"


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
def test_what_the_host_already_says_is_left_out(world, name):
    ran(world, "pytest -q", "npm run lint", "make build")
    (world.project / name).write_bytes(
        b"\xef\xbb\xbfRun `pytest`, then:\r\n\r\n    npm run lint\r\n"
    )
    assert told(world) == "build with `make build`"


def test_forgetting_a_session_forgets_its_commands(world):
    world.cli("forget", "--session", ran(world, "pytest").id, "--yes")
    assert told(world) == ""


@given(st.lists(st.sampled_from([*"|&;()'\"\n\\ ", "&&", "<<", " 2>&1", "pytest", "cd", "-k"])))
def test_any_command_can_be_taken_apart(parts):
    for step in shell.steps("".join(parts)):
        assert step.words
        if shell.purpose(step.text):
            assert "pytest" in step.text and isinstance(shell.is_whole(step.text), bool)


@pytest.mark.parametrize(
    "step",
    [
        *("pip show mypy", "uv run pip show pytest", "command -v mypy", "yarn why jest"),
        *("cargo test --no-run", "make -n lint", "make -n", "ctest -N", "ruff format ."),
        *("golangci-lint version", "pre-commit install", "uv run --with mypy tool.py"),
        *("./gradlew -x test jar", "./gradlew build -x test", "mvn verify -DskipTests"),
        *("cargo test adds_tax", "cargo test --release adds_tax", "cargo test -- --nocapture tax"),
        *("python -m unittest tests.test_cart.Cart.test_sum", "cargo build --bin probe"),
        *("npx jest cart", "npm test --workspace web", "pytest -m slow", "mvn -pl api test"),
        *("ctest -R cart", "docker logs test", "# run the tests"),
    ],
)
def test_what_checks_nothing_or_only_a_part_is_not_how_it_is_run(step):
    assert not shell.is_whole(step)


@pytest.mark.parametrize(
    ("purpose", "steps"),
    [
        ("test", ["cargo test --workspace", "cargo +nightly nextest run", "pytest -n auto tests/"]),
        ("test", ["python -m unittest discover -s tests", "uv run --group test pytest -q"]),
        ("test", ["bundle exec rspec", "npx vitest --run", "python manage.py test"]),
        ("test", ["docker compose exec web pytest", "timeout 60 go test ./...", "mix test"]),
        ("test", ["./gradlew clean test", "dotnet test", "vendor/bin/phpunit", "yarn jest"]),
        ("lint", ["cargo clippy --workspace -- -D warnings", "ruff check .", "make -C web lint"]),
        ("types", ["python -m mypy shop", "npx tsc --noEmit"]),
        ("build", ["mvn -q package", "./mvnw clean install", "make -j 8", "zig build"]),
    ],
)
def test_a_whole_check_is_known_under_any_launcher(purpose, steps):
    assert [s for s in steps if not (shell.purpose(s) == purpose and shell.is_whole(s))] == []


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("source .venv/bin/activate && export SETTINGS=ci && pytest", True),
        (". env.sh && cd api && pytest", True),
        ("cd api && conda activate shop && pytest", True),
        ("export ROOT=$(git rev-parse --show-toplevel) && pytest", False),
    ],
)
def test_a_command_is_given_with_the_setting_up_that_it_passed_with(world, command, kept):
    ran(world, command)
    assert told(world) == (f"test with `{command}`" if kept else "")
