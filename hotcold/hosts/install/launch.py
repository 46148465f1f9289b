"""How a host should start hotcold: absolute paths, since its PATH and folder are unknown."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from hotcold.core.errors import InputError
from hotcold.core.model import CLAUDE_CODE
from hotcold.home import locate
from hotcold.hosts.installed import POWERSHELL_QUOTES
from hotcold.hosts.protocol import Command

# What decides where hotcold's files are. A host's environment may not have them.
_LOCATIONS = ("HF_HOME", "HF_HUB_CACHE")


class Launch(NamedTuple):
    server: str
    hook: str
    env: dict[str, str]

    @property
    def hook_command(self) -> str:
        """Claude Code's, for a POSIX shell."""
        program = shlex.quote(self._slashed(self.hook))
        home = self.env.get("HOTCOLD_HOME")
        return f"HOTCOLD_HOME={shlex.quote(home)} {program}" if home else program

    @property
    def windows(self) -> bool:
        return bool(re.match(r"[A-Za-z]:\\|\\\\", self.hook))

    def hook_for(self, host: str) -> Command:
        """The other hosts' shell is a POSIX one, or on Windows PowerShell."""
        words = [self._slashed(self.hook), *([] if host == CLAUDE_CODE else ["--host", host])]
        if home := self.env.get("HOTCOLD_HOME"):
            words += ["--home", self._slashed(home)]
        if host == CLAUDE_CODE:
            return Command(self.hook_command, words, self.windows)
        if not self.windows:
            return Command(shlex.join(words), words, False)
        # Left bare, it also runs in cmd. A quoted program needs &, or PowerShell just prints it.
        program, *arguments = map(_powershell_word, words)
        program = f"& {program}" if program.startswith("'") else program
        return Command(" ".join([program, *arguments]), words, True)

    def _slashed(self, path: str) -> str:
        return path.replace("\\", "/") if self.windows else path


def current() -> Launch:
    env = {name: os.path.abspath(os.environ[name]) for name in _LOCATIONS if os.environ.get(name)}
    if locate() != locate("~/.hotcold"):
        env["HOTCOLD_HOME"] = locate()
    return Launch(_program("hotcold"), _program("hotcold-hook"), env)


def _powershell_word(word: str) -> str:
    if re.fullmatch(r"[\w:/.-]+", word, re.ASCII):
        return word
    return "'" + re.sub(f"[{POWERSHELL_QUOTES}]", r"\g<0>\g<0>", word) + "'"


def _program(name: str) -> str:
    folders = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).resolve().parent)]
    if not (found := shutil.which(name, path=os.pathsep.join(folders))):
        raise InputError(f"{name} is not in {folders[0]}. Install hotcold with pip, pipx or uv.")
    return os.path.abspath(found)
