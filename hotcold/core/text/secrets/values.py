"""Reads a value, and tells a secret from a reference, a placeholder, a type or a word."""

import re
from typing import NamedTuple

from hotcold.core.text.secrets import MASK, SHORT_MASK, Span

# A value is judged by its start, so that a long one that is passed over costs little.
_JUDGED = 200
_QUOTE = r"\"\"\"|'''|\\?[\"'`]|[“‘「]"
_CLOSING = {"“": "”", "‘": "’", "「": "」"}
_BARE = r"(?!</|/>|\]\]>|\\[n\"]|(?<!\w)'|'(?!\w))[!#-_a-~]"
# The next field of a query or of a connection string.
_NEXT_FIELD = r"[;&,](?:[A-Za-z][a-z_.-]{0,30}(?: ?[A-Z][a-z]{1,12}){0,3}|[A-Z_]{3,30})=[^=\s]"
_PLACEHOLDER = (
    r"(?i)\$[{(].*|(?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+(?:[A-Z][a-z]+)*)|\$\d|\$env:.*|%\w+%|%[({].*|%[sqv]|[#@]?\{.*"
    r"|<.*|[*x.…•_?-]+|[\w-]{0,24}(?:\.\.\.|…|\*\*\*|xxxx)[\w*.-]{0,12}|your[_ -].*|.*[_-]here|\[[a-z _-]+\]"
    r"|none|null|nil|true|false|undefined|required|optional|str(?:ing)?|bool|int|redacted"
)
_REFERENCE = (
    r"(?i:os\.environ|process\.env|env|file|vault|ref|secrets?|ssm|keyring|keychain|arn|projects)[:/].*"
    r"|[a-z][a-z\d+]{1,20}://.*|ENC[\[(].*|!(?:secret|vault|env\w*|Ref|Sub|GetAtt)|__\w+__"
)
# Algorithms, encodings, versions, sizes, dates and addresses, which also mix letters and digits.
_TECHNICAL = (
    r"(?i)(?:bcrypt|scrypt|argon2|pbkdf2|sha-?\d|md5|base(?:32|64)|aes-?\d|oauth2|utf-?\d|rsa-?\d|ed25519"
    r"|[hre]s(?:256|384|512)|x\.?509|u?int\d)[a-z\d-]{0,12}|v?\d+(?:\.\d+)+[\w-]{0,8}|\d{4}-\d\d-\d\d[\dT:.Z+]*"
    r"|\d[\d,.+-]*-?(?:bits?|bytes?|char\w*|digits?|days?|hours?|min\w*|tokens|[kmg]b|ms|[smhdk])"
    r"|[a-z][\w.+-]*@[a-z-]+(?:\.[a-z]{2,})+"
)
_CODE = (
    r"[&*$@!(\[]{0,2}[A-Za-z_][\w.:?!>-]*[(\[<](?:[A-Za-z_.,&*$(\[]*|.*[)\]>](?:[.,;:)?!].*)?)"
    r"|[&*$@!]?[A-Za-z_]+(?:(?:[?!]?\.|::|->)[A-Za-z_]+)+!?|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[&*:][a-z_]+"
    r"|(?:self|this|cfg|conf\w*|settings|secrets|process|os|var|env|opts|args|req)\.[\w.]+!?"
)
# Its names may have digits enough to pass for random: base64.b64decode(x).
_CALL = r"[a-z_][a-z\d_]+(?:\.[a-z_]\w+)+\((?:[\w.]*(?:[,)(\[].*)?)"
_PATH = (
    r"(?:[~.]*|[A-Z]:)[/\\][\w./\\@-]*|[\w.-]+(?:/[a-z_][\w.-]*){2,}/?"
    r"|[\w./-]+\.(?:[jt]sx?|py|go|rs|rb|java|md|txt|json|ya?ml|toml|pem|key|p12|env|sh)(?::[\d:-]+)?"
)
_NAME = r"[-$@.]{0,2}[A-Za-z]+\d{0,2}(?:[-_.:/]+(?:[A-Za-z]+\d{0,2}|\d{1,8}[a-z]{0,2}))+"
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class Value(NamedTuple):
    """`text` is its start, if it is long."""

    text: str
    start: int
    quote: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_literal(self) -> bool:
        """Backticks set code, which may be anything."""
        return self.quote not in ("", "`")


def read(text: str, start: int) -> Value:
    quote = re.compile(_QUOTE).match(text, start)
    value = Value("", quote.end() if quote else start, quote[0] if quote else "")
    return value._replace(text=_contents(text, value, value.start + _JUDGED))


def span(text: str, value: Value) -> Span:
    """All of it, however long."""
    if len(value.text) < _JUDGED // 2:
        return value.start, value.end
    return value.start, value.start + len(_contents(text, value, len(text)))


def _contents(text: str, value: Value, end: int) -> str:
    if value.quote:
        closing = re.escape(_CLOSING.get(value.quote, value.quote))
        found = re.compile(rf"(?:(?!{closing})(?:\\.|.))*+").match(text, value.start, end)
        return found[0] if found else ""
    stop = f"(?!{_NEXT_FIELD})" if text[value.start - 1 : value.start] == "=" else ""
    found = re.compile(f"(?:{stop}{_BARE})*+").match(text, value.start, end)
    bare = found[0] if found else ""
    kept = bare.rstrip(".,;:)}]")
    if bare.startswith("...", len(kept)):
        return kept + "..."
    # A bracket that the value opened is its own.
    unclosed = sum(max(0, kept.count(a) - kept.count(b)) for a, b in ("()", "[]"))
    return bare[: len(kept) + unclosed].rstrip(".,;:}")


def is_masked(value: str) -> bool:
    return value.startswith((MASK[:-1], SHORT_MASK))


def is_placeholder(value: str) -> bool:
    """Whether it only stands where a secret would."""
    return not value or is_masked(value) or bool(re.fullmatch(_PLACEHOLDER, value))


def is_harmless(value: Value) -> bool:
    """Whether it stands for a secret, says where one is, or describes one."""
    text = value.text
    if is_placeholder(text) or re.fullmatch(_REFERENCE, text):
        return True
    if re.fullmatch(_CALL, text) and not value.is_literal:
        return True
    if is_generated(text):
        return False
    if re.fullmatch(_TECHNICAL, text) or re.fullmatch(_PATH, text):
        return True
    if _switches(text) >= 3 or not re.fullmatch(_CODE, text):
        return False
    # Quotes make a literal of what looks like code, unless it is the name of a variable.
    return not value.is_literal or text.isupper() or not is_mixed(text)


def is_mixed(value: str) -> bool:
    """Whether it is one run with both letters and digits, as most passwords are."""
    return (
        value.isascii()
        and " " not in value
        and any(map(str.isdigit, value))
        and any(map(str.isalpha, value))
    )


def is_jumbled(value: str) -> bool:
    """Whether it is mixed, and no name of words and numbers like `color-primary-500`."""
    return is_mixed(value) and (not re.fullmatch(_NAME, value) or is_generated(value))


def is_phrase(value: str) -> bool:
    """Whether it is several words run together, like `TestLogin2Factor`."""
    return len(re.findall(r"[A-Z]?[a-z]{3,}", value)) >= 3 and _in_words(value) > 0.8


def is_identifier(value: str) -> bool:
    """Whether it may be a commit, a digest or a row's id, which look as random as any key."""
    return bool(
        re.fullmatch(rf"{_UUID}|(?:sha\d+[:-]).*|[0-9a-f]+|(?-i:[0-7][0-9A-Z]{{25}})", value)
    )


def is_generated(value: str) -> bool:
    """Whether some part of it was drawn at random, and not made of words."""
    if len(value) < 10 or " " in value:
        return False
    if re.fullmatch(rf"{_UUID}|(?=.*\d)(?=.*[a-f])[0-9a-f]{{16,}}", value):
        return True
    runs = re.findall(r"[A-Za-z0-9+]{8,}", value)
    # Code has short words too, but seldom with digits or these signs among them.
    if (
        len(value) >= 12
        and re.search(r"[\d#%^+].", value)
        and re.search("[A-Z].*[a-z]|[a-z].*[A-Z]", value)
    ):
        runs.append(value)
    return _switches(value) >= 7 or any(
        _switches(run) >= 4 or (sum(map(str.isalpha, run)) >= 9 and _in_words(run) < 0.55)
        for run in runs
    )


def _in_words(value: str) -> float:
    """The share of its letters that are in words that could be said aloud."""
    words = re.findall(r"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{3,}(?![a-z])", value)
    sayable = (word for word in words if not re.search(r"(?i)^[^aeiouy]+$|[^aeiouy]{6}", word))
    return sum(map(len, sayable)) / max(1, sum(map(str.isalpha, value)))


def _switches(value: str) -> int:
    """How often a digit meets a letter."""
    return len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", value))
