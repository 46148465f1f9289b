"""Keeps the search index in step with the memories. All of it can be rebuilt from them."""

from collections import Counter
from collections.abc import Sequence

from hotcold.core.model import Memory
from hotcold.store.analysis import Analysis, analyse
from hotcold.store.database import Database, Row
from hotcold.store.filters import LABEL_CHARS, tag_label
from hotcold.store.search import FullText

TABLES = ("documents", "labels", "terms", "words")


def _labels(memory: Memory) -> set[Row]:
    labels = [("tag", tag_label(tag)) for tag in memory.tags] + [("file", f) for f in memory.files]
    return {(kind, value[-LABEL_CHARS:], memory.id) for kind, value in labels}


class _Tally:
    """Changes to each scope's statistics, summed so that a batch writes each row once."""

    def __init__(self, sign: int) -> None:
        self.sign = sign
        self.terms: dict[int, Counter[str]] = {}
        self.words: dict[int, Counter[str]] = {}
        self.documents: Counter[int] = Counter()
        self.length: Counter[int] = Counter()

    def count(self, memory: Memory, analysis: Analysis) -> None:
        scope_id = memory.scope_id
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
                    f"INSERT INTO {table} (scope_id, text, documents) VALUES (?, ?, ?)"
                    " ON CONFLICT (scope_id, text)"
                    f" DO UPDATE SET documents = {table}.documents + excluded.documents",
                    sorted(rows),
                )
                if self.sign < 0:
                    db.run(
                        f"DELETE FROM {table} WHERE scope_id = ? AND documents <= 0 AND text IN ?",
                        scope_id,
                        list(counts[scope_id]),
                    )


class Index:
    def __init__(self, db: Database, full_text: FullText) -> None:
        self._db, self._full_text = db, full_text

    def add(self, memories: Sequence[Memory], position: int | None = None) -> None:
        tally, rows = _Tally(1), []
        for memory in memories:
            analysis = analyse(memory)
            tally.count(memory, analysis)
            thread = None
            if memory.memory_type == "conversation" and memory.session:
                thread = f"{memory.scope_id}:{memory.session}"
            facts = (analysis.title, analysis.cues, memory.id, " ".join(analysis.terms))
            rows.append((thread, position, thread, *facts))
        self._db.run_each(
            "INSERT INTO documents (thread, position, title, cues, memory_id, terms)"
            " VALUES (?, coalesce(?, (SELECT max(position) + 1 FROM documents"
            " WHERE thread = ?), 0), ?, ?, ?, ?)",
            rows,
        )
        # Apart from the rows above: FTS5 flushes to disk at every other statement's savepoint.
        self._full_text.add([row[-2:] for row in rows])
        labels = [label for memory in memories for label in _labels(memory)]
        self._db.run_each("INSERT INTO labels (kind, value, memory_id) VALUES (?, ?, ?)", labels)
        tally.apply(self._db)

    def update(self, old: Memory, new: Memory) -> None:
        fields = ("content", "tags", "files", "scope_id", "memory_type", "author")
        if any(getattr(old, field) != getattr(new, field) for field in fields):
            position = self._db.value("SELECT position FROM documents WHERE memory_id = ?", old.id)
            self.remove([old])
            self.add([new], position)
            self._db.run("DELETE FROM embeddings WHERE memory_id = ?", old.id)

    def remove(self, memories: Sequence[Memory]) -> None:
        tally, ids = _Tally(-1), [memory.id for memory in memories]
        for memory in memories:
            tally.count(memory, analyse(memory))
        self._full_text.remove(ids)
        self._db.run("DELETE FROM documents WHERE memory_id IN ?", ids)
        labels = [label for memory in memories for label in _labels(memory)]
        self._db.run_each("DELETE FROM labels WHERE (kind, value, memory_id) = (?, ?, ?)", labels)
        tally.apply(self._db)

    def scrub(self, memories: Sequence[Memory]) -> None:
        """Remove the last traces of deleted memories' terms."""
        self._full_text.scrub({term for memory in memories for term in analyse(memory).terms})

    def is_sound(self) -> bool:
        with self._db.write(durable=False):
            counts = {
                self._db.value(f"SELECT count(*) FROM {t}") for t in ("memories", "documents")
            }
            return counts == {self._full_text.count()}

    def clear(self) -> None:
        self._full_text.clear()
        for table in TABLES:
            self._db.run(f"DELETE FROM {table}")
        self._db.run("UPDATE scopes SET documents = 0, length = 0")
