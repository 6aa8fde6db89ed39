"""One two-class learner for each engine, which tells whether that engine will be among the best.

Felipe Sánchez-Martínez (2011), "Choosing the best machine translation system to translate a sentence by using only
source-language information". The paper's learner is maximum entropy, that is, logistic regression.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Bools, Floats, Ints
from hexapla.learners.classifiers import Classifier, fit_classifier

_LEVELS = 4  # into which a feature is cut for the chi-squared test
_TIE = 1e-9
_STRENGTH = {"logistic": 0.2, "svm": 0.2}  # few features, so less than the learners' usual


class EngineClassifiers(Struct, frozen=True):
    """An engine's features are the source's and, last, its own advantage as the wording predicts it."""

    columns: Ints  # [engine, rank]: the features that each reads, most telling first
    classifiers: tuple[Classifier, ...]

    def predict(self, features: Floats, wording: Floats) -> Floats:
        """[source, engine]: margins, which for maximum entropy are the log-odds of being among the best."""
        return np.column_stack(
            [
                classifier.predict(_features_of(engine, features, wording)[:, self.columns[engine]])
                for engine, classifier in enumerate(self.classifiers)
            ]
        )


def among_best(quality: Floats) -> Bools:
    """[segment, engine], ties included. An engine that is missing, as NaN, is not among them."""
    best: Bools = quality >= np.nan_to_num(quality, nan=-np.inf).max(1, keepdims=True) - _TIE
    return best


def chi_squared(features: Floats, labels: Bools) -> Floats:
    """For each feature, Pearson's statistic of the table of its quantile against the label."""
    statistics = np.zeros(features.shape[1])
    share = labels.mean() if len(labels) else 0
    if 0 < share < 1:
        cuts = np.quantile(features, np.arange(1, _LEVELS) / _LEVELS, axis=0)
        levels = (features > cuts[:, None]).sum(0)
        for level in range(_LEVELS):
            totals, positives = (levels == level).sum(0), (levels[labels] == level).sum(0)
            statistics += (positives - share * totals) ** 2 / (np.maximum(totals, 1) * share * (1 - share))
    return statistics


def fit_classifiers(
    learner: str, features: Floats, wording: Floats, quality: Floats, gains: Floats, folds: Ints
) -> tuple[EngineClassifiers, Floats]:
    """The classifiers with the number of features that gains most on held-out folds, and their margins there.

    `quality` [segment, engine] says who is among the best, and `gains`, which has no NaN, what a choice is worth.
    """
    width = features.shape[1] + 1
    counts = [*(3**power for power in range(width) if 3**power < width), width]
    held_out = np.zeros((len(counts), *quality.shape))
    for fold in np.unique(folds):
        rest, own = folds != fold, folds == fold
        for at, fitted in enumerate(_fit(learner, features[rest], wording[rest], quality[rest], counts)):
            held_out[at, own] = fitted.predict(features[own], wording[own])
    best = int(np.argmax([gains[np.arange(len(gains)), margins.argmax(1)].sum() for margins in held_out]))
    return _fit(learner, features, wording, quality, [counts[best]])[0], held_out[best]


def _fit(
    learner: str, features: Floats, wording: Floats, quality: Floats, counts: Sequence[int]
) -> list[EngineClassifiers]:
    labels, strength = among_best(quality), _STRENGTH.get(learner, 1.0)
    rankings, fitted = [], []
    for engine, known in enumerate(~np.isnan(quality).T):
        x, y = _features_of(engine, features, wording)[known], labels[known, engine]
        ranking = np.argsort(-chi_squared(x, y), kind="stable")
        rankings.append(ranking)
        fitted.append([fit_classifier(learner, x[:, ranking[:count]], y, strength=strength) for count in counts])
    return [
        EngineClassifiers(np.array(rankings)[:, :count], tuple(own[at] for own in fitted))
        for at, count in enumerate(counts)
    ]


def _features_of(engine: int, features: Floats, wording: Floats) -> Floats:
    return np.column_stack([features, wording[:, engine]])
