import json
import random
from datetime import date, timedelta

import pytest

from hotcold import InputError
from hotcold.home import policy_file
from hotcold.hot import salience
from hotcold.hot.replay import Noise, replay
from hotcold.reports import policies
from tests.support import ids_in


def write_trace(path, sessions):
    days = (date(2020, 1, 1) + timedelta(number) for number in range(len(sessions)))
    path.write_text(
        "".join(
            json.dumps({"date": str(d), "needs": n}) + "\n"
            for d, n in zip(days, sessions, strict=True)
        )
    )
    return path


def drifting(seed, length):
    """A few lasting favourites among many things needed once or twice."""
    chance = random.Random(seed)
    return [
        sorted(
            {
                int(chance.expovariate(0.4)),
                int(chance.expovariate(0.4)),
                20 + number,
                20 + chance.randint(0, number),
            }
        )
        for number in range(length)
    ]


@pytest.mark.parametrize(("name", "real"), [("default", True), ("lru", False), ("classic", False)])
def test_the_hooks_give_the_same_hot_sets_as_a_replay(world, monkeypatch, tmp_path, name, real):
    monkeypatch.setenv("HOTCOLD_POLICY", name)
    world.configure("hot_slots = 4")
    history = policies.from_trace(write_trace(tmp_path / "t.jsonl", drifting(1, 16)), 0)
    world.load(*(f"Note {number}" for number in history.memories))
    live, began = [], world.home.clock()
    for step in history.steps:
        world.ahead = step.at - history.steps[0].at + 3600 - began % 86_400
        session = world.session(real=real)
        live.append(ids_in(session.start()))
        session.tool("mcp__hotcold__recall", "\n".join(f"[m{need}] Note" for need in step.needs))
        session.reply("Using " + " ".join(f"[m{need}]" for need in step.needs))
        session.stop()
    policy = world.ws().policy
    assert live == replay(history, policy, 4).hot and any(live)
    assert live == replay(policies.from_ledger(world.ws()), policy, 4).hot


def test_replay_follows_the_protocol(world, tmp_path):
    trace = write_trace(tmp_path / "t.jsonl", [[1], [2], [1], [1, 3], [2]])
    result = world.json("policy", "replay", trace, "--policy", "lru", "--slots", 1)
    assert (result["hits"], result["needed"], result["hit_rate"]) == (1, 3, 0.3333)
    table = world.cli("policy", "replay", trace)
    assert all(name in table for name in ("default", "classic", "lru", "Hit rate"))


def test_default_beats_lru_where_favourites_last_even_with_noise(world, tmp_path):
    history = policies.from_trace(write_trace(tmp_path / "t.jsonl", drifting(2, 150)), 0)
    for noise in (Noise(), Noise(0.7, 0.5)):
        rates = [
            replay(history, policies.named(world.ws(), n), 5, noise).hit_rate()
            for n in ("default", "lru")
        ]
        assert rates[0] > rates[1] + 0.05


def test_a_fit_is_adopted_only_if_it_wins_on_later_sessions(world, tmp_path):
    world.configure("hot_slots = 1")
    # What is new is always needed again next time, and the old favourite only now and then.
    habit = [[n, n + 1] if n % 3 else [0, n, n + 1] for n in range(1, 101)]
    changed = habit[:70] + [[0, 500 + n] for n in range(35)]

    def fit(sessions):
        history = policies.from_trace(write_trace(tmp_path / "t.jsonl", sessions), 0)
        return policies.fit(world.ws(), history, adopt=True)

    lost = fit(changed)
    assert lost["fitted_hit_rate"] < lost["current_hit_rate"] and not lost["adopted"]
    assert world.ws().policy.name == "default"
    won = fit(habit)
    assert won["fitted_hit_rate"] > won["current_hit_rate"] and won["adopted"]
    assert (
        world.ws().policy.name == "fitted"
        and world.ws().policy.weights["novelty"] == won["weights"]["novelty"]
    )
    with pytest.raises(InputError, match="Too little to fit on"):
        fit(habit[:10])


def test_a_users_policy_is_used_and_reloaded_when_edited(world, monkeypatch, tmp_path):
    (path := tmp_path / "mine.toml").write_text("[weights]\nfrequency = 1\n[admit]\nmin_uses = 2\n")
    monkeypatch.setenv("HOTCOLD_POLICY", str(path))
    (number,) = world.load("A note")
    world.work(number)
    assert world.hot() == []
    path.write_text("[weights]\nfrequency = 1\n")
    assert world.hot() == [number]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[weights]\nrecncy = 1", "weights.recncy: no such key"),
        ("[weights]\nrecency = -1", "greater than or equal to 0"),
        ("[weights]\nrecency = nan", "weights.recency"),
        ("[weights]", "at least one weight"),
        ("[weights]\nrecency = 1\n[decay.bug]\nhalf_life_days = 1", "a decay table must be one of"),
        ("[weights]\nrecency = 1\n[decay.bugfix]\nhalf_life_days = 1\nshape = 2", "weibull"),
        ("[weights\n", "line 1"),
    ],
)
def test_a_bad_policy_is_explained(tmp_path, text, complaint):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        policy_file.load(path)


def test_decay_curves_by_type(world, tmp_path):
    policy = world.ws().policy
    assert salience.freshness(policy, "episodic", 28) == pytest.approx(0.25)
    assert salience.freshness(policy, "bugfix", 60) == pytest.approx(0.5)
    assert salience.freshness(policy, "bugfix", 240) == pytest.approx(0.5 ** (4**0.6))
    assert salience.freshness(policy, "decision", 1000) == 1
    (path := tmp_path / "default.toml").write_text(policy_file.to_toml(policy))
    assert policy_file.load(path) == policy


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no sessions"),
        ('{"date": "2020-01-01"}', "line 1"),
        (
            '{"date": "2020-02-01", "needs": []}\n{"date": "2020-01-01", "needs": []}',
            "line 2: Its date",
        ),
        ('{"date": "01/02/2020", "needs": []}', "day first or month first"),
    ],
)
def test_a_bad_trace_is_explained(tmp_path, text, complaint):
    (path := tmp_path / "t.jsonl").write_text(text)
    with pytest.raises(InputError, match=complaint):
        policies.from_trace(path, 0)
