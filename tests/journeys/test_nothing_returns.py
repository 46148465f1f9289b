"""Any order of everything that stores, withholds, takes back or reads again.

Each text has a word of its own, so that finding the word is finding the text.
"""

import itertools
import json
import random
import shutil
from contextlib import contextmanager, suppress

import pytest

from hotcold.core.errors import StoreError
from hotcold.documents import mirror
from hotcold.forgetting import forget
from hotcold.history import backfill, sources, switches
from hotcold.notes import editing, review
from hotcold.transfer import interchange, restoring
from hotcold.workspace import backups
from tests.support import on_both

STEPS = 45


class Story:
    """`gone` words may be nowhere, and `rejected` ones in no note that is in use."""

    def __init__(self, world, seed, monkeypatch):
        self.world, self.chance, self.monkeypatch = world, random.Random(seed), monkeypatch
        self.words = (f"zq{a}{b}x" for a, b in itertools.product("abcdefghijklmnop", repeat=2))
        self.gone, self.rejected, self.said = set(), set(), set()
        self.mode, self.sessions, self.exports, self.readme = "on", [], [], "# Shop\n"

    def talk(self, session=None, *, withheld=False):
        session = session or self.world.session()
        word = next(self.words)
        (self.gone if withheld or self.mode != "on" else self.said).add(word)
        form = self.chance.choice(
            (
                "Always use {} for the exports",
                "We decided on {} because the joins are quick.",
                "Make the {} report skip refunded orders",
            )
        )
        source = "resume" if session.transcript.exists() else "startup"
        with suppress(StoreError):
            self.check(session.start(source))
        with suppress(StoreError):
            self.check(session.fire("UserPromptSubmit", prompt=form.format(word)))
        session.prompt(form.format(word), cwd=str(self.world.project))
        session.edit("report.py")
        with suppress(StoreError):
            if self.chance.random() < 0.8:
                session.stop()
        self.sessions.append(session)

    def resume(self):
        self.talk(self.chance.choice(self.sessions))

    def fork(self):
        fork = self.world.session()
        shutil.copy(self.chance.choice(self.sessions).transcript, fork.transcript)
        self.talk(fork)

    def hooks_off(self):
        session = self.world.session()

        def fire(event, **fields):
            given = {"session_id": session.id, "transcript_path": str(session.transcript)}
            return self.world.answer(
                {"hook_event_name": event, **given}, env={"HOTCOLD_HOOKS": "off"}
            )

        session.fire = fire
        self.talk(session, withheld=True)
        del session.fire

    def outage(self):
        with self._unreachable():
            self.talk()

    def switch(self):
        self.mode = self.chance.choice(("on", "on", "no-capture", "off"))
        switches.set_mode(self.world.ws(), self.mode)

    def forget(self):
        if word := self._stored_word():
            for memory in [m for m in self._memories() if word in m["content"]]:
                if self.world.ws().visible([int(memory["id"][1:])]):
                    forget.forget(self.world.ws(), memory["id"])
            self.gone.add(word)

    def reject(self):
        for candidate in review.pending(self.world.ws())[:1]:
            review.reject(self.world.ws(), candidate.id)
            self.rejected.update(word for word in self.said if word in candidate.content)

    def edit(self):
        for memory in [m for m in self._memories() if m["source"] == "document"][-1:]:
            editing.update(
                self.world.ws(), memory["id"], content=f"Corrected, as {next(self.words)}."
            )

    def bootstrap(self):
        self.said.add(word := next(self.words))
        self.readme += f"\n## Part {len(self.readme)}\nThe {word} server sits in the old office.\n"
        (self.world.project / "README.md").write_text(self.readme)
        mirror.learn(self.world.ws())

    def backfill(self):
        found = [each for session in self.sessions for each in sources.find(session.transcript)]
        list(backfill.learn(self.world.ws(), found, only_project=False))

    def export(self):
        self.exports.append([r for r in self._records() if r.get("record") != "switch"])
        if self.world.home.has_file and self._memories():
            backups.back_up(self.world.ws(), None)

    def import_(self):
        for records in self.chance.sample(self.exports, min(1, len(self.exports))):
            report = interchange.import_records(self.world.ws(), (("line", r) for r in records))
            assert report.problems == []

    def restore(self):
        for path in self.chance.sample(
            found := backups.listed(self.world.ws()), min(1, len(found))
        ):
            restoring.restore(self.world.ws(), path)
            self.mode = max(self.mode, self.world.ws().mode, key=["on", "no-capture", "off"].index)

    def check(self, shown):
        assert [word for word in self.gone if word in str(shown)] == []

    def check_the_store(self):
        stored = json.dumps(self._records())
        assert [word for word in self.gone if word in stored] == []
        self.check(self.world.block())
        notes = [m for m in self._memories() if m["memory_type"] in ("decision", "preference")]
        in_use = str([note for note in notes if note["status"] != "rejected"])
        assert [word for word in self.rejected if word in in_use] == []
        for word in self.gone:
            self.check(
                [hit.memory.content for hit in self.world.search(word, "exploratory", 50).hits]
            )

    def _stored_word(self):
        stored = " ".join(memory["content"] for memory in self._memories())
        words = sorted(word for word in self.said - self.gone if word in stored)
        return self.chance.choice(words) if words else None

    def _records(self):
        return json.loads(json.dumps(list(interchange.export(self.world.ws()))))

    def _memories(self):
        return [record for record in self._records() if "content" in record]

    @contextmanager
    def _unreachable(self):
        """The real outage of a real server is in `test_switching_off.py`; this one is quick."""

        def refuse(home):
            raise StoreError("The store is out of reach.")

        with self.monkeypatch.context() as patch:
            patch.setattr(type(self.world.home), "store", property(refuse))
            yield


ACTIONS = "talk talk resume fork hooks_off outage switch forget forget reject edit bootstrap"
ACTIONS += " backfill export import_ restore"


@on_both
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 34])
def test_nothing_withheld_or_forgotten_is_stored_recalled_or_injected(world, seed, monkeypatch):
    story = Story(world, seed, monkeypatch)
    story.talk()
    for _ in range(STEPS):
        print(action := story.chance.choice(ACTIONS.split()))
        getattr(story, action)()
        story.check_the_store()
    assert story.gone and story.said
