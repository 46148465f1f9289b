"""Build the Claude Desktop bundle, and validate it. Needs Python 3.11 or later, and Node."""

import argparse
import json
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

from environment import CHECKOUT, MCPB, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "output",
        nargs="?",
        type=Path,
        default=CHECKOUT / "dist" / "hotcold.mcpb",
        help="the file to write (default: dist/hotcold.mcpb)",
    )
    output = parser.parse_args().output.absolute()
    if output.is_dir():
        parser.error(f"{output} is a folder; name the file to write")
    packer = mcpb()
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="hotcold-bundle-") as scratch:
        folder = Path(scratch, "hotcold")
        stage(folder)
        # It validates the manifest first, and packs nothing if that fails.
        run(*packer, "pack", folder, output)
    print(f"Open {output} with Claude Desktop to install it.")


def mcpb() -> list[str]:
    """The copy that check.py installs, or else the same version through npx."""
    if local := shutil.which("mcpb", path=CHECKOUT / ".client" / "node_modules" / ".bin"):
        return [local]
    if not (npx := shutil.which("npx")):
        sys.exit(f"The bundle is packed with {MCPB}. Install Node, and run this again.")
    return [npx, "--yes", MCPB]


def stage(folder: Path) -> None:
    """hotcold itself goes in the bundle, so that the host fetches only its dependencies."""
    for source, target, *unwanted in (
        ("resources/desktop", "."),
        ("hotcold", "hotcold"),
        ("policies", "hotcold/policies"),
        ("resources", "hotcold/resources", "desktop", "plugin"),
    ):
        ignore = shutil.ignore_patterns("__pycache__", *unwanted)
        shutil.copytree(CHECKOUT / source, folder / target, ignore=ignore)
    for licence in CHECKOUT.glob("LICENSE*"):
        shutil.copy(licence, folder)
    (folder / "pyproject.toml").write_text(requirements(), "utf-8")


def requirements() -> str:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    fields = {"name": "hotcold-desktop", "version": "0"}
    fields |= {name: project[name] for name in ("requires-python", "dependencies")}
    # JSON's strings and lists of strings are TOML too.
    lines = [f"{name} = {json.dumps(value)}" for name, value in fields.items()]
    return "\n".join(["[project]", *lines, "", "[tool.uv]", "package = false", ""])


if __name__ == "__main__":
    main()
