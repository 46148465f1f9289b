"""Picks out what identifies a failure, and says whether a note is about the same one."""

import re

from hotcold.store.search import Statistics
from hotcold.terms import content_terms

_TELLING = (
    r"(?i)error|exception|fail|fatal|panic|cannot|can't|could not|unable|denied|refused|not found"
    r"|no such|missing|invalid|undefined|unknown|timed? ?out|already|\bE[A-Z]{4,}\b|错误|失败"
)
_CEREMONY = (
    r"(?i)exit code|traceback \(most|file \"|at \S+ \(|[=_-]{3}|make(\[\d+\])?: \*\*\*|raise \w"
    r"|npm (err!|error) a complete log|\d+ (failed|errors?)\b|warning\b"
)
# The command never ran, or was stopped: there is no fault to fix.
_NOT_A_FAULT = (
    r"(?i)interrupted by user|user (doesn't want|rejected|denied|declined)|requires? approval"
    r"|permission (to use|for this) .{0,200}denied|requested permissions|denied by|blocked by"
    r"|^exit code 1(30|37|43)\b|tool use was rejected|KeyboardInterrupt"
)
# Words that any error might have.
_GENERIC = content_terms(
    "error exception failed failure fatal cannot could unable found such file directory line "
    "command module named code exit npm err bash"
)
_LINES = 2


def telling_lines(output: str) -> list[str]:
    """The one or two lines of a command's output that say what went wrong."""
    if re.search(_NOT_A_FAULT, output[:500]):
        return []
    ends = output if len(output) < 8000 else f"{output[:4000]}\n{output[-4000:]}"
    plain = re.sub(r"\x1b\[[0-9;]*m", "", ends) if "\x1b" in ends else ends
    lines = [line.strip()[:300] for line in plain.splitlines() if line.strip()]
    lines = [line for line in lines if not re.match(_CEREMONY, line)]
    telling = [line for line in lines if re.search(_TELLING, line)] or lines[-1:]
    # Compilers put the cause first, and tracebacks put it last.
    return list(dict.fromkeys(telling[-1:] + telling[:1]))[:_LINES]


def same_error(line: str, note: str, statistics: Statistics) -> bool:
    """Whether a note has most of what is particular to an error, ignoring paths and numbers."""
    theirs = content_terms(note[:5000])
    bare = re.sub(r"[\w.~-]*(?:/[\w.@-]+)*/(?=[\w.-])|:\d+(:\d+)?:|\b0x\w+|\bline \d+", " ", line)
    # What an error quotes is its subject: "No module named 'yaml'" is not about 'redis'.
    quoted = content_terms(" ".join(re.findall(r"['\"`‘]([^'\"`’\s]{2,80})['\"`’]", bare)))
    ours = content_terms(bare) - _GENERIC
    shared = ours & theirs
    if not shared or (quoted and quoted.isdisjoint(theirs)):
        return False
    # A code such as ECONNREFUSED or TS2345 names the error by itself.
    codes = content_terms(" ".join(re.findall(r"\b(?:E[A-Z]{5,}|[A-Z]{1,4}\d{3,5})\b", bare)))
    rare_code = any(statistics.frequencies.get(code, 0) <= 10 for code in codes & theirs)
    return len(shared) >= 0.6 * len(ours) or (rare_code and len(shared) >= 2)
