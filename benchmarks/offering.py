"""Fits the probability that decides an offer at a prompt, and measures it on each source left out.

With --write it replaces the weights that hotcold ships. Candidates in the real sessions count as
useless unless `offers.jsonl`, which is model-labelled by the data's rubric, says otherwise.
"""

import argparse
import json
import random
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import harness
import judging
import numpy as np
import questions
import replay
import retrieval
import tasks
from sklearn.linear_model import LogisticRegression

from hotcold.core import paths
from hotcold.history.talk import speech
from hotcold.hot import endings, prompt_matches
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

HERE = Path(__file__).parent
SURE, LIKELY, QUERIES, CASES = 0.4, 0.25, 250, 450
# Each source's rows weigh this much together. Real prompts are what users meet most.
WEIGHTS = {"real": 1500, "tasks": 500, "decisions": 60, "questions": 150, "small": 400}
LOOKUPS = ("{}", "{} is red again", "what about {}?", "can I change {}?", "remind me of {}")
CREDIT = "Fitted on model-labelled offers and on the sets credited in docs/benchmarks.md."


def rows_for(ws, source, prompt, is_right, **more):
    """One row for each candidate, or an empty one, so that every prompt is counted."""
    asked = prompt_matches.with_numbers(speech.topic(prompt), prompt)
    found = prompt_matches.candidates(ws, asked) if asked else []
    memories = ws.store.memories.get(each.memory_id for each in found)
    base = {"source": source, "prompt": prompt, **more}
    for each in found:
        memory = memories[each.memory_id]
        yield base | {
            "kind": each.kind,
            "features": each.features,
            "best": memory.content[:600],
            "right": is_right(memory),
        }
    yield base | {"kind": None}


class Collector(replay.Player):
    rows = ()

    def prompted(self, session, key, prompt):
        if not key:
            return
        prompt = speech.unwrapped(prompt)[:1500]
        ws = Workspace(self.home, source="capture", folder=str(self.checkout), session=session.id)
        self.numbers = getattr(self, "numbers", {}) | {session.id: session.number}
        topics = {label: topic for topic, label in self.notes.items()}
        shown = {}

        def target(memory):
            name = str(
                self.numbers.get(memory.session) if memory.is_talk else topics.get(memory.label)
            )
            if memory.is_talk:
                told = endings.told(ws, memory, speech.topic(prompt), is_sure=True)
                shown[name] = " ".join(line.text for line in told)
            else:
                shown[name] = f"[{memory.label}] {memory.content}"
            return name

        rows = list(rows_for(ws, self.name, prompt, target, key=key, is_real=True))
        self.rows = [*self.rows, *(row | {"text": shown.get(row.get("right"))} for row in rows)]


def real(folder):
    with tempfile.TemporaryDirectory() as scratch:
        player = Collector(folder, Path(scratch).resolve(), saving="always", in_process=True)
        player.play()
    return player.rows


def bug_reports(data, boltons):
    """Each in its own project, where the other tasks' reports are about nothing."""
    every, rows = tasks.read(data), []
    for task in every:
        with tempfile.TemporaryDirectory() as scratch:
            checkout, env, own = tasks.lay_out(task, Path(scratch).resolve(), data, boltons)
            home = Home(env["HOTCOLD_HOME"])
            ws = Workspace(home, source="user", folder=str(checkout))
            for report in dict.fromkeys(other["bug_report"] for other in every):
                wanted = own * (report == task["bug_report"])
                rows += rows_for(
                    *(ws, "tasks", report, lambda m, wanted=wanted: m.session in wanted),
                    key=task["id"],
                    has_answer=bool(wanted),
                )
            home.close()
    return rows


def public(data):
    rows, sets = [], ("locomo", "cosqa", "gitbugs", "cmrc2018", "decisions")
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sets:
            found = retrieval.DataSet(data / "retrieval" / name, Path(scratch, name), False)
            for query in chance.sample(found.queries(), min(QUERIES, len(found.queries()))):
                ids = {found.numbers[key] for key in query["relevant"]}
                ws = found.workspace(query["group"])
                rows += rows_for(
                    ws, name, query["text"], lambda m, ids=ids: m.id in ids, has_answer=True
                )
        for name in dict.fromkeys(question["project"] for question in questions.QUESTIONS):
            project = questions.Project(data / "sessions" / name, Path(scratch), False)
            ws = Workspace(project.home, source="user", folder=str(project.checkout))
            for asked in (each for each in questions.QUESTIONS if each["project"] == name):
                right = {f"session-{number}" for number in asked["sessions"]}
                rows += rows_for(
                    ws,
                    "questions",
                    asked["text"],
                    lambda m, r=right: m.session in r,
                    has_answer=True,
                )
    return rows


def small(data):
    """A new user has a few notes and a few chats, among which no word is rare or common."""
    chance, rows = random.Random(2), []
    pairs = [
        p for path in sorted(HERE.glob("labelled_turns/revers*")) for p in harness.read_lines(path)
    ]
    typed = [
        speech.unwrapped(prompt["text"])[:1500]
        for path in sorted(data.glob("sessions/*/prompts.jsonl"))
        for prompt in harness.read_lines(path)
    ]
    # Questions too, each with the sentence or the turn that answers it as its note.
    for name in ("locomo", "cmrc2018", "gitbugs"):
        folder = data / "retrieval" / name
        texts = {each["id"]: each["text"] for each in harness.read_lines(folder / "corpus.jsonl")}
        for query in chance.sample(harness.read_lines(folder / "queries.jsonl"), 50):
            pairs.append({"old": texts[query["relevant"][0]][:300], "prompt": query["text"]})
    decoys, reports, records, asked = tasks.decoys(data), tasks.read(data), [], []
    brief = [(p, topic) for p in typed if 2 <= len(topic := speech.topic(p)) <= 5]
    for number in range(180):
        notes, task = chance.sample(pairs, chance.choice((1, 2, 4, 8))), chance.choice(reports)
        place = {"project": f"p{number}", "memory_type": "project"}
        for n, pair in enumerate(notes):
            # In a third of the stores nothing was saved, and each fact was only said.
            said = {"memory_type": "conversation", "session": f"{number}+{n}", "author": "user"}
            fact = place | {"content": pair["old"], "ref": pair["prompt"]}
            records.append(fact if number % 3 else fact | said)
        chats = [*task["chats"], *chance.sample(decoys, chance.choice((0, 1, 4)))] * (number % 2)
        records += [
            place
            | {"memory_type": "conversation", "session": f"{number}-{n}", "author": turn["role"]}
            | {"content": turn["text"], "ref": task["bug_report"] if chat in task["chats"] else "-"}
            for n, chat in enumerate(chats)
            for turn in chat
        ]
        answered = {pair["prompt"]: pair["prompt"] for pair in notes}
        if chats:
            opening = task["chats"][0][0]["text"]
            named = re.findall(r"\b[a-z]+_\w+", opening) or speech.sentences(opening)
            for prompt in (task["bug_report"], chance.choice(LOOKUPS).format(named[0])):
                answered[prompt] = task["bug_report"]
        others = [*chance.sample(typed, 12), *(p["prompt"] for p in chance.sample(pairs, 3))]
        # A word in common is the usual way to be wrong, and a random prompt seldom has one.
        words = set().union(*(speech.topic(pair["old"]) for pair in notes))
        near = [p for p, topic in brief if len(topic & words) == 1]
        others += chance.sample(near, min(4, len(near)))
        asked += [
            (place["project"], p, answered.get(p)) for p in dict.fromkeys([*answered, *others])
        ]
    with tempfile.TemporaryDirectory() as scratch:
        harness.load(harness.environment(Path(scratch)), records)
        home = Home(scratch)
        for name, prompt, ref in asked:
            ws = Workspace(home, source="user", project=name)
            rows += rows_for(
                ws, "small", prompt, lambda m, ref=ref: m.ref == ref, key=name, has_answer=bool(ref)
            )
    return rows


def collect(data, boltons):
    folders = [path for path in sorted((data / "sessions").iterdir()) if path.is_dir()]
    with ProcessPoolExecutor() as pool:
        jobs = [pool.submit(real, folder) for folder in reversed(folders)]
        jobs += [
            pool.submit(bug_reports, data, boltons),
            pool.submit(public, data),
            pool.submit(small, data),
        ]
        return [row for job in jobs for row in job.result()]


def labelled(rows):
    verdicts = {tuple(each[:3]): each[3] for each in harness.read_lines(HERE / "offers.jsonl")}
    for row in rows:
        if row.get("is_real") and row["kind"]:
            verdict = verdicts.get((row["source"], row["key"], row["right"]))
            row = row | {"target": row["right"], "verdict": verdict, "right": verdict == "useful"}
        yield row


def fit(rows):
    model = {"credit": CREDIT, "sure": SURE, "likely": LIKELY}
    for kind in ("note", "talk"):
        some = [row for row in rows if row["kind"] == kind]
        groups = ["real" if row.get("is_real") else row["source"] for row in some]
        shares = {group: WEIGHTS.get(group, 60) / groups.count(group) for group in set(groups)}
        names = list(some[0]["features"])
        fitted = LogisticRegression(C=3, max_iter=1000).fit(
            np.array([[row["features"][name] for name in names] for row in some]),
            [row["right"] for row in some],
            [shares[group] for group in groups],
        )
        weights = zip(("bias", *names), (*fitted.intercept_, *fitted.coef_[0]), strict=True)
        model[kind] = {name: round(float(weight), 2) for name, weight in weights}
    return model


def chance_of(row, model):
    return prompt_matches.chance(prompt_matches.Candidate(row["kind"], 0, row["features"]), model)


def offered(rows, model):
    least = {"note": model["sure"], "talk": model["likely"]}
    return [row for row in rows if row["kind"] and chance_of(row, model) >= least[row["kind"]]]


def left_out(own, rows):
    """Bug reports recur in other sources, and are left out of all of them, a subject at a time."""
    source = own[0]["source"]
    if source not in ("tasks", "decisions"):
        yield from offered(own, fit([row for row in rows if row["source"] != source]))
        return
    for report in dict.fromkeys(row["prompt"] for row in own):
        model = fit([row for row in rows if row["prompt"] != report])
        yield from offered([row for row in own if row["prompt"] == report], model)


def report(rows):
    table = []
    for source in dict.fromkeys(row["source"] for row in rows):
        own = [row for row in rows if row["source"] == source]
        prompts = [row for row in own if not row["kind"]]
        cells = [source, len(prompts), sum(row.get("has_answer", 0) for row in prompts) or ""]
        for found in (list(left_out(own, rows)), offered(own, fit(rows))):
            cells.append(f"{sum(row['right'] for row in found)} of {len(found)}")
        table.append(cells)
    columns = ("Source", "Prompts", "With an answer", "Right offers, left out", "Fitted on all")
    harness.print_table(columns, table)


def write_cases(rows, path):
    """The likeliest real candidates that have no verdict yet, for a judge."""
    model = fit(rows)
    open_ = [row for row in rows if row.get("is_real") and row.get("text") and not row["verdict"]]
    best = sorted(open_, key=lambda row: -chance_of(row, model))[:CASES]
    pages = (
        f"## Case {json.dumps([row['source'], row['key'], row['target']])}\n"
        f"The person asked: {judging.brief(row['prompt'], 600)}\nEntry: {row['text']}\n"
        for row in random.Random(1).sample(best, len(best))
    )
    path.write_text("\n".join(pages), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("boltons", type=Path, help="its unpacked source package, with docs/")
    parser.add_argument("--rows", type=Path, help="keep the candidates here, to collect them once")
    parser.add_argument("--cases", type=Path, help="write cases for a judge to this file")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if options.rows and options.rows.exists():
        rows = json.loads(options.rows.read_text())
    else:
        rows = collect(options.data.resolve(), options.boltons.resolve())
        if options.rows:
            options.rows.write_text(json.dumps(rows))
    report(rows := list(labelled(rows)))
    if options.cases:
        write_cases(rows, options.cases)
    if options.write:
        path = Path(paths.bundled("resources"), prompt_matches.WEIGHTS_FILE)
        path.write_text(json.dumps(fit(rows), indent=2) + "\n")


if __name__ == "__main__":
    main()
