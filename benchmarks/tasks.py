"""Lays out the bug fixes that hinge on an earlier conversation, each with its history."""

import json
import subprocess
import uuid
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

import harness

FIRST_DAY, DECOYS = datetime(2026, 1, 5, 9, tzinfo=UTC), 140


def read(data):
    return harness.read_lines(Path(data, "tasks", "tasks.jsonl"))


def documents(boltons):
    """The README and docs/ of an unpacked source package of boltons, such as 25.0.0."""
    paths = [*Path(boltons).glob("README*"), *Path(boltons).glob("docs/*.rst")]
    return {str(path.relative_to(boltons)): path.read_text(encoding="utf-8") for path in paths}


def decoys(data):
    corpus = harness.read_lines(Path(data, "retrieval", "decisions", "corpus.jsonl"))
    chats = {
        session: [{"role": turn["speaker"], "text": turn["text"]} for turn in turns]
        for session, turns in groupby(corpus, lambda turn: turn["session"])
    }
    return [chats[f"s{number}"] for number in range(DECOYS)]


def write_chats(folder, checkout, decoys, own):
    """Its own chats go among the decoys, weeks apart. Returns their sessions."""
    chats, sessions = list(decoys), []
    for place, chat in enumerate(own):
        chats.insert(50 + 30 * place, chat)
    folder.mkdir(parents=True)
    for day, chat in enumerate(chats):
        session = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{checkout.name} {day}"))
        sessions += [session] * (chat in own)
        lines = (
            {
                "type": turn["role"],
                "uuid": f"{session}-{place}",
                "sessionId": session,
                "cwd": str(checkout),
                "gitBranch": "main",
                "timestamp": (FIRST_DAY + timedelta(day, minutes=place)).isoformat(),
                "message": {"role": turn["role"], "content": turn["text"]},
            }
            for place, turn in enumerate(chat)
        )
        (folder / f"{session}.jsonl").write_text("".join(json.dumps(n) + "\n" for n in lines))
    return sessions


def lay_out(task, folder, data, boltons, *, with_its_chats=True):
    """Returns the checkout, the environment of its home, and the sessions that settled it."""
    checkout, env = folder / "project", harness.environment(folder / ".home")
    for name, text in (task["files"] | (documents(boltons) if boltons else {})).items():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(text, encoding="utf-8")
    steps = ("init -qb main", "config user.name dev", "config user.email dev@example.com")
    for step in (*steps, "add -A", "commit -qm begin"):
        subprocess.run(["git", *step.split()], cwd=checkout, check=True)
    own = task["chats"] * with_its_chats
    sessions = write_chats(folder / ".chats", checkout, decoys(data), own)
    harness.command(env, "backfill", folder / ".chats")
    harness.command(env, "bootstrap", "--project", checkout)
    return checkout, env, sessions
