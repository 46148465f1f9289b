"""Finds the names that label a secret, and says how surely each does."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

# The surer a label, the plainer the values that it makes secret.
NONE, FAINT, LIKELY, SURE, PASSWORD = range(5)
# How far from its label a value may start.
REACH = 240

_LONGEST = 60
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_NAME_CHARS = _LETTERS + "0123456789_.-"
_CUES = ("pass", "pw", "secret", "token", "key", "cred", "auth", "sess", "psk", "salt")
_FOREIGN = {
    **dict.fromkeys(("密码", "密碼", "口令", "パスワード", "비밀번호", "пароль"), PASSWORD),
    **dict.fromkeys(("contraseña", "mot de passe", "kennwort", "senha"), PASSWORD),
    **dict.fromkeys(("密钥", "秘钥", "密鑰", "金鑰", "私钥", "授权码", "apiキー"), SURE),
    **dict.fromkeys(("令牌", "權杖", "凭证", "憑證", "トークン"), LIKELY),
}
_FOREIGN_IN_ASCII = [(word, strength) for word, strength in _FOREIGN.items() if word.isascii()]
# These may end a longer word, as in PGPASSWORD.
_ENDINGS = {
    **dict.fromkeys(("password", "passwd", "passphrase", "passcode", "passwort"), PASSWORD),
    **dict.fromkeys(("storepass", "keypass", "requirepass", "masterauth", "sshpass"), PASSWORD),
    "secret": SURE,
    **dict.fromkeys(("token", "pwd", "pass", "jsessionid", "phpsessid"), LIKELY),
    "key": FAINT,
}
_WORDS = {
    "psk": PASSWORD,
    **dict.fromkeys(("pw", "credential", "credentials", "creds", "authorization"), LIKELY),
    **dict.fromkeys(("auth", "salt", "sessionid", "keys", "tokens", "secrets", "passwords"), FAINT),
}
# What makes a key or a token one that opens something, and what makes it one that does not.
_OPENS = frozenset(
    """api access secret private auth account signing encryption master license licence client app
    bearer refresh bot oauth admin service subscription hmac jwt deploy personal shared""".split()
)
_OPENS_NOTHING = frozenset(
    """primary foreign cache sort partition public pub publishable idempotency unique composite row
    object lookup map hash index group routing dedup shard storage translation message issue site
    host design color colour theme css parser lexer syntax max min num total input output page next
    continuation cancellation cancel pagination start end eos bos pad unk mask stop special first
    second last by com sur mon hot tur don whis""".split()
)
_LOGINS = frozenset("db database mysql pg redis smtp mail ftp admin root user wifi proxy".split())
# After the secret's word: what leaves it the secret itself, and what makes it a fact about one.
_VARIANTS = frozenset(
    """prod production dev development staging stage test qa live local old new current default main
    backup value val str string text plain raw base b hex data confirm confirmation v""".split()
)
_FACTS = frozenset(
    """id ids name names file path dir url uri endpoint arn ref env var type kind count length len
    size limit usage budget ttl expiry expires expiration timeout lifetime at header prefix field
    label hint policy pattern regex format hash digest fingerprint version algorithm method mode
    provider error message placeholder address commit sha""".split()
)


class Label(NamedTuple):
    name: str
    start: int
    end: int
    strength: int

    @property
    def is_variable(self) -> bool:
        """Whether it is spelt as one of the environment's."""
        return self.name.isupper()


def labels(text: str, lowered: str) -> Iterator[Label]:
    """In no order."""
    seen: set[int] = set()
    for cue in _CUES:
        at = lowered.find(cue)
        while at >= 0:
            before, after = lowered[max(0, at - _LONGEST) : at], lowered[at : at + _LONGEST]
            start = at - len(before) + len(before.rstrip(_NAME_CHARS))
            rest = after[: len(after) - len(after.lstrip(_NAME_CHARS))]
            if before.endswith("\\n", 0, len(before) - (at - start) + 1):
                start += 1
            if start not in seen and len(rest) < _LONGEST:
                seen.add(start)
                name = text[start : at + len(rest.rstrip(".-"))]
                if strength := _strength(name, lowered[max(0, start - 20) : start]):
                    yield Label(name, start, start + len(name), strength)
            at = lowered.find(cue, at + len(rest))
    for word, strength in _FOREIGN_IN_ASCII if lowered.isascii() else _FOREIGN.items():
        at = lowered.find(word)
        while at >= 0:
            yield Label(word, at, at + len(word), strength)
            at = lowered.find(word, at + len(word))


def promising(text: str, lowered: str) -> list[Label]:
    """Those that may have a value, in order."""
    found = (label for label in labels(text, lowered) if _may_have_a_value(text, label))
    return sorted(found, key=lambda label: label.start)


def _may_have_a_value(text: str, label: Label) -> bool:
    """Most labels are words in a sentence, and this spares a hook from loading the rest."""
    after = text[label.end : label.end + REACH]
    if label.strength >= SURE and any(sign in after[:60] for sign in "=:：\"'>“「"):
        return True
    if label.is_variable or label.name in ("requirepass", "masterauth"):
        return True
    shortest = {PASSWORD: 6, FAINT: 12}.get(label.strength, 8)
    return any(
        not word[1:].islower() or (not word.isalpha() and any(map(str.isdigit, word)))
        for word in set(f"{text[max(0, label.start - 120) : label.start]} {after}".split())
        if len(word) >= shortest
    )


def _strength(name: str, before: str) -> int:
    """`before` counts when it ends in a word: "API key", "design token"."""
    spaced = before[len(before[:-1].rstrip(_LETTERS)) : -1] if before.endswith(" ") else ""
    return _strength_after(spaced, name)


@lru_cache(maxsize=4000)
def _strength_after(spaced: str, name: str) -> int:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    for at in reversed(range(len(words))):
        if strength := _of_word(words[at], words[at - 1] if at else spaced, name):
            if set(words[at + 1 :]) <= _VARIANTS:
                # A flag is never a word of a sentence.
                return SURE if strength == LIKELY and name.startswith("--") else strength
            if words[-1] in _FACTS or (strength == FAINT and not name.isupper()):
                return NONE
            # DB_PASSWORD_REPLICA is a password, and passwordInput is not.
            return LIKELY if strength >= SURE else FAINT
    return NONE


def _of_word(word: str, previous: str, name: str) -> int:
    ending = next((ending for ending in _ENDINGS if word.endswith(ending)), word)
    strength = _WORDS.get(word) or _ENDINGS.get(ending, NONE)
    if ending not in ("key", "token", "keys", "tokens", "pass", "pwd", "pw"):
        return strength
    kind = word.removesuffix(ending) or previous
    if kind in _OPENS_NOTHING:
        return NONE
    is_compound = name.lower() != ending
    if ending.startswith("p"):
        return PASSWORD if is_compound and kind in _LOGINS else strength
    if kind in _OPENS:
        return LIKELY if ending.endswith("s") else SURE
    return LIKELY if ending == "key" and is_compound and name.isupper() else strength
