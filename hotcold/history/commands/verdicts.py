"""Tells from a command's output whether it passed, where a pipe has hidden its status."""

import re

_FAILING = (
    r"(?m)^[^\w\n]*(?:FAIL\b|not ok|Traceback \(|panic:|fatal:|npm (?:ERR!|error)|ERRORS!"
    r"|Failed(?:!| examples:)|rspec \./)|(?<!\b0 )\bFAIL(?:ED|URES?)\b(?![:=] *0)|\.{3}Failed$"
    # A count of failures, before its label or after it.
    r"|\b[1-9]\d* (?:tests? )?(?:fail(?:ed|ing|ures?)?|errors?|issues:|Error\(s\))"
    r"|\b(?:Fail(?:ed|ures)|Errors|failed): +[1-9]|(?:task|run|[Bb]uild) failed"
    r"|^(?:E +)?[\w.]*(?:Error|Exception|error)(?: ?\[\w+\])?: |: error\b|^\S+\.go:\d+:\d+: "
    r"|\*\*\* \[|\.  Stop\.$|^\[ERROR\] (?:Failed to|\[Help)|^\*\* \(\w"
)
# Only a run's own summary. A module's "SUCCESS", or "Finished in 2s", is printed by failed runs too.
_PASSING = (
    r"(?m)\b\d+ (?:pass(?:ed|ing)?|successful)\b|^ok\s|^OK\b|^PASS\b|^Passed!|^Success\b|^0 issues"
    r"|(?i:\b(?:build|test|run) succe(?:eded|ss)|\b(?:compiled|built) successfully)|100% tests passed"
    r"|checks passed|result: ok|^ *Finished\b(?! in)|built in|\b0 failures|Failures: 0, Errors: 0"
)


def verdict(output: str) -> bool | None:
    """None if the output does not say."""
    if not plain(output).strip():
        return None
    if has_failed(output):
        return False
    return True if re.search(_PASSING, plain(output)) else None


def has_failed(output: str) -> bool:
    return bool(re.search(_FAILING, plain(output)))


def plain(output: str) -> str:
    ends = output if len(output) < 8000 else f"{output[:4000]}\n{output[-4000:]}"
    return re.sub(r"\x1b\[[0-9;]*m", "", ends) if "\x1b" in ends else ends
