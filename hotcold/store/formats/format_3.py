"""Format 3: guards, what tells a repository, what each line of the log quotes, and previews."""

import json
import os
import re
from itertools import combinations, groupby, islice

from hotcold.core import project
from hotcold.core.model import (
    APPROVED,
    CLAUDE_CODE,
    GLOBAL_UNASKED,
    HISTORY,
    RULE_FROM_BACKFILL,
    Act,
    Run,
)
from hotcold.core.text.conflicts import conflict
from hotcold.core.text.redact import redact
from hotcold.store import texts
from hotcold.store.database import Progress
from hotcold.store.links import Link
from hotcold.store.store import Store

NAME = "guards, projects that move, and secrets that were stored"
_RULES_COMPARED = 400

SQLITE = """
-- A repository is known by its .git folder's `marker`, or else by a commit that it has.
ALTER TABLE scopes ADD COLUMN marker TEXT NOT NULL DEFAULT '';
ALTER TABLE scopes ADD COLUMN landmark TEXT NOT NULL DEFAULT '';
ALTER TABLE scopes DROP COLUMN revision;
-- Every folder that a project has been checked out in. Old transcripts name them.
CREATE TABLE places (
    folder TEXT NOT NULL,
    owner TEXT NOT NULL,
    scope_id INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    PRIMARY KEY (folder, owner, scope_id)
) STRICT, WITHOUT ROWID;
-- Digests of what its prompts put in <private>.
ALTER TABLE sessions ADD COLUMN private TEXT NOT NULL DEFAULT '[]';
ALTER TABLE sessions ADD COLUMN host TEXT NOT NULL DEFAULT '';
-- The uids of the episodes, deferred items and turns that the line tells of.
ALTER TABLE injected_lines ADD COLUMN quotes TEXT NOT NULL DEFAULT '';
-- What the user has yet to hear, or to decide, about a memory.
CREATE TABLE flags (
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    flag TEXT NOT NULL,
    PRIMARY KEY (memory_id, flag)
) STRICT, WITHOUT ROWID;
CREATE TABLE previews (
    owner TEXT NOT NULL,
    request TEXT NOT NULL,
    scope_id INTEGER NOT NULL,
    at REAL NOT NULL,
    shown TEXT NOT NULL,
    PRIMARY KEY (owner, request, scope_id)
) STRICT;

CREATE INDEX episodes_session ON episodes (session);

ALTER TABLE memories ADD COLUMN guard TEXT NOT NULL DEFAULT 'null';
CREATE INDEX memories_guarded ON memories (scope_id) WHERE guard != 'null';

CREATE TABLE guard_modes (
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    owner TEXT NOT NULL,
    mode TEXT NOT NULL,
    guard TEXT NOT NULL,
    PRIMARY KEY (memory_id, owner)
) STRICT, WITHOUT ROWID;

CREATE TABLE stops (
    session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    call TEXT NOT NULL,
    outcome TEXT NOT NULL,
    PRIMARY KEY (session_id, memory_id, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX stops_memory ON stops (memory_id);

-- An edit has a path, a command has runs, and the start of a turn has neither.
CREATE TABLE calls (
    session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at REAL NOT NULL,
    position INTEGER NOT NULL,
    path TEXT NOT NULL,
    runs TEXT NOT NULL,
    passed INTEGER NOT NULL,
    PRIMARY KEY (session_id, at, position)
) STRICT, WITHOUT ROWID;
"""

POSTGRES = """
ALTER TABLE scopes
    ADD COLUMN marker text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN landmark text COLLATE "C" NOT NULL DEFAULT '',
    DROP COLUMN revision;
CREATE TABLE places (
    folder text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    scope_id bigint NOT NULL REFERENCES scopes ON DELETE CASCADE,
    PRIMARY KEY (folder, owner, scope_id)
);
ALTER TABLE sessions
    ADD COLUMN private text COLLATE "C" NOT NULL DEFAULT '[]',
    ADD COLUMN host text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE injected_lines ADD COLUMN quotes text COLLATE "C" NOT NULL DEFAULT '';
CREATE TABLE flags (
    memory_id bigint NOT NULL REFERENCES memories ON DELETE CASCADE,
    flag text COLLATE "C" NOT NULL,
    PRIMARY KEY (memory_id, flag)
);
CREATE TABLE previews (
    owner text COLLATE "C" NOT NULL,
    request text COLLATE "C" NOT NULL,
    scope_id bigint NOT NULL,
    at double precision NOT NULL,
    shown text COLLATE "C" NOT NULL,
    PRIMARY KEY (owner, request, scope_id)
);

CREATE INDEX episodes_session ON episodes (session);

ALTER TABLE memories ADD COLUMN guard text COLLATE "C" NOT NULL DEFAULT 'null';
CREATE INDEX memories_guarded ON memories (scope_id) WHERE guard != 'null';

CREATE TABLE guard_modes (
    memory_id bigint NOT NULL REFERENCES memories ON DELETE CASCADE,
    owner text COLLATE "C" NOT NULL,
    mode text COLLATE "C" NOT NULL,
    guard text COLLATE "C" NOT NULL,
    PRIMARY KEY (memory_id, owner)
);

CREATE TABLE stops (
    session_id bigint NOT NULL REFERENCES sessions ON DELETE CASCADE,
    memory_id bigint NOT NULL REFERENCES memories ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL,
    at double precision NOT NULL,
    call text COLLATE "C" NOT NULL,
    outcome text COLLATE "C" NOT NULL,
    PRIMARY KEY (session_id, memory_id, key)
);
CREATE INDEX stops_memory ON stops (memory_id);

CREATE TABLE calls (
    session_id bigint NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at double precision NOT NULL,
    position bigint NOT NULL,
    path text COLLATE "C" NOT NULL,
    runs text COLLATE "C" NOT NULL,
    passed bigint NOT NULL,
    PRIMARY KEY (session_id, at, position)
);
"""


def fill(store: Store, progress: Progress) -> None:
    _unsign_tags(store)
    progress("Masking any secrets that were stored.")
    texts.rewrite(store, redact)
    _mark_repositories(store)
    _record_quotations(store)
    _flag_guesses(store)
    _link_unchecked_rules(store)
    _recover_calls(store)
    _name_hosts(store)
    # So that the next start reads them, and `format_3_sections` finds what was forgotten in them.
    store.db.run(
        "UPDATE documents_read SET stamp = 'unread'"
        " WHERE path != ? AND scope_id IN (SELECT scope_id FROM forgotten)",
        HISTORY,
    )


def _unsign_tags(store: Store) -> None:
    """In the index, `#api` and `api` are now one label."""
    signed = "FROM labels WHERE kind = 'tag' AND substr(value, 1, 1) = '#'"
    rows = store.db.rows(f"SELECT substr(value, 2), memory_id {signed}")
    store.db.run(f"DELETE {signed}")
    sql = "INSERT INTO labels (kind, value, memory_id) VALUES ('tag', ?, ?) ON CONFLICT DO NOTHING"
    store.db.run_each(sql, rows)


def _name_hosts(store: Store) -> None:
    """Each names its transcripts in its own way."""
    signs = {
        "codex": "rollout-",
        "gemini": "chats",
        "vscode": "events.jsonl",
        CLAUDE_CODE: "claude",
    }
    for host, sign in signs.items():
        store.db.run(
            "UPDATE sessions SET host = ? WHERE host = '' AND id IN"
            " (SELECT session_id FROM transcripts WHERE instr(path, ?) > 0)",
            *(host, sign),
        )


def _recover_calls(store: Store) -> None:
    """For trying guards. An episode kept its files and its last commands, but not their order."""
    for session_id, number, at, *lists in store.db.rows(
        "SELECT s.id, e.id, e.active_at, e.files, e.commands, e.failed_commands FROM episodes e"
        " JOIN sessions s ON s.key = e.session AND s.owner = e.owner"
    ):
        files, commands, failed = map(json.loads, lists)
        acts = [Act(), *(Act(path) for path in files if not os.path.isabs(path))]
        for line in commands:
            steps = [step for step in re.split(r" ?(?:&&|;|\|\|?) ", line) if step]
            acts += [Act(runs=tuple(map(Run, steps)), passed=line not in failed)] if steps else []
        store.calls.add(session_id, -1000 * number, ((at, act) for act in acts))


def _mark_repositories(store: Store) -> None:
    """Only a file's folders are surely this machine's. Others are marked at their next use."""
    store.db.run(
        "INSERT INTO places (folder, owner, scope_id)"
        " SELECT root, owner, id FROM scopes WHERE root IS NOT NULL"
    )
    for scope in () if store.db.is_multi_user else store.scopes.projects():
        if scope.root and (there := project.named(scope.root)).root == scope.root:
            sql = "UPDATE scopes SET marker = ?, landmark = ? WHERE id = ?"
            store.db.run(sql, there.marker, project.landmark(there), scope.id)


def _record_quotations(store: Store) -> None:
    """Format 2 did not say what a handoff, a deferred item's line or a reminder came from."""
    db = store.db
    for *key, text, scope_id in db.rows(
        "SELECT session_id, at, moment, position, text, scope_id FROM injected_lines"
        " JOIN sessions s ON s.id = session_id WHERE memory_id IS NULL AND reason != ''"
    ):
        if deferred := re.match(r"Deferred d(\d+):", text):
            uids = db.column("SELECT uid FROM tasks WHERE id = ?", int(deferred[1]))
        elif text.startswith("Last work"):
            uids = db.column(
                "SELECT uid FROM episodes WHERE scope_id = ? AND opened_at <= ?"
                " AND (instr(?, substr(title, 1, 40)) > 0"
                " OR outcome != '' AND instr(?, substr(outcome, 1, 40)) > 0"
                " OR next_step != '' AND instr(?, next_step) > 0)",
                *(scope_id, key[1], text, text, text),
            )
        elif said := re.search(r'much the same on [\d-]+: "([^"…\']+)', text):
            sql = "SELECT uid FROM memories WHERE scope_id = ? AND instr(content, ?) > 0"
            uids = db.column(f"{sql} AND memory_type = 'conversation'", scope_id, said[1])
        else:
            continue
        db.run(
            "UPDATE injected_lines SET quotes = ?"
            " WHERE session_id = ? AND at = ? AND moment = ? AND position = ?",
            *(" ".join(uids), *key),
        )


def _flag_guesses(store: Store) -> None:
    """Rules that an earlier default put in effect stay so, and `tidy` asks about each."""
    rules = (
        "INSERT INTO flags (memory_id, flag) SELECT m.id, ? FROM memories m"
        " WHERE memory_type = 'preference' AND status = 'active'"
    )
    store.db.run(
        f"{rules} AND scope_id IN (SELECT id FROM scopes WHERE kind = 'global') AND NOT EXISTS"
        " (SELECT 1 FROM history WHERE memory_id = m.id AND action = 'edited'"
        " AND instr(detail, ?) > 0)",
        *(GLOBAL_UNASKED, '"scope"'),
    )
    store.db.run(
        f"{rules} AND source = 'capture' AND EXISTS (SELECT 1 FROM sessions s"
        " WHERE s.key = m.session AND s.tick IS NULL AND s.host_pid IS NULL) AND NOT EXISTS"
        " (SELECT 1 FROM history WHERE memory_id = m.id AND source != 'capture')",
        RULE_FROM_BACKFILL,
    )


def _link_unchecked_rules(store: Store) -> None:
    """What came in by approval or import was never compared. Other disputes may be settled."""
    rows = store.db.rows(
        "SELECT scope_id, owner, id, content, created_at, source = ? OR source LIKE 'import%'"
        " OR EXISTS (SELECT 1 FROM history WHERE memory_id = m.id AND action = 'approved')"
        " FROM memories m WHERE memory_type = 'preference' AND status = 'active'"
        " ORDER BY 1, 2, 5 DESC, 3 DESC",
        APPROVED,
    )
    for _, group in groupby(rows, lambda row: row[:2]):
        for new, old in combinations(islice(group, _RULES_COMPARED), 2):
            if (new[5] or old[5]) and conflict(new[3], old[3], rules=True):
                store.links.add(Link(new[2], "contradicts", old[2], new[4]))
