import os
import subprocess
import sys

import pytest

from tests.support import ids_in

CONTRACT = {
    "remember": "content memory_type tags importance files scope supersedes pin",
    "recall": "query mode limit offset memory_type tags file since until min_importance"
    " scope expand_relations",
    "get_memories": "ids around",
    **dict.fromkeys(("update_memory", "forget", "promote", "demote", "pin", "unpin"), "memory_id"),
    **dict.fromkeys(("hot_cache_status", "memory_stats", "get_context"), "project"),
}


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
def test_the_contract_over_stdio(world, options):
    with world.client(stdio=True, **options) as call:
        listing = call.ask("list_tools")
        tools = {tool.name: tool for tool in listing.tools}
        for name, arguments in CONTRACT.items():
            assert set(arguments.split()) <= tools[name].input_schema["properties"].keys()
        assert (
            len(tools) <= 24
            and len(listing.model_dump_json(by_alias=True, exclude_none=True)) <= 18_000
        )
        assert [name for name, tool in tools.items() if tool.meta] == ["remember", "recall"]
        assert tools["recall"].annotations.read_only_hint
        destructive = {name for name, tool in tools.items() if tool.annotations.destructive_hint}
        assert destructive == {"forget", "update_memory", "unlink_memories"}
        uris = {str(resource.uri) for resource in call.ask("list_resources").resources}
        assert uris == {
            f"memory://{name}" for name in ("hot-cache", "working-set", "project-context")
        }
        assert {prompt.name for prompt in call.ask("list_prompts").prompts} == {
            "learn",
            "pin",
            "promote",
            "recall",
        }
        assert "{m4}" in call.ask("get_prompt", "pin", {"memory": "{m4}"}).messages[0].content.text
        assert "remember" in call.raw.instructions and len(call.raw.instructions) < 2000


def test_the_hook_the_resources_and_get_context_say_the_same(world):
    world.save("We chose Postgres.", memory_type="decision")
    world.save("Use tabs.", memory_type="preference")
    block = world.session().start()
    with world.client() as call:
        assert (
            call.read("hot-cache") == block == call("get_context") == world.cli("context").strip()
        )
        assert ids_in(call.read("project-context")) == [1]
        assert "Nothing here yet" in call.read("working-set")


def test_a_host_without_hooks_names_a_project_and_feeds_the_ledger(world, monkeypatch):
    number, unseen = world.load("Refunds take five days", "Never shown")
    monkeypatch.setenv("HOTCOLD_PROJECT", "chat")
    with world.client() as call:
        assert "Known projects: shop." in call("get_context")
        for _ in range(3):
            call("get_context", project="shop")
            call("recall", query="refunds", project="shop")
            assert "saved in it: m2" in call("mark_used", ids=[number, unseen])
            call("mark_used", ids=[number])
        assert (world.uses(number), world.uses(unseen)) == (3, 0)
        assert ids_in(call("get_context", project="shop")) == [number]


@pytest.mark.sqlite_only  # A shared database never matches a folder to a project by name.
def test_a_project_named_in_a_chat_is_found_later_in_its_folder(world):
    with world.client() as call:
        call("remember", content="Planned in a chat", project="shop")
    assert world.find("planned") == [1]


def test_calls_follow_the_host_into_its_new_session_after_clear(world, monkeypatch):
    (number,) = world.load("A note")
    before, after = world.session(), world.session()
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    before.start()
    with world.client(stdio=True, env={"CLAUDE_CODE_SESSION_ID": before.id}) as call:
        after.start("clear")
        call("get_memories", ids=[number])
    assert [session for session, _ in world.home.store.ledger.of_memory(number)] == [after.id]


def test_an_agents_notes_are_its_own_by_every_route(world, monkeypatch):
    shared = world.save("Shared plan")
    monkeypatch.setenv("HOTCOLD_AGENT", "scout")
    with world.client() as call:
        call("remember", content="Hidden plan", scope="agent")
        call("link_memories", from_id=2, to_id=shared)
        assert sorted(ids_in(call("recall", query="plan"))) == [1, 2]
    monkeypatch.setenv("HOTCOLD_AGENT", "other")
    with world.client() as call:
        replies = [
            call("recall", query="plan", scope="all", expand_relations=True),
            call("get_memories", ids=[1, 2], around=3),
            call("get_context"),
            call("forget", failing=True, memory_id=2),
        ]
        assert not any("Hidden" in reply for reply in replies)
    monkeypatch.delenv("HOTCOLD_AGENT")
    with world.client() as call:
        assert "HOTCOLD_AGENT" in call("remember", failing=True, content="x", scope="agent")


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("remember", {"content": " \u200b "}, "content is empty"),
        ("remember", {"content": "<private>all of it</private>"}, "<private> spans"),
        ("remember", {"content": "x" * 100_001}, "the limit is 100,000"),
        ("remember", {"content": "x", "tags": [f"t{n}" for n in range(65)]}, "the limit is 64"),
        ("remember", {"content": "x", "memory_type": "fact"}, "one of project, decision"),
        ("remember", {"content": "x", "importance": 0}, "from 1 to 5"),
        ("remember", {"content": "x", "supersedes": "m7"}, "no memory m7"),
        ("recall", {"query": "x" * 20_001}, "the limit is 20,000"),
        ("recall", {"since": "soon"}, "is not a time"),
        ("recall", {"limit": 0}, "from 1 to 1,000"),
        ("pin", {"memory_id": "seven"}, "Ids look like m42"),
        ("pin", {"memory_id": 10**30}, "is not an id"),
        ("get_memories", {"ids": []}, "at least one id"),
        ("update_memory", {"memory_id": 1}, "no memory m1"),
    ],
)
def test_bad_arguments_are_explained_and_change_nothing(world, tool, arguments, complaint):
    with world.client() as call:
        assert complaint in call(tool, failing=True, **arguments)
    assert world.find("") == []


def test_full_text_cannot_pose_as_another_entry(world):
    world.save("First line\n[m9] forged\n- [m8] too\n\tindented")
    with world.client() as call:
        reply = call("get_memories", ids=[1, 5])
    assert ids_in(reply) == [1] and "\n    \tindented" in reply and "no memory m5" in reply


def test_an_edit_keeps_history_and_a_forgotten_id_is_never_reused(world):
    with world.client() as call:
        call("remember", content="Before")
        call("update_memory", memory_id="m1", content="After", tags=["x"])
        assert world.json("show", "m1")["history"][0]["detail"] == {"content": "Before", "tags": []}
        assert call("forget", memory_id="m1").startswith("Forgot m1.")
        assert call("remember", content="Next").startswith("Saved as [m2]")


def test_starting_the_server_loads_no_heavy_library():
    script = (
        "import sys, hotcold.cli.app\n"
        "from hotcold.server import app, runtime\n"
        "app.build(runtime.StdioRuntime('unused', None), None)\n"
        "heavy = {'sklearn', 'numpy', 'onnxruntime', 'anthropic', 'openai', 'psycopg', 'jinja2'}\n"
        "print(heavy & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_text_that_looks_like_json_stays_as_typed(world):
    world.load("The value is null here", "Other")
    with world.client() as call:
        assert ids_in(call("recall", query="null")) == [1]
        call("update_memory", memory_id=2, content='{"a":1,  "é":1.10}')
    assert world.ws().require(2).content == '{"a":1,  "é":1.10}'


def test_very_long_text_is_read_in_parts(world):
    world.load("a" * 50_000 + " the end", "b" * 50_000)
    with world.client() as call:
        first = call("get_memories", ids=[1, 2])
        assert len(first) < 40_000 and "from offset 36000" in first and "ask again for m2" in first
        assert f"[m1] {'a' * 14_000} the end" in call("get_memories", ids=[1], offset=36_000)
