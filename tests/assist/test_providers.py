"""Each provider against a loopback server: what is sent, and every way that it can fail."""

import json

import pytest

from hotcold import Hotcold, InputError
from hotcold.assist import extraction, queue, spending
from hotcold.cold import recall, semantic
from hotcold.history import switches
from tests.providers import KEY
from tests.support import DAY, files_holding, ids_in

TEXT = "We settled on Postgres because the reports need window functions."
NOTE = {
    "quote": "settled on Postgres because the reports",
    "text": "Postgres was chosen since reports need window functions.",
    "memory_type": "decision",
    "lesson": "",
    "aliases": ["database"],
}
ANSWER = {"summary": {"quote": TEXT, "text": "Postgres was settled on."}, "notes": [NOTE]}
SECRET = "ghp_" + "a1B2" * 9
RERANKERS = ("jina", "voyage", "siliconflow", "pinecone")
FAULTS = {
    "401": "refused the key",
    "429": "limiting requests",
    "quota": "out of credit",
    "500": "answered 500",
    "400": "answered 400",
    "slow": "did not answer within",
    "drip": "did not answer within",
    "dropped": "cut off",
    "html": "malformed",
    "shape": "malformed",
}


def failures(world, provider, name, **more):
    """Script each fault in turn, and yield what the user should then be told."""
    for fault, complaint in (FAULTS | more).items():
        world.configure(
            provider.settings(name) + "provider_timeout_seconds = 0.3" * (fault in ("slow", "drip"))
        )
        provider.script.append(fault)
        yield complaint
        assert not provider.script
    world.configure(provider.settings(name))


def extract(world, text=TEXT):
    return queue.run(world.ws(), extraction.queue_text(world.ws(), text))


BY_MEANING = "No word of the query matched. These are only the nearest in meaning."


def search(world, query, deep=False, **options):
    ws = world.ws()
    results = recall.recall(ws, query, recall.narrowed(ws, {}), deep=deep, **options)
    return [hit.memory.id for hit in results.hits], " ".join(results.notices)


@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_a_failing_model_loses_nothing_and_leaks_no_key(world, provider, name):
    more = {"short": "cut off at", "I cannot help": "malformed", '{"notes": 1}': "malformed"}
    more["refusal"] = "The model refused"
    for complaint in failures(world, provider, name, **more):
        (error,) = extract(world).errors
        assert complaint in error and KEY not in error
    assert len(provider.requests) == len(FAULTS | more)
    provider.script.append(ANSWER)
    (candidate,) = queue.drain(world.ws(), retry=True).memories
    assert (candidate.content, candidate.status) == (NOTE["text"], "candidate")
    assert world.home.store.jobs.all() == []
    assert files_holding(world.path, KEY) == ["config.toml"]


@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_only_redacted_text_and_hotcolds_own_key_are_sent(world, provider, name, monkeypatch):
    for variable in ("API_KEY", "AUTH_TOKEN", "ORG_ID", "BASE_URL", "CUSTOM_HEADERS"):
        monkeypatch.setenv(f"{name.upper()}_{variable}", "Authorization: hosts-own")
    world.save("Prices are in cents")
    assert "plain search" in search(world, "prices", deep=True)[1]
    with pytest.raises(InputError, match="No model is set up"):
        extract(world)

    world.configure(provider.settings(name))
    provider.script.extend([f"```json\n{json.dumps(ANSWER)}\n```", {"queries": []}])
    assert extract(world, f"{TEXT} Use {SECRET}. <private>Ada is ill</private>").memories
    assert search(world, f"prices {SECRET}", deep=True)[1] == ""
    everything = str(provider.requests)
    assert TEXT in everything and "prices" in everything
    assert not any(word in everything for word in (SECRET, "is ill", "hosts-own"))
    assert spending.report(world.ws())["today"] == {
        purpose: {"calls": 1, "sent": 100, "received": 20}
        for purpose in ("extraction", "rewriting")
    }


def test_an_endpoint_that_knows_no_schemas_is_asked_for_plain_json(world, provider):
    world.configure(provider.settings("openai"))
    provider.script.extend(["no schemas", ANSWER])
    assert [memory.content for memory in extract(world).memories] == [NOTE["text"]]
    formats = [body["response_format"]["type"] for _, _, body in provider.requests]
    assert formats == ["json_schema", "json_object"]


def test_a_reasoning_model_has_room_to_think_before_it_rewrites(world, provider):
    def think():
        return {"queries": ["cents"]} if provider.requests[-1][2]["max_tokens"] > 3000 else "short"

    world.configure(provider.settings("openai"))
    provider.usual = think
    world.load("Prices are stored in cents")
    assert search(world, "money", deep=True) == ([1], "")


def test_an_embedding_with_no_index_is_the_first(world, provider, monkeypatch):
    monkeypatch.setenv("HOTCOLD_SEMANTIC", "on")
    world.configure(provider.settings("embeddings"))
    provider.usual = "no index 0"
    world.load("dog sofa", "prices in cents", "garden shed")
    assert queue.drain(world.ws()).done and search(world, "puppy couch") == ([1], BY_MEANING)


def test_retries_back_off_obey_retry_after_and_stop(world, provider):
    world.configure(provider.settings("openai"))
    provider.script.append("429")
    extract(world)
    provider.usual = "500"
    world.ahead = 7000
    assert not queue.drain(world.ws()).errors and len(provider.requests) == 1
    for _ in range(10):
        world.ahead += 30 * DAY
        queue.drain(world.ws())
        queue.drain(world.ws())
    assert len(provider.requests) == spending.MOST_ATTEMPTS
    assert "0 waiting, 1 failed" in world.cli("status")


def test_one_outage_costs_one_attempt_but_one_bad_answer_holds_nothing_up(world, provider):
    world.configure(provider.settings("openai"))
    long = "\n\n".join(f"Part {number}. " + "Words go on. " * 800 for number in range(3))
    provider.script.append("500")
    extract(world, long)
    assert [job.attempts for job in world.home.store.jobs.all()] == [1, 0, 0]
    provider.script.append("nonsense")
    assert queue.drain(world.ws(), retry=True).done == 2


def test_the_budget_is_never_passed_and_the_work_goes_on_next_day(world, provider):
    world.configure(provider.settings("openai") + "daily_token_budget = 3500")
    reports = [extract(world, f"{TEXT} Take {number}.") for number in range(8)]
    done = sum(report.done for report in reports)
    assert 0 < done == len(provider.requests) < 8 and "daily_token_budget" in reports[-1].errors[0]
    assert f"Model tokens: {120 * done} of 3,500 today" in world.cli("status")
    world.ahead = DAY
    assert queue.drain(world.ws()).done > 0


@pytest.mark.parametrize("name", RERANKERS)
def test_a_reranker_reorders_and_its_failure_leaves_the_local_answer(world, provider, name):
    world.load("bed", "bed linen", "bed frame slats", "the dog has a bed on the old sofa")
    query = f"puppy couch bed {SECRET}"
    plain, _ = search(world, query, mode="exploratory")
    for complaint in failures(world, provider, name, short="malformed"):
        found, notice = search(world, query, deep=True, mode="exploratory")
        assert found == plain and complaint in notice and "local ranker" in notice
    before = spending.report(world.ws())["tokens_today"]
    found, notice = search(world, query, deep=True, mode="exploratory")
    assert found.index(4) < plain.index(4) and not notice
    assert name == "pinecone" or spending.report(world.ws())["tokens_today"] == before + 120
    world.load({"content": "a bed in the vault", "project": "vault"})
    switches.set_mode(world.ws(project="vault"), "off")
    ws, cut = world.ws(), "bed " * 118 + "postgres://admin:Sup3rS3cret99@db"
    recall.recall(ws, cut, recall.narrowed(ws, {"scope": "all"}), deep=True, mode="exploratory")
    assert not any(word in provider.sent for word in (SECRET, "vault", "Sup3r"))


def test_rewriting_finds_more_and_pages_exactly(world, provider):
    world.configure(provider.settings("anthropic"))
    world.load("Prices are stored in cents", *(f"Money matter {n}" for n in range(45)))
    provider.usual = {"queries": ['"unclosed AND', "prices cents"]}
    assert 1 not in search(world, "money", limit=100)[0] and not provider.requests
    whole, _ = search(world, "money", deep=True, limit=100)
    pages = [search(world, "money", deep=True, limit=20, offset=n)[0] for n in (0, 20, 40)]
    assert 1 in pages[0] and [n for page in pages for n in page] == whole and len(whole) == 46
    provider.close()
    with world.client() as call:
        reply = call("recall", query="prices", deep=True)
    assert ids_in(reply) == [1] and "cannot be reached" in reply
    with Hotcold() as memory, pytest.warns(RuntimeWarning, match="local ranker"):
        assert memory.recall("prices", deep=True)[0].id == 1


def test_hosted_embeddings_follow_the_model_and_fall_back_to_words(world, provider, monkeypatch):
    monkeypatch.setenv("HOTCOLD_SEMANTIC", "on")
    world.load("dog sofa", "prices in cents", {"content": "kept at home", "project": "vault"})
    switches.set_mode(world.ws(project="vault"), "off")
    for complaint in failures(world, provider, "embeddings", short="malformed"):
        found, notice = search(world, "prices")
        assert found == [2] and complaint in notice and "words alone" in notice
    assert search(world, "puppy couch") == ([1], BY_MEANING)

    world.configure(provider.settings("embeddings").replace("small", "larger"))
    assert semantic.pending(world.ws()) == 2
    provider.script.append("500")
    assert queue.drain(world.ws()).errors and not queue.drain(world.ws()).done
    world.ahead = 100
    assert queue.drain(world.ws()).done == 1 and semantic.pending(world.ws()) == 0
    assert search(world, "puppy couch") == ([1], BY_MEANING) and "at home" not in provider.sent


def test_embedding_gets_past_a_refused_text_and_keeps_what_it_paid_for(
    world, provider, monkeypatch
):
    monkeypatch.setenv("HOTCOLD_SEMANTIC", "on")
    monkeypatch.setenv("HTTP_PROXY", f"{provider.url}/proxy")
    world.configure(provider.settings("embeddings") + "daily_token_budget = 20000")
    provider.usual = lambda: "400" if "poison" in provider.requests[-1][2]["input"] else {}
    world.load("dog sofa", "poison", *(f"long {n} " + "words " * 8000 for n in range(3)))
    assert queue.drain(world.ws()).done == 1 and semantic.pending(world.ws()) == 0
    assert (
        search(world, "puppy couch") == ([1], BY_MEANING) and search(world, "poison ivy")[0][0] == 2
    )


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ('llm_url = "localhost:11434"', "http or https URL"),
        ('llm_url = "https://me:hunter2@example.invalid"', "no password"),
        ('llm_key = "hunter2 x"', "no spaces"),
        ('llm_provider = "openai"', "Set llm_model"),
        ('llm_provider = "anthropic"', "HOTCOLD_LLM_KEY"),
    ],
)
def test_a_bad_provider_setting_is_explained_without_being_repeated(world, setting, complaint):
    world.configure(setting)
    with pytest.raises(InputError, match=complaint) as raised:
        extract(world)
    assert "hunter2" not in str(raised.value)
