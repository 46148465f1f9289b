"""Separates what someone said from what they pasted, what the host added, and mere chatter."""

import re

from hotcold.core.model import STOPPED
from hotcold.core.text.terms import STOP_WORDS, content_terms, tokenise
from hotcold.history.talk import citations

MAX_TURN_CHARS = 8000

_TYPED_CHARS, _TYPED_LINES = 900, 8
# A heading, a rule across the page, or an unmarked line of a log or of code.
_STRUCTURE = (
    r"(?im)^(?:#{1,4} |[-=_]{3}|(?:warning|error|hint|fatal|help|traceback)\b ?[:\[(])|[{};]$"
)
_HOST_NOTES = (
    "<command-",
    "<hook_prompt",
    "<local-command-",
    "<bash-",
    "<task-notification",
    "[Request interrupted",
    "This session is being continued",
    "Caveat: The messages below",
    "<summary>",
    "API Error",
    "No response requested.",
    "Operation stopped by hook",
    STOPPED,
)
_HOOK_FEEDBACK = r"[A-Z][\w:]{1,40} hook (?:feedback|blocking error|stopped continuation)\b"
# The words after these are for the host, or for hotcold.
_NO_REQUEST = r"compact|rename|btw|model|export|resume|add-dir|mcp|plugin|feedback|bug|.*hotcold.*"
# Codex's editor and app put open files and attachments before this.
_REQUEST_HEADING = r"(?m)^#{1,3} My request(?: for \w+)?:[ \t]*"
_IMAGE = r"</?image(?: [^<>\n]{0,300})?>\s*|\[Image(?: #\d+|: source: [^\]\n]{1,300})\] ?"
# What a host says in the assistant's name when a request fails.
_HOST_ERROR = (
    r"(?:Prompt is too long|Request timed out|Invalid API key|Credit balance is too low"
    r"|You've hit your limit|Claude AI usage limit reached)\W*(?:[·|].{0,150})?"
)
_STOP_STEMS = STOP_WORDS | {"ar", "be", "befor", "doe", "ha", "hi", "onli", "thei", "thi", "wa"}
_INJECTED = ("hotcold", "system-reminder", "ide_selection", "ide_opened_file")
_ELEMENT = r"<([A-Za-z][\w:-]{0,60})(?:\s[^<>]{0,300})?>"
# A name that says that an element is meant for the model.
_FOR_THE_MODEL = (
    r"(?i)(?:^|[-_])(?:instruction|system|context|rule|guideline|guidance|reminder|env(?:ironment)?)s?"
    r"(?:[-_]|$)"
)
# The HTML elements that hold text or other elements.
_HTML = (
    r"a|b|i|p|h[1-6]|div|span|[uod]l|li|d[dt]|t[dhr]|table|pre|code|em|strong|small|button|label|form"
    r"|title|textarea|script|style|template|blockquote|section|article|aside|header|footer|main|nav"
    r"|details|dialog|option|select|(?:fig)?caption|body|html|svg|text"
)
_ABOUT_MARKUP = r"(?i)\b(?:xml|html|markup|jsx)\b"
_POINTS = r"(?i)\b(?:this|these|that|it|above|below|following|here|tag|element|xml)\b|:$|这"
# A launcher may instead wrap the person's own words.
_AROUND_THE_REQUEST = r"(?i)(?:user|human)[-_]?(?:query|request|message|prompt|input|task)"
# Words that keep a session moving, or report that a routine step went as it should.
_ROUTINE = content_terms(
    """ok okay k yes yeah yep sure thanks thank thx please good great nice cool fine perfect right
    done go ahead carry continue proceed keep going next try run ran rerun test tests testing suite
    pass passed passing green ls list listed files file folder directory current check look looks
    looking let now see show status lgtm sounds got understood works worked work still everything
    nothing anything else need want like help know make successfully success failures errors changes
    result output ready hi hello hey welcome contains found one time well alright
    好的 好 继续 谢谢 可以 行 嗯 对 没问题 收到 明白 运行 测试 通过 全部 跑 一下 完成 看"""
)
# What any request in any project may say, which therefore names no subject.
_GENERAL = content_terms(
    """add fix update change remove delete create implement write use get set put move start stop
    review explain tell give find think mean try seem say ask call take way thing something code
    function method line new old first last also instead actually maybe issue problem bug error
    fail failure broken wrong correct commit push pull merge rebase branch git pr ci lint build plan
    feedback comment address evaluate follow request please open close back able etc e g let
    isn aren won wouldn shouldn dont cant im its whats thats"""
)
_NO_SUBJECT = _STOP_STEMS | _ROUTINE | _GENERAL
# A prompt of only these words says nothing but "go on".
_ACKNOWLEDGING = frozenset(
    tokenise(
        """ok okay k y yes yeah yep yup sure thanks thank you thx ty please pls good great nice cool
        fine perfect right alright done go ahead on carry continue proceed keep going next lgtm sounds
        looks got it do that understood hi hello hey a lot all very much
        好的 好 继续 繼續 谢谢 謝謝 可以 行 嗯 对 對 没问题 收到 明白"""
    ).words
)
_INTRODUCES_PASTE = (
    r"(?i)(?:\b(?:says?|said|wrote|writes|reads?|states?|following|below|this|these|here(?:'s| is)"
    r"|from|logs?|output|error|readme|docs?|guide|e-?mail|message|comment|quote|text|translate"
    r"|summari[sz]e|proofread|rewrite|example|pasted?)\b|说|写|如下|下面|以下|内容|日志|报错|翻译|文档|这段)"
    r"[^:：\n]{0,80}[:：]"
)
_QUOTED = r"\"[^\"]{12,}\"|“(?:[^“”]|“[^“”]*+”){8,}+”|「(?:[^「」]|「[^「」]*+」)*+」|『[^『』]*+』|(?<!\w)['‘][^'‘’\n]{12,}+['’](?!\w)|`(?:[^`\n ]*+ ){3}[^`\n]*+`"
_NOT_PROSE = r"\s{4}|\t|\s*(?:[>#$|]|//|/\*|<!--|\*\*?(?!\S*\w\*)(?! )|--|\[?\d{2,4}[-:/]\d|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|TRACE|FAIL|FAILED|TODO|FIXME)\b|\w*(?:Error|Warning)\b)"
QUOTE_MARK = "\N{OBJECT REPLACEMENT CHARACTER}"


def without_injections(text: str) -> str:
    """Empty if the host wrote all of it."""
    text = _after_a_command(text)
    if _is_the_hosts(text.lstrip()) or re.fullmatch(_HOST_ERROR, text[:300].strip()):
        return ""
    for tag in _INJECTED:
        if f"<{tag}" in text:
            text = re.sub(rf"(?s)<{tag}[ >].*?(?:</{tag}>|\Z)", "", text)
    if "[m" in text:
        text = "\n".join(line for line in text.splitlines() if not citations.listed(line))
    return text.strip()


def _is_the_hosts(text: str) -> bool:
    return text.startswith(_HOST_NOTES) or bool(re.match(_HOOK_FEEDBACK, text))


def _after_a_command(prompt: str) -> str:
    """What was typed after a slash command, if that is a request. It may be as a host records it."""
    text = prompt.lstrip()
    if text.startswith("<command-"):
        name, typed = (
            re.search(rf"(?s)<command-{part}>(.*?)</command-", text) for part in ("name", "args")
        )
        text = f"/{name[1].lstrip('/')} {typed[1]}" if name and typed else "/none"
    if not (found := re.match(r"/([\w:-]+)(?:\s+|$)", text)):
        return prompt
    rest = text[found.end() :]
    is_a_request = rest.count(" ") > 1 or not rest.isascii()
    return rest if is_a_request and not re.fullmatch(_NO_REQUEST, found[1]) else ""


def unwrapped(prompt: str) -> str:
    """A prompt without the elements that a launcher or a host put before and after it."""
    text = _after_a_command(prompt).strip()
    if text.startswith("#") and (request := re.search(_REQUEST_HEADING, text)):
        text = text[request.end() :].strip()
    if "mage" in text:
        text = re.sub(_IMAGE, "", text).strip()
    while text.startswith("<") and (opening := re.match(_ELEMENT, text)):
        inside, closed, after = text[opening.end() :].partition(f"</{opening[1]}>")
        if re.fullmatch(_AROUND_THE_REQUEST, opening[1]):
            return inside.strip()
        apart = not after or after.startswith(("\n", "\r", "<"))
        if not (closed and _is_wrapper(opening[1], inside, after[:300].strip(), apart=apart)):
            break
        text = after.lstrip()
    while text.endswith(">") and (closing := re.search(r"</([\w:-]+)>\Z", text[-100:])):
        # Its text may name its own tag, so one that opens a line is the likelier start.
        start = text.rfind(f"\n<{closing[1]}") + 1 or text.rfind(f"<{closing[1]}")
        if start <= 0 or not (opening := re.compile(_ELEMENT).match(text, start)):
            break
        inside, apart = text[opening.end() : -len(closing[0])], text[start - 1] in "\n>"
        if apart and re.fullmatch(_AROUND_THE_REQUEST, opening[1]):
            return inside.strip()
        if not _is_wrapper(opening[1], inside, text[:start][-300:].strip(), apart=apart):
            break
        text = text[:start].rstrip()
    return "" if _is_the_hosts(text) else text


def _is_wrapper(name: str, inside: str, request: str, *, apart: bool) -> bool:
    """Whether a program added an element. One that is `apart` shares no line with the request."""
    # Another wrapper beside it is not the request.
    request = "" if request.startswith("<") or request.endswith(">") else request
    is_prose = inside.strip().count(" ") >= 2 or not inside.isascii()
    if re.search(_FOR_THE_MODEL, name):
        is_markup = inside.lstrip().startswith("<") and name.isalpha()
        if is_markup and re.search(_POINTS, request):
            return False
        return apart or is_prose
    if not apart or ":" in name or re.fullmatch(_HTML, name, re.IGNORECASE):
        return False
    if re.search(_ABOUT_MARKUP, request) or name.lower() in request.lower():
        return False
    if "_" in name or "-" in name:
        # Programs name their elements so, and so do web components.
        return "_" in name or not re.search(rf"</(?:{_HTML})>", inside)
    # Any other name may be XML's, unless it holds only prose and the request is about something else.
    is_block = inside.startswith(("\n", "\r")) and is_prose and "</" not in inside
    return is_block and name.islower() and bool(request) and not re.search(_POINTS, request)


def substance(text: str) -> set[str]:
    """The terms that make a turn worth keeping. A pair of CJK characters counts as one."""
    terms = content_terms(text[:1500]) - _ROUTINE
    return {term for term in terms if len(term) > 1 and not term[0].isdigit()}


def topic(text: str) -> set[str]:
    """The terms that say what a request is about. An acknowledgement or a routine one has none."""
    return substance(text) - _GENERAL


def without_stop_words(terms: str) -> set[str]:
    """The terms that carry meaning, among a memory's indexed ones."""
    return set(terms.split()) - _STOP_STEMS


def subject_terms(terms: str) -> set[str]:
    """What `topic` would give, from a memory's indexed terms."""
    return {term for term in set(terms.split()) - _NO_SUBJECT if term[1:] and term[0].isalpha()}


def is_acknowledgement(prompt: str) -> bool:
    words = tokenise(re.sub(r"\bm\d+\b", "", prompt[:200])).words
    return _ACKNOWLEDGING.issuperset(words) and not prompt[200:]


def looks_typed(prompt: str) -> bool:
    """Whether it is short and plain enough to hold no paste but those that are marked."""
    text = "".join(prompt.split("```")[::2])
    if len(text) > _TYPED_CHARS or text.strip().count("\n") >= _TYPED_LINES:
        return False
    return "\n" not in text or not re.search(_STRUCTURE, text)


def own_words(prompt: str) -> str:
    """A prompt without code, quotations and pasted text. A quotation leaves a mark in its place."""
    text = prompt[:MAX_TURN_CHARS]
    if "```" in text or "~~~" in text or '"""' in text:
        text = re.sub(r'(?s)(?:[:：]\s{0,4})?(```|~~~|""").*?(?:\1|\Z)', "\n", text)
    if "</" in text:
        text = re.sub(r"(?s)<([\w-]{1,40})[^>\n]{0,200}>.*?(?:</\1>|\Z)", "\n", text)
    if (":" in text or "：" in text) and (paste := re.search(_INTRODUCES_PASTE, text)):
        # Nothing says where such a paste ends.
        text = text[: paste.end() - 1] + " " + QUOTE_MARK
    if "\n" in text or not text[:1].islower():
        text = re.split(r"(?m)^[^\S\n]*+(?:[-=_]{3,}+[^\S\n]*+$|#{1,4} )", text, maxsplit=1)[0]
        text = "\n".join(line for line in text.splitlines() if not re.match(_NOT_PROSE, line))
    return re.sub(_QUOTED, QUOTE_MARK, text) if any(q in text for q in "\"“「『'‘`") else text


def sentences(text: str) -> list[str]:
    # A citation often follows the full stop of its sentence.
    parts = re.split(r"(?<=[.!?])(?<!\.g\.)(?<!\.e\.)\s+(?!\[m)|(?<=[。！？])|\n", text)
    return [part.strip() for part in parts if part.strip()]


def without_echoes(reply: str, shown: list[set[str]]) -> str:
    """Drop what only repeats a memory, or each session that used one would store it again."""

    def echoes(sentence: str) -> bool:
        terms = content_terms(citations.removed(sentence)) if shown else set()
        # One that cites a memory is most likely its paraphrase, unless it has much more to say.
        share, news = (0.3, 4) if citations.mentioned(sentence) else (0.75, 6)
        return any(
            len(memory & terms) >= max(2, share * len(memory)) and len(terms - memory) < news
            for memory in shown
        )

    lines = []
    for line in reply[:MAX_TURN_CHARS].splitlines():
        parts = sentences(line) if shown and any(map(echoes, sentences(line))) else []
        lines.append(" ".join(p for p in parts if not echoes(p)) if parts else line)
    return citations.removed("\n".join(lines)).strip()
