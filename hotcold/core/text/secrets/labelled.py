"""Finds a value that a label makes secret: a label, a short stretch of syntax, and the value.

The surer the label and the firmer the stretch, the plainer the value may be. `DB_PASSWORD=` makes
a secret of a word; "token" a few words earlier makes one only of a random string.
"""

import re
from collections.abc import Iterator

from hotcold.core.text.secrets import Span, values
from hotcold.core.text.secrets.labels import FAINT, LIKELY, PASSWORD, SURE, Label
from hotcold.core.text.secrets.stretches import ASSIGNED, NEAR, SET, STATED, ties
from hotcold.core.text.secrets.values import Value

# What is said of a secret, in the place where one would stand.
_STATES = frozenset(
    """missing unset empty hidden masked encrypted hashed expired invalid valid wrong incorrect same
    unchanged changed rotated revoked generated random secret password token text varchar unknown
    number boolean bytes object todo include omit inherit write read""".split()
)
_VARIABLE = r"(?:[a-z]+_)*(?:pass(?:word|wd)?|pwd|secret|token|key)(?:_[a-z]+)*|[a-z]+(?:Pass|Pwd|Secret|Token|Key)[A-Za-z]*"
_MESSAGE = r"(?i)password|secret|token|\bkey\b|required|must|invalid"


def spans(text: str, labels: list[Label]) -> Iterator[Span]:
    done = 0
    for label in labels:
        if label.start < done:
            continue
        for tie, start in ties(text, label):
            value = values.read(text, start)
            if values.is_masked(value.text):
                break
            if _is_secret(text, label, tie, value):
                start, done = values.span(text, value)
                yield start, done
                break


def _is_secret(text: str, label: Label, tie: int, value: Value) -> bool:
    """Tell `password=hunter2` from `password = form.password` and `the token is expired`."""
    said = value.text
    if len(said) < 4 or (said.isalpha() and said.islower() and tie < ASSIGNED and not value.quote):
        return False
    if said.lower() in _STATES or values.is_harmless(value):
        return False
    if values.is_generated(said):
        return _makes_a_key(text, label, tie, said)
    if label.strength == FAINT or tie == NEAR or (tie < STATED and re.match(r"\w+=.", said)):
        return False
    if label.strength == LIKELY:
        if tie == SET and label.is_variable and label.name.endswith(("TOKEN", "PASS")):
            return not said.isdigit() and " " not in said
        name = label.name.lower()
        if values.is_mixed(said) and (
            (tie == SET and name.endswith("token"))
            or (tie >= ASSIGNED and name in ("pw", "pwd"))
            or (tie >= ASSIGNED and name == "token" and value.is_literal and said.isalnum())
        ):
            return len(said) >= 6
        shortest = 8 if tie >= ASSIGNED and not label.name.endswith("KEY") else 12
        return len(said) >= shortest and values.is_jumbled(said) and not values.is_phrase(said)
    if tie >= ASSIGNED:
        return _is_assigned(text, label, tie, value)
    if label.strength == SURE:
        return len(said) >= 8 and values.is_jumbled(said) and not values.is_phrase(said)
    if tie == STATED and value.is_literal:
        return " " not in said and said.isascii()
    if said.isdigit():
        return len(said) >= 6 and (tie == STATED or not label.name.isascii())
    is_firm = tie == STATED or value.is_literal
    return len(said) >= 6 and (values.is_mixed(said) if is_firm else values.is_jumbled(said))


def _makes_a_key(text: str, label: Label, tie: int, said: str) -> bool:
    """Whether a random string is a secret, and not a commit, a digest or an entry of a cache."""
    if tie == NEAR:
        return not (values.is_identifier(said) or said.islower() or said.isupper())
    if label.strength > FAINT:
        is_firm = tie >= STATED or label.strength >= SURE
        return is_firm or len(said) >= 20 or not values.is_identifier(said)
    is_parameter = label.name.isupper() or text[label.start - 1 : label.start] in ("?", "&")
    if tie >= ASSIGNED and is_parameter:
        return len(said) >= 12
    return (
        len(said) >= 16 and not values.is_identifier(said) and not re.search(r"[:({]|/.*\.", said)
    )


def _is_assigned(text: str, label: Label, tie: int, value: Value) -> bool:
    """Whether what a sure label is given is the secret itself, though it is not random."""
    said, is_password = value.text, label.strength == PASSWORD
    if not label.is_variable and re.fullmatch(_VARIABLE, said):
        return False
    if " " in said or not said.isascii():
        is_message = re.search(_MESSAGE, said) or not re.search("[!-~]{4}", said)
        return is_password and value.is_literal and not is_message
    if value.is_literal or tie == SET:
        if is_password or (label.is_variable and not said.isdigit()):
            return True
        return values.is_mixed(said) or (value.is_literal and len(said) >= 8)
    if re.fullmatch(r"[A-Za-z]+(?:[-_/'][A-Za-z]+){0,2}\??", said):
        # In `DB_PASSWORD: word`, alone on its line, the word is no variable and starts no sentence.
        ends_line = text[value.end : value.end + 1] in ("", "\n", "\r")
        return label.is_variable and ends_line and " =" not in text[label.end : value.start]
    return is_password or (len(said) >= 8 and values.is_mixed(said)) or len(said) >= 24
