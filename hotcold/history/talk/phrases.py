"""The wordings that `statements` looks for. Check a change with `benchmarks/capture.py`."""

# Checked first, so that most prompts compile none of the patterns.
CUES = (
    "always|never| ever|now on|here on|forward|future|prefer|rule|every|default|any time|anytime"
    "|general|standing|permanent|exception|rather|all my|all our|all proj|i like|i hate|i don|i'm not"
    "|remember|stop |quit |no,|no |nope|not that|actually|we |we'|let|decid|decision|settled|final call"
    "|going with|our |convention|this repo|this project|codebase|wrong|heads up|for context|fyi"
    "|switched|habit|for me|before any|off limits|correction|turns out|i said|you write|you are not"
)
FILLER = (
    r"(?i)^(?:(?:[-*]|\d[.)]|please|pls|also|and|but|so|btw|ok(?:ay)?|oh|nice|ugh|no|yes|hey|thanks|fyi|again"
    r"|just|seriously|by the way|one more thing|important|note|reminder|remember(?: to| that)?"
    r"|(?:as a |new |general |house |standing )*rule)\W+|(?:另外|还有|对了|记住|注意|请你?|好的|顺便)\W*)*"
)
_LASTING = (
    r"from (?:now|here) on(?:wards?| out)?|for the future|going forward|in (?:the|all) future|no exceptions"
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
RULE = (
    rf"(?i)(?:(?:you (?:should|must|need to)|i (?:want|need|'d like) you to|make sure (?:to|you)) )?"
    rf"(?:always|never|(?:don'?t|do not) ever),? (?:ever,? )?(?:{_VERBS})\b"
    rf"|(?:{_LASTING}|moving forward|in future|in general|by default)\W+"
    rf"(?:{_ORDER}|(?:all|every|no|we|you|stop|when|i want|i'd like)\b)"
    rf"|{_ORDER}.*\b(?:{_LASTING})"
    rf"|(?:whenever|every time|any ?time) you .{{3,80}} {_ORDER}"
    rf"|(?:(?:when|before|after) (?:you|\w+ing)|for|in) [^,]{{2,60}}, (?:please )?(?:always|never) (?:{_VERBS})\b"
    r"|i (?:always|generally|strongly|really|much|usually)? ?prefer (?!th(?:e|is|at)\b|it\b|option)"
    rf"|.*\b(?:so|,) (?:going forward|from now on),? (?:{_ORDER}|no \w)|.*\bso (?:always|never) (?:{_VERBS})\b"
    rf"|(?:before|after) (?:any|every|each) \w+, {_ORDER}|under no circumstances? (?:do|should|are) you"
    r"|make it a habit|(?>.*?\b(?:you|your)\b).*(?:no exceptions|permanent(?:ly)?|, every time)\W*$"
    rf"|{_ORDER}.*\b(?:(?:any|every)(?:thing| \w+) you \w+ for me|every task|all (?:my|our) \w+)\W*$"
    r"|i (?:always|never) want\b|my preference is|default to \w+.* unless i"
)
RULE_ZH = (
    r"(?:你|我们)?(?:以后|今后|往后|从现在(?:起|开始)|从今(?:以后|往后|天起))(?!再|可能|有|也许|会|要是|如果|的事).{0,30}"
    r"(?:都|一律|不要|不许|不准|禁止|别|请|记得|统一|必须|只|先|用)"
    r"|(?:永远|任何时候都?|绝对)(?:不要|别|不许|不准)|(?:始终|总是|永远)(?:使用|用)"
    r"|[^，。]{0,14}一律|没有?特[别殊]说明|.*(?:死规矩|铁律|长期有效|哪个项目都|所有项目都)|凡是.{2,20}(?:都|先|必须)|每次你?[^，。]{2,20}(?:都要|都必须|都先|都请|记得)"
    r"|我(?:一直|个人|一向)?(?:更喜欢|比较喜欢|喜欢用|偏好|习惯用?)(?!这|那|第)"
)
UNSURE = (
    r"(?i)[?？]|^(?:should|can|could|would|do we|do you|did|does|is|are|why|whats?|how|if|maybe|suppose|imagine)\b"
    r"|\b(?:(?<!unless i )says?|said|told|wrote|claims?|according|used to|apparently|supposedly|no longer|any ?more|maybe|might|perhaps|wonder|kidding)\b"
    r"|[吗呢]\W*$|(.)不\1|到底|为什么|怎么|是否|如果|假如|假设|也许|可能|[他她人]们?说|据说|说的|说过|说[^，。]{0,4}(?:一律|以后|永远)|要求|写着|感觉|觉得|再说"
)
PASSING = (
    r"(?i)\b(?:for now|right now|today|tonight|this (?:time|once|week|morning)|yet|temporarily"
    r"|until|while (?:we|i|you're)|during|for (?:the )?(?:moment|rest of|next|a (?:bit|while|sec))|(?<!from )(?<!convention )here(?! and)|above|below|on line)\b"
    r"|\b(?:this|these|those|(?:in|for|on|to|with|from) that) (?!repo|project|codebase|team|is\b|sort|kind|in mind)\w+"
    r"|这次|本次|暂时|先别|先不|今天(?!起)|这里|这[个段份些](?!项目|仓库)|临时"
)
# The prompt takes the rule back, limits it, or is about a text that may contain it.
WITHDRAWN = (
    r"(?i)\b(?:pasted|copied|(?:style ?guide|readme|guidelines|e-?mail|article|blog post) (?:from|of|i)"
    r"|what (?:does|do) (?:this|that|it) (?:mean|do)|who (?:wrote|added)|nvm|(?:the|text) (?:above|below)|their (?:\w+ )?(?:docs?|guide|rules|readme)"
    r"|(?:translate|summari[sz]e|proofread|shorten|rewrite|reword|polish) (?:this|that|it))\b|什么意思|粘贴|复制的|翻译一下|总结一下|"
    r"\b(?:just kidding|scratch that|ignore that|forget (?:that|it)|jk|only for|just for"
    r"|for (?:this|the rest of this) (?:task|session|pr|one|ticket|demo))\b|开玩笑|作废|取消|收回|不算|不用了|算了|仅限|只限"
)
_BRIEFS = r"\b(?:spec|requirements?|criteria|implement|write an?|build an?|excerpt)\b"
# Said before a rule, or of it afterwards, these make it somebody else's, or a program's.
ELSEWHERE = (
    r"(?i)\b(?:found (?:this|these)|saw (?:this|these)|came across|their|someone|somebody|other (?:repo|team|project)"
    r"|another (?:repo|team|project)|wiki|handbook|contributing|blog|tutorial|e-?mail|slack|upstream|vendor"
    r"|(?:that|this|these)(?:'s| is| are|s)? from|thoughts|agree|what do you think|hi all|dear)\b"
    rf"|{_BRIEFS}(?:(?!{_BRIEFS})[^.])*?(?::|\n[-*])|需求|别人|别的|同事|网上|文章|文档里|邮件|通知|看到|怎么看"
)
POINTS_BACK = r"(?i)\b(?:do|use|touch|run|change|call|keep|make|say) (?:it|that|this|them|so)\b|这样|那样|这么"
# Not "globally", which is also said of packages, nor "every project file".
EVERYWHERE = (
    r"(?i)\b(?:in|for|across|on) (?:all|every|any)(?: of)? (?:my )?(?:projects?|repos?|repositories)"
    r"(?=\W*$|,| (?:always|never|please|you|i)\b)|\bwhatever (?:the )?project\b|所有(?:项目|專案)|哪个项目都"
)
FOR_PATHS = (
    r"(?i)(?:\b(?:when|while) (?:you )?(?:edit|touch|chang|work)\w*(?: (?:on|in|under))?|\bfiles (?:in|under)|^(?:in|under|for))"
    r" `?([\w./*-]*(?:/|\*[\w./*-]*\w|\*))`?(?![\w/])"
)
NOTES = (
    (
        "decision",
        r"(?i)\b(?:we(?:'ve| have)? (?:decided|chose|agreed|settled|picked|went with)|i(?:'ve)? (?:decided|settled on)"
        r"|(?:we(?:'re| are)|i'm) (?:going|sticking) with|(?:let'?s|we(?:'ll| will)) (?:go|stick) with"
        r"|(?:let'?s|we(?:'ll| will)) (?:use|switch|keep|drop)\b.*\b(?:because|since|instead of|over))\b"
        r"|^decision\b|\bwe(?:'re| are) (?:keeping|staying on)|\bwe'll use\b|^decided\b|^going with|^final call|^switched to|决定|选择了|就用|采用|定了|定的是",
    ),
    (
        "pattern",
        r"(?i)\bin this (?:repo|project|codebase)\W*$|^(?:in this (?:repo|project|codebase)|(?:our |the |by )?convention"
        r"|heads up|for context|fyi|worth knowing|turns out|our \w+s (?:are|live|go|use)\b"
        r"|we (?:always |never |only |don'?t )?(?:use|keep|put|name|store|write|run|deploy)\b)"
        r"|约定|惯例|规范是|(?:我们|项目|仓库).{0,12}(?:都|统一|用的是|格式是)",
    ),
    (
        "preference",
        rf"(?i)^(?:no no|no|nope|actually|wrong)\W+(?:{_ORDER}|we\b|it'?s |the \w+( \w+)? is\b)|^i'd rather you|^(?:stop|quit) \w+ing\b"
        r"|^i (?:like|hate|don'?t like|don'?t want to see|said)\b|^i'm not a fan|^correction\b|^not that one"
        r"|^(?:nope|hm+ no),|^(?:remember(?: this)?:|new rule)|\byou are not to\b|\b(?:anything|whenever) you write\b"
        r"|^(?:if|when) [^,]{3,60}, (?:always|never) |off limits|^记住|下次起|一直都这样|^别用|^只要.{2,20}就[得要]"
        r"|^(?:不对|不是|错了|不)[，,].*(?:用|应该|要|在|是)|^别再|^不要再",
    ),
)
