"""Keeps the search index in step with the memories. All of it can be rebuilt from them."""

from collections import Counter
from collections.abc import Sequence

from hotcold.document import Analysis, analyse
from hotcold.errors import StoreDamagedError
from hotcold.model import Memory
from hotcold.store.database import Database, Row, listed


def _labels(memory: Memory) -> set[Row]:
    tags = {("tag", tag.casefold(), memory.id) for tag in memory.tags}
    return tags | {("file", path, memory.id) for path in memory.files}


class _Tally:
    """Changes to each scope's statistics, summed so that a batch writes each row once."""

    def __init__(self, sign: int) -> None:
        self.sign = sign
        self.terms: dict[int, Counter[str]] = {}
        self.words: dict[int, Counter[str]] = {}
        self.documents: Counter[int] = Counter()
        self.length: Counter[int] = Counter()

    def count(self, scope_id: int, analysis: Analysis) -> None:
        self.terms.setdefault(scope_id, Counter()).update(set(analysis.terms))
        self.words.setdefault(scope_id, Counter()).update(analysis.words)
        self.documents[scope_id] += 1
        self.length[scope_id] += len(analysis.terms)

    def apply(self, db: Database) -> None:
        for scope_id, documents in self.documents.items():
            db.run(
                "UPDATE scopes SET documents = documents + ?, length = length + ? WHERE id = ?",
                self.sign * documents,
                self.sign * self.length[scope_id],
                scope_id,
            )
            for table, counts in (("terms", self.terms), ("words", self.words)):
                rows = [(scope_id, text, self.sign * n) for text, n in counts[scope_id].items()]
                db.run_each(
                    f"INSERT INTO {table} VALUES (?, ?, ?)"
                    " ON CONFLICT DO UPDATE SET documents = documents + excluded.documents",
                    sorted(rows),
                )
                if self.sign < 0:
                    db.run(
                        f"DELETE FROM {table} WHERE scope_id = ? AND documents <= 0"
                        " AND text IN (SELECT value FROM json_each(?))",
                        scope_id,
                        listed(counts[scope_id]),
                    )


class Index:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, memories: Sequence[Memory], position: int | None = None) -> None:
        tally, texts = _Tally(1), []
        for memory in memories:
            analysis = analyse(memory)
            tally.count(memory.scope_id, analysis)
            texts.append((memory.id, " ".join(analysis.terms)))
            thread = None
            if memory.memory_type == "conversation" and memory.session:
                thread = f"{memory.scope_id}:{memory.session}"
            self._db.run(
                "INSERT INTO documents (thread, position, title, cues, memory_id, terms)"
                " VALUES (?1, coalesce(?2, (SELECT max(position) + 1 FROM documents"
                " WHERE thread = ?1), 0), ?3, ?4, ?5, ?6)",
                thread,
                position,
                analysis.title,
                analysis.cues,
                *texts[-1],
            )
        # Apart from the rows above: FTS5 flushes to disk at every other statement's savepoint.
        self._db.run_each("INSERT INTO search (rowid, terms) VALUES (?, ?)", texts)
        labels = [label for memory in memories for label in _labels(memory)]
        self._db.run_each("INSERT INTO labels VALUES (?, ?, ?)", labels)
        tally.apply(self._db)

    def update(self, old: Memory, new: Memory) -> None:
        fields = ("content", "tags", "files", "scope_id", "memory_type", "author")
        if any(getattr(old, field) != getattr(new, field) for field in fields):
            position = self._db.value("SELECT position FROM documents WHERE memory_id = ?", old.id)
            self.remove([old])
            self.add([new], position)
            self._db.run("DELETE FROM embeddings WHERE memory_id = ?", old.id)

    def remove(self, memories: Sequence[Memory]) -> None:
        tally, ids = _Tally(-1), listed(memory.id for memory in memories)
        for memory in memories:
            tally.count(memory.scope_id, analyse(memory))
        among = "memory_id IN (SELECT value FROM json_each(?))"
        self._db.run(
            "INSERT INTO search (search, rowid, terms)"
            f" SELECT 'delete', memory_id, terms FROM documents WHERE {among}",
            ids,
        )
        self._db.run(f"DELETE FROM documents WHERE {among}", ids)
        labels = [label for memory in memories for label in _labels(memory)]
        self._db.run_each("DELETE FROM labels WHERE (kind, value, memory_id) = (?, ?, ?)", labels)
        tally.apply(self._db)

    def scrub(self, memories: Sequence[Memory]) -> None:
        """FTS5 can keep a deleted term as the key of a page. Rewriting the index drops it."""
        terms = {term for memory in memories for term in analyse(memory).terms}
        keys = self._db.column(
            "SELECT CAST(substr(term, 2) AS TEXT) FROM search_idx WHERE length(term) > 4"
            " AND substr(term, 2) IN (SELECT CAST(value AS BLOB) FROM json_each(?))",
            listed(term[:end] for term in terms for end in range(4, len(term) + 1)),
        )
        sql = "SELECT 1 FROM search WHERE search MATCH ? LIMIT 1"
        if any(not self._db.value(sql, f'"{key}"*') for key in keys):
            self._db.run("INSERT INTO search (search) VALUES ('rebuild')")

    def is_sound(self) -> bool:
        try:
            self._db.run("INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")
        except StoreDamagedError:
            return False
        counts = (
            self._db.value(f"SELECT count(*) FROM {t}")
            for t in ("memories", "documents", "search_docsize")
        )
        return len(set(counts)) == 1

    def clear(self) -> None:
        self._db.run("INSERT INTO search (search) VALUES ('delete-all')")
        for table in ("documents", "labels", "terms", "words"):
            self._db.run(f"DELETE FROM {table}")
        self._db.run("UPDATE scopes SET documents = 0, length = 0")
