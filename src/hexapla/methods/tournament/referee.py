"""A vector, a learner and a scope, put together to call matches."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hexapla.base.arrays import Bools, Floats, Ints
from hexapla.learners.classifiers import Classifier, fit_classifier
from hexapla.learners.linear import Linear
from hexapla.methods.tournament.round_robin import Judge
from hexapla.methods.tournament.scopes import SCOPES
from hexapla.methods.tournament.settings import TournamentSettings
from hexapla.methods.tournament.vectors import VECTORS

_LOCAL_ROWS = 100  # the least that earns an engine or a pair its own classifier


class Pairs(NamedTuple):
    """Labelled pairs of candidates."""

    first: Ints
    second: Ints
    first_wins: Bools
    weights: Floats

    def where(self, kept: Bools | Ints) -> "Pairs":
        return Pairs(self.first[kept], self.second[kept], self.first_wins[kept], self.weights[kept])

    def both_ways(self) -> "Pairs":
        swapped = self.second, self.first, ~self.first_wins, self.weights
        return Pairs(*(np.concatenate(halves) for halves in zip(self, swapped, strict=True)))

    def accuracy(self, judge: Judge) -> float:
        """The weighted share that the judge calls right, a draw counting half."""
        right = np.sign(judge(self.first, self.second)) * np.where(self.first_wins, 1, -1)
        return float((1 + right @ self.weights / max(self.weights.sum(), 1e-9)) / 2)


class Referee(Struct, frozen=True):
    vector: str
    scope: str
    keys: tuple[int, ...]  # as the scope numbers them
    classifiers: tuple[Classifier, ...]

    def __post_init__(self) -> None:
        if self.vector not in VECTORS or self.scope not in SCOPES or 0 not in self.keys:
            raise ValueError("the tournament's vector or scope is unknown")

    def judge(self, x: Floats, engines: Ints) -> Judge:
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


def fit_referee(x: Floats, engines: Ints, pairs: Pairs, settings: TournamentSettings) -> Referee:
    def fit(own: Pairs) -> Classifier:
        vectors = VECTORS[settings.vector].build(x[own.first], x[own.second])
        return fit_classifier(settings.learner, vectors, own.first_wins, own.weights)

    rows = pairs.both_ways()
    groups = _groups(SCOPES[settings.scope](engines[rows.first], engines[rows.second]))
    local = {key: fit(rows.where(own)) for key, own in groups if key and len(own) >= _LOCAL_ROWS}
    return Referee(settings.vector, settings.scope, (0, *local), (fit(rows), *local.values()))


def _groups(keys: Ints) -> list[tuple[int, Ints]]:
    """Each key, with the places that have it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))
