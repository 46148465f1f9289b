"""What `learn` shows: the rules that history broke, and then what the user said most."""

import json
import shlex
import time
import zlib

from hotcold.core import paths, text
from hotcold.guards import proposals, trial, wording
from hotcold.guards.proposals import Proposal
from hotcold.history import backfill, learn, sources
from hotcold.workspace import Workspace

# Well within the time that hosts give a tool.
_READING_SECONDS = 20
_PROPOSALS, _OTHER_RULES = 8, 20


def proposed(proposal: Proposal) -> list[str]:
    rule, guard, tried = proposal
    return [
        f'"{text.one_line(rule.words)}" ({rule.place})',
        f"   A guard could stop {wording.described(guard)}.",
        f"   {trial.described(guard, tried, 1)}",
    ]


def command(proposal: Proposal) -> str:
    """Saying a note again gives it the guard."""
    rule, guard = proposal.rule, json.dumps(proposal.guard.as_dict(), ensure_ascii=False)
    if rule.note and rule.note.status == "active":
        return shlex.join(["hotcold", "guard", "set", rule.note.label, guard])
    return shlex.join(["hotcold", "remember", "--guard", guard, "--", text.one_line(rule.words)])


def next_step(ws: Workspace) -> str:
    """For the assistant, a page at a time."""
    # A token's holder is elsewhere, and this machine's transcripts are not theirs.
    found = [] if ws.viewer.by_token else sources.of_hosts()
    until = time.monotonic() + _READING_SECONDS
    for done, (_, passed_over) in enumerate(backfill.learn(ws, found, only_project=False), 1):
        if not passed_over and time.monotonic() > until and done < len(found):
            return f"Read {done:,} of {len(found):,} transcripts so far. Call this again to go on."
    page, left = learn.hand_over(ws)
    name, parts = text.one_line(ws.project.name), _standing_rules(ws)
    if page:
        said = learn.described(page)
        parts.append(paths.resource("learning.md").format(project=name, page=said, left=left))
    return "\n\n".join(parts) or f"There is nothing more to go through in {name}.{_elsewhere(ws)}"


def _standing_rules(ws: Workspace) -> list[str]:
    """Each is given once."""
    key = f"rules proposed:{ws.home.database}:{ws.user}:{ws.project_id()}"
    given = set(ws.home.state.get(key) or ())
    broken, others = proposals.find(ws)
    broken = [each for each in broken if _mark(each.rule) not in given][:_PROPOSALS]
    others = [rule for rule in others if _mark(rule) not in given][:_OTHER_RULES]
    if not (rules := [*(each.rule for each in broken), *others]):
        return []
    ws.home.state.set(key, [*given, *map(_mark, rules)])
    lines = [
        line
        for each in broken
        for line in (
            *proposed(each),
            f"   guard: {text.one_line(json.dumps(each.guard.as_dict()))}",
        )
    ]
    lines += [f'"{text.one_line(rule.words)}" ({rule.place})' for rule in others]
    return [paths.resource("guards/learning.md").format(rules="\n".join(lines))]


def _mark(rule: proposals.Rule) -> int:
    return zlib.crc32(rule.words.encode(errors="replace"))


def _elsewhere(ws: Workspace) -> str:
    others = [
        f"{text.one_line(scope.address)} ({number})"
        for scope in ws.store.scopes.projects()[:10]
        if scope.id != ws.project_id() and (there := ws.in_scope(scope.id)).mode != "off"
        if (number := len(learn.themes(there)))
    ]
    return f" Other projects have more; pass one as project: {', '.join(others)}." if others else ""
