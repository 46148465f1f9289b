"""Whether one note takes another back, going by words alone.

Only what is plain counts, since a dispute changes what a session is told. Anything subtler is for
the assistant to judge. Check a change with `benchmarks/noticing.py`.
"""

import re
from itertools import pairwise

from hotcold.core.text import likeness
from hotcold.core.text.terms import STOP_WORDS, content_terms, stem, tokenise

NONE, LIKELY, SURE = 0, 1, 2
_LONGEST = 600
# Words that any rule may have, whatever it is about.
_FRAME = content_terms(
    "always ever now never use user prefer want please must project repo longer anymore instead"
    " forward going ok okay fine allowed"
)
_REASON = r"(?i)[,，]? ?(?:\b(?:because|since|so that|so it|as it)\b|因为|因為|以免|以便| \()"
_CLAUSE = (
    r"(?i)[,;:，；。—]|\.(?: |$)| - |\b(?:but|unless|except)\b|(?=\b(?:rather than|instead of)\b)"
)
_DENIES = likeness.NEGATIONS - {"without"} | {"stop", "rather", "instead", "禁"}
_CIRCUMSTANCE = frozenset(("in", "on", "for", "to", "from", "during", "inside", "when", "at"))
# A number that is a setting, as opposed to one that names a thing, as in "step 3".
_SETTING = (
    r"(?i)(?:\b(?:is|are|be|to|at|of|on|under|over|after|every|within|for|port|version|use|uses)"
    r" |[=<>^为為是] ?)v?\d|\d\.\d|\d ?(?:%|[kmg]b\b|ms\b|s\b|[a-z]{3,}s\b|[秒天次个個分])"
)
_CHOOSING = frozenset(("use", "using", "prefer", "with", "in"))
_CHANGE = (
    r"(?i)\b(?:scratch (?:that|what)|changed? (?:my|our) minds?|change of plans?|no longer|any ?more"
    r"|from (?:now|here) on|going forward|after all|on second thought|forget (?:what|that)|never ?mind"
    r"|(?:take|taking) (?:that|it) back|i was wrong|(?:is|are|its|it's) (?:ok|okay|fine|allowed) (?:to|now|in|for)|(?:we|you can) now|we use .{1,30} now"
    r"|we(?:'?re| are|'?ve| have)? (?:mov|switch|migrat)(?:ed|ing)"
    r"|(?:moved|moving|switched|switching|migrated) (?:to|from|off)|ditch|new rule|exception to|revers(?:e|ing) th)\b|^actually\b"
    r"|改成|改用|改为|改為|换成|換成|不再|不用了|之前[说說]|收回|作废|作廢|以[后後]"
)


def announces_change(text: str) -> bool:
    return bool(re.search(_CHANGE, text))


def subject(text: str) -> set[str]:
    """What a note is about, without its reason."""
    return {t for t in content_terms(_statement(text)) - _FRAME if len(t) > 1 and not t.isdigit()}


def conflict(new: str, old: str, *, rules: bool = False) -> int:
    """Between two `rules`, another choice for the same thing is a conflict too."""
    if max(len(new), len(old)) > _LONGEST:
        return NONE
    new, old = _statement(new), _statement(old)
    ours, theirs = likeness.claim(new), likeness.claim(old)
    if not (subject(new) & subject(old)) or likeness.restates(ours, theirs):
        return NONE
    same_subject = subject(new) == subject(old)
    if ours.values != theirs.values and same_subject:
        changed = sum(a != b for a, b in zip(ours.values, theirs.values, strict=False))
        is_setting = re.search(_SETTING, new) and re.search(_SETTING, old)
        return (
            SURE if changed == 1 and is_setting and len(ours.values) == len(theirs.values) else NONE
        )
    if same_subject and ours.negations != theirs.negations:
        return SURE
    if likeness.overturns(ours, theirs) and ours.directed and theirs.directed:
        return LIKELY
    if _forbids(old, new) or _forbids(new, old):
        return LIKELY
    return LIKELY if (rules or announces_change(new)) and _chooses_otherwise(new, old) else NONE


def covers(passage: str, note: str) -> bool:
    """Whether a passage says all that a note does, and not much else."""
    ours, theirs = likeness.claim(note), likeness.claim(passage)
    needed = ours.terms - _FRAME
    return (
        bool(needed)
        # A word may be left out, but not replaced.
        and len(needed - theirs.terms)
        <= (0 if theirs.terms - _FRAME - needed else len(needed) // 5)
        and len(theirs.terms - _FRAME) <= 2 * len(needed) + 3
        and set(ours.values) <= set(theirs.values)
        and _denied(note) == _denied(passage) & needed
        and not conflict(note, passage)
    )


def rewords(note: str, said: str) -> bool:
    """Whether a note, saved just after something was said, is about that and agrees with it."""
    theirs = subject(said)
    return len(content_terms(note) & theirs) > len(theirs) / 2 and not conflict(
        note, said, rules=True
    )


def _statement(text: str) -> str:
    return likeness.in_figures(re.split(_REASON, text.replace("’", "'"), maxsplit=1)[0] or text)


def _clauses(text: str) -> list[tuple[list[str], list[str]]]:
    """Each clause's words up to its denial, and those after it."""
    found = []
    for clause in re.split(_CLAUSE, text):
        words = tokenise(clause).words
        at = next((n for n, word in enumerate(words) if word in _DENIES), len(words))
        found.append((words[:at], words[at + 1 :]))
    return found


def _terms(words: list[str]) -> list[str]:
    return [term for word in words if word not in STOP_WORDS and (term := stem(word)) not in _FRAME]


def _denied(text: str) -> set[str]:
    return {term for _, denied in _clauses(text) for term in _terms(denied)[:1]}


def _forbids(first: str, second: str) -> bool:
    """Whether the second affirms what the first denies, of the same thing and in the same case."""
    affirming = [words for words, denied in _clauses(second) if not denied]
    ours, theirs = (set(_terms(tokenise(text).words)) for text in (first, second))
    leading: list[str] = []
    for before, denied in _clauses(first):
        leading += _terms(before)
        what = _terms(denied) if len(_terms(denied)) > 1 else _terms(before)[-1:] + _terms(denied)
        for words in affirming if denied and len(what) > 1 else ():
            said = _terms(words)
            if not set(what[:2]) <= set(said) or 2 * len(set(said) & set(what)) < len(what):
                continue
            its_subject = said[: min(map(said.index, what[:2]))]
            of_another = set(leading) - theirs and set(its_subject) - ours
            in_another_case = set(what) - set(said) and all(
                map(_CIRCUMSTANCE.intersection, (denied, words))
            )
            if not (of_another or in_another_case):
                return True
    return False


def _chooses_otherwise(new: str, old: str) -> bool:
    """The same sentence with one thing swapped: "indent with tabs", "indent with spaces"."""
    swapped = subject(new) ^ subject(old)
    chosen = [
        [stem(b) for a, b in pairwise(words) if a in _CHOOSING and stem(b) in swapped]
        for words in (tokenise(new).words, tokenise(old).words)
    ]
    return len(swapped) == 2 and all(chosen) and not (_denied(new) or _denied(old))
