"""The store's parts, over one connection. Those that a session's start can do without are
imported on first use, since a hook's time is mostly imports."""

from functools import cached_property
from typing import TYPE_CHECKING

from hotcold.store.database import Database
from hotcold.store.journal import Journal
from hotcold.store.ledger import Ledger
from hotcold.store.memories import Memories
from hotcold.store.scopes import Scopes
from hotcold.store.sessions import Sessions

if TYPE_CHECKING:
    from hotcold.store.embeddings import Embeddings
    from hotcold.store.index import Index
    from hotcold.store.jobs import Jobs
    from hotcold.store.links import Links
    from hotcold.store.overview import Overview
    from hotcold.store.search import Search


class Store:
    def __init__(self, path: str, wait: float, *, as_is: bool = False) -> None:
        self.db = db = Database(path, wait, as_is=as_is)
        self.write, self.read, self.close = db.write, db.read, db.close
        self.scopes = Scopes(db)
        self.memories = Memories(db, lambda: self.index)
        self.sessions = Sessions(db)
        self.ledger = Ledger(db)
        self.journal = Journal(db)

    @cached_property
    def index(self) -> "Index":
        from hotcold.store.index import Index

        return Index(self.db)

    @cached_property
    def links(self) -> "Links":
        from hotcold.store.links import Links

        return Links(self.db)

    @cached_property
    def search(self) -> "Search":
        from hotcold.store.search import Search

        return Search(self.db)

    @cached_property
    def embeddings(self) -> "Embeddings":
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
