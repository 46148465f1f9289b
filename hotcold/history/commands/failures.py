"""Reads a command's output: what the error was, and which note is about it."""

import re

from hotcold.core.model import STOPPED
from hotcold.core.text.terms import content_terms
from hotcold.history.commands.verdicts import plain
from hotcold.history.commands.verdicts import verdict as verdict

# How a captured fix starts, after its command.
FAILED_WITH = "` failed with: "

# A line that says what is wrong, and not only that something is.
_CAUSE = (
    r"(?i:cannot|can't|could not (?!compile)|unable to|denied|refused|not found|no such|missing"
    r"|invalid|undefined|unknown|unrecogni[sz]ed|timed out|already (?:in use|exists)|panic:|fatal:"
    r"|error ?(?:\[\w+\]|TS\d+))|\b(?!Invocation|CalledProcess|Assertion)[A-Z]\w+(?:Error|Exception)\b"
    r"|\bE(?!LIFECYCLE|RROR)[A-Z]{5,}\b|^\S+\.\w+:\d+:\d+:? \w|\.  Stop\.$"
)
_TROUBLE = r"(?i)error|exception|fail|fatal|expected|错误|失败|^\S+\.\w+:\d+: \w"
# A task runner's or a test runner's own report, which is the same whatever went wrong.
_BANNER = (
    r"(?i)\b(?:task|script|command|recipe|target|job|process|build|run|tests?|lifecycle|hook)s?\b"
    r".{0,120}\b(?:failed|failure|exited|finished with|terminated)"
    r"|\bfailed to run|exit(?:ed)?(?: with)? (?:code|status)|ELIFECYCLE|\*\*\*|could not compile"
    r"|^\W*(?:FAIL|FAILED|FAILURES?|ERRORS?)(?::?\s+\S+)?(?:\s+(?:\[.*\]|\(?[\d.]+m?s\)?))?\W*$"
    r"|\b\d+ (?:fail|error|issue|problem)|^(?:code|errno|path|location|workspace) |complete log"
    r"|unhandled error|aborting due|for more info"
)
_CEREMONY = (
    r"(?i)traceback \(most|file \"|at \S+ \(|[=_]{3}|raise \w|warn(?:ing)?\b|[$>•?] |ok\s|usage:"
    r"|(?:--- )?(?:pass|skip)|\(pass\)|✓|.*\d\d:\d\d\S* \W?(?:info|debug|warn)"
)
_FAILED_TEST = r"(?m)^[^\S\n]*+(?:--- FAIL: |FAILED \S+::|\(fail\) |[●✕×] |FAIL: |test (?=\S+ \.\.\. FAILED))([^\n\[(]+?)(?: - (.*)| \.\.\..*| ?[\[(].*)?$"
# What a runner puts before each line of a task's output.
_PREFIX = r"^(?:\[[\w:@/. -]{1,40}\] |[@\w/-]+:[\w:-]+: (?=\D)|@[\w/-]+ [\w:-]+: |npm (?:ERR!|error) |E {2,})+"
# The command never ran, or was stopped: there is no fault to fix.
_NOT_A_FAULT = (
    r"(?i)interrupted by user|user (doesn't want|rejected|denied|declined)|requires? approval"
    r"|permission (to use|for this) .{0,200}denied|requested permissions|denied by|blocked by"
    r"|^exit code 1(30|37|43)\b|tool use was rejected|KeyboardInterrupt|^<tool_use_error>"
    rf"|{STOPPED}"
)
# Trouble on the way to a server, which a retry gets past whatever was done meanwhile.
_TRANSIENT = (
    r"(?i)(?:operation|connect\w{0,3}|read|request|handshake|i/o) ?time(?:d )?out|connection reset"
    r"|ETIMEDOUT|ECONNRESET|EAI_AGAIN|temporar(?:y failure|ily unavailable)|resolve host|rate limit"
    r"|network (?:error|failure|timeout|is unreachable)|failed to download|too many requests"
    r"|service unavailable|bad gateway|gateway time"
)
# Words that any error might have.
_GENERIC = content_terms(
    "error exception failed failure fatal cannot could unable found such file directory line "
    "command module named code exit npm err bash"
)
_PLACES = r"\b(?:from|in) '[^' ]*/[^' ]*'|(?<!\S)\S+\.\w+(?::\d+)+:?|(?<!\S)\S+\.\w+\(\d+,\d+\):?|(?<![\w.~-])[\w.~-]*+(?:/[\w.@-]+)*/(?=[\w.-])|\b0x\w+|\bline \d+"
_NAMES = r"['\"`‘]([^'\"`’\s]{2,80})['\"`’]|\b([a-z]\w*[a-z](?:[A-Z]|_\w)\w*|Test[A-Z_]\w+)"
_LINES, _LINE_CHARS = 2, 200


def never_ran(output: str) -> bool:
    return bool(re.search(_NOT_A_FAULT, output[:500]))


def is_transient(error: str) -> bool:
    return bool(re.search(_TRANSIENT, error))


def telling_lines(output: str) -> list[str]:
    """The one or two lines of a command's output that say what went wrong."""
    if never_ran(output):
        return []
    lines = [
        re.sub(_PREFIX, "", line.strip()[:300]).strip()[:_LINE_CHARS]
        for line in plain(output).splitlines()
    ]
    lines = [line for line in lines if line and not re.match(_CEREMONY, line)]
    telling = [line for line in lines if re.search(_CAUSE, line)]
    if not telling:
        lines = [line for line in lines if not re.search(_BANNER, line)]
        telling = [line for line in lines if re.search(_TROUBLE, line)]
        # With nothing else printed, the one line is the error.
        telling = telling or (lines if len(lines) == 1 else [])
        # A failed assertion reads like many another, so its test's name is part of the error.
        if test := re.search(_FAILED_TEST, plain(output)):
            said = [line for line in telling if not re.match(_FAILED_TEST, line)]
            message = said[0] if said else (test[2] or "")[:_LINE_CHARS]
            return [f"{test[1][:100]}: {message}" if message else test[1][:100]]
    # Compilers put the cause first, and tracebacks put it last.
    return list(dict.fromkeys(telling[-1:] + telling[:1]))[:_LINES]


def file_of(line: str) -> str:
    """The name of the source file that an error points into."""
    found = re.search(r"(?<![\w.-])([\w.-]+\.\w+)[:(]\d", line)
    return found[1] if found else ""


def is_definite(line: str) -> bool:
    """Whether it is surely the error, and not just some line with that word in it."""
    return bool(re.search(_CAUSE, line) or re.search(r"(?i)test|assert", line))


def particulars(line: str) -> set[str]:
    """The terms that tell an error from others, wherever and whenever it happens."""
    return content_terms(_bare(line)) - _GENERIC


def same_error(line: str, other: str) -> bool:
    """Whether two lines of output tell of one error."""
    ours, theirs = content_terms(_bare(line)), content_terms(_bare(other))
    # Counts and times vary. A number of three digits is more likely a status.
    differing = {term for term in ours ^ theirs if not term.isdigit() or len(term) == 3}
    if re.match(r"(?i)test", line) and ours != theirs:
        return False  # A test that gets another value fails for another reason.
    named = content_terms(
        " ".join(map("".join, re.findall(_NAMES, f"{_bare(line)} {_bare(other)}")))
    )
    return named.isdisjoint(differing) and 4 * len(differing) < len(ours & theirs)


def is_about(note: str, line: str, frequencies: dict[str, int]) -> bool:
    """Whether a note in someone's own words is about an error."""
    theirs, ours, bare = content_terms(note[:5000]), particulars(line), _bare(line)
    shared = ours & theirs
    if (test := re.match(r"(?i)test\w{4,}", line)) and test[0] in note:
        return True
    # What an error names is its subject: "No module named 'yaml'" is not about 'redis'.
    names = [content_terms(quoted or name) for quoted, name in re.findall(_NAMES, bare)]
    if not shared or (names and not any(name <= theirs for name in names)):
        return False
    # A code such as ECONNREFUSED or TS2345 names the error by itself.
    codes = content_terms(" ".join(re.findall(r"\b(?:E[A-Z]{5,}|[A-Z]{1,4}\d{3,5})\b", bare)))
    rare_code = any(frequencies.get(code, 0) <= 10 for code in codes & theirs)
    return len(shared) >= 0.6 * len(ours) or (rare_code and len(shared) >= 2)


def _bare(line: str) -> str:
    return re.sub(_PLACES, " ", line)
