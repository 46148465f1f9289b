"""The store's parts, over one connection."""

from hotcold.core.errors import InputError
from hotcold.store.calls import Calls
from hotcold.store.checks import Checks
from hotcold.store.database import Database, Progress
from hotcold.store.embeddings import Embeddings
from hotcold.store.forgotten import Forgotten
from hotcold.store.guards import Guards
from hotcold.store.index import Index
from hotcold.store.injected import Injected
from hotcold.store.jobs import Jobs
from hotcold.store.journal import Journal
from hotcold.store.ledger import Ledger
from hotcold.store.links import Links
from hotcold.store.memories import Memories
from hotcold.store.overview import Overview
from hotcold.store.previews import Previews
from hotcold.store.scopes import Scopes
from hotcold.store.search import FullText, Search
from hotcold.store.sessions import Sessions
from hotcold.store.sqlite.database import SqliteDatabase
from hotcold.store.sqlite.full_text import Fts5
from hotcold.store.tokens import Tokens


class Store:
    """It takes the database as it is. `opening.py` gives one in today's format."""

    def __init__(self, db: Database) -> None:
        self.db = db
        # Whether this process made its tables.
        self.is_new = False
        self.write, self.read, self.close = db.write, db.read, db.close
        self.hold, self.has_teammates = db.hold, db.is_multi_user
        full_text, self.embeddings = _search_parts(db)
        self.index, self.search = Index(db, full_text), Search(db, full_text)
        self.scopes = Scopes(db)
        self.forgotten = Forgotten(db)
        self.memories = Memories(db, self.index, self.forgotten)
        self.links = Links(db)
        self.injected = Injected(db)
        self.jobs = Jobs(db)
        self.overview = Overview(db)
        self.previews = Previews(db)
        self.tokens = Tokens(db)
        self.sessions = Sessions(db)
        self.ledger = Ledger(db)
        self.journal = Journal(db)
        self.checks = Checks(db)
        self.calls = Calls(db)
        self.guards = Guards(db)

    def rebuild_index(self, progress: Progress | None = None) -> int:
        """Call inside a write. Returns the number of memories indexed."""
        total = 0
        self.index.clear()
        for batch in self.memories.everyones():
            self.index.add(batch)
            total += len(batch)
            if progress:
                progress(f"Memories indexed: {total:,}.")
        return total

    @property
    def file(self) -> SqliteDatabase:
        """For what only a SQLite file needs: copies, checks and repair."""
        if not isinstance(self.db, SqliteDatabase):
            raise InputError("The store is in PostgreSQL. Use pg_dump, or `hotcold export`.")
        return self.db


def _search_parts(db: Database) -> tuple[FullText, Embeddings]:
    """The two that are written for each database."""
    if isinstance(db, SqliteDatabase):
        return Fts5(db), Embeddings(db)
    from hotcold.store.postgres.embeddings import PostgresEmbeddings
    from hotcold.store.postgres.full_text import PostgresFullText

    return PostgresFullText(db), PostgresEmbeddings(db)
