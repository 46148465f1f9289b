"""`backfill` finds each host's history, and says what it passed over."""

import hashlib
import json

from hotcold.history.sources import zstd
from tests.hosts.agents import Codex, Copilot, Gemini
from tests.support import git, make_repository

ASKED, ANSWER = "Why are gift cards taxed twice?", "The basket adds tax before the card is split."


def talk(agent):
    agent.prompt(ASKED)
    agent.reply(ANSWER)
    return agent


def pack(path):
    path.with_name(f"{path.name}.zst").write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()


def turns(world):
    return sorted(memory["content"] for memory in world.json("list", "--type", "conversation"))


def test_a_packed_rollout_is_read_once_and_a_damaged_one_is_named(world):
    pack(path := talk(Codex(world)).transcript)
    path.with_name("rollout-torn.jsonl.zst").write_bytes(b"torn")
    path.with_name("rollout-odd.jsonl").write_text('{"what": 1}\n')
    said = world.cli("backfill")
    assert "Read 1 of 3" in said and turns(world) == [ANSWER, ASKED]
    assert "rollout-torn.jsonl: it cannot be read: it is damaged" in said
    assert "rollout-odd.jsonl: it is no transcript" in said
    assert "it has been read before" in world.cli("backfill")


def test_what_was_withheld_stays_so_once_it_is_packed(world):
    world.cli("switch", "no-capture")
    (agent := talk(Codex(world))).fire("Stop")
    world.cli("switch", "on")
    pack(agent.transcript)
    assert "capture is or was off" in world.cli("backfill") and not turns(world)


def test_the_earliest_rollouts_are_read(world):
    (agent := Codex(world)).transcript.unlink()
    agent.write(id="early", instructions=None)
    place = f"<environment_context>\n<cwd>{world.project}</cwd>\n</environment_context>"
    for role, said in (("user", place), ("user", ASKED), ("assistant", ANSWER)):
        agent.write(type="message", role=role, content=[{"text": said}])
    world.cli("backfill")
    assert turns(world) == [ANSWER, ASKED]


def test_a_snapshot_gives_the_turns_that_are_nowhere_else(world):
    agent, parts = Gemini(world), [("user", ASKED), ("gemini", ANSWER)]
    messages = [{"id": kind, "type": kind, "content": [{"text": said}]} for kind, said in parts]
    agent.write(**{"$set": {"messages": messages}})
    agent.fire("Stop")
    world.cli("switch", "no-capture")
    agent.reply(withheld := "The vendor's private discount is forty percent for gift cards.")
    agent.fire("Stop")
    world.cli("switch", "on")
    agent.fire("UserPromptSubmit", prompt="ok")
    copy = {"id": "copy", "type": "gemini", "content": [{"text": withheld}]}
    agent.write(**{"$set": {"messages": [*messages, copy]}})
    agent.fire("Stop")
    assert turns(world) == [ANSWER, ASKED]


def test_geminis_whole_documents_are_read_unless_hooks_were_off(world, scratch_home):
    digest = hashlib.sha256(str(world.project).encode()).hexdigest()
    (folder := scratch_home / ".gemini/tmp" / digest / "chats").mkdir(parents=True)
    for session, asked in (("open", ASKED), ("closed", "What is the vendor's private discount?")):
        messages = [{"id": "1", "type": "user", "content": asked}]
        whole = {"sessionId": session, "projectHash": digest, "messages": messages}
        (folder / f"session-{session}.json").write_text(json.dumps(whole, indent=2))
    event = {"hook_event_name": "BeforeAgent", "session_id": "closed", "cwd": str(world.project)}
    world.answer(event, "gemini", {"HOTCOLD_HOOKS": "off"})
    assert "capture is or was off" in world.cli("backfill") and turns(world) == [ASKED]


def test_copilots_history_is_found_and_a_session_says_how_to_resume_it(world):
    agent = talk(Copilot(world))
    world.cli("backfill")
    assert f"copilot --resume {agent.id}" in world.cli("sessions", "show", agent.id)


def test_a_removed_worktree_goes_to_the_repository_that_it_names(world):
    make_repository(world.project)
    git(world.project, "remote", "add", "origin", "git@git.example:acme/shop.git")
    head = (world.project / ".git/refs/heads/main").read_text().strip()
    named = [{"repository_url": "https://git.example/acme/shop"}, {"commit_hash": head}]
    for number, about in enumerate([*named, {"repository_url": "https://git.example/rival/shop"}]):
        Codex(world, world.folder / f"trees/{number}/shop", git=about).prompt(f"Gift card {number}")
    Codex(world)
    world.cli("backfill", cwd=world.folder)
    assert turns(world) == ["Gift card 0", "Gift card 1"]
