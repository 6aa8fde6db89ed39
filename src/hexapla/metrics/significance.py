"""Intervals and paired tests by resampling segments (Koehn, 2004)."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hexapla.core.arrays import Floats
from hexapla.core.errors import InputError
from hexapla.metrics.base import ratio

RESAMPLES = 1000
SEED = 12345
_BLOCK_CELLS = 2**21  # draws held at a time
_TIE = 1e-9  # scores this close differ by rounding alone


class Difference(NamedTuple):
    """One system's score less another's, with its 95% interval and two-sided p-value."""

    value: float
    low: float
    high: float
    p: float


class Bootstrap:
    """Systems scored on the same resamples of their segments, so that any two can be compared.

    `statistics[s]` is system s's [segment, number] array, and `score` is a metric's formula or `mean_score`.
    """

    def __init__(
        self,
        score: Callable[[Floats], Floats],
        statistics: Sequence[Floats] | Floats,
        resamples: int = RESAMPLES,
        seed: int = SEED,
    ) -> None:
        self._statistics = np.stack(list(statistics), axis=1, dtype=np.float64)  # [segment, system, number]
        segments, systems, width = self._statistics.shape
        if not segments or resamples < 1:
            raise InputError("Resampling needs at least one segment and one resample")
        flat = self._statistics.reshape(segments, -1)
        sums = np.concatenate([counts @ flat for counts in _draws(segments, resamples, seed)])
        self.scores = score(self._statistics.sum(0))  # [system]
        self.samples = score(sums.reshape(resamples, systems, width)).T  # [system, resample]

    def interval(self, system: int) -> tuple[float, float]:
        """The middle 95% of a system's resampled scores."""
        return _middle(self.samples[system])

    def difference(self, system: int, baseline: int) -> Difference:
        """p is the share of resamples that stray from the observed difference by at least its size, ties included."""
        observed = float(self.scores[system] - self.scores[baseline])
        resampled = self.samples[system] - self.samples[baseline]
        extreme = int(np.count_nonzero(abs(resampled - observed) >= abs(observed) - _TIE))
        # A handful of segments resample too alike. No exact test on k differing segments gets below 2 / 2**k.
        differing = int((self._statistics[:, system] != self._statistics[:, baseline]).any(-1).sum())
        p = max((extreme + 1) / (len(resampled) + 1), min(1.0, 2 * 0.5**differing))
        return Difference(observed, *_middle(resampled), p)


def mean_score(statistics: Floats) -> Floats:
    """The formula for a plain mean, such as of human scores, from rows of (value, 1), or (0, 0) where there is none."""
    return ratio(statistics[..., 0], statistics[..., 1])


def _draws(segments: int, resamples: int, seed: int) -> Iterator[Floats]:
    """Blocks of [resample, segment]: how often each segment was drawn."""
    random = np.random.default_rng(seed)
    step = max(1, _BLOCK_CELLS // segments)
    for first in range(0, resamples, step):
        drawn = random.integers(segments, size=(min(step, resamples - first), segments))
        yield np.array([np.bincount(row, minlength=segments) for row in drawn], np.float64)


def _middle(samples: Floats) -> tuple[float, float]:
    ordered, tail = np.sort(samples), len(samples) // 40
    return float(ordered[tail]), float(ordered[-1 - tail])
