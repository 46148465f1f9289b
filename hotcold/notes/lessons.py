"""The learning log: errors and their lessons, those that recur, and skills drawn from them."""

import json
import re
from pathlib import Path

from hotcold.cold import clusters
from hotcold.core import fields, text
from hotcold.core.errors import InputError
from hotcold.core.filters import Filters
from hotcold.core.model import Memory
from hotcold.core.text.terms import content_terms
from hotcold.notes import remember
from hotcold.workspace import Workspace

TAG = "lesson"
_REVIEWED = 2000
_ALIKE = 0.35


def log(ws: Workspace, lesson: str | None, error: str | None = None) -> remember.Saved:
    """With an error it is a `bugfix`, which comes back when a command fails the same way."""
    if not (lesson or "").strip():
        raise InputError("Say what the lesson is.")
    content = f"{error.strip()}\nLesson: {lesson}" if error else str(lesson)
    return remember.remember(ws, content, memory_type="bugfix" if error else "pattern", tags=[TAG])


def occurrences(cluster: list[Memory]) -> int:
    return sum(1 + memory.repeats for memory in cluster)


def recurring(ws: Workspace, scope: str | None = None) -> list[list[Memory]]:
    """Groups of like lessons and fixes that have come up more than once, most frequent first."""
    filters = Filters(ws.scope_ids(scope), ("bugfix", "pattern"), statuses=("active", "candidate"))
    entries = [
        memory
        for memory in ws.store.memories.newest(filters, _REVIEWED)
        if (memory.memory_type == "bugfix" or TAG in memory.tags) and not memory.discredited
    ]
    near = clusters.similar(
        [sorted(content_terms(memory.content[:2000])) for memory in entries], _ALIKE
    )
    groups, taken = [], set[int]()
    for lead in sorted(range(len(entries)), key=lambda place: -len(near.get(place, ()))):
        if lead not in taken:
            members = [place for place in (lead, *near.get(lead, ())) if place not in taken]
            taken.update(members)
            groups.append([entries[place] for place in members])
    return sorted(
        (group for group in groups if occurrences(group) > 1), key=occurrences, reverse=True
    )


def draft_skill(ws: Workspace, ids: fields.Listish, name: str | None) -> str:
    """One id stands for the group that it is in."""
    # The limits are those of the Agent Skills format.
    name = name or ""
    if (
        not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)
        or len(name) > 64
        or re.search("claude|anthropic", name)
    ):
        raise InputError(
            "A skill's name has up to 64 lower-case letters, digits and single hyphens, "
            "without the words claude and anthropic."
        )
    lessons = [ws.require(number) for number in fields.ids("ids", ids)]
    if not lessons:
        raise InputError("Give the id of at least one lesson.")
    if len(lessons) == 1:
        lessons = next((group for group in recurring(ws) if lessons[0] in group), lessons)
    about = text.clip(text.one_line(lessons[0].content.partition("\n")[0]), 300)
    description = re.sub("[<>]", "", f"Lessons from earlier work. Use for cases like: {about}")
    steps = (f"- {text.indented(lesson.content)}" for lesson in lessons)
    quoted = json.dumps(description, ensure_ascii=False)
    header = f"---\nname: {json.dumps(name)}\ndescription: {quoted}\n---"
    return "\n".join([header, "", f"# {name.replace('-', ' ').capitalize()}", "", *steps, ""])


def write_skill(ws: Workspace, ids: fields.Listish, name: str, folder: Path) -> Path:
    draft, path = draft_skill(ws, ids, name), folder.expanduser() / name / "SKILL.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(draft)
    return path
