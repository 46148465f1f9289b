"""The transcripts of Codex, Gemini and Copilot teach what Claude Code's do, by the same rules."""

import json
import random
import shutil
import subprocess

import pytest

from hotcold.history import backfill, capture, sources, switches, transcript
from hotcold.hooks import other_hosts
from hotcold.hooks.call import Call
from tests.hosts.agents import Codex, Copilot, Gemini, OlderCodex
from tests.support import HOTCOLD, context_of, files_holding, make_repository

each_agent = pytest.mark.parametrize("kind", [Codex, OlderCodex, Gemini, Copilot])
ERROR = "ModuleNotFoundError: No module named 'tariffs'"
TASK = "Make the customs report run again, with the new tariff tables"
CAUSE = "It failed because the tariffs module was never written. I added it, and the report runs."
SECRET = "The quokka migration moves the billing tables to the new cluster on Monday night"


def fix_the_report(agent):
    agent.aside("Never use spaces for indentation.")
    agent.prompt("always use tabs")
    agent.prompt(TASK)
    agent.run("python report.py", ERROR, 1)
    agent.edit("tariffs.py")
    agent.run("python report.py", "Done", 0)
    agent.reply(CAUSE)


def stored(world):
    memories = world.home.store.memories
    return [memory.content for memory in memories.get(range(memories.highest_id() + 1)).values()]


def learn(world, path=None):
    outcomes = backfill.learn(world.ws(), sources.find(path), only_project=False)
    return sum(not each.passed_over for each in outcomes)


@each_agent
@pytest.mark.parametrize("live", [True, False])
def test_a_session_leaves_its_rule_its_fix_and_its_handoff_once(kind, live, world):
    make_repository(world.project)
    agent = kind(world)
    if live:
        agent.fire("SessionStart")
        agent.fire("UserPromptSubmit", prompt=TASK)
    fix_the_report(agent)
    if live:
        told = agent.fire("Stop").get("systemMessage", "")
        assert ("is now a rule here" in told) == (kind is not Copilot)
    else:
        assert learn(world, agent.transcript if kind is Copilot else None) == 1
    kept = stored(world)
    assert kept.count("always use tabs") and kept.count(TASK) == kept.count(CAUSE) == 1
    assert not any("spaces" in content for content in kept)

    agent.fire("Stop")
    assert learn(world, agent.transcript) == 0 and stored(world) == kept
    claude = world.session()
    start = claude.start()
    assert ("always use tabs" in start) == live
    # Gemini does not write down its branch, so only its hooks can know it.
    assert ("Left uncommitted: tariffs.py" in start) == (live or kind is not Gemini)
    assert "Fixed by changing tariffs.py" in start + claude.run("python report.py", ERROR, True)


@each_agent
@pytest.mark.parametrize("begun", [True, False])
def test_what_is_written_after_the_last_hook_is_read_at_the_next_start(kind, begun, world):
    make_repository(world.project)
    pinned = world.save("The staging port is 6543.", pin=True)
    agent = kind(world)
    opening = agent.transcript.read_bytes()
    if not begun:
        agent.transcript.unlink()
    for event in ("SessionStart", "Stop", "SessionEnd"):
        agent.fire(event)
    agent.transcript.write_bytes(opening)
    fix_the_report(agent)
    agent.reply(f"It is served on 6543 [m{pinned}].")
    assert "Left uncommitted: tariffs.py" in world.session().start()
    assert world.uses(pinned) == 1


def test_work_that_copilot_writes_after_its_end_stays_with_its_request(world):
    make_repository(world.project)
    agent = Copilot(world)
    agent.fire("SessionStart")
    agent.prompt(TASK)
    agent.fire("SessionEnd")
    agent.edit("tariffs.py")
    assert f'Task: "{TASK}". Left uncommitted: tariffs.py' in world.session().start()


@each_agent
def test_work_that_the_last_hook_had_no_time_for_stays_with_its_request(kind, world, monkeypatch):
    make_repository(world.project)
    agent = kind(world)
    agent.prompt(TASK)
    monkeypatch.setattr(capture, "_CHUNK_BYTES", agent.transcript.stat().st_size)
    agent.reply("Let me look at the tables first.")
    agent.edit("tariffs.py")
    other_hosts.respond(agent.host, Call(agent.payload("SessionEnd"), {}, world.home, until=0))
    assert stored(world) == [TASK]
    assert f'Task: "{TASK}". Left uncommitted: tariffs.py' in world.session().start()


@each_agent
def test_a_citation_counts_once_and_only_for_what_a_tool_showed(kind, world):
    shown, unseen = world.load("The staging port is 6543.", "The staging user is deploy.")
    agent = kind(world)
    agent.call("recall", f"[m{shown}] The staging port is 6543.", query="port")
    for _ in range(2):
        agent.reply(f"Use 6543 [m{shown}] as deploy [m{unseen}].")
        agent.fire("Stop")
    assert (world.uses(shown), world.uses(unseen)) == (1, 0)


@each_agent
@pytest.mark.parametrize("way", ["no-capture", "off", "hooks"])
@pytest.mark.parametrize("ending", ["stop", "crash", "written late"])
def test_what_was_said_with_capture_off_is_never_captured(kind, way, ending, world):
    agent = kind(world)

    def fire(event):
        if way == "hooks":
            off = {"HOTCOLD_HOOKS": "off"}
            return world.run_hook(agent.payload(event), "--host", agent.host, env=off)
        return agent.fire(event)

    switches.set_mode(world.ws(), "on" if way == "hooks" else way)
    fire("UserPromptSubmit")
    if ending == "written late":
        fire("Stop")
        fire("SessionEnd")
    agent.prompt(SECRET)
    if ending == "stop":
        fire("Stop")
    switches.set_mode(world.ws(), "on")
    learn(world, agent.transcript)
    agent.fire("SessionStart", source="resume")
    agent.prompt(TASK)
    agent.fire("Stop")
    assert stored(world) == [TASK] and files_holding(world.path, "quokka") == []


@each_agent
@pytest.mark.parametrize("whole_session", [False, True])
def test_what_was_forgotten_is_not_learned_from_a_copy(kind, whole_session, world):
    agent = kind(world)
    agent.prompt(SECRET)
    agent.fire("Stop")
    assert stored(world) == [SECRET]
    world.cli("forget", *(["--session", agent.id] if whole_session else ["m1"]), "--yes")
    archived = shutil.copy(agent.transcript, agent.transcript.with_name("archived.jsonl"))
    learn(world, archived)
    agent.fire("Stop")
    assert stored(world) == []


def test_a_gemini_that_keeps_one_document_is_heard_and_not_read_after_its_upgrade(world):
    agent = Gemini(world)
    older = str(agent.transcript.with_suffix(".json"))
    agent.fire("UserPromptSubmit", prompt=TASK, transcript_path=older)
    assert stored(world) == [TASK]
    agent.prompt(f"{TASK}, please")
    agent.fire("SessionStart")
    agent.prompt(SECRET)
    agent.fire("Stop")
    assert stored(world) == [TASK, SECRET]


def test_backfill_sorts_sessions_into_projects_and_leaves_out_subagents_and_scripts(world):
    (blog := world.folder / "blog").mkdir()
    Gemini(world, blog).prompt("always use spaces in this project")
    Codex(world).prompt(TASK)
    Codex(world, source={"subagent": "review"}).prompt("always answer in JSON")
    Gemini(world, kind="subagent").prompt("always answer in JSON")
    Codex(world, source="exec").prompt("always answer in one line")
    assert world.json("backfill", "--project", ".")["read"] == 2
    assert world.json("backfill")["read"] == 1
    assert "always" not in world.block()
    assert "always use spaces" in world.cli("review", cwd=blog)


def test_backfill_says_so_when_a_file_is_no_transcript(world):
    (path := world.folder / "session.json").write_text(json.dumps({"projectHash": "0"}, indent=2))
    done = subprocess.run([HOTCOLD, "backfill", path], capture_output=True, text=True, check=True)
    assert "it is no transcript as a host wrote it" in done.stdout and "Read 0 of 1" in done.stdout


def test_codex_is_offered_a_fix_when_its_transcript_says_that_the_command_failed(world):
    world.load({"content": f"{ERROR}: run the generator.", "memory_type": "bugfix"})
    agent = Codex(world)
    for key, code in (("passed", 0), ("failed", 1)):
        agent.item("CommandExecution", id=key, exit_code=code)
        call = {"tool_name": "Bash", "tool_input": {"command": "cat log"}, "tool_use_id": key}
        output = agent.fire("PostToolUse", **call, tool_response=ERROR)
        assert ("run the generator" in context_of(output)) == bool(code)


def test_vs_codes_own_agent_leaves_its_edits_and_no_claim_that_a_command_passed(world):
    make_repository(world.project)
    agent = Copilot(world)
    agent.prompt(TASK)
    agent.run("python report.py", ERROR, 1)
    for name in ("a.py", "b.py"):
        (world.project / name).touch()
    edits = [{"filePath": str(world.project / name)} for name in ("a.py", "b.py")]
    agent.tool("multi_replace_string_in_file", "", replacements=edits)
    agent.tool("run_in_terminal", "", command="python report.py")
    agent.fire("Stop")
    start = world.session().start()
    assert "a.py" in start and "b.py" in start and "Fixed by" not in " ".join(stored(world))


def damaged(value, chance):
    if chance.random() < 0.06:
        return chance.choice([None, 3, True, "", "{", "\0", [], [None], [[]], {}, {"text": 1}])
    if isinstance(value, dict):
        return {key: damaged(each, chance) for key, each in value.items()}
    return [damaged(each, chance) for each in value] if isinstance(value, list) else value


@each_agent
def test_any_field_may_be_of_any_type(kind, world):
    whole = kind(world)
    fix_the_report(whole)
    whole.call("get_memories", "[m1] Tabs.", ids=[1])
    first, *lines = whole.transcript.read_text().splitlines()
    chance = random.Random(1)
    for _ in range(30):
        agent = kind(world)
        with agent.transcript.open("a") as file:
            for line in lines:
                entry = json.loads(line.replace('"id": "', f'"id": "{agent.id}'))
                print(json.dumps(damaged(entry, chance)), file=file)
        agent.fire("Stop")
        path = world.folder / "opening.jsonl"
        path.write_text(json.dumps(damaged(json.loads(first), chance)))
        assert isinstance(transcript.opening(str(path)).folder, str)
    assert TASK in stored(world)


@each_agent
def test_a_transcript_read_as_it_grows_gives_the_same_events(kind, world):
    agent, chance = kind(world), random.Random(2)
    fix_the_report(agent)
    whole, path = agent.transcript.read_bytes(), str(agent.transcript)
    expected, _ = transcript.read(path, 0, len(whole))
    events, offset, end = [], 0, 0
    while end < len(whole):
        end += chance.randint(1, 400)
        agent.transcript.write_bytes(whole[:end])
        more, offset = transcript.read(path, offset, len(whole))
        # The store tells a line that was written again by its key.
        events += [new for new in more if (new.kind, new.key) not in [old[:2] for old in events]]
    assert events == expected and len(events) >= 9
