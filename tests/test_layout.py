"""What import-linter cannot see."""

import ast

from tests.support import CHECKOUT

PACKAGE = CHECKOUT / "hotcold"


def test_no_adapter_reaches_the_store_through_a_workspace():
    adapters = ("cli", "web")
    files = [PACKAGE / "api.py", *(f for name in adapters for f in (PACKAGE / name).rglob("*.py"))]
    reaching = [
        f"{file.relative_to(PACKAGE)}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr == "store"
    ]
    assert len(files) > len(adapters) and reaching == []
