"""The engines' votes for each n-gram, of words and of characters.

Weights are fitted by non-negative least squares, so that the weighted n-grams of the engines present best predict a
reference's. Copies of an engine share one vote. Character n-grams give credit for a stem whose ending differs.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from hexapla.core.arrays import Bools, Floats, Ints
from hexapla.core.kernels import kernel
from hexapla.core.segment import Segment
from hexapla.text.batch import Batch
from hexapla.text.ngrams import NgramTable

EngineNames = tuple[str | None, ...]
_FLOOR = 0.02  # of the votes, shared by all: an engine that adds nothing to the others can still break their tie


class Votes(NamedTuple):
    """One value for each candidate. Both kinds of weight add up to 1 within a segment."""

    weighted: Floats  # the weights that best predict a reference
    uniform: Floats  # one vote for each engine, shared with its copies
    voters: Ints  # places in `Voters.names`, or -1 for an unknown engine


class Voters(Struct, frozen=True, dict=True, eq=False):
    """Sums over the training segments, so that batches can be weighted and added. The reference is the last voter.

    With `priors`, the sums may be empty: no two voters were compared, and none counts as a copy.
    """

    names: tuple[str, ...]
    shared: Floats  # [voter, voter]: how many word n-grams both had
    exposure: Floats  # [voter, voter]: how many n-grams a text had, where both were present
    priors: Floats | None = None  # each voter's weight where there are no references

    def __post_init__(self) -> None:
        size = 0 if self.priors is not None and not self.shared.size else len(self.names) + 1
        if not self.shared.shape == self.exposure.shape == (size, size):
            raise ValueError("the engines' counts do not fit their names")

    def plus(self, other: "Voters", times: float = 1) -> "Voters":
        """For counts of the same names."""
        sums = np.array([self.shared, self.exposure]) + times * np.array([other.shared, other.exposure])
        return Voters(self.names, *np.where(sums > 1e-6, sums, 0))

    def votes(self, batch: Batch, *, trust_unknown: bool = False) -> Votes:
        """An empty candidate has no vote. An unknown engine may be a known one's copy, and so has one only for a text
        that no known engine wrote, unless it is trusted or none is known.
        """
        by_segment = [self._for_engines(segment.engines, _non_empty(segment.texts)) for segment in batch.segments]
        weighted, uniform, voters = np.concatenate([np.zeros((3, 0)), *by_segment], axis=1)
        unknown = (voters < 0) & (uniform > 0)
        if self.names and not trust_unknown and unknown.any():
            is_new = batch.per_text(1.0 * (voters >= 0)) == 0
            share = np.where(unknown, (is_new / np.maximum(batch.per_text(1.0 * unknown), 1))[batch.text_of], 1)
            weighted, uniform = weighted * share, uniform * share
        return Votes(_shares(batch, weighted), _shares(batch, uniform), voters.astype(np.int64))

    @cached_property
    def _for_engines(self) -> Callable[..., Floats]:
        return lru_cache(4096)(self._weigh)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names) if not self.exposure.size or self.exposure[at, at] > 0}

    def _weigh(self, engines: EngineNames, filled: tuple[bool, ...] | None) -> Floats:
        """The fields of `Votes` for one set of engines, as rows."""
        voters = np.array([self._places.get(name, -1) for name in voter_names(engines)], np.int64)
        non_empty = np.array(filled or [True] * len(engines), bool)
        present, members, sizes = np.unique(voters[non_empty & (voters >= 0)], return_inverse=True, return_counts=True)
        weights = np.ones((2, len(engines))) * non_empty
        if len(present):
            weighted, uniform = self._solve(present)
            weights *= [[0.5 / len(present)], [uniform.mean()]]  # half the average for an unknown engine
            weights[:, non_empty & (voters >= 0)] = (np.array([weighted, uniform]) / sizes)[:, members]
        return np.vstack([weights, voters])

    def _solve(self, present: Ints) -> tuple[Floats, Floats]:
        if self.priors is not None and not self.shared.size:
            return self.priors[present] / self.priors[present].sum(), np.ones(len(present))
        seen = self.exposure[np.ix_(present, present)]
        overlap = self.shared[np.ix_(present, present)] / np.maximum(seen, 1e-9)
        matches = self.shared[present, -1] / np.maximum(self.exposure[present, -1], 1e-9)
        own = overlap.diagonal() + 1e-9
        similarity = overlap / np.sqrt(np.outer(own, own)) * seen / (seen + 10)  # a few equal lines do not make a copy
        similarity = np.maximum(np.minimum(similarity, 1), np.eye(len(present)))
        overlap = np.where(seen > 0, overlap, 0.5 * own.mean())
        uniform = 1 / (similarity**12).sum(1)  # sharing 95% of its n-grams makes an engine half a copy
        weighted = np.zeros(len(present))
        _non_negative_least_squares(overlap + np.diag(0.002 * own / uniform), matches.copy(), weighted)
        floor = uniform if self.priors is None else uniform * self.priors[present]
        weighted += _FLOOR * (weighted.sum() or 1) * floor / floor.sum()
        return weighted / weighted.sum(), uniform


def count_votes(batch: Batch, names: tuple[str, ...]) -> Voters:
    """What one batch shows of how these voters overlap with each other and with any references."""
    table, size = batch.word_table, len(names) + 1
    places = {name: at for at, name in enumerate(names)}
    voters = np.array([places[name] for segment in batch.segments for name in voter_names(segment.engines)], np.int64)
    non_empty = batch.words.counts()[batch.text_of] > 0
    cells = batch.segment_of * size + voters
    members = np.bincount(cells, non_empty, len(batch.segments) * size)
    shares = non_empty / np.maximum(members[cells], 1)
    shared = np.zeros((size, size))
    for voter in range(size):
        held = table.spread(batch.per_text(shares * (voters == voter)) if voter < len(names) else batch.is_reference)
        overlaps = table.collect(np.minimum(held, 1)).sum(1)[batch.text_of]
        shared[:, voter] = np.bincount(voters, shares * overlaps, size)
    present = members.reshape(-1, size) > 0
    present[:, -1] = np.bincount(batch.group_of, batch.is_reference) > 0
    lengths = batch.per_segment(table.totals().sum(1)[batch.text_of]) / np.maximum(np.diff(batch.bounds), 1)
    return Voters(names, shared, np.einsum("si,sj,s->ij", present, present, lengths))


def voters_in(segments: Sequence[Segment]) -> tuple[str, ...]:
    return tuple(sorted({name for engines in {s.engines for s in segments} for name in voter_names(engines)}))


@lru_cache(4096)
def voter_names(engines: EngineNames) -> tuple[str, ...]:
    """The entries of an n-best list vote in bands: the first, the second, the next two, the next four and so on."""
    return tuple(f"\t{at.bit_length()}" if engine is None else engine for at, engine in enumerate(engines))


def _non_empty(texts: Sequence[str]) -> tuple[bool, ...] | None:
    return None if all(map(str.strip, texts)) else tuple(bool(text.strip()) for text in texts)


def _shares(batch: Batch, weights: Floats) -> Floats:
    """Rounded to a binary grid, on which sums are exact whatever the order of the engines."""
    weights = np.ceil(weights * 2**24)
    return np.ceil(weights / np.maximum(batch.per_segment(weights), 1)[batch.segment_of] * 2**24) / 2**24


@kernel
def _non_negative_least_squares(overlap: Floats, matches: Floats, weights: Floats) -> None:
    """By coordinate descent on the normal equations. SciPy's solver needs the design matrix, which is not kept."""
    for _ in range(300):
        for voter in range(len(weights)):
            step = max(matches[voter] / overlap[voter, voter], -weights[voter])
            weights[voter] += step
            for other in range(len(weights) if step else 0):
                matches[other] -= step * overlap[other, voter]


class NgramLevel(NamedTuple):
    """An n-gram table, and some values for each of its rows."""

    table: NgramTable
    orders: Ints
    segments: Ints
    weighted: Floats  # the votes for it, of each kind
    uniform: Floats

    def hits(self, batch: Batch) -> Bools:
        """Whether a reference has it."""
        return self.table.spread(batch.is_reference) > 0


def ngram_levels(batch: Batch, votes: Votes) -> list[NgramLevel]:
    tables = batch.word_table, batch.trigram_table
    weighted, uniform = batch.per_text(votes.weighted), batch.per_text(votes.uniform)
    return [NgramLevel(t, t.row_orders(), t.row_groups(), t.spread(weighted), t.spread(uniform)) for t in tables]
