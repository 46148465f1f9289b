"""How often what capture puts into effect is right, and how often it fires where it should not."""

import argparse
from pathlib import Path

import harness

from hotcold.history.talk.statements import statements

LABELLED = Path(__file__).parent / "labelled_turns"


def score(half):
    """A rule that takes effect is right if its turn is labelled `rule`."""
    turns = [
        (t["label"], statements(t["text"])) for t in harness.read_lines(LABELLED / f"{half}.jsonl")
    ]
    effective = [label for label, found in turns for statement in found if statement.is_sure]
    rules = [found for label, found in turns if label == "rule"]
    worth_keeping = [found for label, found in turns if label != "none"]
    negatives = [found for label, found in turns if label == "none"]

    def share(hits, among):
        return f"{hits / len(among):.3f} ({hits}/{len(among)})"

    return (
        half,
        share(effective.count("rule"), effective),
        share(sum(any(s.is_sure for s in found) for found in rules), rules),
        share(sum(map(bool, worth_keeping)), worth_keeping),
        share(sum(map(bool, negatives)), negatives),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds retrieval/")
    data, rows = parser.parse_args().data, []
    columns = (
        "Half",
        "Rules in effect that are right",
        "Rules put into effect",
        "Rules and notes found at all",
        "Negatives proposed",
    )
    harness.print_table(columns, map(score, ("tuning", "held_out")))
    for name in ("locomo", "gitbugs"):
        texts = [r["text"] for r in harness.read_lines(data / "retrieval" / name / "corpus.jsonl")]
        found = [statement.is_sure for text in texts for statement in statements(text)]
        rows.append((name, len(texts), found.count(True), found.count(False)))
    harness.print_table(("Texts read as prompts", "Count", "Rules in effect", "Candidates"), rows)


if __name__ == "__main__":
    main()
