"""Offers memories just when they apply: at a prompt, a file, a command or an error."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from hotcold.cold.snippet import snippet
from hotcold.core.errors import StoreBusyError
from hotcold.core.filters import Filters
from hotcold.core.model import DOCUMENT, MODEL, NOTE_TYPES, Line, Memory
from hotcold.core.paths import relative_path, tails
from hotcold.core.patterns import matches
from hotcold.core.text import clip, one_line, well_formed
from hotcold.core.text.terms import content_terms
from hotcold.history import handoff
from hotcold.history.commands import failures, fixes, milestones
from hotcold.history.commands.calls import (
    SHELLS,
    hides_a_failure,
    reads_a_large_file_whole,
    touched_file,
)
from hotcold.history.talk import speech, templates
from hotcold.history.talk.retractions import is_request_to_forget
from hotcold.hot import context_log, conversation, endings, prompt_matches, reminders, render
from hotcold.hot.conversation import Conversation
from hotcold.hot.screen import Screen
from hotcold.store.search import any_of
from hotcold.workspace import Workspace, ledger

MOST = 3
_PROMPT_CHARS, _GREETING_CHARS = 1500, 8
_WHOLE_ENTRY_CHARS = 600
_SCORED = 600

# A memory, and the reason to offer it.
Found = tuple[Memory, str]


def for_prompt(ws: Workspace, chat: Conversation, prompt: str) -> str:
    prompt = speech.unwrapped(prompt)
    if not prompt or ws.mode == "off":
        return ""
    if is_request_to_forget(prompt):
        return ""  # The log would keep what it named.
    prompt = _ends(templates.split(ws, prompt).own)
    asked, found = speech.topic(prompt), list[Found]()
    last_work: list[Line] = []
    talk: list[Line] = []
    if ws.session and conversation.awaits_handoff(ws, chat):
        last_work = handoff.at_prompt(ws, prompt, asked)
        if last_work or len(prompt) > _GREETING_CHARS:
            conversation.stop_awaiting(ws, chat)
    is_a_person = not chat.subagent and (not chat.is_scripted or ws.settings.treat_scripts_as_user)
    listening = ws.settings.inject_reminders and is_a_person and ws.capturing
    reminder, restated = reminders.for_prompt(ws, prompt) if listening else reminders.Heard()
    if restated:
        from hotcold.notes import review  # It brings in all of search, which no tool hook needs.

        with ws.waiting(0.5), suppress(StoreBusyError):
            review.said_again(ws, restated)
    if ws.settings.inject_on_prompt:
        found = [(restated, "The prompt says it again.")] if restated else []
        found += _governing(ws, milestones.asked_for(prompt))
        terms = prompt_matches.with_numbers(asked, prompt)
        for memory, is_sure, rival in prompt_matches.on_prompt(ws, terms) if terms else ():
            if not memory.is_talk:
                found.append((memory, "It closely matches the prompt."))
            elif not (last_work or (reminder and reminder.memory)):
                talk = endings.told(ws, memory, asked, is_sure=is_sure, rival=rival)
    if reminder and (named := reminder.memory):
        # The reminder quotes it, and what is being taken back is not also given as true.
        found = [(m, reason) for m, reason in found if m.id != named.id]
    return _offer(
        ws, chat, "prompt", found, about=prompt, beside=last_work, talk=talk, reminder=reminder
    )


def for_tool(
    ws: Workspace, chat: Conversation, tool: str, arguments: dict[str, Any], output: str
) -> str:
    """After a call that the host took for a success."""
    if tool in SHELLS:
        command = well_formed(str(arguments.get("command", "")))
        return _for_command(ws, chat, command, output) if command.strip() else ""
    path = well_formed(touched_file(tool, arguments) or "")
    said = [_for_file(ws, chat, path) if path.strip() else ""]
    if ws.session and reads_a_large_file_whole(tool, arguments):
        said.append(
            _offer(ws, chat, "file", [], reminder=conversation.notice_reread(ws, chat, path))
        )
    return "\n".join(filter(None, said))


def for_failed_tool(ws: Workspace, chat: Conversation, tool: str, error: str) -> str:
    return _for_error(ws, chat, error) if tool in SHELLS else ""


def _ends(prompt: str) -> str:
    """The request is usually before or after what was pasted."""
    half = _PROMPT_CHARS // 2
    return f"{prompt[:half]}\n{prompt[-half:]}" if len(prompt) > _PROMPT_CHARS else prompt


def _for_file(ws: Workspace, chat: Conversation, path: str) -> str:
    if not ws.settings.inject_on_file:
        return ""
    path = relative_path(path, ws.project.checkout)
    names = tails(path)
    scope_ids, checkout = ws.scope_ids(), ws.project.checkout or ""
    filters = Filters(scope_ids, ("bugfix", "decision"))
    rules = [
        (rule, "It is a rule for a file that was just read or edited.")
        for rule in ws.store.memories.rules_for_files(scope_ids)
        if matches(rule.files, path)
    ]
    found = [
        (memory._replace(files=()), "It is about a file that was just read or edited.")
        for memory in ws.store.memories.about_files(filters, names, 20)
        # A tail that is another file's whole path means that file.
        if any(
            name == path or not os.path.exists(os.path.join(checkout, name))
            for name in set(names) & set(memory.files)
        )
    ]
    heading = f"{'Notes' if rules else 'Past fixes and decisions'} for {clip(one_line(path), 200)}."
    talk = [] if found else endings.of_file(ws, path)
    return _offer(
        ws, chat, "file", rules + found, heading=heading, talk=talk, most=MOST + len(rules)
    )


def _for_command(ws: Workspace, chat: Conversation, command: str, output: str) -> str:
    if hides_a_failure(command, output):
        return _for_error(ws, chat, output)
    ahead = milestones.ahead_of(command) if ws.settings.inject_on_prompt else []
    return _offer(ws, chat, "command", _governing(ws, ahead))


def _for_error(ws: Workspace, chat: Conversation, error: str) -> str:
    if not ws.settings.inject_on_error or not (lines := failures.telling_lines(error)):
        return ""
    noted, captured = [], []
    # A captured fix is offered before it is reviewed, marked as such, but only for its own error.
    filters = Filters(ws.scope_ids(), ("bugfix",), statuses=("active", "candidate"))

    def look_up(line: str) -> tuple[str, dict[str, int], dict[int, Memory]]:
        known = ws.store.search.known_terms(filters.scope_ids, failures.particulars(line))
        rarest = sorted(known, key=known.__getitem__)[:8]
        # A note about it has most of its terms, so the common ones need not be looked up.
        totals = accumulate(map(known.__getitem__, rarest))
        rarest = rarest[: max(1, sum(total <= _SCORED for total in totals))]
        ids = ws.store.search.match(any_of(rarest), filters, 5, _SCORED) if rarest else []
        return line, known, ws.store.memories.get(ids)

    for line, known, memories in map(look_up, lines):
        for memory in memories.values():
            if memory.status == "candidate" and memory.source == "capture":
                if fixes.is_for(memory.content, line):
                    captured.append(memory)
            elif failures.is_about(memory.content, line, known):
                noted.append(memory)
    # Captured fixes for one error mostly say the same, and the latest is the likeliest to hold.
    found = [*noted, *sorted(captured, key=lambda memory: -memory.id)[:1]]
    return _offer(
        *(ws, chat, "error", [(memory, "A command failed with its error.") for memory in found]),
        heading="This error has been met before.",
        about=lines[0],
    )


def _governing(ws: Workspace, names: list[str]) -> list[Found]:
    """The notes that say how to take these steps."""
    if not names:
        return []

    terms = {term for name in names for term in milestones.MILESTONES[name].terms}
    kinds = [kind for kind in NOTE_TYPES if kind != "bugfix"]
    ids = ws.store.search.match(any_of(sorted(terms)), Filters(ws.scope_ids(), kinds), 30, 500)
    return [
        (note, f"It says what to do at {name}, which is near.")
        for note in ws.store.memories.get(ids).values()
        if note.source != DOCUMENT and len(note.content) <= _WHOLE_ENTRY_CHARS
        for name in names
        if milestones.governs(note.content, name)
    ]


def _offer(
    ws: Workspace,
    chat: Conversation,
    moment: str,
    found: Sequence[Found],
    *,
    heading: str = "",
    about: str = "",
    beside: Sequence[Line] = (),
    talk: Sequence[Line] = (),
    reminder: Line | None = None,
    most: int = MOST,
) -> str:
    """Only the best few are considered, so asking again does not dredge up weaker ones."""
    if not (found or beside or talk or reminder) or ws.mode == "off":
        return ""

    screen, sound = Screen(ws), dict[int, Found]()
    for matched, reason in found:
        unreviewed = matched.status == "candidate" and matched.source != MODEL
        if unreviewed and any(map(screen.rules.forbid, matched.content.split("`")[3::2])):
            continue
        if len(sound) < most and (ws.may_inject(matched) or unreviewed):
            for memory in screen.passed(matched):
                if not ws.has_said(memory):
                    sound.setdefault(memory.id, (memory, reason))
    known = conversation.in_context(ws, chat) if (sound or talk) and ws.session else set()
    lines = [
        Line(screen.entries.line(_shortened(memory, about)), memory, reason)
        for memory, reason in sound.values()
        if memory.id not in known
    ]
    lines += [line for line in talk if line.memory and line.memory.id not in known]
    framed = []
    if lines or beside:
        body = [*beside, *([Line(heading)] if heading else []), *lines]
        framed = render.frame("offer.md" if lines else "background.md", ws.project, body)
    # Outside the frame, which says that what it holds is no instruction.
    framed += [reminder] if reminder else []
    if framed and ws.session:
        _enter(ws, chat, moment, framed)
    return render.joined(framed)


def _shortened(memory: Memory, about: str) -> Memory:
    # A captured fix is short by construction, and its remedy comes last.
    if len(memory.content) <= _WHOLE_ENTRY_CHARS or memory.status == "candidate":
        return memory

    return memory._replace(content=snippet(memory.content, dict.fromkeys(content_terms(about), 1)))


def _enter(ws: Workspace, chat: Conversation, moment: str, lines: list[Line]) -> None:
    """The offer is not held up for this if the store is busy."""
    sizes = {line.memory.id: len(line.text) for line in lines if line.memory}
    conversation.add_to_context(ws, chat, sizes)
    with ws.waiting(0.5), suppress(StoreBusyError), ledger.account(ws) as page:
        shown = [line.memory for line in lines if line.memory]
        page.show("offered", {n: sizes[n] for n in ws.store.memories.existing(sizes)}, shown)
        context_log.record(ws, page, moment, lines)
