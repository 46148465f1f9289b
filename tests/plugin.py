"""Sets a scratch user up with the Claude Code plugin."""

from tests.npm import claude_command
from tests.support import CHECKOUT, HOTCOLD

PLUGIN = CHECKOUT / "resources" / "plugin"
PLUGIN_TOOLS = "mcp__plugin_hotcold_memory__"


def link_hotcold(home):
    """As scripts/install.py leaves it: one link, in a folder that is not on the host's PATH."""
    link = home / ".local" / "bin" / "hotcold"
    link.parent.mkdir(parents=True)
    link.symlink_to(HOTCOLD)
    return link


def install_plugin(home):
    claude_command(home, "plugin", "marketplace", "add", CHECKOUT)
    claude_command(home, "plugin", "install", "hotcold@hotcold")
