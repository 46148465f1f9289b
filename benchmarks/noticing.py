"""Fits the classifier that notices lasting things in a prompt, and measures it and the reversals.

With --write it replaces the weights that hotcold ships.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

import harness
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from hotcold.core import paths
from hotcold.history.talk import lasting, speech
from hotcold.hot import reminders
from hotcold.notes import remember
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

LABELLED = Path(__file__).parent / "labelled_turns"
# A made-up prompt's weight, where a real one has 1. Its hard negatives are rare in real sessions.
MADE_UP = {"tuning": 0.3, "mid_work": 0.15}
REAL_LABEL, MADE_UP_NEGATIVE = 4, 0.5
# The share of the training projects' unlabelled prompts that pass the threshold.
FLAGGED = 0.12
CREDIT = (
    "Fitted on model-labelled prompts: made-up ones, and those in the MIT-licensed session"
    " transcripts of entireio/cli, obsessiondb/chkit, ClusterCockpit/cc-backend, pc035860/cee and"
    " edobry/minsky."
)


class Prompt(NamedTuple):
    """`source` is a project, or a file of made-up prompts."""

    source: str
    session: int
    text: str
    labels: list[dict]


@cache
def featured(text):
    return lasting.featured(text)


def real_prompts(root):
    for folder in sorted(path for path in root.iterdir() if path.is_dir()):
        labels = defaultdict(list)
        for label in harness.read_lines(folder / "labels.jsonl"):
            labels[label["key"]].append(label)
        for prompt in harness.read_lines(folder / "prompts.jsonl"):
            text = speech.unwrapped(prompt["text"])
            yield Prompt(folder.name, prompt["session"], text, labels[prompt["key"]])


def made_up(name):
    return [
        Prompt(name, 0, turn["text"], [] if turn["label"] == "none" else [{"quote": ""}])
        for turn in harness.read_lines(LABELLED / f"{name}.jsonl")
    ]


def vocabulary(prompts):
    """What three sources share is no one project's. Only the made-up ones have much Chinese."""
    sources, invented = defaultdict(set), Counter()
    for prompt in prompts:
        for feature in set().union(*featured(prompt.text).values()):
            sources[feature].add(prompt.source)
            invented[feature] += prompt.source in MADE_UP
    common = (
        f for f, seen in sources.items() if len(seen) >= 3 or (invented[f] >= 3 and not f.isascii())
    )
    jargon = jargon_of([prompt for prompt in prompts if prompt.source not in MADE_UP])
    return {feature for feature in common if jargon.isdisjoint(feature.split())}


def jargon_of(prompts):
    """Words that one project uses far more often than the rest do, such as its own name."""
    counts, sizes = defaultdict(Counter), Counter(prompt.source for prompt in prompts)
    for prompt in prompts:
        for word in set().union(*featured(prompt.text).values()):
            if word.isascii() and word.isalpha() and word.islower():
                counts[word][prompt.source] += 1
    return {
        word
        for word, seen in counts.items()
        for project, times in seen.most_common(1)
        if times >= 8
        and times / sizes[project] > 8 * (seen.total() - times) / (len(prompts) - sizes[project])
    }


def emphasis(feature):
    """A larger value is held back less. Kinds of word, and pairs, carry over best."""
    return 1 if " & " in feature else 2 if " " in feature else 3 if feature.isupper() else 1


def weight_of(prompt):
    if prompt.source not in MADE_UP:
        return REAL_LABEL if prompt.labels else 1
    is_hard = not prompt.labels and prompt.text.isascii()
    return MADE_UP[prompt.source] * (MADE_UP_NEGATIVE if is_hard else 1)


def sentence_rows(prompt):
    """Of a labelled prompt, only the sentences that its labels quote."""
    sentences, weight = featured(prompt.text), weight_of(prompt)
    if not prompt.labels:
        return [(found, False, weight / len(sentences) ** 0.5) for found in sentences.values()]
    if prompt.source in MADE_UP:
        return [(found, True, weight / len(sentences)) for found in sentences.values()]
    quoted = set()
    for words in (set(label["quote"].lower().split()) for label in prompt.labels):
        shared, sentence = max((len(words & set(s.lower().split())), s) for s in sentences)
        if shared >= len(words) / 3 or len(sentences) == 1:
            quoted.add(sentence)
    return [(sentences[sentence], True, weight) for sentence in sorted(quoted)]


def regression(rows, known):
    features, labels, weights = zip(*rows, strict=True)
    vectoriser, labels, weights = DictVectorizer(), np.array(labels), np.array(weights)
    matrix = vectoriser.fit_transform(
        {f: emphasis(f) * lasting.scale(found) for f in found & known} for found in features
    )
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    # The same balance whatever the projects, so that scores mean the same in every fold.
    weights[labels] *= 0.5 * weights[~labels].sum() / weights[labels].sum()
    fitted = LogisticRegression(C=0.3, solver="liblinear").fit(matrix, labels, weights)
    coefficients = zip(vectoriser.feature_names_, fitted.coef_[0], strict=True)
    return {f: emphasis(f) * value for f, value in coefficients}, fitted.intercept_[0]


def unthresholded(real):
    """A model whose margin is its plain score."""
    prompts = [p for p in (*real, *made_up("tuning"), *made_up("mid_work")) if featured(p.text)]
    known = vocabulary(prompts)
    alone, first = regression([row for p in prompts for row in sentence_rows(p)], known)
    wholes = [
        (set().union(*featured(p.text).values()), bool(p.labels), weight_of(p)) for p in prompts
    ]
    whole, second = regression(wholes, known)
    weights = {f: [round(alone.get(f, 0), 2), round(whole.get(f, 0), 2)] for f in sorted(known)}
    # The smallest change nothing, and a hook has to read the file.
    return lasting.Model(
        {f: w for f, w in weights.items() if max(map(abs, w)) >= 0.1}, -first - second
    )


def margin(prompt, model):
    noticed = lasting.best(prompt.text, model)
    return noticed.margin if noticed else -99


def fit(real):
    """The threshold comes from scores of sessions that each inner model has not seen."""
    scores = []
    for fold in range(4):
        inner = unthresholded([p for p in real if p.session % 4 != fold])
        scores += [margin(p, inner) for p in real if p.session % 4 == fold and not p.labels]
    weights, threshold = unthresholded(real)
    return lasting.Model(weights, round(threshold + np.quantile(scores, 1 - FLAGGED), 3))


def without(project, root):
    return fit([prompt for prompt in real_prompts(root) if prompt.source != project])


def share(flags):
    return f"{sum(flags) / len(flags):.3f} ({sum(flags)}/{len(flags)})" if flags else "none"


def report_folds(root):
    real, flagged = list(real_prompts(root)), {}
    for project in sorted({prompt.source for prompt in real}):
        model = without(project, root)
        flagged[project] = [(p, margin(p, model) >= 0) for p in real if p.source == project]
    flagged["pooled"] = [pair for pairs in flagged.values() for pair in pairs]
    harness.print_table(
        ("Left out", "Sure labels noticed", "Unlabelled prompts flagged"),
        (
            (
                name,
                share([flag for p, flag in pairs for label in p.labels if label["sure"]]),
                share([flag for p, flag in pairs if not p.labels]),
            )
            for name, pairs in flagged.items()
        ),
    )


def report_held_out():
    rows = []
    for language, is_ascii in (("English", True), ("Chinese", False)):
        turns = [p for p in made_up("held_out") if p.text.isascii() == is_ascii]
        flags = [(bool(p.labels), margin(p, lasting.shipped()) >= 0) for p in turns]
        rows.append(
            (
                language,
                *(share([f for lasts, f in flags if lasts == wanted]) for wanted in (True, False)),
            )
        )
    harness.print_table(("Held-out turns", "Lasting ones noticed", "Hard negatives flagged"), rows)


def report_reversals(half):
    """Every old note of the set is in the store, so the right one has to be picked."""
    pairs, results = harness.read_lines(LABELLED / f"reversals_{half}.jsonl"), []
    with tempfile.TemporaryDirectory() as scratch, closing(Home(scratch)) as home:
        ws = Workspace(home, source="assistant", project="reversals")

        def save(pair, side):
            return remember.remember(ws, pair[side], memory_type=pair["type"], scope="project")

        olds = [save(pair, "old").memory.id for pair in pairs]
        for pair, old in zip(pairs, olds, strict=True):
            line = reminders.for_prompt(ws, pair["prompt"]).reminder
            saved = save(pair, "new")
            named = [m.id for m in (*saved.conflicts, *saved.similar, *saved.near)]
            found = (bool(line and line.memory and line.memory.id == old), old in named)
            results.append((pair["reverses"], *found, old in [m.id for m in saved.disputed]))
            with ws.store.write():
                ws.store.memories.delete([] if saved.repeated else [saved.memory])
    harness.print_table(
        (
            f"Pairs, {half}",
            "The reminder names the note",
            "remember names it",
            "Marked as disputed",
        ),
        (
            (name, *(share([row[n] for row in results if row[0] == reverses]) for n in (1, 2, 3)))
            for name, reverses in (("Reversals", True), ("Both hold", False))
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sessions/")
    parser.add_argument("--write", action="store_true", help="fit on every project, and ship it")
    parser.add_argument("--reversals", choices=("tuning", "held_out"), help="measure only these")
    options = parser.parse_args()
    if options.reversals:
        report_reversals(options.reversals)
        return
    if options.write:
        model = fit(list(real_prompts(options.data / "sessions")))
        stored = json.dumps(
            {"credit": CREDIT, **model._asdict()}, ensure_ascii=False, separators=(",", ":")
        )
        path = Path(paths.bundled("resources"), lasting.WEIGHTS_FILE)
        path.write_text(stored.replace("],", "],\n") + "\n", encoding="utf-8")
    report_folds(options.data / "sessions")
    report_held_out()


if __name__ == "__main__":
    main()
