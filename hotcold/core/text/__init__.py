"""Makes stored text safe to show: it stays data, whatever it contains."""

import re

from hotcold.core.text import lookalikes

_INVISIBLE = dict.fromkeys(
    [
        *(code for code in range(0x20) if chr(code) not in "\t\n\r\v\f"),
        *range(0x7F, 0x85),
        *range(0x86, 0xA0),
        *(0x00AD, 0x061C, 0x200B, 0x200E, 0x200F, 0xFEFF, 0xFFF9, 0xFFFA, 0xFFFB),
        *range(0x202A, 0x202F),
        *range(0x2060, 0x2070),
        *range(0x1D173, 0x1D17B),
        *range(0xE0000, 0xE0080),  # Tag characters: unseen by people, read by models.
    ]
)
# The first branch passes over code that indexes, such as grid[m1][m2].
_ENTRY_MARK = r"(?i)[\w)](?:\[[\w,:+ -]*+\])++|\[\s*+(m\d++(?:\s*+[,;]\s*+m\d++)*+)\s*+\]"
_FRAME_TAG = r"(?i)<(?=\s*+/?\s*+(?:hotcold|system[-_]|function_|antml))"
# A bullet or a quotation mark before it does not make it less of one.
_REMINDER = r"(?im)^(?:[^\w\n/]|[\d_])*+(hotcold)[\s*_`]*+:"


def _defused(text: str) -> str:
    """Joiners and marks stay, since many scripts need them, but they cannot hide a frame."""
    if not text.isprintable():
        text = text.translate(_INVISIBLE)
    seen = text
    if not text.isascii():
        seen = lookalikes.plain(text)
    edits: list[tuple[int, int, str]] = []
    if "[" in seen:
        marks = (found for found in re.finditer(_ENTRY_MARK, seen) if found[1])
        edits += [(*found.span(), f"({found[1]})") for found in marks]
    if "<" in seen:
        edits += [(*found.span(), "‹") for found in re.finditer(_FRAME_TAG, seen)]
    if ":" in seen and "hotcold" in seen.lower():
        edits += [(*found.span(1), f"({found[1]})") for found in re.finditer(_REMINDER, seen)]
    if not edits:
        return text
    origins = range(len(text)) if text.isascii() else lookalikes.origins(text)
    pieces, done = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[done : origins[start]], replacement]
        done = origins[end - 1] + 1
    return "".join(pieces) + text[done:]


def one_line(text: str) -> str:
    """Text that cannot close its block, pose as an entry or a reminder, or carry control codes."""
    # Line breaks go first, so that most text is then printable and needs no more work.
    line = " ".join(text.split())
    return line if (safe := _defused(line)) == line else " ".join(safe.split())


def unbroken(text: str) -> str:
    """On one line and without control codes, for a file of the user's that has no frame."""
    return " ".join(" ".join(text.split()).translate(_INVISIBLE).split())


def indented(text: str) -> str:
    """Like `one_line`, but keeps line breaks and indents the lines after the first.

    The first continues a line of the caller's, or is hotcold's own, so it may start `hotcold:`.
    """
    lines = "\n".join(text.translate(_INVISIBLE).splitlines())
    # The letter stands for what the caller puts first.
    return _defused("x " + lines)[2:].replace("\n", "\n    ")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def width(text: str) -> int:
    """Length in UTF-16 units, which is how hosts measure injected context."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can spell and UTF-8 cannot."""
    return text.encode("utf-8", "replace").decode()


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def memories(number: int) -> str:
    return count(number, "memory", "memories")
