"""What was said while capture was off is never captured."""

import shutil

import pytest

from tests.support import on_postgres

PRIVATE = "The quokka merger closes on Friday, keep the ledger quiet"
PUBLIC = "Make the wombat report skip refunded orders"


def kept(world):
    exported = world.cli("export")
    return [word for word in ("quokka", "wombat") if word in exported]


@pytest.mark.parametrize("stops", [True, False])
@pytest.mark.parametrize("then", ["resume", "fork", "backfill"])
def test_a_session_with_the_hooks_off(world, monkeypatch, then, stops):
    session = world.session(real=True)
    with monkeypatch.context() as off:
        off.setenv("HOTCOLD_HOOKS", "off")
        assert session.start() == ""
        session.prompt(PRIVATE, cwd=str(world.project))
        session.reply("The quokka merger stays out of the ledger and the changelog.")
        if stops:
            session.stop()
    if then == "backfill":
        world.cli("backfill", session.transcript)
    elif then == "fork":
        original, session = session, world.session()
        shutil.copy(original.transcript, session.transcript)
    session.start("fork" if then == "fork" else "resume")
    session.submit(PUBLIC)
    session.stop()
    assert kept(world) == ["wombat"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("mode", ["off", "no-capture"])
def test_a_restore_keeps_the_switch_and_what_it_withheld(world, mode):
    session = world.talk(PUBLIC)
    world.cli("backup")
    world.cli("switch", mode)
    session.prompt(PRIVATE)
    session.stop()
    world.cli("restore")
    assert world.json("switch")["mode"] == mode
    world.cli("switch", "on")
    fork = world.session()
    shutil.copy(session.transcript, fork.transcript)
    for each in (fork, session):
        each.start("resume")
        each.stop()
    assert kept(world) == ["wombat"]


def test_a_renamed_remote_keeps_the_switch(world):
    config = world.project / ".git" / "config"
    config.write_text('[remote "origin"]\nurl = git@example.com:dev/shop.git\n')
    world.cli("switch", "no-capture")
    config.write_text('[remote "origin"]\nurl = git@example.com:dev/store.git\n')
    world.talk(PRIVATE)
    world.cli("switch", "on")
    world.talk(PUBLIC)
    assert kept(world) == ["wombat"]


@on_postgres
def test_an_outage_and_then_switching_on(world, postgres):
    world.cli("switch", "no-capture")
    world.home.close()
    session = world.session(real=True)
    postgres.stop()
    try:
        session.start()
        session.prompt(PRIVATE)
        session.fire("Stop")
    finally:
        postgres.start()
    world.cli("switch", "on")
    session.submit(PUBLIC)
    session.stop()
    assert kept(world) == ["wombat"]
