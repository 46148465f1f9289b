"""Queries that name what they want: an id, a file, a symbol or a period. Nothing is ranked."""

import re
from typing import NamedTuple

from hotcold.core import dates, text, times
from hotcold.core.filters import Filters
from hotcold.core.git import TRUNKS
from hotcold.core.model import MEMORY_TYPES, Memory
from hotcold.core.paths import relative_path
from hotcold.core.text.terms import STOP_WORDS, stem, tokenise
from hotcold.store.search import Expression
from hotcold.workspace import Workspace

_PATH = r"(?:[A-Za-z]:)?[\w@.~+\[\]/\\-]*(?:[/\\][\w@.+\[\]-]*|\.[A-Za-z]\w{0,9})"
_PATH_CHARS = 300
_MENTIONS_READ = 500
_SYMBOLS = 8
# With a period and nothing else, these ask for whatever was done in it.
_ANY_WORK = STOP_WORDS.union(
    """accomplish accomplished activity anything catch change changed changes discuss discussed
    done everything far get go got happen happened history list progress recap remind session
    sessions show since stuff summarise summarize summary talk talked tell things up went work
    worked working 我 们 們 做 干 幹 些 麼 甚 都 啥 过 過 改 事 情 工 作 有""".split()  # noqa: SIM905
)


class Lookup(NamedTuple):
    """With no `ids` there is nothing to list, and with None a search should go on."""

    ids: list[int] | None
    notice: str | None = None


def named(ws: Workspace, query: str, filters: Filters) -> list[int]:
    """The memories whose ids it gives. In a sentence, "m1" may be a word that memories use."""
    found = re.findall(r"(?<![\w.-])(\[?)[mM](\d{1,15})(?![\w-]|\.\w)", query)
    if not found:
        return []
    words = [f"m{number}" for bracket, number in found if not bracket]
    in_a_sentence = len(tokenise(query).words) > len(found)
    used = ws.store.search.known_terms(filters.scope_ids, words) if in_a_sentence else {}
    ids = [int(number) for bracket, number in found if bracket or f"m{number}" not in used]
    either = filters._replace(statuses=("active", "superseded"))
    passing = {document.id for document in ws.store.search.documents(ids, either)}
    return [number for number in dict.fromkeys(ids) if number in passing]


def look_up(ws: Workspace, query: str, filters: Filters, wanted: int) -> Lookup:
    words = tokenise(query).words
    if not words:
        # The index holds only words. An emoji is the same with or without its variation mark.
        symbols = query.replace("\ufe0f", "").split()[:_SYMBOLS]
        return Lookup(ws.store.search.containing(symbols, filters, wanted))
    path = query.strip("`'\"")
    if len(path) <= _PATH_CHARS and re.fullmatch(_PATH, path):
        if ids := _mentioning(ws, relative_path(path, ws.project.checkout).rstrip("/"), filters):
            return Lookup(ids)
        # "CI/CD" and "Node.js" may be meant as words.
        if re.search(r"[/\\].*\.\w+$", path):
            return Lookup([], f"No memory mentions {path}.")
    periods = dates.find(words, ws.now)
    if periods.spans and _ANY_WORK.issuperset(set(words) - periods.words):
        start, end = periods.spans[0]
        return _work_of(ws, start, ws.now + 1 if "since" in words else end, filters, wanted)
    return Lookup(None)


def branch_in(ws: Workspace, query: str, filters: Filters) -> tuple[str | None, str]:
    """A branch that the query names, and the query's other words, if they say anything."""
    parts = {part: part.strip("`'\"?!,.:()") for part in query[:_PATH_CHARS].split()}
    # A plain word is a branch only if the query says so, or says nothing else.
    is_meant = len(parts) == 1 or "branch" in parts.values()
    names = [name for name in parts.values() if is_meant or re.search(r"\w[/-]\w", name)]
    found = (
        ws.store.search.branches(filters.scope_ids, names) if names and not filters.branch else []
    )
    if not (found := [name for name in found if name not in TRUNKS or "branch" in parts.values()]):
        return None, query
    rest = " ".join(part for part, name in parts.items() if name not in (found[0], "branch"))
    return found[0], "" if _ANY_WORK.issuperset(tokenise(rest).words) else rest


def _mentioning(ws: Workspace, path: str, filters: Filters) -> list[int]:
    """Those with the whole path, then those with only its end; notes first, then the newest."""
    name = path.rpartition("/")[2]
    candidates: list[int] = []
    for part in dict.fromkeys((path, name)):
        if terms := tuple(map(stem, tokenise(part).words)):
            phrase = Expression("phrase", terms=terms)
            candidates += ws.store.search.match(phrase, filters, _MENTIONS_READ)
    mention = re.compile(rf"(?ia)(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)")
    asked = f"/{path.lower()}"

    def closeness(memory: Memory) -> int:
        said = " ".join((memory.content, *memory.files)).replace("\\", "/")
        best = 0
        for found in mention.finditer(said):
            before = said[max(0, found.start() - _PATH_CHARS) : found.start()]
            folder = re.split(r"[\s`'\"(,=*]", before)[-1] if before.endswith("/") else ""
            spelt = f"/{folder.removeprefix('./')}{name}".lower()
            best = max(best, 2 * spelt.endswith(asked), asked.endswith(spelt))
        return best

    memories = ws.store.memories.get(dict.fromkeys(candidates)).values()
    order = sorted((closeness(m), not m.is_talk, m.created_at, m.id) for m in memories)
    return [number for close, *_, number in reversed(order) if close]


def _work_of(ws: Workspace, start: float, end: float, filters: Filters, wanted: int) -> Lookup:
    """Episodes and notes. A session that left no episode is shown by its opening turn."""
    during = filters._replace(
        since=max(start, filters.since or start), until=min(end, filters.until or end)
    )
    kinds = filters.memory_types or set(MEMORY_TYPES) - {"conversation", "reference"}
    search = ws.store.search
    ids = search.oldest(during._replace(memory_types=tuple(kinds)), wanted)
    if not filters.memory_types:
        told = {s.key for s in search.sessions(during._replace(memory_types=("episodic",)))}
        talked = search.sessions(during._replace(memory_types=("conversation",)))
        ids += [session.first_id for session in talked if session.key not in told]
    found = sorted(ws.store.memories.get(ids).values(), key=lambda m: (m.created_at, m.id))
    days = " to ".join(dict.fromkeys((times.day(start), times.day(end - 1))))
    notice = f"This is the work of {days}, oldest first." if found else f"None is dated {days}."
    return Lookup([memory.id for memory in found], text.one_line(notice))
