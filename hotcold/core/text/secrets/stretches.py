"""The syntax that may stand between a label and its value, in code, settings, commands and prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hotcold.core.text.secrets import MASK, SHORT_MASK
from hotcold.core.text.secrets.labels import LIKELY, REACH, SURE, Label

# How firmly a stretch ties a value to its label. What is `ASSIGNED` may yet be a variable or a
# type; what is `SET` is data.
NEAR, BESIDE, STATED, ASSIGNED, SET = range(5)


class _Stretch(NamedTuple):
    """It is tried if one of its `cues` follows the label, and a sure label matches any `lead`."""

    tie: int
    cues: tuple[str, ...]
    pattern: str
    lead: str = ""


_S = r"[ \t]{0,60}+"
_Q = r"\\?[\"'`]"
_CLOSE = r"[\\\"'`*”」\])]{0,5}+"
_TYPE = rf"(?:\??:{_S}[&\w][\w.<>\[\]&'|? ]{{0,40}}?| (?:As )?[sS]tring|\[\d{{0,4}}\])"
_SIGN = r"(?:={2,3}|!==?|=>|:{1,2}=|[?+]=|\|\|=|<-|->|[=＝：→]|:(?![:?]))"
_ASIDE = r"(?: (?:for|of|to|on|in|at)(?: [\w.@'/-]{1,30}){1,4}?| ?\([\w -]{1,30}\))?"
_OTHER_FIELDS = (
    rf"(?:\"?(?i:type|description|sensitive|help)\"?{_S}[:=]{_S}"
    r"(?:\"[^\"\n]{0,80}\"|\w{1,20})[\s,]{1,60}+){0,3}"
)
_STRETCHES = (
    # PASSWORD=V, ${PASSWORD:-V}
    _Stretch(SET, ("=", ":-"), r"=(?![=>])|:-"),
    # password = V, "password": V, ["PASSWORD"] = V, **Password:** V, password: str = V
    _Stretch(ASSIGNED, tuple("=:＝：→-"), rf"{_CLOSE}{_S}{_SIGN}(?:\*\*(?= ))?{_S}"),
    _Stretch(ASSIGNED, ("=",), rf"{_TYPE}{_S}={_S}"),
    # name: PASSWORD, and then value: V, in any format
    _Stretch(
        SET,
        ("alue", "default", "Default", "fallback"),
        rf"{_CLOSE}(?:</\w{{1,12}}>|:)?[\s,{{]{{1,60}}+{_OTHER_FIELDS}<?(?:{_Q})?"
        rf"(?i:(?:parameter|default)?_?value|default|fallback)(?:{_Q})?{_S}(?:=>|[:=>]){_S}",
    ),
    # <password>V</password>, <key>Password</key><string>V</string>
    _Stretch(SET, ("</",), r"(?:\"?>|</key>\s{0,60}+<string>)(?:<!\[CDATA\[|(?=[^<\s]++</))"),
    # getenv("PASSWORD", V), put("password", V), env.PASSWORD || V
    _Stretch(SET, (",",), rf"{_Q},{_S}(?={_Q}[^\s\"']++{_Q}\))", r"\([\"'][A-Z\d_]+$"),
    _Stretch(BESIDE, (",",), rf"(?:{_Q})?,\s{{0,60}}+(?={_Q})"),
    _Stretch(
        ASSIGNED,
        ("||", "??", "?:", ") or", "] or", ").unwrap_or", ").orElse"),
        rf"{_CLOSE}{_S}(?:\|\||\?\?|\?:|or |\.(?:unwrap_or|orElse)\(){_S}(?={_Q})",
    ),
    # setPassword(V), checkPassword(user, V)
    _Stretch(SET, ("(",), rf"\((?={_Q})", r"(?:\.password|(?:\b|_)(?:[sS]et|[wW]ith)\w+)$"),
    _Stretch(BESIDE, ("(",), rf"\((?:{_Q}[\w.@-]{{1,40}}{_Q}, ?)?(?={_Q})"),
    # | password | V |, and a value on the next line
    _Stretch(BESIDE, ("|",), rf"{_CLOSE}{_S}\|{_S}"),
    _Stretch(
        BESIDE,
        (":\n", ":\r", ": ", "：", "=\n"),
        rf"{_CLOSE}{_ASIDE}(?: is)?{_S}[:：=]{_S}(?:[|>]-?)?\r?\n\s{{0,60}}+"
        r"(?:```\w{0,10}\s{1,9}+)?(?![\w-]{1,40}(?::\s|=\w))",
    ),
    # the password for staging is V, I set the password to V, 密码改成了V
    _Stretch(
        STATED,
        (" is", " was", " to", ":", " - ", "'s "),
        rf"{_CLOSE}{_ASIDE}(?:(?: is| was| has been)?(?: now| still| (?:set|changed|reset) to)"
        rf"| is| was| ist| to|:| -|(?<=')s):? {_S}(?:\*\*)?",
    ),
    _Stretch(
        STATED,
        tuple("是为為成は은는"),
        rf"{_CLOSE}{_S}[^\x00-\x7f，。]{{0,6}}?[是为為成は은는]了?[:：]?{_S}",
    ),
    # ENV PASSWORD V, --password V, set API_TOKEN --body V, my api key V, 密码V
    _Stretch(
        SET,
        (" ",),
        r"[ \t]++",
        r"(?:ENV|setenv|setx|#define|set -[gU]?x) \w+$|(?:^|\n)(?:requirepass|masterauth)$",
    ),
    _Stretch(SET, (" ",), r" ++(?=[\"']|(?!-)\S*[\d_-])", r"(?:^|\s)--[a-z-]+$"),
    _Stretch(
        BESIDE,
        ("",),
        rf"{_CLOSE}(?:[ \t]++|(?<![\x00-\x7f]))(?:(?:--(?:body|value|secret-string)|-b|<<<)[ =]|\\\n{_S})?",
    ),
)
# What may stand around a literal: SecretStr(V), b"V", ${PW:-V}, getenv("PW", V), env.PW || V.
_WRAPPER = (
    r"\$\{[\w.]{1,60}+:[-=]?(?!\?)|(?:[bruLN@]|u8)(?=\"|'[^']{4,}+')"
    rf"|[\w.:]{{1,40}}+[(\[]{_Q}\w{{1,60}}+{_Q}(?:, ?(?:default ?= ?)?|[)\]] (?:or|\|\||\?\?) )(?={_Q})"
    rf"|[\w.]{{1,60}}+ (?:\|\||\?\?) (?={_Q})"
    rf"|(?:new )?(?:Secret\w{{0,8}}|String|str|Some|\[\]byte|Buffer|bytes)(?:[:.]{{1,2}}(?:from|new|of))?\((?={_Q})"
    # A bracket or a continued line before it, and YAML's tags and anchors.
    r"|[(\[]\s{0,60}+(?=[\"'])|\\\r?\n[ \t]{0,60}+|(?:!!str|&\w{1,40}+) (?=\S)"
    r"|ConvertTo-SecureString (?:-String )?|(?:Bearer|Basic|Token|Bot|ApiKey) (?=[\w+/=.-]{12})"
)
# The value comes first: use V as the password, value="V" name="password".
_LEADING = (
    r"(?<!\S)(?P<said>)\S{6,100}+ (?:is|as) (?:the|my|our|your)(?: [\w-]{1,20}){0,2} $"
    r"|\bvalue\"? ?[:=] ?(?P<paired>)\"[^\"\n]{4,100}+\",? \"?(?:name|key)\"? ?[:=] ?\"$"
)
# To a shell `PASSWORD= ` is empty, and what follows is the next argument.
_LEFT_EMPTY = r"= ++(?:\\\s++(?![\"'])|(?=-|[\w.-]++[/=]))"
# A few words and no end of a sentence, and then a run that could be a key.
_FURTHER_ON = (
    r"(?:(?![.!?] |[\n。])[^/\\]){1,60}?(?<![\w+/=.@#-])(?=[\w+/-]{20,}+=*+(?!\.?[\w=/]|\.\.))"
)


def ties(text: str, label: Label) -> Iterator[tuple[int, int]]:
    """Each place where its value may start, after how firmly that is tied to it."""
    after = text[label.end : label.end + REACH]
    if label.is_variable and after.startswith("= ") and (empty := re.match(_LEFT_EMPTY, after)):
        yield BESIDE, label.end + empty.end()
        return
    before = text[max(0, label.start - 160) : label.start]
    for tie, cues, pattern, lead in _STRETCHES:
        if not any(cue in after for cue in cues):
            continue
        if lead and (label.strength < SURE or not re.search(lead, before[-12:] + label.name)):
            continue
        if found := re.compile(pattern).match(text, label.end, label.end + REACH):
            wrapper = re.compile(_WRAPPER).match(text, found.end(), found.end() + REACH)
            yield (SET if wrapper and tie == ASSIGNED else tie), (wrapper or found).end()
    if any(cue in before[-60:] for cue in (" as ", " is ", "name", "key")) and (
        found := re.search(_LEADING, before)
    ):
        yield BESIDE, label.start - len(before) + found.start(found.lastgroup or 0)
    found = re.match(_FURTHER_ON, after) if label.strength >= LIKELY else None
    if found and MASK not in found[0] and SHORT_MASK not in found[0]:
        yield NEAR, label.end + found.end()
