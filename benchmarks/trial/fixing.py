"""Whether a real model fixes bugs that hinge on old talk, with hotcold (a) and without (b).

`prepare FOLDER DATA BOLTONS` makes the runs; `report FOLDER DATA` runs the hidden tests.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import host
import tasks
from host import harness


class Run(host.Run):
    def __init__(self, folder):
        super().__init__(folder, "project")
        self.has_hotcold = self.arm == "a"
        self.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), self.env["PATH"]])
        if (listed := folder / ".prompts").exists():
            self.prompts = json.loads(listed.read_text())

    def prepare(self, data, boltons):
        (task,) = (task for task in tasks.read(data) if task["id"] == self.task)
        if self.has_hotcold:
            tasks.lay_out(task, self.folder, data, boltons)
            shutil.rmtree(self.folder / ".chats")  # Or they could be read as files.
        else:
            self.make_project(task["files"] | tasks.documents(boltons))
        (self.folder / ".prompts").write_text(json.dumps([["-", task["bug_report"]]]))

    def passes(self, task):
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(self.project, Path(scratch, "project"))
            (copy / "test_hidden.py").write_text(task["hidden_test"])
            command = [sys.executable, "-m", "pytest", "-q", "test_hidden.py"]
            return not subprocess.run(command, cwd=copy, capture_output=True).returncode


def report(root, data):
    every, rows = {task["id"]: task for task in tasks.read(data)}, []
    for arm, name in (("a", "With hotcold"), ("b", "With no memory")):
        runs = [Run(root / f"{task}-{arm}") for task in every]
        failed = [run.task for run in runs if not run.passes(every[run.task])]
        events = [run.events() for run in runs]
        reading = [[e for e in log if re.match("recall|get_", e.get("tool", ""))] for log in events]
        chars = [
            sum(len(e["got"]) for e in calls) + sum(len(e.get("offered", "")) for e in log)
            for calls, log in zip(reading, events, strict=True)
        ]
        steps = [sum("step" in e or "tool" in e for e in log) for log in events]
        medians = map(statistics.median, (map(len, reading), chars, steps))
        rows.append((name, f"{len(runs) - len(failed)} of {len(runs)}", *medians))
        print(f"{name}, these failed:", ", ".join(failed) or "none")
    columns = ("Right first time", "Searches and reads", "Characters from memory", "All tool calls")
    harness.print_table(("Medians", *columns), rows)


def names(data, boltons):
    return [f"{task['id']}-{arm}" for task in tasks.read(data) for arm in "ab"]


if __name__ == "__main__":
    host.main(Run, names, report)
