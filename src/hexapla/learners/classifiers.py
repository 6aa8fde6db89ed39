"""Two-class learners: logistic regression, linear and Gaussian SVMs (libSVM: Chang and Lin, 2011), and boosted trees.

What they return is plain arrays, which predict without the library that trained them.
"""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Bools, Floats, Floats32
from hexapla.learners.trees import Trees, fit_trees

_NEWTON_STEPS = 50


class Linear(Struct, frozen=True, tag=True):
    weights: Floats
    bias: float

    def predict(self, x: Floats) -> Floats:
        # Not BLAS, whose rounding depends on a row's place in the batch: equal rows must get equal margins.
        margins: Floats = np.einsum("ij,j->i", np.ascontiguousarray(x), self.weights) + self.bias
        return margins


def fit_logistic(x: Floats, y: Bools, weights: Floats, strength: float) -> Linear:
    """By Newton's method. Routing makes thousands of small fits, where scikit-learn's set-up would be most of each."""
    scaled, centre, scale = standardised(x)
    design = np.column_stack([scaled, np.ones(len(x))])
    penalty = np.append(np.full(x.shape[1], 100 * strength), 1e-9)
    terms = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        probabilities = (1 + np.tanh(design @ terms / 2)) / 2
        gradient = (weights * (probabilities - y)) @ design + penalty * terms
        curvature = (design.T * (weights * probabilities * (1 - probabilities))) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature, gradient)
        terms -= step / max(1, np.abs(step).max())  # a long step could overshoot
        if np.abs(step).max() < 1e-3:  # the next would be about its square
            break
    return _unscaled(terms[:-1], terms[-1], centre, scale)


def fit_linear_svm(x: Floats, y: Bools, weights: Floats, strength: float) -> Linear:
    from sklearn.svm import LinearSVC

    scaled, centre, scale = standardised(x)
    fitted = LinearSVC(C=0.002 / strength, dual=False).fit(scaled, y, sample_weight=weights)
    return _unscaled(fitted.coef_[0], fitted.intercept_[0], centre, scale)


def standardised(x: Floats) -> tuple[Floats, Floats, Floats]:
    """x with columns of mean 0 and deviation 1; the means; and the factors, 0 for a constant column."""
    centre, spread = x.mean(axis=0), x.std(axis=0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
    return (x - centre) * scale, centre, scale


def _unscaled(terms: Floats, bias: float, centre: Floats, scale: Floats) -> Linear:
    slopes = terms * scale
    return Linear(slopes, float(bias - slopes @ centre))


RBF_SAMPLE = 2_000  # rows: training grows with their square, and prediction with their number
_BLOCK = 256


class Rbf(Struct, frozen=True, tag=True):
    centre: Floats
    scale: Floats  # with the kernel's width in it
    support: Floats32  # [vector, feature], scaled
    weights: Floats
    bias: float

    def predict(self, x: Floats) -> Floats:
        support = self.support.astype(np.float64)
        norms, margins = np.square(support).sum(axis=1), np.empty(len(x))
        for first in range(0, len(x), _BLOCK):
            rows = (x[first : first + _BLOCK] - self.centre) * self.scale
            closeness = rows @ (2 * support.T)
            closeness -= norms
            closeness -= np.square(rows).sum(axis=1)[:, None]
            margins[first : first + _BLOCK] = np.exp(closeness, out=closeness) @ self.weights
        return np.round(margins + self.bias, 9)  # BLAS's last digits depend on the batch


def fit_rbf(x: Floats, y: Bools, weights: Floats, strength: float) -> Rbf:
    from sklearn.svm import SVC

    shuffled = np.random.default_rng(0).permutation(len(x))
    share = min(RBF_SAMPLE / len(x), 1)
    kept = np.concatenate(
        [rows[: max(int(share * len(rows)), 1)] for rows in (shuffled[y[shuffled] == c] for c in (0, 1))]
    )
    scaled, centre, scale = standardised(x[kept])
    width = np.sqrt(0.25 / x.shape[1])
    svm = SVC(C=1 / strength, gamma=1.0).fit(scaled * width, y[kept], sample_weight=weights[kept])
    support = svm.support_vectors_.astype(np.float32)
    return Rbf(centre, scale * width, support, svm.dual_coef_[0].copy(), float(svm.intercept_[0]))


class Boosted(Struct, frozen=True, tag=True):
    trees: Trees

    def predict(self, x: Floats) -> Floats:
        return self.trees.predict(x)


Classifier = Linear | Rbf | Boosted


def _fit_boosted(x: Floats, y: Bools, weights: Floats, strength: float) -> Boosted:
    smallest_leaf = max(round(strength * len(x) / 100), 5)
    return Boosted(fit_trees(x, y, weights, trees=60, leaves=8, rate=0.1, smallest_leaf=smallest_leaf))


LEARNERS: dict[str, Callable[[Floats, Bools, Floats, float], Classifier]] = {
    "logistic": fit_logistic,
    "svm": fit_linear_svm,
    "rbf": fit_rbf,
    "trees": _fit_boosted,
}


def fit_classifier(learner: str, x: Floats, y: Bools, weights: Floats | None = None, strength: float = 1) -> Classifier:
    """`predict` gives a margin for each row, above 0 for True. A higher `strength` regularises more."""
    if y.all() or not y.any():  # one class or none: nothing to tell apart
        return Linear(np.zeros(x.shape[1]), float(y.any()) - float(not y.all()))
    weights = np.ones(len(y)) if weights is None else weights / weights.mean()
    return LEARNERS[learner](np.asarray(x, np.float64), y, weights, strength)
