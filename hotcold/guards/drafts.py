"""Drafts guards from the plainest rules. History tests each draft, and the user decides."""

import re
from collections.abc import Iterator

from hotcold.core.model import Guard

# What a denial names, up to the end of its clause. One that goes on is only for some cases.
_DENIED = (
    r"(?i)(?:\b(?:never|not|don['’]?t|no|avoid|instead of|rather than)\b|不要|禁止|别)[* ]*"
    r"(?:ever )?(?P<verb>us(?:e|ing)|run(?:ning)?|call|edit|modify|change|touch|使?用|运行)? ?"
    r"(?P<named>(?:`[^`\n]{1,80}`(?:,? or |,? and |, |/)?)+|[\w./*-]+(?: [\w./*-]+){0,3}?)"
    r"(?: (?:directly|here|manually|by hand|commands?|files?|in this \w+))?"
    r"(?=[*\s]*(?:$|[.!](?:\s|$)|[,;:()，。—]| - )| because\b| instead\b)"
)
_BEFORE = (
    r"(?i)\b(?:run|use)\b[^`.]{0,20}`(?P<run>[^`\n]{1,80})`[^`.]{0,30}\bbefore\b(?P<step>[^.]{1,60})"
    r"|\bbefore\b(?P<first>[^.`]{1,60})\brun\b[^`.]{0,10}`(?P<then>[^`\n]{1,80})`"
)
_STEPS = {r"\bPRs?\b|pull request": "gh pr create", "commit": "git commit", "push": "git push"}
# Of these a project uses one, so to name it is to rule the others out.
_ONE_OF = ("npm", "pnpm", "yarn", "bun")


def of(rule: str) -> Iterator[Guard]:
    if commands := forbidden(rule):
        yield Guard("|".join(_starting(command) for command in commands))
    for found in re.finditer(_DENIED, rule):
        if (found["verb"] or "").lower() in ("edit", "modify", "change", "touch"):
            yield Guard(edit=tuple(_named(found["named"])))
        elif branch := re.fullmatch(r"push (?:directly |straight )?to (\w+)", found["named"]):
            yield Guard(rf"git push\b.*[ :]{branch[1]}( |$)")
    for found in re.finditer(_BEFORE, rule):
        when, run = found["step"] or found["first"], found["run"] or found["then"]
        if steps := [step for words, step in _STEPS.items() if re.search(words, when)]:
            yield Guard("|".join(steps), needs_run=_starting(run.split(" && ")[-1]))


def forbidden(rule: str) -> list[str]:
    """What it rules out, which may or may not be the starts of commands."""
    denials = [
        found
        for found in re.finditer(_DENIED, rule)
        if (found["verb"] or "").lower() not in ("edit", "modify", "change", "touch")
    ]
    named = [name for found in denials for name in _named(found["named"])]
    words = set(re.findall(r"[\w-]+", rule.lower()))
    chosen = re.search(rf"(?i)(?:^|[.;] |always |we |only )use `?({'|'.join(_ONE_OF)})\b", rule)
    others = [name for name in _ONE_OF if name not in words] if chosen else []
    names = (part for name in named for part in re.split(r" or ", name))
    return [name for name in dict.fromkeys([*names, *others]) if not name.startswith("push ")]


def _named(words: str) -> list[str]:
    return re.findall(r"`([^`]+)`", words) or [re.sub(r"(?<=\w)[.*]+$", "", words)]


def _starting(command: str) -> str:
    plain = re.escape(command).replace("\\ ", " ").replace("\\-", "-")
    return re.sub(r"^(bun|pnpm|yarn) (?:run )?", r"\1 (run )?", plain) + "( |$)"
