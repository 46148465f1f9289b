"""Argument types. Hosts sometimes send numbers and lists as strings, so these accept them.

The schemas say what a model should send; the service checks what it did send.
"""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from hotcold.core import fields, filters, model, paths
from hotcold.core.options import Option, spelt_out


def _none_if_blank(value: object) -> object:
    return None if isinstance(value, str) and value.strip() in ("", "null") else value


def _as_text(value: object) -> object:
    """Undo a host's reading of text such as `[1,2]` or `404` as JSON."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _loose(**schema: object) -> tuple[Any, ...]:
    return BeforeValidator(_none_if_blank), WithJsonSchema(dict(schema))


def about(description: str) -> Any:
    return Field(description=description)


def one_of(options: tuple[str, ...]) -> Any:
    return WithJsonSchema({"enum": list(options)})


# Never optional, but "" by default: the SDK reads the strings of any other type as JSON first.
Text = Annotated[str, BeforeValidator(_as_text)]
Switch = Annotated[bool | None, *_loose(type="boolean")]
Number = Annotated[int | None, *_loose(type="integer")]
Importance = Annotated[int | None, *_loose(type="integer", minimum=1, maximum=5)]
Id = Annotated[Any, WithJsonSchema({"type": "string"})]
MaybeId = Annotated[Any, *_loose(type="string")]
Strings = Annotated[Any, *_loose(type="array", items={"type": "string"})]
MemoryType = Annotated[Any, *_loose(enum=list(model.MEMORY_TYPES))]
Mode = Annotated[str | None, *_loose(enum=list(model.MODES))]
Rating = Annotated[str, WithJsonSchema({"enum": list(model.RATINGS)})]
Relation = Annotated[str | None, *_loose(enum=list(model.RELATIONS))]
Project = Annotated[Text, about("Name or folder; omit for the current one")]


Guard = Annotated[Any, *_loose(type="object")]


def _argument(name: str, option: Option) -> tuple[Any, Any]:
    if option.kind == "guard":
        return Annotated[Guard, about(paths.resource("guards/argument.md"))], None
    if option.kind == "text" and not option.choices:
        return Annotated[Text, about(option.about)], ""
    kinds = {"list": Strings, "paths": Strings, "number": Importance}
    kind = kinds.get(option.kind) or Annotated[Any, *_loose(enum=list(option.choices))]
    # A number's range is in its schema.
    return Annotated[
        kind, about(option.about)
    ] if option.about and kind != Importance else kind, None


with_filters = spelt_out(filters.OPTIONS, _argument)
with_fields = spelt_out(fields.OPTIONS, _argument)
