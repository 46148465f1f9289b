"""The store's parts, over one connection."""

from hotcold.store.database import Database
from hotcold.store.embeddings import Embeddings
from hotcold.store.index import Index
from hotcold.store.ledger import Ledger
from hotcold.store.links import Links
from hotcold.store.memories import Memories
from hotcold.store.scopes import Scopes
from hotcold.store.search import Search
from hotcold.store.sessions import Sessions


class Store:
    def __init__(self, path: str, wait: float) -> None:
        self.db = db = Database(path, wait)
        self.write, self.read, self.close = db.write, db.read, db.close
        self.scopes = Scopes(db)
        self.index = Index(db)
        self.memories = Memories(db, self.index)
        self.links = Links(db)
        self.sessions = Sessions(db)
        self.ledger = Ledger(db)
        self.search = Search(db)
        self.embeddings = Embeddings(db)
