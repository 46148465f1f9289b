"""Notices a request to forget, whose words must not be kept or logged."""

import re

_FORGET_CUES = ("forget", "memor", "hotcold", "忘", "记忆", "記憶")
# Not "don't forget the notes", and not "forget it" or "forget what I said", which only change course.
_FORGET_REQUEST = (
    r"(?<!n't )(?<!n’t )(?<!nt )(?<!not )(?<!never )\bforget (?:about )?(?:(?:the|that|this|your|any|all|my) )?"
    r"(?:(?:\w+ )?(?:notes?|memor(?:y|ies)) (?:that|about|on|saying|where|which)|\[?m\d+"
    r"|(?:what|everything) (?:you (?:know|remember|saved|noted)|i (?:told you|said) about))"
    r"|(?:^|[.!] |please )forget that \w+ \w+ \w"
    r"|\b(?:delete|remove|erase|wipe|purge)\b.{0,120}\bfrom (?:your memor|hotcold)"
    r"|\b(?:delete|remove|erase|wipe|purge) (?:the|that|your) memory (?:that|about|saying)"
    r"|(?<![不别別要])忘[掉记記].{0,40}(?:那条|那條|记忆|記憶|笔记|筆記|的事)|[删刪][掉除].{0,40}(?:记忆|記憶)(?!體)"
)


def is_request_to_forget(prompt: str) -> bool:
    start = prompt[:2000].lower()
    return any(cue in start for cue in _FORGET_CUES) and bool(re.search(_FORGET_REQUEST, start))
