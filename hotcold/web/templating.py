"""Renders the templates. Every value is escaped, and nothing is ever marked safe."""

from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2

from hotcold.cold import reading
from hotcold.core import model, text, times
from hotcold.guards import wording as guards
from hotcold.history import episodes
from hotcold.history.talk import excerpts
from hotcold.reports import conversations, rules
from hotcold.web import forms, wording

STATIC = Path(__file__).with_name("static")
_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("hotcold.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals["model"] = model
_ENVIRONMENT.filters.update(
    checks=guards.described,
    clip=text.clip,
    counted=text.count,
    control=wording.control,
    day=times.day,
    excerpt=wording.excerpt,
    files=episodes.count_files,
    for_people=reading.for_people,
    guard_fields=forms.guard_fields,
    message=wording.message,
    minute=times.minute,
    moment=lambda spelt: times.parse_time("time", spelt, 0),
    note=wording.note,
    number="{:,}".format,
    percent=lambda share: "–" if share is None else f"{share:.0%}",
    plain=lambda said, limit=220: excerpts.of(said, limit, {}),
    role=conversations.role,
    score="{:.3f}".format,
    seen=forms.seen,
    short="{:g}".format,
    talk=wording.talk,
    tally=rules.tally,
)


class Urls:
    """Makes addresses that stay in the chosen project, so that each tab can have its own."""

    def __init__(self, prefix: str, project: str | None) -> None:
        self.root, self.project = f"{prefix}/", project

    def __call__(self, path: str = "", /, **query: object) -> str:
        given = {name: value for name, value in {"project": self.project, **query}.items() if value}
        path, mark, part = path.partition("#")
        return self.root + path + (f"?{urlencode(given)}" if given else "") + mark + part


def render(template: str, **values: Any) -> str:
    return text.well_formed(_ENVIRONMENT.get_template(f"{template}.html").render(values))
