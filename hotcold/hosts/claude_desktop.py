"""Claude Desktop's chat, which has no hooks and no working folder."""

import sys

from hotcold.core.model import CHAT_PROJECT
from hotcold.hosts.protocol import Setup, application_data, folder

_FILE = "claude_desktop_config.json"


def setup() -> Setup:
    usual = application_data() / "Claude"
    places = [usual]
    if sys.platform == "win32":
        # The MSIX package sees a file of its own in place of the usual one, if it has one.
        packages = folder("LOCALAPPDATA", "~/AppData/Local") / "Packages"
        places[:0] = sorted(p / "LocalCache/Roaming/Claude" for p in packages.glob("Claude_*"))
    in_use = [p for p in places if (p / _FILE).exists()] or [p for p in places if p.is_dir()]
    place = next(iter(in_use), usual)
    return Setup(
        "Claude Desktop",
        place.is_dir(),
        place / _FILE,
        env={"HOTCOLD_PROJECT": CHAT_PROJECT},
        other_files=[other / _FILE for other in in_use[1:]],
    )
