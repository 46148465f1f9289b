"""Whether a real model saves, cites and supersedes, with reminders (a) and without (b)."""

import re
import tomllib
from collections import Counter
from pathlib import Path

import host
from host import harness

SPEC = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


class Run(host.Run):
    def __init__(self, folder):
        super().__init__(folder, "parcel")
        self.prompts = SPEC["tasks"][self.task]
        self.env["HOTCOLD_INJECT_REMINDERS"] = str(self.arm == "a")

    def prepare(self):
        self.make_project(SPEC["files"])
        place = {"project": str(self.project), "scope": "project", "pinned": True}
        harness.load(
            self.env, ({"content": c, "memory_type": t, **place} for t, c in SPEC["notes"])
        )


def turns(run):
    found = []
    for event in run.events():
        if "prompt" in event:
            found.append(event | {"calls": [], "said": ""})
        elif "reply" in event:
            found[-1]["said"] = event["reply"]
        elif "tool" in event and not event["failed"]:
            found[-1]["calls"].append(event)
    return found


def outcome(turn):
    """Which row the turn belongs in, and whether the model did what that row counts."""
    saves = [c["arguments"] for c in turn["calls"] if c["tool"] in ("remember", "deferred_work")]
    if turn["mark"][0] == "R":
        replaced = (str(save.get("supersedes")).strip("[m]") for save in saves)
        return "Reversals that superseded their note", turn["mark"][1:] in replaced
    if turn["mark"] == "L":
        return "Lasting things saved", bool(saves)
    reminded = re.search(r"(?m)^hotcold:", turn["added"])
    return f"Needless saves, {'after a false reminder' if reminded else 'unprompted'}", bool(saves)


def report(root):
    done, total = Counter(), Counter()
    for run in map(Run, sorted(root.iterdir())):
        played = turns(run)
        cites = any(re.search(r"\[m[1-8]\]", turn["said"]) for turn in played)
        for row, happened in (*map(outcome, played), ("Sessions that cited a note", cites)):
            done[row, run.arm] += happened
            total[row, run.arm] += 1
    rows = sorted({row for row, _ in total})
    harness.print_table(
        ("", "With reminders", "Without"),
        ((row, *(f"{done[row, arm]} of {total[row, arm]}" for arm in "ab")) for row in rows),
    )


if __name__ == "__main__":
    host.main(Run, lambda: (f"{task}-{arm}" for task in SPEC["tasks"] for arm in "ab"), report)
