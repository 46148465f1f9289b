"""Finds rules, corrections, decisions and conventions in a user's own words, English or Chinese.

A rule takes effect unreviewed, so every doubt makes it a candidate or nothing.
"""

import re
from typing import NamedTuple

from hotcold.capture import speech
from hotcold.terms import content_terms

_LONGEST = 400
# A prompt longer than this probably holds something pasted that was not recognised.
_TYPED_CHARS, _TYPED_LINES = 900, 8
_MOST = 5

# Checked first, so that most prompts compile none of the patterns.
_CUES = [
    "always",
    "never",
    " ever",
    "now on",
    "forward",
    "future",
    "prefer",
    "rule",
    "every",
    "default",
    "any time",
    "anytime",
    "general",
    "standing",
    "permanent",
    "exception",
    "rather",
    "all my",
    "i like",
    "i hate",
    "i don",
    "remember",
    "stop ",
    "no,",
    "no ",
    "nope",
    "actually",
    "we ",
    "we'",
    "let",
    "decid",
    "decision",
    "settled",
    "final call",
    "going with",
    "our ",
    "convention",
    "this repo",
    "this project",
    "this codebase",
    "wrong",
    "heads up",
    "for context",
    "fyi",
    "switched",
    "the team",
]
_FILLER = (
    r"(?i)^(?:(?:[-*]|\d[.)]|please|pls|also|and|but|so|btw|ok(?:ay)?|oh|no|yes|hey|thanks|fyi|again"
    r"|just|seriously|by the way|one more thing|important|note|reminder|remember(?: to| that)?"
    r"|(?:as a |new |general |house |standing )*rule)\W+|(?:另外|还有|对了|记住|注意|请你?|好的|顺便)\W*)*"
)
_LASTING = (
    r"from (?:now|here) on(?:wards?)?|going forward|in (?:the|all) future|no exceptions"
    r"|as a (?:general |standing )?(?:rule|habit)|as a (?:general|standing) thing|everywhere else"
    r"|for (?:all )?future \w+|in (?:all|every|any)(?: of)? (?:my |our )?(?:projects?|repos?|sessions?)"
)
_VERBS = (
    "use add run write keep put make ask check commit push answer reply respond include prefer avoid "
    "format name store log create delete remove edit modify touch change merge rebase squash sign "
    "pin install import call wrap prefix indent sort start end explain show tell give update "
    "follow test lint force amend skip leave mock hardcode print apologize apologise suggest "
    "mention talk speak read open work branch deploy document annotate quote be do go let set "
    "confirm wait stick default treat spell specify place handle validate bump disable rewrite "
    "introduce generate assume summarize summarise type pass review stage tag list link cite drop "
    "regenerate reformat refactor upgrade verify rely catch swallow silence suppress ignore guess "
    "comment paste output escape close send hard-code search look reuse wire mark save clean build"
).replace(" ", "|")
_ORDER = rf"(?:please )?(?:(?:don'?t|do not|only|always|never) )?(?:ever )?(?:{_VERBS})\b"
_RULE = (
    rf"(?i)(?:(?:you (?:should|must|need to)|i (?:want|need|'d like) you to|make sure (?:to|you)) )?"
    rf"(?:always|never|(?:don'?t|do not) ever),? (?:ever,? )?(?:{_VERBS})\b"
    rf"|(?:{_LASTING}|moving forward|in future|in general|by default)\W+"
    rf"(?:{_ORDER}|(?:all|every|no|we|you|stop|when|i want|i'd like)\b)"
    rf"|{_ORDER}.*\b(?:{_LASTING})"
    rf"|(?:whenever|every time|any ?time) you .{{3,80}} {_ORDER}"
    rf"|(?:when|before|after|for|in) [^,]{{3,60}}, (?:please )?(?:always|never) (?:{_VERBS})\b"
    r"|i (?:always|generally|strongly|really|much|usually)? ?prefer (?!th(?:e|is|at)\b|it\b|option)"
    r"|i (?:always|never) want\b|my preference is|default to \w+.* unless i"
)
_RULE_ZH = (
    r"(?:你|我们)?(?:以后|今后|往后|从现在(?:起|开始)|从今(?:以后|往后|天起))(?!再|可能|有|也许|会|要是|如果|的事).{0,30}"
    r"(?:都|一律|不要|不许|别|请|记得|统一|必须|只|先|用)"
    r"|(?:永远|任何时候都?|绝对)(?:不要|别|不许|不准)|(?:始终|总是|永远)(?:使用|用)"
    r"|[^，。]{0,14}一律|没有?特[别殊]说明|.*(?:死规矩|铁律|长期有效)|每次你?[^，。]{2,20}(?:都要|都必须|都先|都请|记得)"
    r"|我(?:一直|个人|一向)?(?:更喜欢|比较喜欢|喜欢用|偏好|习惯用?)(?!这|那|第)"
)
_UNSURE = (
    r"(?i)[?？]|^(?:should|can|could|would|do we|does|is|are|why|what|how|if|maybe|suppose|imagine)\b"
    r"|\b(?:says?|said|told|wrote|claims?|according|used to|maybe|might|perhaps|wonder|kidding)\b"
    r"|[吗呢]\W*$|是不是|要不要|如果|假如|假设|也许|可能|[他她人]们?说|据说|感觉|觉得|再说"
)
_PASSING = (
    r"(?i)\b(?:for now|right now|today|tonight|this (?:time|once|week|morning)|yet|temporarily"
    r"|until|for the moment|(?<!from )(?<!convention )here(?! and)|above|below|on line)\b"
    r"|\b(?:this|these|those|(?:in|for|on|to|with|from) that) (?!repo|project|codebase|team|is\b|sort|kind|in mind)\w+"
    r"|这次|本次|暂时|先别|先不|今天(?!起)|这里|这[个段份些](?!项目|仓库)|临时"
)
# The prompt takes the rule back, limits it, or is about a text that may contain it.
_WITHDRAWN = (
    r"(?i)\b(?:pasted|copied|(?:style ?guide|readme|guidelines|e-?mail|article|blog post) (?:from|of|i)"
    r"|(?:the|text) (?:above|below)|their (?:\w+ )?(?:docs?|guide|rules|readme)"
    r"|(?:translate|summari[sz]e|proofread) (?:this|that|it))\b|粘贴|复制的|翻译一下|总结一下|"
    r"\b(?:just kidding|scratch that|ignore that|forget (?:that|it)|jk|only for|just for"
    r"|for (?:this|the rest of this) (?:task|session|pr|one|ticket|demo))\b|开玩笑|算了|仅限|只限"
)
_POINTS_BACK = r"(?i)\b(?:do|use|touch|run|change|call|keep|make|say) (?:it|that|this|them|so)\b|这样|那样|这么"
_LOCAL = (
    r"(?i)\b(?:repo|repository|project|codebase|we|our|staging|prod|production)\b(?!s)|[`/]|\w\.[a-z]"
    r"|项目|仓库|我们"
)
_NOTES = (
    (
        "decision",
        r"(?i)\b(?:we(?:'ve| have)? (?:decided|chose|agreed|settled|picked|went with)|i(?:'ve)? (?:decided|settled on)"
        r"|(?:we(?:'re| are)|i'm) (?:going|sticking) with|(?:let'?s|we(?:'ll| will)) (?:go|stick) with"
        r"|(?:let'?s|we(?:'ll| will)) (?:use|switch|keep|drop)\b.*\b(?:because|since|instead of|over))\b"
        r"|^decision\b|^decided\b|^going with|^final call|^switched to|决定|选择了|就用|采用|定了|定的是",
    ),
    (
        "pattern",
        r"(?i)\bin this (?:repo|project|codebase)\W*$|^(?:in this (?:repo|project|codebase)|(?:our |the |by )?convention"
        r"|heads up|for context|our \w+s (?:are|live|go|use)\b"
        r"|we (?:always |never |only |don'?t )?(?:use|keep|put|name|store|write|run|deploy)\b)"
        r"|约定|惯例|规范是|(?:我们|项目|仓库).{0,12}(?:都|统一|用的是|格式是)",
    ),
    (
        "preference",
        rf"(?i)^(?:no no|no|nope|actually|wrong)\W+(?:{_ORDER}|we\b|it'?s |the \w+( \w+)? is\b)|^i'd rather you|^stop \w+ing\b|^i (?:like|hate|don'?t like)\b"
        r"|^(?:不对|不是|错了|不)[，,].*(?:用|应该|要|在|是)|^别再|^不要再",
    ),
)


class Statement(NamedTuple):
    """A `standing` one takes effect at once. The rest wait for review."""

    text: str
    memory_type: str
    scope: str = "project"
    standing: bool = False


def statements(prompt: str) -> list[Statement]:
    lowered = prompt[: speech.MAX_TURN_CHARS].lower()
    if lowered.isascii() and not any(cue in lowered for cue in _CUES):
        return []
    own = speech.own_words(prompt).replace("’", "'")
    typed = len(own) <= _TYPED_CHARS and own.count("\n") < _TYPED_LINES
    parts, found = speech.sentences(own), []
    for sentence, following in zip(parts, [*parts[1:], ""], strict=False):
        if (
            len(sentence) > _LONGEST
            or speech.QUOTE_MARK in sentence
            or len(content_terms(sentence)) < 2
        ):
            continue
        if statement := _read(sentence, following):
            certain = typed and not (statement.standing and re.search(_WITHDRAWN, own))
            found.append(statement._replace(standing=statement.standing and certain))
    return found[:_MOST]


def _read(sentence: str, following: str) -> Statement | None:
    core = re.sub(_FILLER, "", sentence)
    if re.match(_RULE, core) or (not core.isascii() and re.match(_RULE_ZH, core)):
        if re.search(_UNSURE, core) or re.search(_PASSING, core):
            return None
        scope = "project" if re.search(_LOCAL, core) else "global"
        return Statement(core, "preference", scope, not re.search(_POINTS_BACK, core))
    for memory_type, pattern in _NOTES:
        if re.search(pattern, sentence) or re.search(pattern, core):
            if re.search(_UNSURE, core) or (
                memory_type != "decision" and re.search(_PASSING, core)
            ):
                return None
            reason = re.match(
                r"(?i)because|since|the reason|it(?:'s| is| has)|因为|原因", following
            )
            return Statement(
                f"{sentence} {following[:_LONGEST]}" if reason else sentence, memory_type
            )
    return None
