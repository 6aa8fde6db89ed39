"""What the training segments showed, retrieved with most weight from those whose source is like the one to translate.

The best engine and the references' wording both change with the domain. So, as in nearest-neighbour translation
(Khandelwal et al., 2021), the model keeps a datastore. It gives each n-gram's residuals against its votes, and each
engine's quality prior for this source, by kernel ridge regression.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hexapla.core.arrays import Bools, Bytes, Floats, Floats32, Ints, Ints32, Keys
from hexapla.core.kernels import kernel
from hexapla.core.segment import Segment
from hexapla.selection.consensus.index import NeighbourIndex, Postings, build_index
from hexapla.selection.consensus.votes import NgramLevel, Votes
from hexapla.text.batch import Batch


class NgramStatistics(NamedTuple):
    """For each n-gram. A residual is 1 or 0, as the reference had it, less the probability that its votes gave it."""

    residual: Floats32
    variance: Floats32
    hits: Floats32
    near_residual: Floats32  # the same three, weighted by similarity
    near_variance: Floats32
    near_hits: Floats32


class Retrieved(NamedTuple):
    priors: Floats  # of each candidate's engine, in standard deviations of a gain
    statistics: list[NgramStatistics]  # for each level


class Datastore(Struct, frozen=True, rename={"weights": "strengths", "priors": "form"}):
    weights: Floats32  # for each training segment, from 1 when fresh to 0 when hidden
    neighbours: NeighbourIndex
    ngrams: tuple[Postings, ...]  # for each level, with the first three fields of `NgramStatistics`
    priors: Floats32  # [segment, voter]: the coefficients of each engine's quality prior

    def __post_init__(self) -> None:
        if not len(self.neighbours.lengths) == len(self.weights) == len(self.priors):
            raise ValueError("the datastore's arrays do not fit together")
        for postings in self.ngrams:
            postings.check(len(self.weights), 3)

    def retrieve(self, batch: Batch, levels: list[NgramLevel], votes: Votes) -> Retrieved:
        sources = [segment.source for segment in batch.segments]
        cosines = self.neighbours.cosines(sources)
        priors = np.zeros((len(sources), self.priors.shape[1]), np.float32)
        _multiply(source_kernel(cosines, self.neighbours.sizes(sources), self.neighbours.sizes()), self.priors, priors)
        similarity = self.neighbours.similarity(cosines) * self.weights
        return Retrieved(
            np.where(votes.voters >= 0, priors[batch.segment_of, votes.voters], 0).astype(np.float64),
            [self._statistics(known, level, similarity) for known, level in zip(self.ngrams, levels, strict=True)],
        )

    def _statistics(self, known: Postings, level: NgramLevel, similarity: Floats32) -> NgramStatistics:
        spans = known.find(level.table.keys)
        return NgramStatistics(
            *_sum_statistics(spans, level.segments, known.segments, known.values, self.weights, similarity)
        )


@kernel
def _multiply(similarity: Floats32, records: Floats32, sums: Floats32) -> None:
    """A matrix product whose rows do not depend on each other, down to the last bit."""
    for source in range(len(similarity)):
        own = sums[source]
        for segment in range(len(records)):
            near, record = similarity[source, segment], records[segment]
            for column in range(len(own)):
                own[column] += near * record[column]


@kernel
def _sum_statistics(
    spans: Ints32,
    owners: Ints,
    segments: NDArray[np.uint16],
    outcomes: Floats32,
    weights: Floats32,
    similarity: Floats32,
) -> Floats32:
    sums = np.empty((6, len(spans)), np.float32)
    for row in range(len(spans)):
        residual = variance = hits = near_residual = near_variance = near_hits = np.float32(0)
        own = similarity[owners[row]]
        for entry in range(np.uint32(spans[row, 0]), np.uint32(spans[row, 1])):
            weight, near = weights[segments[entry]], own[segments[entry]]
            residual += weight * outcomes[entry, 0]
            variance += weight * outcomes[entry, 1]
            hits += weight * outcomes[entry, 2]
            near_residual += near * outcomes[entry, 0]
            near_variance += near * outcomes[entry, 1]
            near_hits += near * outcomes[entry, 2]
        sums[0, row], sums[1, row], sums[2, row] = residual, variance, hits
        sums[3, row], sums[4, row], sums[5, row] = near_residual, near_variance, near_hits
    return sums


MOST_ENTRIES = 200  # for one n-gram
_VOTE_STEPS, _CELLS = 12, 100


class NgramOutcomes(NamedTuple):
    """The rows of one level that a candidate or a reference has."""

    keys: Keys
    segments: Ints32
    cells: Bytes  # the same for rows of like order and votes
    voted: Bools
    hits: Bools


def distinct_pairs(segments: Sequence[Segment]) -> list[int]:
    """The places of the segments that have references, a repeated pair only once."""
    return sorted(
        {(s.source, s.references): at for at, s in reversed(list(enumerate(segments))) if s.references}.values()
    )


def ngram_outcomes(batch: Batch, level: NgramLevel, first: int = 0) -> NgramOutcomes:
    """The batch has references, and its segments are numbered from `first`."""
    voted, hits = level.uniform > 0, level.hits(batch)
    steps = np.rint((level.weighted + level.uniform) * (_VOTE_STEPS - 2) / 2).astype(np.int64) + voted
    cells = (level.orders * _VOTE_STEPS + steps) * 2 + (level.table.repeats > 0)
    columns = level.table.keys, (level.segments + first).astype(np.int32), cells.astype(np.uint8), voted, hits
    return NgramOutcomes(*(column[voted | hits] for column in columns))  # type: ignore[arg-type]


def index_outcomes(parts: Sequence[NgramOutcomes]) -> Postings:
    """The probability of a match is its rate in the row's cell, scaled to how literal the segment's reference is."""
    keys, segments, cells, voted, hits = map(np.concatenate, zip(*parts, strict=True))
    rates = (np.bincount(cells, hits & voted, _CELLS) / (np.bincount(cells, None, _CELLS) + 1))[cells]
    literalness = (np.bincount(segments, hits & voted) + 5) / (np.bincount(segments, rates) + 5)
    probabilities = np.minimum(rates * literalness[segments], 0.98).astype(np.float32)
    values = np.column_stack([(hits - probabilities) * voted, probabilities * (1 - probabilities), hits])
    return build_index(keys, segments, values, MOST_ENTRIES)


_PENALTY = 3.0  # for a segment of the usual length; a longer one tells more
_LENGTH = 0.1  # the weight of like length, beside like wording


def source_kernel(cosines: Floats32, sizes: Floats, known_sizes: Floats) -> Floats32:
    """The regression's kernel, [source, training segment]. Sizes are relative to the usual one in training."""
    kernel = np.outer(np.float32(_LENGTH) * np.log(sizes, dtype=np.float32), np.log(known_sizes, dtype=np.float32))
    return np.add(kernel, cosines, out=kernel)


class EnginePriorRegression:
    """How much better than usual each engine does on similar sources. Gains are [segment, voter], or NaN if absent."""

    def __init__(self, cosines: Floats32, sizes: Floats, gains: Floats, segment_weights: Floats) -> None:
        present, weights = np.isfinite(gains), (sizes * segment_weights)[:, None]
        level = np.nansum(gains, axis=1, keepdims=True) / np.maximum(present.sum(1, keepdims=True), 1)
        rates = np.nan_to_num(gains - level) / sizes[:, None]
        rates -= present * (rates * weights).sum(0) / np.maximum((present * weights).sum(0), 1e-9)
        rates /= np.sqrt((rates**2 * weights).sum() / max((present * weights).sum(), 1e-9)) + 1e-9
        kernel = source_kernel(cosines, sizes, sizes)
        kernel[np.diag_indices(len(sizes))] += _PENALTY / np.maximum(weights[:, 0], 1e-6)
        self._inverse = _inverted(kernel)
        self.coefficients: Floats32 = self._inverse @ rates.astype(np.float32)

    def without(self, hidden: Bools) -> Floats32:
        """The coefficients had these segments been left out, with no need to fit again."""
        columns = self._inverse[:, hidden]
        return np.asarray(self.coefficients - columns @ np.linalg.solve(columns[hidden], self.coefficients[hidden]))


def _inverted(matrix: Floats32) -> Floats32:
    """In place. NumPy would make three copies as doubles, which was the peak of training's memory."""
    from scipy.linalg import lapack

    factors, pivots, _ = lapack.sgetrf(matrix.T, overwrite_a=True)
    return np.asarray(lapack.sgetri(factors, pivots, lwork=64 * len(matrix), overwrite_lu=True)[0].T)
