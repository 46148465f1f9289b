"""Picks out of a reply what was done, what is left and what went wrong, for episodes and fixes."""

import re
from functools import lru_cache
from itertools import islice

from hotcold.core import text
from hotcold.core.text.terms import STOP_WORDS, content_terms
from hotcold.history.talk import speech

_READ_CHARS = 6000
_OPENER = (
    r"(?i)^(?:(?:ok(?:ay)?|good(?: (?:call|catch|point|question|idea))?|great|perfect|excellent|right"
    r"|done|got it|understood|yes|yeah|sure|ah|aha|i see(?: it| the \w+)?|found (?:it|the \w+)|exactly"
    r"|you(?:'re| are) (?:absolutely )?right|now i (?:see|understand)[\w ]{0,20}|fixed|all done|noted|so)"
    r"\s*(?:[.!,:—–]|- )\s*)+"
)
_NARRATION = (
    r"(?i)\b(?:let me|let's|i'll|i will|i also need|i notice|hmm|i'd|i would|i'm going|i need|i should|i can|i could|i want"
    r"|i see|i have|we could|we can|you can|you could|you may|you might|want me|would you|if you"
    r"|here(?:'s| is| are)|maybe|perhaps|might|probably|it seems|likely|the user|i'm|apolog\w+|sorry|my mistake|i aimed|i found)\b|^(?:now|next|first|then|wait|need to)\b"
    r"|^(?:\w+ing) (?:the|at|for|into)\b|让我|讓我|我来|我來|我先|接下來|現在|现在"
)
_PASSING = (
    r"(?i)\b(?:already|(?:is|are|it's|should pass) now|as expected|tests are failing|currently|right now|so far|yet|still|committed|pushed|merged|uncommitted"
    r"|staged|unstaged|clean(?:ly)?|green|pre-existing|today|this (?:branch|pr|session|commit)"
    r"|(?:tests?|lint\w*|builds?|checks?|everything|all)\b[\w ,]{0,25} (?:pass|succeed|compile)\w*"
    r"|lines? \d+|pr (?:created|#)|is complete|are complete)\b|已提交|已經|已经|通过|通過"
)
_FOLLOW_UP = (
    r"(?i)^\W*(?:also|and|but|no|yes|yeah|ok(?:ay)?|still|then|why|wait|so|sorry|actually|hm+|ah)\b"
    r"|^[^.]{0,80}\b(?:it|that|this|these|those|them|again|too)\b|^(?:还|也|不对|然后|那|但)"
)
_LEAD_IN = r"(?i)^(?:(?:please|now|let'?s|(?:can|could) (?:you|we)|(?:i|we) (?:need|want)(?: you)? to|help me)\W+)+"
# A request to look, or a thought, is not the task that files were then changed for.
_NO_TASK = (
    r"(?i)^(?:review|explain|check|look|take|read|tell|show|commit|push|run|u+h+|\W)"
    r"|\b(?:if|wonder|think|maybe)\b|\.\.\.|[?？]$"
)
_EXCUSE = (
    r"(?i)\b(?:all|every)\w* [\w ]{0,20}\bpass|\bnow pass|\bpass(?:es|ed|ing)? (?:now|on retry)"
    r"|pre-?existing|unrelated to"
)
# A sentence that leans on the one before it.
_LEANING = r"(?i)(?:it|its|this|that|these|those|they|both|so|but|and|also|which|same|the same)\b"
_REASON = (
    r"(?i)\b(?:because|since(?! \d| the (?:very|last|first))|root cause|caused by|due to"
    r"|the (?:cause|reason|fix|culprit)|the (?:real |actual )?(?:problem|issue|bug)s? (?:is|was|were|are)"
    r"|turn(?:s|ed) out|so that|which is why|that's why)\b|^(?:cause|fix|problem|why)\b ?:"
    r"|因为|因為|原因|根因|导致|導致"
)
_PLACE = r"^`(?>(?:[^`]*/)?([^`:/]+))[^`]*+`(?: ?\([^)]*\))?(?: [-—–]|:) "
_CHANGE = (
    rf"(?i)(?:{_PLACE})?(?:i(?:'ve)? )?(?:also |successfully )?(?:added|removed|updated|modified|created"
    r"|changed|renamed|moved|replaced|marked|deleted|simplified|documented|extracted|fixed|implemented"
    r"|switched|refactored|rewrote|wrote|migrated|converted|split|made|wired|introduced)\b"
)
_DONE = r"(?i)\w now \w|`\s+now\b|^the (?:key )?fix\b|新增|修正|改为|改為|移除"
_DIAGNOSIS = (
    r"(?i)\b(?:is|are|was|were)(?: ?n[o']t| never| no longer| still)? (?:missing|undeclared|unset"
    r"|renamed|moved|removed|wrong|stale|outdated|unused|set|built|installed|running|exported)\b"
    r"|\b(?:needs?|needed|requires?|required|expects?|lacks?|instead of|has to|had to|forgot"
    r"|(?:does|do|did) ?n[o']t|fixed (?:\w+ )?by)\b|需要|缺少"
)
_USERS_PLAN = (
    r"(?i)\b(?:tomorrow|next (?:time|session|week|step|up)|on monday|in the morning|after (?:lunch"
    r"|the weekend)|when (?:i'm|we're|i get|we get) back|left to do|still (?:need|have) to"
    r"|(?:do|finish|handle|tackle|leave|pick) [\w ]{1,40} later)\b|^(?:next|todo)\b ?[:,]|明天|下次|下一步"
)
_LOOSE_END = (
    r"(?i)\b(?:still (?:missing|to do|to be|needs?|open|pending|outstanding|unimplemented)"
    r"|remains? to be|left to do|not (?:yet (?:been )?|been )(?:done|implemented|written|added|wired|tested)"
    r"|(?:have|has) ?n[o']t [\w ]{1,40} yet|the next step is|next, we|next up)\b|尚未|还没|還沒"
)
_PLAN_HEADING = r"(?im)^[#* ]*(?:next(?: steps?)?|remaining(?: work)?|still to do|to-?do|left|下一步)\b[* ]*(?::[* ]*|$)"


def paragraphs(said: str, *, items: bool) -> list[list[str]]:
    """The sentences of its prose, without code, tables, headings, markup or a reply's opening words.

    The `items` of a list mostly need their heading to be understood.
    """
    found = []
    for line in "\n".join(said[:_READ_CHARS].split("```")[::2]).splitlines():
        line = line.strip().replace("’", "'")
        item = re.match(r"(?:[-*•]|\**\d{1,2}[.)])\s+", line)
        if not line or line.startswith(("#", "|", ">", "$ ", "---")) or (item and not items):
            continue
        line = re.sub(
            r"(?<![\w*])\*\*([^*]+)\*\*|\*\*(?=[ :]|$)|[✅❌⚠️✓]",
            r"\1",
            line[item.end() if item else 0 :],
        )
        parts = (re.sub(_OPENER, "", sentence) for sentence in speech.sentences(line))
        found.append([part for part in parts if part])
    return found


@lru_cache(maxsize=8)
def sentences(said: str, *, items: bool = True) -> list[str]:
    return [sentence for paragraph in paragraphs(said, items=items) for sentence in paragraph]


def is_statement(sentence: str) -> bool:
    """Whether it asserts something that does not depend on the moment."""
    return not (
        sentence.endswith(("?", "？", ":", "："))
        or re.search(_NARRATION, sentence)
        or re.search(_PASSING, sentence)
    )


def leans_on_context(request: str) -> bool:
    """Whether a request cannot be understood without what came before it."""
    return bool(re.search(_FOLLOW_UP, request))


def stands_alone(sentence: str) -> bool:
    return not re.match(_LEANING, sentence)


def gives_reason(sentence: str) -> bool:
    return bool(re.search(_REASON, sentence))


def tells_of_a_change(sentence: str) -> bool:
    return bool(re.match(_CHANGE, sentence))


def diagnoses(sentence: str) -> bool:
    return gives_reason(sentence) or bool(re.search(_DIAGNOSIS, sentence))


def diagnosis(reply: str, limit: int) -> str:
    """What a reply says of an error's cause or remedy, if anything."""
    found = [
        sentence.rstrip(":")
        for sentence in sentences(reply)[:6]
        if diagnoses(sentence)
        and not re.search(_NARRATION, sentence)
        and not sentence.endswith("?")
        and len(speech.substance(sentence)) >= 3
    ]
    return _joined(found[:2], limit)


def outcome(reply: str, limit: int, *, first: bool) -> str:
    """What a closing reply says was done. The `first` to a request, if short, says little else."""
    told: list[str] = []
    for items in (False, True):
        found = (
            re.sub(_PLACE, r"\1: ", s)
            for s in sentences(reply, items=items)
            if (first and len(reply) <= limit) or tells_of_a_change(s) or re.search(_DONE, s)
            if is_statement(s) and _is_whole(s) and stands_alone(s) and " should " not in s
        )
        if told := list(islice(found, 2)):
            break
    return _joined(told, limit)


def names_a_task(request: str) -> bool:
    """Whether it says by itself what was to be done."""
    order = re.sub(_LEAD_IN, "", request.rstrip("?") if re.match(_LEAD_IN, request) else request)
    opening = re.split(r"\W", order.lower(), maxsplit=1)[0]
    if opening in STOP_WORDS or re.search(_NO_TASK, order) or leans_on_context(order):
        return False
    return len(speech.topic(order)) >= 2


def excuses_a_failure(reply: str) -> bool:
    """Whether it says that a failure has passed, or is not this work's."""
    return bool(re.search(_EXCUSE, reply[:_READ_CHARS]))


def _is_whole(sentence: str) -> bool:
    """Whether it is more than a label."""
    return len(speech.topic(sentence)) >= 2 and (sentence.count(" ") >= 3 or not sentence.isascii())


def users_plan(own_words: str, limit: int) -> str:
    found = [s for s in sentences(own_words) if re.search(_USERS_PLAN, s) and not s.endswith("?")]
    return _joined([s for s in found if len(content_terms(s)) > 1][:2], limit)


def loose_ends(reply: str, limit: int) -> str:
    """What a reply says is left to do."""
    if heading := re.search(_PLAN_HEADING, reply):
        listed = reply[heading.end() :].strip().partition("\n\n")[0]
        return _joined(sentences(listed)[:3], limit)
    found = [s for s in sentences(reply) if re.search(_LOOSE_END, s) and s[-1] not in "?:"]
    return _joined(found[-2:], limit)


def _joined(found: list[str], limit: int) -> str:
    """As many whole sentences as fit, or else the start of the first."""
    parts = [s if s.endswith((*".!。！", "…")) else f"{s}." for s in found]
    while len(parts) > 1 and len(" ".join(parts)) > limit:
        parts.pop()
    return text.clip(" ".join(parts), limit)
