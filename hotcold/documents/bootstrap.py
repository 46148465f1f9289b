"""Learns what a project already says about itself: its documents, its commits and its skills."""

import re
from collections import Counter
from typing import NamedTuple

from hotcold.core import text
from hotcold.core.model import DOCUMENT, Memory
from hotcold.documents import commits as history
from hotcold.documents import mirror, skills
from hotcold.notes import editing
from hotcold.workspace import Workspace

# Of the default block's 20 places and 6,000 characters, so that the user's own notes keep room.
_MAIN_SECTIONS, _MAIN_CHARS = 5, 3600
# What work in a project needs first, best first.
_MAIN_HEADINGS = (
    r"test|\bchecks?\b|测试|測試",
    r"build|develop|hacking|构建|开发|開發",
    r"architect|structure|layout|design|overview|about|introduction|how it works|架构|架構",
    r"convention|style|guideline|contribut|规范",
    r"install|set ?up|quick ?start|getting started|usage|\brun|安装|安裝|使用",
)


class Result(NamedTuple):
    """`counts` are of sections."""

    files: list[str]
    counts: Counter[str]
    problems: list[str]
    commits: Counter[str]
    skills: Counter[str]
    promoted: dict[str, str]

    @property
    def summary(self) -> str:
        lines = [f"Read {text.count(len(self.files), 'file')}; sections: {_said(self.counts)}."]
        if self.commits.total():
            lines.append(f"Commits that give a reason: {_said(self.commits)}.")
        if self.skills:
            lines.append(f"Skills, agents and commands: {_said(self.skills)}.")
        lines += [f"Promoted {label}: {title}" for label, title in self.promoted.items()]
        return "\n".join(map(text.one_line, [*lines, *self.problems]))


def run(
    ws: Workspace,
    *,
    promote: bool = False,
    with_skills: bool = False,
    with_history: bool = True,
    forgotten_too: bool = False,
) -> Result:
    files, counts, problems = mirror.learn(ws, forgotten_too=forgotten_too)
    scope_id, commits, installed = ws.project_id() or 0, Counter[str](), Counter[str]()
    if with_history:
        commits, more = history.learn(ws, scope_id, forgotten_too=forgotten_too)
        problems += more
    else:
        history.stop_following(ws, scope_id)
    if with_skills:
        installed, more = skills.learn(ws, forgotten_too=forgotten_too)
        problems += more
    main = _main_sections(ws, scope_id, files) if promote else []
    if promote and not main:
        problems.append("No main section was found to promote. `hotcold promote` takes any.")
    promoted = {editing.promote(ws, m.id).label: _title(m) for m in main}
    return Result(files, counts, problems, commits, installed, promoted)


def _main_sections(ws: Workspace, scope_id: int, files: list[str]) -> list[Memory]:
    """The README's opening, and a section on each need. One that was demoted stays cold."""
    paths = sorted(
        (path for path in files if path.count("/") <= 1),
        key=lambda path: (not path.lower().startswith("readme"), "/" in path),
    )
    of_each = (ws.store.memories.from_document(scope_id, path) for path in paths)
    fit = [
        memory
        for stored in of_each
        for memory in sorted(stored, key=lambda m: m.id)
        if memory.source == DOCUMENT and memory.fit_to_inject
    ]
    wanted = [[m for m in fit if re.fullmatch(r"(?i)readme[^/>]*(> [^>]*)?", _title(m))]]
    for heading in _MAIN_HEADINGS:
        wanted.append([m for m in fit if re.search(heading, _own_heading(m))])
    chosen, room = dict[int, Memory](), _MAIN_CHARS
    for some in wanted:
        best = next((m for m in some if m.id not in chosen and len(m.content) <= room), None)
        if best and len(chosen) < _MAIN_SECTIONS and not ws.store.ledger.usage(best.id).hold:
            chosen[best.id], room = best, room - len(best.content)
    return list(chosen.values())


def _title(section: Memory) -> str:
    return section.content.partition("\n")[0]


def _own_heading(section: Memory) -> str:
    """Under `docs/`, only a page's opening counts: its later sections are details."""
    path, *headings = _title(section).lower().split(" > ")
    return "" if "/" in path and headings[1:] else [path, *headings][-1]


def _said(counts: Counter[str]) -> str:
    return ", ".join(f"{number:,} {what}" for what, number in counts.items() if number) or "none"
