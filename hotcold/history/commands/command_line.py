"""Reads a shell's command line as the simple commands in it."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

LONGEST = 100_000
_OPERATORS = ("&&", "||", "|", "|&", ";", "&")
_SIMPLE = ("command", "declaration_command", "unset_command", "test_command")
_ASSIGNMENTS = ("variable_assignment", "variable_assignments")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
# The status of one of these says nothing of a command inside it.
_CONTROL = {
    *(f"{kind}_statement" for kind in ("for", "c_style_for", "while", "if", "case")),
    "negated_command",
}
_DEEPEST = 200


class Command(NamedTuple):
    """`words` are unquoted, start with any assignments, and leave out redirections.

    `before` and `after` are the operators beside it, with ";" for a new line and "" for none.
    One in a substitution is `within` the command of that number.
    """

    words: tuple[str, ...]
    before: str = ""
    after: str = ""
    in_control: bool = False
    within: int | None = None


class Parsed(NamedTuple):
    """One that is not `sound` has only what could be made out."""

    commands: tuple[Command, ...]
    sound: bool


@lru_cache(maxsize=32)
def parse(line: str) -> Parsed:
    from tree_sitter import Parser

    root = Parser(_bash()).parse(line[:LONGEST].encode(errors="replace")).root_node
    reader = _Reader()
    reader.read(root, False, 0)
    sound = not (root.has_error or reader.is_cut or line[LONGEST:])
    return Parsed((*reader.commands, *reader.substituted), sound)


@cache
def _bash() -> "Language":
    # On first use: the grammar takes as long to import as Python does to start.
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


class _Reader:
    """It goes by the order of the text, since the grammar hangs a redirection on a whole list."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.substituted: list[Command] = []
        self.is_cut = False

    def read(self, node: "Node", in_control: bool, depth: int) -> None:
        kind = node.type
        if depth > _DEEPEST:
            self.is_cut = True
        elif kind in _OPERATORS:
            if self.commands and not self.commands[-1].after:
                self.commands[-1] = self.commands[-1]._replace(after=kind)
        elif kind in _SUBSTITUTIONS:
            inner = _Reader()
            for child in node.children:
                inner.read(child, in_control, depth + 1)
            found = (*inner.commands, *inner.substituted)
            outer = max(0, len(self.commands) - 1)
            self.substituted += [command._replace(within=outer) for command in found]
            self.is_cut |= inner.is_cut
        elif kind in (*_SIMPLE, *_ASSIGNMENTS):
            parts = [node] if kind == _ASSIGNMENTS[0] else node.children
            self._add([_word(part) for part in parts if "redirect" not in part.type], in_control)
            self._read_substitutions(node, depth)
        elif kind == "file_redirect":
            # To the grammar, the arguments that follow `>file` are more files.
            if (more := node.children_by_field_name("destination")[1:]) and self.commands:
                last = self.commands[-1]
                self.commands[-1] = last._replace(words=(*last.words, *map(_word, more)))
        elif kind != "function_definition":
            for child in node.children:
                self.read(child, in_control or kind in _CONTROL, depth + 1)

    def _add(self, words: list[str], in_control: bool) -> None:
        before = ""
        if self.commands:
            before = self.commands[-1].after or ";"
            self.commands[-1] = self.commands[-1]._replace(after=before)
        self.commands.append(Command(tuple(words), before, in_control=in_control))

    def _read_substitutions(self, node: "Node", depth: int) -> None:
        for child in node.children if depth < _DEEPEST else ():
            if child.type in _SUBSTITUTIONS:
                self.read(child, False, depth + 1)
            elif child.child_count:
                self._read_substitutions(child, depth + 1)


def _word(node: "Node") -> str:
    """Expansions stay as they are written."""
    text = (node.text or b"").decode(errors="replace")
    match node.type:
        case "command_name" | "concatenation" | "variable_assignment":
            return "".join(map(_word, node.children))
        case "word":
            return re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text
        case "string":
            return re.sub(r'\\([$`"\\])|\\\n', r"\1", text[1:-1])
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return text[2:-1]
    return text
