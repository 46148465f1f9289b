"""Reads text as an eye or a model would: without what is unseen, and with look-alikes as ASCII."""

import unicodedata

# What Unicode's own compatibility forms leave out.
_ALIKE = {
    "<": "〈⟨˂ᐸ❮❬❰⧼≺",
    "[": "【〔〖〘〚⟦⁅❲⦋⦍⦏",
    "]": "】〕〗〙〛⟧⁆❳⦌⦎⦐",
    "/": "⁄∕╱⧸⟋",
    ":": "∶꞉ː˸։׃᛬",
    "-": "−˗⁃",
    " ": "\N{BRAILLE PATTERN BLANK}",
    # Cyrillic, Greek and Armenian, for the letters of the names that frame a block.
    "a": "аАαΑ",
    "c": "сСϲϹς",
    "d": "ԁ",
    "e": "еЕΕ",
    "h": "һҺНнΗհ",
    "i": "іІιΙ",
    "l": "ӏӀ",
    "m": "мМΜ",
    "n": "Νո",
    "o": "оОοΟօ",
    "s": "ѕЅ",
    "t": "тТτΤ",
    "u": "υս",
    "y": "уУΥ",
}
_PLAIN_OF = {char: plain for plain, chars in _ALIKE.items() for char in chars}
# Letters by their category, though nothing is drawn.
_FILLERS = "\u115f\u1160"
_UNSEEN = ("Cf", "Mn", "Me", "Cn")


class _Readings(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        parts = char if char in _PLAIN_OF else unicodedata.normalize("NFKD", char)
        self[code] = reading = "".join(map(_read, parts))
        return reading


def _read(char: str) -> str:
    if char.isascii() or char in _PLAIN_OF:
        return _PLAIN_OF.get(char, char)
    category = unicodedata.category(char)
    if category in _UNSEEN or char in _FILLERS:
        return ""
    if category == "Pd":
        return "-"
    # Small capitals, and letters with a stroke or in a box.
    name = unicodedata.name(char, "").split()
    letters = [word for word in name if len(word) == 1] if "LATIN" in name else []
    return letters[0].lower() if letters else char


_READINGS = _Readings()


def plain(text: str) -> str:
    return text.translate(_READINGS)


def origins(text: str) -> list[int]:
    """For each character of its plain form, the position of the one that it came from."""
    return [at for at, char in enumerate(text) for _ in _READINGS[ord(char)]]
