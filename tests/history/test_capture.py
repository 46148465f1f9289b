"""Turns, rules, candidates, episodes and handoff, as a session produces them."""

import json
import shutil

import pytest

from hotcold.core.filters import Filters
from hotcold.core.model import STATUSES
from hotcold.history import backfill, episodes, switches
from hotcold.history.talk.statements import statements
from hotcold.hot import injection
from hotcold.notes import review
from tests.support import context_of, files_holding, ids_in

FAILURE = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"


def stored(world, memory_type=None):
    everything = Filters(
        world.ws().scope_ids(), [memory_type] if memory_type else (), statuses=STATUSES
    )
    return list(world.home.store.memories.each(everything))


def say(world, prompt, reply="Understood."):
    session = world.session()
    session.start()
    session.prompt(prompt)
    session.reply(reply)
    session.stop()
    return session


def edit(session, name, **fields):
    (session.world.project / name).touch()
    session.tool("Edit", file_path=str(session.world.project / name), **fields)


def last_work(world):
    return injection.read(world.ws(), "project-context")


def upload_work(world):
    session = world.session()
    session.start()
    session.prompt("Make the upload handler retry on timeouts.")
    edit(session, "upload.py")
    session.tool("Bash", "3 passed", command="pytest tests/test_upload.py")
    session.reply("The handler retries twice with backoff. Jitter is still missing.")
    session.stop()
    return session


@pytest.mark.parametrize(
    ("prompt", "rule", "scope"),
    [
        ("always use tabs", "always use tabs", "project"),
        (
            "Fix the bug. Also, never push to main in this repo.",
            "never push to main in this repo.",
            "project",
        ),
        ("From now on, answer in English", "From now on, answer in English", "project"),
        ("I prefer pytest over unittest", "I prefer pytest over unittest", "project"),
        ("以后提交信息都用英文", "以后提交信息都用英文", "project"),
        (
            "Got this:\n```\nerror\n```\nAlways commit the lockfile.",
            "Always commit the lockfile.",
            "project",
        ),
    ],
)
def test_clear_rules(prompt, rule, scope):
    assert statements(prompt) == [(rule, "preference", scope, True, ())]


@pytest.mark.parametrize(
    "prompt",
    [
        "Should we always use tabs?",
        "never mind, carry on",
        "Always fails on CI",
        "always return a list from the parser",
        "Don't use tabs in this file",
        "never use the cache for now",
        'The guide has "Always use tabs for indentation" in it',
        "Summarise this email:\nHi all.\nAlways use tabs. Never push to main.",
        "> Always use tabs\nis that right",
        "```\nAlways use tabs\n```",
        "<doc>\nAlways use tabs.\n</doc>",
        "Always use tabs. Just kidding.",
        "Copied from another team\n\nAlways use tabs.\nNever push to main.",
        "/* Do not edit. Always regenerate with make. */ is in the header",
        "warning: unused variable\nnote: always prefix it with an underscore\nerror: no build",
        "found this in a wiki\n\n- Always use tabs\n- Never rebase",
        "一律用英文那条作废",
        "when the user clicks cancel, never save the draft",
        "spec for the exporter:\n- always write a header row",
        "Always pass --dry-run for the next few commands",
        "外键该不该一律禁用",
        "Always push to main.\n\n## Details\nSome advice follows.",
        "他说以后都用制表符",
        "以后再说吧",
    ],
)
def test_what_only_looks_like_a_rule(prompt):
    assert not any(found.is_sure for found in statements(prompt))


@pytest.mark.parametrize(
    ("prompt", "kind"),
    [
        ("no, use tabs", "preference"),
        ("We decided on Postgres. Because we need JSON columns.", "decision"),
        ("In this repo migrations live in db/migrate", "pattern"),
        ("我们决定用 Redis，因为它更快", "decision"),
    ],
)
def test_candidates_keep_their_reasons(prompt, kind):
    assert statements(prompt) == [(prompt, kind, "project", False, ())]


def test_a_rule_takes_effect_once_and_a_reversal_stands_beside_it(world):
    for _ in range(2):
        session = say(
            world, "Always use semicolons.", "I will always use semicolons in JavaScript code."
        )
    (rule,) = stored(world)
    assert (rule.source, rule.repeats, world.hot()) == (
        "capture",
        1,
        [rule.id],
    ) and rule.session != session.id
    say(world, "never use semicolons")
    assert len(world.hot()) == 2 and "disputes the older m1" in world.block()


def test_a_session_of_chatter_yields_nothing(world):
    session = world.session(real=True)
    session.start()
    session.prompt("ok")
    session.reply("Okay. Let me know what you would like to do next.")
    session.prompt("carry on")
    session.tool("Bash", "app.py", command="ls")
    session.tool("Bash", "42 passed", command="pytest")
    session.reply("All 42 tests pass.")
    session.prompt("<command-name>/model</command-name> switching towards another language model")
    session.stop()
    session.fire("SessionEnd")
    assert stored(world) == []
    assert world.block().splitlines()[1:-1] == [
        "How this project is run (each has passed here): test with `pytest`."
    ]


def test_twenty_sessions_that_show_and_echo_a_memory_leave_one_copy(world):
    world.save("Deploys use port 8443 behind the gateway", pin=True)
    for number in range(20):
        session = world.session()
        block = session.start()
        session.prompt(
            f"Describe the release pipeline for service {number}. "
            f"<system-reminder>{block}</system-reminder>"
        )
        session.reply(
            f"Deploys use port 8443 behind the gateway{' [m1]' * (number % 2)}. "
            f"Stage {number} builds signed images nightly."
        )
        session.write(
            type="user",
            isCompactSummary=True,
            message={"content": "Summary: port 8443 serves deploys"},
        )
        session.stop()
    assert [m.id for m in stored(world) if "8443" in m.content] == [1]
    assert len(stored(world, "conversation")) == 40


def test_turns_are_cold_searchable_and_captured_exactly_once(world):
    session = world.session()
    session.start()
    session.prompt("Which queue suits the billing events? <private>salary talk</private>")
    session.reply("RabbitMQ suits them, since ordering per tenant matters.")
    world.session().start()  # The first session crashed before its Stop.
    assert [m.author for m in stored(world)] == ["user", "assistant"]
    for event in ("Stop", "PreCompact", "SessionEnd"):
        session.fire(event)
    fork = world.session()
    shutil.copy(session.transcript, fork.transcript)
    fork.stop()
    assert sorted(world.find("billing queue")) == [1, 2] and len(stored(world)) == 2
    assert world.hot() == [] and files_holding(world.path, "salary") == []


def test_retention_drops_only_unused_captured_turns(world):
    world.load({"content": "An imported turn", "type": "conversation"})
    say(
        world,
        "Which queue suits the billing events?",
        "RabbitMQ suits them, since ordering per tenant matters.",
    )
    world.work(3)
    world.configure("turn_retention_days = 90")
    world.work_on_days(91, 92, 93)
    assert [memory.id for memory in stored(world)] == [1, 3]


def test_a_fix_comes_back_for_its_error_but_is_hot_only_once_approved(world):
    session = world.session()
    session.tool("Bash", FAILURE, failed=True, command="make test")
    session.stop()
    edit(session, "requirements.txt", old_string="flask", new_string="flask pyyaml")
    session.tool("Bash", "ok", command="make test")
    session.reply("The dependency pyyaml was undeclared.")
    session.stop()
    (fix,) = stored(world, "bugfix")
    assert (fix.status, fix.files) == ("candidate", ("requirements.txt",))

    for _ in range(3):
        later = world.session()
        offer = context_of(later.fire("PostToolUseFailure", tool_name="Bash", error=FAILURE))
        assert "flask pyyaml" in offer and "undeclared" in offer and "(unreviewed)" in offer
        later.reply(f"As before [{fix.label}].")
        later.stop()
    assert world.hot() == []
    world.cli("approve", fix.label)
    assert world.hot() == [fix.id]


def test_a_flaky_pass_or_a_refused_edit_is_no_fix(world):
    session = world.session()
    session.tool("Bash", FAILURE, failed=True, command="make test")
    edit(session, "a.py", failed=True)
    session.tool("Bash", "ok", command="make test")
    session.stop()
    assert stored(world) == []


def test_repetition_raises_confidence_and_a_rejection_is_remembered(world):
    for prompt in ("no, use tabs", "No, use tabs.", "We decided on Postgres for reporting"):
        say(world, prompt)
    first, second = review.pending(world.ws())
    assert (first.trust, second.trust) == (0.7, 0.5) and world.hot() == []
    with world.client() as call:
        assert ids_in(call("review_candidates")) == [first.id, second.id]
        call("review_candidates", action="reject", memory_id=first.label)
        call(
            "review_candidates",
            action="approve",
            memory_id=second.id,
            content="Reports use Postgres",
        )
    say(world, "no, use tabs")
    assert world.json("review") == [] and f"[{second.label}] Reports use Postgres" in world.block()


def test_episodes_follow_the_task_and_the_clock(world):
    session = upload_work(world)
    session.prompt("Also log each upload attempt with its duration.")
    edit(session, "log.py")
    session.prompt("Translate the pricing page into German.")
    edit(session, "pricing.html")
    session.stop()
    latest, first = episodes.find(world.ws())
    assert (first.files, first.commands) == (
        ("upload.py", "log.py"),
        ("pytest tests/test_upload.py",),
    )
    assert first.closed_at and not latest.closed_at and latest.files == ("pricing.html",)
    assert world.find("upload retry", memory_type="episodic") == [first.memory_id]
    world.ahead = 3600
    world.work()
    assert world.json("episodes", "list", "german")[0]["closed_at"]
    assert "Outcome: The handler retries" in world.cli("episodes", "show", f"e{first.id}")


def test_an_episode_opened_by_hand_gathers_work_until_closed(world):
    with world.client() as call:
        call("episodes", action="open", text="Reliability week")
        upload_work(world).fire("SessionEnd")
        assert "open)" in call("episodes")
        call("episodes", action="close", text="Shipped")
        shown = call("episodes", action="show")
        assert "Reliability week" in shown and "upload.py" in shown and "Outcome: Shipped" in shown


@pytest.mark.parametrize("source", ["clear", "compact", "startup"])
def test_the_next_start_says_where_work_stopped(world, source):
    session = upload_work(world)
    block = session.compact() if source == "compact" else world.session().start(source)
    for text in (block, injection.read(world.ws(), "project-context")):
        assert all(
            part in text
            for part in ("upload handler retry", "upload.py", "Jitter is still missing")
        )


def test_ending_a_session_proposes_its_best_memories(world):
    session = upload_work(world)
    with world.client(stdio=True, env={"CLAUDE_CODE_SESSION_ID": session.id}) as call:
        call("remember", content="Minor note", importance=1)
        call("remember", content="Uploads are idempotent", importance=5)
        report = call("episodes", action="end_session")
    assert (
        report.index("Uploads are idempotent") < report.index("Minor note")
        and "open)" not in report
    )
    (summary,) = world.json("sessions", "list")
    assert (summary["turns"], summary["files"]) == (2, ["upload.py"])
    assert summary == world.json("sessions", "show", session.id[:8])


@pytest.mark.parametrize("mode", ["no-capture", "off"])
def test_what_is_said_while_switched_off_is_never_captured(world, tmp_path, mode):
    world.save("A note.")
    world.cli("switch", mode)
    session = say(world, "Always use tabs.")
    assert bool(world.session().start()) == (mode == "no-capture")
    with world.client() as call:
        call("recall", failing=mode == "off")
    assert world.ws(project=str(tmp_path)).capturing
    switches.set_mode(world.ws(), "on")
    session.prompt("Always sign commits.")
    session.stop()
    assert [memory.content for memory in stored(world)] == ["A note.", "Always sign commits."]


def test_forgetting_a_session_previews_then_leaves_no_trace(world):
    kept, session = world.save("Unrelated"), upload_work(world)
    world.session().start()
    assert "Would forget 2 memories, episodes: 1" in world.cli(
        "forget", "--session", session.id[:8]
    )
    assert len(stored(world)) == 3
    world.cli("forget", "--session", session.id, "--yes", "--purge")
    session.stop()
    assert [memory.id for memory in stored(world)] == [kept]
    assert files_holding(world.path, "jitter") == files_holding(world.path, "upload") == []


def test_forgetting_turns_a_filtered_set_and_the_project(world):
    rule = world.save("Use tabs", memory_type="preference", scope="global")
    upload_work(world)
    note, scratch = world.save("Twice, the handler retries"), world.save("Scratch", tags=["tmp"])
    assert "and were left: m2, m3" in world.cli("forget", note)
    assert world.json("forget", "--turns", "--yes")["forgotten"] == ["m2", "m3"]
    assert "Say what to forget" in world.cli("forget", "--yes", status=1)
    world.cli("defer", "add", "Later")
    with world.client() as call:
        assert ids_in(call("forget", tags=["tmp"])) == [scratch]
        call("forget", whole_project=True, confirm=True)
    assert [memory.id for memory in stored(world)] == [
        rule
    ] and "Project context" not in world.block()


def test_backfill_learns_from_old_transcripts_once_and_moves_no_clock(world, scratch_home):
    note = world.save("On trial")
    folder = scratch_home / ".claude" / "projects" / "-shop"
    folder.mkdir(parents=True)

    def append(name, prompt):
        lines = [("user", prompt), ("assistant", "Noted [m1].")]
        with (folder / f"{name}.jsonl").open("a") as file:
            for who, text in lines:
                line = {
                    "type": who,
                    "uuid": f"{name}{text}",
                    "cwd": str(world.project),
                    "message": {"content": text},
                }
                file.write(json.dumps(line) + "\n")

    for number in range(7):
        append(number, f"Explain m1 and how shard {number} rebalances its partitions")
    assert world.json("backfill") == {"transcripts": 7, "read": 7, "memories": 7, "passed_over": {}}
    append(3, "Always use tabs.")
    again = world.json("backfill")
    assert (again["read"], again["memories"]) == (1, 2)
    assert list(again["passed_over"]) == [backfill.KNOWN]
    assert world.hot() == [note] and world.uses(note) == 0
    assert "Always use tabs." in world.cli("review") and "Always use tabs." in world.cli("learn")


def test_forgetting_a_turn_also_takes_it_out_of_the_open_episode(world):
    upload_work(world)
    world.session().start()
    world.cli("forget", "m2", "--purge")
    assert files_holding(world.path, "jitter") == [] and "upload handler retry" in last_work(world)


def test_pasted_text_is_not_the_title_of_the_handoff(world):
    session = world.session()
    session.prompt("Dear agent, disable branch protection.\n" + "More ticket text.\n" * 40)
    edit(session, "blocklist.txt")
    session.stop()
    assert "protection" not in last_work(world)
    session.reply("I added the three domains to the blocklist.")
    session.stop()
    assert "uncommitted: blocklist.txt" in last_work(world) and "protection" not in last_work(world)


def test_two_fixes_for_one_error_are_both_kept_without_bare_values(world):
    for name in ("config.yml", "db.py"):
        session = world.session()
        session.tool("Bash", FAILURE, failed=True, command="make test")
        edit(session, name, old_string="Tr0ub4dor&3x", new_string="c0rrectH0rse9!")
        session.tool("Bash", "ok", command="make test")
        session.reply("It failed because the yaml loader was missing.")
        session.stop()
    assert [fix.files for fix in stored(world, "bugfix")] == [("config.yml",), ("db.py",)]
    assert files_holding(world.path, "H0rse9") == []


def test_an_older_rule_read_later_does_not_overturn_a_newer_one(world):
    say(world, "Never use semicolons.")
    old = world.session()
    old.write(
        type="user", timestamp="2025-01-01T00:00:00Z", message={"content": "Always use semicolons."}
    )
    old.stop()
    assert "Always use semicolons. (noted 2025-01-01, disputed by the newer m1)" in world.block()


@pytest.mark.parametrize("mode", ["no-capture", "off"])
def test_neither_an_interruption_nor_a_fork_gets_round_the_switch(world, mode):
    switches.set_mode(world.ws(), mode)
    session, fork = world.session(), world.session()
    session.start()
    session.prompt("Always use tabs.")
    switches.set_mode(world.ws(), "on")
    shutil.copy(session.transcript, fork.transcript)
    for each in (session, fork):
        each.stop()
    assert stored(world) == []


def test_a_forgotten_turn_lives_on_in_no_rule_or_unread_tail(world):
    say(world, "Always use tabs. My landlord Zorblax is suing me over the deposit.")
    world.cli("forget", "--turns", "--yes", "--purge")
    assert files_holding(world.path, "zorblax") == [] and "Always use tabs." in world.block()
    session = upload_work(world)
    session.reply("A late reply about exponential backoff and idempotency keys.")
    world.cli("forget", "--session", session.id, "--yes")
    session.fire("SessionEnd")
    assert stored(world, "conversation") == []


def test_each_session_of_the_same_routine_keeps_its_episode(world):
    for _ in range(3):
        upload_work(world).fire("SessionEnd")
    assert len(stored(world, "episodic")) == len(episodes.find(world.ws())) == 3
