"""Asks model-written questions about the real sessions, after a `backfill` of each project.

`questions.jsonl` names the sessions that answer each, and the lines of those that hold the answer.
"""

import argparse
import os
import tempfile
from datetime import datetime
from pathlib import Path
from statistics import mean

import harness
import replay

from hotcold.cold import recall
from hotcold.cold.query import Tuning
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

QUESTIONS = harness.read_lines(Path(__file__).with_name("questions.jsonl"))


class Project:
    def __init__(self, folder, scratch, semantic):
        self.sessions = replay.recorded(folder)
        self.checkout, transcripts = replay.lay_out(folder, scratch)
        self.env = harness.environment(scratch / f"{folder.name}-home", semantic)
        # The recordings are older than turns are kept by default.
        harness.command(self.env | {"HOTCOLD_TURN_RETENTION_DAYS": "9999"}, "backfill", transcripts)
        if semantic:
            harness.command(self.env, "reindex")
        self.home = Home(self.env["HOTCOLD_HOME"])

    def ask(self, question, tuning=Tuning()):  # noqa: B008
        """By default, on the day after the last session."""
        os.environ["HOTCOLD_SEMANTIC"] = self.env["HOTCOLD_SEMANTIC"]
        ws = Workspace(self.home, source="user", folder=str(self.checkout))
        last = moment(self.sessions[max(self.sessions)][-1]["timestamp"])
        ws.now = moment(question["asked"]) if question.get("asked") else last + 86_400
        filters = recall.narrowed(ws, {"until": ws.now})
        return [h.memory for h in recall.recall(ws, question["text"], filters, tuning=tuning).hits]

    def score(self, question, memories):
        right = [m.session in {f"session-{n}" for n in question["sessions"]} for m in memories]
        answers = {
            (f"session-{session}", moment(self.sessions[session][line - 1]["timestamp"]))
            for session, line in question["lines"]
        }
        answering = any((m.session, m.created_at) in answers for m in memories)
        return any(right[:1]), any(right[:5]), any(right), answering, not memories


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sessions/")
    parser.add_argument("--semantic", action="store_true", help="use the embedding model")
    parser.add_argument("--stores", type=Path, help="keep the stores here, to build them once")
    options = parser.parse_args()
    harness.prepare()
    with tempfile.TemporaryDirectory() as scratch:
        scratch, groups = options.stores or Path(scratch), {"All": []}
        projects = {
            name: Project(options.data / "sessions" / name, scratch, options.semantic)
            for name in dict.fromkeys(question["project"] for question in QUESTIONS)
        }
        for question in QUESTIONS:
            project = projects[question["project"]]
            score = project.score(question, project.ask(question))
            for name in ("All", question["project"], question["kind"]):
                groups.setdefault(name, []).append(score)
    harness.print_table(
        ("Questions", "Count", "Session first", "In 5", "In 10", "Answering line in 10", "Silent"),
        (
            (name, len(groups[name]), *(float(mean(c)) for c in zip(*groups[name], strict=True)))
            for name in sorted(groups, key=lambda name: (name != "All", name not in projects))
        ),
    )


if __name__ == "__main__":
    main()
