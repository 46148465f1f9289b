"""Format 2: handoffs, the code that notes name, sharing, and what was injected or forgotten."""

import time
from itertools import combinations, groupby, islice

from hotcold.core.text.conflicts import conflict, subject
from hotcold.store.database import Progress
from hotcold.store.links import Link
from hotcold.store.store import Store

_RULES_COMPARED = 400
# What format 1 kept of each project.
_SESSIONS_KEPT = 1000

# Shown to the user while it runs.
NAME = "handoffs, disputes and what was forgotten"

SQLITE = """
ALTER TABLE memories ADD COLUMN anchors TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN at_commit TEXT NOT NULL DEFAULT '';
ALTER TABLE memories ADD COLUMN on_branch TEXT NOT NULL DEFAULT '';
ALTER TABLE memories ADD COLUMN shared_as TEXT NOT NULL DEFAULT '';
ALTER TABLE memories ADD COLUMN shared_version INTEGER NOT NULL DEFAULT 0;
CREATE INDEX memories_shared ON memories (scope_id, owner) WHERE shared_as != '';
CREATE INDEX links_disputes ON links (from_id, to_id) WHERE relation = 'contradicts';

ALTER TABLE episodes ADD COLUMN branch TEXT;
ALTER TABLE episodes ADD COLUMN scripted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN next_step TEXT NOT NULL DEFAULT '';
ALTER TABLE episodes ADD COLUMN failing TEXT NOT NULL DEFAULT '';
ALTER TABLE episodes ADD COLUMN uncommitted TEXT NOT NULL DEFAULT '[]';
ALTER TABLE episodes ADD COLUMN failed_commands TEXT NOT NULL DEFAULT '[]';
CREATE INDEX episodes_branch ON episodes (scope_id, branch, active_at);
-- The words that it quotes expire, counted from no earlier than this.
ALTER TABLE episodes ADD COLUMN quotes_since REAL NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN unquoted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX episodes_quoting ON episodes (owner, quotes_since) WHERE unquoted = 0;

-- A prompt's line is kept for good, since a fork may copy it at any time.
ALTER TABLE lines_read ADD COLUMN kept INTEGER NOT NULL DEFAULT 1;
-- Sessions from before this time were pruned with no record of what had been read of them.
ALTER TABLE scopes ADD COLUMN pruned_before REAL NOT NULL DEFAULT 0;
-- Changes whenever a note in the scope is indexed, or taken out of the index.
ALTER TABLE scopes ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

CREATE TABLE forgotten (
    digest TEXT NOT NULL,
    scope_id INTEGER NOT NULL REFERENCES scopes,
    at REAL NOT NULL,
    PRIMARY KEY (digest, scope_id)
) STRICT, WITHOUT ROWID;

-- Users who let everyone in a project read their captured turns and episodes.
CREATE TABLE talk_shared (
    scope_id INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    owner TEXT NOT NULL,
    PRIMARY KEY (scope_id, owner)
) STRICT, WITHOUT ROWID;

-- A command that tested, linted or built the project, and whether it ever passed in that session.
CREATE TABLE checks (
    session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    command TEXT NOT NULL,
    purpose TEXT NOT NULL,
    passed INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (session_id, command)
) STRICT, WITHOUT ROWID;

-- What sessions cost, in numbers that outlast their memories. Format 1 reads every column of the
-- ledger, so that can gain none.
CREATE TABLE costs (
    session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    memory_id INTEGER NOT NULL,
    chars INTEGER NOT NULL,
    silent INTEGER NOT NULL,
    ever_used INTEGER NOT NULL,
    PRIMARY KEY (session_id, kind, memory_id)
) STRICT, WITHOUT ROWID;

-- Each line that was put in a session's context. It goes when the memory that it shows does.
CREATE TABLE injected_lines (
    session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at REAL NOT NULL,
    moment TEXT NOT NULL,
    position INTEGER NOT NULL,
    memory_id INTEGER REFERENCES memories ON DELETE CASCADE,
    reason TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (session_id, at, moment, position)
) STRICT;
CREATE INDEX injected_lines_memory ON injected_lines (memory_id);
"""

POSTGRES = """
ALTER TABLE memories
    ADD COLUMN anchors text COLLATE "C" NOT NULL DEFAULT '[]',
    ADD COLUMN at_commit text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN on_branch text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN shared_as text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN shared_version bigint NOT NULL DEFAULT 0;
CREATE INDEX memories_shared ON memories (scope_id, owner) WHERE shared_as != '';
CREATE INDEX links_disputes ON links (from_id, to_id) WHERE relation = 'contradicts';

ALTER TABLE episodes
    ADD COLUMN branch text COLLATE "C",
    ADD COLUMN scripted bigint NOT NULL DEFAULT 0,
    ADD COLUMN next_step text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN failing text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN uncommitted text COLLATE "C" NOT NULL DEFAULT '[]',
    ADD COLUMN failed_commands text COLLATE "C" NOT NULL DEFAULT '[]';
CREATE INDEX episodes_branch ON episodes (scope_id, branch, active_at);
ALTER TABLE episodes
    ADD COLUMN quotes_since double precision NOT NULL DEFAULT 0,
    ADD COLUMN unquoted bigint NOT NULL DEFAULT 0;
CREATE INDEX episodes_quoting ON episodes (owner, quotes_since) WHERE unquoted = 0;

ALTER TABLE lines_read ADD COLUMN kept bigint NOT NULL DEFAULT 1;
ALTER TABLE scopes ADD COLUMN pruned_before double precision NOT NULL DEFAULT 0;
ALTER TABLE scopes ADD COLUMN revision bigint NOT NULL DEFAULT 0;

CREATE TABLE forgotten (
    digest text COLLATE "C" NOT NULL,
    scope_id bigint NOT NULL REFERENCES scopes,
    at double precision NOT NULL,
    PRIMARY KEY (digest, scope_id)
);

CREATE TABLE talk_shared (
    scope_id bigint NOT NULL REFERENCES scopes ON DELETE CASCADE,
    owner text COLLATE "C" NOT NULL,
    PRIMARY KEY (scope_id, owner)
);

CREATE TABLE checks (
    session_id bigint NOT NULL REFERENCES sessions ON DELETE CASCADE,
    command text COLLATE "C" NOT NULL,
    purpose text COLLATE "C" NOT NULL,
    passed bigint NOT NULL,
    at double precision NOT NULL,
    PRIMARY KEY (session_id, command)
);

CREATE TABLE costs (
    session_id bigint NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind text COLLATE "C" NOT NULL,
    memory_id bigint NOT NULL,
    chars bigint NOT NULL,
    silent bigint NOT NULL,
    ever_used bigint NOT NULL,
    PRIMARY KEY (session_id, kind, memory_id)
);

CREATE TABLE injected_lines (
    session_id bigint NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at double precision NOT NULL,
    moment text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    memory_id bigint REFERENCES memories ON DELETE CASCADE,
    reason text COLLATE "C" NOT NULL,
    text text COLLATE "C" NOT NULL,
    PRIMARY KEY (session_id, at, moment, position)
);
CREATE INDEX injected_lines_memory ON injected_lines (memory_id);
"""


def fill(store: Store, progress: Progress) -> None:
    store.db.run(
        "UPDATE episodes SET branch = s.branch FROM sessions s"
        " WHERE s.key = episodes.session AND s.owner = episodes.owner AND s.branch IS NOT NULL"
    )
    store.db.run("UPDATE episodes SET quotes_since = ?", time.time())
    store.db.run(
        "UPDATE scopes SET pruned_before = coalesce((SELECT min(started_at) FROM sessions"
        " WHERE scope_id = scopes.id AND tick > scopes.sessions - ?), 0)"
        " WHERE kind = 'project' AND sessions > ?",
        *(_SESSIONS_KEPT, _SESSIONS_KEPT),
    )
    _link_disputed_rules(store)


def _link_disputed_rules(store: Store) -> None:
    """Rules that contradict each other were all injected as true."""
    rows = store.db.rows(
        "SELECT scope_id, owner, id, content, created_at FROM memories"
        " WHERE memory_type = 'preference' AND status = 'active' ORDER BY 1, 2, 5 DESC, 3 DESC"
    )
    for _, group in groupby(rows, lambda row: row[:2]):
        rules = [(row, subject(row[3])) for row in islice(group, _RULES_COMPARED)]
        for (new, ours), (old, theirs) in combinations(rules, 2):
            if ours == theirs and conflict(new[3], old[3]):
                store.links.add(Link(new[2], "contradicts", old[2], new[4]))
