"""What a memory is, and the limits on it.

Records are named tuples because hooks import this module, and `dataclasses` is slow to import.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hotcold.core.errors import InputError
from hotcold.core.text import width

MEMORY_TYPES = (
    "project",
    "decision",
    "preference",
    "pattern",
    "bugfix",
    "reference",
    "episodic",
    "conversation",
)
# A note is a fact that stands by itself. Talk is a record of what was said and done.
NOTE_TYPES, TALK_TYPES = MEMORY_TYPES[:-2], MEMORY_TYPES[-2:]
SCOPES = ("project", "global", "agent")
MODES = ("precision", "balanced", "exploratory")
RATINGS = ("useful", "confirmed", "outdated", "wrong")
RELATIONS = ("relates_to", "depends_on", "supersedes", "refines", "contradicts", "elaborates")
# A shared note is absent while its file, as it was, is not in the checkout.
STATUSES = ("active", "superseded", "candidate", "rejected", "absent")
PROJECT_MODES = ("on", "no-capture", "off")
# The host whose terms the others' events are restated in.
CLAUDE_CODE = "claude-code"
# The project of a chat host, which has no folder to go by. Each user has their own.
CHAT_PROJECT = "chat"
# The sources of sections of a project's documents. Hosts put the second kind in context themselves.
DOCUMENT, HOST_LOADED_DOCUMENT = SECTIONS = "document", "instructions"
# The tag of an indexed skill, agent or command.
INSTALLED = "installed"
# The source of a commit's message, and the name that the history has among the documents read.
COMMIT, HISTORY = "commit", ".git"
# The source of what a model wrote, until someone approves it.
MODEL = "model"
# The sources of a note that was read from `.hotcold/notes/`, before and after the user approves it.
REPOSITORY, APPROVED = "repository", "repository-approved"
# Flags on a captured rule of which the user has yet to be told, and on rules that an earlier
# release put in effect by default.
UNTOLD, GLOBAL_UNASKED, RULE_FROM_BACKFILL = "untold", "global unasked", "from backfill"
GUARD_UNTOLD = "guard untold"
# How a guard's reason begins. Some hosts hand it to the model in the user's name.
STOPPED = "hotcold: Stopped"
# Ledger kinds. Showings earn nothing; evidence earns what the policy says.
SHOWINGS = ("injected", "offered", "listed", "typed", "saved")
EVIDENCE = ("heeded", "cited", "useful", "fetched", "reused")
# The evidence that someone gave on purpose. Shared words are only a guess at a use.
SURE_USES = EVIDENCE[:-1]
# The author of a prompt that a program sent.
SCRIPT = "system"
# Sources that mean someone chose to save the text, as opposed to an import or a capture.
DELIBERATE_SOURCES = ("user", "assistant", "library")

MAX_CONTENT = 100_000
MAX_QUERY = 20_000
MAX_TAGS = 64
MAX_FILES = 200
MAX_LABEL = 1_000
MAX_PAGE = 1_000

IdLike = int | str


# The digest of a file that has gone, from a note that was confirmed nonetheless.
KNOWN_GONE = -1


class Anchor(NamedTuple):
    """A file that a note names, or a symbol in one. `digest` is of the lines that defined it."""

    path: str
    symbol: str = ""
    digest: int = 0


class Guard(NamedTuple):
    """A check of a rule. It has one of the first three fields."""

    command: str = ""
    edit: tuple[str, ...] = ()
    finish: tuple[str, ...] = ()
    adds: str = ""
    unless: str = ""
    needs_run: str = ""
    needs_edit: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Guard":
        return cls._make(type(blank)(values.get(name, blank)) for name, blank in GUARD_KEYS.items())

    def as_dict(self) -> dict[str, Any]:
        return {k: v if isinstance(v, str) else list(v) for k, v in self._asdict().items() if v}


# Each is blank text if it is an expression, and no paths otherwise.
GUARD_KEYS = Guard()._asdict()


class Run(NamedTuple):
    """A simple command. Its && chain began at the one numbered `since`.

    It `counts` as passed if the whole line does.
    """

    text: str
    since: int = 0
    counts: bool = True


class Act(NamedTuple):
    """An edit of a `path`, or a command line's `runs`. With neither, a turn begins."""

    path: str = ""
    runs: tuple[Run, ...] = ()
    passed: bool = False
    old: str = ""
    new: str = ""

    @property
    def begins_a_turn(self) -> bool:
        return not (self.path or self.runs)


class Memory(NamedTuple):
    """A note, a turn or an episode. Read its fields by name: releases add more.

    Times are Unix seconds; `project` is a folder, a git remote or a name. Where there are several
    users, `owner` saved it, and `pinned` is the reader's own pin.
    """

    content: str
    id: int = 0
    uid: str = ""
    memory_type: str = "project"
    importance: int = 3
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    source: str = "library"
    author: str | None = None
    session: str | None = None
    ref: str | int | None = None
    created_at: float = 0.0
    updated_at: float = 0.0
    status: str = "active"
    pinned: bool = False
    trust: float = 1.0
    verdict: str | None = None
    repeats: int = 0
    scope_id: int = 0
    scope: str = "project"
    project: str | None = None
    agent: str | None = None
    owner: str = ""
    # The code that it named when it was saved.
    anchors: tuple[Anchor, ...] = ()
    at_commit: str = ""
    on_branch: str = ""
    # Its file's name under `.hotcold/notes/`, and a checksum of the version that it stands for.
    shared_as: str = ""
    shared_version: int = 0
    guard: Guard | None = None

    @property
    def label(self) -> str:
        """The id as people and models write it, such as `m42`."""
        return f"m{self.id}"

    @property
    def is_talk(self) -> bool:
        """Whether it is a turn or an episode, and not a note."""
        return self.memory_type in TALK_TYPES

    @property
    def fit_to_inject(self) -> bool:
        """Whether it may be put in context unasked."""
        held_back = self.source in (HOST_LOADED_DOCUMENT, COMMIT, MODEL) and not self.pinned
        is_sound = self.status == "active" and not self.discredited
        return is_sound and not (held_back or self.is_unapproved)

    @property
    def is_section(self) -> bool:
        """Whether it was read from one of the project's documents, or from a skill."""
        return self.source in SECTIONS

    @property
    def is_the_repositorys(self) -> bool:
        return self.source in (REPOSITORY, APPROVED)

    @property
    def is_unapproved(self) -> bool:
        """Whether it is a note of the repository's that the user has not approved."""
        return self.source == REPOSITORY

    @property
    def is_for_paths(self) -> bool:
        """Whether it is a rule that arrives with certain files, and not at the start."""
        patterns = [path for path in self.files if "*" in path]
        return self.memory_type == "preference" and 0 < len(patterns) == len(self.files)

    def binds_another(self, user: str) -> bool:
        """Whether it is a rule that someone else set for themselves."""
        return self.memory_type == "preference" and self.owner != user

    @property
    def discredited(self) -> bool:
        """Whether it was last rated outdated or wrong."""
        return self.verdict in ("outdated", "wrong")


class Line(NamedTuple):
    """One line of injected text. An entry has a `reason` to be there, and the frame has none.

    `quotes` are the uids of any other records that it tells of.
    """

    text: str
    memory: Memory | None = None
    reason: str = ""
    quotes: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return width(self.text) + 1


class Clock(NamedTuple):
    """A scope's own time, which passes only with work. `volume` is its decayed count of uses."""

    sessions: int = 0
    work_days: float = 0.0
    worked_at: float = 0.0
    volume: float = 0.0


class Usage(NamedTuple):
    """A memory's ledger, rolled up. Ticks count the sessions of its scope's clock.

    `fast`, `medium` and `slow` are decayed use counts as of `last_tick`. `grace` is `trial` or
    `promoted`. `hold` is how many more uses a demoted memory needs before it may return.
    """

    uses: float = 0.0
    fast: float = 0.0
    medium: float = 0.0
    slow: float = 0.0
    first_tick: int = 0
    last_tick: int = 0
    last_work_day: float = 0.0
    last_used_at: float = 0.0
    found_cold: bool = False
    showings: int = 0
    ignored: int = 0
    grace: str | None = None
    grace_tick: int = 0
    hold: float = 0.0


def parse_id(value: object, prefix: str = "m") -> int:
    """Accept `42`, `"42"`, `"m42"` and `"[m42]"`."""
    found = re.fullmatch(rf"\[?{prefix}?([0-9]{{1,12}})\]?", str(value).strip().lower())
    if not found:
        raise InputError(f"{quoted(value)} is not an id. Ids look like {prefix}42.")
    return int(found[1])


def choice(name: str, value: object, options: Sequence[str]) -> str:
    """Return the option that a value spells, in any letter case."""
    spelt = str(value).strip().lower()
    for option in (spelt, spelt.replace("-", "_").replace(" ", "_")):
        if option in options:
            return option
    raise InputError(f"{name} must be one of {', '.join(options)}; got {quoted(value)}.")


def whole_number(name: str, value: object, lowest: int, highest: int) -> int:
    found = re.fullmatch(r"([0-9]{1,15})(?:\.0*)?", str(value).strip())
    if not found or not lowest <= int(found[1]) <= highest:
        raise InputError(
            f"{name} must be a whole number from {lowest} to {highest:,}; got {quoted(value)}."
        )
    return int(found[1])


def user_name(value: str) -> str:
    """In lower case, so that Ada on one machine is ada on another."""
    name = within("user", " ".join(value.split()).lower(), 100)
    if not name or not name.isprintable():
        raise InputError("A user is named by a line of text.")
    return name


def within(name: str, text: str, limit: int) -> str:
    if len(text) > limit:
        raise InputError(f"{name} has {len(text):,} characters; the limit is {limit:,}.")
    return text


def quoted(value: object) -> str:
    """A rejected value, short and escaped, for an error message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:59] + "…"
