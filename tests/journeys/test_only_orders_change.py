"""Random actions over three projects that all talk in the same few words.

After each, whatever the action did not name is as it was, and nothing forgotten is back.
"""

import json
import random
from contextlib import suppress
from functools import partial

import pytest

from hotcold.core.errors import InputError
from hotcold.forgetting import forget
from hotcold.history import backfill, sources
from hotcold.notes import deferred, editing, linking, remember, review, undoing
from hotcold.transfer import interchange
from tests.support import DAY, on_both

STEPS = 60
FORMS = (
    "Always use {tool} for the {part}",
    "Never use {tool} for the {part}",
    "We decided on {tool} for the {part} because it is quick.",
    "Do not use {tool} for the {part} panel. Make the {part} report skip refunded orders",
    "The {part} timeout is {figure} seconds",
)
# What a repeat or a session that goes on adds to a record that it does not name.
TALLIES = ("repeats", "updated_at", "trust", "closed_at", "memory", "memory_id")
TALLIES += ("next_step", "active_at")


class Story:
    def __init__(self, world, seed):
        self.world, self.chance = world, random.Random(seed)
        self.folders = [world.project, world.folder / "blog", world.folder / "yard"]
        for folder in self.folders:
            folder.mkdir(exist_ok=True)
        self.sessions, self.exports, self.forgotten = [], [], set()

    def talk(self):
        session = self.world.session(folder=self.chance.choice(self.folders))
        session.start()
        session.submit(said := self._sentence())
        session.edit("report.py")
        session.reply(f"{self._sentence()}. The report now follows that.")
        session.stop()
        session.fire("SessionEnd")
        self.sessions.append(session)
        # Typing a candidate's words as a rule is an order for that candidate.
        return {r["uid"] for r in self._memories() if r["content"] in said and r["repeats"] == 0}

    def save(self):
        kind = self.chance.choice(("preference", "decision"))
        saved = remember.remember(self._ws(), self._sentence(), memory_type=kind)
        return {saved.memory.uid}

    def defer(self):
        deferred.add(self._ws(), self._sentence())

    def wait(self):
        self.world.ahead += 100 * DAY

    def forget(self):
        memory = self.chance.choice(self._memories())
        # Its recorded sources are the sessions that said or saved it.
        history = self.world.home.store.memories.history(int(memory["id"][1:]))
        sessions = {memory.get("session"), *(change.detail.get("session") for change in history)}
        named = {r["uid"] for r in self._records() if r.get("session") in sessions - {None}}
        forget.forget(self._ws(), memory["id"])
        self.forgotten.add(memory["uid"])
        return {memory["uid"], *named}

    def reject(self):
        ws = self._ws()
        return {review.reject(ws, candidate.id).uid for candidate in review.pending(ws, 1)}

    def decide_and_undo(self):
        ws, before = self._ws(), self._export()
        number = int(self.chance.choice(self._memories())["id"][1:])
        decisions = (review.reject, review.approve, editing.pin, editing.promote, editing.demote)
        with suppress(InputError):
            change = partial(self.chance.choice(decisions), ws, number)
            undoing.undo(self._ws(), undoing.decide(ws, [number], change)[1])
        assert self._export() == before

    def supersede_and_unlink(self):
        notes = [m for m in self._memories() if m["memory_type"] != "conversation"]
        new, old = self.chance.choice(notes)["id"], self.chance.choice(notes)
        with suppress(InputError):
            editing.pin(self._ws(), old["id"])
        before = self._snapshot()
        with suppress(InputError):
            linking.link(self._ws(), new, old["id"], "supersedes")
            linking.unlink(self._ws(), new, old["id"], "supersedes")
        assert self._snapshot() == before
        return {old["uid"]}

    def backfill(self):
        found = [each for session in self.sessions for each in sources.find(session.transcript)]
        list(backfill.learn(self._ws(), found, only_project=False))

    def export(self):
        self.exports.append(self._export())

    def import_(self):
        for records in self.exports[-1:]:
            lines = (("line", record) for record in records)
            assert interchange.import_records(self._ws(), lines).problems == []

    def step(self, action):
        before = self._snapshot()
        named = getattr(self, action)() or set()
        after = self._snapshot()
        changed = [(r, after.get(uid)) for uid, r in before.items() if after.get(uid) != r]
        assert [pair for pair in changed if pair[0]["uid"] not in named] == []
        assert not self.forgotten & after.keys()

    def _ws(self):
        return self.world.ws(folder=str(self.chance.choice(self.folders)))

    def _sentence(self):
        pick = self.chance.choice
        words = {"tool": pick(("pnpm", "yarn")), "part": pick(("admin", "billing"))}
        return pick(FORMS).format(**words, figure=pick((30, 60)))

    def _export(self):
        return json.loads(json.dumps(list(interchange.export(self.world.ws()))))

    def _records(self):
        return [record for record in self._export() if "uid" in record]

    def _memories(self):
        return [record for record in self._records() if "content" in record]

    def _snapshot(self):
        return {r["uid"]: {k: r[k] for k in r.keys() - TALLIES} for r in self._records()}


ACTIONS = "talk talk talk save save defer wait forget forget reject decide_and_undo decide_and_undo"
ACTIONS += " supersede_and_unlink backfill export import_"


@on_both
@pytest.mark.parametrize("seed", range(4))
def test_an_action_changes_only_what_it_names(world, seed):
    story = Story(world, seed)
    for action in ("talk", "save", "talk", *story.chance.choices(ACTIONS.split(), k=STEPS)):
        print(action)
        story.step(action)
    assert story.forgotten
