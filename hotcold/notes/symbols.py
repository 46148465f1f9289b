"""Finds the code that a note names, and fingerprints it. It parses no language."""

import re
import zlib

_MOST = 8
_BODY_LINES = 80
_PATH = r"(?<![\w/.:@-])((?:[\w.@-]+/)*[\w.@-]*\w\.[A-Za-z]\w{0,7})(?::(\d+(?:-\d+)?))?(?![\w/])"
_QUOTED_NAME = r"`(?:\w+(?:\.|::))*([A-Za-z_]\w{2,})(?:\([^`]*\))?`"
_PLAIN_NAME = (
    r"(?a)\b([A-Za-z_]\w{2,}(?=\()|(?=\w*(?:[A-Za-z0-9]_[A-Za-z]|[a-z][A-Z]))[A-Za-z_]\w+)"
)
_KEYWORD = (
    r"\b(?:def|class|function\*?|func(?: \([^)]*\))?|fn|fun|type|interface|struct|enum|trait"
    r"|const|let|var|val|module|object|record|define) +"
)
# Stands before a range of lines, where an anchor has no symbol.
LINES = ":"


def paths_in(text: str) -> dict[str, str]:
    """What look like files, each with any lines given, such as `10-12`."""
    return dict(re.findall(_PATH, text[:4000])[:_MOST])


def names_in(text: str) -> list[str]:
    prose = re.sub(_QUOTED_NAME, r" \1() ", text[:4000], flags=re.ASCII)
    return list(dict.fromkeys(re.findall(_PLAIN_NAME, re.sub(_PATH, " ", prose))))[:_MOST]


def mentions(source: str, name: str) -> bool:
    return name in source and bool(re.search(rf"\b{re.escape(name)}\b", source))


def definition(source: str, name: str) -> int:
    """A fingerprint of the lines that define it, or 0 if none seem to."""
    lines, word = source.splitlines(), re.escape(name)
    defines = (
        rf"{_KEYWORD}{word}\b|^\W{{0,8}}{word}\W? ?(?::[^=]*)?=[^=]"
        rf"|^[\w\s<>\[\]*&:,]*\b{word}\([^;]*\{{\s*$"
    )
    for start, line in enumerate(lines):
        if name in line and len(line) < 400 and re.search(defines, line):
            end = start + 1
            while end < min(len(lines), start + _BODY_LINES) and _is_inside(lines[end], line):
                end += 1
            return fingerprint(lines[start:end])
    return 0


def of_range(source: str, lines: str) -> int:
    first, last = _bounds(lines)
    chosen = source.splitlines()[first - 1 : last]
    return fingerprint(chosen) if len(chosen) == last - first + 1 else 0


def has_range(source: str, lines: str, digest: int) -> bool:
    """Lines that were only pushed up or down are the same lines."""
    first, last = _bounds(lines)
    every, size = source.splitlines(), last - first + 1
    return any(fingerprint(every[n : n + size]) == digest for n in range(len(every)))


def fingerprint(lines: list[str]) -> int:
    """Formatting changes nothing."""
    return 1 + zlib.crc32(re.sub(r"[\s,;'\"]+", "", "".join(lines)).encode(errors="replace"))


def _bounds(lines: str) -> tuple[int, int]:
    first, _, last = lines.partition("-")
    return max(1, int(first)), min(max(int(first), int(last or first)), int(first) + _BODY_LINES)


def _is_inside(line: str, opening: str) -> bool:
    depth, code = len(opening) - len(opening.lstrip()), line.lstrip()
    return not code or len(line) - len(code) > depth or code[0] in ")]}{"
