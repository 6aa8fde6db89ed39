"""The small linear models that ship in the package. `benchmarks/fit_weights.py` fits them, and writes the file."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Floats

FILE = Path(__file__).with_name("weights.json")


class WeightedSum(Struct, frozen=True):
    weights: dict[str, float]  # by feature
    bias: float = 0

    def __call__(self, features: Mapping[str, np.ndarray]) -> Floats:
        """Term by term: unlike a matrix product, a row's result ignores its place."""
        return np.asarray(sum((weight * features[name] for name, weight in self.weights.items()), self.bias), float)


class Regressions(Struct, frozen=True):
    """The log-odds of one outcome, by what is known of a text."""

    peers: WeightedSum  # other candidates
    both: WeightedSum
    judge: WeightedSum  # a judge's score, and no other candidate


class ShippedModels(Struct, frozen=True):
    credit: str
    words: WeightedSum
    risk: Regressions
    quality: Regressions
    prior: WeightedSum  # ranks a segment's candidates
    spreads: dict[str, float]  # how far each of its features usually differs among them
    scales: dict[str, tuple[float, ...]]  # quantiles of the scores of each usual kind of judge


@cache
def shipped_weights() -> ShippedModels:
    return msgspec.json.decode(FILE.read_bytes(), type=ShippedModels)
