"""Grows a benchmark's store faster than real use could. Any release can run it on its own."""

import os
import random
import sys
from contextlib import closing

from hotcold.workspace.home import Home

DIMENSIONS = 384


def multiply(home, rows, times):
    """Copy the rows in SQL. Each term's share stays as a real import would leave it."""
    db, search = home.store.db, "search (memory_id, length, lexemes)"
    search += " SELECT memory_id + {0}, length, lexemes FROM search"
    if "Sqlite" in type(db).__name__:
        search = "search (rowid, terms) SELECT memory_id + {0}, terms FROM documents"
    same = "scope_id, status, memory_type, importance, trust, repeats, created_at, updated_at,"
    same += " source, owner, author, ref, fingerprint, tags, files, content"
    copies = (
        f"memories (id, uid, session, {same}) SELECT id + {{0}}, uid || '{{0}}',"
        f" session || '-{{0}}', {same} FROM memories WHERE id <= {rows}",
        "documents (memory_id, thread, position, title, cues, terms) SELECT memory_id + {0},"
        f" thread || '-{{0}}', position, title, cues, terms FROM documents"
        f" WHERE memory_id <= {rows}",
        "labels (kind, value, memory_id) SELECT kind, value, memory_id + {0} FROM labels"
        f" WHERE memory_id <= {rows}",
        f"{search} WHERE memory_id <= {rows}",
    )
    for shift in range(rows, rows * times, rows):
        with db.write():
            for sql in copies:
                db.run(f"INSERT INTO {sql.format(shift)}")
    with db.write():
        db.reserve_memory_ids(rows * times)
        db.run(f"UPDATE scopes SET documents = documents * {times}, length = length * {times}")
        for table in ("terms", "words"):
            db.run(f"UPDATE {table} SET documents = documents * {times}")
    db.settle()


def embed(home, size):
    """With random vectors: their values do not affect the time, and real ones take hours."""
    model, store = home.configuration()[0].semantic_model, home.store
    with store.write():
        for number in store.embeddings.pending(model, [s.id for s in store.scopes.all()], 2 * size):
            store.embeddings.save(model, number, [random.randbytes(DIMENSIONS)])


if __name__ == "__main__":
    with closing(Home(os.environ["HOTCOLD_HOME"])) as opened:
        {"multiply": multiply, "embed": embed}[sys.argv[1]](opened, *map(int, sys.argv[2:]))
