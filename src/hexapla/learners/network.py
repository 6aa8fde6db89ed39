"""A network with one hidden layer: trained by scikit-learn, kept as arrays, and run without it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Bools, Floats, Floats32
from hexapla.core.kernels import kernel

UNITS = 16
_ROWS_SEEN, _MOST_PASSES = 1_500_000, 30  # with fewer, the result depends more on the seed
_BLOCK = 256  # rows that go through the network together, within the fastest cache
_BATCH_SIZES = (512, 1024, 2048, 4096, 8192)  # ever larger ones settle the weights, as a falling rate would


class Network(Struct, frozen=True):
    weights: Floats32  # [unit, feature]
    biases: Floats32
    outputs: Floats32  # each unit's weight in the log-odds
    offset: float

    def __post_init__(self) -> None:
        if not self.weights.shape[:-1] == self.biases.shape == self.outputs.shape or len(self.biases) % 2:
            raise ValueError("the network's layers do not fit together")

    def probabilities(self, columns: Floats32) -> Floats:
        """For each row of `columns` [feature, row]. Unlike a matrix product, a row's result ignores its place."""
        if len(columns) != self.weights.shape[1]:
            raise ValueError("the network was trained on other features than these")
        odds = np.full(columns.shape[1], self.offset, np.float32)
        _forward(columns, self.weights, self.biases, self.outputs, odds)
        return np.asarray(0.5 + 0.5 * np.tanh(0.5 * odds), np.float64)


def fit_network(rows: Floats32, labels: Bools, seed: int) -> Network:
    """Train on `rows` [row, feature], which it overwrites."""
    from sklearn.neural_network import MLPClassifier

    if not len(labels):
        no_units = np.zeros(0, np.float32)
        return Network(np.zeros((0, rows.shape[1]), np.float32), no_units, no_units, 0.0)
    sample = rows[:: max(1, len(labels) // 20_000)]
    centre, spread = sample.mean(0), sample.std(0) + np.float32(0.01)
    rows -= centre
    rows /= spread
    learner = MLPClassifier((UNITS,), learning_rate_init=0.01, shuffle=False, random_state=seed)
    step = min(_ROWS_SEEN, _MOST_PASSES * len(labels)) // len(_BATCH_SIZES)
    order = np.random.default_rng(seed).permutation(len(labels))
    for stage, size in enumerate(_BATCH_SIZES):
        drawn = order[(stage * step + np.arange(max(step, 10 * size))) % len(order)]
        learner.set_params(batch_size=size, alpha=3e-4 * size)
        learner.partial_fit(rows.take(drawn, 0), labels[drawn], classes=[False, True])
    weights = np.ascontiguousarray(learner.coefs_[0].T / spread)
    biases = learner.intercepts_[0] - weights @ centre
    return Network(weights, biases, learner.coefs_[1][:, 0].copy(), float(learner.intercepts_[1][0]))


def averaged(networks: Sequence[Network]) -> Network:
    """One wide network whose log-odds are the mean of theirs."""
    return Network(
        np.concatenate([network.weights for network in networks]),
        np.concatenate([network.biases for network in networks]),
        np.concatenate([network.outputs for network in networks]) / len(networks),
        sum(network.offset for network in networks) / len(networks),
    )


@kernel
def _forward(columns: Floats32, weights: Floats32, biases: Floats32, outputs: Floats32, odds: Floats32) -> None:
    """Two units and four features a pass, since loading and storing take longer than the arithmetic."""
    one, two = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for first in range(0, len(odds), _BLOCK):
        block = odds[first : first + _BLOCK]
        for unit in range(0, len(weights), 2):
            one[:], two[:] = biases[unit], biases[unit + 1]
            for at in range(0, len(columns), 4):
                x0, u0, v0 = _term(columns, weights, first, unit, at)
                x1, u1, v1 = _term(columns, weights, first, unit, at + 1)
                x2, u2, v2 = _term(columns, weights, first, unit, at + 2)
                x3, u3, v3 = _term(columns, weights, first, unit, at + 3)
                for row in range(len(block)):
                    a, b, c, d = x0[row], x1[row], x2[row], x3[row]
                    one[row] = one[row] + u0 * a + u1 * b + u2 * c + u3 * d
                    two[row] = two[row] + v0 * a + v1 * b + v2 * c + v3 * d
            u, v, zero = outputs[unit], outputs[unit + 1], np.float32(0)
            for row in range(len(block)):
                block[row] = block[row] + u * max(one[row], zero) + v * max(two[row], zero)


@kernel
def _term(columns: Floats32, weights: Floats32, first: int, unit: int, at: int) -> tuple[Floats32, Any, Any]:
    """A feature's values from a row on, and its weights in two units: zeros past the last feature."""
    present, at = np.float32(at < len(columns)), min(at, len(columns) - 1)
    return columns[at, first:], present * weights[unit, at], present * weights[unit + 1, at]
