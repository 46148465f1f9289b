"""A real model saves each labelled rule of the real sessions; later sessions are then replayed.

`prepare FOLDER DATA` makes a run for each project. `report FOLDER DATA` replays them, and writes
`cases.md` for a judge. Once that has written `verdicts.txt`, with a case's number and `right` or
`wrong` on each line, `report` also sums those up.
"""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import host
import judging
import replay
from host import harness

from hotcold.notes import remember
from hotcold.workspace import Workspace

_STEPS_SHOWN = 14


class Run(host.Run):
    def __init__(self, folder):
        super().__init__(folder, folder.name.rsplit("-", 1)[0])
        self.env["HOTCOLD_CAPTURE"] = "false"
        if (listed := folder / ".prompts").exists():
            self.prompts = json.loads(listed.read_text())

    def prepare(self, data):
        source = Path(data, "sessions", self.task)
        replay.lay_out(source, self.folder)
        typed = {prompt["key"]: prompt for prompt in harness.read_lines(source / "prompts.jsonl")}
        rules = {}
        for label in harness.read_lines(source / "labels.jsonl"):
            said = judging.brief(typed[label["key"]]["text"], 700)
            prompt = f"{said}\n\n(Do no work on that now. Only remember: {label['note']})"
            if label["kind"] == "rule":
                mark = [typed[label["key"]]["session"], label["key"]]
                rules.setdefault(label["topic"], (mark, prompt))
        (self.folder / ".prompts").write_text(json.dumps(sorted(rules.values())))

    def before(self, mark):
        """A guard is tried only on the sessions that came before its rule."""
        (past := self.folder / ".past").mkdir(exist_ok=True)
        for path in (self.folder / f"{self.task}-transcripts").iterdir():
            if int(path.stem.rpartition("-")[2]) < mark[0]:
                path.rename(past / path.name)
        if any(past.iterdir()):
            harness.command(self.env | {"HOTCOLD_CAPTURE": "true"}, "backfill", past)

    def saved(self):
        """Each note, as it was left, by the key of the prompt at which it was saved."""
        found, key = {}, None
        for event in self.events():
            key = event["mark"][1] if "mark" in event else key
            if event.get("tool") == "remember" and not event["failed"]:
                label = re.search(r"\[(m\d+)\]", event["got"])[1]
                found[label] = key, json.loads(self.command("show", label, "--json"))
        return [(key, note[0] if isinstance(note, list) else note) for key, note in found.values()]


class Player(replay.Player):
    """The recorded assistant goes on as it did, whatever it is told."""

    def __init__(self, folder, scratch, notes):
        super().__init__(folder, scratch, in_process=True)
        self.waiting, self.stops, self.calls, self.steps = notes, [], 0, {}

    def prompted(self, session, key, prompt):
        self.steps.setdefault(session.id, []).append(f"User: {judging.brief(prompt, 400)}")
        for note in (note for at, note in self.waiting if at == key):
            ws = Workspace(self.home, source="user", folder=str(self.checkout), session=session.id)
            remember.remember(ws, note["content"], guard=note["guard"])

    def _run(self, payload):
        output, event = super()._run(payload), payload["hook_event_name"]
        given, steps = (
            payload.get("tool_input", {}),
            self.steps.setdefault(payload["session_id"], []),
        )
        call = f"{payload.get('tool_name')} {given.get('command') or given.get('file_path')}"
        call = judging.brief(call.replace(f"{self.checkout}/", ""), 500)
        reason = output.get("hookSpecificOutput", {}).get("permissionDecisionReason")
        for line in (reason or output.get("reason", "")).splitlines():
            asked = [step for step in steps[:-_STEPS_SHOWN] if step.startswith("User")][-2:]
            stopped = call if reason else "The assistant ends its turn."
            rule = line.partition('"')[2].partition('"')[0]
            self.stops.append((rule, [*asked, *steps[-_STEPS_SHOWN:]], stopped))
        self.calls += event == "PreToolUse"
        if event.startswith("PostToolUse") and payload["tool_name"] != "Read":
            steps.append(f"{'Failed' if 'error' in payload else 'Ran'}: {judging.brief(call, 160)}")
        return {name: value for name, value in output.items() if name != "systemMessage"}


def report(root, data):
    rows, cases = [], []
    for run in map(Run, sorted(path for path in root.iterdir() if path.is_dir())):
        guarded = [(key, note) for key, note in run.saved() if note.get("guard")]
        with tempfile.TemporaryDirectory() as scratch:
            player = Player(Path(data, "sessions", run.task), Path(scratch).resolve(), guarded)
            player.play()
        rows.append((run.task, len(run.prompts), len(guarded), player.calls, len(player.stops)))
        cases += player.stops
    rows.append(("all", *map(sum, list(zip(*rows, strict=True))[1:])))
    harness.print_table(("Project", "Rules", "Guards", "Calls checked", "Stops"), rows)
    pages = (
        "\n".join([f"## Case {number}", f"Rule: {rule}", *steps, f"Stopped: {call}", ""])
        for number, (rule, steps, call) in enumerate(cases, 1)
    )
    (root / "cases.md").write_text("\n".join(pages), encoding="utf-8")
    if (path := root / "verdicts.txt").exists():
        verdicts = dict(re.findall(r"(?m)^(\d+)\W+(right|wrong)", path.read_text()))
        counts = Counter((case[0], verdicts[str(n)]) for n, case in enumerate(cases, 1))
        rules = dict.fromkeys(rule for rule, _ in counts)
        rows_by_rule = [(r[:80], counts[r, "right"], counts[r, "wrong"]) for r in rules]
        harness.print_table(("Rule", "Right", "Wrong"), rows_by_rule)
        wrong = sum(row[2] for row in rows_by_rule)
        print(f"{len(cases) - wrong} of {len(cases)} stops are right; ", end="")
        print(f"{1000 * wrong / rows[-1][3]:.2f} are wrong in 1,000 calls.")


def names(data):
    return [f"{path.name}-a" for path in sorted(Path(data, "sessions").iterdir()) if path.is_dir()]


if __name__ == "__main__":
    host.main(Run, names, report)
