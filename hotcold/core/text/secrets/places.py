"""Finds secrets that have no label, and are known by where they stand: in a URL, after a flag."""

import re
from collections.abc import Callable, Iterator

from hotcold.core.text.secrets import Span, values
from hotcold.core.text.secrets.labels import LIKELY, labels

# The rest of one command, up to the flag that matters.
_ARGUMENTS = r"\b(?:[^\n|;&`]|(?<=\\)\n){0,200}?(?<= )"
_WORD = r"[\"']?(?P<value>(?<=\")[^\"\n]{1,200}+(?=\")|(?<=')[^'\n]{1,200}+(?=')|(?!-)[^\s\"'<`]++)"
_LITERAL = r"[\"'](?P<value>[^\s\"']{1,200}+)[\"']"
_ARGUMENT = r"(?:[\"'][^\"'\n]{0,200}+[\"']|[\w.]{1,40}+),\s{0,40}+"


def _anything(value: str) -> bool:
    return True


def _unlike_a_word(value: str) -> bool:
    return bool(re.search(r"[0-9=+]|[a-z][A-Z].*[a-z][A-Z]", value))


def _like_a_password(value: str) -> bool:
    return (
        len(value) >= 6
        and values.is_mixed(value)
        and not values.is_harmless(values.Value(value, 0, ""))
    )


def _like_a_key(value: str) -> bool:
    return len(value) >= 16 and values.is_generated(value)


def _no_port(value: str) -> bool:
    return not re.fullmatch(r"[\d:.]{1,21}(?:/\w+)?", value) or (value.isdigit() and len(value) > 5)


# Cues, a pattern, and what its value must look like.
_PLACES: tuple[tuple[tuple[str, ...], str, Callable[[str], bool]], ...] = (
    (
        ("curl",),
        rf"\bcurl{_ARGUMENTS}(?:-[uU] ?|--(?:proxy-)?user[ =])[\"']?[^\s:\"']{{1,100}}+:{_WORD}",
        _anything,
    ),
    (
        ("curl",),
        rf"\bcurl{_ARGUMENTS}(?:-u ?|--user[ =])[\"']?(?P<value>[\w-]{{16,200}}+):",
        _like_a_key,
    ),
    (
        ("http -a", "https -a", "--auth "),
        rf"(?:\bhttps? -a|--auth) [\"']?[^\s:]{{1,100}}+:{_WORD}",
        _anything,
    ),
    (
        ("mysql", "mariadb", "7z"),
        rf"\b(?:mysql|mariadb|7z)[\w-]{{0,8}}{_ARGUMENTS}-p{_WORD}",
        _anything,
    ),
    (("sshpass",), rf"\bsshpass -p ?{_WORD}", _anything),
    (
        (" login ", "mongo"),
        rf"\b(?:(?:docker|podman|buildah|skopeo|registry|oras|az|oc|cf) login|mongo(?:sh|dump|restore|export|import)?(?= )){_ARGUMENTS}-p[ =]?{_WORD}",
        _no_port,
    ),
    (
        ("redis-cli", "valkey-cli"),
        rf"\b(?:redis|valkey)-cli{_ARGUMENTS}(?:-a|AUTH|auth) {_WORD}",
        _anything,
    ),
    (
        ("sqlcmd", "zip -", "mosquitto_", "ipmitool"),
        rf"\b(?:sqlcmd|(?:un)?zip|mosquitto_[ps]ub|ipmitool){_ARGUMENTS}-P ?{_WORD}",
        _anything,
    ),
    (("ldap",), rf"\bldap[a-z]{{3,8}}{_ARGUMENTS}-w ?{_WORD}", _anything),
    (("ssh-keygen",), rf"\bssh-keygen{_ARGUMENTS}-[NP] {_WORD}", _anything),
    (("openssl",), rf"\bopenssl{_ARGUMENTS}(?:-pass(?:in|out|word)? pass:|-k ){_WORD}", _anything),
    (("smbclient",), rf"\bsmbclient{_ARGUMENTS}-U [\"']?[^\s%]{{1,100}}+%{_WORD}", _anything),
    (
        ("htpasswd -",),
        rf"\bhtpasswd -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}}(?: [^\s]{{1,100}}+){{1,2}} {_WORD}",
        _anything,
    ),
    (
        ("rabbitmqctl",),
        rf"\brabbitmqctl (?:add_user|change_password) \S{{1,100}}+ {_WORD}",
        _anything,
    ),
    (("vault login",), rf"\bvault login {_WORD}", _like_a_key),
    (
        ("sqlplus", "jdbc:oracle"),
        r"(?:\bsqlplus |jdbc:oracle:\w{3,4}:)\w{1,40}+/(?P<value>[^\s@]{1,100}+)",
        _anything,
    ),
    # A secret piped to a command that reads one.
    (
        ("-stdin", "sudo -s", "chpasswd", "--with-token", "secret "),
        rf"\b(?:echo|printf)(?: -n)? (?:[\"']?\w{{1,32}}:)?{_WORD}[\"']? ?\| ?[^\n|]{{0,120}}?(?:password-stdin|passwd --stdin|sudo -S|chpasswd|--with-token|secret (?:set|put|create))",
        _anything,
    ),
    (("identified ",), rf"(?i:identified (?:with \w{{1,40}} )?by) (?=[\"']){_WORD}", _anything),
    (
        ("password '",),
        rf"(?i:(?:with|encrypted|login|(?:user|role) \w{{1,40}}) password) (?='){_WORD}",
        _anything,
    ),
    (
        ("machine ",),
        rf"\bmachine \S{{1,100}}+\s{{1,20}}+login \S{{1,100}}+\s{{1,20}}+password {_WORD}",
        _anything,
    ),
    # A line of .pgpass, and a data source name of Go's.
    (
        (":543", "432:", ":*:"),
        r"(?<![^\s\"'`])[\w.*-]{1,100}+:(?:543\d\d?|\d{1,2}432|\*):(?!\d+:)[\w*-]{1,64}+:[\w*.@-]{1,64}+:(?P<value>[^\s\"'`]{4,}+)",
        _anything,
    ),
    (
        ("@tcp(", "@unix("),
        r"(?<![\w:])\w{1,40}+:(?P<value>[^\s\"]{1,100}?)@(?:tcp|unix)\(",
        _anything,
    ),
    # A user and a password as arguments.
    (
        ("auth=", "auth =", "auth:", "auth(", "credential(", "credentials("),
        rf"(?i:auth ?[=:] ?[(\[]|(?:basic|digest)_?auth\(|(?:network|password|plain)credentials?\(){_ARGUMENT}{_LITERAL}",
        _anything,
    ),
    (
        ("login(", "authenticate(", "auth(", "connect(", "connection("),
        rf"(?i:login|authenticate|auth|connect(?:ion)?)\((?:{_ARGUMENT}){{1,2}}{_LITERAL}",
        _like_a_password,
    ),
    (
        ("login:", "credentials", "creds", "账号", "帳號"),
        r"(?i:login:|cred(?:ential)?s(?::| are)|账号密码[:：是]|帳號密碼[:：是]) ?[\w.@-]{1,60}+(?: ?/ ?|:)(?P<value>[!#-&(-+\--_a-~]{6,100}+)",
        _like_a_password,
    ),
    (
        ("bearer", "authorization"),
        r"(?i:\bbearer|authorization[\"':= ]{1,6}(?:basic|token)) {1,4}(?P<value>[\w.~+/=-]{8,}+)",
        _unlike_a_word,
    ),
    (
        ("sig=", "signature=", "?code=", "&code="),
        r"(?i:[?&](?:sig|(?:x-\w{1,6}-)?signature|code))=(?P<value>[\w%+/=.-]{16,}+)",
        _like_a_key,
    ),
)
_URL_PLACES = (
    (r"://(?!git@)[^\s:/]{0,200}+:(?P<value>(?!\d{1,5}[/?#])[^\s\"<>]{1,200})(?=@\S)", _anything),
    (r"://(?P<value>[\w.~%+=-]{16,200}+)(?::[^\s@/]{0,40}+)?@\w", _like_a_key),
)
_COOKIES = r"(?i)(?:cookie[\"']?:|--cookie|\bcurl [^\n]{0,200}?(?<= )-b) ?[\"']?([^\n\"']{1,4000}+)"


def spans(text: str, lowered: str) -> Iterator[Span]:
    for cues, pattern, is_secret in _PLACES:
        for cue in cues:
            if cue in lowered:
                yield from _matching(text, pattern, is_secret)
                break
    if "://" in text and "@" in text:
        for pattern, is_secret in _URL_PLACES:
            yield from _matching(text, pattern, is_secret)
    if "cookie" in lowered or ("curl " in text and " -b" in text):
        for header in re.finditer(_COOKIES, text):
            for start, end in _matching(
                header[1], r"=(?P<value>[^\s;]{12,}+)", values.is_generated
            ):
                yield header.start(1) + start, header.start(1) + end
    if "|\n|" in text:
        yield from _columns(text)


def _matching(text: str, pattern: str, is_secret: Callable[[str], bool]) -> Iterator[Span]:
    for found in re.finditer(pattern, text):
        if not values.is_placeholder(value := found["value"][:200]) and is_secret(value):
            yield found.span("value")


def _columns(text: str) -> Iterator[Span]:
    """The cells of a Markdown table under a heading such as "Password"."""
    at, secret = 0, None
    for line in text.split("\n"):
        cells = line.split("|") if line.startswith("|") else []
        if not cells:
            secret = None
        elif secret is None:
            secret = {n for n, cell in enumerate(cells) if _is_heading(cell.strip(" *`"))}
        elif secret:
            start = at
            for n, cell in enumerate(cells):
                value = cell.strip(" `")
                if n in secret and _like_a_password(value[:200]) and values.is_jumbled(value[:200]):
                    yield start + cell.index(value), start + cell.index(value) + len(value)
                start += len(cell) + 1
        at += len(line) + 1


def _is_heading(cell: str) -> bool:
    found = labels(cell, cell.lower()) if len(cell) < 40 else ()
    return any(label.strength >= LIKELY and label.end == len(cell) for label in found)
