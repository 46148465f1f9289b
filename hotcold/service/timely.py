"""Offers memories just when they apply: at a prompt, a file or an error. Mostly it says nothing."""

import re

from hotcold.cold import search
from hotcold.cold.snippet import snippet
from hotcold.cold.tuning import Tuning
from hotcold.hot import render
from hotcold.model import MODEL, Filters, Memory
from hotcold.project import relative_path
from hotcold.service import conversation, ledger
from hotcold.service.conversation import Host
from hotcold.service.workspace import Workspace
from hotcold.terms import content_terms
from hotcold.text import clip, one_line

MOST = 3
_NEW_TERMS = 3
_PROMPT_CHARS = 1500
_WHOLE_ENTRY_CHARS = 600
# A hook cannot afford to load scikit-learn, and a guess is no ground for interrupting.
_NO_GUESSES = Tuning(spelling=0)


def for_prompt(ws: Workspace, host: Host, prompt: str) -> str:
    if not ws.settings.inject_on_prompt or re.match(
        r"\s*(/[\w:-]+(\s|$)|<[a-z]+-[a-z-]+>)", prompt
    ):
        return ""
    if len(prompt) > _PROMPT_CHARS:
        # The request is usually before or after what was pasted.
        prompt = f"{prompt[: _PROMPT_CHARS // 2]}\n{prompt[-_PROMPT_CHARS // 2 :]}"
    request = search.Request(prompt, Filters(ws.scope_ids()), "unprompted", ws.now, _NO_GUESSES)
    hits, _ = search.search_plainly(ws.store, request, 10)
    asked = content_terms(prompt)
    # Having asked the same thing before is no news.
    found = [
        memory
        for memory in ws.store.memories.get(hit.id for hit in hits).values()
        if memory.source != "capture"
        or len(content_terms(memory.content[:2000]) - asked) >= _NEW_TERMS
    ]
    return _offer(ws, host, "These may bear on the prompt.", found, prompt)


def for_file(ws: Workspace, host: Host, path: str) -> str:
    if not ws.settings.inject_on_file:
        return ""
    path = relative_path(path, ws.project.checkout)
    # Notes name a file by its whole path or by any tail of it.
    parts = path.split("/")
    names = ["/".join(parts[start:]) for start in range(len(parts))]
    found = [
        memory
        for memory in ws.store.memories.about_files(
            Filters(ws.scope_ids(), ("bugfix", "decision")), names, 20
        )
        if path in memory.files or render.missing_files(memory, ws.project)
    ]
    found = [memory._replace(files=()) for memory in found]
    return _offer(ws, host, f"Past fixes and decisions for {clip(one_line(path), 200)}.", found)


def for_error(ws: Workspace, host: Host, error: str) -> str:
    from hotcold.capture import failures

    if not ws.settings.inject_on_error or not (lines := failures.telling_lines(error)):
        return ""
    found: dict[int, Memory] = {}
    # A captured fix is offered before it is reviewed, marked as such, but only for its own error.
    fixes = Filters(ws.scope_ids(), ("bugfix",), statuses=("active", "candidate"))
    for line in lines:
        request = search.Request(line, fixes, "balanced", ws.now, _NO_GUESSES)
        hits, query = search.search_plainly(ws.store, request, 5)
        for memory in ws.store.memories.get(hit.id for hit in hits).values():
            if failures.same_error(line, memory.content, query.statistics):
                found.setdefault(memory.id, memory)
    return _offer(ws, host, "This error has been met before.", list(found.values()), lines[0])


def _offer(ws: Workspace, host: Host, reason: str, found: list[Memory], about: str = "") -> str:
    """Only the best few are considered, so asking again does not dredge up weaker ones."""
    # What this session itself said is in its context already.
    sound = [
        m
        for m in found
        if (ws.may_inject(m) or (m.status == "candidate" and m.source != MODEL))
        and not (m.session and m.session == ws.session)
    ]
    if not sound:
        return ""
    known = conversation.in_context(ws, host) if ws.session else set()
    chosen = [memory for memory in sound[:MOST] if memory.id not in known]
    if not chosen:
        return ""
    entries, weights = render.Entries(ws.project), dict.fromkeys(content_terms(about), 1.0)
    lines = {
        m.id: entries.line(
            m._replace(content=snippet(m.content, weights))
            if len(m.content) > _WHOLE_ENTRY_CHARS
            else m
        )
        for m in chosen
    }
    if ws.session:
        conversation.add_to_context(ws, host, lines)
    ledger.note_shown(ws, "offered", {number: len(line) for number, line in lines.items()})
    return render.frame("timely.md", ws.project, [reason, *lines.values()])
