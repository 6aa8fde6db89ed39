"""Judges' scores, brought to one scale and shared among similar candidates."""

from collections.abc import Mapping, Sequence
from math import isfinite
from types import MappingProxyType

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hexapla.core.arrays import Floats
from hexapla.core.segment import Segment
from hexapla.estimation.weights import shipped_weights
from hexapla.text.batch import Batch
from hexapla.text.ngrams import overlaps_of

USUAL_WEIGHT = 0.5  # standard deviations of a rating, for each one of a judge's standard score
FEWEST_SCORES = 20  # below this, a scale orders one segment's candidates but does not say how good they are
_QUANTILES = 200
_BANDWIDTH = 0.12  # the loss of similarity over which a score's influence falls by a factor of e
_SHRINKAGE = 0.1


class JudgeScale(Struct, frozen=True):
    """A score counts by its rank among the judge's others, so no judge's units or long tail matter."""

    scores: Floats  # distinct and rising
    ranks: Floats  # of each, with mean 0 and deviation 1
    count: int  # of the scores that showed it
    weight: float = USUAL_WEIGHT

    @classmethod
    def of(cls, scores: Sequence[float] | Floats) -> "JudgeScale":
        ordered = np.sort(np.asarray(scores, np.float64))
        knots = np.unique(np.append(ordered[:: 1 + len(ordered) // _QUANTILES], ordered[-1]))
        places = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
        return cls(knots, (places / len(ordered) - 1) * np.sqrt(3), len(ordered) * (len(knots) > 1))

    def standard(self, scores: Floats) -> Floats:
        return np.where(np.isfinite(scores), np.interp(scores, self.scores, self.ranks), np.nan)


Scales = Mapping[str, JudgeScale]  # by judge
NO_SCALES: Scales = MappingProxyType({})


def shipped_scale(name: str, judges: int = 1) -> JudgeScale:
    """Of one among so many judges, who share the weight of one."""
    return replace(JudgeScale.of(shipped_weights().scales[name]), weight=USUAL_WEIGHT / judges)


def scores_of(segments: Sequence[Segment], judge: str) -> Floats:
    """One for each candidate, or NaN."""
    rows = ((segment.scores or {}).get(judge) or [np.nan] * len(segment.texts) for segment in segments)
    return np.array([score for row in rows for score in row], np.float64)


def compares(segment: Segment) -> bool:
    """Whether some judge told its candidates apart, as it must to teach anything about them."""
    return any(len(set(filter(isfinite, row))) > 1 for row in (segment.scores or {}).values())


def judges_in(segments: Sequence[Segment]) -> list[str]:
    names = sorted({name for segment in segments for name in segment.scores or ()})
    return [name for name in names if np.isfinite(scores_of(segments, name)).any()]


def standard_scores(segments: Sequence[Segment], scales: Scales) -> Floats:
    """Each candidate's mean over the judges that scored it, or NaN. One that ratings trust little is drawn to 0."""
    sums, counts = np.zeros((2, sum(len(segment.texts) for segment in segments)))
    for name, scale in sorted(scales.items()):
        standard = scale.standard(scores_of(segments, name))
        sums += np.nan_to_num(standard) * scale.weight
        counts += np.isfinite(standard) * (scale.weight != 0) * max(abs(scale.weight), USUAL_WEIGHT / len(scales))
    return _means(sums, counts)


def by_text(batch: Batch, values: Floats) -> Floats:
    """For each text, the mean over the candidates that read so and have a value, or NaN."""
    return _means(batch.per_text(np.nan_to_num(values)), batch.per_text(1.0 * np.isfinite(values)))


def _means(sums: Floats, counts: Floats) -> Floats:
    """Rounded, so that the order of the engines cannot reach them."""
    return np.asarray(np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0).round(9))


class Similarity:
    """Of every two texts of a segment. A judge's noise differs between near twins, and their quality hardly does."""

    def __init__(self, batch: Batch) -> None:
        table = batch.trigram_table
        self._batch, sizes = batch, table.totals().sum(1)
        self.first, self.second, shared, _ = overlaps_of(table, batch.group_bounds, np.ones(table.totals().shape))
        self.dice = (2 * shared + 1e-9) / (sizes[self.first] + sizes[self.second] + 1e-9)

    def leads(self, standard: Floats) -> Floats:
        """How far a judge puts each candidate ahead of those that it scored, as a mean over the similar ones."""
        batch, scores = self._batch, by_text(self._batch, standard)
        known, groups = np.isfinite(scores), batch.group_of
        means = np.bincount(groups, np.nan_to_num(scores)) / np.maximum(np.bincount(groups, known), 1)
        leads, weights = (
            np.nan_to_num(scores - means[groups]),
            np.exp((self.dice - 1) / _BANDWIDTH) * known[self.second],
        )
        sums, totals = (np.bincount(self.first, x) for x in (weights * leads[self.second], weights))
        return np.asarray(sums / (totals + _SHRINKAGE))[batch.text_of]
