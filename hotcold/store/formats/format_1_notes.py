"""How the release of format 1 cut a note. The uids in stores come from it, so it is frozen."""

import re
from collections.abc import Iterator

import yaml

from hotcold.core.text.markdown import Section

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)


def sections(text: str) -> Iterator[Section]:
    title = ""
    if (block := _FRONT_MATTER.match(text)) and (front := _front_matter(block[1] or "")):
        title, text = str(front.get("title", "")).strip(), text[block.end() :]
    return (Section([title, *headings], body) for headings, body in _by_heading(text))


def _front_matter(block: str) -> dict[str, object]:
    try:
        found = yaml.load(block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        found = dict(re.findall(r"(?m)^[ \t]*(\w+):[ \t]+(.+)$", block))
    if not isinstance(found, dict):
        return {}
    nested = found.get("metadata")
    return {
        str(name).lower(): value
        for name, value in (found | (nested if isinstance(nested, dict) else {})).items()
        if all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))
    }


def _by_heading(body: str) -> Iterator[tuple[list[str], str]]:
    above: dict[int, str] = {}
    lines: list[str] = []
    fence = ""
    for line in body.split("\n"):
        if marks := re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line):
            closes = fence and marks[1].startswith(fence) and line.strip() == marks[1]
            fence = "" if closes else fence or marks[1]
        if fence or not (heading := re.match(r"(#{1,6})[ \t]+(\S.*)", line)):
            lines.append(line)
            continue
        section, depth, lines = "\n".join(lines).strip(), len(heading[1]), []
        # A heading with nothing under it may be the whole note.
        if section or depth <= max(above, default=0):
            yield list(above.values()), section
        above = {d: title for d, title in above.items() if d < depth} | {depth: heading[2].strip()}
    if (section := "\n".join(lines).strip()) or above:
        yield list(above.values()), section
