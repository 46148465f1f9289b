"""Finds memory ids in text: those cited, those listed and those that the user typed."""

import re
from collections.abc import Iterable, Mapping

from hotcold.core.text.terms import content_terms

_LEADING_ID = r"(?m)^[ \t]{0,8}(?:[-*•|][ \t]*|\d{1,3}[.)][ \t]+)?[*`]{0,2}\[m(\d{1,12})\]"
_CITATION = r"\[(m\d{1,12}(?:(?:[,;] ?| and | )m\d{1,12}){0,50})\]"
_FENCED = r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)"
_INDEXING = r"`[^`\n]{0,200}[\w)]\[m\d+\][^`\n]{0,200}`"
_UNSOUND = (
    r"(?:out[- ]?of[- ]date|outdated|stale|obsolete|wrong|incorrect|inaccurate|mistaken|irrelevant"
    r"|unrelated|superseded|replaced|overridden|unnecessary|misleading|false"
    r"|(?:not|no longer) (?:\w+ly )?(?:true|valid|correct|accurate|relevant|current|right|applicable"
    r"|the case|needed))\b"
)
_IS = r"(?:is|are|was|were|seems?|looks?|appears?|(?:may|might|must) be|has (?:become|been))(?: to be)?"
_HEDGE = r"(?: (?:now|also|both|all|just|quite|\w+ly))*"
_VERDICT = rf"(?: note| memory| one)?(?: {_IS}|'s){_HEDGE} {_UNSOUND}"
# What may stand between an id and what is said of it.
_ASIDE = r"[*`) ]{0,8}(?:\([^()]*\)|\"[^\"]*\"|note|memory|about [\w -]{1,40}?)?,? ?(?:which )?"
# What follows an id that is being set aside, wherever in its sentence the id stands.
_DISMISSED = (
    rf"(?i){_ASIDE}(?:{_IS}(?: like it(?:'s| is))?{_HEDGE} {_UNSOUND}"
    r"|[:—–-] (?:outdated|stale|obsolete|wrong)\W*$|(?:is|are|was|were)(?: ?n[o']t| no longer)\b"
    r"|(?:no longer|(?:does|do|did) ?n[o']t) (?:\w+ly |seem to )?(?:appl|hold|match|matter|help|fit)"
    r"|ha(?:s|ve|d) (?:nothing|no bearing)|pre-?dates?\b"
    r"|(?:should|can|must) be (?:ignored|disregarded)|[^，。]{0,6}(?:过时|過時|不对|不适用|有误|失效))"
    rf"|.*\b(?:but|though|however),? (?:that|this|it){_VERDICT}"
)
_REPORTS = r"(?:say|said|mention|claim|state|suggest|recommend|list|note|tell|told|ha[sd])\w*"
# An id that is its sentence's subject is what a later "it" or "but" refers to.
_AS_SUBJECT = (
    r"(?i)(?:^|[.!?:;,—\n]|\b(?:and|but|so|that))[-*`( ]{0,8}"
    r"(?:(?:the|this|my|an?|old|older|earlier|saved|stored|note|memory)[ *`]{1,3}){0,4}$"
)
_CONTRADICTED = (
    rf"(?i).*(?:[,;—–] ?(?:but|however|yet|though|although|whereas)\b"
    rf"|(?:[,;—–(]|\b(?:and|but)) ?(?:that|this|it|which){_VERDICT}"
    r"|(?:ignor|disregard)(?:e|ing|ed)? (?:it|that|this)\W*$)"
    # After "says that the test is flaky", what was skipped is the test.
    rf"|(?!{_ASIDE}{_REPORTS}).*\b(?:skipp\w+ it|set it aside|n[o']t (?:us|follow)\w+ it)\W*$"
)
_TAKEN_BACK = rf"(?i)\s*(?:(?:but|however),? )?(?:that|this|it){_VERDICT}"
_REPLACING = r"(?:supersed|replac|overrid|overrod)\w+"
# What comes before an id that is being set aside.
_DISMISSING = (
    r"(?i)(?:(?:\b|(?=n't))(?:ignor(?:e|ed|ing)|disregard\w*|contrary to|despite|unlike|instead of"
    rf"|rather than|although|skip(?:ped|ping)|contradict\w+|{_REPLACING}|forgot|outdated|stale|obsolete"
    r"|(?:not|n't|no longer)(?: (?:going|need|want|be|to|\w+ly)){0,3}"
    r" (?:use|using|need|follow\w*|rely\w* on|trust\w*|apply\w*))"
    r"(?: (?:the|this|that|my|old|earlier|note|memory|in|what))*|忽略)[ *`(]*$"
    # To say which note took another's place is to use neither.
    rf"|\b{_REPLACING} (?:[\w ]{{0,20}}\[m\d+\] )?(?:with|by) (?:note |memory )?$"
)
# A reply with this many lines that start with an id is reciting memories, not using them.
_RECITAL = 3


def listed(text: str) -> list[int]:
    """Ids that start a line, as they do in hotcold's own output."""
    return [int(number) for number in re.findall(_LEADING_ID, text)] if "[m" in text else []


def removed(text: str) -> str:
    """Without its citations. Code such as `table[m1]` has none."""
    return (
        re.sub(rf"(?:^| |(?<=\W)(?<![\])]))(?:\({_CITATION}\)|{_CITATION})", "", text)
        if "[m" in text
        else text
    )


def cited(text: str) -> list[int]:
    """Ids that a reply relies on. Naming one in order to reject it is no use."""
    found = mentioned(text)
    return [number for number, relied_on in found.items() if relied_on]


def mentioned(text: str) -> dict[int, bool]:
    """Ids in a reply, and whether it relies on each. Code such as `table[m1]` names none."""
    if "[m" not in text:
        return {}
    if "```" in text:
        text = re.sub(_FENCED, "", text)
    if "`" in text:
        text = re.sub(r"`[^`\n]*`", lambda s: "" if re.match(_INDEXING, s[0]) else s[0], text)
    if text.count("\n") >= _RECITAL - 1 and len(set(listed(text))) >= _RECITAL:
        text = re.sub(
            _LEADING_ID + r"(?![*`]* (?:says|means|so|tells|shows|requires)\b)(?=.*\w)", "", text
        )
    found: dict[int, bool] = {}
    for run in re.finditer(rf"{_CITATION}(?:(?:,? and |,? ?){_CITATION}){{0,50}}", text):
        before = text[max(0, run.start() - 60) : run.start()].replace("’", "'")
        rejected = _rejects(before, text[run.end() : run.end() + 200].replace("’", "'"))
        for number in map(int, re.findall(r"\d+", run[0])):
            found[number] = found.get(number, True) and not rejected
    return found


def _rejects(before: str, after: str) -> bool:
    """Whether the words around an id set it aside."""
    # To the end of the sentence, or to the next id.
    rest, *later = re.split(r"[.!?。](?:\s|$)|\n", re.split(r"\[m\d", after)[0])
    if re.search(_DISMISSING, before) or re.match(_DISMISSED, rest):
        return True
    if not (re.search(_AS_SUBJECT, before) and re.match(r"[*`]* [a-z(]", rest)):
        return False
    return bool(re.match(_CONTRADICTED, rest) or re.match(_TAKEN_BACK, "".join(later[:1])))


def typed(text: str) -> list[int]:
    """Ids in a prompt, where people leave the brackets off."""
    return [int(n) for n in re.findall(r"(?a)(?<![\w./-])m(\d{1,12})\b(?![./-]\w)", text)]


# Only this much of a reply is examined, which keeps a hook's time bounded.
_MAX_CHARS = 20_000
_ENOUGH_TERMS = 6


def passages(text: str) -> list[set[str]]:
    """The terms of each line. A line that starts with an id is reciting, and is left out."""
    lines = text[:_MAX_CHARS].splitlines()
    return [content_terms(line) for line in lines if len(line) > 8 and not listed(line)]


def reused(
    said: Iterable[set[str]], prompted: set[str], memories: Mapping[int, set[str]], common: set[str]
) -> list[int]:
    """Memories of which one passage has most of the terms, including two that are its own.

    A term is not a memory's own if the user just said it, or if it is `common` in the store.
    """
    said = list(said)
    return [
        number
        for number, terms in memories.items()
        if any(
            len(shared := terms & passage) >= max(3, min(0.6 * len(terms), _ENOUGH_TERMS))
            and len(shared - prompted - common) >= 2
            for passage in said
        )
    ]
