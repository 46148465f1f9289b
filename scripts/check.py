"""Run every check: ruff, mypy, import-linter and pytest. Arguments go to pytest."""

import shutil
import sys

from environment import CHECKOUT, prepare, run

CLIENT = "@anthropic-ai/claude-code@2.1.358"


def main() -> None:
    programs = prepare(CHECKOUT / ".venv", "--editable", ".[dev,semantic]")
    if npm := shutil.which("npm"):
        run(npm, "install", "--silent", "--no-audit", "--prefix", CHECKOUT / ".client", CLIENT)
    for program, *arguments in (
        ("ruff", "check", "."),
        ("ruff", "format", "--check", "."),
        ("mypy", "--strict", "hotcold"),
        ("lint-imports",),
        ("pytest", "--numprocesses=auto", "--maxprocesses=4", *sys.argv[1:]),
    ):
        run(programs / program, *arguments, cwd=CHECKOUT)


if __name__ == "__main__":
    main()
