"""How the features of two candidates, [pair, feature] each, become the vector that asks whether the first is better."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hexapla.base.arrays import Floats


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
