"""The steps by which work goes out, so that a note about one can arrive before it is taken.

A tool hook's context is seen only after its call, so a command brings the notes on what follows it.
"""

import re
from typing import NamedTuple

from hotcold.history.commands import shell


class Milestone(NamedTuple):
    """`named` finds it in prose, `terms` in the index, and `follows` matches an earlier command."""

    named: str
    terms: tuple[str, ...]
    follows: str


_GIT = r"\bgit (?:-C \S+ )?"
MILESTONES = {
    "a commit": Milestone(
        r"commit(?:s|ting)?\b|提交", ("commit", "提交"), rf"{_GIT}(?:add|status|diff)\b"
    ),
    "a push": Milestone(r"push(?:es|ing)?\b|推送", ("push", "推送"), rf"{_GIT}(?:add|commit)\b"),
    "a pull request": Milestone(
        r"[pm]rs?\b|(?:pull|merge)[ -]requests?\b",
        ("pr", "mr", "pull", "merg"),
        rf"{_GIT}(?:add|commit|push)\b",
    ),
    "a merge": Milestone(
        r"merg(?:e|es|ing)\b|合并", ("merg", "合并"), r"\bgh pr (?:create|checks)\b"
    ),
    "a release": Milestone(
        r"(?:releas(?:e|es|ing)|publish(?:ing)?)\b|发布",
        ("releas", "publish", "发布"),
        rf"{_GIT}tag\b|\b(?:npm|pnpm|yarn|changeset|poetry|uv) version\b",
    ),
    "a deployment": Milestone(
        r"deploy(?:s|ing|ments?)?\b|部署",
        ("deploi", "deploy", "部署"),
        r"\bdocker (?:build|push)\b",
    ),
    "the tests": Milestone(
        r"(?:run\w* (?:\w+ ){0,2}tests?|testing)\b|跑测试", ("test", "测试"), ""
    ),
}
_ASKS = r"(?:^|[.,;!\n]|\b(?:and|then|please|pls|now|let'?s|can you|could you|time to|ready to))\s*"
_MAKES = r"(?:(?:create|open|make|raise|submit|draft|cut|do|prepare)\b[\w -]{0,20}\b)?"
# The same verbs, said of what a program does.
_OTHER_SENSE = (
    r"\b(?:commit|push|merg|releas|publish)\w{0,3} (?:(?:the|an?|each|its) )?"
    r"(?:transaction|notification|event|offset|lock|sort)s?\b"
    r"|(?:\b(?:it|(?:the|an?) \w{1,30})|`) (?:commit|push|merg|releas|publish|deploy)e?s\b"
    r"(?= (?:the|an?|its|to)\b|[.,;]|$)"
)
_DIRECTS = r"(?:^|[.;:,] )(?:we )?(?:always|never|use|run|do not|don't|only)\b|用|必须|不要"
_HOW = r" (?:with|via|using|by|from|to|only|messages?|titles?|descriptions?)\b"


def asked_for(prompt: str) -> list[str]:
    """Those that a prompt asks to be taken, rather than only speaks of."""
    start = prompt[:300].lower()
    return [
        name
        for name, milestone in MILESTONES.items()
        if any(term[:4] in start for term in milestone.terms)
        and re.search(
            rf"(?:{_ASKS}{_MAKES}|[^\x00-\x7f])(?:{milestone.named})|^{_MAKES}(?:{milestone.named})",
            start,
        )
    ]


def ahead_of(command: str) -> list[str]:
    if not any(cue in command for cue in ("git ", "gh ", " version", "docker ")):
        return []
    steps = [shell.variables(step.text)[1] for step in shell.steps(command)]
    return [
        name
        for name, milestone in MILESTONES.items()
        if milestone.follows and any(re.search(milestone.follows, step[:60]) for step in steps)
    ]


def governs(note: str, name: str) -> bool:
    """Whether a note says what to do before it, or which command to take it with."""
    named = rf"(?:\b|(?<=[^\x00-\x7f]))(?:{MILESTONES[name].named})"
    before = (
        rf"\b(?:before|prior to|ahead of|when(?:ever)?)\b[^.,;]{{0,40}}{named}|{named}.{{0,4}}前"
    )
    parts = note[:1000].lower().split("`")
    # A name in code, such as `Tx::commit`, is not the step. A command may be.
    prose = re.sub(_OTHER_SENSE, "", "`".join(parts[::2]))
    commands = [code for code in parts[1::2] if re.match(r"[a-z][\w-]* [\w-]|\.?\w*/\w", code)]
    if re.search(before, prose) or any(re.search(rf"[ /]{named}", code) for code in commands):
        return True
    if not (parts[1:] and re.search(named, prose)):
        return False
    return bool(commands or re.search(rf"{_DIRECTS}|(?:^|\. |\bto ){named}(?:{_HOW}|[,:])", prose))
