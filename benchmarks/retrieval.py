"""Recall@10 on the public sets, what each signal earns, and how often the prompt hook speaks."""

import argparse
import os
import tempfile
from datetime import datetime
from pathlib import Path
from statistics import mean

import harness
from harness import print_table

from hotcold.cold import recall
from hotcold.cold.query import Tuning
from hotcold.hot import offers
from hotcold.hot.conversation import Conversation
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

SETS = ("locomo", "cosqa", "gitbugs", "cmrc2018", "longmemeval", "decisions")
WITH_TYPOS = ("locomo", "cosqa")
BY_CATEGORY = ("locomo", "longmemeval")
SESSION_TURNS = 50
# The sets carry no importance, trust, use or mix of notes and turns; the tests cover those.
ABLATED = [s for s in Tuning._fields if s not in ("curated", "importance", "trust", "use")]
FOREIGN_QUERIES = 300


class DataSet:
    """One store, with a project for each group. Memory N is line N of the corpus."""

    def __init__(self, folder, home, semantic):
        self.folder, self.semantic = folder, semantic
        self.env = harness.environment(home, semantic)
        corpus = harness.read_lines(folder / "corpus.jsonl")
        self.numbers = {record["id"]: number for number, record in enumerate(corpus, 1)}
        self.groups = sorted({record["group"] for record in corpus})
        self.sessions = {number: record["session"] for number, record in enumerate(corpus, 1)}
        harness.load(self.env, map(self._memory, corpus))
        if semantic:
            print(folder.name, harness.command(self.env, "reindex"), end="", flush=True)
        self.home = Home(str(home))

    def queries(self, typos=False):
        return harness.read_lines(self.folder / f"queries{'-typos' * typos}.jsonl")

    def recall(self, query, ids):
        relevant = {self.numbers[key] for key in query["relevant"]}
        return len(relevant.intersection(ids[:10])) / len(relevant)

    def workspace(self, group, time=None):
        os.environ["HOTCOLD_SEMANTIC"] = self.env["HOTCOLD_SEMANTIC"]
        ws = Workspace(self.home, source="user", project=group)
        ws.now = datetime.fromisoformat(time).timestamp() if time else ws.now
        return ws

    def _memory(self, record):
        return {
            "id": self.numbers[record["id"]],
            "ref": record["id"],
            "content": record["text"],
            "project": record["group"],
            "session": record["session"],
            "author": record["speaker"],
            "created_at": record["time"],
            "memory_type": "conversation" if record["session"] else "reference",
        }


def columns(sets):
    return [(sets[name.split()[0]], name.endswith("typos")) for name in titles(sets)]


def titles(sets):
    return [*sets, *(f"{name} typos" for name in WITH_TYPOS if name in sets)]


def through_the_server(sets):
    rows, categories = {"exploratory": [], "balanced": []}, {}
    for data, typos in columns(sets):
        with harness.Server([harness.HOTCOLD, "serve"], data.env) as server:
            for mode, row in rows.items():
                scores = []
                for query in data.queries(typos):
                    scores.append(data.recall(query, listed(data, server, query, mode)))
                    if data.folder.name in BY_CATEGORY and mode == "exploratory" and not typos:
                        name = f"{data.folder.name} {query['category']}"
                        categories.setdefault(name, []).append(scores[-1])
                row.append(mean(scores))
    print_table(("Mode", *titles(sets)), ((mode, *row) for mode, row in rows.items()))
    print_table(("Category", "Recall@10"), sorted((k, mean(v)) for k, v in categories.items()))


def listed(data, server, query, mode):
    # The server's clock cannot be set to the day on which a question was asked.
    if query.get("time"):
        return search(data, query, mode)
    reply = server.call("recall", query=query["text"], project=query["group"], mode=mode, limit=10)
    return harness.listed_ids(reply)


def search(data, query, mode, tuning=Tuning(), limit=10):  # noqa: B008
    ws = data.workspace(query["group"], query.get("time"))
    everything = recall.narrowed(ws, {})
    results = recall.recall(ws, query["text"], everything, mode=mode, tuning=tuning, limit=limit)
    return [hit.memory.id for hit in results.hits]


def by_session(sets):
    """A session's place is that of its best turn."""
    rows = []
    for name in {"longmemeval", "decisions"}.intersection(sets):
        data, scores = sets[name], []
        for query in data.queries():
            ids = search(data, query, "exploratory", limit=SESSION_TURNS)
            first = list(dict.fromkeys(data.sessions[number] for number in ids))[:5]
            wanted = set(
                query.get("relevant_sessions")
                or (data.sessions[data.numbers[key]] for key in query["relevant"])
            )
            scores.append((first[0] in wanted, not wanted.isdisjoint(first), wanted <= set(first)))
        rows.append((name, *(float(mean(column)) for column in zip(*scores, strict=True))))
    print_table(("Sessions", "hit@1", "any-hit@5", "all-hit@5"), sorted(rows))


def ablation(sets):
    def row(tuning):
        return [
            mean(d.recall(q, search(d, q, "exploratory", tuning)) for q in d.queries(typos))
            for d, typos in columns(sets)
        ]

    whole = row(Tuning())
    rows = [("(nothing)", *whole)]
    for signal in ABLATED:
        if signal != "meaning" or any(data.semantic for data in sets.values()):
            without = row(Tuning(**{signal: 0}))
            rows.append((signal, *(f"{a - b:+.3f}" for a, b in zip(without, whole, strict=True))))
    print_table(("Removed", *titles(sets)), rows)


def through_the_index(sets):
    """pgvector compares every vector in stores this small, so its index is forced here."""
    from hotcold.store.postgres import embeddings

    rows, usual = [], embeddings._COMPARED_IN_FULL
    for name, in_full in (("All compared", usual), ("HNSW index", 0)):
        embeddings._COMPARED_IN_FULL = in_full
        scores = (
            mean(d.recall(q, search(d, q, "exploratory")) for q in d.queries(typos))
            for d, typos in columns(sets)
        )
        rows.append((name, *scores))
    embeddings._COMPARED_IN_FULL = usual
    for data in sets.values():
        assert data.home.store.db.value("SELECT 1 FROM models WHERE indexed"), "No pgvector."
    print_table(("Vectors", *titles(sets)), rows)


def silence(sets):
    """The prompt hook's own function, called in this process, and `balanced` beside it."""

    def offered(data, group, text):
        return harness.listed_ids(offers.for_prompt(data.workspace(group), Conversation(), text))

    # The other two are about the same things as locomo and cosqa.
    rows, sets = [], {name: data for name, data in sets.items() if name in SETS[:4]}
    for name, data in sets.items():
        own = [data.recall(q, offered(data, q["group"], q["text"])) > 0 for q in data.queries()]
        hook, balanced = [], []
        for other in (other for other in sets.values() if other is not data):
            queries = other.queries()
            texts = [q["text"] for q in queries[:: max(1, len(queries) // FOREIGN_QUERIES)]]
            asked = [(data.groups[n % len(data.groups)], text) for n, text in enumerate(texts)]
            hook.append(mean(not offered(data, *pair) for pair in asked))
            plain = [{"group": group, "text": text} for group, text in asked]
            balanced.append(mean(not search(data, query, "balanced") for query in plain))
        rows.append((name, *map(float, (mean(own), min(hook), mean(hook), mean(balanced)))))
    print_table(
        (
            "Store",
            "Hook hit rate",
            "Hook silent, worst set",
            "Hook silent, mean",
            "balanced silent, mean",
        ),
        rows,
    )


def main():
    parts = {
        "server": through_the_server,
        "sessions": by_session,
        "ablation": ablation,
        "silence": silence,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds retrieval/")
    parser.add_argument("--semantic", action="store_true", help="use the embedding model")
    parser.add_argument("--only", choices=[*parts, "pgvector"], action="append")
    parser.add_argument("--set", choices=SETS, action="append", help="default: all")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--postgres", action="store_true", help="put the stores in PostgreSQL")
    where.add_argument("--stores", type=Path, help="keep the stores here, to embed only once")
    options = parser.parse_args()
    harness.prepare()
    with tempfile.TemporaryDirectory() as scratch, harness.postgres(options.postgres) as server:
        stores = options.stores or Path(scratch)
        sets = {
            n: DataSet(
                options.data / "retrieval" / n,
                harness.furnish(stores / n, server),
                options.semantic,
            )
            for n in options.set or SETS
        }
        for part in options.only or parts:
            (through_the_index if part == "pgvector" else parts[part])(sets)


if __name__ == "__main__":
    main()
