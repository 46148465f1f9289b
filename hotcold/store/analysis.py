"""What the search index keeps of a memory. Like the tokeniser's output, it is stored."""

import re
from typing import NamedTuple

from hotcold.core.model import Memory
from hotcold.core.text.terms import stem, tokenise

AUTHOR = "@"
# Bits of `Analysis.cues`, which only turns of conversation have.
HAS_QUESTION, ENDS_IN_QUESTION, NAMES_SOMETHING = 1, 2, 4

# Roles, not names: a query that says "user" is not asking who spoke.
_ROLES = ("user", "assistant", "human", "system", "claude")
_SPELLABLE = range(3, 25)
_TITLE_CHARS = 200
_PROPER_NOUN = r"(?<=[a-z] )(?<![Hh]ey )(?<![Hh]i )(?<![Tt]hanks )\"?[A-Z][a-z]"


class Analysis(NamedTuple):
    """`title` is how many of the terms come from a first line. `words` are spelt as written."""

    terms: list[str]
    words: set[str]
    title: int
    cues: int


def analyse(memory: Memory) -> Analysis:
    content = memory.content
    words, compounds = tokenise(" ".join((content, *memory.tags, *memory.files)))
    words += compounds
    named = memory.author and memory.author.lower() not in _ROLES
    names = tokenise(memory.author or "").words if named else []
    title = cues = 0
    if memory.memory_type == "conversation":
        cues += HAS_QUESTION * ("?" in content or "？" in content)
        cues += ENDS_IN_QUESTION * content.endswith(("?", "？"))
        cues += NAMES_SOMETHING if re.search(_PROPER_NOUN, content) else 0
    elif "\n" in content:
        title = len(tokenise(content[:_TITLE_CHARS].partition("\n")[0]).words)
    return Analysis(
        [*map(stem, words), *(AUTHOR + name for name in names)],
        {word for word in {*words, *names} if len(word) in _SPELLABLE and word.isalnum()},
        title,
        cues,
    )
