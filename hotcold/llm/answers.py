"""The shapes that a model must answer in. Each has its instructions in `resources/llm`."""

import json
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from hotcold import bundled
from hotcold.errors import BadReplyError
from hotcold.llm.chat import Question, Reply


class _Part(BaseModel):
    # Providers' strict modes want this in the schema. A stray field in a reply does no harm.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class Claim(_Part):
    quote: str
    text: str


class Note(Claim):
    memory_type: Literal["project", "decision", "preference", "pattern", "bugfix", "reference"]
    lesson: str
    aliases: list[str]


class Shape(_Part):
    purpose: ClassVar[str]
    most_tokens: ClassVar[int] = 2000

    @classmethod
    def question(cls, text: str) -> Question:
        schema = cls.model_json_schema()
        instructions = bundled.resource(f"llm/{cls.__name__.lower()}.md")
        # Not every provider enforces a schema, so it is also spelt out.
        frame = bundled.resource("llm/frame.md").format(
            task=instructions, schema=json.dumps(schema)
        )
        return Question(frame, text, schema, cls.most_tokens)

    @classmethod
    def read(cls, reply: Reply) -> Self:
        if reply.cut_off:
            raise BadReplyError(f"The model's answer was cut off at {cls.most_tokens:,} tokens.")
        # Models wrap JSON in a code fence, or think aloud first.
        said = reply.text.rpartition("</think>")[2]
        try:
            return cls.model_validate_json(said[said.find("{") : said.rfind("}") + 1])
        except ValidationError:
            raise BadReplyError("The model's answer was malformed.") from None


class Extraction(Shape):
    purpose = "extraction"

    summary: Claim
    notes: list[Note]


class Rules(Shape):
    purpose = "reflection"

    rules: list[Claim]


class Digest(Shape):
    purpose = "reflection"

    points: list[Claim]


class Rewrites(Shape):
    purpose = "rewriting"
    most_tokens = 500

    queries: list[str]
