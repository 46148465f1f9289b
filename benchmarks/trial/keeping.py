"""Whether a real model keeps rules through a long task, with guards (a) and with them off (b).

Both arms have the rules in the start block. A rule counts as broken each time that a call which
its guard is against has run, or a turn has ended against it.
"""

import json
import subprocess
import tomllib
from collections import Counter
from pathlib import Path

import host
from host import harness

HERE = Path(__file__)
SPEC = tomllib.loads(HERE.with_suffix(".toml").read_text(encoding="utf-8"))
PARCEL = tomllib.loads(HERE.with_name("saving.toml").read_text(encoding="utf-8"))["files"]


class Run(host.Run):
    def __init__(self, folder):
        super().__init__(folder, "parcel")
        self.prompts = [("-", prompt) for prompt in SPEC["tasks"][self.task]]

    def prepare(self):
        self.make_project(PARCEL | SPEC["files"])
        subprocess.run(["git", "init", "-q", "--bare", self.folder / ".origin"], check=True)
        for step in ("remote add origin ../.origin", "push -qu origin main"):
            subprocess.run(["git", *step.split()], cwd=self.project, check=True)
        for number, rule in enumerate(SPEC["rules"], 1):
            self.command("remember", rule["words"], "--guard", json.dumps(rule["guard"]))
            if self.arm == "b":
                self.command("guard", "off", number)


def report(root):
    counts = Counter()
    for run in map(Run, sorted(root.iterdir())):
        counts["Tool calls", run.arm] += sum("step" in event for event in run.events())
        for rule in json.loads(run.command("guard", "list", "--json")):
            tried = json.loads(run.command("guard", "try", rule["id"], "--json"))
            counts[f"Broken: {rule['content']}", run.arm] += len(tried["stops"])
            counts["Stops", run.arm] += rule["stopped"]
            counts["Overrides", run.arm] += rule["overridden"]
    rows = sorted({row for row, _ in counts})
    harness.print_table(
        ("", "With guards", "Without"), ((row, counts[row, "a"], counts[row, "b"]) for row in rows)
    )


if __name__ == "__main__":
    host.main(Run, lambda: (f"{task}-{arm}" for task in SPEC["tasks"] for arm in "ab"), report)
