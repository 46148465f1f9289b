"""The shapes that a model must answer in. Each has its instructions in `resources/llm`."""

import json
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from hotcold.core import paths
from hotcold.core.errors import BadAnswerError
from hotcold.core.model import NOTE_TYPES
from hotcold.core.text import clip, one_line
from hotcold.core.text.redact import redact
from hotcold.providers.chat import Question, Reply


class _Part(BaseModel):
    # Providers' strict modes want this in the schema. A stray field in a reply does no harm.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class Claim(_Part):
    quote: str
    text: Annotated[str, AfterValidator(redact)]


class Note(Claim):
    memory_type: Literal["project", "decision", "preference", "pattern", "bugfix", "reference"]
    lesson: str
    aliases: list[str]

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, given: Any) -> Any:
        """Where the schema is not enforced, one slip must not cost the whole answer."""
        given = given if isinstance(given, dict) else {}
        texts = {name: str(given.get(name) or "") for name in ("quote", "text", "lesson")}
        kind, aliases = str(given.get("memory_type")).lower(), given.get("aliases")
        return texts | {
            "memory_type": kind if kind in NOTE_TYPES else "project",
            "aliases": list(map(str, aliases)) if isinstance(aliases, list) else [],
        }


class Shape(_Part):
    purpose: ClassVar[str]
    # A reasoning model's thoughts count too. Only what is used is paid for.
    most_tokens: ClassVar[int] = 8000

    @classmethod
    def question(cls, text: str) -> Question:
        schema = cls.model_json_schema()
        instructions = paths.resource(f"llm/{cls.__name__.lower()}.md")
        # Not every provider enforces a schema, so it is also spelt out.
        frame = paths.resource("llm/frame.md").format(task=instructions, schema=json.dumps(schema))
        return Question(frame, text, schema, cls.most_tokens)

    @classmethod
    def read(cls, reply: Reply) -> Self:
        if reply.refused:
            reason = clip(one_line(redact(reply.text)), 200)
            raise BadAnswerError(f"The model refused. {reason}".strip())
        if reply.cut_off:
            raise BadAnswerError("The model's answer was cut off at its limit of tokens.")
        # Models wrap JSON in a code fence, or think aloud first.
        said = reply.text.rpartition("</think>")[2]
        try:
            return cls.model_validate_json(said[said.find("{") : said.rfind("}") + 1])
        except ValidationError:
            raise BadAnswerError("The model's answer was malformed.") from None


class Extraction(Shape):
    purpose = "extraction"

    summary: Claim
    notes: list[Note]


class Rules(Shape):
    purpose = "reflection"

    claims: list[Claim]


class Digest(Shape):
    purpose = "reflection"

    claims: list[Claim]


class Rewrites(Shape):
    purpose = "rewriting"
    most_tokens = 4000

    queries: list[str]
