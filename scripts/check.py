"""Run every check: ruff, mypy, import-linter and pytest. Arguments go to pytest."""

import shutil
import sys

from environment import CHECKOUT, MCPB, prepare, run

CLIENTS = (
    "@anthropic-ai/claude-code@2.1.358",
    MCPB,
    # What `@modelcontextprotocol/inspector --cli` runs, without the web interface.
    "@modelcontextprotocol/inspector-cli@1.0.5",
)


def main() -> None:
    programs = prepare(CHECKOUT / ".venv", "--editable", ".[dev,semantic,llm,postgres]")
    if npm := shutil.which("npm"):
        run(npm, "install", "--silent", "--no-audit", "--prefix", CHECKOUT / ".client", *CLIENTS)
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
