from functools import partial

import pytest

from hotcold.core.errors import InputError
from hotcold.notes import editing, linking, undoing


def test_unlinking_a_supersede_gives_back_the_pin_and_the_record_of_use(world):
    old = world.save("Deploy on Fridays", pin=True)
    world.work(old, times=2)
    new = world.save("Deploy on Tuesdays", supersedes=old)
    assert world.ws().require(new).pinned and world.uses(new) == 2
    linking.unlink(world.ws(), new, old, "supersedes")
    assert [world.ws().require(number).pinned for number in (old, new)] == [True, False]
    assert (world.uses(old), world.uses(new)) == (2, 0)


def test_undo_refuses_what_has_changed_since(world):
    (number,) = world.load("Deploy on Fridays")
    _, promotion = undoing.decide(ws := world.ws(), [number], partial(editing.promote, ws, number))
    editing.demote(world.ws(), number)
    with pytest.raises(InputError, match="changed again since"):
        undoing.undo(world.ws(), promotion)
    assert world.home.store.ledger.usage(number).hold > 0


def test_a_note_whose_correction_was_forgotten_comes_back_with_its_pin(world):
    old = world.save("We deploy on Fridays", pin=True)
    world.cli("forget", world.save("We deploy on Tuesdays", supersedes=old))
    assert "moved" not in world.cli("show", old)
    world.cli("rate", old, "confirmed")
    assert world.ws().require(old).pinned
