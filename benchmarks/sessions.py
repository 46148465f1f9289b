"""What hotcold puts in context when real coding sessions are played through its hooks."""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import harness
import judging
import noticing
import replay
import retrieval
from harness import print_table

from hotcold.history.talk import lasting

# The lines that are entries without being memories. All others are the block's frame.
OTHER_ENTRIES = {"Last work": "handoff", "Deferred d": "deferred", "How this project": "commands"}


class Entry(NamedTuple):
    project: str
    session: int
    at: float
    moment: str
    at_prompt: bool
    occasion: str
    kind: str
    text: str


class Played(NamedTuple):
    """`asked` has each session's prompts, and `prompts` counts those that people typed."""

    project: str
    asked: dict[int, list[str]]
    prompts: int
    outputs: list[replay.Output]
    repeats: list[replay.Repeat]


def play(folder, *, keep=None, **options):
    if options["saving"] == "reminded":
        model = noticing.without(folder.name, folder.parent)
        lasting.shipped = lambda: model
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (keep / folder.name if keep else Path(temporary)).resolve()
        player = replay.Player(folder, scratch, **options)
        player.play()
    asked = {
        number: [
            prompt
            for line in lines
            if line["type"] == "user" and not line.get("isCompactSummary")
            if (prompt := replay.submitted(line))
        ]
        for number, lines in player.sessions.items()
    }
    return Played(folder.name, asked, player.prompts, player.outputs, player.repeats)


def entries(played):
    for output in played.outputs:
        # Earlier builds gave the handoff in three lines.
        for line in re.sub(r"\n(?=Changed: |It stopped at: )", " ", output.text).splitlines():
            label = re.match(r"\[(m\d+)\]", line)
            others = (kind for start, kind in OTHER_ENTRIES.items() if line.startswith(start))
            if kind := output.kinds.get(label[1], "expired") if label else next(others, None):
                moment = "handoff" if kind == "handoff" else output.moment
                place = (output.session, output.at, moment, output.moment == "prompt")
                yield Entry(played.project, *place, output.occasion, kind, line)


def report(results):
    rows = []
    for name, group in (*((p.project, [p]) for p in results), ("all", results)):
        sessions, outputs = sum(len(p.asked) for p in group), [o for p in group for o in p.outputs]
        chars = Counter()
        for output in outputs:
            chars[output.moment] += len(output.text)
        spent = (chars.total(), chars["start"], chars["prompt"], chars["tool"])
        prompts = sum(p.prompts for p in group)
        typed = [output.text for output in outputs if output.typed]
        offers = sum(bool(re.search(r"<hotcold|\[m\d", text)) for text in typed) / prompts
        reminders = sum(bool(re.search(r"(?m)^hotcold:", text)) for text in typed) / prompts
        rows.append(
            (name, sessions, *(f"{n / sessions:,.0f}" for n in spent), prompts, offers, reminders)
        )
    costs = ("Characters a session", "at the start", "at prompts", "at tools")
    print_table(
        ("Project", "Sessions", *costs, "Typed prompts", "with a memory", "with a reminder"), rows
    )
    shown = [entry for played in results for entry in entries(played)]
    counts = Counter((entry.moment, entry.kind) for entry in shown)
    distinct = Counter(key[:2] for key in {(e.moment, e.kind, e.project, e.text) for e in shown})
    print_table(
        ("Moment", "Kind", "Entries", "Distinct"),
        ((*key, number, distinct[key]) for key, number in sorted(counts.items())),
    )


def report_repeats(results):
    rows = []
    for name, group in (*((p.project, [p]) for p in results), ("all", results)):
        every = [repeat for played in group for repeat in played.repeats]
        sure = [repeat for repeat in every if repeat.sure]
        flags = (
            [r.was_saved for r in sure],
            [r.was_in_context for r in sure],
            [r.was_in_context for r in every],
        )
        rows.append((name, *map(noticing.share, flags)))
    print_table(
        ("Project", "Sure repeats: note saved", "and in context", "All repeats: in context"), rows
    )


def decisions(folder, text):
    """Whether the prompt hook, given a bug report, offers a turn of the chat that settled it."""
    with tempfile.TemporaryDirectory() as scratch:
        data = retrieval.DataSet(folder, Path(scratch), semantic=False)
        queries, hits, pages = data.queries(), 0, []
        for query in queries:
            event = {"hook_event_name": "UserPromptSubmit", "session_id": query["id"]}
            stdin = json.dumps(event | {"prompt": query["text"], "cwd": scratch}).encode()
            env = data.env | {"HOTCOLD_PROJECT": query["group"]}
            output = json.loads(subprocess.check_output(harness.HOOK, input=stdin, env=env) or "{}")
            offer = output.get("hookSpecificOutput", {}).get("additionalContext", "")
            if data.recall(query, harness.listed_ids(offer)):
                hits += 1
                entries = "\n".join(re.findall(r"(?m)^\[m.*", offer))
                pages.append(f"## Case {hits}\nSettled: {query['answer']}\n{entries}\n")
        data.home.close()
    print(f"A turn of the settling chat is offered for {hits} of {len(queries)} bug reports.")
    if text:
        text.write_text("\n".join(pages), encoding="utf-8")


def write_out(path, results):
    with open(path, "w", encoding="utf-8") as file:
        for played in results:
            for output in sorted(played.outputs, key=lambda output: output.session):
                occasion = output.occasion or next(iter(played.asked[output.session]), "")
                heading = f"{played.project} {output.session}, {output.moment}"
                print(f"== {heading}: {judging.brief(occasion, 300)}\n{output.text}", file=file)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sessions/")
    parser.add_argument("--project", action="append", help="default: all")
    parser.add_argument("--remember", action="store_true", help="save each labelled note")
    parser.add_argument(
        "--reminded",
        action="store_true",
        help="save it only when reminded, by a classifier fitted on the other projects",
    )
    parser.add_argument(
        "--in-process", action="store_true", help="call the hooks' code, which is far quicker"
    )
    parser.add_argument("--dirty", action="store_true", help="as if nobody committed by hand")
    parser.add_argument("--text", type=Path, help="write all that was injected to this file")
    parser.add_argument("--keep", type=Path, help="keep the homes in this new folder")
    parser.add_argument("--sample", type=Path, help="write cases for a judge to this folder")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--judged", type=Path, help="only sum up the verdicts in this folder")
    parser.add_argument("--decisions", action="store_true", help="only run retrieval/decisions")
    options = parser.parse_args()
    if options.judged:
        judging.report(options.judged)
        return
    harness.prepare()
    if options.decisions:
        decisions(options.data / "retrieval" / "decisions", options.text)
        return
    root = options.data / "sessions"
    names = options.project or [path.name for path in sorted(root.iterdir()) if path.is_dir()]
    if missing := [name for name in names if not (root / name / "prompts.jsonl").exists()]:
        parser.error(f"{root} has no project {', '.join(missing)}")
    saving = "reminded" if options.reminded else "always" if options.remember else None
    in_process = options.in_process or options.reminded
    how = {"saving": saving, "in_process": in_process, "dirty": options.dirty}
    each = partial(play, keep=options.keep, **how)
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(each, (root / name for name in names)))
    report(results)
    if saving:
        report_repeats(results)
    if options.text:
        write_out(options.text, results)
    if options.sample:
        shown = [entry for played in results for entry in entries(played)]
        asked = {(p.project, n): prompts for p in results for n, prompts in p.asked.items()}
        judging.write_sample(options.sample, shown, asked, options.seed)


if __name__ == "__main__":
    main()
