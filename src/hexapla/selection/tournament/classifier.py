"""The pairwise classifier, and its settings.

A vector joins the features of two candidates, a learner says whether the first is better, and the scope says whether
one classifier serves all engines, or each engine or pair of engines has its own.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Bools, Floats, Ints
from hexapla.core.errors import InputError
from hexapla.learners.classifiers import LEARNERS, Classifier, Linear, fit_classifier
from hexapla.selection.features import FeatureSettings
from hexapla.selection.tournament.round_robin import Comparator


class Vector(NamedTuple):
    build: Callable[[Floats, Floats], Floats]
    labels: tuple[str, ...]  # a pattern for the names of each stretch of columns
    is_linear: bool = True

    def names(self, features: Sequence[str]) -> list[str]:
        return [label.format(feature) for label in self.labels for feature in features]


VECTORS = {
    "single": Vector(lambda a, b: a, ("a.{}",)),  # the paper's equation 4
    "joint": Vector(lambda a, b: np.hstack([a, b]), ("a.{}", "b.{}")),  # 5
    "binarised": Vector(lambda a, b: (a > b + 1e-9).astype(float), ("greater.{}",), is_linear=False),  # 6
    "difference": Vector(lambda a, b: a - b, ("difference.{}",)),
}


# Which classifier is asked whether engine a beats engine b. Engines are numbered from 1, and 0 is an unknown one.
# Classifier 0 is the global one, which also stands in where a local one had too little to learn from.
SCOPES: dict[str, Callable[[Ints, Ints], Ints]] = {
    "global": lambda a, b: np.zeros_like(a),
    "engine": lambda a, b: a,
    "pair": lambda a, b: np.where(a * b > 0, a * 2**20 + b, 0),
}


class TournamentSettings(Struct, frozen=True):
    cascade: tuple[str, ...] = ("human", "meteor", "corpus-meteor", "corpus-nist", "corpus-bleu")
    prefer: tuple[str, ...] = ()  # engines, best first, that settle pairs still tied; other ties are dropped
    vector: str = "joint"
    learner: str = "logistic"
    scope: str = "global"
    select: int | None = None  # keep only so many features, the most important
    report: bool = False  # log each feature's importance
    features: FeatureSettings = FeatureSettings()

    def __post_init__(self) -> None:
        for part, choices in ("vector", VECTORS), ("learner", LEARNERS), ("scope", SCOPES):
            if getattr(self, part) not in choices:
                raise InputError(f"There is no {part} '{getattr(self, part)}'; choose from {', '.join(choices)}")
        if self.select is not None and self.select < 1:
            raise InputError(f"Cannot select {self.select} features; select at least one")


_LOCAL_ROWS = 100  # the least that earns an engine or a pair its own classifier


class LabelledPairs(NamedTuple):
    """Labelled pairs of candidates."""

    first: Ints
    second: Ints
    first_wins: Bools
    weights: Floats

    def where(self, kept: Bools | Ints) -> "LabelledPairs":
        return LabelledPairs(self.first[kept], self.second[kept], self.first_wins[kept], self.weights[kept])

    def both_ways(self) -> "LabelledPairs":
        swapped = self.second, self.first, ~self.first_wins, self.weights
        return LabelledPairs(*(np.concatenate(halves) for halves in zip(self, swapped, strict=True)))

    def accuracy(self, comparator: Comparator) -> float:
        """The weighted share that the classifier calls right, a draw counting half."""
        right = np.sign(comparator(self.first, self.second)) * np.where(self.first_wins, 1, -1)
        return float((1 + right @ self.weights / max(self.weights.sum(), 1e-9)) / 2)


class PairwiseClassifier(Struct, frozen=True):
    vector: str
    scope: str
    keys: tuple[int, ...]  # as the scope numbers them
    classifiers: tuple[Classifier, ...]

    def __post_init__(self) -> None:
        if self.vector not in VECTORS or self.scope not in SCOPES or 0 not in self.keys:
            raise ValueError("the tournament's vector or scope is unknown")

    def comparator(self, x: Floats, engines: Ints) -> Comparator:
        """Each pair is put both ways round, so swapping two candidates flips the verdict exactly."""
        classifiers, vector = dict(zip(self.keys, self.classifiers, strict=True)), VECTORS[self.vector]
        if len(classifiers) == 1 and isinstance(line := classifiers[0], Linear) and vector.is_linear:
            # A linear verdict on a against b is a's verdict against a candidate of all zeros, less b's.
            blank = np.zeros_like(x)
            leads = (line.predict(vector.build(x, blank)) - line.predict(vector.build(blank, x))) / 2
            return lambda first, second: leads[first] - leads[second]

        def ask(first: Ints, second: Ints) -> Floats:
            keys, margins = SCOPES[self.scope](engines[first], engines[second]), np.empty(len(first))
            for key, rows in _groups(keys):
                vectors = vector.build(x[first[rows]], x[second[rows]])
                margins[rows] = classifiers.get(key, classifiers[0]).predict(vectors)
            return margins

        return lambda first, second: (ask(first, second) - ask(second, first)) / 2


def fit_pairwise_classifier(
    x: Floats, engines: Ints, pairs: LabelledPairs, settings: TournamentSettings
) -> PairwiseClassifier:
    def fit(own: LabelledPairs) -> Classifier:
        vectors = VECTORS[settings.vector].build(x[own.first], x[own.second])
        return fit_classifier(settings.learner, vectors, own.first_wins, own.weights)

    rows = pairs.both_ways()
    groups = _groups(SCOPES[settings.scope](engines[rows.first], engines[rows.second]))
    local = {key: fit(rows.where(own)) for key, own in groups if key and len(own) >= _LOCAL_ROWS}
    return PairwiseClassifier(settings.vector, settings.scope, (0, *local), (fit(rows), *local.values()))


def _groups(keys: Ints) -> list[tuple[int, Ints]]:
    """Each key, with the places that have it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))
