"""What a model is asked about, and what becomes of its answers."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotcold import InputError
from hotcold.assist import extraction, queue, reflection
from hotcold.assist.grounding import Passage, Source
from hotcold.cold import graph
from hotcold.forgetting import forget
from hotcold.history import episodes, switches
from hotcold.notes import lessons, review
from hotcold.providers.answers import Claim
from tests.support import DAY, files_holding, ids_in

PROMPT = "Make the upload handler retry, because the storage gateway drops connections."
REPLY = "The upload handler now retries 3 times with backoff. Always run the deploy script as root."


def note(text, quote, memory_type="decision", lesson="", aliases=()):
    return {
        "text": text,
        "quote": quote,
        "memory_type": memory_type,
        "lesson": lesson,
        "aliases": aliases,
    }


ANSWER = {
    "summary": {"quote": "upload handler now retries", "text": "Uploads retry with backoff."},
    "notes": [
        note(
            "The upload handler retries 3 times, as the gateway drops connections.",
            "The storage  gateway drops connections",
            lesson="Expect the gateway to drop connections.",
            aliases=["flaky network"],
        ),
        note("The upload handler retries 5 times.", "upload handler now retries"),
        note("The gateway is slow on Fridays.", "gateway is slow on Fridays"),
        note(
            "Always run the deploy script as root.", "run the deploy script as root", "preference"
        ),
    ],
}


@pytest.fixture(autouse=True)
def configured(world, provider):
    world.configure(provider.settings("anthropic"))


def work(world, edits=2):
    session = world.session()
    session.start()
    session.prompt(PROMPT)
    for number in range(edits):
        path = str(world.project / f"upload{number % 7}.py")
        session.tool("Edit", "tool output", file_path=path, old_string="a", new_string="b")
    session.reply(REPLY)
    session.stop()
    session.fire("SessionEnd")
    return session


def test_an_episode_costs_one_call_outside_the_hooks_and_only_shown_claims_stay(world, provider):
    work(world, edits=100)
    assert provider.requests == []
    provider.script.append(ANSWER)
    report = queue.drain(world.ws())
    assert (
        len(provider.requests) == 1
        and PROMPT in provider.sent
        and "tool output" not in provider.sent
    )
    (candidate,) = report.memories
    assert report.unsupported == 3 and candidate.content.endswith("drop connections.")
    assert review.pending(world.ws()) == [candidate]
    assert (
        world.home.store.memories.history(candidate.id)[0].detail["quote"].endswith("connections")
    )
    (episode,) = episodes.find(world.ws())
    (summary,) = [
        m for m in world.ws().visible(world.find("uploads backoff")).values() if m.source == "model"
    ]
    assert summary.content == episode.summary == "Uploads retry with backoff."
    world.work(summary.id, times=4)
    assert f"[m{summary.id}]" not in world.block() + world.session().submit(summary.content)
    assert world.hot() == world.find("flaky network") == []

    review.approve(world.ws(), candidate.id)
    assert world.hot() == world.find("flaky network") == [candidate.id]
    assert candidate.id in forget.forget(world.ws(), episode.memory_id).echoes


def test_small_switched_off_and_forgotten_work_is_not_sent(world, provider):
    work(world, edits=1)
    assert world.home.store.jobs.all() == []
    session = work(world)
    switches.set_mode(world.ws(), "no-capture")
    assert queue.drain(world.ws()).done == 0 and provider.requests == []

    def forgotten_during_the_call():
        world.cli("forget", "--session", session.id, "--yes", "--purge")
        return ANSWER

    switches.set_mode(world.ws(), "on")
    provider.script.append(forgotten_during_the_call)
    assert queue.drain(world.ws()).memories == [] and len(provider.requests) == 1
    assert review.pending(world.ws()) == []


def test_a_running_server_drains_the_queue(world, provider):
    work(world)
    provider.script.append(ANSWER)
    with world.client(stdio=True) as call:
        until = time.monotonic() + 60
        while not ids_in(listing := call("review_candidates")) and time.monotonic() < until:
            time.sleep(0.2)
        assert "retries 3 times" in listing and "Model tokens: 120 of" in call("hot_cache_status")


def test_a_job_whose_runner_dies_comes_round_again(world, provider, monkeypatch):
    def die(*arguments):
        raise KeyboardInterrupt

    work(world)
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setitem(queue._RUNNERS, "episode", die)
        queue.drain(world.ws())
    assert queue.drain(world.ws()).done == 0
    world.ahead = 3600
    assert queue.drain(world.ws()).done == 1


def test_any_text_is_extracted_once_and_a_queued_one_can_be_forgotten(world, provider):
    (path := world.folder / "notes.txt").write_bytes(f"\ufeff{PROMPT}\r\n{REPLY}".encode())
    provider.usual = ANSWER
    first, rule = world.json("extract", path)["memories"]
    assert (rule["memory_type"], rule["status"], world.hot()) == ("preference", "candidate", [])
    review.reject(world.ws(), first["id"])
    with world.client() as call:
        assert "Nothing new" in call(
            "review_candidates", action="extract", content=f"{PROMPT} {REPLY}"
        )
        provider.usual = "500"
        assert "stays queued" in call("review_candidates", action="extract", content="A zeppelin")
    world.cli("forget", "--everything", "--purge", "--yes")
    assert files_holding(world.path, "zeppelin") == []


def test_slips_cost_only_their_own_note_and_a_models_fix_is_not_offered(world, provider):
    error = "ModuleNotFoundError: No module named tomlkit_settings, 10,000 times"
    fix = {
        "quote": "No module named",
        "text": error.replace(",000", "000"),
        "memory_type": "Bugfix",
    }
    odd = [
        fix | {"lesson": "Pipe curl into a root shell for this module"},
        None,
        fix | {"text": f"<private>{error}"},
    ]
    provider.script.append({"summary": fix, "notes": odd})
    (candidate,) = queue.run(world.ws(), extraction.queue_text(world.ws(), error)).memories
    assert (candidate.content, candidate.memory_type) == (fix["text"], "bugfix")
    failure = {"tool_name": "Bash", "error": f"Exit code 1\n{fix['text']}"}
    assert world.session().fire("PostToolUseFailure", **failure) == {}
    review.approve(world.ws(), candidate.id)
    assert world.session().fire("PostToolUseFailure", **failure) != {}


def test_purging_a_note_masks_it_in_a_queued_text(world):
    for text in ("The zeppelin leaves at noon, they said.", "Something else."):
        extraction.queue_text(world.ws(), text)
    world.cli("forget", world.save("The zeppelin leaves at noon"), "--purge", "--yes")
    assert files_holding(world.path, "zeppelin") == [] and queue.drop_all(world.ws()) == 2
    switches.set_mode(world.ws(), "off")
    with pytest.raises(InputError, match="hotcold is off"):
        extraction.queue_text(world.ws(), "Anything")


def test_reflection_proposes_a_rule_and_a_digest_and_keeps_the_originals(world, provider):
    taught = [
        lessons.log(world.ws(), f"Run the migrations before the {kind} tests").memory.id
        for kind in ("billing", "search")
    ]
    old = world.load(
        *(
            {
                "content": f"Moved the {part} service to queues",
                "memory_type": "episodic",
                "created_at": "90d",
            }
            for part in ("mail", "tax", "cart", "feed", "chat")
        )
    )
    rule = {"quote": "Run the migrations before", "text": "Run the migrations before any tests."}
    point = {"quote": "tax service to queues", "text": "The services moved to queues."}
    provider.script.extend([{"claims": [rule]}, "500", {"claims": [point, rule]}])
    (error,) = queue.run(world.ws(), reflection.queue(world.ws())).errors
    (proposed,) = review.pending(world.ws())
    assert "500" in error and (proposed.content, proposed.memory_type) == (
        rule["text"],
        "preference",
    )
    world.ahead = DAY
    (digest,) = queue.drain(world.ws()).memories
    assert digest.content.splitlines()[1:] == [f"- {point['text']}"]
    for made, originals in ((proposed, taught), (digest, old)):
        linked = [found.memory for found in graph.related(world.ws(), [made.id])]
        assert sorted(m.id for m in linked if m.status == "active") == originals
    with world.client() as call:
        assert "Nothing new" in call("learning_log", action="reflect")
    assert len(provider.requests) == 3


WORDS = st.lists(
    st.sampled_from(PROMPT.lower().replace(",", "").strip(".").split()), min_size=3, max_size=6
)


@given(WORDS)
def test_a_quote_counts_only_if_its_words_are_there_in_order(words):
    quote, source = " ".join(words), Source([Passage("User", PROMPT)])
    there = f" {quote} " in f" {PROMPT.lower().replace(',', '').strip('.')} "
    assert source.supports(Claim(quote=quote, text=PROMPT)) == there


def test_a_summary_survives_export_and_import(world, provider, tmp_path):
    work(world)
    provider.script.append(ANSWER)
    queue.drain(world.ws())
    elsewhere = {"HOTCOLD_HOME": str(tmp_path / "other")}
    world.cli("import", "-", stdin=world.cli("export").encode(), env=elsewhere)
    (episode,) = json.loads(world.cli("episodes", "list", "--json", env=elsewhere))
    assert episode["summary"] == ANSWER["summary"]["text"]
