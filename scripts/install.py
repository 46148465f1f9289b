"""Install hotcold for this user, connect the hosts found, and run the round trip.

Arguments go to `hotcold install`. The clone is not needed afterwards.
"""

import os
import shutil
import sys
from pathlib import Path

from environment import prepare, run


def main() -> None:
    variable = "LOCALAPPDATA" if os.name == "nt" else "XDG_DATA_HOME"
    data = Path(os.environ.get(variable) or Path.home() / ".local" / "share")
    hotcold = prepare(data / "hotcold" / "venv", ".[semantic]") / "hotcold"
    run(hotcold, "install", *sys.argv[1:])
    if "--dry-run" not in sys.argv:
        folder = link(hotcold)
        run(hotcold, "doctor")
        if not shutil.which("hotcold"):
            print(f"\nTo type `hotcold` in a terminal, add {folder} to your PATH.")


def link(program: Path) -> Path:
    """Put the command where a user's commands usually are, unless that name is taken."""
    shortcut = Path.home() / ".local" / "bin" / program.name
    if os.name != "nt" and not os.path.lexists(shortcut):
        shortcut.parent.mkdir(parents=True, exist_ok=True)
        shortcut.symlink_to(program)
    return shortcut.parent if shortcut.resolve() == program.resolve() else program.parent


if __name__ == "__main__":
    main()
