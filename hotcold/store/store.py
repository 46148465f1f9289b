"""The store's parts, over one connection. Those that a session's start can do without are
imported on first use, since a hook's time is mostly imports."""

from functools import cached_property
from typing import TYPE_CHECKING

from hotcold.errors import InputError
from hotcold.store.checks import Checks
from hotcold.store.database import Database, Progress
from hotcold.store.journal import Journal
from hotcold.store.ledger import Ledger
from hotcold.store.memories import Memories
from hotcold.store.scopes import Scopes
from hotcold.store.sessions import Sessions
from hotcold.store.sqlite.database import SqliteDatabase

if TYPE_CHECKING:
    from hotcold.store.embeddings import Embeddings
    from hotcold.store.forgotten import Forgotten
    from hotcold.store.index import Index
    from hotcold.store.injected import Injected
    from hotcold.store.jobs import Jobs
    from hotcold.store.links import Links
    from hotcold.store.overview import Overview
    from hotcold.store.previews import Previews
    from hotcold.store.search import FullText, Search
    from hotcold.store.tokens import Tokens


class Store:
    def __init__(self, db: Database) -> None:
        self.db = db
        # Whether this process made its tables.
        self.is_new = False
        self.write, self.read, self.close = db.write, db.read, db.close
        self.expect, self.gather, self.hold = db.expect, db.gather, db.hold
        self.scopes = Scopes(db)
        self.memories = Memories(db, lambda: self.index, lambda: self.forgotten)
        self.sessions = Sessions(db)
        self.ledger = Ledger(db)
        self.journal = Journal(db)
        self.checks = Checks(db)

    @classmethod
    def open(
        cls,
        db: Database,
        *,
        within: float | None = None,
        progress: Progress | None = None,
        snapshot: bool = True,
    ) -> "Store":
        """In today's format: see `migrations.migrate`. On failure the database is closed."""
        store = cls(db)
        store.make_current(within=within, progress=progress, snapshot=snapshot)
        return store

    def make_current(
        self, *, within: float | None, progress: Progress | None, snapshot: bool = True
    ) -> None:
        try:
            if not self.db.is_current():
                from hotcold.store.migrations import migrate

                migrate(self, within=within, progress=progress, snapshot=snapshot)
        except BaseException:
            self.db.close(checkpoint=False)
            raise

    @classmethod
    def at(cls, path: str, wait: float) -> "Store":
        return cls.open(SqliteDatabase(path, wait))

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

    @cached_property
    def index(self) -> "Index":
        from hotcold.store.index import Index

        return Index(self.db, self._full_text)

    @cached_property
    def forgotten(self) -> "Forgotten":
        from hotcold.store.forgotten import Forgotten

        return Forgotten(self.db)

    @cached_property
    def injected(self) -> "Injected":
        from hotcold.store.injected import Injected

        return Injected(self.db)

    @cached_property
    def links(self) -> "Links":
        from hotcold.store.links import Links

        return Links(self.db)

    @cached_property
    def search(self) -> "Search":
        from hotcold.store.search import Search

        return Search(self.db, self._full_text)

    @cached_property
    def embeddings(self) -> "Embeddings":
        if self.db.is_postgres:
            from hotcold.store.postgres.embeddings import PostgresEmbeddings

            return PostgresEmbeddings(self.db)
        from hotcold.store.embeddings import Embeddings

        return Embeddings(self.db)

    @cached_property
    def jobs(self) -> "Jobs":
        from hotcold.store.jobs import Jobs

        return Jobs(self.db)

    @cached_property
    def overview(self) -> "Overview":
        from hotcold.store.overview import Overview

        return Overview(self.db)

    @cached_property
    def previews(self) -> "Previews":
        from hotcold.store.previews import Previews

        return Previews(self.db)

    @cached_property
    def tokens(self) -> "Tokens":
        from hotcold.store.tokens import Tokens

        return Tokens(self.db)

    @cached_property
    def _full_text(self) -> "FullText":
        if self.db.is_postgres:
            from hotcold.store.postgres.full_text import PostgresFullText

            return PostgresFullText(self.db)
        from hotcold.store.sqlite.full_text import Fts5

        return Fts5(self.db)
