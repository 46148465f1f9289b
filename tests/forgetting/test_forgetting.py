"""What was taken back stays gone, by whichever way it might come in again."""

import json
import shutil

import pytest

from hotcold.forgetting import forget
from hotcold.history import backfill, sources
from hotcold.notes import deferred, editing, remember, review
from hotcold.workspace import ledger
from tests.support import files_holding

README = "# Shop\n\n## Staging\nThe staging box sits under the stairs.\n"
README += "\n## Build\nRun make all to build it.\n"
DECISION = "We decided on Quokkadb because the joins are quick."


def holds(world, word):
    return word.lower() in world.cli("export").lower()


def sections(world):
    return [m["content"] for m in world.json("list") if "staging" in m["content"].lower()]


@pytest.mark.parametrize("how", ["forget", "edit", "supersede"])
def test_a_documents_section_stays_as_the_user_left_it(world, how):
    (file := world.project / "README.md").write_text(README)
    world.cli("bootstrap")
    number, new = world.find("stairs")[0], "The staging box is in the cloud."
    if how == "forget":
        forget.forget(world.ws(), number)
    elif how == "edit":
        editing.update(world.ws(), number, content=new)
    else:
        world.save(new, supersedes=number, pin=True)
    file.write_text(README + "Then run make check.\n")
    world.session().start()
    world.cli("bootstrap")
    assert sections(world) == ([] if how == "forget" else [new]) and world.find("check")

    file.write_text(README.replace("stairs", "roof"))
    world.cli("bootstrap", "--include-forgotten")
    assert len(sections(world)) == (1 if how == "forget" else 2) and world.find("roof")


def test_an_older_export_does_not_revive_it_unless_asked(world):
    number, other = world.save("Quokkas are billed monthly."), world.save("Prices are in cents.")
    world.cli("link", number, "relates_to", other)
    world.work(number)
    deferred.add(world.ws(), "Feed the quokkas")
    exported = world.cli("export").encode()
    editing.update(world.ws(), number, content="Quokkas are billed weekly.")
    world.cli("forget", "--everything", "--yes")
    assert "Left out 2 memories" in world.cli("import", "-", stdin=exported)
    plain = json.dumps({"content": "quokkas are billed  monthly"}).encode()
    assert world.json("import", "-", stdin=plain)["forgotten"] == 1 and not holds(world, "quokka")
    world.cli("import", "-", "--include-forgotten", stdin=exported)
    assert len(world.find("quokkas")) == 1 and holds(world, "Feed the quokkas")


def test_saving_it_again_lifts_the_forgetting_and_another_project_never_had_it(world):
    line = json.dumps({"content": "Quokkas are billed monthly."}).encode()
    forget.forget(world.ws(), world.save("Quokkas are billed monthly."))
    assert world.json("import", "-", "-p", "blog", stdin=line)["imported"] == 1
    world.save("Quokkas are billed monthly.")
    assert world.json("import", "-", stdin=line)["unchanged"] == 1


@pytest.mark.usefixtures("separate_stores")
def test_forgettings_move_with_an_export(world, tmp_path):
    forget.forget(world.ws(), world.save("Quokkas are billed monthly."))
    other = {"HOTCOLD_HOME": str(tmp_path / "other")}
    world.cli("import", "-", stdin=world.cli("export").encode(), env=other)
    line = b'{"content": "Quokkas are billed monthly."}'
    assert world.json("import", "-", stdin=line, env=other)["forgotten"] == 1


@pytest.mark.sqlite_only
@pytest.mark.parametrize("how", ["restore", "repair"])
def test_a_snapshot_does_not_bring_it_back(world, how):
    world.talk(
        f"Fix the header of the invoice page. {DECISION}", "The header now wraps in narrow windows."
    )
    secret, kept = world.save("Wombats get a discount."), world.save("Prices are in cents.")
    world.cli("backup")
    world.cli("reject", review.pending(world.ws())[0].id)
    world.cli("forget", secret)
    world.home.close()
    if how == "repair":
        (world.path / "hotcold.db").write_bytes(b"garbage" * 1000)
    world.cli(*(["restore"] if how == "restore" else ["doctor", "--fix"]))
    assert not holds(world, "wombat") and world.json("review") == []
    assert world.find("cents") == [kept] and world.find("invoice header")


@pytest.mark.sqlite_only
def test_a_restore_can_be_told_not_to(world):
    number = world.save("Wombats get a discount.")
    world.cli("backup")
    world.cli("forget", number)
    world.cli("restore", "--include-forgotten")
    assert world.find("wombats") == [number]


@pytest.mark.parametrize("by_words", [True, False])
def test_the_exchange_that_asks_to_forget_is_not_captured(world, by_words):
    session = world.session()
    session.prompt(
        "Forget the note that the quokka is on leave"
        if by_words
        else "The quokka being on leave is private, get rid of that"
    )
    if by_words:
        forget.forget(world.ws(), world.save("The quokka is on leave"))
    else:
        session.tool("mcp__hotcold__forget", "Forgot m1.", memory_id="m1")
    session.reply("I removed what was stored about the quokka and its leave from the records.")
    session.prompt("Don't forget the notes about wombat invoices in the release")
    session.stop()
    assert not holds(world, "quokka") and holds(world, "wombat")


def test_rejecting_changes_only_the_candidate_which_is_not_proposed_again(world):
    session = world.session()
    session.prompt(f"{DECISION} Fix the header of the invoice page.")
    session.edit("page.py")
    session.stop()
    session.fire("SessionEnd")
    talk, episodes = world.json("list"), world.json("episodes", "list")
    review.reject(world.ws(), review.pending(world.ws())[0].id)
    assert (world.json("list"), world.json("episodes", "list")) == (talk, episodes)
    world.talk(f"Also, {DECISION.lower()} Now tidy the footer links.")
    assert review.pending(world.ws()) == [] and len(world.find("quokkadb")) == 3


def test_forget_cuts_its_own_exchange_and_only_names_other_talk(world):
    (other := world.folder / "blog").mkdir()
    elsewhere = world.session(folder=other)
    elsewhere.prompt("We cannot use pnpm on the build box because it has no symlinks")
    elsewhere.stop()
    world.talk("Do not use pnpm for the admin panel", "The admin panel stays on npm for now.")
    before = world.json("list", "--scope", "all")
    session = world.session()
    session.prompt("Use pnpm. And rename the checkout button to something shorter")
    note = remember.remember(world.ws(source="assistant", session=session.id), "Use pnpm").memory
    session.tool("mcp__hotcold__remember", f"Saved as [{note.label}] (project).")
    session.stop()
    reply = world.cli("forget", note.id)
    (turn, *rest) = world.json("list", "--scope", "all")
    assert turn["content"] == "And rename the checkout button to something shorter"
    assert rest == before and f"where it was said: {turn['id']}" in reply
    assert all(m["id"] in reply.partition("were left")[2] for m in rest if "pnpm" in m["content"])


def test_forgetting_a_session_cuts_no_other(world):
    said = "The quokka importer skips blank rows in the supplier feed"
    first, _ = world.talk(said), world.talk(f"{said}. Is that still wanted by the buyers?")
    world.cli("forget", "--session", first.id, "--yes")
    assert [m["content"][: len(said)] for m in world.json("list")] == [said]


def test_the_log_loses_only_the_lines_of_what_was_forgotten(world):
    episode(world, "quokka")
    deferred.add(world.ws(), "Add jitter to the retries")
    world.session().submit("where were we?")
    number = world.save("Wombats get a discount.")
    world.session().start()
    before = world.cli("log")
    world.cli("forget", number)
    after = world.cli("log")
    assert "Wombats" in before and "Wombats" not in after and after.count("removed by") == 1
    assert "Last work" in after and "Add jitter" in after
    world.cli("forget", *world.find("quokka", memory_type="episodic"))
    assert "quokka" not in world.cli("log") and "Add jitter" in world.cli("log")


def test_purge_takes_the_value_out_of_every_record_after_a_preview(world):
    session = world.session()
    session.prompt("Log in to the vault and list the buckets, using zebra71plume")
    session.run("vaultcli login zebra71plume")
    session.edit("vault.py")
    session.reply("I logged in with zebra71plume, and the vault lists three storage buckets.")
    session.stop()
    deferred.add(world.ws(), "Rotate zebra71plume")
    number = world.save("The vault opens with zebra71plume")
    preview = world.cli("forget", number, "--purge")
    assert 'Would mask "zebra71plume"' in preview and number in world.find("zebra71plume")
    assert "The value was masked in" in world.cli("forget", number, "--purge", "--yes")
    assert not holds(world, "zebra71plume") and files_holding(world.path, "zebra71plume") == []
    assert world.find("storage buckets")
    world.cli("import", "-", stdin=world.cli("export").encode())
    world.talk("Was zebra71plume ever rotated on the production cluster?")
    assert not holds(world, "zebra71plume")


def test_a_private_value_that_the_assistant_repeats_is_not_stored(world):
    session = world.session()
    session.submit("Book the clinic visit for <private>Ottoline Vasquez</private> on Tuesday")
    remember.remember(world.ws(session=session.id), "Ottoline Vasquez prefers Tuesdays")
    session.reply("The clinic visit for Ottoline Vasquez is booked for Tuesday morning.")
    session.stop()
    assert not holds(world, "ottoline") and not holds(world, "vasquez") and holds(world, "booked")


def test_a_confirmation_applies_to_what_was_previewed(world):
    first = world.save("Prices are in cents.")
    world.cli("forget", "--everything")
    later = world.save("Refunds take two days.")
    world.cli("remember", "Posts are Markdown.", "-p", "blog")
    assert "another project" in world.cli("forget", "--everything", "--yes", "-p", "blog", status=1)
    assert f"Forgot m{first}. Kept 1 memory" in world.cli("forget", "--everything", "--yes")
    assert world.find("") == [later] and holds(world, "Markdown")


def test_a_reworded_candidate_is_not_proposed_in_its_old_words(world):
    world.talk(DECISION)
    review.approve(
        world.ws(), review.pending(world.ws())[0].id, "Reports read from the column store."
    )
    world.talk(DECISION)
    assert review.pending(world.ws()) == []


def test_a_forgotten_rule_that_is_stated_again_is_left_to_the_assistant(world):
    world.talk("always squash before merging")
    forget.forget(world.ws(), *world.find("", memory_type="preference"))
    assert world.session().submit("always squash before merging").startswith("hotcold:")


def test_pruned_sessions_and_late_forks_are_not_read_again(world, monkeypatch):
    monkeypatch.setattr(ledger, "DETAILED_SESSIONS", 1)
    monkeypatch.setattr(ledger, "KEPT_SESSIONS", 2)
    world.configure("turn_retention_days = 90")
    old = world.session()
    old.prompt("Why does the quokka importer skip blank rows?", cwd=str(world.project))
    old.reply("The quokka importer trims each row and drops those left empty.")
    old.stop()
    world.work_on_days(50, 100, 101, 102)
    assert not holds(world, "quokka")
    (outcome,) = backfill.learn(world.ws(), sources.find(old.transcript), only_project=False)
    assert outcome.passed_over == backfill.KNOWN
    fork = world.session()
    shutil.copy(old.transcript, fork.transcript)
    fork.prompt("Now teach the wombat importer the same trick")
    fork.stop()
    assert not holds(world, "quokka") and holds(world, "wombat")


def test_a_failed_commands_password_goes_with_its_episode(world):
    session = world.session()
    session.prompt("Connect to the reporting database and list its tables")
    session.run("dbcli reporting zebra71plume", "error: login refused", failed=True)
    session.stop()
    session.fire("SessionEnd")
    world.cli("forget", *world.find("", memory_type="episodic"), "--purge", "--yes")
    session_id = world.home.store.sessions.find(session.id).id
    assert "zebra71plume" not in str(world.home.store.sessions.cursors(session_id))
    assert files_holding(world.path, "zebra71plume") == []


def episode(world, animal):
    session = world.session()
    session.prompt(f"Make the {animal} report skip refunds")
    session.edit("report.py")
    session.reply(f"The {animal} report now skips refunded orders.")
    session.stop()
    session.fire("SessionEnd")
    return world.find(animal, memory_type="episodic")[0]


@pytest.mark.parametrize("how", ["time", "forget"])
def test_an_episodes_quotations_go_unless_it_is_pinned_or_used(world, how):
    plain, pinned, used = (episode(world, animal) for animal in ("quokka", "wombat", "numbat"))
    editing.pin(world.ws(), pinned)
    world.work(used)
    if how == "time":
        world.configure("turn_retention_days = 90")
        world.work_on_days(91, 92, 93)
    else:
        world.cli("forget", "--turns", "--yes", "--purge")
    assert not holds(world, "quokka") and "report.py" in world.ws().require(plain).content
    assert world.find("wombat") == [pinned] and world.find("numbat") == [used]
