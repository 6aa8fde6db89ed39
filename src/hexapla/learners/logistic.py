"""Logistic regression with a Gaussian prior on each weight. scikit-learn's has one penalty, centred on zero."""

import numpy as np

from hexapla.core.arrays import Floats

_STEPS = 30


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def fit_logistic(x: Floats, y: Floats, means: Floats, precisions: Floats, counts: Floats | float = 1) -> Floats:
    """The most probable weights, by Newton's method with bounded steps. `y` may hold shares."""
    weights = means.astype(np.float64)
    for _ in range(_STEPS):
        p = sigmoid(x @ weights)
        gradient = x.T @ (counts * (p - y)) + precisions * (weights - means)
        step = np.linalg.solve((x.T * (counts * p * (1 - p))) @ x + np.diag(precisions), gradient)
        weights -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-7:
            break
    return weights
