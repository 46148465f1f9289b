"""Renders the templates. Every value is escaped, and nothing is ever marked safe."""

from typing import Any
from urllib.parse import urlencode

import jinja2

from hotcold import model, text, times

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
    clip=text.clip,
    counted=text.count,
    day=times.day,
    minute=times.minute,
    moment=lambda spelt: times.parse_time("time", spelt, 0),
    number="{:,}".format,
    percent=lambda share: "–" if share is None else f"{share:.0%}",
    score="{:.3f}".format,
    short="{:g}".format,
)


class Urls:
    """Makes addresses that stay in the chosen project, so that each tab can have its own."""

    def __init__(self, prefix: str, project: str | None) -> None:
        self.root, self.project = f"{prefix}/", project

    def __call__(self, path: str = "", /, **query: object) -> str:
        given = {name: value for name, value in {"project": self.project, **query}.items() if value}
        return self.root + path + (f"?{urlencode(given)}" if given else "")


def render(template: str, **values: Any) -> str:
    return text.well_formed(_ENVIRONMENT.get_template(f"{template}.html").render(values))
