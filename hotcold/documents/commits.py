"""Learns from the commits that give a reason, and keeps up with them."""

import hashlib
import time
from collections import Counter

from hotcold.core import text
from hotcold.core.git import Git
from hotcold.core.model import COMMIT, HISTORY, MAX_LABEL, Memory
from hotcold.core.text import hiding
from hotcold.core.text.redact import redact
from hotcold.documents import git_log
from hotcold.documents.aligning import overruled_wordings
from hotcold.history import quotations
from hotcold.workspace import Workspace

MAX_COMMITS = 2000
_AT_A_START = 100
_GIT_SECONDS = 30
_MESSAGE_CHARS = 2500
_BATCH = 100


def learn(ws: Workspace, scope_id: int, *, forgotten_too: bool) -> tuple[Counter[str], list[str]]:
    """Counts of the commits with a reason, and any problem."""
    git, stamp = Git(ws.project.checkout or "", time.monotonic() + _GIT_SECONDS), ws.stamp_of_head()
    try:
        head = git.head() if stamp else ""
        found = git_log.log(git, head, MAX_COMMITS + 1) if head else []
    except TimeoutError:
        return Counter(), [f"git did not give the history within {_GIT_SECONDS} seconds."]
    if found is None:
        return Counter(), ["git could not give the history. See what `git log` says."]
    counts = _store(ws, scope_id, found[:MAX_COMMITS], forgotten_too=forgotten_too)
    _note(ws, scope_id, f"{stamp} {head}" if stamp else "")
    is_cut = len(found) > MAX_COMMITS
    return counts, [f"Only the latest {MAX_COMMITS:,} commits were read."] if is_cut else []


def refresh(ws: Workspace, scope_id: int, last_read: str, until: float) -> None:
    """If git is too slow, it is not asked again before HEAD next moves."""
    git, stamp = Git(ws.project.checkout or "", until), ws.stamp_of_head()
    try:
        head = git.head()
        if head and head != last_read and (new := git_log.log(git, head, _AT_A_START, last_read)):
            _store(ws, scope_id, new)
    except TimeoutError:
        head = last_read
    _note(ws, scope_id, f"{stamp} {head or last_read}")


def stop_following(ws: Workspace, scope_id: int) -> None:
    _note(ws, scope_id, "")


def _note(ws: Workspace, scope_id: int, stamp: str) -> None:
    with ws.store.write():
        if stamp != ws.store.scopes.documents_read(scope_id).get(HISTORY, ""):
            ws.store.scopes.note_document(scope_id, HISTORY, stamp)


def _store(
    ws: Workspace, scope_id: int, found: list[git_log.Commit], *, forgotten_too: bool = False
) -> Counter[str]:
    counts, memories = Counter[str](), ws.store.memories
    # Of two that say the same, such as a commit and its cherry-pick, the later stands for both.
    drafts = {m.content: m for c in reversed(found) if (m := _draft(ws, scope_id, c)).content}
    told = list({draft.uid: draft for draft in drafts.values()}.values())
    for start in range(0, len(told), _BATCH):
        with ws.store.write():
            new, has_marks = [], not forgotten_too and ws.store.forgotten.any()
            for draft in told[start : start + _BATCH]:
                content = _less_forgotten(ws, draft) if has_marks else draft.content
                if old := memories.by_uid(draft.uid) or memories.same_text(draft):
                    counts[_bring_up_to_date(ws, old, draft._replace(content=content))] += 1
                elif content:
                    new.append(draft._replace(content=content))
                else:
                    counts["left forgotten"] += 1
            counts["added"] += len(memories.add(new, deliberately=forgotten_too))
    return counts


def _draft(ws: Workspace, scope_id: int, commit: git_log.Commit) -> Memory:
    """Its uid leaves out the hash, so that it is the same memory after a rebase."""
    said = git_log.reason(commit._replace(message=redact(commit.message[: 20 * _MESSAGE_CHARS])))
    identity = (ws.user, scope_id, commit.written_at, commit.author, said.partition("\n")[0])
    at = min(float(commit.written_at), ws.now)
    return Memory(
        text.clip(said, _MESSAGE_CHARS),
        uid=hashlib.sha256(ascii(identity).encode()).hexdigest()[:32],
        memory_type="episodic",
        files=tuple(p for p in git_log.subject_files(commit) if len(p) <= MAX_LABEL),
        source=COMMIT,
        ref=commit.hash,
        scope_id=scope_id,
        created_at=at,
        updated_at=at,
    )


def _less_forgotten(ws: Workspace, draft: Memory) -> str:
    if ws.store.forgotten.covers(draft):
        return ""
    is_gone = quotations.taken_back(ws.store, draft.scope_id, [draft.content])
    return hiding.masker(ws.store.forgotten.purged())(quotations.without(draft.content, is_gone))


def _bring_up_to_date(ws: Workspace, old: Memory, draft: Memory) -> str:
    """After a rebase, an amended message or a renamed file."""
    after = old._replace(content=draft.content or old.content, ref=draft.ref, files=draft.files)
    if after == old or old.source != COMMIT or overruled_wordings(ws, old):
        return "unchanged"
    ws.store.memories.replace(old, after)
    return "updated"
