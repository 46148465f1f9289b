"""Fits the weights of an `odds` policy to past sessions."""

import math
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LinearRegression

from hotcold.home.policy import Policy
from hotcold.hot import salience
from hotcold.hot.replay import History, replay
from hotcold.hot.selection import Contender

_ROUNDS = 20
_FLOOR = 1e-4


def fit(histories: Sequence[History], start: Policy, slots: int) -> Policy:
    """Maximum likelihood for P(use) = odds / (1 + odds), with no weight below zero.

    The odds are linear in the weights, so reweighted least squares finds them. Each history
    counts equally, whatever its length.
    """
    examples = [np.array(rows) for h in histories if (rows := _examples(h, start, slots))]
    table = np.concatenate(examples)
    inputs, used = table[:, :-1], table[:, -1]
    balance = np.concatenate([np.full(len(e), 1 / max(1.0, e[:, -1].sum())) for e in examples])
    weights = np.array(list(start.weights.values()))
    for _ in range(_ROUNDS):
        odds = np.maximum(inputs @ weights, _FLOOR)
        target = odds + (used - odds / (1 + odds)) * (1 + odds) ** 2
        model = LinearRegression(fit_intercept=False, positive=True)
        model.fit(inputs, target, sample_weight=balance / (odds * (1 + odds) ** 2))
        weights = (weights + model.coef_) / 2  # Full steps overshoot on small ledgers.
    rounded = (float(f"{weight:.3g}") for weight in weights)
    return start._replace(weights=dict(zip(start.weights, rounded, strict=True)))


def _examples(history: History, policy: Policy, slots: int) -> list[list[float]]:
    """A row for each contender in each session: its signals, and then whether it was used."""
    rows = []

    def observe(number: int, contenders: Sequence[Contender], at: salience.Moment) -> None:
        for memory, usage, *_ in contenders:
            if usage.uses:
                values = salience.signals(policy, memory, usage, at)
                factor = math.prod(salience.factors(policy, usage, values).values())
                needed = memory.id in history.steps[number].needs
                rows.append([*(factor * values[name] for name in policy.weights), needed])

    replay(history, policy, slots, observe=observe)
    return rows
