"""How a host should start hotcold: absolute paths, since its PATH and folder are unknown."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from hotcold.errors import InputError
from hotcold.service.home import locate

# What decides where hotcold's files are. A host's environment may not have them.
_LOCATIONS = ("HF_HOME", "HF_HUB_CACHE")


class Launch(NamedTuple):
    server: str
    hook: str
    env: dict[str, str]

    @property
    def hook_command(self) -> str:
        """For a POSIX shell, which Claude Code uses on Windows too."""
        windows = re.match(r"[A-Za-z]:\\", self.hook)
        program = shlex.quote(self.hook.replace("\\", "/") if windows else self.hook)
        home = self.env.get("HOTCOLD_HOME")
        return f"HOTCOLD_HOME={shlex.quote(home)} {program}" if home else program


def current() -> Launch:
    env = {name: os.path.abspath(os.environ[name]) for name in _LOCATIONS if os.environ.get(name)}
    if locate() != locate("~/.hotcold"):
        env["HOTCOLD_HOME"] = locate()
    return Launch(_program("hotcold"), _program("hotcold-hook"), env)


def hook_program(command: object) -> str | None:
    """The path of hotcold's hook in a hook command, if it is one of ours."""
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    program = next((word for word in words if not re.match(r"\w+=", word)), "")
    return program if re.search(r"(^|/)hotcold-hook(\.exe)?$", program, re.IGNORECASE) else None


def _program(name: str) -> str:
    folders = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).resolve().parent)]
    if not (found := shutil.which(name, path=os.pathsep.join(folders))):
        raise InputError(f"{name} is not in {folders[0]}. Install hotcold with pip, pipx or uv.")
    return os.path.abspath(found)
