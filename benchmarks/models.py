"""What local reranking does to recall and latency, and the model calls that a session makes."""

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing
from pathlib import Path
from statistics import mean, median

import harness
from harness import print_table
from retrieval import DataSet

# A request, and the tool calls that it takes.
TASKS = {
    "Make the upload handler retry when the storage gateway drops": 40,
    "Rename invoice totals to gross amounts throughout billing": 35,
    "Translate the onboarding emails into German and French": 25,
}


def ndcg(relevant, ids):
    gains = [1 / math.log2(place + 2) for place in range(10)]
    found = sum(gain for gain, number in zip(gains, ids, strict=False) if number in relevant)
    return found / sum(gains[: len(relevant)])


def reranking(options, stores):
    rows = []
    for name in ("locomo", "cosqa"):
        data = DataSet(options.data / "retrieval" / name, stores / name, options.semantic)
        env = data.env | {"HOTCOLD_RERANK_PROVIDER": "local", "HOTCOLD_RERANK_MODEL": options.model}
        harness.command(env, "reindex")
        runs = {False: [], True: []}
        with harness.Server([harness.HOTCOLD, "serve"], env) as server:
            # The fusion's weights were chosen on the even-numbered queries.
            for query in random.Random(1).sample(data.queries()[1::2], options.queries):
                relevant = {data.numbers[key] for key in query["relevant"]}
                asked = {"query": query["text"], "project": query["group"], "mode": "exploratory"}
                for deep, scores in runs.items():
                    started = time.perf_counter()
                    reply = server.call("recall", **asked, deep=deep)
                    seconds, ids = time.perf_counter() - started, harness.listed_ids(reply)
                    if "Nothing was reranked" in reply:
                        sys.exit(reply.splitlines()[-1])
                    scores.append((data.recall(query, ids), ndcg(relevant, ids), seconds))
        plain = median(run[2] for run in runs[False])
        for deep, scores in runs.items():
            recall, gain, seconds = zip(*scores, strict=True)
            time_taken = f"{1000 * median(seconds):.0f}", f"{median(seconds) / plain:.0f}"
            rows.append(
                (name, len(scores), "yes" if deep else "no", mean(recall), mean(gain), *time_taken)
            )
    print_table(("Set", "Queries", "Reranked", "Recall@10", "nDCG@10", "Median ms", "Ratio"), rows)


def turn(request, calls, project):
    yield "user", request
    for number in range(calls):
        path = str(project / f"{request.split()[2]}{number % 6}.py")
        name, arguments = (
            ("Read", {"file_path": path}),
            ("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}),
            ("Bash", {"command": "make test"}),
        )[number % 3]
        key = uuid.uuid4().hex
        yield "assistant", [{"type": "tool_use", "id": key, "name": name, "input": arguments}]
        yield "user", [{"type": "tool_result", "tool_use_id": key, "content": "ok " * 500}]
    yield "assistant", [{"type": "text", "text": f"Done, and the tests pass: {request.lower()}."}]


def calls(options, stores):
    """The real hooks and `maintain`, with a loopback server in the provider's place."""
    from tests.providers import Provider

    with tempfile.TemporaryDirectory() as scratch, closing(Provider()) as provider:
        folder = Path(scratch)
        (folder / "config.toml").write_text(provider.settings("anthropic"))
        env, transcript = harness.environment(folder), folder / "session.jsonl"

        def fire(name):
            event = {"hook_event_name": name, "session_id": "one", "cwd": scratch}
            event["transcript_path"] = str(transcript)
            subprocess.run([harness.HOOK], env=env, input=json.dumps(event).encode(), check=True)

        for request, count in TASKS.items():
            with transcript.open("a") as file:
                for who, content in turn(request, count, folder):
                    line = {"type": who, "uuid": uuid.uuid4().hex, "message": {"content": content}}
                    print(json.dumps(line), file=file)
            fire("Stop")
        fire("SessionEnd")
        in_hooks = len(provider.requests)
        harness.command(env, "maintain")
        row = (
            sum(TASKS.values()),
            len(TASKS),
            in_hooks,
            len(provider.requests),
            len(provider.sent),
        )
        print_table(("Tool calls", "Tasks", "Calls in hooks", "Calls", "Characters sent"), [row])


def main():
    parts = {"calls": calls, "reranking": reranking}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds retrieval/")
    parser.add_argument("--semantic", action="store_true", help="use the embedding model")
    parser.add_argument("--model", default="", help="a cross-encoder's name or folder")
    parser.add_argument("--queries", type=int, default=150, help="how many of each set")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--stores", type=Path, help="keep the stores here, to embed only once")
    options = parser.parse_args()
    harness.prepare()
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.only or parts:
            parts[part](options, options.stores or Path(scratch))


if __name__ == "__main__":
    main()
